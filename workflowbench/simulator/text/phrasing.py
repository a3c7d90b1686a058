"""A discrete agent's action as the call that does the same."""

from workflowbench.simulator.kernel.codes import ActionType, action_parts
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.text.calls import Call
from workflowbench.simulator.text.functions import call_of
from workflowbench.workflows.plan import step_for


def call_for(simulation: Simulation, action: int) -> Call:
    """It has the plan's arguments where the discrete action would, and else the right ones.

    Those come from the task, so this makes demonstrations; it is no fair player.
    """
    task = simulation.task
    action_type, slot = action_parts(int(action), simulation.packed.width)
    if slot is None:
        return Call(action_type.name.lower())
    tool = task.toolbox[slot]
    if action_type != ActionType.INVOKE_TOOL:
        return Call(action_type.name.lower(), {"tool": tool.name})
    if (planned := simulation.wiring(slot)) is not None:
        return call_of(tool, simulation.plan.steps[planned])
    stage = task.stages.get(tool.capability)
    asked = {} if stage is None else task.plan.steps[stage].arguments
    return call_of(tool, step_for(tool, {**task.values, **asked}))
