"""What follows from the record for the next step: the place in the plan, wants and the mask.

`&` and `|` stand for `and` and `or` where a branch would often be mispredicted.
"""

from workflowbench.simulator.kernel.codes import PLAIN_ACTIONS, SLOT_ACTIONS, ActionType
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import FIRST_KIND, NONE, UNKNOWN, WRONG, Record

FOR_THE_PLAN, FOR_THE_GOAL = 1, 2


@compiled
def refresh(record: Record) -> None:
    can_use_a_tool = _survey_tools(record)
    _find_pending(record)
    _find_wants(record)
    _find_batch(record)
    _allow_plain_actions(record, can_use_a_tool)


@compiled
def _survey_tools(record: Record) -> bool:
    """Mask each tool's actions, and find the latest failure to repeat and session to renew."""
    width, any_allowed = record.width, record.touched_count < record.tools
    retry_slot = recover_slot = NONE
    latest_failure = latest_expiry = 0
    for index in range(record.touched_count):
        slot = int(record.touched[index])
        kind = record.gives[slot]
        lacking = False
        for place in range(record.needs_seen[slot]):
            need = record.needs[slot, place]
            lacking |= (need != NONE) & (record.held[need] == 0)
        record.lacking[slot] = lacking
        expiry, failure = record.expired_at[slot], record.failed_at[slot]
        if expiry > latest_expiry:
            recover_slot, latest_expiry = slot, expiry
        if (failure > latest_failure) & (expiry == 0) & (not lacking):
            retry_slot, latest_failure = slot, failure
        is_throttled = record.throttled_until[slot] > record.steps
        is_output = (record.held[kind] != 0) & (record.maker[kind] == slot)
        can_call = (record.down[slot] == 0) & (expiry == 0) & (not is_throttled) & (not lacking)
        can_validate = is_output & (record.verdict[kind] == UNKNOWN)
        can_check = record.checked[slot] == 0
        record.mask[slot] = can_call
        record.mask[width + slot] = can_validate
        record.mask[2 * width + slot] = can_check
        any_allowed |= can_call | can_validate | can_check
    record.retry_slot, record.recover_slot = retry_slot, recover_slot
    return bool(any_allowed)


@compiled
def _is_spent(record: Record, kind: int) -> bool:
    """Whether the artifact has to be made (again). A side effect cannot be, even if wrong."""
    is_to_redo = (record.verdict[kind] == WRONG) & (record.effect[record.maker[kind]] == 0)
    return bool((record.held[kind] == 0) | is_to_redo)


@compiled
def _find_pending(record: Record) -> None:
    """A step that was done is pending again while its output is needed, and lost or wrong."""
    for kind in range(len(record.kind_step)):
        record.kind_step[kind] = NONE
        record.feeds_effect[kind] = 0
        record.wanted[kind] = 0
    for slot in range(len(record.slot_step)):
        record.slot_step[slot] = NONE
    pending = needed = before_effect = 0
    for step in range(record.plan_length - 1, -1, -1):
        slot = record.plan_slot[step]
        kind = record.gives[slot]
        is_last_of_goal = (record.goal[kind] != 0) & (record.kind_step[kind] == NONE)
        is_needed = (needed >> step & 1 != 0) | is_last_of_goal
        if (record.plan_done >> step & 1 == 0) | (is_needed & _is_spent(record, kind)):
            pending |= 1 << step
            needed |= int(record.plan_after[step])
            is_effect_to_come = (record.effect[slot] != 0) & (record.held[kind] == 0)
            before_effect |= int(record.plan_after[step]) * int(is_effect_to_come)
            record.kind_step[kind] = record.slot_step[slot] = step
        record.feeds_effect[kind] |= before_effect >> step & 1
    turn, next_step = 0, NONE
    for step in range(record.plan_length):
        is_pending = pending >> step & 1
        turn += is_pending
        record.turn[step] = turn
        if (next_step == NONE) & (is_pending != 0) & (record.lacking[record.plan_slot[step]] == 0):
            next_step = step
    record.pending, record.next_step = pending, next_step


