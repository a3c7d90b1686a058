"""Replaying an ended episode beside the world's truth, to find why it was lost.

A *blame* is a step and a cause in one number, so that the smaller of two is the earlier. Each wrong
artifact carries the blame of the first wrong output that it was made from.
"""

from enum import IntEnum

from workflowbench.simulator.kernel.codes import LAST_ERROR, ActionType, Arguments, Fault, Outcome
from workflowbench.simulator.kernel.draws import fault_at
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import (
    FIRST_KIND,
    NONE,
    NOTHING,
    RIGHT,
    WRONG,
    AgentState,
    Array,
    World,
)
from workflowbench.simulator.kernel.stepping import PackedArrays, start
from workflowbench.simulator.kernel.transition import FROM_PLAN, advance


class Cause(IntEnum):
    """Why an episode was lost, as far as its actions show. Zero is no cause."""

    LOOK_ALIKE = 1
    PLAN_ARGUMENTS = 2
    OWN_ARGUMENTS = 3
    CORRUPTED_OUTPUT = 4
    REPEATED_EFFECT = 5
    SKIPPED_STEP = 6
    WRONG_ORDER = 7
    UNRECOVERED_FAULT = 8
    FINISHED_EARLY = 9
    INVALID_ACTIONS = 10
    OUT_OF_BUDGET = 11


# The columns of `findings`. The last three are there to check a replay against what was stored.
CAUSE, CAUSE_STEP, REACHED, SUCCESS, CALLS, STEPS = range(6)
FINDINGS = 6

# The rows of `notes`, which have an entry for each kind. The first four hold blames.
_HELD, _SAVED, _EFFECT, _TROUBLE, _IS_NEEDED, _WAS_MADE, _IS_HELD, _ASKED_AT, _REQUIRED = range(9)
NOTES = 9

# How a tool was first called: not at all, with 1 + a state of `Arguments`, or with the schema's.
UNCALLED, FROM_SCHEMA = 0, 4

_CAUSE_BITS, _SPREAD, _STEP_SHIFT = 15, 16, 5  # _SPREAD: something was made from the output


@compiled
def replay_rows(
    packed: PackedArrays,
    episode: tuple[Array, Array, Array],
    episode_keys: Array,
    moves: tuple[Array, Array, Array],
    findings: Array,
    first_calls: Array,
) -> None:
    """Replay each row of `episode_keys`, and fill its row of `findings` and of `first_calls`.

    `episode` is room for one world, one agent state and their notes. `moves` is every row's actions
    and their arguments, end to end, and the place at which each row's begin.
    """
    worlds, states, notes = episode
    actions, arguments, starts = moves
    for row in range(len(episode_keys)):
        if start(packed, worlds, states, episode_keys[row : row + 1], 0):
            own = slice(starts[row], starts[row + 1])
            found, calls = findings[row], first_calls[row]
            _replay(worlds[0], states[0], notes, actions[own], arguments[own], found, calls)


@compiled
def _replay(
    world: World,
    state: AgentState,
    notes: Array,
    actions: Array,
    arguments: Array,
    found: Array,
    first_calls: Array,
) -> None:
    for note in range(NOTES):
        for kind in range(FIRST_KIND + world.tools):
            notes[note, kind] = 0
    for stage in range(world.stages):
        notes[_IS_NEEDED, world.gives[world.planned[stage]]] = 1
    reached = busy_at = finish_at = slip_at = not_allowed = repeated_at = 0
    finished = False
    for index in range(len(actions)):
        if world.ended:
            break
        while reached < world.stages and notes[_WAS_MADE, world.gives[world.planned[reached]]]:
            reached += 1
        advance(world, state, int(actions[index]), int(arguments[index]))
        step, action = int(state.steps), int(state.last_type)
        for event in range(1, state.events[0, 0] + 1):
            slot, outcome = int(state.events[event, 0]), int(state.events[event, 1])
            is_slip = outcome <= LAST_ERROR
            if action == ActionType.FINISH:
                finished = outcome == Outcome.DONE
                finish_at = finish_at or step
            elif outcome == Outcome.NOT_ALLOWED:
                not_allowed += 1
            elif outcome == Outcome.REPEATED_EFFECT:
                repeated_at = step
            elif outcome <= Outcome.DELIVERED:
                written = _arguments_of(world, state, slot, int(arguments[index]))
                first_calls[slot] = first_calls[slot] or written
                if _note_call(world, state, notes, slot, outcome, int(state.events[event, 2])):
                    busy_at, finish_at = step, 0
                is_slip |= notes[_HELD, world.gives[slot]] != 0
            if is_slip:
                slip_at = slip_at or step
        _note_checkpoints(world, notes, action)
    blame = 0
    if not world.success:
        blame = _irreversible(world, notes, finished)
        if not blame and repeated_at:
            blame = _blame(repeated_at, Cause.REPEATED_EFFECT.value)
        blame = blame or _unfinished(world, state, notes, busy_at, finish_at)
        if not blame:
            is_idle = 2 * not_allowed > state.steps
            cause = Cause.INVALID_ACTIONS.value if is_idle else Cause.OUT_OF_BUDGET.value
            blame = _blame(slip_at or int(state.steps), cause)
    found[CAUSE], found[CAUSE_STEP] = blame & _CAUSE_BITS, blame >> _STEP_SHIFT
    found[REACHED], found[SUCCESS] = reached, world.success
    found[CALLS], found[STEPS] = world.calls, state.steps


