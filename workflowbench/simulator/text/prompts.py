"""What the environment says: the words that open an episode, and the result of each action.

The plan comes last in the opening, and nothing else depends on it. Results are told from the agent
state alone, in the words of a real tool.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from workflowbench.simulator.kernel.codes import ActionType, Outcome
from workflowbench.simulator.state import Event, TaskState, ToolState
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

_FAULTS = {
    Outcome.TIMEOUT: "504 timeout: no answer came in time.",
    Outcome.RATE_LIMITED: "429 rate_limited: too many requests; back off and retry.",
    Outcome.UNAVAILABLE: "503 unavailable: the service is down, and will stay down.",
    Outcome.CREDENTIALS_EXPIRED: "401 credentials_expired: the session has expired.",
    Outcome.CRASHED: "500 crashed: the worker died, and unsaved artifacts were lost.",
    Outcome.REPEATED_EFFECT: "409 repeated_effect: this had been done, and is now done twice.",
}
_BLOCKS = {
    "down": Outcome.UNAVAILABLE,
    "expired": Outcome.CREDENTIALS_EXPIRED,
    "throttled": Outcome.RATE_LIMITED,
}
_NOT_NOW = {
    ActionType.RETRY_TOOL: (
        "no failed call can be repeated as it was. A refused call needs other arguments, an "
        "expired session needs renewing, and an outage needs another tool."
    ),
    ActionType.RECOVER_ERROR: "no session has expired.",
    ActionType.CREATE_CHECKPOINT: "there is nothing new to save.",
    ActionType.RESTORE_CHECKPOINT: "nothing that was saved has been lost.",
    ActionType.PARALLEL_EXECUTE: "no two independent steps of a plan are ready.",
    ActionType.CONDITIONAL_BRANCH: "no step of a plan is ready that has a similar tool to try.",
}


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


def describe_step(before: TaskState, after: TaskState, refusal: str | None) -> str:
    """The last step's result. `refusal` is what was wrong with the arguments the agent wrote."""
    events = after.trace[len(before.trace) :]
    lines = [_describe(event, before, after, refusal) for event in events]
    restored = events[0].action == ActionType.RESTORE_CHECKPOINT and before.context != after.context
    if restored or any(event.outcome == Outcome.CRASHED for event in events):
        lines.append(f"You hold: {', '.join(after.context) or 'nothing'}")
    return "\n".join(lines)


def _describe(event: Event, before: TaskState, after: TaskState, refusal: str | None) -> str:
    action = event.action.name.lower()
    if event.tool is None:
        if event.outcome == Outcome.DONE:
            return f"{action}: ok."
        lacking = ", ".join(goal for goal in before.goals if goal not in before.context)
        return f"{action}: refused: {_NOT_NOW.get(event.action, f'you do not hold {lacking}.')}"
    tool = _tool(after, event.tool)
    if event.action == ActionType.VALIDATE_OUTPUT:
        return f"{action}: {_verdict(tool, after)}"
    if event.action == ActionType.CHECK_DEPENDENCIES:
        return f"{action}: {tool.name} needs {', '.join(tool.needs) or 'no input'}."
    if event.action == ActionType.RECOVER_ERROR:
        return f"{action}: the session of {tool.name} is renewed."
    if event.outcome == Outcome.DELIVERED:
        return f"{tool.name}: ok, gave {tool.gives}."
    return f"{tool.name}: error {_error(event, _tool(before, tool.name), before, refusal)}"


def _verdict(tool: ToolState, state: TaskState) -> str:
    artifact = state.context.get(tool.gives)
    if artifact is None or artifact.made_by != tool.name:
        return f"refused: you hold no output of {tool.name}."
    return f"{tool.gives} from {tool.name} is {artifact.verdict}."


def _error(event: Event, tool: ToolState, before: TaskState, refusal: str | None) -> str:
    outcome, missing = event.outcome, event.missing
    if outcome == Outcome.NOT_ALLOWED:  # known to be futile, so it fails as it did before
        outcome = _BLOCKS.get(tool.status, Outcome.MISSING_INPUT)
        missing = next((need for need in tool.needs if need not in before.context), None)
    if outcome == Outcome.MISSING_INPUT:
        return f"424 missing_input: it needs {missing}, which you do not hold."
    if outcome == Outcome.BAD_ARGUMENTS:
        cause = refusal or "the plan's arguments do not fit its schema."
        return f"400 bad_arguments: {cause}"
    doubtful = outcome == Outcome.TIMEOUT and tool.side_effect
    return _FAULTS[outcome] + " The call may have taken effect." * doubtful


def _tool(state: TaskState, name: str) -> ToolState:
    return next(tool for tool in state.toolbox if tool.name == name)
