"""Giving each column of text its type, without guessing where a cell can be read in two ways."""

import functools
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar, get_args

import numpy as np
import pandas as pd

from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.cells import (
    DateOrder,
    DecimalMark,
    any_number,
    holds_codes,
    is_placeholder,
    match_date,
    plain_number,
    words_of,
)
from workflowbench.tables.reading.grid import Grid
from workflowbench.tables.reading.shapes import ShapedColumn
from workflowbench.tables.reading.text_column import TextColumn
from workflowbench.tables.reading.values import Values, read_dates, read_numbers

_log = logging.getLogger(__name__)

Convention = TypeVar("Convention", bound=str)

# Accountants' negatives. "2010-" is an open span of years, so that form needs a mark in it.
_DEBIT = re.compile(r"\(([\d.,]+)\)|(\d+[.,][\d.,]+)-")
_CURRENCY = re.compile(r"\s?([$€£¥₹])\s*")
# 4711-01-02 is a code, unless it stands among dates of these years.
_EARLIEST, _TOO_LATE = np.datetime64("1500-01-01"), np.datetime64("2200-01-01")
_NEVER_DATES = re.compile(r"(?<![a-z])(?:version|sku|part|code)(?:[ _](?:no|number))?$", re.I)
_TRUTH = ("true", "false")


@dataclass(frozen=True)
class _Readings:
    """What a column could hold, before the rest of the file has settled its conventions."""

    shapes: list[str] = field(default_factory=list)  # all of them, unless the column is text
    numbers: dict[DecimalMark, Values] = field(default_factory=dict)
    dates: dict[DateOrder, Values] = field(default_factory=dict)
    short_year: int | None = None  # the first row whose year has two digits
    are_truths: bool = False


def typed_frame(
    columns: Mapping[str, TextColumn],
    body: Grid,
    decimal: DecimalMark | None,
    dates: DateOrder | None,
    first_year: int | None,
) -> pd.DataFrame:
    """The rows as a frame. A column becomes numbers or dates only where that loses nothing."""
    names = list(columns)
    found = {name: _readings(name, cells, first_year) for name, cells in columns.items()}
    numbers = {name: found[name].numbers for name in names}
    days = {name: found[name].dates for name in names}
    dotted = [name for name in names if numbers[name] and _are_dotted_alike(found[name].shapes)]
    shown = _shown_by({name: numbers[name] for name in names if name not in dotted})
    mark = decimal or (shown if body.separator else None)
    if (mark or ("," if body.separator == ";" else ".")) == ".":
        for name in dotted:
            numbers[name] = {}
            message = "%s: column %r is text; if its points separate thousands, pass --decimal ','"
            _log.warning(message, body.path, name)
    marks = {name: list(readings) for name, readings in numbers.items()}
    has_points = decimal == "." or (decimal is None and ["."] in marks.values())
    if has_points and body.separator not in (None, ";"):
        for name in (name for name in names if marks[name] == [","]):  # "1,2" may be a list
            numbers[name] = {}
            message = "%s: column %r is text; if its commas are decimal marks, pass --decimal ','"
            _log.warning(message, body.path, name)
    mark = mark or (_shown_by(numbers) if body.separator else None)
    order = dates or _shown_by(days)
    typed = {}
    for name, cells in columns.items():
        readings = found[name]
        if numbers[name]:
            _warn_if_overruled(body, name, numbers[name], decimal, "--decimal")
            usual = mark or _usual_mark(body.separator, _amounts(readings.shapes))
            values = _settle(body, name, cells, numbers[name], usual, "--decimal", readings.shapes)
            typed[name] = pd.Series(
                values.tolist() if values.dtype == object else values, copy=False
            )
            if "date" in words_of(name) and typed[name].dropna().between(10_000, 80_000).all():
                message = "%s: column %r holds numbers, perhaps Excel's; save them as dates"
                _log.warning(message, body.path, name)
        elif days[name]:
            _warn_if_overruled(body, name, days[name], dates, "--dates")
            values = _settle(body, name, cells, days[name], order, "--dates", readings.shapes)
            typed[name] = pd.Series(values, copy=False)
            if first_year is None and (row := readings.short_year) is not None:
                raise WorkflowBenchError(
                    f"{body.at(row)}, column {name!r}: the century of {cells[row]!r} is ambiguous; "
                    "pass --first-year 1930 for years from 1930 to 2029, or whichever is the "
                    "earliest"
                )
        elif readings.are_truths:
            truths = pd.Series(cells.lengths == len("true"))
            gaps = cells.lengths == 0
            typed[name] = truths.astype("boolean").mask(gaps) if gaps.any() else truths
        else:
            _warn_of_stray_text(body, name, cells)
            typed[name] = cells.series()
    return pd.DataFrame(typed, copy=False)


def _readings(name: str, column: TextColumn, first_year: int | None) -> _Readings:
    cells = ShapedColumn(column)
    if numbers := _as_numbers(name, cells):
        return _Readings(list(cells.shapes()), numbers)
    if dates := _as_dates(name, cells, first_year):
        short = {s for s in cells.shapes() if (date := match_date(s)) and len(date["year"]) == 2}
        row = min((int(g.rows[0]) for g in cells.groups() if g.shape in short), default=None)
        return _Readings(list(cells.shapes()), dates=dates, short_year=row)
    are_truths = all(shape.lower() in _TRUTH for shape in cells.shapes() if shape)
    return _Readings(are_truths=are_truths and any(cells.shapes()))


