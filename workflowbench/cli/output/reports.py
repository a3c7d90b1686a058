"""Reports for a terminal. Users' names are plain text, never markup or control codes."""

import shlex
from pathlib import Path

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from workflowbench.evaluation.analysis.gate import Comparison
from workflowbench.evaluation.report.files import Report
from workflowbench.evaluation.report.tables import Table, count, percent, with_interval
from workflowbench.printable import one_line


def summary_table(report: Report) -> RenderableType:
    """Each section's table, finding and warnings."""
    parts: list[RenderableType] = [warning(text) for text in report.warnings]
    for section in report.sections:
        parts += [
            plain(f"Results of {section.title}", "bold"),
            rich_table(section.overview),
            plain(section.overview.caption, "dim"),
            plain(" ".join(section.finding)),
            *map(warning, section.warnings),
        ]
    return Group(*parts)


def comparison_table(comparison: Comparison) -> RenderableType:
    """Every row of a comparison, then its notes."""
    rows = tuple(
        (
            change.agent,
            change.condition,
            percent(change.base),
            percent(change.new),
            with_interval(vars(change), "drop"),
            count(change.tasks),
            "WORSE" if change.regressed else "",
        )
        for change in comparison.changes
    )
    columns = ("agent", "plan", "base %", "new %", "drop [95%]", "tasks", "")
    return Group(rich_table(Table("", columns, rows, 2)), *map(warning, comparison.notes))


def verdict_lines(comparison: Comparison, new: Path) -> list[str]:
    """What got worse, with commands to copy, and last the verdict."""
    lines = []
    for change in comparison.changes:
        if change.regressed:
            lines.append(f"{change.agent} lost {percent(change.drop)} points: {change.condition}")
            for episode in change.replay:
                command = ["workflowbench", "replay", str(new), episode, "--agent", change.agent]
                lines.append(f"  {shlex.join(command)}")
    limit = f"{100 * comparison.max_drop:g} points"
    verdict = {
        "pass": f"PASS: no drop of over {limit} beyond what luck explains"
        + (", but the suite is too small to see one" if comparison.too_small else ""),
        "regression": f"FAIL: a drop of over {limit}, and more than luck explains",
        "incomplete": "FAIL: the runs hold too little for a pass",
    }[comparison.verdict]
    return [one_line(line) for line in (*lines, *comparison.problems, verdict)]


def rich_table(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for place, column in enumerate(table.columns):
        drawn.add_column(
            plain(column), justify="left" if place < table.labels else "right", overflow="fold"
        )
    for row in table.rows:
        drawn.add_row(*map(plain, row))
    return drawn


def plain(text: str, style: str = "") -> Text:
    return Text(one_line(text), style)


def warning(text: str) -> Text:
    return plain(f"Note: {text}", "yellow")


def print_report(report: Report) -> None:
    Console().print(summary_table(report))
    print(f"Report: {report.page}")


def print_comparison(comparison: Comparison, new: Path) -> None:
    Console().print(comparison_table(comparison))
    print(*verdict_lines(comparison, new), sep="\n")
