"""Search over tools and over operations. Scores are thousandths; ties go to the earlier name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.retrieval.embeddings import DEFAULT, Vectors, embed, tool_text
from workflowbench.tools.retrieval.neighbours import Neighbours
from workflowbench.tools.retrieval.operations import OPERATIONS
from workflowbench.tools.retrieval.spelling import SpellingIndex
from workflowbench.tools.tool import Tool

# Chosen with `benchmarks/retrieval.py tune`, on other queries than those that are scored.
SPELLING_SHARE = 0.4
RERANKED = 100

# A request opens with its verb; the same word further on ("order", "list") is more often a noun.
_OPENING_WORDS = 8
_COST_OF_A_LATER_WORD = 100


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
    """A FAISS index of tools. Those registered in the catalog later come in through `add`.

    Args:
        catalog: The first tools to index.
        model: The embedding model: a sentence-transformers name or folder, or ``openai:NAME``.
        exact: Keep search exact past 20,000 tools, where it otherwise turns approximate.
    """

    def __init__(
        self, catalog: Iterable[Tool] = (), model: str = DEFAULT, *, exact: bool = False
    ) -> None:
        self._model = model
        self._tools: list[Tool] = []
        self._names: set[str] = set()
        self._neighbours = Neighbours(exact)
        self._spelling = SpellingIndex()
        self.add(catalog)

    def __len__(self) -> int:
        return len(self._tools)

    def add(self, tools: Iterable[Tool], vectors: Vectors | None = None) -> None:
        """Index more tools, with their `vectors` if you have them. If one is refused, none is."""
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
        """Return the `k` tools that best fit `query`, with their scores, best first.

        The nearest in meaning are reranked by spelling, which makes `spelling_share` of a score.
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
        """For each row of `embed`'s result, the `k` tools of highest `similarity`."""
        _check(k)
        return [self._best(found, k) for found in self._neighbours.nearest(vectors, k)]

    def search_operations(self, query: str, k: int = 3) -> list[OperationMatch]:
        """The `k` operations that a verb or a request most likely asks for.

        Half of a score is for the request's verb, and half for the operation's best-fitting tool.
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
        index = Neighbours()
        index.add(embed([verb for _, verb in verbs], self._model))
        words = re.findall(r"\w+", query.lower())[:_OPENING_WORDS] or [query]
        if (opening := " ".join(words[:2])) in {verb for _, verb in verbs}:
            words[:2] = [opening]
        scores: dict[str, int] = {}
        for position, found in enumerate(index.nearest(embed(words, self._model), len(verbs))):
            for row, similarity in found:
                operation, score = verbs[row][0], similarity - position * _COST_OF_A_LATER_WORD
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
