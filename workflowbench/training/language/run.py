"""The parts of a training run that every stage uses."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.language.grading import Grader
from workflowbench.training.language.processes import Processes
from workflowbench.training.language.prompts import Prompts
from workflowbench.training.language.task import LanguageTask


@dataclass(frozen=True)
class Run:
    config: LanguageConfig
    folder: Path
    processes: Processes
    task: LanguageTask
    prompts: Prompts
    grader: Grader
    samples_that_fit: int
    on_step: Callable[[int, int], None] | None
