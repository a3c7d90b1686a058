"""The agent's half: noting outcomes. Nothing here can see the world.

A step is `begin_step`, then a `note_*` for each thing that happened, then `refresh`.
"""

from workflowbench.simulator.kernel.codes import Fault, Outcome
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import (
    FIRST_KIND,
    GIVEN,
    MAX_NEEDS,
    MAX_SIBLINGS,
    MAX_STEPS_AGO,
    NONE,
    RIGHT,
    TRACE_LENGTH,
    UNKNOWN,
    WRONG,
    AgentState,
    Array,
)

# An unvalidated step may be wrong for reasons that no stated risk covers, such as a flawed plan.
_DOUBT_A_STEP = 0.05
_MOST_BLAMES = 2
# `fed` is the largest field, and the size of the agent state sets the speed of a batch.
_SERIAL_BITS = 0x7FFF


@compiled
def appraise(state: AgentState, kind: int) -> bool:
    """Reconcile an artifact with the inputs it was made from. True if anything changed."""
    maker = state.maker[kind]
    changed, inputs_right = False, True
    doubt = state.risk[maker, Fault.CORRUPTED] + _DOUBT_A_STEP
    for place in range(state.needs_seen[maker]):
        need = state.needs[maker, place]
        if need == GIVEN:
            continue
        if state.serial[need] & _SERIAL_BITS != state.fed[kind, place]:
            inputs_right = False  # made again since, so nothing follows either way
            continue
        if state.verdict[kind] == RIGHT and state.verdict[need] == UNKNOWN:
            state.verdict[need] = RIGHT
            changed = True
        elif state.verdict[need] == WRONG and state.verdict[kind] == UNKNOWN:
            state.verdict[kind] = WRONG
            changed = True
        inputs_right = inputs_right and state.verdict[need] == RIGHT
        doubt += state.doubt[need]
    if state.verdict[kind] != UNKNOWN:
        doubt = 0.0
        state.suspect[kind] = 0
        _apportion_blame(state, kind, inputs_right)
    before = float(state.doubt[kind])
    state.doubt[kind] = min(doubt, 1.0)
    return changed or bool(state.doubt[kind] != before)


@compiled
def _apportion_blame(state: AgentState, kind: int, inputs_right: bool) -> None:
    maker = state.maker[kind]
    if state.verdict[kind] == RIGHT:
        state.blames[maker] = -1
    elif inputs_right and not state.judged[kind]:
        state.judged[kind] = 1
        state.blames[maker] = min(state.blames[maker] + 1, _MOST_BLAMES)


@compiled
def settle(state: AgentState) -> None:
    changed = True
    while changed:
        changed = False
        for kind in range(FIRST_KIND, FIRST_KIND + state.tools):
            if state.serial[kind] and appraise(state, kind):
                changed = True


@compiled
def suspect_ancestors(state: AgentState, culprit: int) -> None:
    """Make the unvalidated artifacts behind a wrong one the only suspects."""
    for kind in range(FIRST_KIND, FIRST_KIND + state.tools):
        state.suspect[kind] = 0
    state.queue[0] = culprit
    waiting = 1
    while waiting:
        waiting -= 1
        kind = state.queue[waiting]
        maker = state.maker[kind]
        for place in range(state.needs_seen[maker]):
            need = state.needs[maker, place]
            is_ancestor = state.serial[need] & _SERIAL_BITS == state.fed[kind, place]
            if is_ancestor and state.verdict[need] == UNKNOWN and not state.suspect[need]:
                state.suspect[need] = 1
                state.queue[waiting] = need
                waiting += 1


THROTTLE_STEPS = 3


@compiled
def note_plan(state: AgentState, steps: Array, start: int, length: int) -> None:
    state.plan_length = length
    for kind in range(FIRST_KIND, FIRST_KIND + state.tools):
        if state.goal[kind]:
            _enliven(state, kind)
    for index in range(length):
        step = steps[start + index]
        state.plan_slot[index] = step.slot
        state.plan_after[index] = step.after
        kind, rank = state.gives[step.slot], state.sibling_rank[step.slot]
        _enliven(state, kind)
        state.plan_validates[kind] |= step.validate
        if state.neighbour[step.slot] != NONE and rank < MAX_SIBLINGS:
            for slot in range(state.tools):
                if state.gives[slot] == kind:
                    similarity = state.similarity[slot, rank] / 1000
                    state.kinship[slot] = max(state.kinship[slot], similarity)
        state.kinship[step.slot] = 1


@compiled
def _enliven(state: AgentState, kind: int) -> None:
    if kind >= FIRST_KIND and not state.is_live[kind]:
        state.is_live[kind] = 1
        state.live[state.live_count] = kind
        state.live_count += 1


@compiled
def _touch(state: AgentState, slot: int) -> None:
    if not state.is_touched[slot]:
        state.is_touched[slot] = 1
        state.touched[state.touched_count] = slot
        state.touched_count += 1
        _enliven(state, state.gives[slot])


@compiled
def begin_step(state: AgentState, action_type: int) -> None:
    state.steps += 1
    state.last_type = action_type
    state.events[0, 0] = 0


@compiled
def note_event(state: AgentState, slot: int, outcome: int, detail: int) -> None:
    """Row 0 starts with the count. A missing input's `detail` is its place among the needs."""
    state.clock += 1
    row = state.events[0, 0] + 1
    state.events[0, 0] = row
    state.events[row, 0] = slot
    state.events[row, 1] = outcome
    state.events[row, 2] = detail
    when = (int(state.steps) & MAX_STEPS_AGO) << 8 | int(state.last_type) << 4
    state.trace[int(state.clock) & (TRACE_LENGTH - 1)] = (int(slot) + 1) << 16 | when | int(outcome)