def _as_numbers(name: str, cells: ShapedColumn) -> dict[DecimalMark, Values]:
    """Return the column's numbers under each decimal mark that can read all of it."""
    marks = [
        mark
        for mark in get_args(DecimalMark)
        if all(plain_number(_bare(shape), mark) for shape in _filled(cells.shapes()))
    ]
    if not marks or not (shapes := list(_filled(cells.shapes()))) or len(_currencies(shapes)) > 1:
        return {}
    amounts = _amounts(list(cells.shapes()))
    all_bracketed = all(shape[0] == "(" for shape in amounts if shape)  # labels, such as (1), (2)
    if all_bracketed or holds_codes(name, cells, shapes):
        return {}
    if all(_bare(shape).lstrip("+-").isdigit() for shape in shapes):  # the mark cannot matter
        whole = read_numbers(cells, ".", _bare)
        return {} if whole is None else dict.fromkeys(marks, whole)
    readings = {mark: read_numbers(cells, mark, _bare) for mark in marks}
    return {mark: values for mark, values in readings.items() if values is not None}


def _filled(texts: Iterable[str]) -> Iterable[str]:
    return (text for text in texts if not is_placeholder(text))


def _currencies(shapes: list[str]) -> set[str]:
    return set(_CURRENCY.findall("".join(shapes)))


def _bare(cell: str) -> str:
    """Return an amount without its currency sign, and with a minus sign if it is a debit."""
    amount = _CURRENCY.sub("", cell, count=1)
    if amount == "-" != cell:
        return "0"  # as spreadsheets' accounting format shows it
    debit = _DEBIT.fullmatch(amount)
    return f"-{debit[1] or debit[2]}" if debit else amount


def _amounts(shapes: list[str]) -> list[str]:
    """Return the shapes of a column of numbers: bare if it has a currency, and else as typed."""
    return list(map(_bare, shapes)) if _currencies(shapes) else shapes


def _are_dotted_alike(shapes: list[str]) -> bool:
    """Whether all cells are like 120.450.300, which is as likely a code as an amount."""
    filled = list(_filled(shapes))
    points = {shape.count(".") for shape in filled}
    return (
        len(points) == 1 and min(points) > 1 and all(s.replace(".", "").isdigit() for s in filled)
    )


def _as_dates(name: str, cells: ShapedColumn, first_year: int | None) -> dict[DateOrder, Values]:
    """Return the column's dates under each order of day and month that can read all of it."""
    if _NEVER_DATES.search(name) or not all(map(match_date, _filled(cells.shapes()))):
        return {}
    read = functools.partial(read_dates, cells, first_year=first_year or 2000)
    if any(date and "first" in date.re.groupindex for date in map(match_date, cells.shapes())):
        readings = {order: read(order) for order in get_args(DateOrder)}
    else:  # the order cannot matter
        readings = dict.fromkeys(get_args(DateOrder), read("day-first"))
    return {
        order: dates
        for order, dates in readings.items()
        if dates is not None and ((dates >= _EARLIEST) & (dates < _TOO_LATE)).any()
    }


def _shown_by(columns: Mapping[str, Mapping[Convention, Values]]) -> Convention | None:
    """The convention of the columns that allow only one, if they agree."""
    shown = {next(iter(readings)) for readings in columns.values() if len(readings) == 1}
    return shown.pop() if len(shown) == 1 else None


def _usual_mark(separator: str | None, shapes: list[str]) -> DecimalMark | None:
    """Infer the decimal mark: programs that write decimal commas separate with semicolons."""
    if separator in (",", ";"):
        return "." if separator == "," else None
    # A stored number has no closing zero, and a column shown to three places has a point in all.
    padded = any(re.search(r"\.\d\d0$", shape) for shape in shapes)
    grouped = padded and (separator is None or any(shape.isdigit() for shape in shapes))
    return None if grouped or any("," in shape for shape in shapes) else "."


def _settle(
    body: Grid,
    name: str,
    cells: TextColumn,
    readings: Mapping[Convention, Values],
    preferred: Convention | None,
    option: str,
    shapes: list[str],
) -> Values:
    """Choose among a column's readings, or refuse if they differ and none is preferred."""
    first, *others = readings.values()
    if not others or others[0] is first:
        return first
    if not (differs := (first != others[0]) & pd.notna(first)).any():
        return first
    if preferred is not None:
        return readings[preferred]
    row = int(differs.argmax())
    cell = _bare(cells[row]) if _currencies(shapes) else cells[row]
    choices = " or ".join(f"{option} {convention!r}" for convention in readings)
    raise WorkflowBenchError(
        f"{body.at(row)}, column {name!r}: {cell!r} can be read in two ways; pass {choices}"
    )


def _warn_if_overruled(
    body: Grid,
    name: str,
    readings: Mapping[Convention, Values],
    given: Convention | None,
    option: str,
) -> None:
    if given is not None and given not in readings:
        message = "%s: column %r does not fit %s %r, so it is read as %r"
        _log.warning(message, body.path, name, option, given, next(iter(readings)))


def _warn_of_stray_text(body: Grid, name: str, cells: TextColumn) -> None:
    first = cells.texts(slice(1000))
    filled = list(_filled(first))
    stray = [cell for cell in filled if any_number(cell) is None]
    if stray and len(stray) < len(filled) / 2:
        where = body.at(first.index(stray[0]))
        _log.warning("%s: %.40r is not a number, so column %r is text", where, stray[0], name)
