"""The simulator's vocabulary: actions, outcomes, faults and the states of arguments."""

from enum import IntEnum


class ActionType(IntEnum):
    """The kinds of action. The first three name a tool, and have one action for each slot."""

    INVOKE_TOOL = 0
    VALIDATE_OUTPUT = 1
    CHECK_DEPENDENCIES = 2
    RETRY_TOOL = 3
    RECOVER_ERROR = 4
    CREATE_CHECKPOINT = 5
    RESTORE_CHECKPOINT = 6
    PARALLEL_EXECUTE = 7
    CONDITIONAL_BRANCH = 8
    FINISH = 9


class Fault(IntEnum):
    """The ways in which a call can fail. Each has an id in `FAULT_STREAMS`."""

    TIMEOUT = 0
    RATE_LIMITED = 1
    UNAVAILABLE = 2
    CREDENTIALS_EXPIRED = 3
    CRASHED = 4
    CORRUPTED = 5  # silent: the call seems to succeed


class Outcome(IntEnum):
    """What an agent is told of an action. The first five are the faults of the same number."""

    TIMEOUT = 0
    RATE_LIMITED = 1
    UNAVAILABLE = 2
    CREDENTIALS_EXPIRED = 3
    CRASHED = 4
    MISSING_INPUT = 5
    BAD_ARGUMENTS = 6
    NOT_ALLOWED = 7  # a masked action
    REPEATED_EFFECT = 8
    DELIVERED = 9
    VALID = 10
    INVALID = 11
    DONE = 12  # a check, a renewal, a checkpoint, a restore or finishing


class Arguments(IntEnum):
    """The state of a call's arguments."""

    RIGHT = 0
    MALFORMED = 1  # the call is refused
    WRONG = 2  # the call succeeds, and its output is wrong


MAX_PLAN_STEPS = 24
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