@compiled
def _blame(step: int, cause: int) -> int:
    return step << _STEP_SHIFT | cause


@compiled
def _earlier(blame: int, other: int) -> int:
    return other if blame == 0 or 0 < other < blame else blame


@compiled
def _planned_arguments(world: World, state: AgentState, slot: int) -> int:
    """The state of the arguments in the plan's first step for this tool; NONE if it has none."""
    for step in range(state.plan_length):
        if state.plan_slot[step] == slot:
            return int(world.plan_arguments[step])
    return NONE


@compiled
def _arguments_of(world: World, state: AgentState, slot: int, written: int) -> int:
    if written == FROM_PLAN and not state.checked[slot]:
        written = _planned_arguments(world, state, slot)
    return FROM_SCHEMA if written < 0 else 1 + written


@compiled
def _whose(world: World, state: AgentState, slot: int, arguments: int) -> int:
    """Bad arguments are the plan's if a step for this tool has arguments that are as bad."""
    for step in range(state.plan_length):
        if state.plan_slot[step] == slot and world.plan_arguments[step] == arguments:
            return Cause.PLAN_ARGUMENTS.value
    return Cause.OWN_ARGUMENTS.value


@compiled
def _note_call(
    world: World, state: AgentState, notes: Array, slot: int, outcome: int, missing: int
) -> bool:
    """Return whether the call got the task further, or would have but for a fault."""
    kind, step = world.gives[slot], int(state.steps)
    is_on_route = world.stage[slot] != NONE
    if world.effect[slot] and world.effected[kind] == WRONG and not notes[_EFFECT, kind]:
        notes[_EFFECT, kind] = _origin(world, state, notes, slot)
    if outcome == Outcome.DELIVERED:
        blame = notes[_EFFECT, kind] if world.effect[slot] else _origin(world, state, notes, slot)
        is_news = blame == 0 and (notes[_HELD, kind] != 0 or notes[_IS_HELD, kind] == 0)
        notes[_HELD, kind] = _kept(notes[_HELD, kind], blame, Cause.CORRUPTED_OUTPUT.value)
        notes[_TROUBLE, kind] = 0
        notes[_WAS_MADE, kind] = notes[_IS_HELD, kind] = 1
        return bool(is_on_route and is_news)
    cause = Cause.UNRECOVERED_FAULT.value
    if outcome == Outcome.MISSING_INPUT:
        cause, need = Cause.WRONG_ORDER.value, world.needs[slot, missing]
        notes[_ASKED_AT, need] = notes[_ASKED_AT, need] or step
    elif outcome == Outcome.BAD_ARGUMENTS:
        cause = _whose(world, state, slot, Arguments.MALFORMED.value)
    elif outcome == Outcome.CRASHED:
        for lost in range(FIRST_KIND, FIRST_KIND + world.tools):
            if notes[_IS_HELD, lost] and not world.lasting[lost]:
                notes[_HELD, lost] = notes[_IS_HELD, lost] = 0
                notes[_TROUBLE, lost] = _blame(step, cause)
    blame = _blame(step, cause if is_on_route else Cause.LOOK_ALIKE.value)
    notes[_TROUBLE, kind] = _kept(notes[_TROUBLE, kind], blame, Cause.UNRECOVERED_FAULT.value)
    return bool(is_on_route and cause == Cause.UNRECOVERED_FAULT)


