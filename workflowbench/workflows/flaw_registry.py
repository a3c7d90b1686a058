"""Conditions: the clean plan, no plan and the flaws, by name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

import cloudpickle

from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.plugins import import_attribute
from workflowbench.workflows import flaws
from workflowbench.workflows.plan import PlanDraft, Workflow
from workflowbench.workflows.task import Task

Flaw = Callable[[PlanDraft, Task, int, Random], PlanDraft | None]

SEVERITIES = ("light", "medium", "severe")
CLEAN = "clean"
NO_PLAN = "no_plan"
CONTROLS = (CLEAN, NO_PLAN)
GENERATED = "generated"  # in a suite: a planner's plans

_POOLED_ROWS = ("all", "flawed", "overall")  # what reports call the rows that pool flaws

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


@dataclass(frozen=True)
class OwnFlaw:
    """A registered flaw. It stands for its name, and takes its code along to other processes."""

    name: str
    function: Flaw

    def __call__(self, plan: PlanDraft, task: Task, level: int, rng: Random) -> PlanDraft | None:
        return self.function(plan, task, level, rng)

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (cloudpickle.dumps(self.function),)


_registered: dict[str, OwnFlaw] = {}


def register_flaw(function: Flaw) -> OwnFlaw:
    """Register a flaw of your own under its function's name. Use it as a decorator.

    Registering a name again replaces the flaw, as when a notebook's cell is run twice.

    Args:
        function: Called as `function(plan, task, level, rng)`, with a draft of the clean plan, the
            `Task`, a severity level from 1 to 3 and a seeded `random.Random`. It returns the draft
            as edited with `drop`, `replace`, `insert_after` and `move_before`, or None if the flaw
            does not apply to the task.

    Returns:
        The flaw. It can be called as before, and can be passed wherever its name can.
    """
    name = getattr(function, "__name__", "")
    if not callable(function) or not name.isidentifier():
        raise WorkflowBenchError(f"a flaw must be a named function, got {function!r:.60}")
    if name in (*CONTROLS, GENERATED, *BUILTIN_FLAWS, *_POOLED_ROWS):
        raise WorkflowBenchError(f"the name {name} is taken; give your flaw another")
    _registered[name] = OwnFlaw(name, function)
    return _registered[name]


def _arrived(function: bytes) -> OwnFlaw:
    return register_flaw(cloudpickle.loads(function))


def registered_among(names: Iterable[str]) -> tuple[OwnFlaw, ...]:
    return tuple(_registered[name] for name in names if name in _registered)


def flaw_name(flaw: str | Flaw) -> str:
    """The name of a flaw given by name or as a function, which is registered if need be."""
    if not callable(flaw) or isinstance(flaw, OwnFlaw):
        return str(flaw)
    return flaw.__name__ if flaw in BUILTIN_FLAWS.values() else register_flaw(flaw).name


def find_flaw(name: str) -> Flaw:
    """A built-in or registered flaw, or a user's own named as ``module:function``."""
    if known := BUILTIN_FLAWS.get(name) or _registered.get(name):
        return known
    if ":" not in name:
        raise unknown_name("flaw", name, [*CONTROLS, *BUILTIN_FLAWS, *_registered])
    flaw: Flaw = import_attribute(name)
    if not callable(flaw):
        raise WorkflowBenchError(f"the flaw {name} is not a function")
    return flaw


def is_generated(condition: str) -> bool:
    return condition.partition(":")[0] == GENERATED


def conditions_for(names: Iterable[str], severities: Iterable[str] = SEVERITIES) -> list[Condition]:
    """Each control once, and each flaw at each severity."""
    levels = list(dict.fromkeys(severities))
    for severity in levels:
        check_choice("severity", severity, SEVERITIES)
    conditions = []
    for name in dict.fromkeys(map(flaw_name, names)):
        if name in CONTROLS:
            conditions.append(Condition(name))
        else:
            find_flaw(name)
            conditions += [Condition(name, severity) for severity in levels]
    return conditions


def inject_flaw(task: Task, flaw: str, severity: str) -> PlanDraft | None:
    """The task's plan with the flaw in it and the edits recorded, or None if it cannot apply."""
    check_choice("severity", severity, SEVERITIES)
    level = SEVERITIES.index(severity) + 1
    edit = find_flaw(flaw)
    rng = Random(f"{task.reworded_from or task.id}/{flaw}")  # rewording changes no flaw
    try:
        draft = edit(PlanDraft.of(task.plan), task, level, rng)
    except Exception as error:
        raise WorkflowBenchError(
            f"the flaw {flaw} failed on {task.id} ({len(task.plan.steps)} steps) at {severity}: "
            f"{type(error).__name__}: {error}; it should return None where it cannot apply"
        ) from error
    if draft is not None and not isinstance(draft, PlanDraft):
        raise WorkflowBenchError(f"the flaw {flaw} must return the edited plan, or None")
    if draft is None or draft.steps == task.plan.steps:
        return None
    if strangers := [step.tool for step in draft.steps if step.tool not in task.slots]:
        raise WorkflowBenchError(
            f"the flaw {flaw} uses {strangers[0]}, which is not in the toolbox of {task.id}"
        )
    return draft


def plan_for(task: Task, condition: Condition) -> Workflow | None:
    """The plan that an agent is handed, or None if the condition cannot apply to the task."""
    if condition.severity is None:
        check_choice("control", condition.name, CONTROLS)
        return task.plan if condition.name == CLEAN else Workflow()
    draft = inject_flaw(task, condition.name, condition.severity)
    return None if draft is None else draft.workflow
