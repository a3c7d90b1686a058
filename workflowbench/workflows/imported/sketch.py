"""A task before it has a toolbox: calls to a catalog's tools, and the data flow between them."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from workflowbench.tools.tool import Parameter, Tool, in_words

_GROWN_ID = re.compile(r"(own-[a-z]+-[a-z_]+)-[a-z]+(-\d{4,})")


class Given(NamedTuple):
    """An artifact that the task starts with; `number` tells two of one kind apart."""

    kind: str
    number: int = 0


Source = int | Given  # an earlier call, by its place in the plan


@dataclass(frozen=True)
class SketchedCall:
    """`tool` has the parameters of this call: those that no source feeds."""

    tool: Tool
    sources: tuple[Source, ...]
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Sketch:
    """Calls in running order. The goals are the calls in `asked`, and those that feed no other."""

    id: str
    calls: tuple[SketchedCall, ...]
    difficulty: str
    request: str = ""
    asked: frozenset[int] = frozenset()

    @property
    def goals(self) -> list[int]:
        fed = {source for call in self.calls for source in call.sources}
        return [at for at in range(len(self.calls)) if at in self.asked or at not in fed]


def grown_id(split: str, task_type: str, difficulty: str, number: int) -> str:
    """Return the id of the task that is grown from plan `number` of its type."""
    return f"own-{split}-{task_type}-{difficulty}-{number:04d}"


def plan_id(task_id: str) -> str:
    """Return what the ids of tasks grown from one plan share, or any other task's own id."""
    grown = _GROWN_ID.fullmatch(task_id)
    return grown[1] + grown[2] if grown else task_id


def feeders(calls: Sequence[SketchedCall]) -> dict[int, list[int]]:
    return {at: [s for s in call.sources if isinstance(s, int)] for at, call in enumerate(calls)}


def task_type_of(calls: Sequence[SketchedCall]) -> str:
    """The type of task that has this shape."""
    if len(calls) < 4:
        return "basic_task" if len(calls) == 1 else "simple_task"
    edges = [(source, at) for at, sources in feeders(calls).items() for source in sources]
    branches_or_joins = any(len(set(ends)) < len(edges) for ends in zip(*edges, strict=True))
    if len(calls) >= 6 and branches_or_joins:
        return "multi_stage_pipeline"
    return "api_integration" if any(call.tool.side_effect for call in calls) else "data_pipeline"


def reordered(calls: Sequence[SketchedCall], order: Sequence[int]) -> tuple[SketchedCall, ...]:
    """The calls in another order, each still fed by the same ones."""
    return tuple(
        dataclasses.replace(
            calls[at],
            sources=tuple(order.index(s) if isinstance(s, int) else s for s in calls[at].sources),
        )
        for at in order
    )


def values_for(parameter: Parameter) -> tuple[Any, ...]:
    """A parameter's examples, or else a placeholder of its type."""
    placeholders = {
        "string": f"example {in_words(parameter.name)}",
        "boolean": True,
        "array": ["example"],
        "object": {"example": True},
    }
    return parameter.examples or (placeholders.get(parameter.type, 1),)
