import functools
from itertools import pairwise

import pytest

from workflowbench.live.faults import SILENT_FAULTS
from workflowbench.live.flaws import FlawedPlans
from workflowbench.live.office import Office
from workflowbench.live.reference import Reference
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, SEVERITIES, Condition

TEMPLATES = ("onboarding", "offboarding", "lost_parcel", "supplier_delivery", "team_move")


@functools.cache
def plans(template):
    office = Office()
    return FlawedPlans(Reference(office, office.find_task(f"office-test-{template}-0")))


def ladder(task, flaw):
    """The clean plan, and then each severity's."""
    found = [task.steps_for(Condition(flaw, severity)) for severity in SEVERITIES]
    applying = [steps for steps in found if steps is not None]
    assert found[: len(applying)] == applying, "a severity applies and a milder one does not"
    return [task.steps, *applying]


@pytest.mark.parametrize("flaw", BUILTIN_FLAWS)
def test_each_severity_ends_worse_than_the_one_before(flaw):
    longest = 0
    for task in map(plans, TEMPLATES):
        steps = ladder(task, flaw)
        longest = max(longest, len(steps) - 1)
        for milder, worse in pairwise(steps):
            rates = None
            if flaw == "missing_validation":
                (unchecked,) = (b for a, b in zip(milder, worse, strict=True) if a != b)
                rates = {f"{unchecked.tool}:{fault}": 1 for fault in SILENT_FAULTS}
            (one, calls, _), (other, more, _) = (
                task.reference.rehearse(each, rates) for each in (milder, worse)
            )
            is_worse = other.progress < one.progress or other.harm > one.harm
            assert is_worse or (flaw == "redundant_steps" and more > calls), task.id
    assert longest >= 2


@pytest.mark.parametrize("flaw", BUILTIN_FLAWS)
def test_a_severity_keeps_the_edits_of_the_one_before(flaw):
    for task in map(plans, TEMPLATES):
        clean = list(map(str, task.steps))
        for milder, worse in pairwise([*map(str, steps)] for steps in ladder(task, flaw)):
            assert milder != worse
            assert set(clean) - set(milder) <= set(clean) - set(worse)
            assert set(milder) - set(clean) <= set(worse) - set(clean)


def test_a_flawed_plan_does_not_depend_on_what_was_asked_for_before():
    task = plans("offboarding")
    forwards = {flaw: ladder(task, flaw) for flaw in BUILTIN_FLAWS}
    fresh = FlawedPlans(task.reference)
    assert {flaw: ladder(fresh, flaw) for flaw in reversed(list(BUILTIN_FLAWS))} == forwards
