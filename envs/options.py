"""The arguments that the environments on the simulator share."""

import inspect
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.simulator.kernel.layout import LENGTH, NONE, Array
from workflowbench.simulator.observations import OBSERVATIONS
from workflowbench.simulator.settings import Settings, TaskOptions, reward_named
from workflowbench.simulator.tasks.cache import BUILTIN_CONDITIONS, load_packed_tasks
from workflowbench.simulator.tasks.packed_tasks import PackedTasks
from workflowbench.simulator.tasks.sampler import EpisodePool, Weights
from workflowbench.tools.catalog import Catalog
from workflowbench.workflows.flaw_registry import (
    BUILTIN_FLAWS,
    CONTROLS,
    SEVERITIES,
    Condition,
    Flaw,
    conditions_for,
    flaw_name,
)
from workflowbench.workflows.source import TaskSource
from workflowbench.workflows.task import DIFFICULTIES, TASK_TYPES

Names = str | Sequence[str] | None
Flaws = str | Flaw | Sequence[str | Flaw] | None
File = str | os.PathLike[str] | None


@dataclass(kw_only=True, eq=False, repr=False)
class EnvOptions(TaskOptions):
    """An environment is a dataclass that inherits these, so that its constructor lists them."""

    task_type: Names = None
    difficulty: Names = None
    flaw: Flaws = None
    severity: Names = None
    reward: str | Mapping[str, float] = "default"
    # An environment takes these in more forms than a suite, which is stored as JSON.
    catalog: Catalog | File = None  # type: ignore[assignment]
    tasks: File = None  # type: ignore[assignment]
    overlay: File = None  # type: ignore[assignment]

    def __new__(cls, *_: Any, **given: Any) -> Self:
        """Answer a misspelt argument with the nearest name, which Python's own error lacks."""
        signature = inspect.getfullargspec(cls.__init__)
        for name in () if signature.varkw else given:
            check_choice("option", name, [*signature.args[1:], *signature.kwonlyargs])
        return super().__new__(cls)

    def shared_options(self) -> dict[str, Any]:
        """Return the arguments with which to make another environment on the same episodes."""
        return {option.name: getattr(self, option.name) for option in fields(EnvOptions)}

    def source(self) -> TaskSource:
        catalog = self.catalog if isinstance(self.catalog, Catalog) else _path(self.catalog)
        tasks, overlay = _path(self.tasks), _path(self.overlay)
        return replace(
            super().source(), catalog=catalog, tasks=tasks, overlay=overlay, hold_out=True
        )

    def settings(self) -> Settings:
        return replace(super().settings(), reward=reward_named(self.reward))

    def load(self) -> EpisodePool:
        """Pack the tasks under every built-in condition, so that `reset` can ask for any."""
        sampled = conditions_among(self.flaw, self.severity)
        settings, _ = self.settings(), self._wanted()
        held = list(dict.fromkeys([*BUILTIN_CONDITIONS, *sampled]))
        packed = load_packed_tasks(self.source(), held).under(settings)
        try:
            return EpisodePool.of(packed, self.chosen(packed.labels), sampled)
        except WorkflowBenchError as error:
            if self.split == "test" or self.source().is_builtin:
                raise
            raise WorkflowBenchError(
                f"{error}; the {self.split} split has {len(packed.labels):,} of your tasks"
            ) from error

    def chosen(self, labels: Array) -> Array:
        """Return which of the packed tasks have the type and difficulty asked for."""
        types, levels = self._wanted()
        return np.isin(labels["task_type"], types) & np.isin(labels["difficulty"], levels)

    def _wanted(self) -> tuple[list[str], list[str]]:
        types = _listed("task_type", self.task_type, TASK_TYPES)
        levels = _listed("difficulty", self.difficulty, DIFFICULTIES)
        for name in types:
            check_choice("task type", name, TASK_TYPES)
        for name in levels:
            check_choice("difficulty", name, DIFFICULTIES)
        return types, levels


