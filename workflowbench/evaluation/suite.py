"""Suites: which tasks are played, under which plans, and how many times."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from workflowbench.documents import validate
from workflowbench.presets import read_preset
from workflowbench.simulator.bank import Bank
from workflowbench.simulator.bank_cache import load_bank
from workflowbench.simulator.layout import Array
from workflowbench.simulator.luck import key_of
from workflowbench.simulator.settings import Settings
from workflowbench.workflows.flaw_registry import (
    BUILTIN_FLAWS,
    CONTROLS,
    SEVERITIES,
    conditions_for,
)
from workflowbench.workflows.source import TaskSource
from workflowbench.workflows.toolbox import DEFAULT_TOOLBOX_SIZE

MAX_TRIALS = 1000

_FILES = ("catalog", "tasks", "overlay")


class Suite(BaseModel):
    """`counts` is the number of tasks of each type; without it, the split is taken whole."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    split: str = "test"
    counts: dict[str, int] | None = None
    conditions: list[str] = Field([*CONTROLS, *BUILTIN_FLAWS], min_length=1)
    severities: list[str] = Field(list(SEVERITIES), min_length=1)
    trials: int = Field(4, ge=1, le=MAX_TRIALS)
    fault_rate: float | None = None
    fault_rates: dict[str, float] = {}
    slack: float = 1.0
    toolbox_size: int = DEFAULT_TOOLBOX_SIZE
    catalog: Path | None = None
    tasks: Path | None = None
    overlay: Path | None = None

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        self.source()
        self.settings()
        conditions_for(self.conditions, self.severities)
        return self

    def source(self) -> TaskSource:
        files = {name: getattr(self, name) for name in _FILES}
        return TaskSource(self.split, self.counts, self.toolbox_size, **files)

    def settings(self) -> Settings:
        return Settings(self.fault_rate, self.fault_rates, self.slack)

    def bank(self) -> Bank:
        conditions = conditions_for(self.conditions, self.severities)
        return load_bank(self.source(), conditions).under(self.settings())


def load_suite(name_or_file: str | Path, **changes: object) -> Suite:
    """A built-in suite or a file, with `changes` made. A file's paths are relative to it."""
    path, document = read_preset("suites", "suite", name_or_file)
    for name in _FILES:
        if isinstance(document.get(name), str):
            document[name] = path.parent / document[name]
    given = {name: value for name, value in changes.items() if value is not None}
    return validate(Suite, {"name": path.stem, **document, **given}, str(name_or_file))


def tickets_for(bank: Bank, trials: int, seed: int) -> Array:
    """Every episode of a suite, by task, condition and trial, as rows for the kernel."""
    tasks, conditions = np.repeat(np.argwhere(bank.applies()), trials, axis=0).T
    keys = np.full(len(tasks), key_of(seed))
    return np.column_stack([keys, np.arange(len(tasks)) % trials, tasks, conditions])
