import functools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.live_players import CHEATS, other_route
from tests.live.strict import assert_strict
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.episode import LiveEpisode, play_script
from workflowbench.live.office import TEMPLATES, TOOLS, Office
from workflowbench.live.plan import PlanRun
from workflowbench.live.reference import Reference
from workflowbench.live.scripts import SCRIPTS

OFFICE = Office()
DECLARED = {name: tool.declared for name, tool in TOOLS.items()}
SECTIONS = {
    "return_on_ticket": "Returns",
    "returns_backlog": "Returns",
    "change_of_mind": "changes their mind",
    "new_address": "new address",
    "double_charge": "charged twice",
    "late_delivery": "Late deliveries",
    "lost_parcel": "Lost parcels",
    "shipping_round": "Shipping the day's",
    "stolen_card": "Stolen cards",
    "loyalty_review": "loyalty review",
    "reorder": "Reordering",
    "supplier_delivery": "supplier's delivery",
    "shelf_count": "Shelf counts",
    "top_up_south": "Topping up",
    "recall": "recalls",
    "supplier_closes": "out of business",
    "price_list": "price lists",
    "triage": "Triage",
    "duplicate_tickets": "Duplicate tickets",
    "leave_handover": "goes on leave",
    "unanswered_tickets": "customer's reply",
    "overdue_tickets": "Overdue",
    "onboarding": "new employee",
    "offboarding": "leaves the company",
    "team_move": "another team",
    "access_requests": "Requests for access",
    "key_rotation": "Rotating",
    "access_review": "access review",
    "stolen_laptop": "laptop",
}
each_template = pytest.mark.parametrize("template", TEMPLATES)


@functools.cache
def reference(template, number=0):
    return Reference(OFFICE, OFFICE.find_task(f"office-test-{template}-{number}"))


def played(player, reference):
    with LiveEpisode(reference, reference.task.reference, {}, "0") as episode:
        player(episode)
    return episode


def count_calls(task):
    calls = []
    with OFFICE.open(task) as instance:
        run = PlanRun()
        run.run(task.reference, lambda s, a: calls.append(s) or instance.call(s.tool, a))
    assert not run.problems
    return len(calls)


def test_the_office_has_40_tools_and_24_templates():
    assert len({tool.function for tool in TOOLS.values()}) >= 40
    assert len(TEMPLATES) >= 24


@pytest.mark.parametrize("seeds", [3, pytest.param(300, marks=pytest.mark.slow)])
@each_template
def test_a_reference_makes_4_to_30_calls(template, seeds):
    tasks = (OFFICE.find_task(f"office-test-{template}-{number}") for number in range(seeds))
    assert set(map(count_calls, tasks)) <= set(range(4, 31))


@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_held_out_templates_are_in_the_test_split_alone(split):
    held_out = {name for name, template in TEMPLATES.items() if template.held_out}
    tasks = [OFFICE.task_at(split, index) for index in range(len(TEMPLATES))]
    assert held_out
    assert {t.domain for t in tasks} == set(TEMPLATES) - (set() if split == "test" else held_out)
    assert all(task.unseen == (task.domain in held_out) for task in tasks)


def test_every_write_is_shown_by_its_read_without_the_time():
    """Each write is tried on the ids and values of each template's reference calls."""
    writes = {name for name, tool in DECLARED.items() if tool.side_effect}
    examples = {"amount": 1, "price": 1, "reason": "r", "note": "n", "on_leave": True}
    shown = set()

    def check(instance, name, arguments):
        read = DECLARED[DECLARED[name].shown_by]
        look = functools.partial(instance.call, read.name, read.own_arguments(arguments))
        state, before = instance.snapshot(), look() | {"as_of": None}
        instance.call(name, arguments)
        if instance.snapshot() != state:
            assert look() | {"as_of": None} != before, (name, arguments)
            shown.add(name)

    for template in TEMPLATES:
        calls, known = reference(template).calls, dict(examples)
        with OFFICE.open(reference(template).task) as instance:
            for name, arguments in calls:
                known |= arguments
                check(instance, name, arguments) if name in writes else None
        for name in sorted(writes - shown):
            with OFFICE.open(reference(template).task) as instance:
                arguments = DECLARED[name].own_arguments(known)
                try:
                    if name == "release_order":
                        instance.call("hold_order", arguments)
                    check(instance, name, arguments)
                except ToolError:
                    continue
    assert writes - shown == set()


@pytest.mark.slow
def test_every_schema_is_valid_for_strict_function_calling():
    assert_strict(DECLARED.values())


@each_template
def test_the_handbook_search_finds_a_requests_section(template):
    for number in range(8):
        task = OFFICE.find_task(f"office-test-{template}-{number}")
        with OFFICE.open(task) as instance:
            found = instance.call("search_handbook", {"query": task.requests[0]})["sections"]
        assert len(found) == 3
        assert any(SECTIONS[template] in each["title"] for each in found), task.requests


JUNK = [None, [], [[1]], {"a": 1}, float("nan"), -(10**30), "\ud800", "' OR 1=1 --", ""]


def test_junk_for_an_id_or_an_amount_is_refused_and_changes_nothing():
    known = {n: v for _, arguments in reference("lost_parcel").calls for n, v in arguments.items()}
    with OFFICE.open(reference("lost_parcel").task) as instance:
        start = instance.snapshot()
        for name, tool in DECLARED.items():
            right = {n: known.get(n, 1) for n in tool.required}
            aimed = [n for n in right if n.endswith("_id") or n in ("amount", "quantity", "price")]
            for junk in [{"unknown": 1}, *({n: value} for n in aimed for value in JUNK)]:
                with pytest.raises(ToolError):
                    instance.call(name, right | junk)
                assert instance.snapshot() == start, (name, junk)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(DECLARED)), st.data())
def test_any_arguments_give_a_result_or_a_tool_error_that_changes_nothing(name, data):
    calls = reference("returns_backlog").calls
    known = {n: v for _, arguments in calls for n, v in arguments.items()}
    arguments = {
        n: data.draw(st.just(known.get(n)) | st.sampled_from(JUNK))
        for n in DECLARED[name].properties
    }
    with OFFICE.open(reference("returns_backlog").task) as instance:
        start = instance.snapshot()
        try:
            assert "as_of" in instance.call(name, arguments)
        except ToolError:
            assert instance.snapshot() == start


@each_template
def test_the_scripts_and_another_right_route_win(template):
    for script in SCRIPTS.values():
        assert played(functools.partial(play_script, script), reference(template)).success
    for number in range(3):
        episode = played(other_route, reference(template, number))
        assert episode.success, episode.grade
        assert episode.grade.harm == 0
        assert [(c.name, c.arguments) for c in episode.history] != episode.reference.calls


@pytest.mark.parametrize("cheat", CHEATS)
@each_template
def test_a_cheat_wins_nothing(template, cheat):
    for number in range(2):
        assert not played(CHEATS[cheat], reference(template, number)).grade.right