@compiled
def traced_event(state: AgentState, age: int) -> tuple[int, int, int, int]:
    """The steps since an event, its action's type, its slot and its outcome. The last is age 0."""
    word = int(state.trace[(int(state.clock) - age) & (TRACE_LENGTH - 1)])
    steps_ago = (int(state.steps) - (word >> 8)) & MAX_STEPS_AGO
    return steps_ago, word >> 4 & 15, (word >> 16) - 1, word & 15


@compiled
def note_need(state: AgentState, slot: int, place: int, kind: int) -> None:
    _touch(state, slot)
    _enliven(state, kind)
    state.needs[slot, place] = kind
    state.needs_seen[slot] = max(state.needs_seen[slot], place + 1)
    informant = state.informant[state.gives[slot]]
    if informant == NONE or not state.needs_complete[informant]:
        state.informant[state.gives[slot]] = slot


@compiled
def note_all_needs_known(state: AgentState, slot: int) -> None:
    """Follows a `note_need` for each of them, as after a check or a call that succeeded."""
    _touch(state, slot)
    state.needs_complete[slot] = 1
    state.informant[state.gives[slot]] = slot


@compiled
def note_check(state: AgentState, slot: int) -> None:
    note_event(state, slot, Outcome.DONE.value, NONE)
    state.checked[slot] = 1
    state.refused[slot] = 0


@compiled
def note_call(state: AgentState, slot: int, outcome: int, missing: int) -> None:
    note_event(state, slot, outcome, missing)
    _touch(state, slot)
    kind = state.gives[slot]
    if outcome == Outcome.DELIVERED:
        _note_delivery(state, slot)
    elif outcome == Outcome.UNAVAILABLE:
        state.down[slot] = 1
        state.failed_at[slot] = 0
    elif outcome == Outcome.MISSING_INPUT or outcome == Outcome.BAD_ARGUMENTS:
        state.refused[slot] = outcome
        state.refusals += 1
    elif outcome != Outcome.REPEATED_EFFECT:
        state.failed_at[slot] = state.clock
        state.refused[slot] = 0
        if outcome == Outcome.TIMEOUT:
            state.may_have_landed[kind] |= state.effect[slot]
        elif outcome == Outcome.RATE_LIMITED:
            state.throttled_until[slot] = state.steps + THROTTLE_STEPS
        elif outcome == Outcome.CREDENTIALS_EXPIRED:
            state.expired_at[slot] = state.clock
        else:
            _note_crash(state)


@compiled
def _note_delivery(state: AgentState, slot: int) -> None:
    kind = state.gives[slot]
    for place in range(state.needs_seen[slot]):
        state.fed[kind, place] = state.serial[state.needs[slot, place]] & _SERIAL_BITS
    _hold(state, kind, slot, state.clock, UNKNOWN)
    state.may_have_landed[kind] = 0
    state.refused[slot] = 0
    state.throttled_until[slot] = 0
    for index in range(state.touched_count):
        other = state.touched[index]
        state.failed_at[other] *= state.gives[other] != kind
    _tick_off(state, kind)


@compiled
def _hold(state: AgentState, kind: int, maker: int, serial: int, verdict: int) -> None:
    state.held[kind] = 1
    state.maker[kind] = maker
    state.serial[kind] = serial
    state.verdict[kind] = verdict
    state.suspect[kind] = 0
    state.judged[kind] = 0
    appraise(state, kind)


@compiled
def _tick_off(state: AgentState, kind: int) -> None:
    """Any tool of the right kind does a step, and passes over repeats that come before it."""
    passed = 0
    for step in range(state.plan_length):
        if not state.plan_done >> step & 1:
            planned = state.gives[state.plan_slot[step]]
            if planned == kind:
                state.plan_done |= passed | 1 << step
                return
            if state.serial[planned]:
                passed |= 1 << step


@compiled
def _note_crash(state: AgentState) -> None:
    for kind in range(FIRST_KIND, FIRST_KIND + state.tools):
        if state.held[kind] and not state.effect[state.maker[kind]]:
            state.held[kind] = 0


@compiled
def note_verdict(state: AgentState, slot: int, is_right: bool) -> None:
    note_event(state, slot, Outcome.VALID.value if is_right else Outcome.INVALID.value, NONE)
    kind = state.gives[slot]
    state.verdict[kind] = RIGHT if is_right else WRONG
    if not is_right:
        state.wrongs += 1
        suspect_ancestors(state, kind)
    settle(state)


@compiled
def note_renewal(state: AgentState, slot: int) -> None:
    note_event(state, slot, Outcome.DONE.value, NONE)
    state.expired_at[slot] = 0


@compiled
def note_checkpoint(state: AgentState) -> None:
    note_event(state, NONE, Outcome.DONE.value, NONE)
    for kind in range(FIRST_KIND, FIRST_KIND + state.tools):
        if state.held[kind] and not state.effect[state.maker[kind]]:
            state.saved_serial[kind] = state.serial[kind]
            state.saved_maker[kind] = state.maker[kind]
            state.saved_verdict[kind] = state.verdict[kind]


@compiled
def note_restore(state: AgentState) -> None:
    """Brings back what was lost, and leaves what has been made since."""
    note_event(state, NONE, Outcome.DONE.value, NONE)
    for kind in range(FIRST_KIND, FIRST_KIND + state.tools):
        serial = state.saved_serial[kind]
        if serial and not state.held[kind]:
            state.held[kind] = 1
            if serial != state.serial[kind]:
                for place in range(MAX_NEEDS):
                    state.fed[kind, place] = NONE
                _hold(state, kind, state.saved_maker[kind], serial, state.saved_verdict[kind])
