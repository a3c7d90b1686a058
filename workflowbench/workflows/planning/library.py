"""A catalog prepared for planning, and one request's view of it."""

import functools
import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.retrieval.embeddings import embed, similarity, tool_text
from workflowbench.tools.retrieval.index import ToolIndex
from workflowbench.workflows.planning.request import PlanRequest

CANDIDATES = 24
PAGES = 4


class Library:
    """Tools are known by their place in `tools`."""

    def __init__(self, catalog: Catalog) -> None:
        if not len(catalog):
            raise WorkflowBenchError("the catalog holds no tool")
        self.catalog, self.tools = catalog, list(catalog)
        self.rows = {tool.name: row for row, tool in enumerate(self.tools)}
        self.vectors = embed(map(tool_text, self.tools))
        self._index = ToolIndex()
        self._index.add(self.tools, self.vectors)
        self._found: dict[str, list[int]] = {}

    def __deepcopy__(self, memo: object) -> "Library":
        return self  # it never changes

    def __reduce__(self) -> tuple[type["Library"], tuple[Catalog]]:
        return Library, (self.catalog,)

    def search(self, query: str, page: int = 0) -> list[int]:
        """What FAISS finds for the words, best first. One tool stands for its alternatives."""
        if query not in self._found:
            best: dict[str, int] = {}
            for match in self._index.search_vectors(embed([query]), 3 * PAGES * CANDIDATES)[0]:
                best.setdefault(match.tool.capability, self.rows[match.tool.name])
            self._found[query] = list(best.values())[: PAGES * CANDIDATES]
        found = self._found[query]
        return found[page * CANDIDATES : (page + 1) * CANDIDATES] or found[:CANDIDATES]

    def search_each(self, queries: Iterable[str], count: int = CANDIDATES) -> list[int]:
        """Every query's best, then every query's second best, and so on."""
        best: dict[str, int] = {}
        for rank in itertools.zip_longest(*map(self.search, queries)):
            for row in rank:
                if row is not None:
                    best.setdefault(self.tools[row].capability, row)
        return list(best.values())[:count]

    def runnable_from(self, given: Iterable[str]) -> NDArray[np.bool_]:
        """For each tool, whether some chain of tools can feed it from these artifacts."""
        held, waiting = set(given), list(given)
        runnable = np.zeros(len(self.tools), bool)
        ready = [tool for tool in self.tools if not tool.needs]
        while ready or waiting:
            for tool in ready:
                runnable[self.rows[tool.name]] = True
                if tool.gives not in held:
                    held.add(tool.gives)
                    waiting.append(tool.gives)
            users = self.catalog.consumers(waiting.pop()) if waiting else ()
            ready = [tool for tool in users if held.issuperset(tool.needs)]
        return runnable


class ScoredRequest:
    """`fit[tool, clause]` is the cosine of the clause with the tool or its best alternative."""

    def __init__(self, library: Library, request: PlanRequest) -> None:
        self.library, self.request = library, request
        own = similarity(library.vectors, embed(request.clauses)).astype(np.float32) / 1000
        _, groups = np.unique([tool.capability for tool in library.tools], return_inverse=True)
        shared = np.full_like(own, -1)
        np.maximum.at(shared, groups, own)
        self.fit = shared[groups]
        self.runnable = library.runnable_from(request.given)
        self.first_found = library.search_each(request.clauses)

    def __deepcopy__(self, memo: object) -> "ScoredRequest":
        return self


@functools.cache
def builtin_library() -> Library:
    return Library(builtin_catalog())
