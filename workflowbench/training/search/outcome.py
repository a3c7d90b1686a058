"""What a search found, in words, as files and as a plot of score against cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from workflowbench.evaluation.report import style
from workflowbench.llm import Usage
from workflowbench.printable import one_line
from workflowbench.storage import write_atomically
from workflowbench.training.search.tree import Node, ProgramScore, ranked

PLOT_NAME = "score_against_cost"


@dataclass(frozen=True)
class SearchResult:
    """What a search found.

    Attributes:
        folder: The search's folder.
        best: The best program. Its `score` is on the validation problems that picked it.
        test: The best program's score on the test problems. Report this one.
        nodes: Every program tried, in order.
        ending: Why the search ended.
        usage: The billed calls, tokens and cost of the whole search.
        programs_tested: How many programs were scored on the test problems. It is above 1 if a
            finished search was extended and found a new best.
    """

    folder: Path
    best: Node
    test: ProgramScore
    nodes: Sequence[Node]
    ending: str
    usage: Usage
    programs_tested: int

    def __str__(self) -> str:
        assert self.best.score is not None
        lines = [
            f"The search ended: {self.ending}. The best is program {self.best.id}.",
            f"  validation: {_in_words(self.best.score)}",
            f"  test:       {_in_words(self.test)}",
        ]
        if self.programs_tested > 1:
            lines += [f"  The test problems have now scored {self.programs_tested} programs."]
        files = f"Wrote {self.folder / 'best'} and {self.folder / PLOT_NAME}.png"
        return "\n".join([*lines, f"Paid for {self.usage}", files])


def describe_node(node: Node) -> str:
    origin = "" if node.parent is None else f", from {node.parent}"
    result = f"reward {node.score.reward:.3f}" if node.score else f"unusable ({node.fault:.100})"
    return one_line(f"program {node.id}{origin}: {result}: {node.change}")


def write_best_and_plot(folder: Path, nodes: Sequence[Node]) -> None:
    if not (order := ranked(nodes)):
        return
    program = order[0][0].program
    write_atomically(folder / "best" / "graph.py", program.source)
    if program.prompts:
        write_atomically(folder / "best" / "prompt.py", program.prompts)
    else:
        (folder / "best" / "prompt.py").unlink(missing_ok=True)
    with style.paper_style():
        for suffix, content in style.render(plot_search(nodes), ("png", "svg")).items():
            write_atomically(folder / f"{PLOT_NAME}.{suffix}", content)


def _in_words(score: ProgramScore) -> str:
    low, high = score.reward_interval
    cost = "" if score.cost is None else f" and ${score.cost:.5f}"
    cut = f"; replies cut off: {score.cut_off:,} (raise --max-tokens)" if score.cut_off else ""
    return (
        f"reward {score.reward:.3f} (95% interval {low:.3f} to {high:.3f}), {score.accuracy:.1%} "
        f"right of {score.problems:,}; {score.tokens:,.0f} tokens{cost} a problem{cut}"
    )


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
