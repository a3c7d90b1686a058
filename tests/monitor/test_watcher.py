import json
import math

from workflowbench.monitor import MonitorSettings, Watcher, signals
from workflowbench.runs.lines import read_lines


def steps_in(path):
    return [row["step"] for row in read_lines(path)]


def test_writes_null_and_non_finite_apart_and_stops_only_on_the_second(tmp_path):
    watcher = Watcher(tmp_path)
    verdict = watcher.log(1, {"rollout/reward": 1, "train/kl": None})
    assert (verdict.stop, verdict.sound) == (False, True)
    verdict = watcher.log(2, {"train/kl": math.nan})
    assert (verdict.stop, verdict.sound, verdict.status) == (True, False, "failed")
    assert verdict.reason == "nan_inf at step 2: NaN or infinity in train/kl"
    assert list(read_lines(tmp_path / "metrics.jsonl")) == [
        {"step": 1, "rollout/reward": 1.0, "train/kl": None},
        {"step": 2, "train/kl": "nan"},
    ]


def test_an_overflow_stops_nothing_and_is_saved_only_under_loss_scaling(tmp_path):
    for scaled in (False, True):
        watcher = Watcher(tmp_path, loss_scaling=scaled)
        verdict = watcher.log(1, {"loss": 0.5, "grad_norm": math.inf})
        assert (verdict.stop, verdict.sound) == (False, scaled)
        assert watcher.log(2, {"loss": 0.5, "grad_norm": 1}).sound


def test_can_be_told_to_carry_on(tmp_path):
    verdict = Watcher(tmp_path, MonitorSettings(stop_on_critical=False)).log(1, {"train/kl": 9})
    assert (verdict.stop, verdict.sound) == (False, False)


def test_notices_a_request_to_stop(tmp_path):
    watcher = Watcher(tmp_path)
    assert not watcher.poll().stop
    signals.write_signal(tmp_path / "stop.json", signals.StopRequest(reason="enough"))
    verdict = watcher.log(1, {"rollout/reward": 1})
    assert (verdict.status, verdict.reason, verdict.sound) == ("stopped", "enough", True)
    watcher.close()
    assert json.loads((tmp_path / "monitor.json").read_text())["status"] == "stopped"


def test_an_empty_stop_file_stops_too(tmp_path):
    watcher = Watcher(tmp_path)
    (tmp_path / "stop.json").touch()
    assert watcher.poll().status == "stopped"


def test_a_resumed_run_forgets_what_it_redoes_and_remembers_the_rest(tmp_path):
    watcher = Watcher(tmp_path)
    for step in range(1, 31):
        watcher.log(step, {"rollout/reward": 10.0})
    assert watcher.log(31, {"rollout/reward": math.inf}).stop
    (tmp_path / "stop.json").touch()

    resumed = Watcher(tmp_path, step=28)
    assert steps_in(tmp_path / "metrics.jsonl") == list(range(1, 29))
    assert steps_in(tmp_path / "metrics.undone.jsonl") == [29, 30, 31]
    assert not resumed.log(29, {"rollout/reward": 1.0}).stop
    assert resumed.log(30, {"rollout/reward": 1.0}).reason.startswith("reward_collapse at step 29")
