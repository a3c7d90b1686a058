"""What the text of one cell may stand for: a number, a date, nothing, or a misspelt name."""

import datetime
import difflib
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import Any, Literal

import pandas as pd

DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]

_PLACEHOLDERS = frozenset(
    {"", "-", "--", "–", "—", "?", "n/a", "na", "n.a.", "nan", "null", "none", "tba", "tbd"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for spelling in (name, name[:3], name[:4])
}

_MOST_COMPARED = 5000


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+,\d{{3}}"  # noqa: RUF001
    whole = grouped if decimal == "." else grouped.partition("|")[0]
    return re.compile(
        rf"[-+]?(?:(?:{whole}|\d+)(?:[{decimal}]\d+)?|[{decimal}]\d+)(?:[eE][-+]?\d{{1,3}})?",
        re.ASCII,
    )


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_CLOCK = r"(?:[ T](?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?(?: ?[AaPp][Mm])?))?"
_DATES = [
    re.compile(pattern + _CLOCK)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"(?P<day>\d\d?)[ -](?P<month>[A-Za-z]{3,9})\.?,?[ -](?P<year>\d{4})",
        r"(?P<month>[A-Za-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
        r"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/](?P<year>\d{4})",
        r"(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<year>\d\d)",
        r"(?P<day>\d\d?)-(?P<month>[A-Za-z]{3})-(?P<year>\d\d)",
    )
]
# Leading zeros, a telephone number, more digits than a number can keep, or a code such as 12E3.
_CODE = re.compile(r"[-+]?0\d[\d.,]*|\+\d(?: ?\d){7,}|\d{16,}|\d+E\d+|\d\d+e\d+")
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
# Shapes that one amount may have by chance, but not a whole column: IPv4 and telephone numbers.
_COLUMN_CODES = [re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}"), re.compile(r"\d{3}(?: \d{3}){2,}")]
_MONTHLY = re.compile(r"(?:1[89]|2[01])\d\d\.(?:0?[1-9]|1[0-2])")
_NUMBERED = re.compile(r"(\d+)(?:\.(0|[1-9]\d*))?")
# pandas writes 12 as 12.0 in a column with gaps.
_PRINTS_THE_SAME = re.compile(r"(?:0|-?[1-9][0-9]{0,14})(?:\.0)?")
_CODE_HEADER = re.compile(
    r"(?!.*\b(?:per|by|of) )(?:.* )?(?:version|release|revision|section|chapter|clause|period|code"
    r"|id|sku|part|serial|ref|reference|ip|address|phone|telephone|zip|postcode)(?: no| number)?"
)


def is_placeholder(text: str) -> bool:
    """Whether the text means "no value" in a column of numbers or dates."""
    return text.strip().lower() in _PLACEHOLDERS


def month_number(name: str) -> int | None:
    return _MONTHS.get(name.lower().rstrip("."))


def plain_number(text: str, decimal: DecimalMark) -> str | None:
    """Return the number that the whole text spells, in Python's notation, or None."""
    if not text.isascii():
        if any(unicodedata.category(letter) == "No" for letter in text):
            return None  # folding would turn 10² into 102
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if len(text) > 40 or not _NUMBERS[decimal].fullmatch(text):
        return None
    return re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", ".")


def parse_number(text: str, decimal: DecimalMark = ".", exact: bool = False) -> int | float | None:
    """The number that the whole text spells, thousands separators allowed.

    With `exact`, a number that a float would round gives None.
    """
    if (plain := plain_number(text, decimal)) is None or (exact and not fits_float(plain)):
        return None
    return int(plain) if plain.lstrip("+-").isdigit() else float(plain)


def fits_float(plain: str) -> bool:
    """Whether a float gives back every digit of a number in Python's notation."""
    if len(plain) <= 15 and "e" not in plain.lower():
        return True
    number = Decimal(plain)
    nearest, places = float(number), len(number.as_tuple().digits) - 1
    return number == Decimal(repr(nearest)) or number == Decimal(f"{nearest:.{places}e}")


