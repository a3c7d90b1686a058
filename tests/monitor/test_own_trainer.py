"""The server and `workflowbench train`, together."""

import shlex

import pytest

import workflowbench
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor.diagnosis import read_rows

SMALL_RUN = {
    "algorithm": "ppo",
    "env": "CartPole-v1",
    "hidden": [8],
    "steps": 192,
    "num_envs": 2,
    "learning_rate": 0.01,
    "evaluation": {"episodes": 2, "every": 32, "env_options": {}},
}


@pytest.fixture
def location():
    return None


def test_the_server_fails_a_run_and_its_suggestion_resumes_it(client, root):
    def tighten_and_scan(step, _):
        if step == 64:
            strict = {"job_id": "a", "path": "a", "settings": {"kl_threshold": 1e-12}}
            client.post("/jobs", json=strict)
            assert client.post("/a/diagnose").json()["auto_marked_failed"]

    with pytest.raises(WorkflowBenchError, match="training failed: kl_explosion"):
        workflowbench.train(SMALL_RUN, root / "a", progress=tighten_and_scan)
    assert [row.step for row in read_rows(root / "a")] == [32, 64, 96]
    assert client.get("/a/health").json()["job_status"] == "failed"

    applied = client.post("/a/suggestions/kl_explosion/apply").json()
    assert applied["changes"]["learning_rate"] == {"old": 0.01, "new": 0.005}
    assert main(shlex.split(applied["command"])[1:]) == 0
    assert client.post("/a/metrics/sync").json()["job_status"] == "finished"
    rates = [row["train/learning_rate"] for row in client.get("/a/metrics").json()["rows"]]
    starts = [0.01] * 2 + [0.005] * 4  # the third row was undone, and trained again
    assert rates == pytest.approx([rate * (1 - row / 6) for row, rate in enumerate(starts)])
