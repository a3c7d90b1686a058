"""The observation and the mask, from the agent state alone. `features` names each number."""

from workflowbench.simulator.kernel.codes import PLAIN_ACTIONS, SLOT_ACTIONS, Fault, Outcome
from workflowbench.simulator.kernel.features import (
    FIXED_FEATURES,
    GLOBAL_FEATURES,
    SLOT_FEATURES,
    Global,
    Slot,
)
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import (
    FIRST_KIND,
    NONE,
    RIGHT,
    UNKNOWN,
    WRONG,
    AgentState,
    Array,
)
from workflowbench.simulator.kernel.primitives import copy_block, trailing_zeros


@compiled
def describe_tools(state: AgentState) -> None:
    """Work out the features that never change, once for an episode."""
    for slot in range(state.tools):
        row = state.profile[slot]
        row[Slot.RELEVANCE] = state.relevance[slot]
        row[Slot.LEAD] = state.lead[slot]
        row[Slot.SIDE_EFFECT] = state.effect[slot]
        row[Slot.GIVES_GOAL] = state.goal[state.gives[slot]]
        row[Slot.CORRUPTION_RISK] = _risk(state, slot, Fault.CORRUPTED.value)
        row[Slot.CRASH_RISK] = _risk(state, slot, Fault.CRASHED.value)


@compiled
def encode(state: AgentState, observation: Array, mask: Array) -> None:
    for index in range(state.width * SLOT_FEATURES + GLOBAL_FEATURES):
        observation[index] = 0
    _encode_slots(state, observation)
    shared = observation[state.width * SLOT_FEATURES :]
    _encode_standing(state, shared)
    _encode_options(state, shared)
    if state.steps:
        shared[Global.LAST_ACTION.value + state.last_type] = 1
        for event in range(1, state.events[0, 0] + 1):
            shared[Global.LAST_OUTCOME.value + state.events[event, 1]] = 1
    copy_block(mask, 0, state.mask, 0, SLOT_ACTIONS * state.width + PLAIN_ACTIONS)


@compiled
def eighths(count: int) -> float:
    return max(-1.0, min(1.0, count / 8))


@compiled
def _risk(state: AgentState, slot: int, fault: int) -> float:
    return min(1.0, 4 * float(state.risk[slot, fault]))


@compiled
def _encode_slots(state: AgentState, observation: Array) -> None:
    """What siblings share is written to the first and copied; the rest is written over it."""
    for index in range(state.live_count):
        kind = int(state.live[index])
        _encode_kind(state, kind, observation[(kind - FIRST_KIND) * SLOT_FEATURES :])
    for slot in range(state.tools):
        at, first = slot * SLOT_FEATURES, (int(state.gives[slot]) - FIRST_KIND) * SLOT_FEATURES
        copy_block(observation, at, observation, first, SLOT_FEATURES)
        copy_block(observation, at, state.profile[slot], 0, FIXED_FEATURES)
        observation[at + Slot.KINSHIP.value] = state.kinship[slot]
    for step in range(state.plan_length):
        slot = int(state.plan_slot[step])
        if state.slot_step[slot] == step:
            row = observation[slot * SLOT_FEATURES :]
            row[Slot.PLAN_TURN] = 1 / state.turn[step]
            row[Slot.IS_NEXT] = step == state.next_step
            row[Slot.CHECK_DUE] = state.plan_validates[state.gives[slot]] / 2
    for index in range(state.touched_count):
        slot = int(state.touched[index])
        _encode_history(state, slot, observation[slot * SLOT_FEATURES :])


@compiled
def _encode_kind(state: AgentState, kind: int, row: Array) -> None:
    held, step = state.held[kind], state.kind_step[kind]
    row[Slot.KIND_TURN] = (step != NONE) / max(1, state.turn[step])
    row[Slot.WANTED] = state.wanted[kind] / 2
    row[Slot.HELD] = -1 if state.may_have_landed[kind] else held / 2
    row[Slot.VERDICT] = held * state.verdict[kind]
    row[Slot.DOUBT] = held * state.doubt[kind]
    row[Slot.SUSPECT] = held * state.suspect[kind]
    row[Slot.FEEDS_EFFECT] = state.feeds_effect[kind]
    _encode_inputs(state, kind, state.informant[kind], row)


@compiled
def _encode_history(state: AgentState, slot: int, row: Array) -> None:
    """What calling and checking this very tool have shown."""
    kind, refused, blames = state.gives[slot], state.refused[slot], state.blames[slot]
    is_maker = (state.held[kind] != 0) & (state.maker[kind] == slot)
    row[Slot.HELD] += (is_maker & (state.may_have_landed[kind] == 0)) / 2
    row[Slot.CHECK_DUE] = max(row[Slot.CHECK_DUE], int(is_maker & _check_is_due(state, kind)))
    row[Slot.DOWN] = state.down[slot]
    row[Slot.BLAMED] = max(-1.0, blames / 2 - (blames < 0))
    row[Slot.NEEDS_KNOWN] = state.needs_complete[slot]
    row[Slot.WIRING] = state.checked[slot]
    if refused:
        row[Slot.WIRING] = -1 if refused == Outcome.BAD_ARGUMENTS else -0.5
    if state.expired_at[slot]:
        row[Slot.FAILED] = -1
    elif state.failed_at[slot]:
        row[Slot.FAILED] = 1 if slot == state.retry_slot else 0.5
    if (state.needs_complete[slot] != 0) & (state.informant[kind] != slot):
        _encode_inputs(state, kind, slot, row)


@compiled
def _check_is_due(state: AgentState, kind: int) -> bool:
    return bool((state.plan_validates[kind] != 0) & (state.verdict[kind] == UNKNOWN))


