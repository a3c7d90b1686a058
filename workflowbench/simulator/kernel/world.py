"""The hidden state of an episode, which turns a call into an outcome."""

from workflowbench.simulator.kernel.codes import NO_FAULT, Arguments, Fault, Outcome
from workflowbench.simulator.kernel.draws import fault_at, is_down, lands
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import FIRST_KIND, NONE, NOTHING, RIGHT, WRONG, World


@compiled
def first_missing(world: World, slot: int) -> int:
    """The place among the tool's needs of the first that is not there."""
    for place in range(world.need_count[slot]):
        if world.held[world.needs[slot, place]] == NOTHING:
            return place
    return NONE


@compiled
def call(world: World, slot: int, arguments: int, missing: int, is_retry: bool) -> int:
    """Call a tool. Only a call that reaches it uses an attempt, so flaws never shift draws."""
    world.calls += 1
    if is_down(world, slot):
        return Outcome.UNAVAILABLE.value
    if missing != NONE:
        return Outcome.MISSING_INPUT.value
    if arguments == Arguments.MALFORMED:
        return Outcome.BAD_ARGUMENTS.value
    attempt = int(world.attempts[slot])
    world.attempts[slot] += 1
    world.last_arguments[slot] = arguments
    fault = fault_at(world, slot, attempt)
    quality = WRONG if fault == Fault.CORRUPTED else _quality(world, slot, arguments)
    kind = world.gives[slot]
    if world.effect[slot]:
        if fault == NO_FAULT or (fault == Fault.TIMEOUT and lands(world, slot, attempt)):
            if world.effected[kind] == NOTHING:
                world.effected[kind] = quality
                world.effected_by[kind] = slot
            elif not (is_retry and world.effected_by[kind] == slot):
                return Outcome.REPEATED_EFFECT.value
        quality = world.effected[kind]
    if fault == Fault.CRASHED:
        _lose_work(world)
    if fault != NO_FAULT and fault != Fault.CORRUPTED:
        return fault
    _deliver(world, slot, quality)
    return Outcome.DELIVERED.value


@compiled
def _quality(world: World, slot: int, arguments: int) -> int:
    if world.stage[slot] == NONE or arguments != Arguments.RIGHT:
        return WRONG
    for place in range(world.need_count[slot]):
        if world.held[world.needs[slot, place]] != RIGHT:
            return WRONG
    return RIGHT


@compiled
def _deliver(world: World, slot: int, quality: int) -> None:
    kind = world.gives[slot]
    world.held[kind] = quality
    world.lasting[kind] = world.effect[slot]
    if quality == RIGHT and not world.stages_done >> int(world.stage[slot]) & 1:
        world.stages_done |= 1 << int(world.stage[slot])
        world.stage_total += 1


@compiled
def _lose_work(world: World) -> None:
    for kind in range(FIRST_KIND, FIRST_KIND + world.tools):
        if not world.lasting[kind]:
            world.held[kind] = NOTHING


@compiled
def save(world: World) -> None:
    for kind in range(FIRST_KIND, FIRST_KIND + world.tools):
        if world.held[kind] != NOTHING and not world.lasting[kind]:
            world.saved[kind] = world.held[kind]


@compiled
def restore(world: World) -> None:
    for kind in range(FIRST_KIND, FIRST_KIND + world.tools):
        if world.held[kind] == NOTHING:
            world.held[kind] = world.saved[kind]


@compiled
def goals_are_right(world: World) -> bool:
    for kind in range(FIRST_KIND, FIRST_KIND + world.tools):
        if world.goal[kind] and world.held[kind] != RIGHT:
            return False
    return True