@compiled
def _find_wants(record: Record) -> None:
    """Chain backwards through the needs learnt so far: from the goals, and then from the plan."""
    waiting = 0
    for index in range(record.live_count):
        kind = record.live[index]
        if not record.goal[kind]:  # the goals come first
            break
        waiting = _want_if(record, kind, True, FOR_THE_GOAL, waiting)
    _spread_wants(record, waiting, FOR_THE_GOAL)
    waiting = 0
    for step in range(record.plan_length):
        kind = record.gives[record.plan_slot[step]]
        waiting = _want_if(record, kind, record.kind_step[kind] == step, FOR_THE_PLAN, waiting)
    _spread_wants(record, waiting, FOR_THE_PLAN)


@compiled
def _want_if(record: Record, kind: int, is_due: bool, reason: int, waiting: int) -> int:
    """Want a spent kind, and queue it if its needs are known. Returns the queue's length."""
    is_new = is_due & (record.wanted[kind] == 0) & _is_spent(record, kind)
    record.wanted[kind] |= reason * int(is_new)
    record.queue[waiting] = kind
    return waiting + int(is_new & (record.informant[kind] != NONE))


@compiled
def _spread_wants(record: Record, waiting: int, reason: int) -> None:
    while waiting:
        waiting -= 1
        informant = record.informant[record.queue[waiting]]
        for place in range(record.needs_seen[informant]):
            need = record.needs[informant, place]
            if need >= FIRST_KIND:
                record.feeds_effect[need] |= record.effect[informant]
                waiting = _want_if(record, need, True, reason, waiting)


@compiled
def _find_batch(record: Record) -> None:
    """The run of pending steps, from the next one on, that the plan calls independent."""
    record.batch = 0
    if record.next_step == NONE:
        return
    for step in range(record.next_step, record.plan_length):
        if record.pending >> step & 1:
            slot = record.plan_slot[step]
            waits = record.plan_after[step] & record.pending or not record.mask[slot]
            if waits or record.kind_step[record.gives[slot]] != step:
                return
            record.batch |= 1 << step


@compiled
def _can_branch(record: Record) -> bool:
    if record.next_step == NONE:
        return False
    slot = record.plan_slot[record.next_step]
    neighbour = record.neighbour[slot]
    return bool((neighbour != NONE) & (record.mask[slot] != 0) & (record.mask[neighbour] != 0))


@compiled
def _allow_plain_actions(record: Record, can_use_a_tool: bool) -> None:
    width, any_allowed = record.width, int(can_use_a_tool)
    unsaved = restorable = 0
    lacks_a_goal = False
    for index in range(record.live_count):
        kind = record.live[index]
        is_lost, saved = record.held[kind] == 0, record.saved_serial[kind]
        can_be_lost = (not is_lost) & (record.effect[record.maker[kind]] == 0)
        restorable += int(is_lost & (saved > 0))
        unsaved += int(can_be_lost & (saved != record.serial[kind]))
        lacks_a_goal |= is_lost & (record.goal[kind] != 0)
    record.unsaved, record.restorable = unsaved, restorable
    base = SLOT_ACTIONS * (width - 1)
    record.mask[base + ActionType.RETRY_TOOL.value] = record.retry_slot != NONE
    record.mask[base + ActionType.RECOVER_ERROR.value] = record.recover_slot != NONE
    record.mask[base + ActionType.CREATE_CHECKPOINT.value] = record.unsaved > 0
    record.mask[base + ActionType.RESTORE_CHECKPOINT.value] = record.restorable > 0
    record.mask[base + ActionType.PARALLEL_EXECUTE.value] = record.batch & (record.batch - 1) != 0
    record.mask[base + ActionType.CONDITIONAL_BRANCH.value] = _can_branch(record)
    for action in range(PLAIN_ACTIONS - 1):
        any_allowed |= record.mask[SLOT_ACTIONS * width + action]
    record.mask[base + ActionType.FINISH.value] = not (lacks_a_goal and any_allowed)
