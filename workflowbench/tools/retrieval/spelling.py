"""Similarity of spelling: TF-IDF over the character trigrams of words.

It catches what an embedding blurs, such as a product's name or a word in another language.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MAX_CHARACTERS = 2000


class SpellingIndex:
    """A growing set of texts, known by their row numbers."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._counted = 0
        self._document_frequency: Counter[str] = Counter()
        self._vectorizer: Any = None

    def add(self, texts: Iterable[str]) -> None:
        self._texts += texts

    def scores(self, query: str, rows: Sequence[int]) -> NDArray[np.float64]:
        """Return the cosine of the query with each of `rows`, from 0 to 1."""
        if self._counted < len(self._texts):
            self._count_new_texts()
        if not self._document_frequency:
            return np.zeros(len(rows))
        vectors = self._vectorizer.transform([query, *(self._texts[row] for row in rows)])
        return np.asarray((vectors[1:] @ vectors[0].T).toarray().ravel())

    def _count_new_texts(self) -> None:
        """Give what `fit` would, without reading every text again after each addition."""
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(
            preprocessor=_words, analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True
        )
        for trigrams in map(vectorizer.build_analyzer(), self._texts[self._counted :]):
            self._document_frequency.update(dict.fromkeys(trigrams, 1))
            self._counted += 1
        if self._document_frequency:
            counts = np.array(list(self._document_frequency.values()))
            vectorizer.vocabulary = list(self._document_frequency)
            vectorizer.idf_ = 1 + np.log((1 + self._counted) / (1 + counts))
            self._vectorizer = vectorizer


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text[:_MAX_CHARACTERS].casefold()))
