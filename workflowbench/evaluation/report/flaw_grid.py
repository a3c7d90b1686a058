"""The report's main figure: a panel for each flaw, from the clean plan to none at all."""

import math
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from workflowbench.evaluation.analysis.scores import FLAWED
from workflowbench.evaluation.plots import agent_keys, draw_severity
from workflowbench.evaluation.report import style

Looks = dict[str, dict[str, Any]]


def page_grid(curves: pd.DataFrame, looks: Looks, subject: str) -> Figure:
    """Draw `severity_curves` for a screen or the width of a page, with a title."""
    figure = _grid(curves, looks, style.PAGE_INCHES, 3, panel_height=1.7, margin=0.85)
    for ax, (flaw, curve) in zip(figure.axes, _panels(curves).items(), strict=True):
        ax.set_title(style.literal(flaw, 20), size=8)
        ax.set_title(
            f"n = {_tasks(curve)}", loc="right", size=7, weight="normal", color=style.MUTED
        )
        ax.tick_params(axis="x", labelsize=6.5)
    top = 1 - 0.5 / figure.get_figheight()
    figure.set_layout_engine("constrained", rect=(0, 0, 1, top), hspace=0.06, wspace=0.03)
    heading = "How much does each agent lose when its plan is wrong?"
    method = (
        f"Success on {subject}, with 95% intervals. Each panel uses the same n tasks throughout."
    )
    for text, inches, look in (
        (heading, 0.08, {"size": 11.5, "weight": "bold"}),
        (style.literal(method, 200), 0.31, {"size": 7.5, "color": style.MUTED}),
    ):
        figure.text(0.008, 1 - inches / figure.get_figheight(), text, look, va="top")
    return figure


def column_grid(curves: pd.DataFrame, looks: Looks) -> Figure:
    """Draw `severity_curves` for a phone, or for one column of a paper, with no title."""
    figure = _grid(curves, looks, style.COLUMN_INCHES, 2, panel_height=1.45, margin=0.4)
    for ax, (flaw, curve) in zip(figure.axes, _panels(curves).items(), strict=True):
        title = f"{style.literal(flaw, 18)}\nn = {_tasks(curve)}"
        ax.set_title(title, size=8, weight="normal", pad=2)
        ax.set_xticks(ax.get_xticks(), ["C", "L", "M", "S", "N"])
        ax.set_yticks([0, 0.5, 1])
        ax.tick_params(labelsize=8)
        for line in ax.lines:
            line.set(markersize=2.8, linewidth=min(line.get_linewidth(), 1))
    # As the axis label of one panel, it would widen that panel's column.
    figure.suptitle("Success: Clean, Light, Medium, Severe, No plan", size=8)
    figure.set_layout_engine("constrained", w_pad=0.02, h_pad=0.03, wspace=0)
    return figure


def _grid(
    curves: pd.DataFrame, looks: Looks, width: float, most: int, panel_height: float, margin: float
) -> Figure:
    panels = _panels(curves)
    across = 2 if len(panels) == 4 else min(len(panels), most)
    down = math.ceil(len(panels) / across)
    height = down * panel_height * math.sqrt(most / across) + margin
    figure = Figure(figsize=(width, height), layout="constrained")
    for place, curve in enumerate(panels.values()):
        ax = figure.add_subplot(down, across, place + 1)
        draw_severity(ax, curve, "success", looks)
        ax.tick_params(labelleft=place % across == 0)
    keys = agent_keys(looks)
    style.legend_below(figure, keys, [str(key.get_label()) for key in keys])
    return figure


def _panels(curves: pd.DataFrame) -> dict[str, pd.DataFrame]:
    flaws = curves[curves["flaw"] != FLAWED]
    return {str(flaw): curve for flaw, curve in flaws.groupby("flaw", sort=False)}


def _tasks(curve: pd.DataFrame) -> str:
    fewest, most = curve["tasks"].min(), curve["tasks"].max()
    return f"{most}" if fewest == most else f"{fewest}–{most}"
