"""The observation and the mask, from the record alone. `features` names each number."""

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
    Array,
    Record,
)
from workflowbench.simulator.kernel.primitives import copy_block, trailing_zeros


@compiled
def describe_tools(record: Record) -> None:
    """Work out the features that never change, once for an episode."""
    for slot in range(record.tools):
        row = record.profile[slot]
        row[Slot.RELEVANCE] = record.relevance[slot]
        row[Slot.LEAD] = record.lead[slot]
        row[Slot.SIDE_EFFECT] = record.effect[slot]
        row[Slot.GIVES_GOAL] = record.goal[record.gives[slot]]
        row[Slot.CORRUPTION_RISK] = _risk(record, slot, Fault.CORRUPTED.value)
        row[Slot.CRASH_RISK] = _risk(record, slot, Fault.CRASHED.value)


@compiled
def encode(record: Record, observation: Array, mask: Array) -> None:
    for index in range(record.width * SLOT_FEATURES + GLOBAL_FEATURES):
        observation[index] = 0
    _encode_slots(record, observation)
    shared = observation[record.width * SLOT_FEATURES :]
    _encode_standing(record, shared)
    _encode_options(record, shared)
    if record.steps:
        shared[Global.LAST_ACTION.value + record.last_type] = 1
        for event in range(1, record.events[0, 0] + 1):
            shared[Global.LAST_OUTCOME.value + record.events[event, 1]] = 1
    copy_block(mask, 0, record.mask, 0, SLOT_ACTIONS * record.width + PLAIN_ACTIONS)


@compiled
def _eighths(count: int) -> float:
    return max(-1.0, min(1.0, count / 8))


@compiled
def _risk(record: Record, slot: int, fault: int) -> float:
    return min(1.0, 4 * float(record.risk[slot, fault]))


@compiled
def _encode_slots(record: Record, observation: Array) -> None:
    """What siblings share is written to the first and copied; the rest is written over it."""
    for index in range(record.live_count):
        kind = int(record.live[index])
        _encode_kind(record, kind, observation[(kind - FIRST_KIND) * SLOT_FEATURES :])
    for slot in range(record.tools):
        at, first = slot * SLOT_FEATURES, (int(record.gives[slot]) - FIRST_KIND) * SLOT_FEATURES
        copy_block(observation, at, observation, first, SLOT_FEATURES)
        copy_block(observation, at, record.profile[slot], 0, FIXED_FEATURES)
        observation[at + Slot.KINSHIP.value] = record.kinship[slot]
    for step in range(record.plan_length):
        slot = int(record.plan_slot[step])
        if record.slot_step[slot] == step:
            row = observation[slot * SLOT_FEATURES :]
            row[Slot.PLAN_TURN] = 1 / record.turn[step]
            row[Slot.IS_NEXT] = step == record.next_step
            row[Slot.CHECK_DUE] = record.plan_validates[record.gives[slot]] / 2
    for index in range(record.touched_count):
        slot = int(record.touched[index])
        _encode_history(record, slot, observation[slot * SLOT_FEATURES :])


@compiled
def _encode_kind(record: Record, kind: int, row: Array) -> None:
    held, step = record.held[kind], record.kind_step[kind]
    row[Slot.KIND_TURN] = (step != NONE) / max(1, record.turn[step])
    row[Slot.WANTED] = record.wanted[kind] / 2
    row[Slot.HELD] = -1 if record.may_have_landed[kind] else held / 2
    row[Slot.VERDICT] = held * record.verdict[kind]
    row[Slot.DOUBT] = held * record.doubt[kind]
    row[Slot.SUSPECT] = held * record.suspect[kind]
    row[Slot.FEEDS_EFFECT] = record.feeds_effect[kind]
    _encode_inputs(record, kind, record.informant[kind], row)


@compiled
def _encode_history(record: Record, slot: int, row: Array) -> None:
    """What calling and checking this very tool have shown."""
    kind, refused, blames = record.gives[slot], record.refused[slot], record.blames[slot]
    is_maker = (record.held[kind] != 0) & (record.maker[kind] == slot)
    row[Slot.HELD] += (is_maker & (record.may_have_landed[kind] == 0)) / 2
    row[Slot.CHECK_DUE] = max(row[Slot.CHECK_DUE], is_maker & _check_is_due(record, kind))
    row[Slot.DOWN] = record.down[slot]
    row[Slot.BLAMED] = max(-1.0, blames / 2 - (blames < 0))
    row[Slot.NEEDS_KNOWN] = record.needs_complete[slot]
    row[Slot.WIRING] = record.checked[slot]
    if refused:
        row[Slot.WIRING] = -1 if refused == Outcome.BAD_ARGUMENTS else -0.5
    if record.expired_at[slot]:
        row[Slot.FAILED] = -1
    elif record.failed_at[slot]:
        row[Slot.FAILED] = 1 if slot == record.retry_slot else 0.5
    if (record.needs_complete[slot] != 0) & (record.informant[kind] != slot):
        _encode_inputs(record, kind, slot, row)


@compiled
def _check_is_due(record: Record, kind: int) -> bool:
    return bool((record.plan_validates[kind] != 0) & (record.verdict[kind] == UNKNOWN))


