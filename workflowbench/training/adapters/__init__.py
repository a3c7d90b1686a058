"""WorkflowBench's rewards and episodes, in the forms that other trainers take."""

from workflowbench.training.adapters.rewards import compute_score, program_reward, program_rows
from workflowbench.training.adapters.text import TextRollouts, export_chats

__all__ = ["TextRollouts", "compute_score", "export_chats", "program_reward", "program_rows"]
