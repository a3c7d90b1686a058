"""Giving each column of text its type, without guessing where a cell can be read in two ways."""

import functools
import logging
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_args

import pandas as pd

from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.cells import (
    DateOrder,
    DecimalMark,
    any_number,
    holds_codes,
    is_placeholder,
    parse_date,
    parse_number,
    words_of,
)
from workflowbench.tables.reading.grid import Grid

_log = logging.getLogger(__name__)

Convention = TypeVar("Convention", bound=str)
Reading = dict[str, Any]  # each distinct cell of a column, and its value

# Accountants' negatives. "2010-" is an open span of years, so that form needs a mark in it.
_DEBIT = re.compile(r"\(([\d.,]+)\)|(\d+[.,][\d.,]+)-")
_CURRENCY = re.compile(r"\s?([$€£¥₹])\s*")
_USUAL_YEARS = range(1500, 2200)  # 4711-01-02 is a code, unless it stands among real dates
_NEVER_DATES = re.compile(r"(?<![a-z])(?:version|sku|part|code)(?:[ _](?:no|number))?$", re.I)
_TRUTH = {"true": True, "false": False}


def typed_frame(
    names: list[str],
    body: Grid,
    decimal: DecimalMark | None,
    dates: DateOrder | None,
    first_year: int | None,
) -> pd.DataFrame:
    """The rows as a frame. A column becomes numbers or dates only where that loses nothing."""
    columns = {name: [row.cells[at] for row in body.rows] for at, name in enumerate(names)}
    amounts = {name: _without_currency(cells) for name, cells in columns.items()}
    numbers = {name: _as_numbers(name, cells, amounts[name]) for name, cells in columns.items()}
    days = {name: _as_dates(name, cells, first_year) for name, cells in columns.items()}
    dotted = [name for name in names if numbers[name] and _are_dotted_alike(columns[name])]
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
        if numbers[name]:
            _warn_if_overruled(body, name, numbers[name], decimal, "--decimal")
            usual = mark or _usual_mark(body.separator, amounts[name])
            reading = _settle(body, name, amounts[name], numbers[name], usual, "--decimal")
            typed[name] = pd.Series([reading.get(cell) for cell in amounts[name]])
            if "date" in words_of(name) and typed[name].dropna().between(10_000, 80_000).all():
                message = "%s: column %r holds numbers, perhaps Excel's; save them as dates"
                _log.warning(message, body.path, name)
        elif days[name]:
            _warn_if_overruled(body, name, days[name], dates, "--dates")
            reading = _settle(body, name, cells, days[name], order, "--dates")
            if first_year is None:
                _check_centuries(body, name, cells, reading)
            typed[name] = pd.Series([reading.get(cell) for cell in cells], dtype="datetime64[us]")
        elif any(cells) and all(cell.lower() in _TRUTH for cell in cells if cell):
            truths = [_TRUTH.get(cell.lower()) for cell in cells]
            typed[name] = pd.Series(truths, dtype="bool" if all(cells) else "boolean")
        else:
            _warn_of_stray_text(body, name, cells)
            typed[name] = pd.Series([unicodedata.normalize("NFC", c) or None for c in cells])
    return pd.DataFrame(typed)


def _as_numbers(name: str, cells: list[str], amounts: list[str]) -> dict[DecimalMark, Reading]:
    readings = _readings(amounts, _number, get_args(DecimalMark))
    all_bracketed = all(cell[0] == "(" for cell in amounts if cell)  # labels, such as (1), (2)
    if not readings or all_bracketed or holds_codes(name, dict.fromkeys(cells)):
        return {}
    return readings


def _are_dotted_alike(cells: list[str]) -> bool:
    """Whether all cells are like 120.450.300, which is as likely a code as an amount."""
    filled = [cell for cell in cells if not is_placeholder(cell)]
    points = {cell.count(".") for cell in filled}
    return (
        len(points) == 1 and min(points) > 1 and all(c.replace(".", "").isdigit() for c in filled)
    )


def _as_dates(name: str, cells: list[str], first_year: int | None) -> dict[DateOrder, Reading]:
    if _NEVER_DATES.search(name):
        return {}
    parse = functools.partial(parse_date, first_year=first_year or 2000)
    return {
        order: reading
        for order, reading in _readings(cells, parse, get_args(DateOrder)).items()
        if any(date.year in _USUAL_YEARS for date in reading.values())
    }


