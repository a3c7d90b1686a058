"""The fewest calls that make the goal right, and fault draws under which they fit the budget."""

from workflowbench.simulator.kernel.codes import NO_FAULT, Fault
from workflowbench.simulator.kernel.draws import combine, fault_at, is_down
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import NONE, World

MAX_REDRAWS = 20_000

# A built-in flaw miswires at most this many steps, and each then takes a check to put right.
REWIRING_STEPS = 3


@compiled
def attempts_needed(world: World, slot: int) -> int:
    """Attempts until a right output, counted no further than just past the budget."""
    attempts = 1
    while attempts <= world.budget and fault_at(world, slot, attempts - 1) != NO_FAULT:
        attempts += 1
    return attempts


@compiled
def best_tool(world: World, stage: int) -> int:
    """The stage's tool that needs the fewest attempts; ties go by name, never by slot."""
    planned = int(world.planned[stage])
    if not world.replaceable[planned]:
        return planned
    best, fewest = NONE, 0
    for slot in range(world.tools):
        if world.stage[slot] == stage and not is_down(world, slot):
            attempts = attempts_needed(world, slot)
            tied = attempts == fewest and world.name_key[slot] < world.name_key[best]
            if best == NONE or attempts < fewest or tied:
                best, fewest = slot, attempts
    return best


@compiled
def _route_fits(world: World) -> bool:
    """Count the route's calls, and its steps with those that renew, save, restore and finish."""
    calls = 0
    steps = 1 + min(REWIRING_STEPS, world.stages, world.budget - world.stages - 1)
    has_work = has_unsaved = False
    for stage in range(world.stages):
        slot = best_tool(world, stage)
        if slot == NONE:
            return False
        for attempt in range(world.budget):
            fault = fault_at(world, slot, attempt)
            calls += 1
            if fault == NO_FAULT:
                break
            if fault == Fault.CREDENTIALS_EXPIRED:
                steps += 1
            elif fault == Fault.CRASHED:
                steps += int(has_unsaved) + int(has_work)
                has_unsaved = False
        if not world.effect[slot]:
            has_work = has_unsaved = True
    world.oracle_calls = calls
    return bool(steps + calls <= world.budget)


@compiled
def draw_fault_seed(world: World, seed_key: int, trial: int) -> bool:
    """Redraw the trial's faults until the episode can be won. Return False if it never can."""
    key = combine(combine(seed_key, world.task_key), trial)
    for redraws in range(MAX_REDRAWS):
        world.fault_seed = combine(key, redraws)
        world.redraws = redraws
        if _route_fits(world):
            return True
    return False


@compiled
def faults_in_store(world: World) -> int:
    """Return a bit for each fault that is drawn for the clean plan's tools, for any agent."""
    faults = 0
    for stage in range(world.stages):
        slot = world.planned[stage]
        if is_down(world, slot):
            faults |= 1 << Fault.UNAVAILABLE.value
        else:
            for attempt in range(attempts_needed(world, slot) - 1):
                faults |= 1 << fault_at(world, slot, attempt)
    return faults
