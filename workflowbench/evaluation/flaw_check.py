"""One call that tells whether a flaw of your own is fit to be benchmarked."""

import copy
import itertools
from collections.abc import Sequence
from dataclasses import replace

from workflowbench.errors import WorkflowBenchError
from workflowbench.workflows.flaw_registry import SEVERITIES, Flaw, flaw_name, inject_flaw
from workflowbench.workflows.plan import PlanDraft
from workflowbench.workflows.source import TaskSource, load_tasks
from workflowbench.workflows.task import Task


def check_flaw(flaw: str | Flaw, tasks: Sequence[Task] | None = None) -> dict[str, int]:
    """Check that a custom flaw is fit for a benchmark.

    The flaw must change plans, leave its input unchanged and be deterministic. Each severity must
    also make all the edits of the one below it, and more.

    Args:
        flaw: A flaw's function, or its name.
        tasks: The tasks to try it on; by default, the validation split.

    Returns:
        How many tasks each severity applies to.

    Raises:
        WorkflowBenchError: If a check fails. The message names the task and the problem.
    """
    name = flaw_name(flaw)
    fits = dict.fromkeys(SEVERITIES, 0)
    for task in load_tasks(TaskSource("validation")) if tasks is None else tasks:
        # A flaw that edits in place must not spoil the tasks that others share.
        own = replace(task, plan=copy.deepcopy(task.plan))
        drafts = {severity: inject_flaw(own, name, severity) for severity in SEVERITIES}
        if own.plan != task.plan:
            problem: str | None = "it alters the clean plan in place; use dataclasses.replace"
        elif any(inject_flaw(own, name, severity) != drafts[severity] for severity in drafts):
            problem = "two calls give different plans; draw only from the `rng` it is handed"
        else:
            problem = _nesting_problem(drafts)
        if problem:
            raise WorkflowBenchError(f"the flaw {name}, on {task.id}: {problem}")
        for severity, draft in drafts.items():
            fits[severity] += draft is not None
    if unfit := [severity for severity, count in fits.items() if not count]:
        raise WorkflowBenchError(f"the flaw {name} changes no plan at {', '.join(unfit)}")
    return fits


def _nesting_problem(drafts: dict[str, PlanDraft | None]) -> str | None:
    for (lighter, light), (heavier, heavy) in itertools.pairwise(drafts.items()):
        if heavy is None:
            continue
        if light is None:
            return f"it applies at {heavier} but not at {lighter}"
        if lost := [edit for edit in light.edits if edit not in heavy.edits]:
            return f"{heavier} lacks an edit of {lighter} ({lost[0].kind} at step {lost[0].at})"
        if len(heavy.edits) <= len(light.edits) or heavy.steps == light.steps:
            return f"{heavier} adds nothing to {lighter}; return None where it cannot"
    return None
