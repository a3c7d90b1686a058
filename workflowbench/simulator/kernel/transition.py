"""The one transition function: the only code that touches both halves of an episode."""

from workflowbench.simulator.kernel import agent_state as notes
from workflowbench.simulator.kernel.codes import LAST_ERROR, SLOT_ACTIONS, ActionType, Outcome
from workflowbench.simulator.kernel.derived_state import refresh
from workflowbench.simulator.kernel.encoding import describe_tools
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import (
    DEPARTED,
    FOLLOWED,
    NONE,
    RIGHT,
    UNREACHED,
    Array,
    Record,
    World,
)
from workflowbench.simulator.kernel.oracle import draw_luck
from workflowbench.simulator.kernel.world import call, first_missing, goals_are_right, restore, save
from workflowbench.workflows.task import Arguments

FROM_PLAN = -1  # in place of a state of arguments: the agent wrote none

_STAGE, _STEP, _ERROR, _QUALITY, _SUCCESS = range(5)


@compiled
def begin(
    world: World, record: Record, steps: Array, start: int, length: int, seed_key: int, trial: int
) -> bool:
    """Start an episode on fresh copies of a task's halves. False if no luck makes it winnable."""
    for index in range(length):
        world.plan_arguments[index] = steps[start + index].arguments
    notes.note_plan(record, steps, start, length)
    describe_tools(record)
    refresh(record)
    return draw_luck(world, seed_key, trial)


@compiled
def advance(world: World, record: Record, action: int, arguments: int) -> float:
    """Take one action and return its reward."""
    if action < SLOT_ACTIONS * record.width:
        action_type, slot = action // int(record.width), action % int(record.width)
    else:
        action_type, slot = action - SLOT_ACTIONS * (int(record.width) - 1), NONE
    stages_before = world.stage_total
    notes.begin_step(record, action_type)
    if record.mask[action]:
        _note_reaction(world, record, action_type, slot)
        _act(world, record, action_type, slot, arguments)
    else:
        notes.note_event(record, slot, Outcome.NOT_ALLOWED.value, NONE)
    if record.steps >= world.budget:
        world.ended = 1
    refresh(record)
    reward = world.pay[_STEP] + world.pay[_STAGE] * (world.stage_total - stages_before)
    for event in range(1, record.events[0, 0] + 1):
        if record.events[event, 1] <= LAST_ERROR:
            reward += world.pay[_ERROR]
    if world.success:
        reward += world.pay[_SUCCESS] + world.pay[_QUALITY] * world.oracle_calls / world.calls
    return float(reward)


@compiled
def _act(world: World, record: Record, action_type: int, slot: int, arguments: int) -> None:
    if action_type == ActionType.INVOKE_TOOL:
        _call(world, record, slot, arguments, first_missing(world, slot), False)
    elif action_type == ActionType.VALIDATE_OUTPUT:
        notes.note_verdict(record, slot, world.held[world.gives[slot]] == RIGHT)
    elif action_type == ActionType.CHECK_DEPENDENCIES:
        _reveal_needs(world, record, slot)
        notes.note_check(record, slot)
    elif action_type == ActionType.RETRY_TOOL:
        slot = int(record.retry_slot)
        repeated = int(world.last_arguments[slot])
        _call(world, record, slot, repeated, first_missing(world, slot), True)
    elif action_type == ActionType.RECOVER_ERROR:
        notes.note_renewal(record, int(record.recover_slot))
    elif action_type == ActionType.CREATE_CHECKPOINT:
        save(world)
        notes.note_checkpoint(record)
    elif action_type == ActionType.RESTORE_CHECKPOINT:
        restore(world)
        notes.note_restore(record)
    elif action_type == ActionType.PARALLEL_EXECUTE:
        _run_batch(world, record)
    elif action_type == ActionType.CONDITIONAL_BRANCH:
        slot = int(record.plan_slot[record.next_step])
        outcome = _call(world, record, slot, FROM_PLAN, first_missing(world, slot), False)
        if outcome != Outcome.DELIVERED and not world.ended:
            slot = int(record.neighbour[slot])
            _call(world, record, slot, FROM_PLAN, first_missing(world, slot), False)
    else:
        notes.note_event(record, NONE, Outcome.DONE.value, NONE)
        world.ended = 1
        world.success = goals_are_right(world)


@compiled
def _call(
    world: World, record: Record, slot: int, arguments: int, missing: int, is_retry: bool
) -> int:
    if arguments == FROM_PLAN:
        step = wiring_step(record, slot)
        arguments = Arguments.RIGHT.value if step == NONE else int(world.plan_arguments[step])
    outcome = call(world, slot, arguments, missing, is_retry)
    if outcome == Outcome.DELIVERED:
        _reveal_needs(world, record, slot)
    elif outcome == Outcome.MISSING_INPUT:
        notes.note_need(record, slot, missing, int(world.needs[slot, missing]))
    elif outcome == Outcome.REPEATED_EFFECT:
        world.ended = 1
    notes.note_call(record, slot, outcome, missing if outcome == Outcome.MISSING_INPUT else NONE)
    return outcome


@compiled
def wiring_step(record: Record, slot: int) -> int:
    """The step of the plan that a call takes its arguments from; NONE if from the schema."""
    found = NONE
    if not record.checked[slot]:
        for step in range(record.plan_length):
            if record.plan_slot[step] == slot:
                found = step
                if not record.plan_done >> step & 1:
                    break
    return found


@compiled
def _reveal_needs(world: World, record: Record, slot: int) -> None:
    for place in range(world.need_count[slot]):
        notes.note_need(record, slot, place, int(world.needs[slot, place]))
    notes.note_all_needs_known(record, slot)


@compiled
def _run_batch(world: World, record: Record) -> None:
    """No call can use another's output, and a crash takes the calls after it down too."""
    for step in range(record.plan_length):
        if record.batch >> step & 1:
            world.missing[step] = first_missing(world, int(record.plan_slot[step]))
    for step in range(record.plan_length):
        if record.batch >> step & 1:
            slot, missing = int(record.plan_slot[step]), int(world.missing[step])
            outcome = _call(world, record, slot, FROM_PLAN, missing, False)
            if outcome == Outcome.CRASHED or world.ended:
                return


@compiled
def _note_reaction(world: World, record: Record, action_type: int, slot: int) -> None:
    """Keep the agent's first decision at each step of the plan, for the figure on detection."""
    place = record.plan_length if record.next_step == NONE else record.next_step
    reaction = UNREACHED
    if action_type == ActionType.INVOKE_TOOL:
        follows = record.next_step != NONE and record.plan_slot[place] == slot
        reaction = FOLLOWED if follows else DEPARTED
    elif action_type == ActionType.CHECK_DEPENDENCIES:
        reaction = DEPARTED
    elif action_type == ActionType.CONDITIONAL_BRANCH:
        reaction = FOLLOWED
    elif action_type == ActionType.FINISH:
        reaction = FOLLOWED if record.next_step == NONE else DEPARTED
    elif action_type == ActionType.PARALLEL_EXECUTE:
        for step in range(record.plan_length):
            if record.batch >> step & 1 and world.reactions[step] == UNREACHED:
                world.reactions[step] = FOLLOWED
    elif action_type == ActionType.VALIDATE_OUTPUT and not record.plan_validates[world.gives[slot]]:
        for step in range(record.plan_length):
            if record.gives[record.plan_slot[step]] == record.gives[slot]:
                world.extra_checks |= 1 << step
    if world.reactions[place] == UNREACHED:
        world.reactions[place] = reaction
