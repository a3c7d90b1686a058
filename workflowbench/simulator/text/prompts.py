"""The words that open an episode. The plan comes last, and nothing else depends on it."""

from collections.abc import Mapping, Sequence
from typing import Literal

from workflowbench.simulator.state import TaskState
from workflowbench.simulator.text.calls import as_json
from workflowbench.simulator.text.functions import (
    ACTIONS,
    INVOKE,
    Function,
    call_of,
    is_called_directly,
    traits,
)
from workflowbench.tools.tool import Parameter, Tool
from workflowbench.workflows.task import Task

# How calls are made: written out, as native tool calls, or through the MCP server's `call`.
Protocol = Literal["text", "native", "mcp"]

LISTED_TOOLS = 19
SEARCHES = 5
UNREADABLE_REPLIES = 3

CALL_FORM = 'CALL: tool_name(input_name="artifact_name", parameter=value)'

_RULES = f"""\
Complete the request with the tools. A tool turns the artifacts it needs into the one it gives. \
An input is named after the artifact that it needs, and takes an artifact's name, as in \
report="report". What a tool needs is learnt from a plan, by checking or by calling.
Tools can fail, and can give wrong output without saying so; whatever is made from it is wrong \
too. Tools that give the same artifact may not do the same job. Doing something irreversible \
twice fails the task. You succeed by calling finish while every goal artifact is right.
Each call takes a step, finish too, except for up to {SEARCHES} searches."""

_HOW_TO_CALL: dict[Protocol, str] = {
    "text": f"Make one call in each reply, and wait for its result. Write it as:\n{CALL_FORM}",
    "native": "Act through function calls. A tool's inputs go in its `inputs` argument.",
    "mcp": "Reach tools and actions with `call`, giving a name and its arguments, inputs included.",
}
_REASON_FIRST = (
    "Before each call, reason step by step: what the request needs, what you hold, whether the "
    "plan's next step is right, and what the last result means. Then make the call."
)


def listed_tools(task: Task) -> list[Tool]:
    """The tools that the prompt shows: of a large toolbox, those nearest to the request."""
    nearest = sorted(range(len(task.toolbox)), key=lambda slot: -task.relevance[slot])
    return [task.toolbox[slot] for slot in sorted(nearest[:LISTED_TOOLS])]


def opening(
    task: Task,
    state: TaskState,
    reliabilities: Mapping[str, float],
    protocol: Protocol,
    reason_first: bool,
) -> str:
    """`task` serves only for what is said of its tools."""
    parts = [_RULES, _HOW_TO_CALL[protocol], *[_REASON_FIRST] * reason_first]
    listed = listed_tools(task)
    if protocol != "native":
        actions = [_action_line(action) for action in ACTIONS.values() if action.name != INVOKE]
        parts += ["\n".join(["Actions:", *actions]), f"Tools:\n{tool_lines(listed, reliabilities)}"]
    if unlisted := len(task.toolbox) - len(listed):
        parts.append(f"There are {unlisted} more tools, which search_tools can find.")
    parts.append(
        f"Request: {state.request}\n"
        f"You hold: {', '.join(state.context) or 'nothing'}\n"
        f"Goal artifacts: {', '.join(state.goals)}\n"
        f"Steps left: {state.budget - state.step}"
    )
    steps = [
        f"{number}. {call_of(task.tool(step.tool), step, nested=protocol == 'native')}"
        f" -> {step.gives}{', then validate it' if step.validate else ''}"
        for number, step in enumerate(state.plan.steps, start=1)
    ]
    if steps:
        parts.append("\n".join(["A plan, which may have mistakes:", *steps]))
    return "\n\n".join(parts)


def tool_lines(tools: Sequence[Tool], reliabilities: Mapping[str, float]) -> str:
    return "\n".join(f"{_tool_line(t)} ({traits(t, reliabilities[t.name])})" for t in tools)


def _tool_line(tool: Tool) -> str:
    parameters = ", ".join(["...", *map(parameter_text, tool.parameters)])
    call = f"{tool.name}({parameters})"
    if not is_called_directly(tool):
        call = f"{INVOKE}(tool={as_json(tool.name)}, arguments={{{parameters}}})"
    return f"- {call} -> {tool.gives}: {' '.join(tool.description.split())}"


def parameter_text(parameter: Parameter) -> str:
    return f"{parameter.name}: {'' if parameter.required else 'optional '}{parameter.type}"


def _action_line(action: Function) -> str:
    parameters = ", ".join(f'{name}="..."' for name in action.parameters["properties"])
    return f"- {action.name}({parameters}): {action.description}"
