"""Training folders as curves, over the seeds of each configuration."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from workflowbench.agents.folders import each_run
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.evaluation import style
from workflowbench.evaluation.intervals import t_quantile
from workflowbench.evaluation.page import Block, Plot, Section
from workflowbench.evaluation.results import Folders, folder_names, paths_of
from workflowbench.evaluation.tables import ABSENT, Table, count
from workflowbench.runs.lines import METRICS_FILE, read_lines
from workflowbench.runs.manifest import Manifest, read_manifest

__all__ = ["load_training", "plot_training"]

_LEARNING = {
    "eval/success": "Success in evaluation",
    "rollout/success": "Success in training",
    "rollout/reward": "Reward in training",
}
_HEALTH = {
    "train/policy_loss": "Policy loss",
    "train/value_loss": "Value loss",
    "train/entropy": "Entropy",
    "train/kl": "KL from the previous policy",
    "train/kl_reference": "KL from the reference policy",
    "train/grad_norm": "Gradient norm",
}
_TITLES = _LEARNING | _HEALTH
_MOST_POINTS = 400


def load_training(*folders: Folders) -> pd.DataFrame:
    """Training folders as a table of `run`, `family`, `seed`, `step`, `metric` and `value`.

    A family is the runs whose configs differ only in the seed. Where a resumed run logged a step
    again, the later value stands.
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
    """Each family's mean and 95% interval over seeds, above a faint line for each seed."""
    check_choice("metric", metric, training["metric"].unique())
    ax = style.given_or_new(ax)
    keys = []
    for position, (family, rows) in enumerate(training.groupby("family", sort=False)):
        seeds = _seed_curves(rows, metric)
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
    ax.set(xlabel="Step", ylabel=style.literal(_TITLES.get(metric, metric)))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.grid(axis="y", color=style.RULE, linewidth=0.5)
    if metric.endswith("success"):
        style.percent_axis(ax, "y")
    style.add_legend(ax, keys)
    return ax


def mean_curve(seeds: Sequence[pd.Series]) -> pd.DataFrame:
    """`mean`, `low` and `high` by step, only where every seed has a value.

    Past the end of the shortest run, a mean of the survivors would jump for no reason.
    """
    steps = np.unique(np.concatenate([curve.index for curve in seeds]))
    first, last = max(curve.index[0] for curve in seeds), min(curve.index[-1] for curve in seeds)
    steps = steps[(steps >= first) & (steps <= last)]
    if len(steps) > _MOST_POINTS and len(seeds) > 1:
        steps = np.linspace(first, last, _MOST_POINTS)
    values = pd.DataFrame([np.interp(steps, curve.index, curve) for curve in seeds], columns=steps)
    mean = values.mean(skipna=False)
    reach = t_quantile(len(seeds) - 1) * values.sem(skipna=False)
    return pd.DataFrame({"mean": mean, "low": mean - reach, "high": mean + reach})


def training_section(folders: Sequence[Path]) -> Section:
    training = load_training(*folders)
    logged = set(training["metric"][np.isfinite(training["value"])])
    lead = next((metric for metric in _LEARNING if metric in logged), None)
    ends = _ends(training, lead) if lead else pd.DataFrame()
    overview = _overview(ends, lead)
    blocks = (
        Block(
            "Learning",
            "Runs whose configs differ only in the seed share a curve: their mean, with Student's "
            "95% interval, over the steps that all of them reached. Faint lines are single seeds.",
            _plots(training, [metric for metric in _LEARNING if metric in logged]),
            {"training": overview},
        ),
        Block(
            "Optimisation",
            "Each algorithm has its own losses and scale: compare their shapes, not their heights.",
            _plots(training, [metric for metric in _HEALTH if metric in logged]),
        ),
    )
    return Section(
        title="training",
        finding=_finding(overview, lead),
        warnings=(*_warnings(training, folders), *_unlike_evaluations(folders)),
        overview=overview,
        blocks=tuple(block for block in blocks if block.plots),
        data={"training": ends} if len(ends) else {},
    )


def _families(names: list[str], manifests: list[Manifest]) -> list[str]:
    """The algorithm, with the name of a folder if it was trained under several configs."""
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


