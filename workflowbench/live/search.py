"""Searching a world's tools, or its documents, with no model to download."""

from collections.abc import Sequence

import numpy as np

from workflowbench.tools.retrieval.index import flat_index
from workflowbench.tools.tool import in_words

_LONGEST_QUERY = 500


class TextIndex:
    """Texts as TF-IDF vectors over pieces of words, in a flat index."""

    def __init__(self, texts: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._vectorizer = TfidfVectorizer(
            preprocessor=in_words,
            analyzer="char_wb",
            ngram_range=(3, 4),
            sublinear_tf=True,
            dtype=np.float32,
        )
        vectors = self._vectorizer.fit_transform(texts).toarray()
        self._index = flat_index(vectors.shape[1])
        self._index.add(vectors)

    def search(self, query: str, k: int) -> list[int]:
        """The positions of the `k` texts nearest to the query. Ties go to the earlier text."""
        vector = self._vectorizer.transform([query[:_LONGEST_QUERY]]).toarray()
        scores, rows = self._index.search(vector, self._index.ntotal)
        # Rounded, so that the order is the same on every processor.
        ranked = sorted(zip((-scores[0]).round(3).tolist(), rows[0].tolist(), strict=True))
        return [row for _, row in ranked[:k]]
