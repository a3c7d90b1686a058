import json

import numpy as np
import pytest

from workflowbench import Catalog, Tool, WorkflowBenchError, builtin_catalog, generate_workflow
from workflowbench.agents.planners import load_planner
from workflowbench.cli import main
from workflowbench.envs.plan import score_plan, scored_task
from workflowbench.executor.definition.spec import load_workflow
from workflowbench.planning.library import parse_request
from workflowbench.planning.proposal import GeneratedWorkflow
from workflowbench.workflows.task import DIFFICULTIES, TASK_TYPES, malformed_reason

IDS = [f"validation-{kind}-medium-{n}" for kind in TASK_TYPES for n in range(10)]


def test_the_shipped_planner_beats_top_k_and_chaining_works():
    success = {
        name: np.mean([score_plan(t, choose(b))[1]["is_success"] for t, b in map(scored_task, IDS)])
        for name in ("top-k", "forward", "backward", "trained")
        for choose in [load_planner(name)]
    }
    assert min(success["trained"], success["backward"], success["forward"]) > success["top-k"] + 0.2


@pytest.mark.parametrize("planner", ["trained", "backward"])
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


def test_a_tasks_request_reads_back_from_its_text():
    catalog, tasks = builtin_catalog(), [scored_task(task_id)[0] for task_id in IDS]
    read = [parse_request(task.request, catalog) for task in tasks]
    for task, request in zip(tasks, read, strict=True):
        assert set(request.given) >= set(task.given), task.request
        assert json.dumps(request.values, sort_keys=True) == json.dumps(task.values, sort_keys=True)
    assert np.mean([t.clauses == r.clauses for t, r in zip(tasks, read, strict=True)]) > 0.9


@pytest.mark.parametrize(
    ("text", "clauses", "given", "values"),
    [
        (
            "Fetch sales and returns, then email them.",
            ("fetch sales and returns", "email them"),
            (),
            {},
        ),
        ("Given an order export, sum it up", ("sum it up",), ("order_export",), {}),
        (
            'Please pull orders with since="2025-01-01"',
            ("pull orders",),
            (),
            {"since": "2025-01-01"},
        ),
        ("pull orders since 2025-01-01", ("pull orders since 2025-01-01",), (), {}),
    ],
)
def test_free_text_is_split_at_its_verbs(text, clauses, given, values):
    request = parse_request(text, builtin_catalog())
    assert (request.clauses, request.given, request.values) == (clauses, given, values)


@pytest.mark.parametrize("text", ["", " ... ", "fetch it, " * 13, "x" * 5000])
def test_an_empty_or_endless_request_is_refused(text):
    with pytest.raises(WorkflowBenchError, match="the request"):
        parse_request(text, builtin_catalog())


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


@pytest.mark.slow
def test_free_requests_on_the_real_model():
    with pytest.raises(WorkflowBenchError, match="cannot do this: no tool fits 'bake"):
        generate_workflow(request="Bake a sourdough loaf")
    tools = [
        Tool("get_weather", "Fetches the weather forecast for a city.", "forecast", ("city",)),
        Tool("send_sms", "Sends a text message.", "receipt", ("forecast",), side_effect=True),
        Tool("resize_photo", "Resizes a photo.", "thumbnail", ("photo",)),
    ]
    workflow = generate_workflow(request="send me a text message", catalog=Catalog(tools))
    assert [step.tool for step in workflow.steps] == ["get_weather", "send_sms"]
    assert workflow.given == ("city",)
