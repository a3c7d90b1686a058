"""The expert's rules. Their constants were chosen on the validation split.

It goes by the plan where the request bears it out, and else chains backwards from the goal. It
validates before a side effect and before finishing, and hunts a wrong artifact to its source.
"""

import numpy as np

from workflowbench.simulator.codes import SLOT_ACTIONS, ActionType
from workflowbench.simulator.features import Global, Slot
from workflowbench.simulator.jit import compiled
from workflowbench.simulator.layout import NONE, Array

P = np.array(
    [0.5, 1.0, 0.6, 0.3, 0.5, 1, 2, 0.35, 4, 1.0, 0.0, 0.7, -0.2, 0.5, 1.0, 0.3, 0, 0.3, 0.0, 2.0]
)


@compiled
def expert_actions(slots: Array, shared: Array, masks: Array, actions: Array, p) -> None:
    for row in range(len(actions)):
        actions[row] = _decide(slots[row], shared[row], masks[row], p)


@compiled
def _plain(slots: Array, action_type: int) -> int:
    return SLOT_ACTIONS * (len(slots) - 1) + action_type


@compiled
def _decide(slots: Array, shared: Array, mask: Array, p) -> int:
    finish = _plain(slots, ActionType.FINISH.value)
    is_done = shared[Global.WANTED] == 0 or shared[Global.GOALS_HELD] == 1
    if mask[finish] and shared[Global.LAST_STEP]:
        return finish
    action = _repair(slots, shared, mask, p)
    if action == NONE and is_done and mask[finish] and not shared[Global.GOAL_WRONG]:
        action = _doubtful(slots, mask, Slot.GIVES_GOAL.value, 0.0)
        return finish if action == NONE else action
    if action == NONE:
        slot = _target(slots, mask, p)
        if slot != NONE:
            action = _precaution(slots, shared, mask, slot, p)
            return _call(slots, shared, mask, slot, p) if action == NONE else action
    if action == NONE:
        action = finish
        while not mask[action]:
            action -= 1
    return action


@compiled
def _repair(slots: Array, shared: Array, mask: Array, p) -> int:
    """Answer the last fault, or look for the source of a wrong artifact."""
    restore = _plain(slots, ActionType.RESTORE_CHECKPOINT.value)
    recover = _plain(slots, ActionType.RECOVER_ERROR.value)
    retry = _plain(slots, ActionType.RETRY_TOOL.value)
    if mask[restore] and shared[Global.WANTED]:
        return restore
    if mask[recover] and shared[Global.RECOVER_WANTED]:
        return recover
    if mask[retry] and shared[Global.RETRY_WANTED]:
        return retry
    if shared[Global.SUSPECTS] and 8 * shared[Global.SPARE_STEPS] >= p[5]:
        return _halve_suspects(slots, mask, p)
    return NONE


@compiled
def _halve_suspects(slots: Array, mask: Array, p) -> int:
    width = len(slots)
    most = 0.0
    for slot in range(width):
        if slots[slot, Slot.SUSPECT] and mask[width + slot]:
            most = max(most, slots[slot, Slot.DOUBT])
    best, nearest = NONE, 9.0
    for slot in range(width):
        if slots[slot, Slot.SUSPECT] and mask[width + slot]:
            distance = abs(slots[slot, Slot.DOUBT] - p[11] * most)
            if distance < nearest:
                best, nearest = width + slot, distance
    return best


@compiled
def _doubtful(slots: Array, mask: Array, feature: int, least: float) -> int:
    """Validate the most doubtful artifact that has this feature and could be made again."""
    width = len(slots)
    best = NONE
    for slot in range(width):
        row = slots[slot]
        can_tell = mask[width + slot] and not row[Slot.SIDE_EFFECT]
        if can_tell and row[feature] == 1 and row[Slot.DOUBT] > least:
            best, least = width + slot, row[Slot.DOUBT]
    return best


