"""A plan: the calls that are meant to do a task, in order."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from workflowbench.tools.tool import Tool

# A sound plan validates the output of a tool that is said to be less reliable than this.
_TRUSTED_RELIABILITY = 0.95


@dataclass(frozen=True)
class Step:
    """One call in a plan.

    Attributes:
        tool, gives: The tool's name, and the artifact that the call makes.
        inputs: For each of the tool's needs, the artifact that is fed to it.
        arguments: The literal arguments, by name.
        validate: Whether the output is to be validated.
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
    """A plan.

    Attributes:
        steps: The calls, in the order they are to run. With none, it is the absence of a plan.
    """

    steps: tuple[Step, ...] = ()

    def dependencies(self) -> tuple[tuple[int, ...], ...]:
        """For each step, the earlier steps that give its inputs."""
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
