"""Suites: which tasks are played, under which plans, and how many times."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from workflowbench.agents.planners import to_play
from workflowbench.documents import Number, Whole, no_boolean, validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.episode import Episode
from workflowbench.evaluation.run.plans import RunPlans
from workflowbench.evaluation.run.schedule import Schedule
from workflowbench.evaluation.sweep import Point, changes_at, label_of, points_of
from workflowbench.plugins import import_attribute
from workflowbench.presets import read_preset
from workflowbench.runs.manifest import MANIFEST_FILE, read_manifest
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.settings import TaskOptions
from workflowbench.simulator.tasks.cache import load_packed_tasks
from workflowbench.simulator.tasks.packed_tasks import PackedTasks, pack_tasks
from workflowbench.workflows.flaw_registry import (
    BUILTIN_FLAWS,
    CONTROLS,
    GENERATED,
    SEVERITIES,
    Condition,
    conditions_for,
    flaw_name,
    is_generated,
    registered_among,
)
from workflowbench.workflows.source import TaskSource, load_tasks

MAX_TRIALS = 1000

_FILES = ("catalog", "tasks", "overlay")


class Suite(BaseModel, TaskOptions):
    """`counts` is the number of tasks of each type; without it, the split is taken whole.

    A suite with a `world` is played on tools that really run, and takes the first `max_tasks`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    split: str = "test"
    counts: dict[str, Annotated[Whole, Field(ge=0)]] | None = None
    conditions: list[str] = Field([*CONTROLS, *BUILTIN_FLAWS], min_length=1)
    severities: list[str] = Field(list(SEVERITIES), min_length=1)
    trials: Whole = Field(4, ge=1, le=MAX_TRIALS)
    fault_rates: dict[str, Number] = {}
    sweep: dict[str, list[Number]] = {}
    world: str | None = None
    max_tasks: Whole | None = Field(None, ge=1)

    _numbers = field_validator("fault_rate", "slack", "toolbox_size", mode="before")(no_boolean)

    @field_validator("conditions", mode="before")
    @classmethod
    def _name_flaws(cls, given: Any) -> Any:
        if not isinstance(given, list | tuple):
            return given
        return [flaw_name(flaw) if callable(flaw) else flaw for flaw in given]

    @field_validator(*_FILES)
    @classmethod
    def _anchor(cls, path: Path | None) -> Path | None:
        """Workers and later replays start in other folders."""
        return path and path.resolve()

    @field_validator("world", mode="before")
    @classmethod
    def _anchor_world(cls, spec: Any) -> Any:
        return _anchored(os.fspath(spec), Path()) if isinstance(spec, str | os.PathLike) else spec

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        self.schedule(0).check()
        conditions_for(self._paired(), self.severities)
        if self.sweep:
            for point in points_of(self.sweep):
                self.at(point)
        return self

    def schedule(self, seed: int) -> Schedule[Any]:
        """Return the suite's episodes. This is the one place that chooses an environment."""
        if self.world is None:
            from workflowbench.evaluation.run.simulated import SimulatedSchedule  # it imports Suite

            return SimulatedSchedule(self, seed)
        from workflowbench.evaluation.run.live import LiveSchedule

        return LiveSchedule(self, seed)

    def at(self, point: Point) -> "Suite":
        """Return the suite at one point of its sweep."""
        changed = {**self.model_dump(), **changes_at(point, self.fault_rates), "sweep": {}}
        return validate(Suite, changed, label_of(point))

    def parts(self) -> list["Suite"]:
        """Split into conditions that share their toolboxes, and so are packed together."""
        alone = [[name] for name in dict.fromkeys(self.conditions) if is_generated(name)]
        groups = filter(None, [self._paired(), *alone])
        return [self.model_copy(update={"conditions": group}) for group in groups]

    def _paired(self) -> list[str]:
        return [name for name in self.conditions if not is_generated(name)]

    def source(self) -> TaskSource:
        return replace(super().source(), counts=self.counts)

    def base_tasks(self, plans: RunPlans | None = None) -> PackedTasks:
        """Return the tasks and plans of its first part, before the settings are applied."""
        if not self._paired():
            return _pack_generated_plans(self.source(), self.conditions[0], plans or RunPlans())
        return load_packed_tasks(self.source(), conditions_for(self._paired(), self.severities))

    def packed(self, plans: RunPlans | None = None) -> PackedTasks:
        return self.base_tasks(plans).under(self.settings())