@compiled
def _target(slots: Array, mask: Array, p) -> int:
    """The tool to call next: the most urgent kind, and of its tools the most plausible."""
    best, highest = NONE, -99.0
    for slot in range(len(slots)):
        row = slots[slot]
        is_stuck = row[Slot.READY] < 0 or row[Slot.INPUT_VERDICT] < 0 or row[Slot.HELD] < 0
        if row[Slot.WANTED] and mask[slot] and not is_stuck:
            is_planned = row[Slot.KIND_TURN] > 0
            is_ready = row[Slot.READY] > 0
            urgency = (
                4 * is_ready
                + row[Slot.KIND_TURN]
                + p[13] * (row[Slot.WANTED] == 1)
                + p[9] * (row[Slot.WANTED] == 1 and not is_planned)
            )
            if row[Slot.WANTED] < 1 and row[Slot.RELEVANCE] < p[15]:
                urgency -= p[19]
            merit = (
                p[1] * 4 * row[Slot.RELEVANCE]
                + p[0] * row[Slot.KINSHIP]
                + p[3] * (row[Slot.PLAN_TURN] > 0)
                - p[2] * row[Slot.BLAMED]
            )
            merit -= p[17] * (row[Slot.CORRUPTION_RISK] + row[Slot.CRASH_RISK])
            score = 20 * urgency + merit
            if score > highest:
                best, highest = slot, score
    return best


@compiled
def _precaution(slots: Array, shared: Array, mask: Array, slot: int, p) -> int:
    """What is worth a step before calling this tool, if anything is."""
    row, spare = slots[slot], 8 * shared[Global.SPARE_STEPS]
    check = 2 * len(slots) + slot
    is_planned = row[Slot.PLAN_TURN] > 0
    if mask[check] and (row[Slot.WIRING] == -1):
        return check
    if mask[check] and is_planned and row[Slot.BLAMED] > 0 and spare > p[16]:
        return check
    if row[Slot.SIDE_EFFECT] and spare >= 1:
        if mask[check] and row[Slot.READY] <= 0:
            return check
        if row[Slot.INPUT_VERDICT] < 1:
            validate = _doubtful(slots, mask, Slot.FEEDS_EFFECT.value, 0.0)
            if validate != NONE:
                return validate
        if mask[check] and is_planned:
            return check
    if mask[check] and row[Slot.READY] <= 0 and row[Slot.WIRING] == -0.5 and p[18] > 0:
        return check
    if spare >= p[8]:
        validate = _doubtful(slots, mask, Slot.HELD.value, p[7])
        if validate != NONE:
            return validate
    checkpoint = _plain(slots, ActionType.CREATE_CHECKPOINT.value)
    steps_at_risk = 2 * row[Slot.CRASH_RISK] * shared[Global.UNSAVED]
    if mask[checkpoint] and steps_at_risk > p[4] and spare >= p[6]:
        return checkpoint
    return NONE


@compiled
def _call(slots: Array, shared: Array, mask: Array, slot: int, p) -> int:
    """Call the tool, together with others or with a fallback where that is safe."""
    if not slots[slot, Slot.IS_NEXT] or slots[slot, Slot.SIDE_EFFECT]:
        return slot
    parallel = _plain(slots, ActionType.PARALLEL_EXECUTE.value)
    branch = _plain(slots, ActionType.CONDITIONAL_BRANCH.value)
    is_risky = shared[Global.BATCH_EFFECT] or shared[Global.BATCH_TROUBLE]
    if (
        mask[parallel]
        and not is_risky
        and shared[Global.BATCH_WANTED]
        and shared[Global.BATCH_LEAD] > p[12]
    ):
        return parallel
    if (
        mask[branch]
        and shared[Global.NEIGHBOUR_LEAD] > p[10] - 0.3
        and shared[Global.NEIGHBOUR_KINSHIP] > p[14] - 0.3
    ):
        return branch
    return slot
