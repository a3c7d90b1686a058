import itertools
import json
import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.monitor.samples import write_run
from workflowbench.monitor import diagnose
from workflowbench.monitor.diagnosis import read_rows
from workflowbench.monitor.logs import reading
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
    monkeypatch.setattr(reading, "_CHUNK_BYTES", 100)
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
