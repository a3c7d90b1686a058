"""Search over tools and over operations. Scores are thousandths; ties go to the earlier name."""

from collections.abc import Iterable
from dataclasses import dataclass

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.embeddings import DEFAULT, Vectors, embed, tool_text
from workflowbench.tools.neighbours import Neighbours
from workflowbench.tools.operations import OPERATIONS
from workflowbench.tools.tool import Tool

__all__ = ["Match", "OperationMatch", "ToolIndex"]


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
    """A FAISS index of tools. Those registered in the catalog later come in through `add`."""

    def __init__(self, catalog: Iterable[Tool] = (), model: str = DEFAULT) -> None:
        self._model = model
        self._tools: list[Tool] = []
        self._names: set[str] = set()
        self._neighbours = Neighbours()
        self.add(catalog)

    def __len__(self) -> int:
        return len(self._tools)

    def add(self, tools: Iterable[Tool]) -> None:
        """Index more tools. If one is refused, none is added."""
        tools = list(tools)
        names: set[str] = set()
        for tool in tools:
            if tool.name in self._names or tool.name in names:
                raise WorkflowBenchError(f"the tool name {tool.name!r} is used twice")
            names.add(tool.name)
        if tools:
            self._neighbours.add(embed(map(tool_text, tools), self._model))
            self._tools += tools
            self._names |= names

    def search(self, query: str, k: int = 5) -> list[Match]:
        """The `k` tools that best fit a request, best first."""
        return self.search_vectors(self._embed_query(query), k)[0]

    def search_vectors(self, vectors: Vectors, k: int = 5) -> list[list[Match]]:
        """For each row of `embed`'s result, the `k` tools of highest `similarity`."""
        _check_count(k)
        return [
            _best([Match(self._tools[row], score) for row, score in found], k)
            for found in self._neighbours.nearest(vectors, k)
        ]

    def search_operations(self, query: str, k: int = 3) -> list[OperationMatch]:
        """The `k` operations that a verb or a request most likely asks for, best first."""
        _check_count(k)
        verbs = [(operation, verb) for operation in OPERATIONS for verb in OPERATIONS[operation]]
        index = Neighbours()
        index.add(embed([verb for _, verb in verbs], self._model))
        # A request opens with its verb, which the nouns after it would drown.
        self._embed_query(query)
        opening = embed([query.split()[0].lower()], self._model)
        scores: dict[str, int] = {}
        for row, score in index.nearest(opening, len(verbs))[0]:
            operation = verbs[row][0]
            scores[operation] = max(score, scores.get(operation, score))
        ranked = sorted(scores, key=lambda operation: (-scores[operation], operation))[:k]
        tools = sorted(self._tools, key=lambda tool: tool.name)
        return [
            OperationMatch(name, scores[name], tuple(t for t in tools if t.operation == name))
            for name in ranked
        ]

    def _embed_query(self, query: str) -> Vectors:
        if not query.strip():
            raise WorkflowBenchError("the query is empty")
        return embed([query], self._model)


def _best(matches: list[Match], k: int) -> list[Match]:
    return sorted(matches, key=lambda match: (-match.score, match.tool.name))[:k]


def _check_count(k: int) -> None:
    if k < 1:
        raise WorkflowBenchError(f"k must be at least 1, got {k}")
