import copy
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.codes import Arguments
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, SEVERITIES, inject_flaw
from workflowbench.workflows.plan import PlanDraft
from workflowbench.workflows.source import builtin_generator
from workflowbench.workflows.task import DIFFICULTIES, TASK_TYPES, judge_arguments

TASKS = st.builds(
    lambda *parts: builtin_generator().task("test-{}-{}-{}".format(*parts)),
    st.sampled_from(TASK_TYPES),
    st.sampled_from(DIFFICULTIES),
    st.integers(0, 10_000),
)


@given(TASKS)
@settings(max_examples=80)
def test_every_flaw_changes_the_plan_leaves_its_input_alone_and_nests(task):
    before = copy.deepcopy(task)
    for flaw in BUILTIN_FLAWS:
        drafts = [inject_flaw(task, flaw, severity) for severity in SEVERITIES]
        applied = [draft for draft in drafts if draft is not None]
        assert drafts[: len(applied)] == applied, "a heavier level applies only if a lighter does"
        edits, steps = Counter(), task.plan.steps
        for draft in applied:
            assert draft.steps not in (steps, task.plan.steps), flaw
            assert Counter(draft.edits) > edits, flaw
            edits, steps = Counter(draft.edits), draft.steps
        assert drafts == [inject_flaw(task, flaw, severity) for severity in SEVERITIES]
    assert task == before


def examples(flaw):
    tasks = [builtin_generator().task(f"test-multi_stage_pipeline-hard-{n}") for n in range(12)]
    found = [(task, inject_flaw(task, flaw, "medium")) for task in tasks]
    found = [(task, draft.steps) for task, draft in found if draft is not None]
    assert len(found) >= 4
    return found


@pytest.mark.parametrize(
    ("flaw", "state"), [("parameter_error", Arguments.MALFORMED), ("wrong_wiring", Arguments.WRONG)]
)
def test_flaws_in_arguments_fail_loudly_or_silently(flaw, state):
    for task, steps in examples(flaw):
        states = Counter(judge_arguments(task, step) for step in steps)
        assert states == {state: 2, Arguments.RIGHT: len(steps) - 2}


@pytest.mark.parametrize(
    ("flaw", "same_kind"), [("semantic_mismatch", True), ("tool_misuse", False)]
)
def test_a_swapped_tool_serves_no_stage(flaw, same_kind):
    for task, steps in examples(flaw):
        swaps = [pair for pair in zip(task.plan.steps, steps, strict=True) if pair[0] != pair[1]]
        assert len(swaps) == 2
        for old, new in swaps:
            assert task.tool(new.tool).capability not in task.stages
            assert (new.gives == old.gives) == same_kind


def test_missing_middle_keeps_both_ends():
    for task, steps in examples("missing_middle"):
        clean = task.plan.steps
        assert (steps[0], steps[-1], len(steps)) == (clean[0], clean[-1], len(clean) - 2)


def test_a_swap_puts_steps_before_their_inputs():
    for task, steps in examples("order_flaw_swap"):
        assert sorted(steps, key=str) == sorted(task.plan.steps, key=str)
        early = [s for at, s in enumerate(steps) if {t.gives for t in steps[at:]} & set(s.inputs)]
        assert len(early) >= 2


def test_drift_ends_at_another_goal():
    for task, steps in examples("semantic_drift"):
        assert steps[-1].gives not in task.goals
        assert not {step.gives for step in steps} >= set(task.goals)


def test_redundancy_only_adds_and_missing_validation_only_drops_checks():
    for task, steps in examples("redundant_steps"):
        assert len(steps) == len(task.plan.steps) + 3
        assert all(step in steps for step in task.plan.steps)
    for task, steps in examples("missing_validation"):
        assert [step.tool for step in steps] == [step.tool for step in task.plan.steps]
        assert sum(s.validate for s in steps) == sum(s.validate for s in task.plan.steps) - 2


def test_an_edit_of_a_step_that_is_not_there_is_named():
    draft = PlanDraft.of(builtin_generator().task("test-basic_task-easy-0").plan).drop(0)
    for at in (0, 99):
        with pytest.raises(WorkflowBenchError, match=f"no step {at} to edit"):
            draft.drop(at)