@compiled
def _encode_inputs(record: Record, kind: int, informant: int, row: Array) -> None:
    """Judge the inputs by a tool's known needs, or else by those seen and the plan's word."""
    ready, verdict = 0.0, RIGHT
    if informant != NONE and record.needs_complete[informant]:
        ready = 1.0
    elif record.kind_step[kind] != NONE:
        feeders = int(record.plan_after[record.kind_step[kind]])
        ready = 0.0 if feeders & record.pending else 0.5
        while feeders:
            step = trailing_zeros(feeders)
            verdict = min(verdict, record.verdict[record.gives[record.plan_slot[step]]])
            feeders &= feeders - 1
    for place in range(record.needs_seen[informant] if informant != NONE else 0):
        need = record.needs[informant, place]
        if need != NONE:
            verdict = min(verdict, record.verdict[need])
            if not record.held[need]:
                ready = -1.0
    row[Slot.READY] = ready
    row[Slot.INPUT_VERDICT] = verdict * int((ready > 0) | (verdict == WRONG))


@compiled
def _encode_standing(record: Record, shared: Array) -> None:
    goals = held = right = wanted = checks = suspects = 0
    for index in range(record.live_count):
        kind = record.live[index]
        is_held = record.held[kind] != 0
        wanted += record.wanted[kind] > 0
        checks += is_held & _check_is_due(record, kind)
        suspects += is_held & (record.suspect[kind] > 0)
        goals += record.goal[kind] > 0
        if is_held & (record.goal[kind] > 0):
            held += 1
            right += record.verdict[kind] == RIGHT
            if record.verdict[kind] == WRONG:
                shared[Global.GOAL_WRONG] = 1
            if not record.effect[record.maker[kind]]:
                shared[Global.GOAL_DOUBT] = max(shared[Global.GOAL_DOUBT], record.doubt[kind])
    pending = 0
    for step in range(record.plan_length):
        pending += record.pending >> step & 1
    left = record.budget - record.steps
    shared[Global.STEPS_LEFT] = min(1.0, left / 32)
    shared[Global.LAST_STEP] = left == 1
    shared[Global.SPARE_STEPS] = _eighths(left - wanted - 1)
    shared[Global.HAS_PLAN] = record.plan_length > 0
    shared[Global.PENDING] = _eighths(pending)
    shared[Global.WANTED] = _eighths(wanted)
    shared[Global.GOALS_HELD] = held / goals
    shared[Global.GOALS_RIGHT] = right / goals
    shared[Global.CHECKS_DUE] = _eighths(checks)
    shared[Global.SUSPECTS] = _eighths(suspects)
    shared[Global.REFUSALS] = _eighths(record.refusals)
    shared[Global.WRONGS] = _eighths(record.wrongs)
    shared[Global.UNSAVED] = _eighths(record.unsaved)
    shared[Global.RESTORABLE] = _eighths(record.restorable)


@compiled
def _is_troubled(record: Record, slot: int) -> bool:
    malformed = record.refused[slot] == Outcome.BAD_ARGUMENTS
    return bool(record.down[slot] or record.blames[slot] > 0 or malformed)


@compiled
def _encode_options(record: Record, shared: Array) -> None:
    """Describe what the actions that name no tool would do."""
    if record.retry_slot != NONE:
        shared[Global.RETRY_WANTED] = record.wanted[record.gives[record.retry_slot]] / 2
        shared[Global.RETRY_EFFECT] = record.effect[record.retry_slot]
    if record.recover_slot != NONE:
        shared[Global.RECOVER_WANTED] = record.wanted[record.gives[record.recover_slot]] / 2
    if record.next_step == NONE:
        return
    slot = record.plan_slot[record.next_step]
    announced = 0.0
    for fault in range(Fault.CORRUPTED.value):
        announced += float(record.risk[slot, fault])
    shared[Global.NEXT_LEAD] = record.lead[slot]
    shared[Global.NEXT_EFFECT] = record.effect[slot]
    shared[Global.NEXT_WANTED] = record.wanted[record.gives[slot]] / 2
    shared[Global.NEXT_TROUBLE] = _is_troubled(record, slot)
    shared[Global.NEXT_RISK] = min(1.0, 2 * announced)
    shared[Global.NEXT_CRASH_RISK] = _risk(record, slot, Fault.CRASHED.value)
    if record.neighbour[slot] != NONE:
        shared[Global.NEIGHBOUR_KINSHIP] = record.kinship[record.neighbour[slot]]
        shared[Global.NEIGHBOUR_LEAD] = record.lead[record.neighbour[slot]]
    if record.batch & (record.batch - 1):
        _encode_batch(record, shared)


@compiled
def _encode_batch(record: Record, shared: Array) -> None:
    size, lead, wanted, crash_risk = 0, 1.0, 1.0, 0.0
    for step in range(record.next_step, record.plan_length):
        if record.batch >> step & 1:
            slot = record.plan_slot[step]
            size += 1
            lead = min(lead, record.lead[slot])
            wanted = min(wanted, record.wanted[record.gives[slot]] / 2)
            crash_risk += _risk(record, slot, Fault.CRASHED.value)
            if record.effect[slot]:
                shared[Global.BATCH_EFFECT] = 1
            if _is_troubled(record, slot):
                shared[Global.BATCH_TROUBLE] = 1
    shared[Global.BATCH_SIZE] = _eighths(size)
    shared[Global.BATCH_LEAD] = lead
    shared[Global.BATCH_WANTED] = wanted
    shared[Global.BATCH_CRASH_RISK] = min(1.0, crash_risk)
