"""What follows from the agent state: the place in the plan, wanted artifacts and the mask.

`&` and `|` stand for `and` and `or` where a branch would often be mispredicted.
"""

from workflowbench.simulator.kernel.codes import PLAIN_ACTIONS, SLOT_ACTIONS, ActionType
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import FIRST_KIND, NONE, UNKNOWN, WRONG, AgentState

FOR_THE_PLAN, FOR_THE_GOAL = 1, 2


@compiled
def refresh(state: AgentState) -> None:
    can_use_a_tool = _survey_tools(state)
    _find_pending(state)
    _find_wants(state)
    _find_batch(state)
    _allow_plain_actions(state, can_use_a_tool)


@compiled
def _survey_tools(state: AgentState) -> bool:
    """Mask each tool's actions, and find the latest failure to repeat and session to renew."""
    width, any_allowed = state.width, state.touched_count < state.tools
    retry_slot = recover_slot = NONE
    latest_failure = latest_expiry = 0
    for index in range(state.touched_count):
        slot = int(state.touched[index])
        kind = state.gives[slot]
        lacking = False
        for place in range(state.needs_seen[slot]):
            need = state.needs[slot, place]
            lacking |= (need != NONE) & (state.held[need] == 0)
        state.lacking[slot] = lacking
        expiry, failure = state.expired_at[slot], state.failed_at[slot]
        if expiry > latest_expiry:
            recover_slot, latest_expiry = slot, expiry
        if (failure > latest_failure) & (expiry == 0) & (not lacking):
            retry_slot, latest_failure = slot, failure
        is_throttled = state.throttled_until[slot] > state.steps
        is_output = (state.held[kind] != 0) & (state.maker[kind] == slot)
        can_call = (state.down[slot] == 0) & (expiry == 0) & (not is_throttled) & (not lacking)
        can_validate = is_output & (state.verdict[kind] == UNKNOWN)
        can_check = state.checked[slot] == 0
        state.mask[slot] = can_call
        state.mask[width + slot] = can_validate
        state.mask[2 * width + slot] = can_check
        any_allowed |= can_call | can_validate | can_check
    state.retry_slot, state.recover_slot = retry_slot, recover_slot
    return bool(any_allowed)


@compiled
def is_spent(state: AgentState, kind: int) -> bool:
    """Whether the artifact has to be made (again). A side effect cannot be, even if wrong."""
    is_to_redo = (state.verdict[kind] == WRONG) & (state.effect[state.maker[kind]] == 0)
    return bool((state.held[kind] == 0) | is_to_redo)


@compiled
def _find_pending(state: AgentState) -> None:
    """A step that was done is pending again while its output is needed, and lost or wrong."""
    for kind in range(len(state.kind_step)):
        state.kind_step[kind] = NONE
        state.feeds_effect[kind] = 0
        state.wanted[kind] = 0
    for slot in range(len(state.slot_step)):
        state.slot_step[slot] = NONE
    pending = needed = before_effect = 0
    for step in range(state.plan_length - 1, -1, -1):
        slot = state.plan_slot[step]
        kind = state.gives[slot]
        is_last_of_goal = (state.goal[kind] != 0) & (state.kind_step[kind] == NONE)
        is_needed = (needed >> step & 1 != 0) | is_last_of_goal
        if (state.plan_done >> step & 1 == 0) | (is_needed & is_spent(state, kind)):
            pending |= 1 << step
            needed |= int(state.plan_after[step])
            is_effect_to_come = (state.effect[slot] != 0) & (state.held[kind] == 0)
            before_effect |= int(state.plan_after[step]) * int(is_effect_to_come)
            state.kind_step[kind] = state.slot_step[slot] = step
        state.feeds_effect[kind] |= before_effect >> step & 1
    turn, next_step = 0, NONE
    for step in range(state.plan_length):
        is_pending = pending >> step & 1
        turn += is_pending
        state.turn[step] = turn
        if (next_step == NONE) & (is_pending != 0) & (state.lacking[state.plan_slot[step]] == 0):
            next_step = step
    state.pending, state.next_step = pending, next_step


