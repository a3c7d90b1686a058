"""A planner's progress, and its score as a table and as JSON."""

import contextlib
import json
import math
from collections.abc import Callable, Iterator

from rich.console import Console

from workflowbench.cli.output.progress import progress_bar
from workflowbench.cli.output.reports import FittedTable, plain
from workflowbench.evaluation.planner_scores import PlannerScore
from workflowbench.evaluation.report.tables import Table

_COLUMNS = {
    "node_f1": ("node F1", "{:.2f}"),
    "edge_f1": ("edge F1", "{:.2f}"),
    "rounds": ("rounds", "{:.2f}"),
    "invalid": ("invalid", "{:.1%}"),
    "declined": ("declined", "{:.1%}"),
    "cut_off": ("cut off", "{:,.0f}"),
    "input_tokens": ("tokens in", "{:,.0f}"),
    "output_tokens": ("tokens out", "{:,.0f}"),
    "cost": ("cost", "${:,.4f}"),
}


@contextlib.contextmanager
def bars_in_turn(first: str) -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function of (label, done, total). A new label's bar replaces the last one."""
    with contextlib.ExitStack() as stack:
        shown, bar = first, stack.enter_context(progress_bar(first))

        def show(label: str, done: int, total: int) -> None:
            nonlocal shown, bar
            if label != shown:
                stack.close()
                shown, bar = label, stack.enter_context(progress_bar(label))
            bar(done, total)

        yield show


def print_score(score: PlannerScore, planner: str, split: str) -> None:
    shown = {key: column for key, column in _COLUMNS.items() if key in score.summary}
    rows = tuple(
        (
            str(name),
            f"{row['tasks']:,.0f}",
            "{:.1f} [{:.1f}, {:.1f}]".format(*100 * row[["success", "low", "high"]]),
            *("unknown" if math.isnan(row[k]) else f.format(row[k]) for k, (_, f) in shown.items()),
        )
        for name, row in score.summary.iterrows()
    )
    columns = ("domains", "tasks", "success % [95%]", *(title for title, _ in shown.values()))
    caption = "Each plan is run as written, with no faults."
    if "rounds" in shown:
        caption += " Rounds of complaints are a mean; cut-off replies, tokens and cost are in all."
    console = Console()
    console.print(plain(f"{planner} on {split}", "bold"))
    console.print(FittedTable(Table("", columns, rows, 1)))
    console.print(plain(caption, "dim"))


def score_as_json(score: PlannerScore, planner: str, split: str) -> str:
    document = {
        "planner": planner,
        "split": split,
        "summary": json.loads(score.summary.to_json(orient="index")),
        "unscored": score.unscored,
        "tasks": json.loads(score.tasks.to_json(orient="records")),
    }
    return json.dumps(document, indent=2)
