import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tests.training.rl.tiny import config
from workflowbench import WorkflowBenchError, train
from workflowbench.agents.checkpoint import read_checkpoint
from workflowbench.agents.folders import BEST, LAST
from workflowbench.cli import main
from workflowbench.monitor.remedies import apply_suggestion
from workflowbench.presets import preset_names
from workflowbench.runs.lines import read_lines
from workflowbench.runs.manifest import read_manifest
from workflowbench.training.configuration import load_config, parse_changes
from workflowbench.training.rl import environments

SHORT = {"steps": 768, "evaluation": {"episodes": 8, "every": 256}}


def steps_of(folder):
    return [row["step"] for row in read_lines(folder / "metrics.jsonl")]


def weights(path):
    return torch.cat([part.flatten() for part in read_checkpoint(path).network.parameters()])


def at(step, act):
    return lambda done, _: act() if done >= step else None


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("algorithm", "optimizer"), [("ppo", "soap"), ("dqn", "muon"), ("grpo", "adam")]
)
def test_an_interrupted_run_goes_on_from_its_checkpoint(algorithm, optimizer, tmp_path):
    settings = config(algorithm, **SHORT, optimizer=optimizer)
    with pytest.raises(KeyboardInterrupt):
        train(settings, tmp_path, progress=at(512, interrupt))
    assert read_manifest(tmp_path).status == "stopped"
    saved = read_checkpoint(tmp_path / LAST)
    before = weights(tmp_path / LAST)

    train(settings, tmp_path, {"learning_rate": 0}, resume=True)
    steps, resumed = steps_of(tmp_path), read_checkpoint(tmp_path / LAST)
    assert steps == sorted(set(steps))
    assert steps[-1] == resumed.description.step >= 768
    assert torch.equal(before, weights(tmp_path / LAST))
    assert resumed.state["optimizer.0.step"] > saved.state["optimizer.0.step"]
    assert read_manifest(tmp_path).config["learning_rate"] == 0


def test_a_resumed_run_keeps_the_changes_it_was_given(tmp_path, caplog):
    settings = config("ppo", **SHORT)
    train(settings, tmp_path, {"steps": 256, "learning_rate": 0.001, "evaluation.episodes": 4})
    first = read_manifest(tmp_path).config
    train(settings, tmp_path, resume=True)
    assert (steps_of(tmp_path), read_manifest(tmp_path).config) == ([256], first)
    assert not caplog.records

    train(settings, tmp_path, {"steps": 512}, resume=True)
    assert read_manifest(tmp_path).config == first | {"steps": 512}
    rates = [row["train/learning_rate"] for row in read_lines(tmp_path / "metrics.jsonl")]
    assert rates == [0.001, 0.0005]


def test_each_edit_of_the_config_is_told_and_kept(tmp_path, caplog):
    train(config("ppo", steps=256), tmp_path, {"learning_rate": 0.001})
    for _ in range(2):
        train(config("ppo", steps=512, learning_rate=0.03), tmp_path, resume=True)
    assert read_manifest(tmp_path).details["changes"] == [
        {"step": 256, "setting": "steps", "old": 256, "new": 512},
        {"step": 256, "setting": "learning_rate", "old": 0.001, "new": 0.03},
    ]
    assert caplog.text.count("from step 256, learning_rate is 0.03; it was 0.001") == 1


def test_editing_the_file_changes_what_was_edited_and_keeps_the_rest(tmp_path):
    first = config("ppo", **SHORT | {"steps": 256, "gamma": 0.5, "learning_rate": 0.1})
    train(first, tmp_path, {"learning_rate": 0.02, "epochs": 1, "evaluation.patience": 7})
    edited = first | {"steps": 512, "evaluation": first["evaluation"] | {"every": 128}}
    del edited["gamma"]
    found = load_config(edited, resumed=tmp_path)
    assert (found.steps, found.gamma, found.evaluation.every) == (512, 0.99, 128)
    assert (found.learning_rate, found.epochs, found.evaluation.patience) == (0.02, 1, 7)