@dataclass(kw_only=True, eq=False, repr=False)
class DiscreteOptions(EnvOptions):
    """What the single and the batch `WorkflowBench-v0` share: the observation, and a curriculum."""

    observation: str = OBSERVATIONS[0]

    def _load_episodes(self) -> PackedTasks:
        check_choice("observation", self.observation, OBSERVATIONS)
        self._pool = self.load()
        self.set_weights()
        return self._pool.packed

    def set_weights(
        self, *, flaw: Weights = None, severity: Weights = None, difficulty: Weights = None
    ) -> None:
        """Set how often each kind of episode is sampled, from the next episode on.

        Each argument maps names to weights, and a name that it leaves out is never sampled. An
        argument that is left out returns to the default mix.

        Args:
            flaw: Weights of the flaws, "clean" and "no_plan" that the environment was made with.
            severity: Weights of the severities, among those that the sampled flaw has.
            difficulty: Weights of the difficulties, among those with a task that the sampled flaw
                and severity apply to.
        """
        self._sampler: Any = tuple(self._pool.sampler(flaw, severity, difficulty))


def conditions_among(flaw: Flaws, severity: Names) -> list[Condition]:
    """Return the conditions that an environment's `flaw` and `severity` ask for."""
    flaws = _listed("flaw", flaw, [*(CONTROLS if severity is None else ()), *BUILTIN_FLAWS])
    return conditions_for(flaws, _listed("severity", severity, SEVERITIES))


def requested_episode(
    options: Mapping[str, Any], conditions: Sequence[Condition]
) -> tuple[str, Condition, int]:
    """Return the task, the one of `conditions` and the trial that the options of `reset` name."""
    for name in options:
        check_choice("reset option", name, ("task", "flaw", "severity", "trial"))
    if "task" not in options:
        raise WorkflowBenchError("the options of reset must name a task")
    flaw, trial = options.get("flaw") or CONTROLS[0], options.get("trial", 0)
    check_choice("flaw", flaw, dict.fromkeys(condition.name for condition in conditions))
    condition = Condition(flaw, None if flaw in CONTROLS else options.get("severity"))
    if condition not in conditions:
        severities = [str(other.severity) for other in conditions if other.name == flaw]
        if condition.severity is None:
            raise WorkflowBenchError(f"{flaw} needs a severity: {', '.join(severities)}")
        check_choice("severity", condition.severity, severities)
    if not isinstance(trial, int | np.integer) or not 0 <= trial < 2**32:
        raise WorkflowBenchError(f"trial must be a whole number in 0..2**32 - 1, got {trial!r}")
    return options["task"], condition, int(trial)


def requested_row(packed: PackedTasks, options: Mapping[str, Any]) -> tuple[int, int, int]:
    """Return `requested_episode` as places among the packed tasks and their conditions."""
    task_id, condition, trial = requested_episode(options, packed.conditions)
    task, column = packed.task_index(task_id), packed.conditions.index(condition)
    if packed.plans[task, column, LENGTH] == NONE:
        raise WorkflowBenchError(f"{condition} does not apply to the task {task_id}")
    return task, column, trial


def requested_rows(
    packed: PackedTasks, options: Mapping[str, Any], count: int, rows: Sequence[int]
) -> dict[int, tuple[int, int, int]]:
    """Return `requested_row` for these rows of a batch, but those whose task is None.

    An option is one value, or a list with `count` of them, where None stands for no option.
    """
    columns = {}
    for name, value in options.items():
        is_list = isinstance(value, list | tuple | np.ndarray)
        if is_list and (np.ndim(value) != 1 or len(value) != count):
            raise WorkflowBenchError(f"{name} must be one value or {count}, got {value!r:.60}")
        columns[name] = value if is_list else [value] * count
    tasks, chosen = columns.get("task"), {}
    for row in rows if columns else ():
        if tasks is None or tasks[row] is not None:
            own = {name: each[row] for name, each in columns.items() if each[row] is not None}
            chosen[row] = requested_row(packed, own)
    return chosen


def _listed(option: str, names: Flaws, everything: Sequence[str]) -> list[str]:
    if names is None:
        return list(everything)
    if isinstance(names, str) or not isinstance(names, Sequence):
        return [flaw_name(names)]
    if not names:
        raise WorkflowBenchError(f"{option} is an empty list; name some, or leave it out for all")
    return list(map(flaw_name, names))


def _path(file: File) -> Path | None:
    return None if file is None else Path(file)