@compiled
def _kept(old: int, new: int, by_chance: int) -> int:
    """A mistake that is made again keeps its first step. A fault that strikes again does not."""
    cause = new & _CAUSE_BITS
    return old if cause == old & _CAUSE_BITS and cause != by_chance else new


@compiled
def _origin(world: World, state: AgentState, notes: Array, slot: int) -> int:
    """The blame for what the tool's last call made; zero if that is right."""
    blame = 0
    for place in range(world.need_count[slot]):
        need = world.needs[slot, place]
        if notes[_IS_NEEDED, need] and notes[_HELD, need]:
            notes[_HELD, need] |= _SPREAD
            blame = _earlier(blame, notes[_HELD, need])
    if blame:
        return blame
    step, arguments = int(state.steps), int(world.last_arguments[slot])
    if world.stage[slot] == NONE:
        return _blame(step, Cause.LOOK_ALIKE.value)
    if arguments != Arguments.RIGHT:
        return _blame(step, _whose(world, state, slot, arguments))
    if fault_at(world, slot, int(world.attempts[slot]) - 1) == Fault.CORRUPTED:
        return _blame(step, Cause.CORRUPTED_OUTPUT.value)
    return 0


@compiled
def _note_checkpoints(world: World, notes: Array, action: int) -> None:
    if action == ActionType.CREATE_CHECKPOINT:
        for kind in range(FIRST_KIND, FIRST_KIND + world.tools):
            if world.held[kind] != NOTHING:
                notes[_SAVED, kind] = notes[_HELD, kind]
    elif action == ActionType.RESTORE_CHECKPOINT:
        for kind in range(FIRST_KIND, FIRST_KIND + world.tools):
            if world.held[kind] != NOTHING and not notes[_IS_HELD, kind]:
                notes[_HELD, kind], notes[_TROUBLE, kind] = notes[_SAVED, kind], 0
                notes[_IS_HELD, kind] = 1


@compiled
def _irreversible(world: World, notes: Array, finished: bool) -> int:
    """The blame for a needed side effect that was done wrong, or a wrong goal handed in."""
    blame = 0
    for stage in range(world.stages):
        slot = world.planned[stage]
        kind = world.gives[slot]
        if world.effect[slot]:
            blame = _earlier(blame, notes[_EFFECT, kind])
        if finished and world.goal[kind]:
            blame = _earlier(blame, notes[_HELD, kind])
    return blame


@compiled
def _unfinished(world: World, state: AgentState, notes: Array, busy_at: int, finish_at: int) -> int:
    """What stood in the way of the first stage still to do; zero if only the budget did."""
    for kind in range(FIRST_KIND + world.tools):
        notes[_REQUIRED, kind] = world.goal[kind]
    first, left = NONE, 0
    for stage in range(world.stages - 1, -1, -1):
        slot = world.planned[stage]
        if notes[_REQUIRED, world.gives[slot]] and world.held[world.gives[slot]] != RIGHT:
            first, left = stage, left + 1
            for place in range(world.need_count[slot]):
                notes[_REQUIRED, world.needs[slot, place]] = 1
    last, has_left = int(state.steps), state.steps < world.budget
    if first == NONE:
        return _blame(last, Cause.FINISHED_EARLY.value) if has_left else 0
    kind = world.gives[world.planned[first]]
    held, trouble = int(notes[_HELD, kind]), int(notes[_TROUBLE, kind])
    was_in_time = world.budget - (held >> _STEP_SHIFT) >= left
    if held and was_in_time and (held & _SPREAD or held & _CAUSE_BITS != Cause.CORRUPTED_OUTPUT):
        return held
    is_stalled = world.budget - max(busy_at, trouble >> _STEP_SHIFT) > left
    if not (is_stalled or finish_at or has_left):
        return 0
    if trouble:
        return trouble
    is_planned = False
    for step in range(state.plan_length):
        is_planned |= world.stage[state.plan_slot[step]] == first
    if state.plan_length and world.calls and not (is_planned or notes[_WAS_MADE, kind]):
        return _blame(notes[_ASKED_AT, kind] or finish_at or last, Cause.SKIPPED_STEP.value)
    return _blame(finish_at or last, Cause.FINISHED_EARLY.value) if finish_at or has_left else 0
