"""A plan: the calls that are meant to do a task, in order, and the edits that flaws make to it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.tool import Tool

# A sound plan validates the output of a tool that is said to be less reliable than this.
_TRUSTED_RELIABILITY = 0.95


@dataclass(frozen=True)
class Step:
    """One tool call in a plan.

    Attributes:
        tool: The tool's name.
        gives: The artifact that the call produces.
        inputs: For each artifact that the tool needs, the artifact that is passed to it.
        arguments: The literal arguments, by name.
        validate: Whether the plan asks to validate the output.
    """

    tool: str
    gives: str
    inputs: Mapping[str, str] = field(default_factory=dict)
    arguments: Mapping[str, Any] = field(default_factory=dict)
    validate: bool = False

    def __str__(self) -> str:
        wiring = [f"{need}=<{artifact}>" for need, artifact in self.inputs.items()]
        literals = [f"{name}={value!r}" for name, value in self.arguments.items()]
        check = ", then validate" if self.validate else ""
        return f"{self.tool}({', '.join(wiring + literals)}) -> <{self.gives}>{check}"


@dataclass(frozen=True)
class Workflow:
    """A plan: a sequence of tool calls. `str` formats it as a numbered list.

    Attributes:
        steps: The calls, in the order in which they run. An empty tuple stands for no plan.
    """

    steps: tuple[Step, ...] = ()

    def dependencies(self) -> tuple[tuple[int, ...], ...]:
        """Return, for each step, the indexes of the earlier steps that give its inputs."""
        latest: dict[str, int] = {}
        found = []
        for index, step in enumerate(self.steps):
            fed = {latest[artifact] for artifact in step.inputs.values() if artifact in latest}
            found.append(tuple(sorted(fed)))
            latest[step.gives] = index
        return tuple(found)

    def __str__(self) -> str:
        return "\n".join(f"{number}. {step}" for number, step in enumerate(self.steps, start=1))


def step_for(tool: Tool, values: Mapping[str, Any]) -> Step:
    """A rightly wired call to `tool`. A parameter missing from `values` takes its first example."""
    arguments = {}
    for parameter in tool.parameters:
        if parameter.name in values and parameter.admits(values[parameter.name]):
            arguments[parameter.name] = values[parameter.name]
        elif parameter.required:
            arguments[parameter.name] = (*parameter.examples, _EMPTY[parameter.type])[0]
    return Step(
        tool=tool.name,
        gives=tool.gives,
        inputs={need: need for need in tool.needs},
        arguments=arguments,
        validate=not tool.side_effect and tool.reliability < _TRUSTED_RELIABILITY,
    )


_EMPTY = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": (), "object": {}}


def in_running_order(tools: Iterable[Tool], given: Iterable[str]) -> tuple[list[Tool], list[Tool]]:
    """The tools that can run, in rounds, and those that would lack an input."""
    waiting, held, ordered = sorted(tools, key=lambda tool: tool.name), set(given), list[Tool]()
    while ready := [tool for tool in waiting if held.issuperset(tool.needs)]:
        ordered += ready
        waiting = [tool for tool in waiting if not held.issuperset(tool.needs)]
        held.update(tool.gives for tool in ready)
    return ordered, waiting


def write_plan(tools: Iterable[Tool], given: Iterable[str], values: Mapping[str, Any]) -> Workflow:
    """Each tool wired by its schema, with the stated values. Those that cannot run come last."""
    ordered, stuck = in_running_order(tools, given)
    return Workflow(tuple(step_for(tool, values) for tool in [*ordered, *stuck]))


@dataclass(frozen=True)
class Edit:
    """`at` is a step's index in the clean plan; `detail` says what became of it."""

    kind: str
    at: int
    detail: str = ""


@dataclass(frozen=True)
class PlanDraft:
    """A plan that a flaw is editing. Each method returns a new draft.

    Methods name a step by its index in the clean plan, so one edit never shifts another's target.
    """

    steps: tuple[Step, ...]
    origins: tuple[int | None, ...]  # each step's index in the clean plan; None if it was added
    edits: tuple[Edit, ...] = ()

    @classmethod
    def of(cls, plan: Workflow) -> Self:
        return cls(plan.steps, tuple(range(len(plan.steps))))

    @property
    def workflow(self) -> Workflow:
        """The plan as an agent gets it, with no trace of the edits."""
        return Workflow(self.steps)

    def drop(self, at: int) -> Self:
        """Remove step `at`."""
        place = self._place_of(at)
        return self._spliced(place, place + 1)._noting("drop", at, self.steps[place].tool)

    def replace(self, at: int, step: Step) -> Self:
        """Put `step` in the place of step `at`."""
        place = self._place_of(at)
        return self._spliced(place, place + 1, step, at)._noting("replace", at, str(step))

    def insert_after(self, at: int, step: Step) -> Self:
        """Add a step after step `at`, and after whatever was added there before."""
        place = self._place_of(at) + 1
        while place < len(self.steps) and self.origins[place] is None:
            place += 1
        return self._spliced(place, place, step)._noting("insert", at, str(step))

    def move_before(self, at: int, other: int) -> Self:
        """Move step `at` to just before step `other`."""
        place = self._place_of(at)
        without = self._spliced(place, place + 1)
        target = without._place_of(other)
        moved = without._spliced(target, target, self.steps[place], at)
        return moved._noting("move", at, f"before {without.steps[target].tool}")

    def _place_of(self, at: int) -> int:
        if at not in self.origins:
            left = [origin for origin in self.origins if origin is not None]
            raise WorkflowBenchError(f"the plan has no step {at!r} to edit; it has {left}")
        return self.origins.index(at)

    def _spliced(
        self, start: int, stop: int, step: Step | None = None, origin: int | None = None
    ) -> Self:
        steps, origins = ((), ()) if step is None else ((step,), (origin,))
        return type(self)(
            (*self.steps[:start], *steps, *self.steps[stop:]),
            (*self.origins[:start], *origins, *self.origins[stop:]),
            self.edits,
        )

    def _noting(self, kind: str, at: int, detail: str) -> Self:
        return replace(self, edits=(*self.edits, Edit(kind, at, detail)))