def _seed_curves(rows: pd.DataFrame, metric: str) -> list[pd.Series]:
    """A curve for each seed; two runs of one seed are one piece of evidence, and are averaged."""
    rows = rows[rows["metric"] == metric].replace({"value": [math.inf, -math.inf]}, math.nan)
    seeds = rows["seed"].astype(object).where(rows["seed"].notna(), rows["run"])
    return [own.groupby("step")["value"].mean() for _, own in rows.groupby(seeds, sort=False)]


def _ends(training: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Each family at the last step that all its seeds reached, the highest first."""
    rows = []
    for family, own in training.groupby("family", sort=False):
        seeds = _seed_curves(own, metric)
        if seeds and len(curve := mean_curve(seeds).dropna(subset="mean")):
            rows.append([family, metric, len(seeds), curve.index[-1], *curve.iloc[-1]])
    ends = pd.DataFrame(rows, columns=["family", "metric", "seeds", "step", "mean", "low", "high"])
    if metric.endswith("success"):
        ends[["low", "high"]] = ends[["low", "high"]].clip(0, 1)
    return ends.astype({"step": int}).sort_values("mean", ascending=False, kind="stable")


def _overview(ends: pd.DataFrame, metric: str | None) -> Table:
    def shown(value: float) -> str:
        return f"{value:.1%}" if str(metric).endswith("success") else f"{value:.3g}"

    rows = tuple(
        (
            end.family,
            shown(end.mean),
            ABSENT if end.seeds == 1 else f"{shown(end.low)} to {shown(end.high)}",
            count(end.seeds),
            count(end.step),
        )
        for end in ends.itertuples()
    )
    columns = ("family", metric or "result", "95% interval", "seeds", "step")
    return Table("At the last step that all of a family's seeds reached", columns, rows)


def _finding(overview: Table, metric: str | None) -> tuple[str, ...]:
    if metric is None or not overview.rows:
        return ("There is no success or reward to compare yet.",)
    family, value, interval, seeds, step = overview.rows[0]
    verb = "ends highest" if len(overview.rows) > 1 else "ends"
    spread = (
        "That is one seed, so how much it owes to luck is unknown."
        if interval == ABSENT
        else f"Over {seeds} seeds, the 95% interval is {interval}."
    )
    return f"{family} {verb} at {value} {_TITLES[metric].lower()}, after {step} steps.", spread


def _warnings(training: pd.DataFrame, folders: Sequence[Path]) -> tuple[str, ...]:
    found = []
    for folder, name in zip(folders, folder_names(folders), strict=True):
        if (status := read_manifest(folder).status) != "finished":
            found.append(f"{name} is unfinished: its status is {status}.")
        own = training[training["run"] == name]
        if own.empty:
            found.append(f"{name} has logged nothing.")
        broken = own[~np.isfinite(own["value"])]
        if len(broken):
            found.append(
                f"{name} logged values that are not finite, from step {broken['step'].min():,.0f}, "
                f"in {', '.join(broken['metric'].unique())}. They are gaps in the curves."
            )
    return tuple(found)


def _unlike_evaluations(folders: Sequence[Path]) -> tuple[str, ...]:
    """A run is evaluated as it trains, so one that sees only clean plans has the easier test."""
    first, *others = (_evaluated_on(read_manifest(folder)) for folder in folders)
    keys = {key for own in others for key in first | own if first.get(key) != own.get(key)}
    if not keys:
        return ()
    return (
        f"These runs were evaluated with different settings ({', '.join(sorted(keys))}), so their "
        "success does not compare. To rank them, give each to `workflowbench bench --agent`.",
    )


def _evaluated_on(manifest: Manifest) -> dict[str, Any]:
    config = manifest.config
    options = {"env": config.get("env"), **config.get("env_options", {}), "split": "validation"}
    options |= config.get("evaluation", {}).get("env_options", {})
    return {key: value for key, value in options.items() if key != "reward"}


def _plots(training: pd.DataFrame, metrics: list[str]) -> tuple[Plot, ...]:
    return tuple(
        Plot.of(
            f"training_{metric.replace('/', '_')}",
            f"{_TITLES[metric]} by step",
            style.finish(plot_training(training, metric, ax=style.column_figure(2.2))),
        )
        for metric in metrics
    )
