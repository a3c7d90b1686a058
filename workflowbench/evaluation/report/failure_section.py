"""The part of a report on failure: what each flaw costs, why episodes were lost, and detection."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from workflowbench.evaluation import plots
from workflowbench.evaluation.analysis import detection
from workflowbench.evaluation.analysis.losses import PARTS
from workflowbench.evaluation.analysis.results import BenchmarkRun
from workflowbench.evaluation.analysis.scores import FLAWED, RISKS, is_live
from workflowbench.evaluation.report import style
from workflowbench.evaluation.report.episode_grid import cause_in_words, episode_grid
from workflowbench.evaluation.report.page import Block, Plot
from workflowbench.evaluation.report.suite_view import UNITS, View
from workflowbench.evaluation.report.tables import Table, count, percent, with_interval

_MOST_CAUSES = 7  # as many as there are colours
_REST, _GREY = "the rest", "#b8bec7"
_PART_NAMES = {"flaw": "flawed plan", "faults": "tool faults", "neither": "neither"}
_UNSPLIT = "faults or neither"
_WIDEST_UNLABELLED = 0.09  # of the axis


def cost_block(view: View, runs: Sequence[BenchmarkRun], room: int) -> Block:
    """Return the heat map whose cells open lost episodes, which may take `room` bytes."""
    grid = episode_grid(view.results, view.agents, runs, room)
    text = (
        "Each cell shows success in percent and, below it, the change from the clean plan on the "
        "same tasks and trials. Click a cell to see failed episodes."
    )
    if view.figures["flaw"].empty:
        return Block("Failed episodes", text, grid=grid)
    progress = partial(plots.plot_flaw_sensitivity, metric="progress")
    metrics = ["success", "drop", "progress", *RISKS]
    done = "the right changes that were made" if is_live(view.results) else "the work done right"
    height = 0.9 + 0.29 * len(grid.rows)
    about = "Success of each agent under each flaw"
    return Block(
        "What each flaw costs",
        f"{text} Progress is the share of {done}. It tells severities apart even at zero success.",
        (
            view.plot("flaw_heatmap", about, plots.plot_flaw_heatmap, height, on_page=False),
            view.plot(
                "progress_by_severity", "Progress by severity, over all flaws", progress, 2.6
            ),
        ),
        {
            "flaws": view.table("flaw", ["agent", "condition"], metrics, "By flaw"),
            "severities": view.table("severity", ["agent", "severity"], metrics, "By severity"),
            "flaws_by_severity": view.table(
                "cell", ["agent", "condition", "severity"], metrics, "By flaw and severity"
            ),
        },
        grid=grid,
    )


def why_blocks(view: View) -> list[Block]:
    """Return the block on causes and on the parts of each loss, if any episode was lost."""
    causes, parts = view.figures["causes"], view.figures["losses"]
    if causes.empty:
        return []
    plan = plots.choose_plan(causes, None, FLAWED)
    drawn = [_cause_plot(causes[causes["plan"] == plan], view.agents, plan)]
    rows = tuple(
        (
            *(row[name] for name in ("agent", "plan", "cause")),
            count(row["lost"]),
            with_interval(row, "share"),
        )
        for row in sorted(causes.to_dict("records"), key=lambda r: view.agents.index(r["agent"]))
    )
    names = causes.groupby("cause")["lost"].sum().sort_values(ascending=False).index
    meanings = tuple((name, f"The agent {cause_in_words(name)}.") for name in names)
    columns = ("agent", "plan", "cause", "episodes", "share of all")
    tables = {
        "cause_names": Table("The causes", ("cause", "meaning"), meanings, 2),
        "causes": Table(f"Failed episodes by cause, {UNITS}", columns, rows, 3),
    }
    text = "Each failed episode gets one cause, found afterwards from the environment's true state."
    if len(own := parts[parts["plan"] == plan]):
        drawn.append(_parts_plot(own, view.agents, plan))
        caption = "The failure rate (loss), split into its parts"
        tables["losses"] = view.table("losses", ["agent", "plan"], ["loss", *PARTS], caption)
        text += (
            " The failure rate is also split into three parts. The part of the flaw is the drop "
            "from the clean plan on the same seed. The part named neither is what the agent fails "
            "with no flaw and no fault, estimated from clean episodes without faults. The rest is "
            "due to tool faults."
        )
    return [Block("Why episodes failed", text, tuple(drawn), tables)]


def detection_blocks(view: View) -> list[Block]:
    """Return the block on detection, if it is defined for any agent and flaw."""
    if is_live(view.results) or view.results["detection"].isna().all():
        return []
    rates = view.results.groupby(["agent", "condition"], observed=True)[[*detection.COLUMNS]].mean()
    figures = view.figures["flaw"].dropna(subset="detection").to_dict("records")
    rows = tuple(
        (
            row["agent"],
            row["condition"],
            *map(percent, rates.loc[row["agent"], row["condition"]][["hits", "false_alarms"]]),
            with_interval(row, "detection"),
            count(row["detection_tasks"]),
        )
        for row in sorted(figures, key=lambda row: view.agents.index(row["agent"]))
    )
    columns = ("agent", "flaw", "hits", "false alarms", "detection", "tasks")
    return [
        Block(
            "Detection",
            "Detection measures whether the agent notices the step that a flaw edited. A hit is "
            "avoiding that step. A false alarm is avoiding the correct step at the same place in "
            "the clean plan, and any equivalent tool. Both rates are divided by the same rate with "
            "no plan, so an agent that ignores the plan scores zero. Flaws that only drop, move or "
            "add steps or checks have no step to compare with, and get no score.",
            tables={"detection": Table(f"Hits minus false alarms, {UNITS}", columns, rows, 2)},
        )
    ]


def _cause_plot(causes: pd.DataFrame, agents: list[str], plan: str) -> Plot:
    shares = causes.pivot(index="agent", columns="cause", values="share").fillna(0)
    # Each agent counts alike, or one that loses everything would choose the causes alone.
    weights = shares.div(shares.sum(axis="columns"), axis="index").sum()
    order = list(weights.sort_values(ascending=False, kind="stable").index)
    shown = shares[order[:_MOST_CAUSES]]
    if order[_MOST_CAUSES:]:
        shown = shown.assign(**{_REST: shares[order[_MOST_CAUSES:]].sum(axis="columns")})
    shown = shown.div(shown.sum(axis="columns"), axis="index")
    ax = _stacked(shown, agents, f"Share of failures, {plots.plan_name(plan)}")
    return Plot.of("causes", "The causes of each agent's failures", style.finish(ax))


def _parts_plot(parts: pd.DataFrame, agents: list[str], plan: str) -> Plot:
    parts = parts.set_index("agent")
    shown = parts[list(PARTS)].rename(columns=_PART_NAMES)
    if (unsplit := parts["faults"].isna()).any():
        shown[_UNSPLIT] = (parts["loss"] - parts["flaw"]).where(unsplit)
    ax = _stacked(shown.fillna(0), agents, f"Failure rate, {plots.plan_name(plan)}")
    return Plot.of(
        "loss_parts", "Each agent's failure rate, split into its parts", style.finish(ax)
    )


def _stacked(shares: pd.DataFrame, agents: list[str], measure: str) -> Axes:
    """Draw a bar for each agent, with a part for each column. A negative part goes to the left."""
    agents = [agent for agent in agents if agent in shares.index]
    shares = shares.loc[agents]
    ax = style.column_figure(0.6 + 0.3 * len(agents))
    gains, losses = shares.clip(upper=0), shares.clip(lower=0)
    lefts = losses.cumsum(axis="columns") - losses
    lefts = lefts.mask(shares < 0, gains.cumsum(axis="columns"))
    keys = []
    for place, name in enumerate(shares.columns):
        colour = _GREY if name in (_REST, _UNSPLIT) else style.look(place)["color"]
        widths = shares[name].abs().to_numpy()
        edge: dict[str, Any] = {"edgecolor": "white", "linewidth": 0.5}
        ax.barh(range(len(agents)), widths, 0.72, lefts[name].to_numpy(), color=colour, **edge)
        for row, (left, width) in enumerate(zip(lefts[name], widths, strict=True)):
            if width > _WIDEST_UNLABELLED:
                ink: dict[str, Any] = {"color": style.ink_on(colour), "size": 7, "in_layout": False}
                figure = f"{100 * shares[name].iloc[row]:.0f}".replace("-", "−")
                ax.text(left + width / 2, row, figure, ha="center", va="center", **ink)
        keys.append(Patch(color=colour, label=style.literal(name)))
    plots.label_rows(ax, agents, measure)
    ax.set_xlim(min(lefts.min(axis=None), 0), max(losses.sum(axis="columns").max(), 1) + 0.02)
    ax.legend(handles=keys)
    return ax
