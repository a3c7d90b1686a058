"""Freely worded requests, on the real embedding model."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.planning.judging import verdict
from benchmarks.planning.labelled import BUILTIN, parse, read_split
from workflowbench import (
    Catalog,
    Parameter,
    RequestDeclinedError,
    Tool,
    WorkflowBenchError,
    generate_workflow,
)
from workflowbench.cli import main
from workflowbench.envs.plan import scored_task
from workflowbench.planning.library import builtin_library
from workflowbench.planning.matcher import load_matcher
from workflowbench.planning.request import parse_request
from workflowbench.tools.wordings import builtin_wordings
from workflowbench.workflows.generator import UNSEEN_DOMAINS
from workflowbench.workflows.task import TASK_TYPES, malformed_reason

pytestmark = pytest.mark.slow


def read(text):
    return parse_request(text, builtin_library().under(load_matcher()))


def capabilities(workflow):
    return [BUILTIN[step.tool].capability for step in workflow.steps]


def test_a_clauses_main_action_is_kept():
    workflow = generate_workflow(request="Label the stale issues in our repo", min_confidence=0)
    assert capabilities(workflow)[-1] == "item_labelling"


@pytest.mark.parametrize(
    ("text", "lacking"),
    [
        ("Bake a sourdough loaf", "sourdough"),
        ("Clean up the clickstream data, drop duplicates and give me daily totals", "daily"),
        (
            "Grab last month's supplier invoices, check them against the bank statement and email "
            "me whatever doesn't match",
            "email",
        ),
    ],
)
def test_what_no_plan_does_is_declined_with_its_words_and_the_nearest_readings(text, lacking):
    with pytest.raises(RequestDeclinedError, match="The nearest readings") as refusal:
        generate_workflow(request=text)
    assert lacking in " ".join(refusal.value.uncovered)
    assert refusal.value.confidence < load_matcher().calibration.min_confidence
    best = generate_workflow(request=text, min_confidence=0)
    assert set(refusal.value.readings[0]) == {step.tool for step in best.steps}


def test_a_value_is_taken_from_ordinary_words():
    text = "Screen the new CVs against the job spec and invite the top five to interview"
    workflow = generate_workflow(request=text, min_confidence=0)
    assert [
        s.arguments["shortlist_size"] for s in workflow.steps if "shortlist_size" in s.arguments
    ] == [5]
    assert not any("shortlist_size" in each for each in workflow.stand_ins)


def test_a_part_that_no_step_covers_is_named(capsys):
    text = "Pull the web shop orders and bake a sourdough loaf"
    assert main(["plan", text]) == 2
    assert "bake a sourdough loaf" in capsys.readouterr().err
    assert main(["plan", text, "--min-confidence", "0"]) == 0
    assert "no step covers 'bake a sourdough loaf'" in capsys.readouterr().out


@pytest.mark.parametrize("planner", ["search", "trained", "cosine", "backward"])
def test_a_catalog_of_ones_own(planner):
    tools = [
        Tool("get_weather", "Fetches the weather forecast for a city.", "forecast", ("city",)),
        Tool("send_sms", "Sends a text message.", "receipt", ("forecast",), side_effect=True),
        Tool("resize_photo", "Resizes a photo.", "thumbnail", ("photo",)),
    ]
    request, catalog = "send me a text message", Catalog(tools)
    workflow = generate_workflow(request=request, catalog=catalog, planner=planner)
    assert [step.tool for step in workflow.steps] == ["get_weather", "send_sms"]
    assert workflow.given == ("city",)
    catalog.register(Tool("print_photo", "Prints a photo.", "printout", ("photo",)))
    again = generate_workflow(request="print a photo", catalog=catalog, planner=planner)
    assert [step.tool for step in again.steps] == ["print_photo"]


LIBRARY = [
    Tool("list_overdue_loans", "Lists the loans that are overdue.", "loans"),
    Tool("compute_fines", "Computes the fine for each loan.", "fines", ("loans",)),
    Tool("waive_fines", "Waives the fines.", "waiver", ("fines",), side_effect=True),
    Tool(
        "search_books",
        "Finds an author's books.",
        "books",
        parameters=(Parameter("author", description="A name."),),
    ),
    Tool(
        "reserve_book",
        "Reserves a book for a member.",
        "reservation",
        ("books",),
        parameters=(Parameter("member", description="A name."),),
    ),
]


@pytest.mark.parametrize(
    "text",
    [
        "Compute the fines without waiving the fines",
        "Compute the fines and do not waive the fines",
        "Compute the fines but don't waive them",
        "Never waive fines. Compute the fines.",
    ],
)
def test_what_is_forbidden_is_not_planned(text):
    workflow = generate_workflow(request=text, catalog=Catalog(LIBRARY))
    assert [step.tool for step in workflow.steps] == ["list_overdue_loans", "compute_fines"]
    assert any("rules out waive_fines" in note for note in workflow.notes)


def test_a_prohibition_alone_asks_for_nothing():
    with pytest.raises(WorkflowBenchError, match="only what is not to be done"):
        generate_workflow(request="Do not waive the fines", catalog=Catalog(LIBRARY))


def test_a_tool_that_is_named_is_the_goal():
    workflow = generate_workflow(request="List the overdue loans", catalog=Catalog(LIBRARY))
    assert workflow.goals == ("loans",)


def test_a_value_goes_to_the_step_of_its_clause():
    text = "Find books by Terry Pratchett and reserve one for Bob"
    workflow = generate_workflow(request=text, catalog=Catalog(LIBRARY), min_confidence=0)
    assert [step.arguments for step in workflow.steps] == [
        {"author": "Terry Pratchett"},
        {"member": "Bob"},
    ]


def test_a_tasks_artifacts_and_values_read_back_from_its_text():
    for kind in TASK_TYPES:
        for number in range(10):
            task, _ = scored_task(f"validation-{kind}-medium-{number}")
            request = read(task.request)
            assert set(request.given) >= set(task.given), task.request
            assert json.dumps(request.values, sort_keys=True) == json.dumps(
                task.values, sort_keys=True
            )


@pytest.mark.parametrize(
    ("text", "stated", "values"),
    [
        ("Given an order export, sum it up", {"order_export"}, {}),
        ('Please pull orders with since="2025-01-01"', set(), {"since": "2025-01-01"}),
        ("pull orders since 2025-01-01", set(), {}),
    ],
)
def test_artifacts_and_values_can_be_stated_by_name(text, stated, values):
    request = read(text)
    assert (set(request.given) - set(request.assumed), request.values) == (stated, values)


@pytest.mark.parametrize("text", ["", " ... ", "Fetch the orders. " * 13, "x" * 5000])
def test_an_empty_or_endless_request_is_refused(text):
    with pytest.raises(WorkflowBenchError, match="the request"):
        read(text)


_WORDS = ["orders", "email", "the", "five", '"a b"', "since", "-1", "=", "é", "x" * 600]
_WORDS += ["\ud800", "\0", "\u200b", "\n", "\u00a0"]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(_WORDS) | st.text(max_size=5), max_size=8))
def test_any_text_gives_a_plan_that_can_run_or_a_clear_error(words):
    try:
        workflow = generate_workflow(request=" ".join(words), min_confidence=0)
    except WorkflowBenchError as error:
        assert "the request" in str(error)  # noqa: PT017
        return
    held = set(workflow.given)
    for step in workflow.steps:
        assert held.issuperset(step.inputs.values())
        assert malformed_reason(BUILTIN[step.tool], step) is None
        held.add(step.gives)
    assert 0 <= workflow.confidence <= 1


@pytest.mark.parametrize(
    ("asked", "rest", "expected"),
    [
        ("web_order_download", ' since {3 March 2025}<since="2025-03-03">', "right"),
        ("web_order_download", ' since {3 March 2025}<since="2025-03-04">', "wrong"),
        ("web_order_download", " since 3 March 2025", "wrong"),
        ("till_order_download", ' since {3 March 2025}<since="2025-03-03">', "wrong"),
        ("web_order_download", '{}<since="2025-03-03">', "said so"),
        ("!", "", "wrong"),
    ],
)
def test_the_judge_of_the_benchmark(asked, rest, expected):
    request = parse(f"[Pull the web shop orders]<{asked}>{rest}", BUILTIN)
    assert verdict(request, generate_workflow(request=request.text)) == expected


def test_the_matcher_is_trained_on_no_test_wording_and_no_unseen_domain():
    def plain(text):
        return " ".join(re.findall(r"\w+", text.lower()))

    train = [each for own in read_split("train").values() for each in own]
    held_out = {*builtin_wordings().clauses(), *(r.text for r in read_split("test")["builtin"])}
    assert len({plain(each.text) for each in train} & set(map(plain, held_out))) == 0
    unseen = {tool.capability for tool in BUILTIN if tool.domain in UNSEEN_DOMAINS}
    own = (each for each in train if each.catalog is BUILTIN)
    assert not unseen & {c for r in own for sets in r.meanings("clause") for s in sets for c in s}
