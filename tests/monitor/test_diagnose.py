import json
import math

import pytest

from tests.monitor.samples import write_run
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor import diagnose
from workflowbench.monitor.diagnosis import read_rows


def run(capsys, *arguments):
    status = main(["diagnose", *map(str, arguments)])
    printed = capsys.readouterr()
    return status, printed.out or printed.err


def test_only_a_critical_anomaly_exits_with_one(tmp_path, capsys):
    sound = write_run(tmp_path / "sound", [1.0])
    high = write_run(tmp_path / "high", [10.0] * 20 + [4.0] * 3)
    assert run(capsys, sound) == (0, "sound: healthy (100/100)\n")
    status, text = run(capsys, high)
    assert status == 0
    assert "high: reward_collapse at step 21: the reward fell by 60%" in text
    status, text = run(capsys, write_run(tmp_path / "nan", [math.nan]), "--json")
    reply = json.loads(text, parse_constant=pytest.fail)
    assert (status, reply["job_status"], reply["health_status"]) == (1, "running", "critical")
    assert "unknown" in run(capsys, write_run(tmp_path / "empty"))[1]
    assert "holds 4 runs" in run(capsys, tmp_path)[1]


def test_settings_and_suggestions_from_the_command_line(tmp_path, capsys):
    write_run(tmp_path, [math.nan], learning_rate=0.01)
    assert run(capsys, tmp_path, "--set", "disabled=nan_inf")[0] == 0
    assert "kl_threshold" in run(capsys, tmp_path, "--set", "kl_treshold=2")[1]
    assert "learning_rate: 0.01 -> 0.001" in run(capsys, tmp_path, "--apply", "nan_inf")[1]
    assert run(capsys, tmp_path, "--apply", "nan_inf", "--set", "learning_rate=1")[0] == 2
    assert run(capsys, tmp_path, "--set", "disabled=")[0] == 1


def test_a_log_of_unknown_names_is_told_which_are_read(tmp_path, capsys):
    (tmp_path / "progress.csv").write_text("step,charts/episodic_return\n1,2\n")
    assert "such as rollout/reward" in run(capsys, tmp_path)[1]


@pytest.mark.parametrize("kind", ["csv", "json", "tensorboard"])
def test_logs_that_stable_baselines3_writes(tmp_path, kind):
    if kind == "tensorboard":
        pytest.importorskip("tensorboard")
    from stable_baselines3.common.logger import configure

    logger = configure(str(tmp_path), [kind])
    later = {"train/approx_kl": math.nan, "train/entropy_loss": -0.5}
    for step, values in ((8, {"rollout/ep_rew_mean": -3}), (16, later)):
        for name, value in values.items():
            logger.record(name, value)
        logger.record("time/total_timesteps", step, exclude="tensorboard")
        logger.dump(step)
    logger.close()
    first, second = read_rows(tmp_path)
    assert first == (8, {"rollout/reward": -3})
    assert (second.step, second.metrics["train/entropy"]) == (16, 0.5)
    assert diagnose(tmp_path).anomalies[0].message == "NaN or infinity in train/kl"


def test_verl_keeps_the_two_kls_apart(tmp_path):
    data = {
        "critic/score/mean": 0.4,
        "actor/pg_loss": 0.1,
        "actor/ppo_kl": 0.001,
        "actor/kl_loss": 3.0,
        "actor/grad_norm": 0.5,
    }
    (tmp_path / "run.jsonl").write_text(json.dumps({"step": 7, "data": data}) + "\n")
    ours = ["rollout/reward", "train/policy_loss", "train/kl", "train/kl_reference"]
    expected = dict(zip([*ours, "train/grad_norm"], data.values(), strict=True))
    assert read_rows(tmp_path / "run.jsonl") == [(7, expected)]
    assert diagnose(tmp_path).health_score == 100


