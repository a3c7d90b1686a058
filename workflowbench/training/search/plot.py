"""Each program's score against its cost."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from workflowbench.evaluation.report import style
from workflowbench.training.search.tree import Node, ranked


def plot_search(nodes: Sequence[Node]) -> Figure:
    """The cost is in dollars if every program has a price above zero, and otherwise in tokens."""
    order = ranked(nodes)
    priced = all(score.cost for _, score in order)
    points = {
        node.id: (1000 * (score.cost or 0) if priced else score.tokens, score.reward)
        for node, score in order
    }
    ax = style.column_figure(2.5)
    for node, _ in order:
        if node.parent is not None:
            xs, ys = zip(points[node.parent], points[node.id], strict=True)
            ax.plot(xs, ys, color=style.RULE, linewidth=0.8, zorder=1)
    front: list[int] = []
    for number in sorted(points, key=lambda each: (points[each][0], -points[each][1])):
        if not front or points[number][1] > points[front[-1]][1]:
            front.append(number)
    starts = [node.id for node, _ in order if node.parent is None]
    series: dict[str, tuple[list[int], dict[str, Any]]] = {
        "Tried": (list(points), {"color": style.MUTED, "marker": ".", "linestyle": ""}),
        "Best for its cost": (front, style.look(0) | {"drawstyle": "steps-post"}),
        "Start": (starts, style.look(1) | {"linestyle": "", "markersize": 7, "fillstyle": "none"}),
    }
    for label, (numbers, look) in series.items():
        xs, ys = zip(*map(points.__getitem__, numbers), strict=True)
        ax.plot(xs, ys, label=label, **look)
    for number in {*front, *starts}:
        ax.annotate(str(number), points[number], (-5, 4), textcoords="offset points", ha="right")
    cost = "US dollars for 1,000 problems" if priced else "Tokens a problem"
    ax.set(xlabel=cost, ylabel="Reward on validation problems", ylim=(-0.04, 1.1))
    ax.set_xlim(0, 1.08 * max(x for x, _ in points.values()) or 1)
    ax.legend()
    return style.finish(ax)
