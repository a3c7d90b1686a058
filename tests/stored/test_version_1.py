"""What version 1 stored still opens, whole. The files in v1/ are never made again."""

import contextlib
import sqlite3

import gymnasium as gym
from fastapi.testclient import TestClient

import workflowbench as wb
from tests.executor.doubles import Script, run, step
from workflowbench.cli import main
from workflowbench.evaluation.training_curves import load_training
from workflowbench.monitor.server.app import create_app
from workflowbench.monitor.server.database import DEFAULT_FILE, open_database
from workflowbench.monitor.server.service import Monitor
from workflowbench.runs.manifest import read_manifest


def test_a_benchmark_loads_compares_and_replays(stored, capsys):
    folder = stored / "benchmark"
    results = wb.load_results(folder)
    assert len(results) == 24
    assert results.groupby("agent")["success"].sum().to_dict() == {"follower": 4, "expert": 10}
    assert results["cause"].notna().tolist() == (~results["success"]).tolist()
    assert wb.compare_runs(folder, folder).verdict == "pass"
    assert main(["replay", str(folder), "0"]) == 0
    assert "test-data_pipeline-medium-0000a" in capsys.readouterr().out


def test_a_trained_agent_acts_as_it_did_and_trains_on(stored):
    folder = stored / "training"
    observation, info = gym.make("WorkflowBench-v0", split="validation").reset(seed=0)
    assert wb.load_agent(folder).act(observation, info["action_mask"]) == 2
    before = set(load_training(folder)["step"])
    assert (len(before), max(before)) == (3, 402)
    wb.train(read_manifest(folder).config, folder, {"steps": 500}, resume=True)
    assert before < set(load_training(folder)["step"])


def test_the_monitors_database_keeps_its_jobs_rows_and_history(stored):
    with contextlib.closing(sqlite3.connect(stored / DEFAULT_FILE)) as connection:
        connection.executescript((stored / "monitor.sql").read_text())
    with (
        contextlib.closing(open_database(stored, None)) as database,
        TestClient(create_app(Monitor(stored, database)), "http://localhost/api/monitoring") as api,
    ):
        job = api.get("/jobs/old").json()
        assert (job["name"], job["status"]) == ("An old job", "failed")
        assert job["settings"]["kl_threshold"] == 0.5
        assert api.get("/old/metrics").json()["rows"] == [
            {"step": 1, "rollout/reward": 0.5},
            {"step": 2, "rollout/reward": 0.75, "train/kl_reference": "nan"},
        ]
        assert [found["anomaly_type"] for found in api.get("/old/anomalies").json()] == ["nan_inf"]
        assert len(api.get("/old/diagnoses").json()) == 1
        assert [entry["action"] for entry in api.get("/audit").json()].count("mark_failed") == 1


def test_an_execution_resumes_without_repeating_its_side_effect(stored):
    steps = [step("read"), step("pay", inputs={"n": "read"}), step("tell", inputs={"n": "pay"})]
    read, pay, tell = Script(8), Script(9), Script(3)
    tools = {"read": read.tool(), "pay": pay.tool(side_effect=True), "tell": tell.tool()}
    assert run(steps, tools, out=stored / "execution", resume=True).success
    assert (read.calls, pay.calls, tell.calls) == ([], [], [{"n": 2}])
