import json

import numpy as np
import pytest

from workflowbench import WorkflowBenchError, builtin_catalog, generate_workflow
from workflowbench.agents.planners import load_planner
from workflowbench.cli import main
from workflowbench.envs.plan import score_plan, scored_task
from workflowbench.executor.definition.spec import load_workflow
from workflowbench.planning.matcher import Matcher, load_matcher, write_matcher
from workflowbench.planning.proposal import GeneratedWorkflow
from workflowbench.tools.retrieval import embeddings
from workflowbench.workflows.task import DIFFICULTIES, TASK_TYPES, malformed_reason

IDS = [f"validation-{kind}-medium-{n}" for kind in TASK_TYPES for n in range(10)]


def test_the_matchers_planners_beat_those_without_it_and_chaining_beats_top_k():
    success = {
        name: np.mean([score_plan(t, choose(b))[1]["is_success"] for t, b in map(scored_task, IDS)])
        for name in ("top-k", "forward", "backward", "cosine", "trained", "search")
        for choose in [load_planner(name)]
    }
    assert min(success["cosine"], success["backward"], success["forward"]) > success["top-k"] + 0.2
    assert min(success["trained"], success["search"]) > success["cosine"] + 0.2


@pytest.mark.parametrize("planner", ["search", "trained", "backward"])
@pytest.mark.parametrize("task_type", TASK_TYPES)
def test_a_generated_workflow_can_run(task_type, planner):
    catalog = builtin_catalog()
    for difficulty in DIFFICULTIES:
        workflow = generate_workflow(task_type, difficulty, planner=planner)
        held = set(workflow.given)
        for step, reason in zip(workflow.steps, workflow.reasons, strict=True):
            assert held.issuperset(catalog[step.tool].needs)
            assert malformed_reason(catalog[step.tool], step) is None
            assert reason
            held.add(step.gives)
        assert workflow.goals
        assert held.issuperset(workflow.goals)


def test_a_task_is_planned_without_the_embedding_model(monkeypatch, tmp_path):
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(embeddings, "local_model", None)
    workflow = generate_workflow("api_integration", "hard", seed=3)
    assert workflow.steps
    assert workflow.confidence is None


@pytest.mark.parametrize("least", [-0.1, 1.5, float("nan")])
def test_a_confidence_is_a_chance(least):
    with pytest.raises(WorkflowBenchError, match="from 0 to 1"):
        generate_workflow(request="Pull the orders", min_confidence=least)


def test_a_matchers_file_is_a_planner(tmp_path):
    shipped = load_matcher()
    averse = {"plan_weights": {"goals": -1, "unasked_steps": -1, "asked_steps": -1}}
    write_matcher(tmp_path / "own", shipped.weights, shipped.calibration.model_copy(update=averse))
    usual, own = (
        generate_workflow("data_pipeline", "hard", planner=each)
        for each in ("search", tmp_path / "own")
    )
    assert len(own.steps) < len(usual.steps)


def test_a_newer_or_broken_matcher_is_refused(tmp_path):
    shipped, path = load_matcher(), tmp_path / "matcher"
    write_matcher(
        path, shipped.weights, shipped.calibration.model_copy(update={"format_version": 9})
    )
    with pytest.raises(WorkflowBenchError, match="newer"):
        Matcher(path)
    write_matcher(path, {"up": shipped.weights["up"]}, shipped.calibration)
    with pytest.raises(WorkflowBenchError, match="lacks"):
        Matcher(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(WorkflowBenchError, match="not a whole safetensors file"):
        Matcher(path)


@pytest.mark.slow
def test_the_command_prints_text_json_and_mermaid(capsys):
    printed = {}
    for form in ("text", "json", "mermaid"):
        assert main(["plan", "Pull the web shop orders.", "--format", form]) == 0
        printed[form] = capsys.readouterr().out
    (step,) = json.loads(printed["json"])["steps"]
    assert builtin_catalog()[step["tool"]].capability == "web_order_download"
    assert step["reason"] in printed["text"]
    assert "you must supply store_account" in printed["text"]
    assert "the request states no since" in printed["text"]
    assert "since" in step["stand_ins"]
    with pytest.raises(WorkflowBenchError, match="the planner made up since"):
        load_workflow(json.loads(printed["json"]), {"store_account": "ours"})
    assert printed["mermaid"].startswith("flowchart TD\n")
    assert 'given1 -->|"store_account"| step1' in printed["mermaid"]


def test_a_step_that_no_clause_asks_for_names_its_look_alikes():
    workflows = (generate_workflow("data_pipeline", "hard", seed=seed) for seed in range(10))
    notes = [note for workflow in workflows for note in workflow.notes if "no clause" in note]
    assert notes
    for note in notes:
        tool = note.split()[4].removesuffix(";")
        assert builtin_catalog().look_alikes(tool)[0].name in note


def test_names_stay_text_in_mermaid():
    chart = GeneratedWorkflow(given=('a"]) --> <b>',)).to_mermaid()
    assert chart.splitlines()[1].strip() == 'given1(["a#34;#93;#41; --#62; #60;b#62;"])'