def test_a_run_of_the_last_release_keeps_its_settings_under_a_changed_preset(tmp_path, caplog):
    folder = shutil.copytree(Path(__file__).parents[2] / "stored/v1/training", tmp_path / "run")
    before, saved = read_manifest(folder).config, read_checkpoint(folder / LAST)
    for steps in (500, 700):
        assert main(["train", "grpo", "--resume", f"--out={folder}", f"--set=steps={steps}"]) == 0
    manifest, resumed = read_manifest(folder), read_checkpoint(folder / LAST)
    assert manifest.config.items() >= (before | {"steps": 700, "optimizer": "adam"}).items()
    assert {change["setting"] for change in manifest.details["changes"]} == {"steps"}
    assert caplog.text.count("keeps its own settings") == 1
    assert resumed.state.keys() == saved.state.keys()
    updates = len(steps_of(folder))  # one batch a row
    assert resumed.state["optimizer.0.step"] == updates > saved.state["optimizer.0.step"]


def test_only_another_preset_changes_a_resumed_run(tmp_path, monkeypatch):
    presets = tmp_path / "presets/training"
    presets.mkdir(parents=True)
    monkeypatch.setattr("workflowbench.presets._CONFIGS", presets.parent)
    (presets / "short.yaml").write_text(json.dumps(config("ppo", steps=1)))
    out = train("short", tmp_path / "run")
    for name in ("short", "long"):
        (presets / f"{name}.yaml").write_text(json.dumps(config("ppo", steps=999)))
    assert [load_config(name, resumed=out).steps for name in ("short", "long")] == [1, 999]


def test_a_run_may_go_on_with_another_optimizer(tmp_path):
    for number, optimizer in enumerate(["adam", "soap", "muon", "adam"], start=1):
        train(config("ppo", steps=256 * number, optimizer=optimizer), tmp_path, resume=True)
        assert read_checkpoint(tmp_path / LAST).state["optimizer.0.step"] == 16


def test_a_run_starts_from_given_weights_and_resumes_without_them(tmp_path):
    first = train(config("ppo", steps=1), tmp_path / "first")
    settings = config("grpo", steps=1, seed=1, initial_weights=str(first), learning_rate=0)
    second = train(settings, tmp_path / "second")
    assert torch.equal(weights(first / BEST), weights(second / LAST))
    shutil.rmtree(first)
    train(settings, second, {"steps": 100}, resume=True)
    assert steps_of(second)[-1] >= 100


def test_resumed_seeds_keep_their_changes(tmp_path, capsys):
    file, out = tmp_path / "tiny.json", tmp_path / "out"
    file.write_text(json.dumps(config("ppo", **SHORT)))
    command = ["train", str(file), "--seeds=2", f"--out={out}"]
    assert main([*command, "--set=seed=4", "--set=steps=256", "--set=epochs=1"]) == 0
    assert main([*command, "--resume", "--set=steps=512"]) == 0
    configs = [read_manifest(folder).config for folder in sorted(out.iterdir())]
    assert [(c["seed"], c["steps"], c["epochs"]) for c in configs] == [(4, 512, 1), (5, 512, 1)]
    assert capsys.readouterr().out.count("changed on resuming: steps\n") == 2


