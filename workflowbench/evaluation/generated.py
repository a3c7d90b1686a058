"""A planner's plans as a condition: `generated`, or `generated:PLANNER`."""

from workflowbench.agents.planners import TRAINED, generated_plans
from workflowbench.simulator.tasks.packed_tasks import PackedTasks, pack_tasks
from workflowbench.workflows.flaw_registry import GENERATED, Condition
from workflowbench.workflows.source import TaskSource, load_tasks


def pack_generated_plans(source: TaskSource, condition: str) -> PackedTasks:
    """Each task's toolbox is changed to hold its plan's tools, so it pairs with no other bank."""
    planner = TRAINED if condition == GENERATED else condition.partition(":")[2]
    planned = generated_plans(planner, load_tasks(source))
    plans = {task.id: plan for task, plan in planned}
    tasks = [task for task, _ in planned]
    return pack_tasks(
        tasks, [Condition(condition)], source.toolbox_size, lambda task, _: plans[task.id]
    )
