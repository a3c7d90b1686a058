"""Runs with planners' plans: one of version 1, which stored none, and the first that did."""

import shutil
from pathlib import Path

import pytest

from tests.evaluation.conftest import undrawn  # noqa: F401
from workflowbench import builtin_catalog, generate_workflow, load_results
from workflowbench.agents import planners
from workflowbench.cli import main
from workflowbench.evaluation.run.replay import replay
from workflowbench.evaluation.run.store import stored_episodes
from workflowbench.planning.matcher import Matcher
from workflowbench.runs.lines import read_lines
from workflowbench.runs.manifest import read_manifest
from workflowbench.workflows.source import builtin_generator

HERE = Path(__file__).parent


@pytest.mark.slow
@pytest.mark.parametrize(("sample", "plans"), [("v1_generated_run", 9), ("v2/planned_run", 6)])
def test_it_opens_replays_and_resumes_whatever_trained_now_is(
    sample,
    plans,
    tmp_path,
    monkeypatch,
    undrawn,  # noqa: F811
):
    monkeypatch.setitem(planners.BASELINES, "trained", planners.BASELINES["top-k"])
    folder = shutil.copytree(HERE / sample, tmp_path / "run")
    files, suite_hash = sorted(folder.iterdir()), read_manifest(folder).suite_hash
    whole = load_results(folder, actions=True)
    assert not whole["success"][~whole["paired"]].all()
    assert whole["cause"].notna().tolist() == (~whole["success"]).tolist()
    shown = [replay(folder, episode) for episode in stored_episodes(folder)]
    assert sorted(folder.iterdir()) == files  # reading changes nothing

    episodes = folder / "episodes.jsonl"
    episodes.write_text("".join(episodes.read_text().splitlines(keepends=True)[:2]))
    assert main(["bench", "--out", str(folder)]) == 0
    assert (folder / "report.html").exists()
    assert read_manifest(folder).suite_hash == suite_hash
    assert len(list(read_lines(folder / "plans.jsonl"))) == plans
    columns = ["id", "success", "calls", "actions"]
    assert load_results(folder, actions=True)[columns].equals(whole[columns])
    monkeypatch.setitem(planners.BASELINES, "cosine", planners.BASELINES["top-k"])
    assert [replay(folder, episode) for episode in stored_episodes(folder)] == shown


def test_a_stored_matcher_opens_and_plans():
    path = Path(__file__).parent / "v2" / "matcher.safetensors"
    matcher, task = Matcher(path), builtin_generator().task("test-data_pipeline-medium-seed0")
    assert (matcher.calibration.seed, matcher.calibration.min_confidence) == (0, 0.57)
    assert matcher._network.tags.out_features == 12
    workflow = generate_workflow("data_pipeline", "medium", planner=path)
    assert {builtin_catalog()[step.tool].capability for step in workflow.steps} == set(task.stages)