@pytest.mark.slow
def test_a_killed_run_resumes(tmp_path):
    code = f"""
import os, signal, workflowbench
workflowbench.train({config("ppo", **SHORT)!r}, {str(tmp_path)!r},
    progress=lambda done, _: done >= 512 and os.kill(os.getpid(), signal.SIGKILL))
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    with (tmp_path / "metrics.jsonl").open("a") as file:
        file.write('{"step": 76')
    train(config("ppo", **SHORT), tmp_path, resume=True)
    assert steps_of(tmp_path) == [256, 512, 768]


def test_a_seed_decides_a_run(tmp_path):
    runs = [
        weights(train(config("ppo", **SHORT, seed=seed), tmp_path / name) / LAST)
        for name, seed in (("a", 0), ("b", 0), ("c", 1))
    ]
    assert torch.equal(runs[0], runs[1])
    assert not torch.equal(runs[0], runs[2])


def test_a_folder_is_neither_overwritten_nor_resumed_as_another_run(tmp_path):
    train(config("ppo", steps=1), tmp_path)
    with pytest.raises(WorkflowBenchError, match="--resume"):
        train(config("ppo", steps=1), tmp_path)
    for change in ({"seed": 1}, {"env_options.truncates": True}, {"evaluation.episodes": 9}):
        with pytest.raises(WorkflowBenchError, match=f"{next(iter(change))} was"):
            train(config("ppo"), tmp_path, change, resume=True)


def test_training_stops_early_and_keeps_the_best(tmp_path):
    evaluation = {"episodes": 8, "every": 256, "patience": 2}
    train(config("ppo", learning_rate=0, evaluation=evaluation), tmp_path)
    assert steps_of(tmp_path) == [256, 512, 768]
    assert read_checkpoint(tmp_path / BEST).description.step == 256
    assert read_manifest(tmp_path).details["reason"] == "no better in 2 evaluations"


@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "grpo"])
def test_a_critical_anomaly_stops_the_run_with_a_good_checkpoint(algorithm, tmp_path, monkeypatch):
    def sabotage():
        monkeypatch.setattr("tests.training.rl.tiny.Echo.sabotage", float("nan"))

    with pytest.raises(WorkflowBenchError, match="nan_inf"):
        train(config(algorithm, **SHORT), tmp_path, progress=at(300, sabotage))
    assert read_manifest(tmp_path).status == "failed"
    assert read_checkpoint(tmp_path / LAST).description.step < steps_of(tmp_path)[-1]
    monkeypatch.undo()
    train(apply_suggestion(tmp_path, "nan_inf").config_path, tmp_path, resume=True)
    assert read_manifest(tmp_path).status == "finished"


def test_checkpoints_saved_while_a_collapse_was_unconfirmed_are_undone(tmp_path, monkeypatch):
    def sabotage():
        monkeypatch.setattr("tests.training.rl.tiny.Echo.sabotage", 0.0)

    row = 48  # three steps of 16 envs, each row followed by a save
    settings = config("ppo", rollout_steps=3, evaluation={"episodes": 2, "every": row})
    with pytest.raises(WorkflowBenchError, match="reward_collapse"):
        train(settings, tmp_path, {"learning_rate": 0}, progress=at(15 * row, sabotage))
    assert steps_of(tmp_path)[-1] >= 17 * row
    assert read_checkpoint(tmp_path / LAST).description.step == 14 * row


@pytest.mark.slow
def test_the_command_trains_seeds_from_json_and_draws_their_curves(tmp_path, capsys):
    file, out = tmp_path / "tiny.json", tmp_path / "out"
    file.write_text(json.dumps(config("grpo", **SHORT)))
    assert main(["train", str(file), "--set", "seed=4", "--seeds", "2", "--out", str(out)]) == 0
    assert capsys.readouterr().out.count("best validation success") == 2
    assert [read_manifest(out / f"seed-{seed}").config["seed"] for seed in (4, 5)] == [4, 5]
    shutil.rmtree(out / "seed-5")
    assert main(["train", str(file), "--resume", "--out", str(out)]) == 0
    assert read_manifest(out / "seed-5").status == "finished"
    assert main(["report", str(out), "--out", str(tmp_path / "report")]) == 0
    assert list((tmp_path / "report").glob("*.png"))


@pytest.mark.parametrize(
    ("changes", "split"),
    [
        ({"evaluation.env_options.flaw": "clean"}, "validation"),
        ({"evaluation.env_options": {}, "env_options.split": "train"}, "validation"),
        ({"evaluation.env_options.split": "test"}, "test"),
    ],
)
def test_evaluation_stays_held_out_when_its_options_are_set(changes, split, monkeypatch):
    splits = []
    monkeypatch.setattr(
        environments, "RolloutCollector", lambda _, options, *rest: splits.append(options["split"])
    )
    environments.ValidationEpisodes(load_config("ppo-quick", changes), torch.nn.Identity())
    assert splits == [split]


def test_tensorboard_gets_the_same_numbers(tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    train(config("ppo", **SHORT, tensorboard=True), tmp_path)
    logged = events.EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/kl")
    wanted = [row["train/kl"] for row in read_lines(tmp_path / "metrics.jsonl")]
    assert [event.value for event in logged] == pytest.approx(wanted)


@pytest.mark.slow
def test_weights_and_biases_gets_the_metrics(tmp_path):
    wandb = pytest.importorskip("wandb")
    train(config("ppo", **SHORT, wandb="tiny"), tmp_path)
    wandb.teardown()
    (record,) = tmp_path.glob("wandb/offline-run-*/*.wandb")
    assert record.read_bytes().count(b"train/policy_loss") >= 3


@pytest.mark.parametrize("preset", preset_names("training"))
def test_every_preset_is_valid_and_takes_a_length(preset):
    assert load_config(preset, parse_changes(["steps=1e3"])).steps == 1000


def test_a_preset_moves_to_another_environment_without_its_options():
    changes = {"env_options.split": "validation", "env": "WorkflowBench-Repair-v0"}
    assert load_config("ppo", changes).env_options == {"split": "validation"}
    assert "flaw" in load_config("ppo", {"env": "WorkflowBench-v0"}).env_options


def test_naming_an_algorithms_default_environment_keeps_the_options():
    options = {"problems": "mine.jsonl"}
    given = {"algorithm": "language-grpo", "policy": "any", "env_options": options}
    assert load_config(given, {"env": "WorkflowBench-Program-v0"}).env_options == options


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pppo"], "ppo"),
        (["ppo", "--set", "step=5"], "steps"),
        (["dqn", "--set", "clip_range=0.1"], "unknown key 'clip_range'"),
        (["ppo", "--set", "steps"], "KEY=VALUE"),
        (["ppo", "--set", "steps=-1"], "steps"),
        (["ppo", "--set", "algorithm.x=1"], "has no keys"),
        (["ppo", "--set", "algorithm=a2c"], "unknown algorithm"),
        (["ppo", "--set", "env=WorkflowBench-v1"], "nearest: WorkflowBench-v0"),
        (["ppo", "--set", "env=Pendulum-v1"], "Discrete"),
        (["ppo", "--set", "env=CartPole-v1"], "evaluation.env_options={}"),
        (["ppo", "--set", "env_options.flaw=typo"], "unknown flaw"),
        (["ppo", "--set", "optimizer=sgd"], "optimizer"),
        (["ppo", "--set", "initial_weights=nowhere"], "no training folder or weights file"),
        (["ppo", "--set", "initial_weights=planner"], "planner holds network=slots"),
        (["ppo", "--set", "curriculum=[{flaw: {typo: 1}}]"], "typo"),
        (["ppo", "--set", "curriculum=[{step: 5}, {step: 5}]"], "later step"),
        (["ppo", "--set", "env=CartPole-v1", "--set", "curriculum=[{}]"], "no set_weights"),
        (["ppo-graph", "--set", "network=mlp"], "only the flat observation"),
        (["ppo", "--resume"], "needs --out"),
    ],
)
def test_bad_input_gets_one_line_and_no_folder(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "grpo"])
def test_each_learns_on_cuda(algorithm, tmp_path):
    train(config(algorithm, device="cuda"), tmp_path)
    assert read_manifest(tmp_path).details["best"]["eval/success"] == 1
