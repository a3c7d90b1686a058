"""What an action did, in the words of a real tool. It is told from the agent state alone."""

from workflowbench.simulator.kernel.codes import ActionType, Outcome
from workflowbench.simulator.state import Event, TaskState, ToolState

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