def _anchored(world: str, folder: Path) -> str:
    from workflowbench.live.loading import anchored  # the simulator's runs do without it

    return anchored(world, folder)


def _pack_generated_plans(source: TaskSource, condition: str, written: RunPlans) -> PackedTasks:
    """Pack a planner's plans. Toolboxes change to hold them, so they pair with no other plan."""
    loaded = load_tasks(source)
    planned = list(map(to_play, loaded, written.for_tasks(condition, loaded)))
    plans = {task.id: plan for task, plan in planned}
    tasks = [task for task, _ in planned]
    return pack_tasks(
        tasks, [Condition(condition)], source.toolbox_size, lambda task, _: plans[task.id]
    )


def load_suite(name_or_file: str | Path, **changes: object) -> Suite:
    """Load a suite: the tasks, plan conditions and number of trials of a benchmark.

    Args:
        name_or_file: A built-in suite's name, or a file. Paths in a file are relative to it.
        **changes: Keys of the suite to replace, such as `trials=1`. None leaves a key as it is.

    Returns:
        The suite, for `run_suite`.
    """
    path, document = read_preset("suites", "suite", name_or_file)
    for name in _FILES:
        if isinstance(document.get(name), str):
            document[name] = path.parent / document[name]
    if isinstance(document.get("world"), str):
        document["world"] = _anchored(document["world"], path.parent)
    given = {name: value for name, value in changes.items() if value is not None}
    document = {"name": path.stem, **document}
    if own := [given[name] for name in ("tasks", "catalog", "overlay") if name in given]:
        document["name"] = f"{Path(str(own[0])).stem} {document['name']}"  # its tasks are others
    if given.get("world") not in (None, "office"):
        world = Path(str(given["world"]).partition(":")[0]).absolute()
        named = world.parent.name if world.stem == "world" else world.stem
        document["name"] = f"{named} {document['name']}"
    return validate(Suite, document | given, str(name_or_file))


def with_planners(suite: Suite, planners: Sequence[str]) -> Suite:
    added = [f"{GENERATED}:{planner}" for planner in planners]
    added = [name for name in added if name not in suite.conditions]
    return suite.model_copy(update={"conditions": [*suite.conditions, *added]})


def suite_of(folder: Path, episode: Episode) -> Suite:
    """Return the part of a stored run's suite that an episode was played in."""
    manifest, flaw = read_manifest(folder, "benchmark"), episode.condition
    module = manifest.benchmark_details.get("flaw_modules", {}).get(flaw)
    if module and not registered_among([flaw]):
        if module == "__main__":
            raise WorkflowBenchError(
                f"the flaw {flaw} was defined in the script that made {folder}; to replay its "
                "episodes from here, define it in a module that the script imports"
            )
        import_attribute(f"{module}:__name__")
    stored = manifest.config.get("suite")
    narrowed = stored | {"conditions": [flaw]} if isinstance(stored, dict) else stored
    return validate(Suite, narrowed, str(folder / MANIFEST_FILE)).at(episode.sweep)


def episode_keys_for(packed: PackedTasks, trials: int, seed: int) -> Array:
    """Return every episode of a suite, by task, condition and trial, as rows for the kernel."""
    tasks, conditions = np.repeat(np.argwhere(packed.applies()), trials, axis=0).T
    keys = np.full(len(tasks), key_of(seed))
    return np.column_stack([keys, np.arange(len(tasks)) % trials, tasks, conditions])
