"""What every stage of a run shares, across the processes that `accelerate launch` started."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Usage
from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.language.prompts import Prompts
from workflowbench.training.tasks.task import LanguageTask

Item = TypeVar("Item")


class Processes:
    """Every process must make the same calls, in the same order."""

    def __init__(self) -> None:
        state = PartialState(cpu=not torch.cuda.is_available())
        self.device = torch.device("cpu") if state.device.type == "cpu" else state.device
        self.count: int = state.num_processes
        self.rank: int = state.process_index
        self.is_main = self.rank == 0

    def share(self, items: Sequence[Item]) -> Sequence[Item]:
        """This process's part. Gathering the parts restores the order."""
        start, end = (len(items) * rank // self.count for rank in (self.rank, self.rank + 1))
        return items[start:end]

    def gather(self, items: Sequence[Item]) -> list[Item]:
        return list(gather_object(list(items)))

    def on_each(self, action: Callable[[], Item]) -> list[Item]:
        """Each process's result. A refusal in one is raised in all, or they would hang."""
        result: Item | WorkflowBenchError
        try:
            result = action()
        except WorkflowBenchError as error:
            if self.count == 1:
                raise
            result = WorkflowBenchError(str(error))
        results = []
        for each in self.gather([result]):
            if isinstance(each, WorkflowBenchError):
                raise each
            results.append(each)
        return results

    def on_main(self, action: Callable[[], Item]) -> Item:
        """Run `action` in the main process, and give its result to all."""
        return self.on_each(lambda: [action()] if self.is_main else [])[0][0]


@dataclass
class LanguageRun:
    """`paid` is the billed usage of all processes, and `paid_before` that before resuming."""

    config: LanguageConfig
    folder: Path
    processes: Processes
    task: LanguageTask
    prompts: Prompts
    paid_before: Usage
    paid: Usage
    samples_that_fit: int
    on_step: Callable[[int, int], None] | None
