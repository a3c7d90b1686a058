"""The part of a report that is about training runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workflowbench.evaluation.analysis.results import folder_names
from workflowbench.evaluation.report import style
from workflowbench.evaluation.report.page import Block, Plot, ReportSection
from workflowbench.evaluation.report.tables import ABSENT, Table, count
from workflowbench.evaluation.training_curves import (
    HEALTH,
    LEARNING,
    TITLES,
    load_training,
    mean_curve,
    plot_training,
    seed_curves,
)
from workflowbench.runs.lines import EVALUATIONS_FILE, read_lines
from workflowbench.runs.manifest import Manifest, read_manifest

_STAGES = {"untrained": "untrained", "start": "before RL", "trained": "RL"}


def training_section(folders: Sequence[Path]) -> ReportSection:
    training = load_training(*folders)
    logged = set(training["metric"][np.isfinite(training["value"])])
    lead = next((metric for metric in LEARNING if metric in logged), None)
    ends = _ends(training, lead) if lead else pd.DataFrame()
    overview = _overview(ends, lead)
    curves = (
        Block(
            "Learning",
            "Runs whose configs differ only in the seed share a curve: their mean, with Student's "
            "95% interval, over the steps that all of them reached. Faint lines are single seeds.",
            _plots(training, [metric for metric in LEARNING if metric in logged]),
            {"training": overview},
        ),
        Block(
            "Optimization",
            "Each algorithm has its own losses and scale: compare their shapes, not their heights.",
            _plots(training, [metric for metric in HEALTH if metric in logged]),
        ),
    )
    blocks = [block for block in curves if block.plots]
    if (held_out := _held_out(folders)).rows:
        text = (
            "A language model before any training, after the supervised warm start and during RL. "
            "An output is valid if it has the required form. Brackets are 95% intervals."
        )
        blocks.insert(0, Block("Held-out problems", text, tables={"held_out": held_out}))
    return ReportSection(
        title="training",
        finding=_finding(overview, lead),
        warnings=(*_warnings(training, folders), *_unlike_evaluations(folders)),
        overview=overview,
        blocks=tuple(blocks),
        data={"training": ends} if len(ends) else {},
    )


def _ends(training: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Each family at the last step that all its seeds reached, the highest first."""
    rows = []
    for family, own in training.groupby("family", sort=False):
        seeds = seed_curves(own, metric)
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
    return Table("At the last step that all seeds of a config (a family) reached", columns, rows)


def _held_out(folders: Sequence[Path]) -> Table:
    def shown(row: dict[str, Any], metric: str, form: str) -> str:
        if (value := row["metrics"].get(metric)) is None:
            return ABSENT
        ends = [format(end, form) for end in row["intervals"].get(metric, ())]
        return format(value, form) + f" [{', '.join(ends)}]" * bool(ends)

    forms = {"eval/reward": ".3f", "eval/valid": ".0%", "eval/success": ".0%"}
    rows = tuple(
        (name, _STAGES[row["stage"]], count(row["step"]), *(shown(row, *f) for f in forms.items()))
        for folder, name in zip(folders, folder_names(folders), strict=True)
        for row in read_lines(folder / EVALUATIONS_FILE, missing_ok=True)
    )
    columns = ("run", "stage", "step", "reward", "valid", "success")
    return Table("Scores on held-out problems", columns, rows, 2)


def _finding(overview: Table, metric: str | None) -> tuple[str, ...]:
    if metric is None or not overview.rows:
        return ("There is no success or reward to compare yet.",)
    family, value, interval, seeds, step = overview.rows[0]
    verb = "ends highest" if len(overview.rows) > 1 else "ends"
    spread = (
        "That is one seed, so the variance between seeds is unknown."
        if interval == ABSENT
        else f"Over {seeds} seeds, the 95% interval is {interval}."
    )
    return f"{family} {verb} at {value} {TITLES[metric].lower()}, after {step} steps.", spread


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
            f"{TITLES[metric]} by step",
            style.finish(plot_training(training, metric, ax=style.column_figure(2.2))),
        )
        for metric in metrics
    )
