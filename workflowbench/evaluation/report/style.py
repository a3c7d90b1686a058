"""How every plot looks, and how it is saved: for a journal's column and colour-blind readers."""

import io
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from workflowbench.printable import one_line

COLUMN_INCHES = 3.3
PAGE_INCHES = 7.0
INK = "#1c2330"
MUTED = "#5b6472"
RULE = "#dfe3e8"
SHADE = "#f1f3f6"

# Okabe and Ito's palette. Markers and dashes say the same again, for print in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#333333", "#56B4E9")
_MARKERS = ("o", "s", "^", "D", "v", "X", "P", "*", "<", ">")
_DASHES = ("-", (0, (4, 1.2)), (0, (1.2, 1)), (0, (5, 1, 1, 1)), (0, (2.4, 1.6)))
_PNG_PIXELS = 1750
_UNDATED: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.labelcolor": INK,
    "text.color": INK,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.size": 2,
    "ytick.major.size": 2,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.6,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 2.6,
    "legend.handletextpad": 0.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "workflowbench",
    "text.usetex": False,
}


def paper_style() -> AbstractContextManager[None]:
    """Return a context manager that applies the Matplotlib settings of the report's plots."""
    return mpl.rc_context(_SETTINGS)


def look(position: int) -> dict[str, Any]:
    """The colour, marker and dashes of the series at this position."""
    return {
        "color": _COLOURS[position % len(_COLOURS)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "linestyle": _DASHES[position % len(_DASHES)],
    }


def ink_on(colour: str) -> str:
    """Return the colour of text that is readable on this one."""
    red, green, blue = to_rgb(colour)
    return "#000000" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.47 else "#ffffff"


def literal(name: object, width: int = 34) -> str:
    """Wrap a user's text, and keep it from being read as a formula."""
    return textwrap.fill(one_line(str(name)), width).replace("$", r"\$")


def given_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # only here: it picks a window system

    return pyplot.subplots(layout="constrained")[1]


def percent_axis(ax: Axes, which: str) -> None:
    axis = ax.xaxis if which == "x" else ax.yaxis
    axis.set_ticks([0, 0.25, 0.5, 0.75, 1])
    axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axis.grid(True, color=RULE, linewidth=0.5)
    ax.set(axisbelow=True, **{f"{which}lim": (-0.04, 1.04)})


def key(label: object, **appearance: Any) -> Line2D:
    """An entry of a legend."""
    return Line2D([], [], label=literal(label), **appearance)


def add_legend(ax: Axes, keys: Sequence[Line2D]) -> None:
    ax.legend(keys, [str(entry.get_label()) for entry in keys], fontsize="small")


def legend_below(figure: Figure, keys: Sequence[Any], labels: Sequence[str]) -> None:
    """One legend for the figure, in as many columns as fit; the figure grows to hold it."""
    lines = [line for label in labels for line in label.split("\n")]
    entry_inches = 0.5 + 0.066 * max(map(len, lines), default=0)
    rows = -(-len(labels) // max(1, int(figure.get_figwidth() / entry_inches)))
    columns = -(-len(labels) // max(rows, 1))
    across = [place for column in range(columns) for place in range(column, len(labels), columns)]
    figure.legend(
        [keys[place] for place in across],
        [labels[place] for place in across],
        loc="outside lower center",
        ncols=max(columns, 1),
    )
    figure.set_figheight(figure.get_figheight() + 0.16 * (rows + len(lines) - len(labels)))


def column_figure(height: float) -> Axes:
    return Figure(figsize=(COLUMN_INCHES, height), layout="constrained").add_subplot()


def finish(ax: Axes) -> Figure:
    """Return the figure of a one-plot `ax`, with its legend moved off the data."""
    figure = ax.figure
    assert isinstance(figure, Figure)
    if (legend := ax.get_legend()) is not None:
        legend_below(figure, legend.legend_handles, [text.get_text() for text in legend.texts])
        legend.remove()
    return figure


def render(figure: Figure, formats: Iterable[str] = tuple(_UNDATED)) -> dict[str, bytes]:
    """The figure as a file of each format. The same figure gives the same bytes."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)  # or each format would lay it out twice more
    files = {}
    for suffix in formats:
        buffer = io.BytesIO()
        dpi = min(_PNG_PIXELS / figure.get_figwidth(), 300)
        figure.savefig(buffer, format=suffix, dpi=dpi, metadata=_UNDATED[suffix])
        files[suffix] = buffer.getvalue()
    return files
