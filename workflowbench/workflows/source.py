"""Which tasks to run: the one place where options turn into `Task`s."""

import contextlib
import functools
import logging
import multiprocessing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.tools.catalog import Catalog
from workflowbench.workflows.task import REWORDED, SPLITS, TASK_TYPES, Task
from workflowbench.workflows.toolbox import DEFAULT_TOOLBOX_SIZE

if TYPE_CHECKING:
    from workflowbench.tools.formats import LoadedCatalog
    from workflowbench.workflows.generator import TaskGenerator
    from workflowbench.workflows.imported.survey import Survey

MAX_TOOLBOX_SIZE = 512
MAX_TASKS = 100_000

# Tasks of each type, in the order of TASK_TYPES.
_SPLIT_SIZES = {
    "train": (150, 600, 950, 950, 1350),
    "validation": (10, 20, 80, 80, 110),
    "test": (20, 40, 160, 160, 220),
}
_SPLIT_SIZES[REWORDED] = _SPLIT_SIZES["test"]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TaskSource:
    """`counts` is the number of tasks of each type; without it, the split is taken whole.

    A `catalog` alone has tasks grown from its graph, which may be fewer than `counts`. A file of
    `tasks`, and a catalog with few plans, give the same tasks for every split. With `hold_out`,
    "train" and "validation" then divide them.
    """

    split: str = "train"
    counts: Mapping[str, int] | None = None
    toolbox_size: int = DEFAULT_TOOLBOX_SIZE
    catalog: Catalog | Path | None = None
    tasks: Path | None = None
    overlay: Path | None = None
    hold_out: bool = False

    def __post_init__(self) -> None:
        check_choice("split", self.split, SPLITS)
        if self.split == REWORDED and not self.is_builtin:
            raise WorkflowBenchError(
                "only the built-in tasks are reworded; for your own catalog, tasks or overlay, "
                "use the split test or the suite standard"
            )
        for task_type, count in (self.counts or {}).items():
            check_choice("task type", task_type, TASK_TYPES)
            if count < 0:
                raise WorkflowBenchError(f"the count of {task_type} cannot be {count}")
        if not 0 < sum(self.sizes().values()) <= MAX_TASKS:
            raise WorkflowBenchError(f"the number of tasks must be from 1 to {MAX_TASKS:,}")
        if not isinstance(self.toolbox_size, int) or not 0 < self.toolbox_size <= MAX_TOOLBOX_SIZE:
            raise WorkflowBenchError(
                f"toolbox_size must be from 1 to {MAX_TOOLBOX_SIZE}, got {self.toolbox_size!r}"
            )

    @property
    def is_builtin(self) -> bool:
        return self.catalog is None and self.tasks is None and self.overlay is None

    def sizes(self) -> dict[str, int]:
        if self.counts is None:
            return dict(zip(TASK_TYPES, _SPLIT_SIZES[self.split], strict=True))
        return {task_type: self.counts.get(task_type, 0) for task_type in TASK_TYPES}


def load_tasks(source: TaskSource) -> list[Task]:
    """The source's tasks. Fewer of a type are the first of those that more would give."""
    if source.is_builtin:
        return _generated(builtin_generator(source.toolbox_size), source)

    from workflowbench.workflows.generator import TaskGenerator
    from workflowbench.workflows.imported.assembly import assemble

    loaded, survey = survey_source(source)
    if survey is None:
        return _generated(TaskGenerator(loaded.catalog, source.toolbox_size), source)
    if multiprocessing.parent_process() is None:  # each worker would say the same
        _log.warning(
            "note: tasks: %d, tools: %d, skipped: %d, values inferred or defaulted: %d; "
            "`workflowbench tools check` lists them",
            len(survey.sketches),
            len(loaded.catalog),
            len(loaded.skipped) + (len(survey.skipped) if source.tasks else 0),
            len(loaded.assumptions) + len(survey.assumptions),
        )
    return assemble(survey.sketches, loaded.catalog, source.toolbox_size)


def source_notes(source: TaskSource) -> list[str]:
    """What was loaded, skipped and assumed, as lines to show beside any figure from this source."""
    if source.is_builtin:
        return []

    from workflowbench.tools.formats.declared import account

    loaded, survey = survey_source(source)
    lines = account("tool", len(loaded.catalog), loaded)
    return lines + account("task", len(survey.sketches), survey) if survey else lines


@contextlib.contextmanager
def without_load_note() -> Iterator[None]:
    """For a caller that has shown `source_notes`, which say all that loading would log."""
    _log.disabled = True
    try:
        yield
    finally:
        _log.disabled = False


def survey_source(source: TaskSource) -> tuple["LoadedCatalog", "Survey | None"]:
    """Read the source's files, which needs no model. The built-in tasks have no survey."""
    from workflowbench.tools.formats import load_catalog
    from workflowbench.workflows.imported import survey as surveys
    from workflowbench.workflows.imported.growth import Grower

    loaded = surveys.playable(load_catalog(source.catalog, source.overlay))
    divides = source.hold_out and source.split != "test"
    # Both sides must divide the same tasks, so they are asked for in the same numbers.
    whole = replace(source, split="train") if divides else source
    if source.tasks is not None:
        tasks = Path(source.tasks)
        survey = surveys.survey_file(tasks, loaded, whole.sizes(), source.toolbox_size)
        if isinstance(source.catalog, str | Path) and tasks.samefile(source.catalog):
            loaded, survey = surveys.from_one_folder(tasks, loaded, survey)
    elif source.catalog is None:
        return loaded, None
    else:
        grower = Grower(loaded.catalog, source.toolbox_size)
        if grower.is_split:
            return loaded, surveys.survey_catalog(grower, source.split, source.sizes())
        survey = surveys.survey_catalog(grower, whole.split, whole.sizes())
    if divides and len(survey.sketches) == 1:
        _log.warning("note: with one task, none is held out: validation is on the training task")
    elif divides:
        survey = surveys.held_out(survey, source.split)
    return loaded, survey


def _generated(generator: "TaskGenerator", source: TaskSource) -> list[Task]:
    return [
        task
        for task_type, count in source.sizes().items()
        for task in generator.tasks(source.split, task_type, count)
    ]


@functools.cache
def builtin_generator(toolbox_size: int = DEFAULT_TOOLBOX_SIZE) -> "TaskGenerator":
    # These bring in pydantic and YAML, which a start from cached tasks never needs.
    from workflowbench.tools.formats.loading import builtin_catalog
    from workflowbench.workflows.generator import TaskGenerator

    return TaskGenerator(builtin_catalog(), toolbox_size)
