import math

import pandas as pd
import pytest
from matplotlib.figure import Figure

from workflowbench.evaluation.report.files import write_report
from workflowbench.evaluation.training_curves import load_training, mean_curve, plot_training
from workflowbench.runs.lines import EVALUATIONS_FILE, append_lines, append_metrics
from workflowbench.runs.manifest import Manifest, write_manifest


def write_training(folder, successes, **config):
    config = {"algorithm": "ppo", "seed": 0} | config
    write_manifest(folder, Manifest(kind="training", status="finished", config=config))
    for step, success in successes:
        append_metrics(folder, step, {"eval/success": success})
    return folder


def test_runs_that_differ_only_in_the_seed_share_a_curve(tmp_path):
    folders = [
        write_training(tmp_path / "a", [(0, 0), (10, 0.4)]),
        write_training(tmp_path / "b", [(0, 0), (10, 0.8)], seed=1),
        write_training(tmp_path / "c", [(0, 0), (10, 0.1)], hidden=8),
    ]
    ax = plot_training(load_training(*folders), ax=Figure().add_subplot())
    labels = [text.get_text() for text in ax.get_legend().texts]
    assert labels == ["ppo, as in a (2 seeds)", "ppo, as in c (1 seed)"]
    assert list(ax.lines[2].get_ydata()) == pytest.approx([0, 0.6])


def test_the_mean_ends_with_the_shortest_run():
    curve = mean_curve([pd.Series({0: 0.0, 10: 1.0}), pd.Series({0: 0.0, 20: 1.0})])
    assert curve["mean"].to_dict() == {0: 0, 10: 0.75}
    assert curve["high"][10] == pytest.approx(0.75 + 12.706 * 0.25, abs=1e-3)


def test_a_step_logged_again_after_a_resume_counts_once(tmp_path):
    folder = write_training(tmp_path, [(1, 0.1), (2, 0.9), (2, 0.2), (3, 0.3)])
    assert list(load_training(folder)["value"]) == [0.1, 0.2, 0.3]


def test_the_report_gives_the_end_and_warns_of_broken_values(tmp_path):
    folder = write_training(tmp_path, [(1, math.nan), (2, 0.25), (3, 0.5)])
    (section,) = write_report([folder], folder).sections
    assert section.finding[0] == "ppo ends at 50.0% success in evaluation, after 3 steps."
    assert "not finite, from step 1" in section.warnings[0]
    assert (folder / "training_eval_success.png").exists()


@pytest.mark.usefixtures("undrawn")
def test_a_language_models_report_shows_its_scores_before_and_after(tmp_path):
    folder = write_training(tmp_path / "run", [(0, 0.0), (6, 0.0)])
    untrained = {"stage": "untrained", "step": 0, "metrics": {"eval/valid": 0}, "intervals": {}}
    trained = {"stage": "trained", "step": 6, "metrics": {"eval/valid": 1, "eval/reward": 0.2}}
    trained["intervals"] = {"eval/valid": [0.689, 1]}
    append_lines(folder / EVALUATIONS_FILE, [untrained, trained])
    (section,) = write_report([folder], folder).sections
    assert section.blocks[0].tables["held_out"].rows == (
        ("run", "untrained", "0", "–", "0%", "–"),
        ("run", "RL", "6", "0.200", "100% [69%, 100%]", "–"),
    )


def test_a_run_that_has_logged_nothing_gets_a_report(tmp_path):
    (section,) = write_report([write_training(tmp_path, [])], tmp_path).sections
    assert "has logged nothing" in section.warnings[0]


@pytest.mark.usefixtures("undrawn")
def test_runs_evaluated_under_other_plans_are_not_ranked_in_silence(tmp_path):
    def warnings(name, **config):
        other = write_training(tmp_path / name, [(1, 0.9)], **config)
        return write_report([usual, other], tmp_path / "report").sections[0].warnings

    usual = write_training(tmp_path / "usual", [(1, 0.5)], env_options={"flaw": "no_plan"})
    clean = {"flaw": "clean", "reward": "classic"}
    assert "different settings (flaw)" in warnings("clean", env_options=clean)[0]
    assert not warnings("alike", env_options=clean, evaluation={"env_options": {"flaw": "no_plan"}})


@pytest.mark.usefixtures("undrawn")
def test_a_folder_of_seeds_is_named_by_itself(tmp_path):
    for seed in (0, 1):
        write_training(tmp_path / f"seed-{seed}", [(1, 0.5)], seed=seed)
    assert list(load_training(tmp_path)["seed"]) == [0, 1]
    assert write_report(str(tmp_path), str(tmp_path)).page.exists()
