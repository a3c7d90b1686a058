"""What follows from the record for the next step: the place in the plan, wants and the mask."""

from workflowbench.simulator.codes import PLAIN_ACTIONS, SLOT_ACTIONS, ActionType
from workflowbench.simulator.jit import compiled
from workflowbench.simulator.layout import FIRST_KIND, NONE, UNKNOWN, WRONG, Record

FOR_THE_PLAN, FOR_THE_GOAL = 1, 2


@compiled
def refresh(record: Record) -> None:
    _find_pending(record)
    _find_wants(record)
    _find_failures(record)
    _find_batch(record)
    _write_mask(record)


@compiled
def is_lacking(record: Record, slot: int) -> bool:
    """Whether the tool is known to need something that is not there."""
    for place in range(record.needs_seen[slot]):
        need = record.needs[slot, place]
        if need != NONE and not record.held[need]:
            return True
    return False


@compiled
def is_blocked(record: Record, slot: int) -> bool:
    """Whether a call is known to be futile."""
    if record.down[slot] or record.expired_at[slot] or record.throttled_until[slot] > record.steps:
        return True
    return is_lacking(record, slot)


@compiled
def is_spent(record: Record, kind: int) -> bool:
    """Whether the artifact has to be made (again). A side effect cannot be, even if wrong."""
    if not record.held[kind]:
        return True
    return bool(record.verdict[kind] == WRONG and not record.effect[record.maker[kind]])


@compiled
def _find_pending(record: Record) -> None:
    """A step that was done is pending again while its output is needed, and lost or wrong."""
    for kind in range(FIRST_KIND + record.tools):
        record.kind_step[kind] = NONE
        record.feeds_effect[kind] = 0
    for slot in range(record.tools):
        record.slot_step[slot] = NONE
    pending = needed = before_effect = 0
    for step in range(record.plan_length - 1, -1, -1):
        slot = record.plan_slot[step]
        kind = record.gives[slot]
        is_needed = needed >> step & 1 or (record.goal[kind] and record.kind_step[kind] == NONE)
        if not record.plan_done >> step & 1 or (is_needed and is_spent(record, kind)):
            pending |= 1 << step
            needed |= int(record.plan_after[step])
            if record.effect[slot] and not record.held[kind]:
                before_effect |= int(record.plan_after[step])
            record.kind_step[kind] = record.slot_step[slot] = step
        record.feeds_effect[kind] |= before_effect >> step & 1
    record.pending = pending
    record.next_step = NONE
    turn = 0
    for step in range(record.plan_length):
        if pending >> step & 1:
            turn += 1
            record.turn[step] = turn
            if record.next_step == NONE and not is_lacking(record, record.plan_slot[step]):
                record.next_step = step


@compiled
def _find_wants(record: Record) -> None:
    """Chain backwards through the needs learnt so far: from the goals, and then from the plan."""
    waiting = 0
    for kind in range(FIRST_KIND, FIRST_KIND + record.tools):
        record.wanted[kind] = 0
        if record.goal[kind] and is_spent(record, kind):
            record.wanted[kind] = FOR_THE_GOAL
            record.queue[waiting] = kind
            waiting += 1
    _spread_wants(record, waiting, FOR_THE_GOAL)
    waiting = 0
    for step in range(record.plan_length):
        kind = record.gives[record.plan_slot[step]]
        if record.kind_step[kind] == step and not record.wanted[kind] and is_spent(record, kind):
            record.wanted[kind] = FOR_THE_PLAN
            record.queue[waiting] = kind
            waiting += 1
    _spread_wants(record, waiting, FOR_THE_PLAN)


@compiled
def _spread_wants(record: Record, waiting: int, reason: int) -> None:
    while waiting:
        waiting -= 1
        informant = record.informant[record.queue[waiting]]
        if informant == NONE:
            continue
        for place in range(record.needs_seen[informant]):
            need = record.needs[informant, place]
            if need >= FIRST_KIND:
                record.feeds_effect[need] |= record.effect[informant]
                if not record.wanted[need] and is_spent(record, need):
                    record.wanted[need] = reason
                    record.queue[waiting] = need
                    waiting += 1


@compiled
def _find_failures(record: Record) -> None:
    """The latest failed call that can be repeated now, and the latest session to expire."""
    record.retry_slot = record.recover_slot = NONE
    latest_failure = latest_expiry = 0
    for slot in range(record.tools):
        if record.expired_at[slot]:
            if record.expired_at[slot] > latest_expiry:
                record.recover_slot, latest_expiry = slot, record.expired_at[slot]
        elif record.failed_at[slot] > latest_failure and not is_lacking(record, slot):
            record.retry_slot, latest_failure = slot, record.failed_at[slot]


@compiled
def _find_batch(record: Record) -> None:
    """The run of pending steps, from the next one on, that the plan calls independent."""
    record.batch = 0
    if record.next_step == NONE:
        return
    for step in range(record.next_step, record.plan_length):
        if record.pending >> step & 1:
            slot = record.plan_slot[step]
            waits = record.plan_after[step] & record.pending or is_blocked(record, slot)
            if waits or record.kind_step[record.gives[slot]] != step:
                return
            record.batch |= 1 << step


@compiled
def _can_branch(record: Record) -> bool:
    if record.next_step == NONE:
        return False
    slot = record.plan_slot[record.next_step]
    neighbour = record.neighbour[slot]
    return bool(neighbour != NONE) and not (
        is_blocked(record, slot) or is_blocked(record, neighbour)
    )


@compiled
def _write_mask(record: Record) -> None:
    width = record.width
    any_allowed = 0
    for slot in range(record.tools):
        kind = record.gives[slot]
        is_output = record.held[kind] and record.maker[kind] == slot
        record.mask[slot] = not is_blocked(record, slot)
        record.mask[width + slot] = is_output and record.verdict[kind] == UNKNOWN
        record.mask[2 * width + slot] = not record.checked[slot]
        any_allowed |= record.mask[slot] | record.mask[width + slot] | record.mask[2 * width + slot]
    record.unsaved = record.restorable = 0
    has_goals = True
    for kind in range(FIRST_KIND, FIRST_KIND + record.tools):
        if not record.held[kind]:
            record.restorable += record.saved_serial[kind] > 0
            has_goals = has_goals and not record.goal[kind]
        elif not record.effect[record.maker[kind]]:
            record.unsaved += record.saved_serial[kind] != record.serial[kind]
    base = SLOT_ACTIONS * (width - 1)
    record.mask[base + ActionType.RETRY_TOOL.value] = record.retry_slot != NONE
    record.mask[base + ActionType.RECOVER_ERROR.value] = record.recover_slot != NONE
    record.mask[base + ActionType.CREATE_CHECKPOINT.value] = record.unsaved > 0
    record.mask[base + ActionType.RESTORE_CHECKPOINT.value] = record.restorable > 0
    record.mask[base + ActionType.PARALLEL_EXECUTE.value] = record.batch & (record.batch - 1) != 0
    record.mask[base + ActionType.CONDITIONAL_BRANCH.value] = _can_branch(record)
    for action in range(PLAIN_ACTIONS - 1):
        any_allowed |= record.mask[SLOT_ACTIONS * width + action]
    record.mask[base + ActionType.FINISH.value] = has_goals or not any_allowed
