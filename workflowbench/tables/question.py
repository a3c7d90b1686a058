"""What the words of an English question say about the answer that it wants."""

import re
from functools import cached_property
from typing import Literal

from workflowbench.tables.cells import words_of
from workflowbench.tables.table import DataTable

Direction = Literal["high", "low"]

PERIODS = "year|season|quarter|month|week|day|weekday|hour"

_FIRM: dict[Direction, str] = {
    "high": "most|highest|largest|greatest|biggest|maximum|longest|latest|newest|tallest|heaviest",
    "low": "least|lowest|smallest|fewest|minimum|shortest|earliest|cheapest|lightest",
}
# These depend on the column: the best time is the lowest, and the best score the highest.
_LOOSE: dict[Direction, str] = {
    "high": "best|top|last|slowest|leads?|youngest",
    "low": "worst|bottom|first|fastest|oldest",
}
_AGGREGATES = {
    "mean": "average|mean",
    "median": "median",
    "nunique": "different|distinct|unique",
    "sum": "total(?! number)|combined|altogether|sum",
}
_ORDINALS = {"first": 0, "second|2nd|runner up": 1, "third|3rd": 2, "fourth|4th": 3, "fifth|5th": 4}
_FILLERS = frozenset({"of", "the", "in", "a", "to", "for", "and", "s"})
_QUANTITIES = (
    "total|average|mean|median|number|difference|share|percent(age)?|fraction|proportion|ratio"
)
_FEW = r"two|three|four|five|six|ten|\d\d?"
_SEVERAL = (
    "list|each|per|every|show|compare|rank|sort|breakdown|details|everything|"
    rf"(top|bottom|first|last|the) ({_FEW})|and (how|what|when|where|who|which|by|its|their)"
)
# {} stands for the limit. An inclusive phrase may hold an exclusive one, so those come first.
_BOUNDS = {
    ">=": "(at least|no (less|fewer) than|on or after) {}|{}( \\w+)? (or|and) (more|above|later)",
    "<=": "(at most|no more than|on or before) {}|{}( \\w+)? (or|and) (less|fewer|below|earlier)",
    ">": "(?<!not )(?<!or )((more|greater|higher) than|over|above|after) {}",
    "<": "(?<!not )(?<!or )((less|fewer|lower) than|under|below|before) {}",
}


def stems(text: str) -> list[str]:
    """Words without a plural's ending, and without those that name nothing."""
    words = (word for word in words_of(text) if word not in _FILLERS)
    return [re.sub("(?<=...)(ies|y|(?<=[hsx])es|e?s|e)$", "", word) for word in words]


