"""Measure how much an agent loses when its plan is wrong and its tools fail.

Importing this package registers the Gymnasium environments and loads nothing heavy.
"""

import gymnasium

__version__ = "0.1.0"

gymnasium.register(
    "WorkflowBench-v0",
    entry_point="workflowbench.envs.workflow:WorkflowEnv",
    vector_entry_point="workflowbench.envs.batch:WorkflowBatchEnv",
)
gymnasium.register("WorkflowBench-Plan-v0", "workflowbench.envs.plan:PlanEnv")
gymnasium.register("WorkflowBench-Text-v0", "workflowbench.envs.text:TextEnv")
gymnasium.register("WorkflowBench-Program-v0", "workflowbench.envs.program:ProgramEnv")
gymnasium.register("WorkflowBench-Repair-v0", "workflowbench.envs.repair:RepairEnv")