@pytest.mark.parametrize("at", [1, 23, 50, 401])
def test_harm_that_has_cleared_is_still_reported_with_its_step(tmp_path, capsys, at):
    rows = ({"step": n, "approx_kl": 3 if n == at else 0.01} for n in range(1, 1400))
    (tmp_path / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    status, text = run(capsys, tmp_path)
    assert (status, text.count("kl_explosion")) == (0, 1)
    assert f"healthy (100/100)\n  cleared, was critical: kl_explosion at step {at}:" in text


def test_verls_null_is_nan(tmp_path):
    rows = ({"step": n, "data": {"actor/pg_loss": 0.1 if n < 5 else None}} for n in range(1, 400))
    (tmp_path / "run.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert [(got.anomaly_type, got.step) for got in diagnose(tmp_path).anomalies] == [
        ("nan_inf", 5)
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_verls_console_log_among_other_output(tmp_path, encoding):
    prefix = "\x1b[36m(TaskRunner pid=42)\x1b[0m "
    lines = [
        "{'trainer': {'total_epochs': 1}}",
        "Saving global_step:9 - actor/pg_loss:7",
        f"{prefix}step:1 - actor/pg_loss:-2.5e-05 - critic/score/mean:np.float64(0.25)",
        f"Training: 1%|\r{prefix}step:2 - val/acc/mean@1:0.5 - actor/pg_loss:nanTraining: 2%|",
    ]
    log = tmp_path / "verl_demo.log"
    log.write_text("\n".join(lines), encoding=encoding)
    assert read_rows(log)[0] == (1, {"train/policy_loss": -2.5e-05, "rollout/reward": 0.25})
    assert [(got.anomaly_type, got.step) for got in diagnose(log).anomalies] == [("nan_inf", 2)]
    assert len(read_rows(log, growing=True)) == 1


def test_a_text_file_without_rows_is_no_log(tmp_path):
    (tmp_path / "notes.txt").write_text("the first step: install\n")
    with pytest.raises(WorkflowBenchError, match="not a training log"):
        diagnose(tmp_path / "notes.txt")


def test_the_latest_trainer_state_is_read(tmp_path):
    for step in (9, 10):
        (tmp_path / f"checkpoint-{step}").mkdir()
        state = {"log_history": [{"step": step, "kl": 2.5, "frac_reward_zero_std": 0.25}]}
        (tmp_path / f"checkpoint-{step}/trainer_state.json").write_text(json.dumps(state, indent=2))
    assert read_rows(tmp_path) == [(10, {"train/kl_reference": 2.5, "train/tied_groups": 0.25})]


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfstep,reward\r\n1,0.5\r\n",
        b"Step;Reward\n1;0,5",
        b"Run 1, seed 2\nstep|reward\n1|0,5\n",
        b"# seed 1, run 2\n# lr 1, 2\n# a, b\nstep;reward\n1;0,5\n",
        b"step\treward\tloss\n1\t0,5\n1\t0,5\n1\t0,5\t\n",
        b"Global Step,Rollout/Ep Rew Mean\n1,0.5",
        "step\treward\n\n1\t0.5\n".encode("utf-16"),
    ],
)
def test_csv_as_spreadsheets_save_it(tmp_path, content):
    (tmp_path / "progress.csv").write_bytes(content)
    assert read_rows(tmp_path) == [(1, {"rollout/reward": 0.5})]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("metrics.jsonl", '{"step": 1}\n{"step\n{"step": 3}\n', "line 2: not valid JSON"),
        ("metrics.jsonl", "[1]\n", "line 1: not a JSON object"),
        ("metrics.jsonl", "[" * 9999 + "\n", "line 1: not valid JSON"),
        ("metrics.jsonl", '{"step": -1}\n', "the step is -1"),
        ("progress.csv", "step,reward\n1,good\n", "line 2: reward is 'good', not a number"),
        ("trainer_state.json", "{}", "no log_history"),
        ("notes.txt", "", "holds no training log"),
    ],
    ids=range(7),
)
def test_a_bad_log_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(WorkflowBenchError, match=cause):
        diagnose(tmp_path)
