"""From chosen tools to a workflow."""

from collections.abc import Iterable, Mapping
from typing import Any

from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import Workflow, in_running_order, step_for


def write_plan(tools: Iterable[Tool], given: Iterable[str], values: Mapping[str, Any]) -> Workflow:
    """Each tool wired by its schema, with the stated values. Those that cannot run come last."""
    ordered, stuck = in_running_order(tools, given)
    return Workflow(tuple(step_for(tool, values) for tool in [*ordered, *stuck]))
