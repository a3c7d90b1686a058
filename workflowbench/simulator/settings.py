"""The options that choose tasks and set their fault rates, budgets and reward weights."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.simulator.kernel.codes import FAULTS
from workflowbench.workflows.source import TaskSource

MAX_SLACK = 10


def _check_number(what: str, value: object, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise WorkflowBenchError(f"{what} must be a number from {low} to {high}, got {value!r}")


@dataclass(frozen=True)
class Reward:
    stage: float = 1.0  # the first time a needed stage is done right
    step: float = -0.1
    error: float = -0.1
    quality: float = 0.5  # on success, times oracle_calls / calls
    success: float = 5.0

    def __post_init__(self) -> None:
        for name, weight in asdict(self).items():
            if not isinstance(weight, int | float) or not math.isfinite(weight):
                raise WorkflowBenchError(f"the reward's {name} must be a number, got {weight!r}")


REWARDS = {"default": Reward(), "classic": Reward(error=-0.5, success=0.0)}


def reward_named(reward: str | Mapping[str, float]) -> Reward:
    """A preset by its name, or the default with some weights changed."""
    if not isinstance(reward, Mapping):
        check_choice("reward", reward, REWARDS)
        return REWARDS[reward]
    for name in reward:
        check_choice("reward weight", name, [weight.name for weight in fields(Reward)])
    return replace(Reward(), **reward)


@dataclass(frozen=True)
class Settings:
    """`fault_rate` replaces each task's own, and `fault_rates` does so for single faults.

    `slack` scales the steps that a budget holds beyond those that a faultless run may need.
    """

    fault_rate: float | None = None
    fault_rates: Mapping[str, float] = field(default_factory=dict)
    slack: float = 1.0
    reward: Reward = field(default_factory=Reward)

    def __post_init__(self) -> None:
        if self.fault_rate is not None:
            _check_number("fault_rate", self.fault_rate, 0, 1)
        if not isinstance(self.fault_rates, Mapping):
            raise WorkflowBenchError(f"fault_rates must map faults to rates: {self.fault_rates!r}")
        for name, rate in self.fault_rates.items():
            check_choice("fault", name, FAULTS)
            _check_number(f"the rate of {name}", rate, 0, 1)
        _check_number("slack", self.slack, 0, MAX_SLACK)


@dataclass(kw_only=True, eq=False, repr=False)
class TaskOptions:
    """The options that suites and environments share, and inherit. `WorkflowEnv` explains them."""

    split: str = TaskSource.split
    fault_rate: float | None = None
    fault_rates: Mapping[str, float] = field(default_factory=dict)
    slack: float = Settings.slack
    toolbox_size: int = TaskSource.toolbox_size
    catalog: Path | None = None
    tasks: Path | None = None
    overlay: Path | None = None

    def source(self) -> TaskSource:
        return TaskSource(
            self.split, None, self.toolbox_size, self.catalog, self.tasks, self.overlay
        )

    def settings(self) -> Settings:
        return Settings(self.fault_rate, self.fault_rates, self.slack)
