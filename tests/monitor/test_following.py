import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.monitor.samples import write_run
from workflowbench.monitor import Watcher, diagnose
from workflowbench.monitor import logs as reading
from workflowbench.monitor.diagnosis import read_rows
from workflowbench.monitor.metrics import to_json
from workflowbench.runs.manifest import Manifest, write_manifest


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_sync_is_incremental_repeatable_and_waits_for_a_half_written_line(client, root):
    log = write_run(root / "a", [1.0, 2.0]) / "metrics.jsonl"
    client.post("/jobs", json={"job_id": "a", "path": "a"})
    added = []
    for text in ("", "", '{"step": 3, "reward": 2.5', 'e-05}\n{"st'):
        append(log, text)
        added.append(client.post("/a/metrics/sync").json()["added"])
    assert added == [2, 0, 0, 1]
    assert client.get("/a/metrics").json()["rows"][-1] == {"step": 3, "rollout/reward": 2.5e-05}


def test_a_half_written_csv_row_waits_too(client, root):
    log = root / "progress.csv"
    log.write_text("time/total_timesteps,train/approx_kl\n1,0.01\n2,2.5")
    (result,) = client.post("/diagnose-all").json()["results"]
    assert (result["job_id"], result["health_score"]) == ("runs", 100)
    append(log, "e-05\n")
    assert client.post("/runs/metrics/sync").json()["added"] == 1


VALUES = st.sampled_from([0, 0.5, 3, None, "nan"])
LINES = st.tuples(
    st.sampled_from([1] * 6 + [0, -3]), st.sampled_from(["reward", "train/kl"]), VALUES
)


@pytest.mark.slow
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(LINES, max_size=40), st.lists(st.integers(0, 1200), max_size=4))
def test_however_a_log_arrives_the_server_agrees_with_diagnose(client, root, lines, cuts):
    step, text, restarts = 5, "", 0
    for move, name, value in lines:
        restarts += move < 0
        step = max(0, step + move) if restarts <= 2 else step + 1
        text += json.dumps({"step": step, name: value}) + "\n"
    run = write_run(root / tempfile.mkdtemp(dir=root))
    client.post("/jobs", json={"job_id": run.name, "path": run.name})
    edges = [0, *sorted(cuts), None]
    for start, end in itertools.pairwise(edges):
        append(run / "metrics.jsonl", text[start:end])
        assert client.get(f"/{run.name}/health").json() == diagnose(run).model_dump()
        client.post(f"/{run.name}/metrics/sync")
    assert client.get(f"/{run.name}/health").json() == diagnose(run).model_dump()
    expected = [to_json(row.metrics) | {"step": row.step} for row in read_rows(run)]
    assert client.get(f"/{run.name}/metrics").json()["rows"] == expected
    assert client.get(f"/jobs/{run.name}").json()["rows"] == len(expected)


