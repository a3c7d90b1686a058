"""Result tables as LaTeX, Markdown and CSV. Users' names stay text in each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from workflowbench.printable import one_line

ABSENT = "–"

_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "–": "--",
    }
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


@dataclass(frozen=True)
class Table:
    """A formatted table of results, which can be written as LaTeX or Markdown.

    Attributes:
        caption: What the table shows.
        columns: The headings.
        rows: The cells of each row.
        labels: The number of leading columns that are row labels. The rest hold numbers.
    """

    caption: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    labels: int = 1

    @classmethod
    def from_summary(cls, summary: pd.DataFrame, caption: str = "") -> "Table":
        """Format each metric of a summary as a percentage with its 95% interval.

        Args:
            summary: What `summarize`, `agent_differences` or `seed_summary` returns.
            caption: What the table shows.

        Returns:
            The table.
        """
        names = [name for name in summary if not re.search("_(low|high|tasks)$", name)]
        names = [
            name
            for name in names
            if name not in ("suite", "sweep") or summary[name].nunique(dropna=False) > 1
        ]
        if "sweep" in names and all(str(at).partition("=")[0] in names for at in summary["sweep"]):
            names.remove("sweep")  # the factor's own column says the same
        figures = [name for name in names if f"{name}_low" in summary]
        counts = [name for name in ("seeds", "tasks") if name in names]
        left_out = {*figures, *counts, "episodes", "not_run", "worst_seed", "best_seed"}
        labels = [name for name in names if name not in left_out]
        rows = tuple(
            (
                *(label(row[name]) for name in labels),
                *(with_interval(row, name) for name in figures),
                *(count(row[name]) for name in counts),
            )
            for row in summary.to_dict("records")
        )
        columns = tuple(name.replace("_", " ") for name in (*labels, *figures, *counts))
        return cls(caption, columns, rows, len(labels))

    def to_latex(self) -> str:
        """Return a `tabular` to `\\input` into a table of your own; it needs booktabs."""

        def line(cells: tuple[str, ...]) -> str:
            text = " & ".join(one_line(cell).translate(_LATEX) for cell in cells)
            # A leading [ or * would be taken as an argument of the line break before it.
            return ("{}" if text.startswith(("[", "*")) else "") + text + r" \\"

        alignment = "l" * self.labels + "r" * (len(self.columns) - self.labels)
        head = [f"% {one_line(self.caption)}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
        body = [line(self.columns), r"\midrule", *map(line, self.rows)]
        return "\n".join([*head, *body, r"\bottomrule", r"\end{tabular}", ""])

    def to_markdown(self) -> str:
        """Return the table as Markdown."""

        def escaped(text: str) -> str:
            return re.sub(r"[\\`*_<>&|~$!]|(?<=\])[(\[]", r"\\\g<0>", one_line(text))

        def line(cells: tuple[str, ...]) -> str:
            return f"| {' | '.join(map(escaped, cells))} |"

        rule = (":--",) * self.labels + ("--:",) * (len(self.columns) - self.labels)
        lines = [line(self.columns), line(rule), *map(line, self.rows)]
        return "\n".join([*lines, "", escaped(self.caption)]).rstrip() + "\n"


def percent(value: float | None) -> str:
    return ABSENT if value is None or pd.isna(value) else f"{100 * value:z.1f}".replace("-", "−")


def change_from(drop: float) -> str:
    """Return a drop as the signed change in whole points that a heat map's cell shows."""
    return ABSENT if pd.isna(drop) else f"{-100 * drop:+z.0f}".replace("-", "−").replace("+0", "0")


def with_interval(row: Mapping[str, Any], metric: str) -> str:
    if pd.isna(row.get(metric)):
        return ABSENT
    low, high = percent(row[f"{metric}_low"]), percent(row[f"{metric}_high"])
    return f"{percent(row[metric])} [{low}, {high}]"


def count(value: float | None) -> str:
    return ABSENT if value is None or pd.isna(value) else f"{value:,.0f}"


def label(value: object) -> str:
    if pd.isna(value):
        return ABSENT
    return f"{value:g}" if isinstance(value, float) else str(value)


def to_csv(table: pd.DataFrame) -> str:
    """Return CSV, with an apostrophe before text that a spreadsheet would run as a formula."""

    def as_text(value: object) -> object:
        return (
            f"'{value}"
            if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
            else value
        )

    table = table.copy()
    for name in table.columns:
        if name.endswith("tasks"):
            table[name] = table[name].astype("Int64")
        elif not pd.api.types.is_numeric_dtype(table[name]):
            table[name] = table[name].astype(object).map(as_text)
    return str(table.to_csv(index=False, float_format="%.6g", lineterminator="\n"))
