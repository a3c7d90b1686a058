import math
import shlex

import pytest
import yaml

from tests.monitor.samples import post_job, post_rows, write_run
from workflowbench.monitor import MonitorSettings, Watcher
from workflowbench.runs.lines import append_metrics

COLLAPSE = [10.0] * 30 + [1.0] * 3


def actions(client):
    return [entry["action"] for entry in reversed(client.get("/audit").json())]


def test_json_sent_as_a_form_is_told_the_header(client):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = client.post("/jobs", content='{"job_id": "a"}', headers=form)
    assert reply.status_code == 422
    assert "Content-Type: application/json" in reply.json()["detail"]


def test_a_posted_job_from_unknown_to_failed(client):
    post_job(client, "a")
    health = client.get("/a/health").json()
    assert (health["health_status"], health["health_score"]) == ("unknown", None)
    assert client.post("/a/diagnose").json()["success"] is False

    post_rows(client, "a", [{"reward": 1}])
    assert client.get("/a/health").json() == {
        "job_id": "a",
        "job_status": "running",
        "health_score": 100,
        "health_status": "healthy",
        "anomalies_count": 0,
        "anomalies": [],
        "suggestions": [],
    }

    post_rows(client, "a", [{"policy_loss": "nan"}], start=2)
    spared = client.post("/a/diagnose?auto_mark_failed=false").json()
    assert (spared["status"], spared["critical_count"]) == ("running", 1)
    failed = client.post("/a/diagnose?auto_mark_failed=true").json()
    assert (failed["status"], failed["auto_marked_failed"]) == ("failed", True)
    assert failed["job_uuid"] == client.get("/jobs/a").json()["job_uuid"]
    assert failed["anomalies"][0]["metrics_snapshot"] == {"train/policy_loss": "nan"}
    assert not client.post("/a/diagnose").json()["auto_marked_failed"]
    assert post_rows(client, "a", [])["job_status"] == "failed"
    past = [entry["health"]["job_status"] for entry in client.get("/a/diagnoses").json()]
    assert past == ["failed", "failed", "running", "running"]


def test_absent_null_and_non_finite_come_back_apart_in_strict_json(client):
    post_job(client, "a")
    body = '{"rows": [{"step": 1, "x": NaN, "y": null}, {"step": 2, "x": -Infinity, "NaN": 0.5}]}'
    client.post("/a/metrics", content=body, headers={"content-type": "application/json"})
    assert client.get("/a/metrics").json(parse_constant=pytest.fail)["rows"] == [
        {"step": 1, "x": "nan", "y": None},
        {"step": 2, "x": "-inf", "NaN": 0.5},
    ]


def test_rows_may_come_twice_or_late_and_only_a_restart_drops_any(client):
    post_job(client, "a", [{"reward": reward} for reward in COLLAPSE])
    assert post_rows(client, "a", [{"reward": 10}, {"extra": 1}], start=3)["added"] == 0
    page = client.get("/a/metrics?from_step=4&limit=1").json()
    assert (page["rows"], page["next_step"]) == ([{"step": 4, "rollout/reward": 10, "extra": 1}], 5)
    assert client.get("/a/health").json()["health_status"] == "critical"
    reply = post_rows(client, "a", [{"reward": 10}], start=29, restart_from=29)
    assert (reply["rows"], reply["last_step"]) == (29, 29)
    assert client.get("/a/health").json()["health_score"] == 100


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"rows": [{"step": NaN}]}', "step"),
        ('{"rows": [{"step": 1e30}]}', "step"),
        ('{"rows": [{"step": 1}, {"step": 2, "reward": "high"}]}', "reward"),
        ('{"rows": [{"step": 1, "\\ud800": []}]}', "rows"),
        ("[" * 100_000, "parsing"),
    ],
    ids=range(5),
)
def test_a_bad_batch_is_refused_whole(client, body, cause):
    post_job(client, "a")
    reply = client.post("/a/metrics", content=body, headers={"content-type": "application/json"})
    assert reply.status_code in (400, 422)
    assert cause in reply.json()["detail"]
    assert client.get("/a/metrics").json()["rows"] == []


