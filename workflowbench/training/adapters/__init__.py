"""WorkflowBench's rewards and episodes, in the forms that other trainers take."""

from workflowbench.training.adapters.chats import export_chats
from workflowbench.training.adapters.rewards import compute_score, program_reward, program_rows
from workflowbench.training.adapters.text_rollouts import TextRollouts
from workflowbench.training.adapters.tool_environment import ToolEnvironment, episode_rows

__all__ = [
    "TextRollouts",
    "ToolEnvironment",
    "compute_score",
    "episode_rows",
    "export_chats",
    "program_reward",
    "program_rows",
]
