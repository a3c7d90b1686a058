"""The numbers or dates of a whole column, computed from the digits of each shape's cells.

`parse_number` and `parse_date` define what a cell means. Array arithmetic gives the same value for
ordinary cells, and hands any cell of which it is not sure to those functions.
"""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflowbench.tables.cells import (
    DateOrder,
    DecimalMark,
    match_date,
    month_number,
    parse_date,
    parse_number,
    plain_number,
)
from workflowbench.tables.reading.shapes import ShapedColumn
from workflowbench.tables.reading.text_column import Bytes, Indexes, decoded, encoded, rows_of

Values = NDArray[Any]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_PLAIN = re.compile(r"([-+]?)(\d*)\.?(\d*)(?:[eE]([-+]?)(\d+))?")
_CLOCK = re.compile(r"(\d+):(\d+):?(\d*)\.?(\d*) ?([ap]?)m?", re.IGNORECASE)
_FLOAT_DIGITS = 15  # a float keeps any number of this many digits
_INTEGER_DIGITS = 19  # and an unsigned 64-bit integer, of this many
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])


def read_numbers(
    column: ShapedColumn, mark: DecimalMark, bare: Callable[[str], str]
) -> Values | None:
    """Return the numbers, or None unless every cell is one that a float keeps, or a placeholder.

    `bare` removes what `parse_number` does not know, such as a currency sign. The result has
    integers if there is no fraction and no gap, and Python's own numbers if an integer is huge.
    """
    parts: list[tuple[Indexes, Values]] = []
    plains = {shape: plain_number(bare(shape), mark) for shape in column.shapes()}
    for group in column.batches():
        if (plain := plains[group.shape]) is None:
            return None
        numbers, sure = _numbers(group.cells, group.shape, plain)
        if sure.all():
            parts.append((group.rows, numbers))
        else:
            parts += [(group.rows[sure], numbers[sure])] if sure.any() else []
            rest = _parsed(group.cells[~sure], lambda c: parse_number(bare(c), mark, exact=True))
            if rest is None:
                return None
            huge = any(isinstance(number, int) and abs(number) > 2**53 for number in rest)
            parts.append((group.rows[~sure], np.array(rest, object if huge else None)))
    types = {part.dtype for _, part in parts}
    if np.dtype(object) in types:
        values = np.full(len(column), None)
    elif types == {np.dtype(np.int64)} and sum(len(rows) for rows, _ in parts) == len(column):
        values = np.empty(len(column), np.int64)
    else:
        values = np.full(len(column), np.nan)
    for rows, part in parts:
        values[rows] = part
    return values


def _parsed(cells: Bytes, parse: Callable[[str], Any]) -> list[Any] | None:
    """Parse each distinct cell by itself, and give up at the first that has no value."""
    texts, values = rows_of(cells), {}
    for text in dict.fromkeys(texts):
        values[text] = parse(decoded(text))
        if values[text] is None:
            return None
    return [values[text] for text in texts]


