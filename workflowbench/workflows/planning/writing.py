"""From chosen tools to a workflow."""

from collections.abc import Iterable, Mapping
from typing import Any

from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import Workflow, step_for


def in_order(tools: Iterable[Tool], given: Iterable[str]) -> tuple[list[Tool], list[Tool]]:
    """The tools that can run, in rounds, and those that would lack an input."""
    waiting, held, ordered = sorted(tools, key=lambda tool: tool.name), set(given), list[Tool]()
    while ready := [tool for tool in waiting if held.issuperset(tool.needs)]:
        ordered += ready
        waiting = [tool for tool in waiting if not held.issuperset(tool.needs)]
        held.update(tool.gives for tool in ready)
    return ordered, waiting


def write_plan(tools: Iterable[Tool], given: Iterable[str], values: Mapping[str, Any]) -> Workflow:
    """Each tool wired by its schema, with the stated values. Those that cannot run come last."""
    ordered, stuck = in_order(tools, given)
    return Workflow(tuple(step_for(tool, values) for tool in [*ordered, *stuck]))
