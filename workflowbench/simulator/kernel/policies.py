"""The compiled rules of the scripted agents, which read only the observation and the mask.

The expert goes by the plan where the request bears it out, and else chains backwards from the goal.
It validates before a side effect and before finishing, and traces a wrong artifact to its source.
Its constants come from a coordinate search on the validation split.
"""

from workflowbench.simulator.kernel.codes import PLAIN_ACTIONS, SLOT_ACTIONS, ActionType
from workflowbench.simulator.kernel.features import Global, Slot
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import NONE, Array

_DOUBT_WORTH_A_STEP = 0.2
_LEAD_OF_A_LOOK_ALIKE = -0.1
_LOSS_WORTH_A_CHECKPOINT = 0.5  # in expected steps
_LEAD_OF_AN_ALTERNATIVE, _KINSHIP_OF_AN_ALTERNATIVE = -0.15, 0.7


@compiled
def _follow(slots: Array, mask: Array) -> int:
    width = len(slots)
    retry = SLOT_ACTIONS * (width - 1) + ActionType.RETRY_TOOL.value
    if mask[retry]:
        return retry
    place = NONE
    for slot in range(width):
        if slots[slot, Slot.CHECK_DUE] == 1 and mask[width + slot]:
            return width + slot
        turn = slots[slot, Slot.PLAN_TURN]
        is_open = turn > 0 and slots[slot, Slot.WIRING] >= 0 and mask[slot]
        if is_open and (place == NONE or turn > slots[place, Slot.PLAN_TURN]):
            place = slot
    return SLOT_ACTIONS * width + PLAIN_ACTIONS - 1 if place == NONE else place


@compiled
def follower_actions(slots: Array, shared: Array, masks: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = _follow(slots[row], masks[row])


@compiled
def expert_actions(slots: Array, shared: Array, masks: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = _decide(slots[row], shared[row], masks[row])


@compiled
def _plain(slots: Array, action_type: int) -> int:
    return SLOT_ACTIONS * (len(slots) - 1) + action_type


@compiled
def _decide(slots: Array, shared: Array, mask: Array) -> int:
    finish = _plain(slots, ActionType.FINISH.value)
    if mask[finish] and shared[Global.LAST_STEP]:
        return finish
    action = _repair(slots, shared, mask)
    if action != NONE:
        return action
    if mask[finish] and not shared[Global.GOAL_WRONG]:
        action = _most_doubtful(slots, mask, Slot.GIVES_GOAL.value, 0.0)
        return finish if action == NONE else action
    slot = _target(slots, mask)
    if slot != NONE:
        action = _precaution(slots, shared, mask, slot)
        return _call(slots, shared, mask, slot) if action == NONE else action
    action = finish
    while action and not mask[action]:
        action -= 1
    return action


@compiled
def _repair(slots: Array, shared: Array, mask: Array) -> int:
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
    if shared[Global.SPARE_STEPS] > 0:
        return _most_doubtful(slots, mask, Slot.SUSPECT.value, 0.0)
    return NONE


@compiled
def _can_validate(slots: Array, mask: Array, slot: int) -> bool:
    """A side effect cannot be made again, so a verdict on it is of no use."""
    return bool(mask[len(slots) + slot] and not slots[slot, Slot.SIDE_EFFECT])


@compiled
def _most_doubtful(slots: Array, mask: Array, feature: int, least: float) -> int:
    """Validate the most doubtful artifact that has this feature."""
    best = NONE
    for slot in range(len(slots)):
        row = slots[slot]
        if row[feature] == 1 and row[Slot.DOUBT] > least and _can_validate(slots, mask, slot):
            best, least = len(slots) + slot, row[Slot.DOUBT]
    return best


@compiled
def _target(slots: Array, mask: Array) -> int:
    """The tool to call next: the most urgent kind, and of its tools the most plausible."""
    best, highest = NONE, 0.0
    for slot in range(len(slots)):
        row = slots[slot]
        is_stuck = row[Slot.READY] < 0 or row[Slot.INPUT_VERDICT] < 0
        # Only a retry is safe after a side effect that may have happened.
        is_unsafe = row[Slot.HELD] < 0 and mask[_plain(slots, ActionType.RETRY_TOOL.value)]
        if row[Slot.WANTED] and mask[slot] and not (is_stuck or is_unsafe):
            is_left_out = row[Slot.WANTED] == 1 and not row[Slot.KIND_TURN]
            urgency = 4 * (row[Slot.READY] > 0) + 4 * is_left_out + row[Slot.KIND_TURN]
            merit = 4 * row[Slot.RELEVANCE] + row[Slot.KINSHIP] + 0.3 * (row[Slot.PLAN_TURN] > 0)
            score = 20 * urgency + merit - row[Slot.BLAMED]
            if best == NONE or score > highest:
                best, highest = slot, score
    return best


@compiled
def _precaution(slots: Array, shared: Array, mask: Array, slot: int) -> int:
    """What is worth a step before calling this tool, if anything is."""
    row, spare = slots[slot], 8 * shared[Global.SPARE_STEPS]
    check = 2 * len(slots) + slot
    may_be_miswired = mask[check] and row[Slot.PLAN_TURN] > 0
    if mask[check] and row[Slot.WIRING] == -1:
        return check
    if may_be_miswired and row[Slot.BLAMED] > 0 and spare > 0:
        return check
    if row[Slot.SIDE_EFFECT] and spare > 0:
        if mask[check] and row[Slot.READY] <= 0:
            return check
        validate = _most_doubtful(slots, mask, Slot.FEEDS_EFFECT.value, 0.0)
        if row[Slot.INPUT_VERDICT] < 1 and validate != NONE:
            return validate
        if may_be_miswired:
            return check
    return _insurance(slots, shared, mask, slot) if spare >= 2 else NONE


@compiled
def _insurance(slots: Array, shared: Array, mask: Array, slot: int) -> int:
    """Uses for spare steps."""
    for other in range(len(slots)):
        if slots[other, Slot.LEAD] < _LEAD_OF_A_LOOK_ALIKE and _can_validate(slots, mask, other):
            return len(slots) + other
    validate = _most_doubtful(slots, mask, Slot.HELD.value, _DOUBT_WORTH_A_STEP)
    if validate != NONE and 8 * shared[Global.SPARE_STEPS] >= 3:
        return validate
    checkpoint = _plain(slots, ActionType.CREATE_CHECKPOINT.value)
    loss = slots[slot, Slot.CRASH_RISK] / 4 * 8 * shared[Global.UNSAVED]
    return checkpoint if mask[checkpoint] and loss > _LOSS_WORTH_A_CHECKPOINT else NONE


@compiled
def _call(slots: Array, shared: Array, mask: Array, slot: int) -> int:
    """Call the tool, together with others or with a fallback where that is safe."""
    if not slots[slot, Slot.IS_NEXT] or slots[slot, Slot.SIDE_EFFECT]:
        return slot
    parallel = _plain(slots, ActionType.PARALLEL_EXECUTE.value)
    is_risky = shared[Global.BATCH_EFFECT] or shared[Global.BATCH_TROUBLE]
    if mask[parallel] and shared[Global.BATCH_WANTED] and not is_risky:
        return parallel
    branch = _plain(slots, ActionType.CONDITIONAL_BRANCH.value)
    has_alternative = (
        shared[Global.NEIGHBOUR_LEAD] > _LEAD_OF_AN_ALTERNATIVE
        and shared[Global.NEIGHBOUR_KINSHIP] > _KINSHIP_OF_AN_ALTERNATIVE
    )
    return branch if mask[branch] and has_alternative else slot
