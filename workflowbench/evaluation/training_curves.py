"""Training folders as curves, over the seeds of each configuration."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from workflowbench.agents.folders import each_run
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.evaluation.analysis.intervals import t_quantile
from workflowbench.evaluation.analysis.results import Folders, folder_names, paths_of
from workflowbench.evaluation.report import style
from workflowbench.runs.lines import METRICS_FILE, read_lines
from workflowbench.runs.manifest import Manifest, read_manifest

__all__ = ["load_training", "plot_training"]

LEARNING = {
    "eval/success": "Success in evaluation",
    "rollout/success": "Success in training",
    "rollout/reward": "Reward in training",
}
HEALTH = {
    "train/policy_loss": "Policy loss",
    "train/value_loss": "Value loss",
    "train/entropy": "Entropy",
    "train/kl": "KL from the previous policy",
    "train/kl_reference": "KL from the reference policy",
    "train/grad_norm": "Gradient norm",
}
TITLES = LEARNING | HEALTH
_MOST_POINTS = 400


def load_training(*folders: Folders) -> pd.DataFrame:
    """Read the logged metrics of training runs into a pandas DataFrame.

    Runs whose configs differ only in the seed form a family. If a resumed run logged a step twice,
    the later value is used.

    Args:
        *folders: Training folders, or lists of them.

    Returns:
        A table of `run`, `family`, `seed`, `step`, `metric` and `value`.
    """
    paths = each_run(paths_of(folders))
    names = folder_names(paths)
    manifests = [read_manifest(path, "training") for path in paths]
    rows = [
        (name, family, manifest.config.get("seed"), step, metric, value)
        for path, name, manifest, family in zip(
            paths, names, manifests, _families(names, manifests), strict=True
        )
        for (step, metric), value in _read_metrics(path / METRICS_FILE).items()
    ]
    table = pd.DataFrame(rows, columns=["run", "family", "seed", "step", "metric", "value"])
    return table.astype({"step": float, "value": float})


def plot_training(
    training: pd.DataFrame, metric: str = "eval/success", *, ax: Axes | None = None
) -> Axes:
    """Plot a metric's training curve: the mean over seeds, its 95% interval, and each seed.

    Args:
        training: The table that `load_training` returns.
        metric: The name of a logged metric.
        ax: The axes to draw on; by default, those of a new figure.

    Returns:
        The axes.
    """
    check_choice("metric", metric, training["metric"].unique())
    ax = style.given_or_new(ax)
    keys = []
    for position, (family, rows) in enumerate(training.groupby("family", sort=False)):
        seeds = seed_curves(rows, metric)
        if not seeds:
            continue
        look = style.look(position)
        for curve in seeds if len(seeds) > 1 else ():
            ax.plot(curve, color=look["color"], linewidth=0.5, alpha=0.45)
        mean = mean_curve(seeds)
        ax.fill_between(
            mean.index, mean["low"], mean["high"], color=look["color"], alpha=0.16, lw=0
        )
        ax.plot(mean["mean"], markevery=max(len(mean) // 6, 1), **look)
        keys.append(style.key(f"{family} ({len(seeds)} seed{'s' * (len(seeds) > 1)})", **look))
    ax.set(xlabel="Step", ylabel=style.literal(TITLES.get(metric, metric)))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.grid(axis="y", color=style.RULE, linewidth=0.5)
    if metric.endswith("success"):
        style.percent_axis(ax, "y")
    style.add_legend(ax, keys)
    return ax


def mean_curve(seeds: Sequence[pd.Series]) -> pd.DataFrame:
    """Return `mean`, `low` and `high` at each step where every seed has a value."""
    steps = np.unique(np.concatenate([curve.index for curve in seeds]))
    first, last = max(curve.index[0] for curve in seeds), min(curve.index[-1] for curve in seeds)
    steps = steps[(steps >= first) & (steps <= last)]
    if len(steps) > _MOST_POINTS and len(seeds) > 1:
        steps = np.linspace(first, last, _MOST_POINTS)
    values = pd.DataFrame([np.interp(steps, curve.index, curve) for curve in seeds], columns=steps)
    mean = values.mean(skipna=False)
    reach = t_quantile(len(seeds) - 1) * values.sem(skipna=False)
    return pd.DataFrame({"mean": mean, "low": mean - reach, "high": mean + reach})


def _families(names: list[str], manifests: list[Manifest]) -> list[str]:
    """Name each family by its algorithm, and by a folder if that had several configs."""
    recipes = [
        (
            str(found.config.get("algorithm", "run")),
            json.dumps(found.config | {"seed": 0}, sort_keys=True),
        )
        for found in manifests
    ]
    return [
        algorithm
        if len({other for other in recipes if other[0] == algorithm}) == 1
        else f"{algorithm}, as in {names[recipes.index((algorithm, config))]}"
        for algorithm, config in recipes
    ]


def _read_metrics(path: Path) -> dict[tuple[float, str], float]:
    values = {}
    for row in read_lines(path) if path.exists() else ():
        step = row.pop("step", None)
        if not isinstance(step, int | float):
            raise WorkflowBenchError(f"{path}: a row has no numeric step")
        for metric, value in row.items():
            if isinstance(value, int | float) or value in ("nan", "inf", "-inf"):
                values[step, metric] = float(value)
    return values


def seed_curves(rows: pd.DataFrame, metric: str) -> list[pd.Series]:
    """Return a curve for each seed. Two runs of one seed are not independent, and are averaged."""
    rows = rows[rows["metric"] == metric].replace({"value": [math.inf, -math.inf]}, math.nan)
    seeds = rows["seed"].astype(object).where(rows["seed"].notna(), rows["run"])
    return [own.groupby("step")["value"].mean() for _, own in rows.groupby(seeds, sort=False)]
