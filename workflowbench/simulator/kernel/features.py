"""The layout of an observation: 24 features for each slot, then 56 global ones, all in [-1, 1]."""

from enum import IntEnum


class Slot(IntEnum):
    """The index of each of the 24 features that the flat observation has for a tool.

    A tool's *output* is the artifact that it gives. Its *siblings* are the other tools that give
    the same artifact. All features of an empty slot are 0.
    """

    RELEVANCE = 0  #: The cosine similarity of the tool to the request.
    LEAD = 1  #: 4 times its relevance minus its best sibling's, or 1 if it has no sibling.
    SIDE_EFFECT = 2  #: 1 if a call has a side effect.
    GIVES_GOAL = 3  #: 1 if its output is a goal.
    CORRUPTION_RISK = 4  #: 4 times the stated probability that a call's output is corrupted.
    CRASH_RISK = 5  #: 4 times the stated probability that a call crashes.
    IS_NEXT = 6  #: 1 if it is the plan's first pending step that is not known to lack an input.
    PLAN_TURN = 7  #: 1/n if it is the plan's nth pending step.
    KIND_TURN = 8  #: 1/n if it or a sibling is the plan's nth pending step.
    KINSHIP = 9  #: Its similarity to the sibling that the plan names, or 1 if the plan names it.
    CHECK_DUE = 10  #: 1 if the plan asks to validate its output now, and 0.5 if later.
    #: 1 if a goal is known to require making its output, and 0.5 if only the plan does.
    WANTED = 11
    #: 1 if the agent holds its output from this tool, and 0.5 if from a sibling. -1 if a side
    #: effect may have happened.
    HELD = 12
    VERDICT = 13  #: 1 if its output is known to be right, and -1 if known to be wrong.
    DOUBT = 14  #: Grows with each unvalidated step that its output was made from.
    SUSPECT = 15  #: 1 if its output went, unvalidated, into the latest wrong artifact.
    FEEDS_EFFECT = 16  #: 1 if its output is an input of a side effect that is still to come.
    READY = 17  #: 1 if its inputs are held, 0.5 if only the plan says so, and -1 if one is missing.
    INPUT_VERDICT = 18  #: 1 if all its inputs are known to be right, and -1 if one is wrong.
    #: 1 if its dependencies were checked. -0.5 if its last call lacked an input, and -1 if that
    #: call had bad arguments.
    WIRING = 19
    FAILED = 20  #: 1 if a retry would call it, 0.5 if it failed earlier, -1 if its session expired.
    DOWN = 21  #: 1 if it is known to be unavailable.
    #: 0.5 after one wrong output from right inputs, and 1 after more. -1 after a right output.
    BLAMED = 22
    NEEDS_KNOWN = 23  #: 1 if all its inputs are known.


class Global(IntEnum):
    """The index of each of the 56 features that end the flat observation.

    Counts are divided by 8 and clipped to [-1, 1]. The *next step* is the one of `Slot.IS_NEXT`,
    and the *batch* is the steps that `ActionType.PARALLEL_EXECUTE` would run.
    """

    STEPS_LEFT = 0  #: The steps left in the budget, divided by 32.
    LAST_STEP = 1  #: 1 if exactly one step is left.
    #: The count of steps left beyond one for each wanted artifact and one to finish.
    SPARE_STEPS = 2
    HAS_PLAN = 3  #: 1 if the agent was given a plan.
    PENDING = 4  #: The count of the plan's pending steps.
    WANTED = 5  #: The count of artifacts that are still to be made; see `Slot.WANTED`.
    GOALS_HELD = 6  #: The fraction of the goals that are held.
    GOALS_RIGHT = 7  #: The fraction of the goals that are held and known to be right.
    GOAL_WRONG = 8  #: 1 if a held goal is known to be wrong.
    GOAL_DOUBT = 9  #: The highest `Slot.DOUBT` of a held goal that could be made again.
    CHECKS_DUE = 10  #: The count of held artifacts that the plan asks to validate.
    SUSPECTS = 11  #: The count of held artifacts with `Slot.SUSPECT`.
    REFUSALS = 12  #: The count of calls refused for a missing input or bad arguments.
    WRONGS = 13  #: The count of validations that found a wrong output.
    UNSAVED = 14  #: The count of artifacts that a checkpoint would save.
    RESTORABLE = 15  #: The count of artifacts that a restore would bring back.
    RETRY_WANTED = 16  #: `Slot.WANTED` of the tool that a retry would call.
    RETRY_EFFECT = 17  #: `Slot.SIDE_EFFECT` of the tool that a retry would call.
    RECOVER_WANTED = 18  #: `Slot.WANTED` of the tool whose session would be renewed.
    NEXT_LEAD = 19  #: `Slot.LEAD` of the next step's tool.
    NEXT_EFFECT = 20  #: `Slot.SIDE_EFFECT` of the next step's tool.
    NEXT_WANTED = 21  #: `Slot.WANTED` of the next step's tool.
    NEXT_TROUBLE = 22  #: 1 if the next step's tool is down, is blamed, or refused its arguments.
    NEXT_RISK = 23  #: 2 times the stated probability that the next step returns an error.
    NEXT_CRASH_RISK = 24  #: `Slot.CRASH_RISK` of the next step's tool.
    NEIGHBOUR_KINSHIP = 25  #: `Slot.KINSHIP` of the tool that a branch would fall back to.
    NEIGHBOUR_LEAD = 26  #: `Slot.LEAD` of the tool that a branch would fall back to.
    BATCH_SIZE = 27  #: The count of steps in the batch.
    BATCH_EFFECT = 28  #: 1 if a step of the batch has a side effect.
    BATCH_LEAD = 29  #: The lowest `Slot.LEAD` in the batch.
    BATCH_WANTED = 30  #: The lowest `Slot.WANTED` in the batch.
    BATCH_TROUBLE = 31  #: 1 if a tool of the batch is down, is blamed, or refused its arguments.
    BATCH_CRASH_RISK = 32  #: The sum of `Slot.CRASH_RISK` over the batch.
    LAST_ACTION = 33  #: The first of 10 features: the last action's `ActionType`, one-hot.
    LAST_OUTCOME = 43  #: The first of 13 features: a 1 for each `Outcome` of the last action.


SLOT_FEATURES = len(Slot)
FIXED_FEATURES = int(Slot.IS_NEXT)  # those before it never change in an episode
GLOBAL_FEATURES = 56


def observation_size(width: int) -> int:
    return width * SLOT_FEATURES + GLOBAL_FEATURES
