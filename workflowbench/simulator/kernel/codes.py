"""The simulator's vocabulary: actions, outcomes, faults and the states of arguments."""

from enum import IntEnum


class ActionType(IntEnum):
    """The kinds of action. The first three name a tool, and have one action for each tool slot."""

    INVOKE_TOOL = 0  #: Call a tool.
    VALIDATE_OUTPUT = 1  #: Learn whether a tool's output is right.
    CHECK_DEPENDENCIES = 2  #: Learn a tool's inputs. Later calls ignore the plan's arguments.
    RETRY_TOOL = 3  #: Repeat the last failed call, without repeating its side effect.
    RECOVER_ERROR = 4  #: Renew the session that expired last.
    CREATE_CHECKPOINT = 5  #: Save the artifacts that a crash would destroy.
    RESTORE_CHECKPOINT = 6  #: Bring back the saved artifacts.
    PARALLEL_EXECUTE = 7  #: Run the plan's next independent steps in one action.
    CONDITIONAL_BRANCH = 8  #: Run the plan's next step and, if it fails, the most similar tool.
    FINISH = 9  #: Submit the goal artifacts and end the episode.


class Fault(IntEnum):
    """The ways in which a call can fail. Each but the last has the `Outcome` of its number."""

    TIMEOUT = 0
    RATE_LIMITED = 1
    UNAVAILABLE = 2
    CREDENTIALS_EXPIRED = 3
    CRASHED = 4
    CORRUPTED = 5  # silent: the call seems to succeed


class Outcome(IntEnum):
    """The result of an action, as the agent sees it. Values up to `REPEATED_EFFECT` are errors."""

    TIMEOUT = 0  #: The call timed out. Its side effect may have happened.
    RATE_LIMITED = 1  #: The tool refuses new calls for a few steps, but can be retried.
    UNAVAILABLE = 2  #: The tool is down for the rest of the episode.
    CREDENTIALS_EXPIRED = 3  #: The tool refuses calls until its session is renewed.
    CRASHED = 4  #: The call crashed, and unsaved artifacts were destroyed.
    MISSING_INPUT = 5  #: The tool needs an artifact that the agent does not hold.
    BAD_ARGUMENTS = 6  #: The arguments do not fit the tool's schema.
    NOT_ALLOWED = 7  #: The action was masked, and the step was wasted.
    REPEATED_EFFECT = 8  #: A side effect happened twice, which fails the episode.
    DELIVERED = 9  #: The call returned an artifact, which may still be wrong.
    VALID = 10  #: The validated output is right.
    INVALID = 11  #: The validated output is wrong.
    DONE = 12  #: A dependency check, a renewal, a checkpoint, a restore or `FINISH` completed.


class Arguments(IntEnum):
    """The state of a call's arguments."""

    RIGHT = 0
    MALFORMED = 1  # the call is refused
    WRONG = 2  # the call succeeds, and its output is wrong


MAX_PLAN_STEPS = 24
MAX_NEEDS = 8  # the artifacts that one tool can need
SLOT_ACTIONS = 3
PLAIN_ACTIONS = len(ActionType) - SLOT_ACTIONS
FAULTS = tuple(fault.name.lower() for fault in Fault)
FAULT_COUNT = len(Fault)
NO_FAULT = -1
LAST_ERROR = int(Outcome.REPEATED_EFFECT)

# The ids of a call's random streams. They never change: a new fault takes the next free one, 7.
FAULT_STREAMS = {
    "timeout": 0,
    "rate_limited": 1,
    "unavailable": 2,
    "credentials_expired": 3,
    "crashed": 4,
    "corrupted": 5,
}
LANDING_STREAM = 6  # whether a side effect happened although its call timed out


def action_count(width: int) -> int:
    return SLOT_ACTIONS * width + PLAIN_ACTIONS


def action_index(action_type: ActionType, width: int, slot: int = 0) -> int:
    """The discrete action, for a toolbox with `width` slots."""
    if action_type < SLOT_ACTIONS:
        return action_type * width + slot
    return SLOT_ACTIONS * width + action_type - SLOT_ACTIONS


def action_parts(action: int, width: int) -> tuple[ActionType, int | None]:
    """A discrete action's type, and its slot if it has one."""
    if action < SLOT_ACTIONS * width:
        return ActionType(action // width), action % width
    return ActionType(action - SLOT_ACTIONS * width + SLOT_ACTIONS), None
