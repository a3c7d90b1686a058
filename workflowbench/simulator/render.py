"""A `TaskState` as an image."""

import textwrap

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

from workflowbench.simulator.kernel.codes import LAST_ERROR, Outcome
from workflowbench.simulator.state import TaskState

_INK, _FADED, _GOOD, _BAD = "#222222", "#888888", "#0072B2", "#D55E00"
_ROWS = 21
_STATUS_COLOURS = {"unused": _FADED, "succeeded": _GOOD}


def draw_state(state: TaskState) -> NDArray[np.uint8]:
    """960 × 540 pixels: the request above, then the plan, the toolbox and the latest events."""
    figure = Figure(figsize=(9.6, 5.4), dpi=100)
    canvas = FigureCanvasAgg(figure)

    def write(x: float, y: float, text: str, colour: str = _INK, weight: str = "normal") -> None:
        figure.text(x, y, text, color=colour, weight=weight, size=8, va="top", parse_math=False)

    write(0.02, 0.98, f"{state.task_id}   step {state.step} of {state.budget}", weight="bold")
    write(0.02, 0.94, textwrap.fill(state.request, 160, max_lines=4))
    plan = [
        (f"{index + 1}. {step.tool}", _INK if index in state.pending else _GOOD)
        for index, step in enumerate(state.plan.steps)
    ]
    tools = [
        (f"{tool.name}: {tool.status}", _STATUS_COLOURS.get(tool.status, _BAD))
        for tool in state.toolbox
    ]
    trace = [
        (str(event), _BAD if event.outcome in (*range(LAST_ERROR + 1), Outcome.INVALID) else _INK)
        for event in state.trace[-_ROWS:]
    ]
    columns = ((0.02, "Plan", plan, 38), (0.26, "Toolbox", tools, 46), (0.55, "Trace", trace, 74))
    for x, title, lines, letters in columns:
        write(x, 0.80, title, weight="bold")
        for row, (text, colour) in enumerate(lines[:_ROWS], start=1):
            write(x, 0.80 - 0.036 * row, text[:letters], colour)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[:, :, :3].copy()  # type: ignore[no-untyped-call]