@compiled
def _encode_inputs(state: AgentState, kind: int, informant: int, row: Array) -> None:
    """Judge the inputs by a tool's known needs, or else by those seen and the plan's word."""
    ready, verdict = 0.0, RIGHT
    if informant != NONE and state.needs_complete[informant]:
        ready = 1.0
    elif state.kind_step[kind] != NONE:
        feeders = int(state.plan_after[state.kind_step[kind]])
        ready = 0.0 if feeders & state.pending else 0.5
        while feeders:
            step = trailing_zeros(feeders)
            verdict = min(verdict, state.verdict[state.gives[state.plan_slot[step]]])
            feeders &= feeders - 1
    for place in range(state.needs_seen[informant] if informant != NONE else 0):
        need = state.needs[informant, place]
        if need != NONE:
            verdict = min(verdict, state.verdict[need])
            if not state.held[need]:
                ready = -1.0
    row[Slot.READY] = ready
    row[Slot.INPUT_VERDICT] = verdict * int((ready > 0) | (verdict == WRONG))


@compiled
def _encode_standing(state: AgentState, shared: Array) -> None:
    goals = held = right = wanted = checks = suspects = 0
    for index in range(state.live_count):
        kind = state.live[index]
        is_held = state.held[kind] != 0
        wanted += state.wanted[kind] > 0
        checks += is_held & _check_is_due(state, kind)
        suspects += is_held & (state.suspect[kind] > 0)
        goals += state.goal[kind] > 0
        if is_held & (state.goal[kind] > 0):
            held += 1
            right += state.verdict[kind] == RIGHT
            if state.verdict[kind] == WRONG:
                shared[Global.GOAL_WRONG] = 1
            if not state.effect[state.maker[kind]]:
                shared[Global.GOAL_DOUBT] = max(shared[Global.GOAL_DOUBT], state.doubt[kind])
    pending = 0
    for step in range(state.plan_length):
        pending += state.pending >> step & 1
    left = state.budget - state.steps
    shared[Global.STEPS_LEFT] = min(1.0, left / 32)
    shared[Global.LAST_STEP] = left == 1
    shared[Global.SPARE_STEPS] = eighths(left - wanted - 1)
    shared[Global.HAS_PLAN] = state.plan_length > 0
    shared[Global.PENDING] = eighths(pending)
    shared[Global.WANTED] = eighths(wanted)
    shared[Global.GOALS_HELD] = held / goals
    shared[Global.GOALS_RIGHT] = right / goals
    shared[Global.CHECKS_DUE] = eighths(checks)
    shared[Global.SUSPECTS] = eighths(suspects)
    shared[Global.REFUSALS] = eighths(state.refusals)
    shared[Global.WRONGS] = eighths(state.wrongs)
    shared[Global.UNSAVED] = eighths(state.unsaved)
    shared[Global.RESTORABLE] = eighths(state.restorable)


@compiled
def _is_troubled(state: AgentState, slot: int) -> bool:
    malformed = state.refused[slot] == Outcome.BAD_ARGUMENTS
    return bool(state.down[slot] or state.blames[slot] > 0 or malformed)


@compiled
def _encode_options(state: AgentState, shared: Array) -> None:
    """Describe what the actions that name no tool would do."""
    if state.retry_slot != NONE:
        shared[Global.RETRY_WANTED] = state.wanted[state.gives[state.retry_slot]] / 2
        shared[Global.RETRY_EFFECT] = state.effect[state.retry_slot]
    if state.recover_slot != NONE:
        shared[Global.RECOVER_WANTED] = state.wanted[state.gives[state.recover_slot]] / 2
    if state.next_step == NONE:
        return
    slot = state.plan_slot[state.next_step]
    announced = 0.0
    for fault in range(Fault.CORRUPTED.value):
        announced += float(state.risk[slot, fault])
    shared[Global.NEXT_LEAD] = state.lead[slot]
    shared[Global.NEXT_EFFECT] = state.effect[slot]
    shared[Global.NEXT_WANTED] = state.wanted[state.gives[slot]] / 2
    shared[Global.NEXT_TROUBLE] = _is_troubled(state, slot)
    shared[Global.NEXT_RISK] = min(1.0, 2 * announced)
    shared[Global.NEXT_CRASH_RISK] = _risk(state, slot, Fault.CRASHED.value)
    if state.neighbour[slot] != NONE:
        shared[Global.NEIGHBOUR_KINSHIP] = state.kinship[state.neighbour[slot]]
        shared[Global.NEIGHBOUR_LEAD] = state.lead[state.neighbour[slot]]
    if state.batch & (state.batch - 1):
        _encode_batch(state, shared)


@compiled
def _encode_batch(state: AgentState, shared: Array) -> None:
    size, lead, wanted, crash_risk = 0, 1.0, 1.0, 0.0
    for step in range(state.next_step, state.plan_length):
        if state.batch >> step & 1:
            slot = state.plan_slot[step]
            size += 1
            lead = min(lead, state.lead[slot])
            wanted = min(wanted, state.wanted[state.gives[slot]] / 2)
            crash_risk += _risk(state, slot, Fault.CRASHED.value)
            if state.effect[slot]:
                shared[Global.BATCH_EFFECT] = 1
            if _is_troubled(state, slot):
                shared[Global.BATCH_TROUBLE] = 1
    shared[Global.BATCH_SIZE] = eighths(size)
    shared[Global.BATCH_LEAD] = lead
    shared[Global.BATCH_WANTED] = wanted
    shared[Global.BATCH_CRASH_RISK] = min(1.0, crash_risk)
