"""The observation and the mask, from the record alone. `features` names each number."""

from workflowbench.simulator.codes import PLAIN_ACTIONS, SLOT_ACTIONS, Fault, Outcome
from workflowbench.simulator.features import GLOBAL_FEATURES, SLOT_FEATURES, Global, Slot
from workflowbench.simulator.jit import compiled
from workflowbench.simulator.layout import FIRST_KIND, NONE, RIGHT, UNKNOWN, WRONG, Array, Record


@compiled
def encode(record: Record, observation: Array, mask: Array) -> None:
    for index in range(record.width * SLOT_FEATURES + GLOBAL_FEATURES):
        observation[index] = 0
    for slot in range(record.tools):
        _encode_slot(record, slot, observation[slot * SLOT_FEATURES :])
    shared = observation[record.width * SLOT_FEATURES :]
    _encode_standing(record, shared)
    _encode_options(record, shared)
    if record.steps:
        shared[Global.LAST_ACTION.value + record.last_type] = 1
        for event in range(1, record.events[0, 0] + 1):
            shared[Global.LAST_OUTCOME.value + record.events[event, 1]] = 1
    for action in range(SLOT_ACTIONS * record.width + PLAIN_ACTIONS):
        mask[action] = record.mask[action]


@compiled
def _eighths(count: int) -> float:
    return max(-1.0, min(1.0, count / 8))


@compiled
def _risk(record: Record, slot: int, fault: int) -> float:
    return min(1.0, 4 * float(record.risk[slot, fault]))


@compiled
def _encode_slot(record: Record, slot: int, row: Array) -> None:
    kind = record.gives[slot]
    row[Slot.RELEVANCE] = record.relevance[slot]
    row[Slot.LEAD] = record.lead[slot]
    row[Slot.SIDE_EFFECT] = record.effect[slot]
    row[Slot.GIVES_GOAL] = record.goal[kind]
    row[Slot.CORRUPTION_RISK] = _risk(record, slot, Fault.CORRUPTED.value)
    row[Slot.CRASH_RISK] = _risk(record, slot, Fault.CRASHED.value)
    row[Slot.KINSHIP] = record.kinship[slot]
    row[Slot.WANTED] = record.wanted[kind] / 2
    row[Slot.FEEDS_EFFECT] = record.feeds_effect[kind]
    row[Slot.DOWN] = record.down[slot]
    row[Slot.BLAMED] = max(-1.0, record.blames[slot] / 2 - (record.blames[slot] < 0))
    row[Slot.NEEDS_KNOWN] = record.needs_complete[slot]
    if record.kind_step[kind] != NONE:
        row[Slot.KIND_TURN] = 1 / record.turn[record.kind_step[kind]]
        step = record.slot_step[slot]
        if step != NONE:
            row[Slot.PLAN_TURN] = 1 / record.turn[step]
            row[Slot.IS_NEXT] = step == record.next_step
            row[Slot.CHECK_DUE] = record.plan_validates[kind] / 2
    if record.held[kind]:
        row[Slot.HELD] = 1 if record.maker[kind] == slot else 0.5
        row[Slot.VERDICT] = record.verdict[kind]
        row[Slot.DOUBT] = record.doubt[kind]
        row[Slot.SUSPECT] = record.suspect[kind]
        if record.maker[kind] == slot and _check_is_due(record, kind):
            row[Slot.CHECK_DUE] = 1
    if record.may_have_landed[kind]:
        row[Slot.HELD] = -1
    if record.refused[slot]:
        row[Slot.WIRING] = -1 if record.refused[slot] == Outcome.BAD_ARGUMENTS else -0.5
    elif record.checked[slot]:
        row[Slot.WIRING] = 1
    if record.expired_at[slot]:
        row[Slot.FAILED] = -1
    elif record.failed_at[slot]:
        row[Slot.FAILED] = 1 if slot == record.retry_slot else 0.5
    if record.informant[kind] != NONE or record.kind_step[kind] != NONE:
        _encode_inputs(record, slot, row)


@compiled
def _check_is_due(record: Record, kind: int) -> bool:
    return bool(record.plan_validates[kind] and record.verdict[kind] == UNKNOWN)


@compiled
def _encode_inputs(record: Record, slot: int, row: Array) -> None:
    """Judge the inputs by the tool's known needs, or else a sibling's and the plan's word."""
    kind = record.gives[slot]
    informant = slot if record.needs_complete[slot] else record.informant[kind]
    ready, verdict = 0.0, RIGHT
    if informant != NONE and record.needs_complete[informant]:
        ready = 1.0
    elif record.kind_step[kind] != NONE:
        feeders = record.plan_after[record.kind_step[kind]]
        ready = 0.0 if feeders & record.pending else 0.5
        for step in range(record.kind_step[kind] if feeders else 0):
            if feeders >> step & 1:
                verdict = min(verdict, record.verdict[record.gives[record.plan_slot[step]]])
    for place in range(record.needs_seen[informant] if informant != NONE else 0):
        need = record.needs[informant, place]
        if need != NONE:
            verdict = min(verdict, record.verdict[need])
            if not record.held[need]:
                ready = -1.0
    row[Slot.READY] = ready
    row[Slot.INPUT_VERDICT] = verdict if ready > 0 or verdict == WRONG else UNKNOWN


@compiled
def _encode_standing(record: Record, shared: Array) -> None:
    goals = held = right = wanted = checks = suspects = 0
    for kind in range(FIRST_KIND, FIRST_KIND + record.tools):
        goals += record.goal[kind] > 0
        wanted += record.wanted[kind] > 0
        if record.held[kind]:
            checks += _check_is_due(record, kind)
            suspects += record.suspect[kind] > 0
            if record.goal[kind]:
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
