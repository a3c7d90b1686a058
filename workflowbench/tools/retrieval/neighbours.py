"""Nearest vectors: FAISS proposes them in floating point, and `similarity` scores them exactly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.retrieval.embeddings import Vectors, similarity

# Up to this many vectors, a full scan takes a few milliseconds.
MOST_SEARCHED_EXACTLY = 20_000

_TRAINING_VECTORS = 4096
_PROPOSALS_PER_RESULT = 3
_SPARE_PROPOSALS = 100


class Neighbours:
    """A growing set of vectors, known by their row numbers.

    Past `MOST_SEARCHED_EXACTLY`, unless `exact`, the scan is over 4-bit codes and can miss one.
    """

    def __init__(self, exact: bool = False) -> None:
        self._stays_exact = exact
        self._is_exact = True
        self._vectors: Vectors = np.zeros((0, 0), np.int8)
        self._index: Any = None

    def add(self, vectors: Vectors) -> None:
        import faiss

        self._check(vectors)
        if self._index is None:
            self._index = faiss.IndexFlatIP(vectors.shape[1])
            self._vectors = vectors[:0]
        self._vectors = np.concatenate([self._vectors, vectors])
        count, width = self._vectors.shape
        if self._is_exact and not self._stays_exact and count > MOST_SEARCHED_EXACTLY:
            codes = width if width % 2 else width // 2
            self._index = faiss.IndexPQFastScan(width, codes, 4, faiss.METRIC_INNER_PRODUCT)
            self._index.train(_unit(self._vectors[:: max(count // _TRAINING_VECTORS, 1)]))
            self._is_exact, vectors = False, self._vectors
        self._index.add(_unit(vectors))

    def nearest(self, queries: Vectors, k: int) -> list[list[tuple[int, int]]]:
        """For each query, (row, score) of the `k` nearest, and of all that tie with the last."""
        if self._index is None:
            return [[] for _ in queries]
        self._check(queries)
        return [self._nearest(query[None], min(k, len(self._vectors))) for query in queries]

    def _nearest(self, query: Vectors, k: int) -> list[tuple[int, int]]:
        wanted = _PROPOSALS_PER_RESULT * k + _SPARE_PROPOSALS
        while True:
            wanted = min(wanted, len(self._vectors))
            if wanted == len(self._vectors):
                rows = np.arange(wanted)
            else:
                rows = self._index.search(_unit(query), wanted)[1][0]
                rows = rows[rows >= 0]
            scores = similarity(query, self._vectors[rows])[0]
            # With a clear point below the last, no rounding in FAISS can have hidden a tie.
            if len(rows) >= k:
                last = np.sort(scores)[-k]
                if wanted == len(self._vectors) or scores.min() < last - 1:
                    kept = scores >= last
                    return list(zip(rows[kept].tolist(), scores[kept].tolist(), strict=True))
            wanted *= 4

    def _check(self, vectors: Vectors) -> None:
        if not isinstance(vectors, np.ndarray) or vectors.ndim != 2 or vectors.dtype != np.int8:
            raise WorkflowBenchError("vectors must be rows of int8, as embed gives them")
        if self._index is not None and vectors.shape[1] != self._index.d:
            raise WorkflowBenchError(
                f"the index holds vectors of {self._index.d} numbers, and these have "
                f"{vectors.shape[1]}; embed both with one model"
            )


def _unit(vectors: Vectors) -> NDArray[np.float32]:
    floats = vectors.astype(np.float32)
    floats /= np.maximum(np.linalg.norm(floats, axis=1, keepdims=True), 1)
    return floats
