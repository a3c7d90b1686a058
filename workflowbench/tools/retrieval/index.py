"""Search over tools and over operations. Scores are thousandths; ties go to the earlier name."""

import array
import math
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.retrieval.embeddings import DEFAULT, Vectors, embed, similarity, tool_text
from workflowbench.tools.tool import OPERATIONS, Tool

_MAX_CHARACTERS = 2000

# Up to this many vectors, a full scan takes a few milliseconds.
MOST_SEARCHED_EXACTLY = 20_000

_TRAINING_VECTORS = 4096
_PROPOSALS_PER_RESULT = 3
_SPARE_PROPOSALS = 100

# Chosen with `benchmarks/retrieval.py tune`, on other queries than those that are scored.
SPELLING_SHARE = 0.4
RERANKED = 100

# A request opens with its verb; the same word further on ("order", "list") is more often a noun.
_OPENING_WORDS = 8
_COST_OF_A_LATER_WORD = 100


class SpellingIndex:
    """Texts by row number, compared by TF-IDF over the character trigrams of their words.

    It catches what an embedding blurs, such as a product's name or a word in another language.
    """

    def __init__(self) -> None:
        self._uncounted: list[str] = []
        self._columns: dict[str, int] = {}
        self._counts: Any = None

    def add(self, texts: Iterable[str]) -> None:
        self._uncounted += texts

    def scores(self, query: str, rows: Sequence[int]) -> NDArray[np.float64]:
        """Return the cosine of the query with each of `rows`, from 0 to 1."""
        if self._uncounted:
            self._fit()
        if not self._columns:
            return np.zeros(len(rows))
        # Weighed here, since scikit-learn's checks of one query would take longer than the search.
        asked = np.zeros(len(self._columns))
        for column, count in Counter(map(self._columns.get, self._trigrams(query))).items():
            if column is not None:
                asked[column] = (1 + math.log(count)) * self._idf[column]
        return np.asarray(self._matrix[rows] @ asked / (np.linalg.norm(asked) or 1))

    def _fit(self) -> None:
        """Give what `TfidfVectorizer` would, without reading every text again after an addition."""
        from scipy.sparse import csr_array, vstack
        from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

        counter = CountVectorizer(preprocessor=_words, analyzer="char_wb", ngram_range=(3, 3))
        self._trigrams, columns = counter.build_analyzer(), self._columns
        found, ends = array.array("i"), array.array("i", [0])
        for text in self._uncounted:
            found.extend(columns.setdefault(each, len(columns)) for each in self._trigrams(text))
            ends.append(len(found))
        counts = csr_array((np.ones(len(found)), found, ends), (len(ends) - 1, len(columns)))
        counts.sum_duplicates()
        if self._counts is not None:
            self._counts.resize(self._counts.shape[0], len(columns))
            counts = vstack([self._counts, counts], format="csr")
        self._counts, self._uncounted = counts, []
        if columns:
            weights = TfidfTransformer(sublinear_tf=True)
            self._matrix, self._idf = weights.fit_transform(counts), weights.idf_


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text[:_MAX_CHARACTERS].casefold()))


class _FlatIndex:
    """What we use of `faiss.IndexFlatIP`, in NumPy."""

    def __init__(self, width: int) -> None:
        self.d, self.ntotal = width, 0
        self._rows = np.zeros((0, width), np.float32)

    def add(self, rows: NDArray[np.float32]) -> None:
        self._rows = np.concatenate([self._rows, rows])
        self.ntotal = len(self._rows)

    def search(self, queries: NDArray[np.float32], k: int) -> tuple[Any, Any]:
        """Return each query's `k` highest inner products and their rows, in no order."""
        products = queries @ self._rows.T
        rows = np.argpartition(-products, k - 1)[:, :k]
        return np.take_along_axis(products, rows, axis=1), rows


def flat_index(width: int, use_faiss: bool = True) -> Any:
    """Return an empty index that scans all its vectors: FAISS's on Linux, and NumPy's elsewhere.

    On macOS and Windows, FAISS and torch each bring an OpenMP runtime, and two can abort a process.
    """
    if not use_faiss or sys.platform != "linux":
        return _FlatIndex(width)
    import faiss

    return faiss.IndexFlatIP(width)


class Neighbours:
    """Vectors by row number. An index proposes the nearest, and `similarity` scores them exactly.

    Past `MOST_SEARCHED_EXACTLY`, unless `exact`, the scan is over 4-bit codes and can miss one.
    """

    def __init__(self, exact: bool = False, use_faiss: bool = True) -> None:
        self._stays_exact, self._use_faiss = exact, use_faiss
        self._is_exact = True
        self._vectors: Vectors = np.zeros((0, 0), np.int8)
        self._index: Any = None

    def add(self, vectors: Vectors) -> None:
        self._check(vectors)
        if self._index is None:
            self._index = flat_index(vectors.shape[1], self._use_faiss)
            self._vectors = vectors[:0]
        self._vectors = np.concatenate([self._vectors, vectors])
        count, width = self._vectors.shape
        if self._is_exact and not self._stays_exact and count > MOST_SEARCHED_EXACTLY:
            import faiss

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
            # With a clear point below the last, no rounding in the index can have hidden a tie.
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


@dataclass(frozen=True)
class Match:
    tool: Tool
    score: int


@dataclass(frozen=True)
class OperationMatch:
    """An operation, with the indexed tools that perform it."""

    operation: str
    score: int
    tools: tuple[Tool, ...]