def test_a_long_log_is_judged_only_once_all_of_it_is_in(client, root, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_BYTES", 100)
    write_run(root / "a", [1.0, float("nan")] + [1.0] * 30)
    (result,) = client.post("/diagnose-all").json()["results"]
    assert (result["status"], result["health_score"]) == ("running", 100)
    assert client.get("/jobs/a").json()["rows"] == 32


def test_a_broken_log_is_unknown_with_its_cause_and_spares_the_others(client, root):
    damaged, gone, _ = (write_run(root / name, [1.0]) for name in ("damaged", "gone", "sound"))
    client.post("/diagnose-all")
    append(damaged / "metrics.jsonl", "oops\n")
    shutil.rmtree(gone)
    results = client.post("/diagnose-all").json()["results"]
    assert [(result["status"], result["health_status"]) for result in results] == [
        ("running", "unknown"),
        ("idle", "unknown"),
        ("running", "healthy"),
    ]
    cause = "damaged/metrics.jsonl, line 2: not valid JSON"
    assert client.post("/damaged/metrics/sync").json() == {"detail": cause}
    assert client.get("/damaged/health").json()["suggestions"][0].endswith(cause)


def test_discovery_names_runs_safely_and_passes_over_other_kinds(client, root):
    for name in ("jobs", "a b", "a/b", "日本"):
        write_run(root / name, [1.0])
    write_manifest(write_run(root / "search"), Manifest(kind="search", config={}, packages={}))
    (root / "old.jsonl").write_text('{"step": 1, "data": {"actor/ppo_kl": 9}}\n')
    os.utime(root / "old.jsonl", (0, 1))
    assert client.post("/diagnose-all").json()["auto_failed_count"] == 0
    jobs = client.get("/jobs").json()["jobs"]
    assert {job["name"]: job["status"] for job in jobs} == {
        "old.jsonl": "idle",
        **dict.fromkeys(["jobs", "a b", "a/b", "日本"], "running"),
    }
    assert all(client.get(f"/{job['job_id']}/health").is_success for job in jobs)


def statuses(monitor, client):
    monitor.scan_changed()
    jobs = client.get("/jobs").json()["jobs"]
    for job in jobs:
        health = client.get(f"/{job['job_id']}/health").json()
        assert (health["job_status"], health["health_score"]) == (
            job["status"],
            job["health_score"],
        )
    return [(job["status"], job["health_status"]) for job in jobs]


TRAINER = """
import sys
from workflowbench.monitor import Watcher
watcher = Watcher(sys.argv[1])
watcher.log(1, {"reward": 1})
print(flush=True)
input()
"""


def test_a_killed_trainer_is_seen_at_once_and_runs_again_when_resumed(monitor, client, root):
    command = [sys.executable, "-c", TRAINER, root / "a"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as trainer:
        trainer.stdout.readline()
        assert statuses(monitor, client) == [("running", "healthy")]
        trainer.kill()
    assert statuses(monitor, client) == [("killed", "healthy")]
    assert diagnose(root / "a").job_status == "killed"
    resumed = Watcher(root / "a", step=1)
    assert statuses(monitor, client) == [("running", "healthy")]
    resumed.close()
    assert statuses(monitor, client) == [("finished", "healthy")]


def test_a_trainer_that_cannot_be_stopped_is_running_while_it_logs(monitor, client, root):
    log = root / "verl.log"
    log.write_text("step:1 - actor/pg_loss:nan\n")
    os.utime(log, (0, time.time() - 5))
    assert statuses(monitor, client) == [("running", "critical")]
    client.post("/verl.log/stop")
    assert statuses(monitor, client) == [("stopped", "critical")]
    log.write_text("step:1 - actor/pg_loss:0.125\n")
    assert statuses(monitor, client) == [("running", "healthy")]


def test_a_log_is_idle_once_it_is_silent_for_far_longer_than_usual(monitor, client, root):
    for name, pause in (("quick", 5), ("slow", 250)):
        (root / f"{name}.log").write_text("step:1 - actor/pg_loss:0.5\n")
        os.utime(root / f"{name}.log", (0, time.time() - 300 - pause))
    assert [status for status, _ in statuses(monitor, client)] == ["running", "running"]
    for log in root.glob("*.log"):
        os.utime(log, (0, time.time() - 300))
    assert [status for status, _ in statuses(monitor, client)] == ["idle", "running"]


@pytest.mark.parametrize(
    ("more", "status"),
    [
        ({"max_steps": 9}, "running"),
        ({"max_steps": 2}, "finished"),
        ({"log_history": [{"step": 2, "loss": 1}, {"step": 2, "train_runtime": 3}]}, "finished"),
    ],
)
def test_a_trainer_state_says_when_training_has_finished(monitor, client, root, more, status):
    state = {"global_step": 2, "log_history": [{"step": 2, "loss": 1}]} | more
    (root / "trainer_state.json").write_text(json.dumps(state))
    assert statuses(monitor, client) == statuses(monitor, client) == [(status, "healthy")]
