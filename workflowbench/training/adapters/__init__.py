"""WorkflowBench's rewards and episodes, in the forms that other trainers take."""

from workflowbench.training.adapters.chats import export_chats
from workflowbench.training.adapters.rewards import compute_score, program_reward, program_rows
from workflowbench.training.adapters.text_rollouts import TextRollouts

__all__ = ["TextRollouts", "compute_score", "export_chats", "program_reward", "program_rows"]
