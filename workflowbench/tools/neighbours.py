"""Nearest vectors: FAISS proposes them in floating point, and `similarity` scores them exactly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.embeddings import Vectors, similarity


class Neighbours:
    """A growing set of vectors, known by their row numbers."""

    def __init__(self) -> None:
        self._vectors: Vectors = np.zeros((0, 0), np.int8)
        self._index: Any = None

    def add(self, vectors: Vectors) -> None:
        import faiss

        if self._index is None:
            self._index = faiss.IndexFlatIP(vectors.shape[1])
            self._vectors = vectors[:0]
        self._index.add(_unit(vectors))
        self._vectors = np.concatenate([self._vectors, vectors])

    def nearest(self, queries: Vectors, k: int) -> list[list[tuple[int, int]]]:
        """For each query, (row, score) of the `k` nearest, and of all that tie with the last."""
        if self._index is None:
            return [[] for _ in queries]
        if queries.ndim != 2 or queries.shape[1] != self._index.d or queries.dtype != np.int8:
            raise WorkflowBenchError(
                f"expected int8 rows of {self._index.d} numbers, as embed gives them; "
                f"got {queries.dtype} of shape {queries.shape}"
            )
        return [self._nearest(query[None], min(k, len(self._vectors))) for query in queries]

    def _nearest(self, query: Vectors, k: int) -> list[tuple[int, int]]:
        wanted = 2 * k + 16
        while True:
            wanted = min(wanted, len(self._vectors))
            rows = self._index.search(_unit(query), wanted)[1][0]
            scores = similarity(query, self._vectors[rows])[0]
            last = np.sort(scores)[-k]
            # With a clear point between them, no rounding in FAISS can have hidden a tie.
            if wanted == len(self._vectors) or scores.min() < last - 1:
                kept = scores >= last
                return list(zip(rows[kept].tolist(), scores[kept].tolist(), strict=True))
            wanted *= 4


def _unit(vectors: Vectors) -> NDArray[np.float32]:
    floats = vectors.astype(np.float32)
    floats /= np.maximum(np.linalg.norm(floats, axis=1, keepdims=True), 1)
    return floats
