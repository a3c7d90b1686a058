"""Conditions: the plans that a task can be played under, by name."""

from collections.abc import Callable, Iterable
from random import Random
from typing import NamedTuple

from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.plugins import import_attribute
from workflowbench.workflows import flaws
from workflowbench.workflows.draft import Draft
from workflowbench.workflows.plan import Workflow
from workflowbench.workflows.task import Task

Flaw = Callable[[Draft, Task, int, Random], Draft | None]

SEVERITIES = ("light", "medium", "severe")
CLEAN = "clean"
NO_PLAN = "no_plan"
CONTROLS = (CLEAN, NO_PLAN)

BUILTIN_FLAWS: dict[str, Flaw] = {
    flaw.__name__: flaw
    for flaw in (
        flaws.missing_middle,
        flaws.order_flaw_swap,
        flaws.semantic_mismatch,
        flaws.semantic_drift,
        flaws.tool_misuse,
        flaws.parameter_error,
        flaws.wrong_wiring,
        flaws.redundant_steps,
        flaws.missing_validation,
    )
}


class Condition(NamedTuple):
    """A control, or a flaw at a severity."""

    name: str
    severity: str | None = None

    def __str__(self) -> str:
        return f"{self.name}/{self.severity}" if self.severity else self.name


def find_flaw(name: str) -> Flaw:
    """A built-in flaw, or a user's own named as ``module:function``."""
    if name in BUILTIN_FLAWS:
        return BUILTIN_FLAWS[name]
    if ":" not in name:
        raise unknown_name("flaw", name, [*CONTROLS, *BUILTIN_FLAWS])
    flaw: Flaw = import_attribute(name)
    if not callable(flaw):
        raise WorkflowBenchError(f"the flaw {name} is not a function")
    return flaw


def conditions_for(names: Iterable[str], severities: Iterable[str] = SEVERITIES) -> list[Condition]:
    """Each control once, and each flaw at each severity."""
    levels = list(dict.fromkeys(severities))
    for severity in levels:
        check_choice("severity", severity, SEVERITIES)
    conditions = []
    for name in dict.fromkeys(names):
        if name in CONTROLS:
            conditions.append(Condition(name))
        else:
            find_flaw(name)
            conditions += [Condition(name, severity) for severity in levels]
    return conditions


def inject_flaw(task: Task, flaw: str, severity: str) -> Draft | None:
    """The task's plan with the flaw in it and the edits recorded, or None if it cannot apply."""
    check_choice("severity", severity, SEVERITIES)
    level = SEVERITIES.index(severity) + 1
    draft = find_flaw(flaw)(Draft.of(task.plan), task, level, Random(f"{task.id}/{flaw}"))
    if draft is not None and not isinstance(draft, Draft):
        raise WorkflowBenchError(f"the flaw {flaw} must return the edited plan, or None")
    return None if draft is None or draft.steps == task.plan.steps else draft


def plan_for(task: Task, condition: Condition) -> Workflow | None:
    """The plan that an agent is handed, or None if the condition cannot apply to the task."""
    if condition.severity is None:
        check_choice("control", condition.name, CONTROLS)
        return task.plan if condition.name == CLEAN else Workflow()
    draft = inject_flaw(task, condition.name, condition.severity)
    return None if draft is None else draft.workflow