def holds_codes(name: str, cells: Iterable[str], shapes: Collection[str]) -> bool:
    """Whether a column's cells are labels, which would lose something as numbers.

    Args:
        name: The column's header.
        cells: Its cells other than placeholders. They are iterated several times.
        shapes: Their distinct shapes (see `reading.text_column`), or the cells again.
    """
    if any(map(_CODE.fullmatch, shapes)):
        return True
    if any(all(map(pattern.fullmatch, cells)) for pattern in _COLUMN_CODES):
        return True
    if all(map(_MONTHLY.fullmatch, cells)) and any(cell.endswith(".10") for cell in cells):
        return True
    words = " ".join(words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
    if _CODE_HEADER.fullmatch(words) and not all(map(_PRINTS_THE_SAME.fullmatch, shapes)):
        spelt = ((cell, any_number(cell)) for cell in cells)
        if any(n is not None and cell not in (cell_text(n), f"{n}") for cell, n in spelt):
            return True
    has_tens = any(re.search(r"\.\d+0$", shape) for shape in shapes)
    return has_tens and all(map(_NUMBERED.fullmatch, shapes)) and _counts_after_the_point(cells)


def _counts_after_the_point(cells: Iterable[str]) -> bool:
    """Whether 3.10 stands beside 3.9 or 3.1, so that its zero is no padding."""
    shortest: dict[str, int] = {}
    tens = []
    for cell in cells:
        if not (match := _NUMBERED.fullmatch(cell)):
            return False
        if (minor := match[2]) and minor != "0":
            shortest[match[1]] = min(len(minor), shortest.get(match[1], len(minor)))
            tens += [match] if minor.endswith("0") else []
    return any(len(match[2]) > shortest[match[1]] for match in tens)


def any_number(text: str) -> int | float | None:
    """The number that the text spells with a decimal point, or else with a decimal comma."""
    found = parse_number(text)
    return parse_number(text, ",") if found is None else found


def match_date(text: str) -> re.Match[str] | None:
    """Return the fields of text that is laid out as a date, whether or not the day exists."""
    return next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)


def parse_date(
    text: str, order: DateOrder = "day-first", first_year: int | None = None
) -> datetime.datetime | None:
    """The full date that the text spells. `order` settles forms such as 01/02/2024.

    A year of two digits falls in the 100 years from `first_year`; without it, it is no date.
    """
    if (match := match_date(text)) is None:
        return None
    parts = match.groupdict()
    if "first" in parts:
        day, month = ("first", "second") if order == "day-first" else ("second", "first")
        parts |= {"day": parts[day], "month": parts[month]}
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        if first_year is None:
            return None
        year = first_year + (year - first_year) % 100
    named = int(parts["month"]) if parts["month"].isdigit() else month_number(parts["month"])
    try:
        date = datetime.datetime(year, named or 0, int(parts["day"]))
        if parts["clock"]:
            return datetime.datetime.combine(date, pd.Timestamp(parts["clock"]).time())
    except ValueError:
        return None
    return date


def cell_text(value: Any) -> str:
    """A value as it would be typed: 3 for 3.0, no time of day at midnight, nothing if missing."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value == value:
        return str(int(value) if value.is_integer() and abs(value) < 1e16 else value)
    if not isinstance(value, int) and pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    return str(value)


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if unicodedata.category(letter) != "Mn")


def words_of(text: str) -> list[str]:
    """Lower-case words and numbers, without accents or punctuation."""
    return re.findall(r"[^\W_]+", without_accents(text).lower())


def nearest(text: str, choices: Iterable[str], cutoff: float) -> str | None:
    """The choice most like `text`, whatever its case, accents and punctuation."""
    by_key: dict[str, str] = {}
    for choice in itertools.islice(choices, _MOST_COMPARED):
        by_key.setdefault(_spelling_key(choice), choice)
    close = difflib.get_close_matches(_spelling_key(text), by_key, n=1, cutoff=cutoff)
    return by_key[close[0]] if close else None


def _spelling_key(text: str) -> str:
    return "".join(words_of(text[:200])) or text
