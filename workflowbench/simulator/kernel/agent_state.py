"""The agent's half: noting outcomes. Nothing here can see the world.

A step is `begin_step`, then a `note_*` for each thing that happened, then `outlook.refresh`.
"""

from workflowbench.simulator.kernel.codes import Outcome
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import (
    FIRST_KIND,
    MAX_NEEDS,
    MAX_SIBLINGS,
    NONE,
    RIGHT,
    UNKNOWN,
    WRONG,
    Array,
    Record,
)
from workflowbench.simulator.kernel.lineage import appraise, settle, suspect_ancestors

THROTTLE_STEPS = 3


@compiled
def note_plan(record: Record, steps: Array, start: int, length: int) -> None:
    record.plan_length = length
    for kind in range(FIRST_KIND, FIRST_KIND + record.tools):
        if record.goal[kind]:
            _enliven(record, kind)
    for index in range(length):
        step = steps[start + index]
        record.plan_slot[index] = step.slot
        record.plan_after[index] = step.after
        kind, rank = record.gives[step.slot], record.sibling_rank[step.slot]
        _enliven(record, kind)
        record.plan_validates[kind] |= step.validate
        if record.neighbour[step.slot] != NONE and rank < MAX_SIBLINGS:
            for slot in range(record.tools):
                if record.gives[slot] == kind:
                    likeness = record.likeness[slot, rank] / 1000
                    record.kinship[slot] = max(record.kinship[slot], likeness)
        record.kinship[step.slot] = 1


@compiled
def _enliven(record: Record, kind: int) -> None:
    if kind >= FIRST_KIND and not record.is_live[kind]:
        record.is_live[kind] = 1
        record.live[record.live_count] = kind
        record.live_count += 1


@compiled
def _touch(record: Record, slot: int) -> None:
    if not record.is_touched[slot]:
        record.is_touched[slot] = 1
        record.touched[record.touched_count] = slot
        record.touched_count += 1
        _enliven(record, record.gives[slot])


@compiled
def begin_step(record: Record, action_type: int) -> None:
    record.steps += 1
    record.last_type = action_type
    record.events[0, 0] = 0


@compiled
def note_event(record: Record, slot: int, outcome: int, detail: int) -> None:
    """Row 0 starts with the count. A missing input's `detail` is its place among the needs."""
    record.clock += 1
    row = record.events[0, 0] + 1
    record.events[0, 0] = row
    record.events[row, 0] = slot
    record.events[row, 1] = outcome
    record.events[row, 2] = detail


@compiled
def note_need(record: Record, slot: int, place: int, kind: int) -> None:
    _touch(record, slot)
    _enliven(record, kind)
    record.needs[slot, place] = kind
    record.needs_seen[slot] = max(record.needs_seen[slot], place + 1)
    informant = record.informant[record.gives[slot]]
    if informant == NONE or not record.needs_complete[informant]:
        record.informant[record.gives[slot]] = slot


@compiled
def note_all_needs_known(record: Record, slot: int) -> None:
    """Follows a `note_need` for each of them, as after a check or a call that succeeded."""
    _touch(record, slot)
    record.needs_complete[slot] = 1
    record.informant[record.gives[slot]] = slot


@compiled
def note_check(record: Record, slot: int) -> None:
    note_event(record, slot, Outcome.DONE.value, NONE)
    record.checked[slot] = 1
    record.refused[slot] = 0


@compiled
def note_call(record: Record, slot: int, outcome: int, missing: int) -> None:
    note_event(record, slot, outcome, missing)
    _touch(record, slot)
    kind = record.gives[slot]
    if outcome == Outcome.DELIVERED:
        _note_delivery(record, slot)
    elif outcome == Outcome.UNAVAILABLE:
        record.down[slot] = 1
        record.failed_at[slot] = 0
    elif outcome == Outcome.MISSING_INPUT or outcome == Outcome.BAD_ARGUMENTS:
        record.refused[slot] = outcome
        record.refusals += 1
    elif outcome != Outcome.REPEATED_EFFECT:
        record.failed_at[slot] = record.clock
        record.refused[slot] = 0
        if outcome == Outcome.TIMEOUT:
            record.may_have_landed[kind] |= record.effect[slot]
        elif outcome == Outcome.RATE_LIMITED:
            record.throttled_until[slot] = record.steps + THROTTLE_STEPS
        elif outcome == Outcome.CREDENTIALS_EXPIRED:
            record.expired_at[slot] = record.clock
        else:
            _note_crash(record)


@compiled
def _note_delivery(record: Record, slot: int) -> None:
    kind = record.gives[slot]
    for place in range(record.needs_seen[slot]):
        record.fed[kind, place] = record.serial[record.needs[slot, place]]
    _hold(record, kind, slot, record.clock, UNKNOWN)
    record.may_have_landed[kind] = 0
    record.refused[slot] = 0
    record.throttled_until[slot] = 0
    for index in range(record.touched_count):
        other = record.touched[index]
        record.failed_at[other] *= record.gives[other] != kind
    _tick_off(record, kind)


@compiled
def _hold(record: Record, kind: int, maker: int, serial: int, verdict: int) -> None:
    record.held[kind] = 1
    record.maker[kind] = maker
    record.serial[kind] = serial
    record.verdict[kind] = verdict
    record.suspect[kind] = 0
    record.judged[kind] = 0
    appraise(record, kind)


@compiled
def _tick_off(record: Record, kind: int) -> None:
    """Any tool of the right kind does a step, and passes over repeats that come before it."""
    passed = 0
    for step in range(record.plan_length):
        if not record.plan_done >> step & 1:
            planned = record.gives[record.plan_slot[step]]
            if planned == kind:
                record.plan_done |= passed | 1 << step
                return
            if record.serial[planned]:
                passed |= 1 << step


@compiled
def _note_crash(record: Record) -> None:
    for kind in range(FIRST_KIND, FIRST_KIND + record.tools):
        if record.held[kind] and not record.effect[record.maker[kind]]:
            record.held[kind] = 0


@compiled
def note_verdict(record: Record, slot: int, is_right: bool) -> None:
    note_event(record, slot, Outcome.VALID.value if is_right else Outcome.INVALID.value, NONE)
    kind = record.gives[slot]
    record.verdict[kind] = RIGHT if is_right else WRONG
    if not is_right:
        record.wrongs += 1
        suspect_ancestors(record, kind)
    settle(record)


@compiled
def note_renewal(record: Record, slot: int) -> None:
    note_event(record, slot, Outcome.DONE.value, NONE)
    record.expired_at[slot] = 0


@compiled
def note_checkpoint(record: Record) -> None:
    note_event(record, NONE, Outcome.DONE.value, NONE)
    for kind in range(FIRST_KIND, FIRST_KIND + record.tools):
        if record.held[kind] and not record.effect[record.maker[kind]]:
            record.saved_serial[kind] = record.serial[kind]
            record.saved_maker[kind] = record.maker[kind]
            record.saved_verdict[kind] = record.verdict[kind]


@compiled
def note_restore(record: Record) -> None:
    """Brings back what was lost, and leaves what has been made since."""
    note_event(record, NONE, Outcome.DONE.value, NONE)
    for kind in range(FIRST_KIND, FIRST_KIND + record.tools):
        serial = record.saved_serial[kind]
        if serial and not record.held[kind]:
            record.held[kind] = 1
            if serial != record.serial[kind]:
                for place in range(MAX_NEEDS):
                    record.fed[kind, place] = NONE
                _hold(record, kind, record.saved_maker[kind], serial, record.saved_verdict[kind])
