"""Likeness of spelling: TF-IDF over three-letter pieces of words.

It catches what an embedding blurs, such as a product's name or a word in another language.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

_MAX_CHARACTERS = 2000


class SpellingIndex:
    """A growing set of texts, known by their row numbers."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._texts_holding: NDArray[np.int64] = np.zeros(0, np.int64)
        self._pieces: list[NDArray[np.int32]] = []
        self._weights: list[NDArray[np.float32]] = []

    def add(self, texts: Iterable[str]) -> None:
        """Add at least one text."""
        start = len(self._pieces)
        for counts in map(_count_pieces, texts):
            numbers = [self._numbers.setdefault(piece, len(self._numbers)) for piece in counts]
            self._pieces.append(np.array(numbers, np.int32))
            self._weights.append(1 + np.log(np.array(list(counts.values()), np.float32)))
        holding = np.bincount(np.concatenate(self._pieces[start:]), minlength=len(self._numbers))
        holding[: len(self._texts_holding)] += self._texts_holding
        self._texts_holding = holding

    def scores(self, query: str, rows: Sequence[int]) -> NDArray[np.float64]:
        """The cosine of the query with each of `rows`, from 0 to 1."""
        counts = {
            self._numbers[p]: n for p, n in _count_pieces(query).items() if p in self._numbers
        }
        if not counts:
            return np.zeros(len(rows))
        known = np.array(list(counts), np.int32)
        weights = (1 + np.log(list(counts.values()))) * self._rarity(known)
        asked = np.zeros(len(self._numbers))
        asked[known] = weights / np.linalg.norm(weights)

        pieces = np.concatenate([self._pieces[row] for row in rows])
        weights = np.concatenate([self._weights[row] for row in rows]) * self._rarity(pieces)
        owners = np.repeat(np.arange(len(rows)), [len(self._pieces[row]) for row in rows])
        lengths = np.sqrt(np.bincount(owners, weights**2, len(rows)))
        shared = np.bincount(owners, weights * asked[pieces], len(rows))
        return np.asarray(shared / np.maximum(lengths, 1), np.float64)

    def _rarity(self, pieces: NDArray[np.int32]) -> NDArray[np.float64]:
        return 1 + np.log((1 + len(self._pieces)) / (1 + self._texts_holding[pieces]))


def _count_pieces(text: str) -> Counter[str]:
    words = [f" {word} " for word in re.findall(r"\w+", text[:_MAX_CHARACTERS].casefold())]
    return Counter([word[at : at + 3] for word in words for at in range(len(word) - 2)])
