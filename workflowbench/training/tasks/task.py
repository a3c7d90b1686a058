"""What the language-model trainer needs to know about the thing it trains on."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.llm import Message, SpendingCap, Usage
from workflowbench.plugins import import_attribute

_TASKS = {
    "WorkflowBench-Program-v0": "workflowbench.training.tasks.programs:ProgramTask",
    "WorkflowBench-Repair-v0": "workflowbench.training.tasks.repair:RepairTask",
}


@dataclass(frozen=True)
class TrainingCase:
    """One thing to write a completion for. `id` is the same in every run and process."""

    id: str
    domain: str


@dataclass(frozen=True)
class Graded:
    """The grade of one completion.

    `reward` is None if the sample could not be scored, as after a provider error.
    `note` then says why.
    `program` is the code in the completion, if it has any. `metrics` are averaged over a step and
    logged as `rollout/NAME` or `eval/NAME`. The last three fields break ties.
    """

    reward: float | None
    success: bool = False
    valid: bool = False
    program: str = ""
    note: str = ""
    usage: Usage = field(default_factory=Usage)
    metrics: Mapping[str, float] = field(default_factory=dict)
    operators: tuple[str, ...] = ()
    revision_gain: float = 0.0
    execution: float = 0.0


class LanguageTask(ABC):
    """Cases, their prompts and their rewards. It is built as `Task(env_options, cap)`.

    `cap` is the run's spending cap, if it has one, for any model that grading calls.
    """

    training: Sequence[TrainingCase]
    held_out: Sequence[TrainingCase]

    @abstractmethod
    def __init__(self, options: Mapping[str, Any], cap: SpendingCap | None) -> None: ...

    @abstractmethod
    def prompt(self, case: TrainingCase, examples: Sequence[str]) -> list[Message]:
        """The messages that ask for a completion. `examples` are programs that did well."""

    @abstractmethod
    async def grade(self, case: TrainingCase, completion: str) -> Graded:
        """A batch is graded concurrently, on the models' loop: put blocking work on a thread."""

    def demonstration(self, case: TrainingCase, random: np.random.Generator) -> str:
        """A good completion, for the supervised warm start."""
        raise WorkflowBenchError(f"{type(self).__name__} has no warm start; set warm_start.steps=0")

    def probe(self) -> None:  # noqa: B027
        """Raise a WorkflowBenchError if grading cannot work just now."""

    def start(self, folder: Path, described: Mapping[str, Any]) -> None:  # noqa: B027
        """Begin the run in `folder`. If it is resumed, `described` is what `describe` gave then."""

    def paid(self) -> Usage:
        """What grading has been charged for in this process; cached replies are free."""
        return Usage()

    def describe(self) -> dict[str, Any]:
        """What the manifest should record beyond the config."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release sandboxes and models."""


def load_task(env: str, options: Mapping[str, Any], cap: SpendingCap | None) -> LanguageTask:
    """The task of an environment's id, or the `LanguageTask` class at `module:attribute`."""
    if env not in _TASKS and ":" not in env:
        raise unknown_name("env", env, [*_TASKS, "module:attribute"])
    kind = import_attribute(_TASKS.get(env, env))
    if not (isinstance(kind, type) and issubclass(kind, LanguageTask)):
        raise WorkflowBenchError(f"{env} is not a subclass of LanguageTask")
    return kind(options, cap)
