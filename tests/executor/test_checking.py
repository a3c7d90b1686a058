import asyncio
import json

import pytest

from tests.executor.doubles import run, step, workflow
from workflowbench import Step, Workflow, WorkflowBenchError, execute_workflow
from workflowbench.executor.definition.spec import load_workflow


def add(a: int, b: int = 1):
    return a + b


ADD = step("add", "x", arguments={"a": 1})


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([step("ad", "x")], "unknown tool 'ad'; choose from add"),
        ([step("add", "x")], "add needs the argument 'a'"),
        ([step("add", "x", arguments={"aa": 1})], "unknown argument of add 'aa'"),
        ([step("add", "x", arguments={"a": "1"})], "takes 'a' as integer, not '1'"),
        ([step("add", "x", inputs={"a": "y"})], "unknown artifact 'y'"),
        ([ADD, ADD], "which another step gives"),
        ([{**ADD, "after": "y"}, step("add", "y", inputs={"a": "x"})], "x -> y -> x"),
        ([{**ADD, "inputs": {"a": "first"}}], "both an input and an argument"),
        ([{**ADD, "fallbacks": ["nope"]}], "unknown tool 'nope'"),
        ([{**ADD, "validate": "send"}], "must take one argument"),
        ([{**ADD, "expect": "first"}], "the step's own output"),
        ([{**ADD, "retrys": 1}], "unknown key 'retrys'; nearest: retries"),
        ([{**ADD, "timeout": 0}], "timeout: Input should be greater than 0"),
        ([{**ADD, "retries": True}], "expected a number"),
        ([{**ADD, "when": {"value": "first", "over": 1}}], "unknown key 'over'"),
    ],
)
def test_a_bad_workflow_calls_nothing_and_leaves_no_folder(steps, message, tmp_path):
    sent = []
    tools = {"add": add, "send": lambda: sent.append(1)}
    with pytest.raises(WorkflowBenchError, match=message):
        run([step("send", "first"), *steps], tools, out=tmp_path / "run")
    assert not sent
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected keys and values"),
        ("steps: []", "at least 1 item"),
        ("format_version: 3", "upgrade WorkflowBench"),
        ("{goals: [y], steps: [{tool: a, gives: x}]}", "unknown goal 'y'"),
        ("{given: [n], steps: [{tool: a, gives: x}]}", "pass --given n=VALUE"),
    ],
)
def test_a_bad_file_is_named(text, message, tmp_path):
    (tmp_path / "w.yaml").write_text(text)
    with pytest.raises(WorkflowBenchError, match=f"w.yaml.*{message}"):
        load_workflow(tmp_path / "w.yaml")


def test_a_mistyped_given_name_is_refused():
    with pytest.raises(WorkflowBenchError, match="unknown given value 'm'"):
        load_workflow(workflow(ADD, given={"n": 1}), {"m": 2})


def test_a_date_in_yaml_reaches_the_tool_as_text(tmp_path):
    (tmp_path / "w.yaml").write_text("steps: [{tool: a, gives: x, arguments: {day: 2024-01-02}}]")
    assert load_workflow(tmp_path / "w.yaml").steps["x"].arguments == {"day": "2024-01-02"}


def test_the_planners_file_runs_as_it_is(tmp_path):
    planned = step("add", "x", inputs={"a": "n"}, arguments={"b": 2}, validate=True, reason="asked")
    plan = {"format_version": 1, "request": "", "given": ["n"], "goals": ["x"], "steps": [planned]}
    (tmp_path / "plan.json").write_text(json.dumps(plan), encoding="utf-8-sig")
    report = asyncio.run(execute_workflow(tmp_path / "plan.json", [add], given={"n": 5}))
    assert report.outputs == {"x": 7}
    assert "add has no validator" in report.notes[0]


def test_a_plan_object_runs_and_may_use_a_tool_twice(agent):
    plan = Workflow((Step("add", "x.1", {"a": "n"}), Step("add", "y", {"a": "x.1", "b": "x.1"})))
    report = asyncio.run(execute_workflow(plan, [add], given={"n": 2}, agent=agent))
    assert report.outputs == {"y": 6}


def test_a_whole_number_with_a_point_reaches_an_integer_parameter_as_an_integer():
    def head(limit: int, scale: float):
        return ["abc"[:limit], repr(scale)]

    report = run([step("head", "out", arguments={"limit": 2.0, "scale": 2.0})], [head])
    assert report.outputs == {"out": ["ab", "2.0"]}
