"""Ways to play a `Simulation` in tests."""

import functools
from random import Random

from workflowbench import ActionType, Outcome, load_suite
from workflowbench.simulator.kernel.codes import NO_FAULT, Fault, action_index
from workflowbench.simulator.kernel.draws import fault_at
from workflowbench.simulator.kernel.oracle import best_tool


@functools.cache
def base_tasks(suite="smoke"):
    return load_suite(suite).base_tasks()


def take(simulation, kind, slot=0):
    """Take an action, and return the outcome of its last event."""
    simulation.step(action_index(kind, simulation.packed.width, slot))
    count = simulation.agent_state["events"][0, 0]
    return Outcome(simulation.agent_state["events"][count, 1])


def play_oracle(simulation):
    """Play the route that the oracle counts, with sight of the world and its draws."""
    world = simulation.world
    has_work = has_unsaved = False  # of finished stages: a corrupted output is not worth a step
    for stage in range(world["stages"]):
        slot = best_tool(world, stage)
        step = simulation.wiring(slot)
        if step is not None and world["plan_arguments"][step]:
            take(simulation, ActionType.CHECK_DEPENDENCIES, slot)
        kind, fault = ActionType.INVOKE_TOOL, None
        while fault != NO_FAULT:
            fault = fault_at(world, slot, int(world["attempts"][slot]))
            if fault == Fault.CRASHED and has_unsaved:
                take(simulation, ActionType.CREATE_CHECKPOINT)
                has_unsaved = False
            take(simulation, kind, slot)
            if fault == Fault.CRASHED and has_work:
                take(simulation, ActionType.RESTORE_CHECKPOINT)
            if fault == Fault.CREDENTIALS_EXPIRED:
                take(simulation, ActionType.RECOVER_ERROR)
            kind = ActionType.INVOKE_TOOL if fault == Fault.CORRUPTED else ActionType.RETRY_TOOL
        if not world["effect"][slot]:
            has_work = has_unsaved = True
    take(simulation, ActionType.FINISH)


class Restless:
    """Mostly does as `agent`, and else anything at all, masked or not."""

    def __init__(self, agent, seed, whim=0.2):
        self.agent, self.chance, self.whim = agent, Random(seed), whim

    def act(self, observation, mask):
        draw = self.chance.random()
        if draw < self.whim / 4:
            return self.chance.randrange(len(mask))
        if draw < self.whim:
            return int(self.chance.choice(mask.nonzero()[0]))
        return self.agent.act(observation, mask)