def _check_centuries(body: Grid, name: str, cells: list[str], reading: Reading) -> None:
    for cell in reading:
        if not any(parse_date(cell, order) for order in get_args(DateOrder)):
            raise WorkflowBenchError(
                f"{body.at(body.rows[cells.index(cell)])}, column {name!r}: the century of "
                f"{cell!r} is ambiguous; pass --first-year 1930 for years from 1930 to 2029, or "
                "whichever is the earliest"
            )


def _without_currency(cells: list[str]) -> list[str]:
    """Amounts in one currency as bare numbers; any other column as it is."""
    if len(set(_CURRENCY.findall("".join(cells)))) != 1:
        return cells
    bare = {}
    for cell in dict.fromkeys(cells):
        amount = _CURRENCY.sub("", cell, count=1)
        if amount == "-" != cell:
            amount = "0"  # as spreadsheets' accounting format shows it
        elif amount != cell and is_placeholder(amount):
            return cells
        elif debit := _DEBIT.fullmatch(amount):
            amount = f"-{debit[1] or debit[2]}"
        bare[cell] = amount
    if not _readings(list(bare.values()), _number, get_args(DecimalMark)):
        return cells
    return [bare[cell] for cell in cells]


def _number(cell: str, mark: DecimalMark) -> int | float | None:
    if debit := _DEBIT.fullmatch(cell):
        cell = f"-{debit[1] or debit[2]}"
    return parse_number(cell, mark, exact=True)


def _readings(
    cells: list[str], parse: Callable[[str, Convention], Any], conventions: tuple[Convention, ...]
) -> dict[Convention, Reading]:
    """The column's values under each convention that can read all of it."""
    distinct = [cell for cell in dict.fromkeys(cells) if not is_placeholder(cell)]
    readings = {}
    for convention in conventions if distinct else ():
        reading = {}
        for cell in distinct:
            reading[cell] = parse(cell, convention)
            if reading[cell] is None:
                break
        else:
            readings[convention] = reading
    return readings


def _shown_by(columns: Mapping[str, Mapping[Convention, Reading]]) -> Convention | None:
    """The convention of the columns that allow only one, if they agree."""
    shown = {next(iter(readings)) for readings in columns.values() if len(readings) == 1}
    return shown.pop() if len(shown) == 1 else None


def _usual_mark(separator: str | None, cells: list[str]) -> DecimalMark | None:
    """Infer the decimal mark: programs that write decimal commas separate with semicolons."""
    if separator in (",", ";"):
        return "." if separator == "," else None
    # A stored number has no closing zero, and a column shown to three places has a point in all.
    padded = any(re.search(r"\.\d\d0$", cell) for cell in cells)
    grouped = padded and (separator is None or any(cell.isdigit() for cell in cells))
    return None if grouped or any("," in cell for cell in cells) else "."


def _settle(
    body: Grid,
    name: str,
    cells: list[str],
    readings: Mapping[Convention, Reading],
    preferred: Convention | None,
    option: str,
) -> Reading:
    first, *others = readings.values()
    if not others or others[0] == first:
        return first
    if preferred is not None:
        return readings[preferred]
    cell = next(cell for cell in first if first[cell] != others[0][cell])
    choices = " or ".join(f"{option} {convention!r}" for convention in readings)
    raise WorkflowBenchError(
        f"{body.at(body.rows[cells.index(cell)])}, column {name!r}: {cell!r} can be read in two "
        f"ways; pass {choices}"
    )


def _warn_if_overruled(
    body: Grid,
    name: str,
    readings: Mapping[Convention, Reading],
    given: Convention | None,
    option: str,
) -> None:
    if given is not None and given not in readings:
        message = "%s: column %r does not fit %s %r, so it is read as %r"
        _log.warning(message, body.path, name, option, given, next(iter(readings)))


def _warn_of_stray_text(body: Grid, name: str, cells: list[str]) -> None:
    filled = [cell for cell in cells[:1000] if not is_placeholder(cell)]
    stray = [cell for cell in filled if any_number(cell) is None]
    if stray and len(stray) < len(filled) / 2:
        where = body.at(body.rows[cells.index(stray[0])])
        _log.warning("%s: %.40r is not a number, so column %r is text", where, stray[0], name)
