"""Metric names and values: other trainers' names become ours, and NaN survives strict JSON."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workflowbench.documents import read_document
from workflowbench.errors import WorkflowBenchError
from workflowbench.runs.lines import json_number

REWARD = "rollout/reward"
SUCCESS = "rollout/success"
EXPLORATION = "rollout/exploration_rate"
POLICY_LOSS = "train/policy_loss"
VALUE_LOSS = "train/value_loss"
KL = "train/kl"
KL_REFERENCE = "train/kl_reference"
ENTROPY = "train/entropy"
GRAD_NORM = "train/grad_norm"
TIED_GROUPS = "train/tied_groups"

MAX_STEP = 2**53  # the last whole number that every JSON reader holds exactly

JsonValue = float | Literal["nan", "inf", "-inf"] | None
Metrics = dict[str, float | None]

# For each metric that the detectors read, its other names, the most trusted first.
_OTHER_NAMES: dict[str, list[str]] = read_document(Path(__file__).with_name("metric_names.yaml"))
WATCHED = tuple(_OTHER_NAMES)
_FOREIGN = frozenset(name for names in _OTHER_NAMES.values() for name in names)
READ_NAMES = _FOREIGN | {*WATCHED, "train/entropy_loss", "train/loss"}
_NO_VALUE = ("", "null", "none")


class Row(NamedTuple):
    """What was logged at one step. A metric may be absent, null (None), or not finite."""

    step: int
    metrics: Metrics


class Points(NamedTuple):
    """The steps at which one metric has a value, in rising order, and those values."""

    steps: NDArray[np.float64]
    values: NDArray[np.float64]


def to_points(rows: Sequence[Row]) -> dict[str, Points]:
    """Return the points of each watched metric that has a value in these ordered rows."""
    found = {}
    for name in WATCHED:
        if pairs := [(step, got) for step, row in rows if (got := row.get(name)) is not None]:
            found[name] = Points(*np.array(pairs, dtype=np.float64).T)
    return found


def to_metrics(logged: Mapping[str, Any]) -> Metrics:
    """The numbers among what a trainer logged, under our names. Other values are passed over."""
    metrics: Metrics = {}
    for name, value in logged.items():
        if value is None or type(value) is float:
            metrics[name] = value
        elif isinstance(value, str) and value.strip().lower() in _NO_VALUE:
            metrics[name] = None
        else:
            try:
                metrics[name] = float(value)
            except (TypeError, ValueError, OverflowError, RuntimeError):
                if name in READ_NAMES:
                    raise WorkflowBenchError(f"{name} is {value!r:.40}, not a number") from None
    return _renamed(metrics)


def _renamed(metrics: Metrics) -> Metrics:
    if not _FOREIGN.isdisjoint(metrics):
        for ours, names in _OTHER_NAMES.items():
            theirs = next((name for name in names if name in metrics), None)
            if theirs and ours not in metrics:
                metrics[ours] = metrics.pop(theirs)
    # Stable-Baselines3 logs minus the entropy, and DQN's value loss as plain "loss".
    if "train/entropy_loss" in metrics and ENTROPY not in metrics:
        loss = metrics.pop("train/entropy_loss")
        metrics[ENTROPY] = None if loss is None else -loss
    if "train/loss" in metrics and VALUE_LOSS not in metrics and POLICY_LOSS not in metrics:
        metrics[VALUE_LOSS] = metrics.pop("train/loss")
    return metrics


def to_step(value: Any) -> int:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if isinstance(value, bool) or not (number.is_integer() and 0 <= number <= MAX_STEP):
        raise WorkflowBenchError(f"the step is {value!r:.40}, not a whole number from 0 to 2^53")
    return int(number)


def to_json(metrics: Mapping[str, float | None]) -> dict[str, Any]:
    """Non-finite values become "nan", "inf" and "-inf", as in metrics.jsonl."""
    return {name: json_number(value) for name, value in metrics.items()}


def settle(rows: Iterable[Row]) -> list[Row]:
    """One row a step, in order. A step that goes back is a restart, which undoes later rows."""
    settled: list[Row] = []
    for row in rows:
        while settled and settled[-1].step > row.step:
            settled.pop()
        if settled and settled[-1].step == row.step:
            settled[-1] = Row(row.step, settled[-1].metrics | row.metrics)
        else:
            settled.append(row)
    return settled