@compiled
def _find_wants(state: AgentState) -> None:
    """Chain backwards through the needs learnt so far: from the goals, and then from the plan."""
    waiting = 0
    for index in range(state.live_count):
        kind = state.live[index]
        if not state.goal[kind]:  # the goals come first
            break
        waiting = _want_if(state, kind, True, FOR_THE_GOAL, waiting)
    _spread_wants(state, waiting, FOR_THE_GOAL)
    waiting = 0
    for step in range(state.plan_length):
        kind = state.gives[state.plan_slot[step]]
        waiting = _want_if(state, kind, state.kind_step[kind] == step, FOR_THE_PLAN, waiting)
    _spread_wants(state, waiting, FOR_THE_PLAN)


@compiled
def _want_if(state: AgentState, kind: int, is_due: bool, reason: int, waiting: int) -> int:
    """Want a spent kind, and queue it if its needs are known. Returns the queue's length."""
    is_new = is_due & (state.wanted[kind] == 0) & is_spent(state, kind)
    state.wanted[kind] |= reason * int(is_new)
    state.queue[waiting] = kind
    return waiting + int(is_new & (state.informant[kind] != NONE))


@compiled
def _spread_wants(state: AgentState, waiting: int, reason: int) -> None:
    while waiting:
        waiting -= 1
        informant = state.informant[state.queue[waiting]]
        for place in range(state.needs_seen[informant]):
            need = state.needs[informant, place]
            if need >= FIRST_KIND:
                state.feeds_effect[need] |= state.effect[informant]
                waiting = _want_if(state, need, True, reason, waiting)


@compiled
def _find_batch(state: AgentState) -> None:
    """The run of pending steps, from the next one on, that the plan calls independent."""
    state.batch = 0
    if state.next_step == NONE:
        return
    for step in range(state.next_step, state.plan_length):
        if state.pending >> step & 1:
            slot = state.plan_slot[step]
            waits = state.plan_after[step] & state.pending or not state.mask[slot]
            if waits or state.kind_step[state.gives[slot]] != step:
                return
            state.batch |= 1 << step


@compiled
def _can_branch(state: AgentState) -> bool:
    if state.next_step == NONE:
        return False
    slot = state.plan_slot[state.next_step]
    neighbour = state.neighbour[slot]
    return bool((neighbour != NONE) & (state.mask[slot] != 0) & (state.mask[neighbour] != 0))


@compiled
def _allow_plain_actions(state: AgentState, can_use_a_tool: bool) -> None:
    width, any_allowed = state.width, int(can_use_a_tool)
    unsaved = restorable = 0
    lacks_a_goal = False
    for index in range(state.live_count):
        kind = state.live[index]
        is_lost, saved = state.held[kind] == 0, state.saved_serial[kind]
        can_be_lost = (not is_lost) & (state.effect[state.maker[kind]] == 0)
        restorable += int(is_lost & (saved > 0))
        unsaved += int(can_be_lost & (saved != state.serial[kind]))
        lacks_a_goal |= is_lost & (state.goal[kind] != 0)
    state.unsaved, state.restorable = unsaved, restorable
    base = SLOT_ACTIONS * (width - 1)
    state.mask[base + ActionType.RETRY_TOOL.value] = state.retry_slot != NONE
    state.mask[base + ActionType.RECOVER_ERROR.value] = state.recover_slot != NONE
    state.mask[base + ActionType.CREATE_CHECKPOINT.value] = state.unsaved > 0
    state.mask[base + ActionType.RESTORE_CHECKPOINT.value] = state.restorable > 0
    state.mask[base + ActionType.PARALLEL_EXECUTE.value] = state.batch & (state.batch - 1) != 0
    state.mask[base + ActionType.CONDITIONAL_BRANCH.value] = _can_branch(state)
    for action in range(PLAIN_ACTIONS - 1):
        any_allowed |= state.mask[SLOT_ACTIONS * width + action]
    state.mask[base + ActionType.FINISH.value] = not (lacks_a_goal and any_allowed)
