"""The layout of an observation: 24 features for each slot, then 56 global ones, all in [-1, 1]."""

from enum import IntEnum


class Slot(IntEnum):
    """The observation's features for each tool, whose *kind* is the artifact that it gives.

    A tool's *siblings* give the same kind.
    """

    RELEVANCE = 0  # to the request; 0 in an empty slot
    LEAD = 1  # in relevance over its best sibling, times 4; 1 if it has none
    SIDE_EFFECT = 2
    GIVES_GOAL = 3
    CORRUPTION_RISK = 4  # the stated chance a call, times 4
    CRASH_RISK = 5
    IS_NEXT = 6  # the plan's first pending step that is not known to lack an input
    PLAN_TURN = 7  # 1/n if it is the plan's nth pending step
    KIND_TURN = 8  # the same, for it or a sibling
    KINSHIP = 9  # similarity to the sibling that the plan names; 1 for that tool
    CHECK_DUE = 10  # 1 if the plan asks to validate its output now, 0.5 if it will
    WANTED = 11  # its kind is lacking: 1 for a goal, by the needs learnt; 0.5 for the plan
    HELD = 12  # its kind: 1 made by it, 0.5 by a sibling; -1 a side effect may have happened
    VERDICT = 13  # on its kind: 1 right, -1 wrong
    DOUBT = 14  # grows with each unvalidated step behind its kind
    SUSPECT = 15  # its kind went, unvalidated, into the latest wrong artifact
    FEEDS_EFFECT = 16  # its kind is an input of a side effect to come
    READY = 17  # its inputs: 1 there, 0.5 there by the plan's word, -1 lacking
    INPUT_VERDICT = 18  # 1 all right, -1 one is wrong
    WIRING = 19  # 1 checked; last refused for: -0.5 a missing input, -1 its arguments
    FAILED = 20  # 1 a retry would repeat it, 0.5 it failed earlier, -1 its session expired
    DOWN = 21
    BLAMED = 22  # wrong outputs from right inputs: 0.5 one, 1 more; -1 it gave a right one
    NEEDS_KNOWN = 23


class Global(IntEnum):
    """The features that end an observation. Counts are in eighths, steps in 32nds, up to 1."""

    STEPS_LEFT = 0
    LAST_STEP = 1
    SPARE_STEPS = 2  # steps left beyond one for each wanted kind and one to finish, in eighths
    HAS_PLAN = 3
    PENDING = 4
    WANTED = 5
    GOALS_HELD = 6  # a share, as the next
    GOALS_RIGHT = 7
    GOAL_WRONG = 8
    GOAL_DOUBT = 9  # of goals that could still be made again
    CHECKS_DUE = 10
    SUSPECTS = 11
    REFUSALS = 12
    WRONGS = 13
    UNSAVED = 14
    RESTORABLE = 15
    RETRY_WANTED = 16  # Slot.WANTED of the tool that a retry would repeat
    RETRY_EFFECT = 17
    RECOVER_WANTED = 18
    NEXT_LEAD = 19  # these describe the plan's next step
    NEXT_EFFECT = 20
    NEXT_WANTED = 21
    NEXT_TROUBLE = 22  # it is down, blamed or was refused for its arguments
    NEXT_RISK = 23  # of any announced error, times 2
    NEXT_CRASH_RISK = 24
    NEIGHBOUR_KINSHIP = 25  # these, the sibling that a branch would fall to
    NEIGHBOUR_LEAD = 26
    BATCH_SIZE = 27  # these, the steps that would run in parallel
    BATCH_EFFECT = 28
    BATCH_LEAD = 29  # the least
    BATCH_WANTED = 30  # the least
    BATCH_TROUBLE = 31
    BATCH_CRASH_RISK = 32
    LAST_ACTION = 33  # ten, one for each ActionType
    LAST_OUTCOME = 43  # thirteen, one for each Outcome


SLOT_FEATURES = len(Slot)
FIXED_FEATURES = int(Slot.IS_NEXT)  # those before it never change in an episode
GLOBAL_FEATURES = 56


def observation_size(width: int) -> int:
    return width * SLOT_FEATURES + GLOBAL_FEATURES
