"""A table, with the facts about its columns that a diagnosis needs. Each is worked out once."""

import datetime
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.cells import (
    any_number,
    cell_text,
    holds_codes,
    is_placeholder,
    parse_date,
    parse_number,
    words_of,
)
from workflowbench.tables.matching import normalise
from workflowbench.tables.reading.grid import unique_names

Content = Literal["number", "date", "number text", "formatted number", "date text", "text", "other"]

_CELLS_SAMPLED = 200
_CELLS_NAMED = 5000
_NAMEABLE = re.compile(r"(?:1[89]|20)\d\d|(?!total$|the$|and$)(?=.*[^\W\d]).{3,}")
_USUAL_SHARE = 0.7
_FORMATTED = re.compile(
    r"[#~]?[-−+]?(?:[A-Z]{0,3}[$€£¥] ?)?[-−]?(?:\d[\d,]*(?:\.\d+)?|\d[\d.]*,\d\d?)"
    r"(?: ?(?:%|[$€£¥*†]|[^\W\d][\w/.]{0,7}))?(?:\s?[\[(].*[\])])?"
)
_AMOUNT = re.compile(
    r"[-−+]?(?P<currency>[A-Z]{0,3}[$€£¥])? ?[-−]?(?P<digits>(?!0\d)\d(?:[\d,.]*\d)?)"
    r" ?(?P<unit>[%$€£¥]|[^\W\d][\w/.]*)?[*†]?(?:\s?\[\w+\])?"
)
SCALES = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9, "million": 1e6, "billion": 1e9}
_TOTAL = re.compile(r"(?:grand |sub-? ?)?totals?\b.{0,20}|(?:sum|all|overall|career):?", re.I)
_PLAIN_TOTAL = re.compile(r"(?:(?:grand |sub-? ?)?totals?|sum|overall):?", re.I)


class Column:
    """One column, with its cells and what they seem to hold."""

    def __init__(self, name: str, series: pd.Series) -> None:
        self.name = name
        self._series = series

    @cached_property
    def cells(self) -> list[Any]:
        return list(self._series.tolist())

    def head(self, count: int) -> list[Any]:
        return list(self._series.iloc[:count].tolist())

    def cell(self, row: int) -> Any:
        """Return one cell, as `cells` has it, without converting the rest of a long column."""
        return self._series.iloc[row : row + 1 or None].tolist()[0]

    def is_sum_at(self, row: int) -> bool:
        """Whether this row's cell is the sum of the others, to within half a percent."""
        if self.content == "number":
            total, everything = self.cell(row), self._series.astype(float).sum()
        else:
            digits = (re.sub(r"[^-\d.]", "", cell_text(cell)) for cell in self.cells)
            numbers = [parse_number(text) or 0 for text in digits]
            total, everything = numbers[row], sum(numbers)
        return bool(total != 0 and abs(everything - 2 * total) <= 0.005 * abs(total))

    @cached_property
    def texts(self) -> dict[str, None]:
        """The distinct cells that are text, in order."""
        if self._series.dtype.kind in "biufmM":
            return {}
        return dict.fromkeys(cell for cell in self.cells if isinstance(cell, str))

    @cached_property
    def by_words(self) -> dict[str, str | int]:
        """The names and years that a question could spell out, by their plain words."""
        # One gap makes floats of a column's years.
        first = self.head(_CELLS_NAMED)
        whole = (int(c) if isinstance(c, float) and c.is_integer() else c for c in first)
        cells = dict.fromkeys(c for c in whole if isinstance(c, str | int))
        spelt = {" ".join(words_of(normalise(str(cell)[:200]))): cell for cell in reversed(cells)}
        return {words: cell for words, cell in spelt.items() if _NAMEABLE.fullmatch(words)}

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self._series.hasnans)

    @cached_property
    def content(self) -> Content:
        kind = self._series.dtype.kind
        if kind in "iuf":
            return "number"
        if kind == "M":
            return "date"
        first = dict.fromkeys(cell for cell in self.head(_CELLS_NAMED) if isinstance(cell, str))
        distinct = first if len(first) >= _CELLS_SAMPLED else self.texts
        sample = [text.strip() for text in itertools.islice(distinct, _CELLS_SAMPLED)]
        sample = [text for text in sample if not is_placeholder(text)]
        if not sample:
            return "other"

        def mostly(test: Callable[[str], object]) -> bool:
            return sum(bool(test(text)) for text in sample) >= _USUAL_SHARE * len(sample)

        if holds_codes(self.name, sample, sample):
            return "text"
        if mostly(lambda text: parse_date(text) or parse_date(text, "month-first")):
            return "date text"
        if not mostly(_FORMATTED.fullmatch):
            return "text"
        formatted = (t for t in sample if _FORMATTED.fullmatch(t))
        plain = all("," not in text and parse_number(text) is not None for text in formatted)
        return "number text" if plain else "formatted number"

    @property
    def holds_numbers(self) -> bool:
        return self.content in ("number", "number text", "formatted number")

    @cached_property
    def day_first(self) -> bool:
        """Whether the dates can be read only with the day before the month."""
        numeric = [text for text in self.texts if re.match(r"\d\d?[-/.]\d\d?[-/.]", text)]
        return any("." in text or not parse_date(text, "month-first") for text in numeric)

    @cached_property
    def meanings(self) -> dict[str, float] | dict[str, datetime.datetime] | None:
        """The number or date that each text stands for, if all of them have just one reading."""
        texts = [text for text in self.texts if not is_placeholder(text)]
        if self.content == "date text":
            return _dates(texts, self.day_first)
        return _amounts(texts) if self.holds_numbers else None


