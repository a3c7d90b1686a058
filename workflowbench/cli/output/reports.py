"""Reports for a terminal. Users' names are plain text, never markup or control codes."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table as RichTable
from rich.text import Text

from workflowbench.command_lines import command_line
from workflowbench.evaluation.analysis.gate import AgentChange, Comparison
from workflowbench.evaluation.report.files import Report
from workflowbench.evaluation.report.tables import Table, count, percent, with_interval
from workflowbench.evaluation.run.episode import Episode
from workflowbench.evaluation.run.trace import pointer
from workflowbench.printable import one_line

_RISKS = {"harmed": "harm", "false_claim": "false claims"}
_GAP = 2  # between columns; the two edges together take as much
_UNLIMITED = 10_000  # columns


def summary_table(report: Report) -> RenderableType:
    """Each section's table, finding and warnings."""
    parts: list[RenderableType] = [warning(text) for text in report.warnings]
    for section in report.sections:
        parts += [
            plain(f"Results of {section.title}", "bold"),
            FittedTable(section.overview),
            plain(section.overview.caption, "dim"),
            plain(" ".join(section.finding)),
            *map(warning, section.warnings),
        ]
    return Group(*parts)


def comparison_table(comparison: Comparison) -> RenderableType:
    """A table for each agent and metric, then the notes. A risk never met takes a line."""
    tables: dict[tuple[str, str], list[AgentChange]] = {}
    for change in comparison.changes:
        tables.setdefault((change.metric, change.agent), []).append(change)
    met = {change.metric for change in comparison.changes if change.base or change.new}
    unmet = dict.fromkeys(metric for metric, _ in tables if metric in _RISKS and metric not in met)
    parts: list[RenderableType] = []
    for (metric, agent), changes in tables.items():
        if metric not in unmet:
            title = f"{_RISKS.get(metric, metric).capitalize()} of {agent}"
            parts += [plain(title, "bold"), FittedTable(_changes_table(changes, metric))]
    parts += [plain(f"No {_RISKS[metric]} in either run.") for metric in unmet]
    return Group(*parts, *map(warning, comparison.notes))


def _changes_table(changes: Sequence[AgentChange], metric: str) -> Table:
    rows = tuple(
        (
            change.condition,
            percent(change.base),
            percent(change.new),
            with_interval(vars(change), "drop"),
            count(change.tasks),
            "WORSE" if change.regressed else "",
        )
        for change in changes
    )
    worse = "rise" if metric in _RISKS else "drop"
    return Table("", ("plan", "base %", "new %", f"{worse} [95%]", "tasks", ""), rows, 1)


def verdict_lines(comparison: Comparison, new: Path) -> list[str]:
    """What got worse, with commands to copy, and last the verdict."""
    lines: list[str] = []
    for change in comparison.changes:
        if change.regressed:
            went = f"rose in {_RISKS[change.metric]} by" if change.metric in _RISKS else "lost"
            lines.append(f"{change.agent} {went} {percent(change.drop)} points: {change.condition}")
            for episode in change.replay:
                command = ["workflowbench", "replay", str(new), episode, "--agent", change.agent]
                if (line := f"  {command_line(*command)}") not in lines:
                    lines.append(line)
    limit = f"{100 * comparison.max_drop:g} points"
    has_risks = any(change.metric in _RISKS for change in comparison.changes)
    worse = "drop, or rise in harm or false claims," if has_risks else "drop"
    verdict = {
        "pass": f"PASS: no {worse} of over {limit} beyond what noise explains"
        + (", but the suite is too small to see one" if comparison.too_small else ""),
        "regression": f"FAIL: a {worse} of over {limit}, and more than noise explains",
        "incomplete": "FAIL: the runs hold too little data for a pass",
    }[comparison.verdict]
    return [one_line(line) for line in (*lines, *comparison.problems, verdict)]


def episode_list(episodes: Sequence[Episode], limit: int) -> list[str]:
    """A count of the episodes by how they ended, then a line for each of the first `limit`."""

    def ending(episode: Episode) -> str:
        return (
            episode.cause or {True: "success", False: "failure", None: "not run"}[episode.success]
        )

    if not episodes:
        return ["No episode matches."]
    counts = ", ".join(f"{name} {n:,}" for name, n in Counter(map(ending, episodes)).most_common())
    lines = [f"{len(episodes):,} episode{'s' * (len(episodes) > 1)}: {counts}"]
    for episode in episodes[:limit]:
        step = f"  ({pointer(episode.cause)}: step {episode.cause_step})" * bool(episode.cause_step)
        lines.append(f"  {episode.agent}  {episode.id}  {ending(episode)}{step}")
    if len(episodes) > limit:
        lines.append(f"  and {len(episodes) - limit:,} more; --limit lists more")
    return list(map(one_line, lines))


@dataclass(frozen=True)
class FittedTable:
    """A table that breaks no name and no figure: columns that do not fit go on in another below."""

    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        table, labels = self.table, list(range(self.table.labels))
        cells = [[one_line(row[at]) for row in table.rows] for at in range(len(table.columns))]
        # A heading may break between its words.
        least = [
            max(map(cell_len, [*own, *one_line(name).split()]), default=0)
            for name, own in zip(table.columns, cells, strict=True)
        ]

        def fits(places: Sequence[int], widths: Sequence[int]) -> bool:
            return sum(widths[at] + _GAP for at in places) <= options.max_width

        parts = [labels.copy()]
        for at in (at for at in range(table.labels, len(table.columns)) if least[at]):
            if parts[-1] != labels and not fits([*parts[-1], at], least):
                parts.append(labels.copy())
            parts[-1].append(at)
        whole = [max(n, cell_len(name)) for n, name in zip(least, table.columns, strict=True)]
        for places in parts:
            widths = whole.copy()
            for at in sorted(places, key=lambda at: least[at] - whole[at]):
                if not fits(places, widths):
                    widths[at] = least[at]
            drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
            for at in places:
                is_label = at in labels
                drawn.add_column(
                    plain(table.columns[at]),
                    justify="left" if is_label else "right",
                    overflow="fold",
                    max_width=widths[at] or None,
                )
            for row in table.rows:
                drawn.add_row(*(plain(row[at]) for at in places))
            yield drawn


def plain(text: str, style: str = "") -> Text:
    return Text(one_line(text), style)


def warning(text: str) -> Text:
    return plain(f"Note: {text}", "yellow")


def _console() -> Console:
    """A file or a CI log has no width, so its tables stay whole and its sentences unbroken."""
    return Console(width=None if sys.stdout.isatty() else _UNLIMITED)


def print_report(report: Report) -> None:
    _console().print(summary_table(report))
    print(f"Report: {report.page}")


def print_comparison(comparison: Comparison, new: Path) -> None:
    _console().print(comparison_table(comparison))
    print(*verdict_lines(comparison, new), sep="\n")
