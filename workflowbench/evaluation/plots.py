"""Matplotlib plots of the table that `load_results` returns.

Each function draws on an `ax` and returns it. To plot part of a run, select rows of the table
first. An agent keeps its colour in every selection.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.evaluation.analysis.results import swept_factor
from workflowbench.evaluation.analysis.scores import FLAWED, is_live
from workflowbench.evaluation.analysis.summary import (
    PLOTTED_METRICS,
    error_recovery,
    ranking,
    redrawn_share,
    severity_curves,
    summarize,
)
from workflowbench.evaluation.report import style
from workflowbench.evaluation.report.style import literal, paper_style
from workflowbench.evaluation.report.tables import change_from
from workflowbench.workflows.flaw_registry import CLEAN, NO_PLAN, SEVERITIES

__all__ = [
    "paper_style",
    "plot_agent_comparison",
    "plot_error_recovery",
    "plot_flaw_heatmap",
    "plot_flaw_sensitivity",
    "plot_sweep",
    "plot_task_types",
]

PLAN_NAMES = {CLEAN: "clean plan", FLAWED: "flawed plans", NO_PLAN: "no plan"}

_PLACES = {level: float(place) for place, level in enumerate([CLEAN, *SEVERITIES])} | {NO_PLAN: 4.2}
_PLAN_LOOKS: dict[str, dict[str, Any]] = {
    CLEAN: {"marker": "o", "markerfacecolor": "white"},
    FLAWED: {"marker": "o"},
    NO_PLAN: {"marker": "x"},
}


def plot_flaw_sensitivity(
    results: pd.DataFrame,
    flaw: str | None = None,
    *,
    metric: str = "success",
    ax: Axes | None = None,
) -> Axes:
    """Plot a metric against the severity of a flaw, between the clean plan and no plan.

    Args:
        results: The table that `load_results` returns, or some of its rows.
        flaw: A flaw's name; by default, all flaws together.
        metric: "success", "progress" or "efficiency".
        ax: The axes to draw on; by default, those of a new figure.

    Returns:
        The axes.
    """
    check_one_setting(results)
    curves = severity_curves(results, metric)
    if curves.empty:
        raise WorkflowBenchError("these results hold no flawed plans")
    check_choice("flaw", flaw or FLAWED, curves["flaw"].unique())
    ax = style.given_or_new(ax)
    looks = agent_looks(results)
    draw_severity(ax, curves[curves["flaw"] == (flaw or FLAWED)], metric, looks)
    ax.set(title=literal(flaw or "All flaws"), ylabel=metric.capitalize())
    style.add_legend(ax, agent_keys(looks))
    return ax


def plot_flaw_heatmap(results: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot each agent's success under each condition, and its change from the clean plan.

    Args:
        results: The table that `load_results` returns, or some of its rows.
        ax: The axes to draw on; by default, those of a new figure.

    Returns:
        The axes.
    """
    check_one_setting(results)
    ax = style.given_or_new(ax)
    cells = summarize(results, ["condition", "agent"], ["success", "drop"])
    agents = ranking(results)
    conditions = sorted(cells["condition"].unique(), key=lambda name: name == NO_PLAN)
    success, drop = (
        cells.pivot(index="condition", columns="agent", values=metric)
        .reindex(index=conditions, columns=agents)
        .to_numpy(float)
        for metric in ("success", "drop")
    )
    ax.pcolormesh(success, cmap="cividis", vmin=0, vmax=1, edgecolors="white", linewidth=0.6)
    for (row, column), value in np.ndenumerate(success):
        text: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
        text["color"] = "white" if value < 0.5 else "black"
        paired = not np.isnan(drop[row, column])
        shown = "–" if np.isnan(value) else f"{100 * value:.0f}"
        ax.text(column + 0.5, row + (0.34 if paired else 0.53), shown, weight="bold", **text)
        if paired:
            ax.text(column + 0.5, row + 0.76, change_from(drop[row, column]), size="small", **text)
    labels = [literal(agent, 22) for agent in agents]
    ax.xaxis.tick_top()
    ax.set_xticks(
        np.arange(len(agents)) + 0.5, labels, rotation=35, ha="left", rotation_mode="anchor"
    )
    ax.set_yticks(np.arange(len(conditions)) + 0.5, [literal(name, 22) for name in conditions])
    ax.set(
        ylim=(len(conditions), 0),
        xlabel="Success (%), and its change\nfrom the clean plan (points)",
    )
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def plot_agent_comparison(results: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot the agents in order of rank, with their success under each kind of plan.

    Args:
        results: The table that `load_results` returns, or some of its rows.
        ax: The axes to draw on; by default, those of a new figure.

    Returns:
        The axes.
    """
    check_one_setting(results)
    ax = style.given_or_new(ax)
    table = summarize(results, ["agent", "plan"], ["success"])
    looks = agent_looks(results)
    plans = list(table["plan"].drop_duplicates().sort_values())
    marks = {plan: _PLAN_LOOKS.get(plan, style.look(place)) for place, plan in enumerate(plans)}
    for row, (agent, look) in enumerate(looks.items()):
        for plan, offset in zip(plans, _offsets(len(plans), 0.5), strict=True):
            found = table[(table["agent"] == agent) & (table["plan"] == plan)]
            _dots(
                ax,
                found,
                "success",
                [row + offset] * len(found),
                look | marks[plan] | {"color": look["color"]},
            )
    label_rows(ax, list(looks), "Success")
    neutral = {"color": style.INK, "linestyle": "none"}
    style.add_legend(ax, [style.key(plan_name(plan), **marks[plan] | neutral) for plan in plans])
    return ax


def plot_task_types(
    results: pd.DataFrame,
    plan: str | None = None,
    *,
    metric: str = "success",
    ax: Axes | None = None,
) -> Axes:
    """Plot a metric by type of task, by default under flawed plans.

    Args:
        results: The table that `load_results` returns, or some of its rows.
        plan: The kind of plan to show: "clean", "flawed" or "no_plan".
        metric: "success", "progress" or "efficiency".
        ax: The axes to draw on; by default, those of a new figure.

    Returns:
        The axes.
    """
    check_one_setting(results)
    check_choice("metric", metric, PLOTTED_METRICS)
    plan = choose_plan(results, plan, FLAWED)
    rows = results[results["plan"] == plan]
    types = list(rows.groupby("task_type", observed=True)["stages"].mean().sort_values().index)
    table = summarize(rows, ["agent", "task_type"], [metric])
    ax = _dots_by_agent(ax, table, "task_type", types, metric, results)
    label_rows(ax, types, f"{metric.capitalize()}, {plan_name(plan)}")
    return ax


def plot_error_recovery(
    results: pd.DataFrame, plan: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot success by the type of injected fault, by default under the clean plan.

    Args:
        results: The table that `load_results` returns, or some of its rows.
        plan: The kind of plan to show: "clean", "flawed" or "no_plan".
        ax: The axes to draw on; by default, those of a new figure.

    Returns:
        The axes.
    """
    check_one_setting(results)
    plan = choose_plan(results, plan, CLEAN)
    table = error_recovery(results[results["plan"] == plan])
    faults = list(table["fault"].unique())
    ax = _dots_by_agent(ax, table, "fault", faults, "success", results)
    label_rows(ax, faults, f"Success, {plan_name(plan)}")
    return ax


def plot_sweep(results: pd.DataFrame, plan: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot success against the swept factor, with the share of trials redrawn at each point.

    Args:
        results: The table that `load_results` returns, or some of its rows.
        plan: The kind of plan to show: "clean", "flawed" or "no_plan".
        ax: The axes to draw on; by default, those of a new figure.

    Returns:
        The axes.
    """
    check_one_setting(results, ("suite",))
    factor = swept_factor(results)
    if factor is None:
        raise WorkflowBenchError("these results are not of a sweep; run bench with --sweep")
    plan = choose_plan(results, plan, FLAWED)
    ax = style.given_or_new(ax)
    table = summarize(results[results["plan"] == plan], ["agent", factor], ["success"])
    looks = _looks_in(table, results)
    for agent, look in reversed(looks.items()):
        own = table[table["agent"] == agent].sort_values(factor)
        _band(ax, own[factor], own, "success", look)
    points = redrawn_share(results).merge(table[["sweep", factor]].drop_duplicates(), on="sweep")
    ax.set_xticks(points[factor], [f"{value:g}" for value in points[factor]])
    if not is_live(results):
        above = ax.secondary_xaxis("top")
        above.set_xticks(points[factor], [f"{share:.0%}" for share in points["share"]])
        above.set_xlabel("Trials redrawn to be solvable", color=style.MUTED, size="small")
        above.tick_params(labelcolor=style.MUTED)
    style.percent_axis(ax, "y")
    ax.set(xlabel=literal(factor), ylabel=literal(f"Success, {plan_name(plan)}"))
    style.add_legend(ax, agent_keys(looks))
    return ax


def draw_severity(
    ax: Axes, curve: pd.DataFrame, metric: str, looks: dict[str, dict[str, Any]]
) -> None:
    """Draw one flaw's rows of `severity_curves`. No plan is not a severity, so it stands apart."""
    curve = curve.assign(place=curve["level"].astype(object).map(_PLACES)).sort_values("place")
    edge = _PLACES[NO_PLAN]
    ax.axvspan(edge - 0.6, edge + 0.6, color=style.SHADE, linewidth=0, zorder=0)
    for (agent, look), offset in reversed(
        list(zip(looks.items(), _offsets(len(looks), 0.7), strict=True))
    ):
        own = curve[curve["agent"] == agent]
        line, apart = own[own["level"] != NO_PLAN], own[own["level"] == NO_PLAN]
        # Set apart, so that agents with the same score do not hide each other.
        places = line["place"] + offset * 0.6
        _intervals(ax, line, metric, places, look, upright=True)
        ax.plot(places.to_numpy(), line[metric].to_numpy(), **look)
        _dots(ax, apart, metric, apart["place"] + offset, look, upright=True)
    ax.set_xticks(list(_PLACES.values()), [level.replace("_", " ") for level in _PLACES])
    ax.set_xlim(-0.35, edge + 0.6)
    style.percent_axis(ax, "y")


def agent_looks(results: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return each agent's style, in order of rank. Selecting rows does not change a style."""
    everyone = list(results["agent"].astype("category").cat.categories)
    return {agent: style.look(everyone.index(agent)) for agent in ranking(results)}


def _looks_in(table: pd.DataFrame, results: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return `agent_looks` for only the agents that have a row in `table`."""
    shown = set(table["agent"])
    return {agent: look for agent, look in agent_looks(results).items() if agent in shown}


def agent_keys(looks: dict[str, dict[str, Any]]) -> list[Line2D]:
    return [style.key(agent, **look) for agent, look in looks.items()]


def plan_name(plan: str) -> str:
    return PLAN_NAMES.get(plan, f"{plan} plans")


def choose_plan(results: pd.DataFrame, asked: str | None, usual: str) -> str:
    plans = [str(plan) for plan in results["plan"].drop_duplicates().sort_values()]
    if asked is None:
        return usual if usual in plans else plans[0]
    check_choice("kind of plan", asked, plans)
    return asked


def check_one_setting(results: pd.DataFrame, columns: tuple[str, ...] = ("suite", "sweep")) -> None:
    if results.empty:
        raise WorkflowBenchError("there are no episodes to plot")
    for column in columns:
        if len(values := results[column].unique()) > 1:
            raise WorkflowBenchError(
                f"these results cannot be pooled; select one first, as in "
                f"results[results[{column!r}] == {values[0]!r}]"
            )


def _band(
    ax: Axes, places: pd.Series, rows: pd.DataFrame, metric: str, look: dict[str, Any]
) -> None:
    low, high = rows[f"{metric}_low"], rows[f"{metric}_high"]
    if len(rows) == 1:
        _dots(ax, rows, metric, places, look, upright=True)
    elif len(rows):
        ax.fill_between(places, low, high, color=look["color"], alpha=0.16, linewidth=0)
        ax.plot(places, rows[metric], **look)


def _dots(
    ax: Axes,
    rows: pd.DataFrame,
    metric: str,
    places: Any,
    look: dict[str, Any],
    upright: bool = False,
) -> None:
    """Draw points with their intervals: along x, or with `upright` along y."""
    _intervals(ax, rows, metric, places, look, upright)
    unjoined: dict[str, Any] = look | {"linestyle": "none"}
    points = np.asarray(places), rows[metric].to_numpy()
    ax.plot(*(points if upright else points[::-1]), **unjoined)


def _intervals(
    ax: Axes, rows: pd.DataFrame, metric: str, places: Any, look: dict[str, Any], upright: bool
) -> None:
    """Draw them as one line with gaps, which is far quicker than a line each."""
    ends = [rows[f"{metric}_{end}"].to_numpy(float) for end in ("low", "high")]
    line = np.repeat(np.asarray(places, float), 3), np.ravel([*ends, ends[0] * np.nan], order="F")
    thin: dict[str, Any] = {"color": look["color"], "linewidth": 0.8, "solid_capstyle": "butt"}
    ax.plot(*(line if upright else line[::-1]), **thin)


def _dots_by_agent(
    ax: Axes | None,
    table: pd.DataFrame,
    column: str,
    names: list[str],
    metric: str,
    results: pd.DataFrame,
) -> Axes:
    ax = style.given_or_new(ax)
    looks = {name: look | {"linestyle": "none"} for name, look in _looks_in(table, results).items()}
    for (agent, look), offset in zip(looks.items(), _offsets(len(looks), 0.66), strict=True):
        own = table[table["agent"] == agent]
        _dots(ax, own, metric, [names.index(name) + offset for name in own[column]], look)
    style.add_legend(ax, agent_keys(looks))
    return ax


def label_rows(ax: Axes, names: list[str], measure: str) -> None:
    for row in range(0, len(names), 2):
        ax.axhspan(row - 0.5, row + 0.5, color=style.SHADE, linewidth=0, zorder=0)
    ax.set_yticks(range(len(names)), [literal(name, 22) for name in names])
    ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=literal(measure))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    style.percent_axis(ax, "x")


def _offsets(count: int, spread: float) -> list[float]:
    """Return offsets that keep `count` marks at one place from hiding each other."""
    return [(place - (count - 1) / 2) * spread / max(count - 1, 2) for place in range(count)]