def test_settings_are_per_job_and_lie_over_the_runs_own(client, root):
    append_metrics(write_run(root / "own", monitor={"kl_threshold": 5}), 1, {"train/kl": 3})
    post_job(client, "plain", [{"train/kl": 3}])
    post_job(client, "deaf", [{"train/kl": 3}], settings={"disabled": ["kl_explosion"]})
    post_job(client, "kept", [{"train/kl": 3}], settings={"stop_on_critical": False})
    scan = client.post("/diagnose-all").json()
    assert (scan["scanned_jobs"], scan["total_anomalies"], scan["auto_failed_count"]) == (4, 2, 1)
    assert [job["job_id"] for job in client.get("/jobs?status=failed").json()["jobs"]] == ["plain"]

    changed = client.patch("/jobs/own", json={"settings": {"loss_patience": 9}}).json()["settings"]
    assert (changed["kl_threshold"], changed["loss_patience"]) == (5, 9)
    client.patch("/jobs/own", json={"settings": {"kl_threshold": 1}})
    assert client.get("/own/health").json()["health_status"] == "critical"


def test_looking_sees_unread_rows_and_changes_nothing(client, root):
    run = write_run(root / "a", [10.0])
    client.post("/diagnose-all")
    append_metrics(run, 2, {"rollout/reward": math.nan})
    views = ["/jobs", "/audit", "/a/diagnoses", "/a/anomalies", "/a/metrics"]
    before = [client.get(view).json() for view in views]
    assert client.get("/a/anomalies/detected").json()["anomalies_count"] == 1
    assert client.get("/a/curves").json()["curves"] == {"rollout/reward": [[1, 10], [2, "nan"]]}
    assert [client.get(view).json() for view in views] == before
    assert not (run / "stop.json").exists()


def test_marking_failed_stops_the_trainer_and_resuming_revives_the_job(client, root):
    trainer = Watcher(write_run(root / "a"), MonitorSettings(kl_threshold=9))
    trainer.log(1, {"rollout/reward": 1})
    client.post("/jobs", json={"job_id": "a", "path": "a", "settings": {"kl_threshold": 1}})
    assert not trainer.log(2, {"train/kl": 3}).stop
    assert client.post("/a/diagnose").json()["auto_marked_failed"]
    assert (trainer.poll().status, trainer.verdict.sound) == ("failed", False)
    assert client.post("/a/diagnose").json()["status"] == "failed"

    Watcher(root / "a", step=1)
    assert client.get("/a/health").json()["health_score"] == 100
    (result,) = client.post("/diagnose-all").json()["results"]
    assert (result["status"], result["anomalies_count"]) == ("running", 0)


def test_stopping_says_whether_a_trainer_listens(client, root):
    trainer = Watcher(root / "ours")
    trainer.log(1, {"reward": 1})
    (root / "verl.jsonl").write_text('{"step": 1, "data": {"critic/score/mean": 1}}\n')
    client.post("/diagnose-all")
    assert client.post("/ours/stop", json={"reason": "enough"}).json()["trainer_told"]
    assert (trainer.poll().status, trainer.verdict.reason) == ("stopped", "enough")
    assert client.post("/ours/stop").json() == {"detail": "the job has already stopped"}
    assert not client.post("/verl.jsonl/stop").json()["trainer_told"]
    assert client.get("/verl.jsonl/health").json()["job_status"] == "stopped"


def test_a_finished_run_is_judged_once_and_stays_finished(client, root):
    write_run(root / "a", COLLAPSE, status="finished")
    (result,) = client.post("/diagnose-all").json()["results"]
    assert (result["status"], result["critical_count"]) == ("finished", 1)
    assert client.post("/diagnose-all").json()["scanned_jobs"] == 0
    assert client.post("/diagnose-all").json()["skipped"] == {"a": "finished"}