class Question:
    def __init__(self, text: str) -> None:
        self.text = text
        self._words = " ".join(words_of(re.sub(r"(?<=\d),(?=\d{3})", "", text)))
        self._stems = stems(text)

    def says(self, pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})\b", self._words) is not None

    def mentions(self, value: object) -> bool:
        words = " ".join(words_of(str(value).removesuffix(".0")))
        return bool(words) and f" {words} " in f" {self._words} "

    def bound(self, limit: object) -> str | None:
        """The comparison that the words around a limit call for, such as >= for "at least 3"."""
        words = " ".join(words_of(str(limit).removesuffix(".0")))
        found = (sign for sign, phrase in _BOUNDS.items() if self.says(phrase.replace("{}", words)))
        return next(found, None)

    def counts(self, column: str) -> bool:
        """Whether the column holds what is counted, as in "how many goals"."""
        counted = re.search(r"how many (\w+(?: \w+)?)", self._words)
        return counted is not None and bool({*stems(counted[1])} & {*stems(column)})

    def naming(self, column: str) -> float:
        """Return the share of the column's name that the question uses, bracketed units aside."""
        wanted = stems(re.sub(r"(?<=.)\(.*\)", "", column))
        return sum(stem in self._stems for stem in wanted) / len(wanted) if wanted else 0.0

    def direction(self, *, firm: bool) -> Direction | None:
        words = re.sub(r"\bat (least|most)\b", "", self._words)
        vocabulary = _FIRM if firm else _LOOSE
        found = [
            way for way, pattern in vocabulary.items() if re.search(rf"\b({pattern})\b", words)
        ]
        return found[0] if len(found) == 1 else None

    @cached_property
    def aggregate(self) -> str | None:
        return next((name for name, pattern in _AGGREGATES.items() if self.says(pattern)), None)

    @cached_property
    def position(self) -> int | None:
        """The position, from 0, that an ordinal such as "second" asks for."""
        return next((at for word, at in _ORDINALS.items() if self.says(word)), None)

    @cached_property
    def wants_name(self) -> bool:
        opening = re.match(r"(\w+ )?what (?!is|was|are|were|s )|name\b|list\b", self._words)
        if self.says(f"how many|^what ({_QUANTITIES})"):
            return False
        return self.says("which|who") or opening is not None

    @cached_property
    def wants_count(self) -> bool:
        return not self.wants_name and self.says("how many|number of|count")

    @cached_property
    def wants_number(self) -> bool:
        return not self.wants_name and self.says(
            f"how (many|much|long|far)|(the|what) ({_QUANTITIES})"
        )

    @cached_property
    def wants_several(self) -> bool:
        noun = r"(?!was|has|does)\w+[^su ]s(?! (is|was|has)\b)"
        return self.says(f"{_SEVERAL}|(which|what|who) ({_FEW}|are|were|{noun})")

    @cached_property
    def wants_one(self) -> bool:
        """Whether it singles one out. "Who bought a desk?" may well have several answers."""
        extreme = self.direction(firm=True) or self.direction(firm=False)
        during = self.says(f"(in|during|of) (the |its |their )?(first|last|latest) ({PERIODS})")
        return not (self.wants_several or during) and bool(extreme or self.says("only"))

    def uses_as_plain_word(self, cell: object) -> bool:
        """Whether a writer who uses capitals gave it none: "Who paid most?" is not about Paid."""
        text = str(cell)
        return text.istitle() and not self.text.islower() and text.lower() in self.text

    @cached_property
    def is_negated(self) -> bool:
        return self.says(r"not|no|never|without|except|excluding|outside|\w+n t")

    @cached_property
    def is_relative(self) -> bool:
        """Whether a value that it names may be a landmark, and not the row that is wanted."""
        return self.says("after|before|than|next|previous|besides|other|same|above|below|not|or")

    def named_cells(self, table: DataTable) -> list[tuple[str, str, object]]:
        """The words, column and value of each cell that the question spells out, longest first."""
        named: list[tuple[str, str, object]] = [
            (words, column.name, cell)
            for column in table.columns.values()
            for words, cell in column.by_words.items()
            if f" {words} " in f" {self._words} "
        ]
        whole = [n for n in named if not any(n[0] != m[0] and n[0] in m[0] for m in named)]
        return sorted(whole, key=lambda found: -len(found[0]))

    def asked_column(self, table: DataTable) -> str | None:
        """The column that the answer should come from, as in "which city"."""
        opening = re.search(
            r"\b(?:which|what|name|list)\b(?: is| was| are| were)?(.*)", self._words
        )
        for stem in stems(opening[1])[:3] if opening else ():
            named = [name for name in table.columns if stem in stems(name)]
            if named:
                return max(named, key=self.naming)
        if self.says("^when"):
            dated = (c for c in table.columns.values() if c.content.startswith("date"))
            return next((column.name for column in dated), None)
        return None

    def subject_column(self, table: DataTable) -> str | None:
        """The asked column, or else the one that names the rows."""
        asked = self.asked_column(table)
        if asked or self.says(f"(which|what) ({PERIODS})"):
            return asked
        texts = (column for column in table.columns.values() if column.content == "text")
        return next((c.name for c in texts if len(c.texts) > 0.7 * len(c.cells)), None)