def _dates(texts: list[str], day_first: bool) -> dict[str, datetime.datetime] | None:
    by_day = [parse_date(text.strip(), "day-first") for text in texts]
    by_month = [parse_date(text.strip(), "month-first") for text in texts]
    ambiguous = all(by_day) and all(by_month) and by_day != by_month
    read = zip(texts, by_day if day_first else by_month, strict=True)
    dates = {text: date for text, date in read if date and re.search(r"\d{4}", text)}
    return None if ambiguous or len(dates) < len(texts) else dates


def _amounts(texts: list[str]) -> dict[str, float] | None:
    found = {text: match for text in texts if (match := _AMOUNT.fullmatch(text.strip()))}
    currencies = {match["currency"] for match in found.values()} - {None}
    units = {re.sub("^(st|nd|rd|th)$|(?<=..)s$", "", m["unit"] or "") for m in found.values()}
    decimals = [match["digits"].partition(".")[2] for match in found.values()]
    # 12B and 3K may be seats, and 1.200 beside 950 may be the larger.
    scaled = len(units) > 1 and {unit.lower() for unit in units} <= {"", *SCALES}
    scaled = scaled and bool(currencies or (any(decimals) and units != {"", "m"}))
    if len(found) < len(texts) or len(currencies) > 1 or (len(units) > 1 and not scaled):
        return None
    if {*map(len, decimals)} == {0, 3}:
        return None
    amounts = {}
    for text, match in found.items():
        number = any_number(match["digits"])
        if number is None:
            return None
        sign = -1 if re.search("[-−]", text.strip()[: match.start("digits")]) else 1
        scale = SCALES.get((match["unit"] or "").lower(), 1) if scaled else 1
        amounts[text] = sign * number * scale
    return amounts


@dataclass(frozen=True)
class TotalRow:
    """A first or last row whose `label` in `column` calls it a total."""

    column: str
    label: str
    adds_up: bool  # in at least half of the columns of numbers
    beyond_chance: bool  # a shop called "Total Wine" may have as many visits as the others
    place: int  # 0 or -1


class DataTable:
    """A frame as the model's code gets it: with text labels, a plain index and no Arrow arrays."""

    def __init__(self, frame: pd.DataFrame) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise WorkflowBenchError(f"expected a DataFrame, got {type(frame).__name__}")
        if frame.empty:
            raise WorkflowBenchError("the table has no rows of data")
        self.frame = _without_arrow(_with_plain_labels(frame))

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {name: Column(name, series) for name, series in self.frame.items()}

    @cached_property
    def total_row(self) -> TotalRow | None:
        """The first or last row, if it is labelled as a total."""
        for at in (-1, 0) if len(self.frame) > 2 else ():
            for column in list(self.columns.values())[:3]:
                label = column.cell(at)
                if isinstance(label, str) and _TOTAL.fullmatch(label.strip()):
                    measures = [c for c in self.columns.values() if c.holds_numbers]
                    sums = [c.is_sum_at(at) for c in measures if cell_text(c.cell(at))]
                    adds_up = any(sums) and 2 * sum(sums) >= len(sums)
                    # "Total Eclipse" is a title, if its row is as full as any other.
                    bare = len(label.split()) == 1 or self.frame.iloc[at].isna().sum() > 1
                    if adds_up or bare or label.lower().startswith(("grand", "sub")):
                        is_plain = len(self.frame) > 3 and _PLAIN_TOTAL.fullmatch(label.strip())
                        has_blank = not all(cell_text(c.cell(at)) for c in self.columns.values())
                        sure = adds_up and bool(is_plain or has_blank or sum(sums) > 1)
                        return TotalRow(column.name, label, adds_up, sure, at)
        return None


def _without_arrow(frame: pd.DataFrame) -> pd.DataFrame:
    """The same values in pandas' own arrays, since Arrow's need threads that the sandbox denies."""
    columns = {}
    for name, series in frame.items():
        if isinstance(series.dtype, pd.ArrowDtype):
            series = pd.Series(series.astype(object).where(series.notna(), None).tolist())
        if isinstance(series.dtype, pd.StringDtype) and series.dtype.storage != "python":
            gap = {} if series.dtype.na_value is pd.NA else {"na_value": series.dtype.na_value}
            series = series.astype(pd.StringDtype("python", **gap))
        columns[name] = series.array
    return pd.DataFrame(columns, columns=pd.Index(columns, dtype=object))


def _with_plain_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """A model is shown columns alone, so an index that means something becomes a column."""
    if not frame.index.equals(pd.RangeIndex(len(frame))) or any(frame.index.names):
        meaningful = any(frame.index.names) or frame.index.dtype.kind not in "iu"
        frame = frame.reset_index(drop=not meaningful, allow_duplicates=True)
    names = frame.columns.tolist()
    if frame.columns.is_unique and all(isinstance(name, str) for name in names):
        return frame
    flat = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in names]
    return frame.set_axis(unique_names(flat), axis="columns")