def test_a_failed_job_that_posts_a_healthy_rerun_is_running_again(client):
    post_job(client, "a", [{"reward": "nan"}])
    assert client.post("/a/diagnose").json()["status"] == "failed"
    assert post_rows(client, "a", [{"reward": 1}])["job_status"] == "running"


def test_evaluations_are_drawn(client):
    post_job(client, "a", [{"reward": 1}, {"reward": 1, "eval/success": 0.5}])
    assert client.get("/a/curves").json()["curves"]["eval/success"] == [[2, 0.5]]


def test_applying_a_suggestion_writes_a_new_config(client, root):
    run = write_run(root / "my run; x", COLLAPSE, learning_rate=0.003, seed=4)
    client.post("/jobs", json={"job_id": "a", "path": "my run; x"})
    client.post("/a/suggestions/reward_collapse/apply")
    applied = client.post("/a/suggestions/nan_inf/apply").json()
    first, second = run / "suggested-1.yaml", run / "suggested-2.yaml"
    assert yaml.safe_load(first.read_text()) == {"learning_rate": 0.0015, "seed": 4}
    assert yaml.safe_load(second.read_text()) == {"learning_rate": 0.0003, "seed": 4}
    assert shlex.split(applied["command"])[2:] == [str(second), "--out", str(run), "--resume"]
    assert "group_size" in client.post("/a/suggestions/tied_groups/apply").json()["detail"]


def test_a_job_names_the_suggestions_that_can_be_applied_to_it(client, root):
    write_run(root / "ours", [1.0], group_size=4)
    write_run(root / "damaged", [1.0], group_size=4)
    (root / "sb3").mkdir()
    (root / "sb3" / "progress.csv").write_text("step,reward\n1,0.5\n")
    post_job(client, "posted")
    client.post("/diagnose-all")
    (root / "damaged" / "manifest.json").write_text("{")
    expected = {"ours": ["tied_groups"], "damaged": [], "sb3": [], "posted": []}
    for job_id, kinds in expected.items():
        assert client.get(f"/jobs/{job_id}").json()["applicable_suggestions"] == kinds


def test_registering_adopts_a_discovered_run_and_refuses_a_clash(client, root):
    write_run(root / "sweep" / "a", [1.0])
    client.post("/diagnose-all")
    assert client.post("/jobs", json={"job_id": "a", "path": "sweep/a"}).json()["rows"] == 1
    assert client.get("/jobs").json()["total"] == 1
    for clash in ({"job_id": "a"}, {"job_id": "b", "path": "sweep/a/"}, {"job_id": "jobs"}):
        assert client.post("/jobs", json=clash).status_code == 409
    assert client.post("/a/metrics", json={"rows": []}).status_code == 409
    assert client.get("/b/health").status_code == 404


def test_every_change_is_audited(client, root):
    write_run(root / "run", [math.nan], learning_rate=0.1)
    post_job(client, "a", [{"reward": 1}], name="'; DROP TABLE monitor_job; --")
    client.patch("/jobs/a", json={"name": "b"})
    client.post("/a/stop")
    client.post("/diagnose-all")
    client.post("/run/metrics/sync")
    client.post("/run/diagnose")
    client.post("/run/suggestions/nan_inf/apply")
    client.delete("/jobs/a")
    assert actions(client) == [
        *("register", "post_metrics", "change", "stop", "diagnose_all", "discover", "mark_failed"),
        *("sync", "diagnose", "apply_suggestion", "forget"),
    ]
    post_job(client, "a")
    assert client.get("/a/metrics").json()["rows"] == []


def test_thinned_curves_keep_a_spike(client):
    rows = [{"train/kl": {1234: 7, 2345: "inf"}.get(step, 0.01)} for step in range(1, 3001)]
    post_job(client, "a", rows)
    curve = client.get("/a/curves").json()["curves"]["train/kl"]
    assert len(curve) < 700
    assert [point for point in curve if point[1] != 0.01] == [[1234, 7], [2345, "inf"]]