def _integers(cells: Bytes, places: Sequence[int]) -> Values:
    """Return the integer that the digits at these places spell in each row."""
    if len(places) > 9:  # nine digits fit 32 bits, which are quicker to work with
        high, low = (
            _integers(cells, part).astype(np.uint64) for part in (places[:-9], places[-9:])
        )
        return high * 10**9 + low
    total = np.zeros(len(cells), np.int32)
    for place in places:
        total *= 10
        total += cells[:, place]
    total -= np.array(ord("0") * (10 ** len(places) // 9)).astype(np.int32)  # both wrap around
    return total


def _numbers(cells: Bytes, shape: str, plain: str) -> tuple[Values, Mask]:
    """Return the cells' numbers, and which of them are sure. `plain` is their shape as a number."""
    match = _PLAIN.fullmatch(plain)
    assert match is not None
    sign, whole, fraction, power_sign, power = match.groups("")
    places = [place for place, letter in enumerate(encoded(shape)) if letter in b"0123456789"]
    count, is_integer = len(whole + fraction), not (fraction or power)
    if len(places) != count + len(power) or (is_integer and count > _FLOAT_DIGITS):
        return np.zeros(len(cells)), np.zeros(len(cells), bool)
    extra = max(0, count - _INTEGER_DIGITS)
    digits = _integers(cells, places[extra:count])
    sure = np.ones(len(cells), bool)
    for place in places[:extra]:
        sure &= cells[:, place] == ord("0")
    numbers: Values
    if is_integer:
        numbers = digits.astype(np.int64)
    else:
        exponent = _integers(cells if power else cells[:1], places[count:])
        exponent = (-exponent if power_sign == "-" else exponent) - len(fraction)
        sure &= abs(exponent) < len(_EXACT_POWERS)
        scale = _EXACT_POWERS.take(np.abs(exponent), mode="clip")
        if count > _FLOAT_DIGITS:
            numbers, kept = _long_quotients(digits, scale)
            sure &= kept & (exponent <= 0)
        else:  # both operands are exact, so the result is correctly rounded
            numbers = (
                np.where(exponent < 0, digits / scale, digits * scale) if power else digits / scale
            )
    return -numbers if sign == "-" else numbers, sure


def _long_quotients(digits: NDArray[np.uint64], scale: Floats) -> tuple[Floats, Mask]:
    """Divide integers too long for a float, and say where the nearest float keeps every digit.

    The remainder of a first division is found with Dekker's exact product, and corrects it.
    """
    rounded = digits.astype(np.float64)
    first = rounded / scale
    product = first * scale
    (a, b), (c, d) = _halves(first), _halves(scale)
    product_error = a * c - product + a * d + b * c + b * d
    rounding_error = (digits - rounded.astype(np.uint64)).view(np.int64)
    remainder = rounded - product - product_error + rounding_error
    correction = remainder / scale
    slack = first * 1e-24  # far above the correction's error, and far below a float's spacing
    low, high = first + (correction - slack), first + (correction + slack)
    last_digit_error = remainder - (low - first) * scale
    return low, (low == high) & (abs(last_digit_error) < 0.499999)


def _halves(numbers: Floats) -> tuple[Floats, Floats]:
    """Split floats into two parts of 26 bits each, whose products are exact."""
    spread = numbers * (2**27 + 1)
    high = spread - (spread - numbers)
    return high, numbers - high


def read_dates(column: ShapedColumn, order: DateOrder, first_year: int) -> Values | None:
    """Return the dates, or None unless every cell is a date or a placeholder."""
    parts = []
    for group in column.batches():
        if (match := match_date(group.shape)) is None:
            return None
        dates, sure = _dates(group.cells, match, order, first_year)
        if not sure.all():
            rest = _parsed(group.cells[~sure], lambda cell: parse_date(cell, order, first_year))
            if rest is None:
                return None
            dates[~sure] = rest
        parts.append((group.rows, dates))
    values = np.full(len(column), "NaT", "datetime64[us]")
    for rows, dates in parts:
        values[rows] = dates
    return values


def _dates(
    cells: Bytes, match: re.Match[str], order: DateOrder, first_year: int
) -> tuple[Values, Mask]:
    """Return the cells' dates, and which of them are sure. `match` is that of their shape."""
    if not match.string.isascii():
        return np.zeros(len(cells), "datetime64[us]"), np.zeros(len(cells), bool)

    def field(found: re.Match[str], name: str | int) -> NDArray[np.int32]:
        return _integers(cells, range(*found.span(name)))

    names = ("day", "month")
    if "first" in match.re.groupindex:
        names = ("first", "second") if order == "day-first" else ("second", "first")
    year, day, spelt = field(match, "year"), field(match, names[0]), match[names[1]]
    month = field(match, names[1]) if spelt.isdigit() else month_number(spelt) or 0
    if len(match["year"]) == 2:
        year = first_year + (year - first_year) % 100
    months = year * 12 + month - 1
    days = _month_starts().take(months, mode="clip") + day - 1
    sure = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1)
    sure &= days < _month_starts().take(months + 1, mode="clip")
    microseconds = days * (86_400 * 10**6)
    if match["clock"] and (clock := _CLOCK.fullmatch(match.string, match.start("clock"))):
        hour, minute, second, fraction = (field(clock, part) for part in (1, 2, 3, 4))
        sure &= (hour < 24) & (minute < 60) & (second < 60)
        if half := clock[5].lower():
            sure &= (hour >= 1) & (hour <= 12)
            hour = hour % 12 + 12 * (half == "p")
        seconds = ((hour * 60 + minute) * 60 + second).astype(np.int64)
        microseconds += seconds * 10**6 + fraction * 10 ** (6 - len(clock[4]))
    return microseconds.view("datetime64[us]"), sure


@functools.cache
def _month_starts() -> NDArray[np.int64]:
    """Return the first day of each month from the year 0 on, counted from 1970."""
    months = np.arange("0000-01", "10000-02", dtype="datetime64[M]")
    return months.astype("datetime64[D]").view(np.int64)
