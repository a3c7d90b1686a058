"""When two answers are the same: the rule of WikiTableQuestions, and partial credit for rewards."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from workflowbench.tables.cells import (
    month_number,
    parse_date,
    parse_number,
    without_accents,
    words_of,
)

Date = tuple[int | None, int | None, int | None]  # year, month, day; None is unknown

_ASCII_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
)
_TRAILERS = (
    re.compile(r"(?:(?<!^)\[[^\]]*\]|^\[\d+\]|[•♦†‡*#+])$"),  # a citation mark
    re.compile(r"(?<!^) \([^)]*\)$"),
)
_ISO_DATE = re.compile(r"(\d+|xx|xxxx)-(\d+|xx)-(\d+|xx)")


def normalise(text: str) -> str:
    text = without_accents(text.translate(_ASCII_MARKS)).translate(_ASCII_MARKS)
    before = None
    while text != before:
        before = text
        for trailer in _TRAILERS:
            text = trailer.sub("", text.strip())
        text = re.sub(r'^"([^"]*)"$', r"\1", text.strip())
    return " ".join(text.removesuffix(".").lower().split())


@dataclass(frozen=True)
class _Item:
    text: str
    number: float | None
    date: Date | None

    @property
    def identity(self) -> object:
        return self.number if self.number is not None else self.date or self.text

    def matches(self, other: "_Item") -> bool:
        if self.number is not None and other.number is not None:
            return self.text == other.text or abs(self.number - other.number) < 1e-6
        return self.text == other.text or (self.date is not None and self.date == other.date)


def _item(text: str, canonical: str) -> _Item:
    number = date = None
    try:
        if "_" not in canonical and math.isfinite(float(canonical)):
            number = float(canonical)
    except ValueError:
        if found := _ISO_DATE.fullmatch(canonical.lower()):
            year, month, day = (None if "x" in part else int(part) for part in found.groups())
            if month is None and day is None:
                number = year
            elif (month is None or 1 <= month <= 12) and (day is None or 1 <= day <= 31):
                date = (year, month, day)
    return _Item(normalise(text), number, date)


def _item_set(texts: Sequence[str], canonical: Sequence[str]) -> list[_Item]:
    items = map(_item, texts, canonical)
    return list({item.identity: item for item in items}.values())


def canonical_form(text: str) -> str:
    """A number or date in the form that the rule compares; other text is returned as it is."""
    amount = re.fullmatch(r"[$€£]?([-+\d.,]+)(?:%| [a-z]+)?", text.strip())
    if amount and (number := parse_number(amount[1])) is not None:
        return str(number)
    date = parse_date(text)
    if date is not None and date == parse_date(text, "month-first") and ":" not in text:
        return date.date().isoformat()
    partial = re.fullmatch(r"([A-Za-z.]+) (\d\d?|\d{4})", text)
    if partial and (month := month_number(partial[1])):
        return f"{partial[2]}-{month}-xx" if len(partial[2]) == 4 else f"xx-{month}-{partial[2]}"
    return text


@dataclass(frozen=True)
class Gold:
    """The right answer: its items as written, and each in its canonical form."""

    items: tuple[str, ...]
    canonical: tuple[str, ...]

    @classmethod
    def of(cls, items: Sequence[str]) -> "Gold":
        return cls(tuple(items), tuple(map(canonical_form, items)))

    def matches(self, predicted: Sequence[str]) -> bool:
        """Strict: sets of equal size, in which each gold item matches a predicted one."""
        wanted, given = _item_set(self.items, self.canonical), _item_set(predicted, predicted)
        return len(wanted) == len(given) and all(any(map(w.matches, given)) for w in wanted)

    def credit(self, predicted: Sequence[str]) -> float:
        """1 for a match or a number within 1%, and otherwise the F1 of the tokens."""
        if self.matches(predicted):
            return 1.0
        if len(self.items) == len(predicted) == 1:
            wanted = _item(self.items[0], self.canonical[0]).number
            given = _item(predicted[0], canonical_form(predicted[0])).number
            if wanted is not None and given is not None:
                return float(abs(given - wanted) <= 0.01 * abs(wanted))
        gold, guess = (Counter(words_of(" ".join(side))) for side in (self.items, predicted))
        shared = (gold & guess).total()
        return 2 * shared / (gold.total() + guess.total()) if shared else 0.0
