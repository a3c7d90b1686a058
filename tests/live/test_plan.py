from hypothesis import given, settings
from hypothesis import strategies as st

from workflowbench.executor.definition.spec import ValueCondition
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.plan import LiveStep, PlanRun

seeded = settings(max_examples=40, derandomize=True, deadline=None)
LIST = LiveStep("list", "rows", pages={"cursor": "next"})
DOUBLE = {"inputs": {"n": "rows.items.*"}, "for_each": "rows.items"}


def run(steps, items=(1, 2, 3)):
    calls = []

    def perform(step, arguments):
        calls.append((step.tool, arguments))
        if step.tool == "list":
            at = arguments.get("cursor", 0)
            return {"items": list(items[at : at + 2]), "next": at + 2 if items[at + 2 :] else None}
        if arguments["n"] == 13:
            raise ToolError("bad_arguments", "unlucky")
        return {"n": arguments["n"] * 2}

    plan = PlanRun()
    plan.run(steps, perform)
    return plan, calls


@seeded
@given(st.lists(st.integers(0, 9), max_size=9))
def test_pages_are_joined_and_a_loop_calls_once_for_each_item_that_passes(items):
    large = (ValueCondition(value="rows.items.*", above=4),)
    plan, calls = run([LIST, LiveStep("double", "twice", when=large, **DOUBLE)], items)
    assert plan.value("rows.items") == items
    assert plan.value("twice.*.n") == [2 * n for n in items if n > 4]
    assert len(calls) == max(1, -(-len(items) // 2)) + sum(n > 4 for n in items)
    assert not plan.problems


def test_a_failed_call_holds_back_only_the_calls_that_read_it():
    again = LiveStep("double", "again", {"n": "twice.*.n"}, for_each="rows.items")
    plan, _ = run([LIST, LiveStep("double", "twice", **DOUBLE), again], [1, 13, 3])
    assert plan.value("again.*.n") == [4, 12]
    assert plan.problems == ["twice (double): unlucky"]


def test_a_step_that_reads_a_skipped_one_is_skipped_without_a_problem():
    never = (ValueCondition(value="rows.items.0", equals=7),)
    first = LiveStep("double", "a", arguments={"n": 1}, when=never)
    plan, calls = run([LIST, first, LiveStep("double", "b", {"n": "a.n"})])
    assert {tool for tool, _ in calls} == {"list"}
    assert (plan.problems, plan.value("b")) == ([], None)


def test_a_step_before_its_source_or_on_a_missing_field_is_a_problem_and_makes_no_call():
    early, absent = LiveStep("double", "a", **DOUBLE), LiveStep("double", "b", {"n": "rows.sum"})
    plan, calls = run([early, LIST, absent])
    assert {tool for tool, _ in calls} == {"list"}
    assert [problem[0] for problem in plan.problems] == ["a", "b"]
    assert "rows" in plan.problems[0]
    assert "sum" in plan.problems[1]


def test_pages_that_never_end_are_not_followed_for_ever():
    plan = PlanRun()
    plan.run([LIST], lambda step, arguments: {"items": [1], "next": "more"})
    assert len(plan.value("rows.items") or ()) < 1000


def test_a_step_in_words_has_all_its_parts():
    step = LiveStep("double", "twice", arguments={"to": "é"}, validate=True, **DOUBLE)
    assert str(step) == (
        'for each of <rows.items>, double(n=<rows.items.*>, to="é") -> <twice>, then check it'
    )
