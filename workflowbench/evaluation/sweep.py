"""Sweeps: one factor of a suite, at several values."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.simulator.kernel.codes import FAULTS

MAX_POINTS = 50

_SETTINGS = ("fault_rate", "slack", "toolbox_size")
FACTORS = (*_SETTINGS, *(f"{fault}_rate" for fault in FAULTS))

Point = dict[str, float]  # the factor and its value; empty where nothing is swept


def parse_sweep(texts: Sequence[str]) -> dict[str, list[float]] | None:
    """Return a suite's `sweep` key from the command line's FACTOR=VALUE,VALUE,..."""
    if len(texts) > 1:
        raise WorkflowBenchError("sweep one factor at a time")
    if not texts:
        return None
    factor, _, values = texts[0].partition("=")
    try:
        sweep = {factor.strip(): [float(value) for value in values.split(",")]}
    except ValueError:
        raise WorkflowBenchError(
            f"--sweep takes a factor and numbers, as in fault_rate=0,0.1,0.2; got {texts[0]!r}"
        ) from None
    points_of(sweep)
    return sweep


def points_of(sweep: Mapping[str, Sequence[float]]) -> list[Point]:
    if not sweep:
        return [{}]
    if len(sweep) > 1:
        raise WorkflowBenchError("sweep one factor at a time")
    ((factor, values),) = sweep.items()
    if factor not in FACTORS:
        from workflowbench.live.faults import LIVE_FAULTS  # the simulator's runs do without it

        live = (f"{fault}_rate" for fault in LIVE_FAULTS)
        check_choice("factor", factor, dict.fromkeys([*FACTORS, *live]))
    if not 0 < len(values) <= MAX_POINTS:
        raise WorkflowBenchError(f"a sweep has 1 to {MAX_POINTS} values, not {len(values)}")
    if not all(map(math.isfinite, values)):
        raise WorkflowBenchError(f"the values of {factor} must be finite")
    points = [{factor: value + 0.0} for value in values]  # adding zero turns -0 into 0
    labels = [label_of(point) for point in points]
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise WorkflowBenchError(f"the sweep has {repeated[0]} twice")
    return points


def label_of(point: Mapping[str, float]) -> str:
    return ",".join(f"{factor}={value:.12g}" for factor, value in point.items())


def changes_at(point: Mapping[str, float], fault_rates: Mapping[str, float]) -> dict[str, Any]:
    """Return the keys of a suite that a point replaces."""
    changes: dict[str, Any] = {}
    for factor, value in point.items():
        if factor in _SETTINGS:
            changes[factor] = value
        else:
            changes["fault_rates"] = {**fault_rates, factor.removesuffix("_rate"): value}
    return changes