class ToolIndex:
    """A search index over the names and descriptions of tools.

    The index does not follow its catalog: pass tools that are registered later to `add`.

    Args:
        catalog: The first tools to index.
        model: The embedding model: a sentence-transformers name or folder, or `openai:NAME`.
        exact: Keep search exact past 20,000 tools, where it otherwise becomes approximate.
        use_faiss: If false, NumPy does the exact search, as it always does on macOS and Windows.
            The results are the same. Approximate search always uses FAISS.
    """

    def __init__(
        self,
        catalog: Iterable[Tool] = (),
        model: str = DEFAULT,
        *,
        exact: bool = False,
        use_faiss: bool = True,
    ) -> None:
        self._model = model
        self._tools: list[Tool] = []
        self._names: set[str] = set()
        self._neighbours = Neighbours(exact, use_faiss)
        self._spelling = SpellingIndex()
        self.add(catalog)

    def __len__(self) -> int:
        return len(self._tools)

    def add(self, tools: Iterable[Tool], vectors: Vectors | None = None) -> None:
        """Index more tools. If one is refused, none is added.

        Args:
            tools: Tools whose names are not yet in the index.
            vectors: Their embeddings as rows of int8, if you have them.
        """
        tools = list(tools)
        names: set[str] = set()
        for tool in tools:
            if tool.name in self._names or tool.name in names:
                raise WorkflowBenchError(f"the tool name {tool.name!r} is used twice")
            names.add(tool.name)
        if vectors is not None and len(vectors) != len(tools):
            raise WorkflowBenchError(f"got {len(vectors)} vectors for {len(tools)} tools")
        if tools:
            texts = [tool_text(tool) for tool in tools]
            self._neighbours.add(embed(texts, self._model) if vectors is None else vectors)
            self._spelling.add(texts)
            self._tools += tools
            self._names |= names

    def search(
        self, query: str, k: int = 5, *, spelling_share: float = SPELLING_SHARE
    ) -> list[Match]:
        """Find the tools that best fit a query.

        The tools that are nearest by embedding are reranked by TF-IDF over character trigrams.

        Args:
            query: What is needed, in words.
            k: The most matches to return.
            spelling_share: The weight of the trigram similarity in a score, from 0 to 1.

        Returns:
            The matches, best first. Each has a `tool` and a `score` in thousandths.
        """
        _check(k, query)
        if not 0 <= spelling_share <= 1:
            raise WorkflowBenchError(f"spelling_share must be from 0 to 1, got {spelling_share}")
        if not self._tools:
            return []
        found = self._neighbours.nearest(embed([query], self._model), max(k, RERANKED))[0]
        spelling = self._spelling.scores(query, [row for row, _ in found]).tolist()
        mixed = [
            (row, round((1 - spelling_share) * meaning + spelling_share * 1000 * letters))
            for (row, meaning), letters in zip(found, spelling, strict=True)
        ]
        return self._best(mixed, k)

    def search_vectors(self, vectors: Vectors, k: int = 5) -> list[list[Match]]:
        """Find the tools that are nearest to each of some embeddings, by cosine similarity.

        Args:
            vectors: Rows of int8 from the index's model.
            k: The most matches to return for each row.

        Returns:
            For each row, its matches as `search` returns them.
        """
        _check(k)
        return [self._best(found, k) for found in self._neighbours.nearest(vectors, k)]

    def search_operations(self, query: str, k: int = 3) -> list[OperationMatch]:
        """Find the operations, such as "fetch" or "send", that a query most likely asks for.

        Half of a score is for the query's verb, and half for the operation's best-fitting tool.

        Args:
            query: A verb or a request.
            k: The most matches to return.

        Returns:
            The matches, best first. Each has an `operation`, a `score` in thousandths, and the
            indexed `tools` that perform the operation.
        """
        _check(k, query)
        by_verb = self._score_verbs(query)
        # Best last, so that it stands. An operation with no tool among these gets the worst score.
        matches = self.search(query, RERANKED)[::-1]
        by_tool = {match.tool.operation: match.score for match in matches}
        worst = min((match.score for match in matches), default=0)
        scores = {name: (score + by_tool.get(name, worst)) // 2 for name, score in by_verb.items()}
        tools = sorted(self._tools, key=lambda tool: tool.name)
        return [
            OperationMatch(name, scores[name], tuple(t for t in tools if t.operation == name))
            for name in sorted(scores, key=lambda name: (-scores[name], name))[:k]
        ]

    def _score_verbs(self, query: str) -> dict[str, int]:
        verbs = [(operation, verb) for operation in OPERATIONS for verb in OPERATIONS[operation]]
        index = Neighbours(use_faiss=False)
        index.add(embed([verb for _, verb in verbs], self._model))
        words = re.findall(r"\w+", query.lower())[:_OPENING_WORDS] or [query]
        if (opening := " ".join(words[:2])) in {verb for _, verb in verbs}:
            words[:2] = [opening]
        scores: dict[str, int] = {}
        for position, found in enumerate(index.nearest(embed(words, self._model), len(verbs))):
            for row, cosine in found:
                operation, score = verbs[row][0], cosine - position * _COST_OF_A_LATER_WORD
                scores[operation] = max(score, scores.get(operation, score))
        return scores

    def _best(self, found: list[tuple[int, int]], k: int) -> list[Match]:
        ranked = sorted(found, key=lambda pair: (-pair[1], self._tools[pair[0]].name))
        return [Match(self._tools[row], score) for row, score in ranked[:k]]


def _check(k: int, query: str | None = None) -> None:
    if k < 1:
        raise WorkflowBenchError(f"k must be at least 1, got {k}")
    if query is not None and not query.strip():
        raise WorkflowBenchError("the query is empty")
