"""The one transition function: the only code that touches both the world and the agent state."""

from workflowbench.simulator.kernel import agent_state as notes
from workflowbench.simulator.kernel.codes import (
    LAST_ERROR,
    SLOT_ACTIONS,
    ActionType,
    Arguments,
    Outcome,
)
from workflowbench.simulator.kernel.derived_state import refresh
from workflowbench.simulator.kernel.encoding import describe_tools
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import (
    DEPARTED,
    FOLLOWED,
    NONE,
    RIGHT,
    UNREACHED,
    AgentState,
    Array,
    World,
)
from workflowbench.simulator.kernel.oracle import draw_fault_seed
from workflowbench.simulator.kernel.world import call, first_missing, goals_are_right, restore, save

FROM_PLAN = -1  # in place of a state of arguments: the agent wrote none

_STAGE, _STEP, _ERROR, _QUALITY, _SUCCESS = range(5)


@compiled
def begin(
    world: World,
    state: AgentState,
    steps: Array,
    start: int,
    length: int,
    seed_key: int,
    trial: int,
) -> bool:
    """Start an episode on a fresh world and agent state. Return False if it cannot be won."""
    for index in range(length):
        world.plan_arguments[index] = steps[start + index].arguments
    notes.note_plan(state, steps, start, length)
    describe_tools(state)
    refresh(state)
    return draw_fault_seed(world, seed_key, trial)


@compiled
def advance(world: World, state: AgentState, action: int, arguments: int) -> float:
    """Take one action and return its reward."""
    if action < SLOT_ACTIONS * state.width:
        action_type, slot = action // int(state.width), action % int(state.width)
    else:
        action_type, slot = action - SLOT_ACTIONS * (int(state.width) - 1), NONE
    stages_before = world.stage_total
    notes.begin_step(state, action_type)
    if state.mask[action]:
        _note_reaction(world, state, action_type, slot)
        _act(world, state, action_type, slot, arguments)
    else:
        notes.note_event(state, slot, Outcome.NOT_ALLOWED.value, NONE)
    if state.steps >= world.budget:
        world.ended = 1
    refresh(state)
    reward = world.reward_weights[_STEP] + world.reward_weights[_STAGE] * (
        world.stage_total - stages_before
    )
    for event in range(1, state.events[0, 0] + 1):
        if state.events[event, 1] <= LAST_ERROR:
            reward += world.reward_weights[_ERROR]
    if world.success:
        reward += (
            world.reward_weights[_SUCCESS]
            + world.reward_weights[_QUALITY] * world.oracle_calls / world.calls
        )
    return float(reward)


@compiled
def _act(world: World, state: AgentState, action_type: int, slot: int, arguments: int) -> None:
    if action_type == ActionType.INVOKE_TOOL:
        _call(world, state, slot, arguments, first_missing(world, slot), False)
    elif action_type == ActionType.VALIDATE_OUTPUT:
        notes.note_verdict(state, slot, world.held[world.gives[slot]] == RIGHT)
    elif action_type == ActionType.CHECK_DEPENDENCIES:
        _reveal_needs(world, state, slot)
        notes.note_check(state, slot)
    elif action_type == ActionType.RETRY_TOOL:
        slot = int(state.retry_slot)
        repeated = int(world.last_arguments[slot])
        _call(world, state, slot, repeated, first_missing(world, slot), True)
    elif action_type == ActionType.RECOVER_ERROR:
        notes.note_renewal(state, int(state.recover_slot))
    elif action_type == ActionType.CREATE_CHECKPOINT:
        save(world)
        notes.note_checkpoint(state)
    elif action_type == ActionType.RESTORE_CHECKPOINT:
        restore(world)
        notes.note_restore(state)
    elif action_type == ActionType.PARALLEL_EXECUTE:
        _run_batch(world, state)
    elif action_type == ActionType.CONDITIONAL_BRANCH:
        slot = int(state.plan_slot[state.next_step])
        outcome = _call(world, state, slot, FROM_PLAN, first_missing(world, slot), False)
        if outcome != Outcome.DELIVERED and not world.ended:
            slot = int(state.neighbour[slot])
            _call(world, state, slot, FROM_PLAN, first_missing(world, slot), False)
    else:
        notes.note_event(state, NONE, Outcome.DONE.value, NONE)
        world.ended = 1
        world.success = goals_are_right(world)


@compiled
def _call(
    world: World, state: AgentState, slot: int, arguments: int, missing: int, is_retry: bool
) -> int:
    if arguments == FROM_PLAN:
        step = wiring_step(state, slot)
        arguments = Arguments.RIGHT.value if step == NONE else int(world.plan_arguments[step])
    outcome = call(world, slot, arguments, missing, is_retry)
    if outcome == Outcome.DELIVERED:
        _reveal_needs(world, state, slot)
    elif outcome == Outcome.MISSING_INPUT:
        notes.note_need(state, slot, missing, int(world.needs[slot, missing]))
    elif outcome == Outcome.REPEATED_EFFECT:
        world.ended = 1
    notes.note_call(state, slot, outcome, missing if outcome == Outcome.MISSING_INPUT else NONE)
    return outcome


@compiled
def wiring_step(state: AgentState, slot: int) -> int:
    """The step of the plan that a call takes its arguments from; NONE if from the schema."""
    found = NONE
    if not state.checked[slot]:
        for step in range(state.plan_length):
            if state.plan_slot[step] == slot:
                found = step
                if not state.plan_done >> step & 1:
                    break
    return found


@compiled
def _reveal_needs(world: World, state: AgentState, slot: int) -> None:
    for place in range(world.need_count[slot]):
        notes.note_need(state, slot, place, int(world.needs[slot, place]))
    notes.note_all_needs_known(state, slot)


@compiled
def _run_batch(world: World, state: AgentState) -> None:
    """No call can use another's output, and a crash takes the calls after it down too."""
    for step in range(state.plan_length):
        if state.batch >> step & 1:
            world.missing[step] = first_missing(world, int(state.plan_slot[step]))
    for step in range(state.plan_length):
        if state.batch >> step & 1:
            slot, missing = int(state.plan_slot[step]), int(world.missing[step])
            outcome = _call(world, state, slot, FROM_PLAN, missing, False)
            if outcome == Outcome.CRASHED or world.ended:
                return


@compiled
def _note_reaction(world: World, state: AgentState, action_type: int, slot: int) -> None:
    """Keep the agent's first decision at each step of the plan, for the figure on detection."""
    place = state.plan_length if state.next_step == NONE else state.next_step
    reaction = UNREACHED
    if action_type == ActionType.INVOKE_TOOL:
        follows = state.next_step != NONE and state.plan_slot[place] == slot
        reaction = FOLLOWED if follows else DEPARTED
    elif action_type == ActionType.CHECK_DEPENDENCIES:
        reaction = DEPARTED
    elif action_type == ActionType.CONDITIONAL_BRANCH:
        reaction = FOLLOWED
    elif action_type == ActionType.FINISH:
        reaction = FOLLOWED if state.next_step == NONE else DEPARTED
    elif action_type == ActionType.PARALLEL_EXECUTE:
        for step in range(state.plan_length):
            if state.batch >> step & 1 and world.reactions[step] == UNREACHED:
                world.reactions[step] = FOLLOWED
    elif action_type == ActionType.VALIDATE_OUTPUT and not state.plan_validates[world.gives[slot]]:
        for step in range(state.plan_length):
            if state.gives[state.plan_slot[step]] == state.gives[slot]:
                world.extra_checks |= 1 << step
    if world.reactions[place] == UNREACHED:
        world.reactions[place] = reaction
