"""What a planner starts from: a prepared catalog, and how well its tools fit a request."""

import functools
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError
from workflowbench.planning.matcher import Floats, Matcher, cosines, parameter_text
from workflowbench.planning.request import PlanRequest
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.loading import builtin_catalog
from workflowbench.tools.retrieval.embeddings import Vectors, embed, tool_text
from workflowbench.tools.retrieval.index import ToolIndex
from workflowbench.tools.tool import Parameter, Tool, in_words

CANDIDATES = 24
PAGES = 4

# Of a clause's three views, for a tool that the matcher was trained on and for another.
_SHARES = ((0.15, 0.2, 0.65), (0.25, 0.35, 0.4))
_NAMED = 0.15  # what a clause that has every word of such another tool's name adds to their cosine


def _stems(text: str) -> set[str]:
    return {word.rstrip("s")[:5] for word in in_words(text).split() if len(word) > 2}


class Library:
    """Tools are known by their place in `tools`.

    Texts are compared by the `matcher`, or without one by the embedding model as it comes.
    """

    def __init__(self, catalog: Catalog, matcher: Matcher | None = None) -> None:
        if not len(catalog):
            raise WorkflowBenchError("the catalog holds no tool")
        self.catalog, self.tools, self.matcher = catalog, list(catalog), matcher
        self.rows = {tool.name: row for row, tool in enumerate(self.tools)}
        self.embed = embed if matcher is None else matcher.embed
        self._found: dict[str, list[int]] = {}
        self._kin = {matcher: self}

    def __deepcopy__(self, memo: object) -> "Library":
        return self  # it never changes

    def __reduce__(self) -> tuple[Any, ...]:
        return Library, (self.catalog, self.matcher)

    def under(self, matcher: Matcher | None) -> "Library":
        """The same tools, compared by this matcher."""
        if matcher not in self._kin:
            self._kin[matcher] = Library(self.catalog, matcher)
            self._kin[matcher]._kin = self._kin
        return self._kin[matcher]

    @functools.cached_property
    def vectors(self) -> Vectors:
        return self.embed(map(tool_text, self.tools))

    def parameters_of(self, tool: Tool) -> list[Parameter]:
        """With those that a need stands in for, or a value meant for one would go elsewhere."""
        signature = self.catalog.signatures.get(tool.name)
        inputs = (*(signature.inputs if signature else ()), *tool.parameters)
        return list({each.name: each for each in inputs}.values())

    @functools.cached_property
    def parameters(self) -> tuple[Vectors, list[list[int]]]:
        """The vectors of the parameters' texts, and each tool's rows among them."""
        texts: dict[str, int] = {}
        rows = [
            [
                texts.setdefault(parameter_text(each), len(texts))
                for each in self.parameters_of(tool)
            ]
            for tool in self.tools
        ]
        return self.embed(texts), rows

    @functools.cached_property
    def is_known(self) -> list[bool]:
        """For each tool, whether the matcher was trained on it."""
        return [self.matcher is not None and self.matcher.knows(tool_text(t)) for t in self.tools]

    @functools.cached_property
    def names(self) -> list[set[str]]:
        return [_stems(tool.name) or {""} for tool in self.tools]

    @functools.cached_property
    def capabilities(self) -> NDArray[np.intp]:
        """For each tool, a number that its alternatives share."""
        return np.unique([tool.capability for tool in self.tools], return_inverse=True)[1]

    @functools.cached_property
    def _index(self) -> ToolIndex:
        index = ToolIndex()
        index.add(self.tools, self.vectors)
        return index

    def search(self, query: str, page: int = 0) -> list[int]:
        """What FAISS finds for the words, best first. One tool stands for its alternatives."""
        if query not in self._found:
            best: dict[str, int] = {}
            for match in self._index.search_vectors(self.embed([query]), 3 * PAGES * CANDIDATES)[0]:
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
        self._kin = {library.matcher: self}

    def under(self, matcher: Matcher | None) -> "ScoredRequest":
        """The same request, scored by this matcher."""
        if matcher not in self._kin:
            self._kin[matcher] = ScoredRequest(self.library.under(matcher), self.request)
            self._kin[matcher]._kin = self._kin
        return self._kin[matcher]

    @functools.cached_property
    def views(self) -> list[Floats]:
        """Each tool's cosine with each clause: by the adapter and, for free text, by its words
        apart and in their context.
        """
        library, request = self.library, self.request
        vectors = [library.embed(request.clauses)]
        if library.matcher is not None and request.spans:
            in_context = np.stack([span.vector for span in request.spans])
            vectors += [library.matcher.apart(request.clauses), in_context]
        return [cosines(library.vectors, each) for each in vectors]

    @functools.cached_property
    def own_fit(self) -> Floats:
        """As `fit`, for each tool by itself."""
        if len(self.views) == 1:
            return self.views[0]
        shares = np.where(np.array(self.library.is_known)[:, None], *_SHARES).astype(np.float32)
        said = [_stems(clause) for clause in self.request.clauses]
        named = [[len(name & own) / len(name) for own in said] for name in self.library.names]
        bonus = _NAMED * np.square(named) * ~np.array(self.library.is_known)[:, None]
        return np.asarray(np.einsum("tv,vtc->tc", shares, self.views) + bonus, np.float32)

    @functools.cached_property
    def fit(self) -> Floats:
        shared = np.full_like(self.own_fit, -1)
        np.maximum.at(shared, self.library.capabilities, self.own_fit)
        return shared[self.library.capabilities]

    @functools.cached_property
    def runnable(self) -> NDArray[np.bool_]:
        return self.library.runnable_from(self.request.given)

    @functools.cached_property
    def first_found(self) -> list[int]:
        return self.library.search_each(self.request.clauses)

    def __deepcopy__(self, memo: object) -> "ScoredRequest":
        return self


@functools.cache
def builtin_library() -> Library:
    return Library(builtin_catalog())
