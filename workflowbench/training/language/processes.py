"""The processes of a run: one, or those that `accelerate launch` started."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from workflowbench.errors import WorkflowBenchError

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
