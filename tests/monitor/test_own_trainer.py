"""The server and `workflowbench train`, together."""

import math
import shlex

import pytest

import workflowbench
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor.diagnosis import read_rows
from workflowbench.runs.lines import append_metrics
from workflowbench.training.rl.optimizer import ClippedOptimizer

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
    def spoil_and_scan(step, _):
        if step == 64:
            append_metrics(root / "a", 65, {"train/kl": 5})
            client.post("/jobs", json={"job_id": "a", "path": "a"})
            assert client.post("/a/diagnose").json()["auto_marked_failed"]

    with pytest.raises(
        WorkflowBenchError, match=r"failed: kl_explosion.*checkpoint of step 64 is kept"
    ):
        workflowbench.train(SMALL_RUN, root / "a", progress=spoil_and_scan)
    assert [row.step for row in read_rows(root / "a")] == [32, 64, 65, 96]
    assert client.get("/a/health").json()["job_status"] == "failed"

    applied = client.post("/a/suggestions/kl_explosion/apply").json()
    assert applied["changes"]["learning_rate"] == {"old": 0.01, "new": 0.005}
    assert main(shlex.split(applied["command"])[1:]) == 0
    assert client.post("/a/metrics/sync").json()["job_status"] == "finished"
    rates = [row["train/learning_rate"] for row in client.get("/a/metrics").json()["rows"]]
    starts = [0.01] * 2 + [0.005] * 4  # the third row was undone, and trained again
    assert rates == pytest.approx([rate * (1 - row / 6) for row, rate in enumerate(starts)])


def test_a_suggestion_for_a_running_finished_or_harmed_run_trains_anew(client, root):
    applied = []

    def apply(step=64, _=None):
        if step == 64:
            client.post("/diagnose-all")
            applied.append(client.post("/a/suggestions/kl_explosion/apply").json())

    workflowbench.train(SMALL_RUN, root / "a", progress=apply)
    apply()
    client.patch("/jobs/a", json={"settings": {"kl_threshold": 1e-12}})
    apply()
    causes = ("still training", "has finished", "no older than the harm")
    for number, (reply, cause) in enumerate(zip(applied, causes, strict=True), start=1):
        assert cause in reply["note"]
        assert main(shlex.split(reply["command"])[1:]) == 0
        assert read_rows(root / f"a-suggested-{number}")[-1].step == 192


def test_a_run_that_fails_at_once_claims_no_checkpoint(root, monkeypatch):
    monkeypatch.setattr(ClippedOptimizer, "take_metrics", lambda _: {"train/value_loss": math.nan})
    with pytest.raises(WorkflowBenchError, match="no checkpoint from before"):
        workflowbench.train(SMALL_RUN, root / "a")
