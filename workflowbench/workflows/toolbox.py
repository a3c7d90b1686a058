"""Surrounding a route with the tools that an agent must tell it from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Any

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.retrieval.embeddings import Vectors, embed, quantise, similarity, tool_text
from workflowbench.tools.retrieval.index import ToolIndex
from workflowbench.tools.tool import Tool
from workflowbench.workflows.routes import Route, distractor_route_to, needless_stages
from workflowbench.workflows.task import LEVELS, Task, check_task

DEFAULT_TOOLBOX_SIZE = 19


class ToolboxBuilder:
    """Fills toolboxes from one catalog. A larger toolbox holds all that a smaller one does."""

    def __init__(self, catalog: Catalog, size: int = DEFAULT_TOOLBOX_SIZE) -> None:
        self._catalog = catalog
        self._size = size
        self._index = ToolIndex(catalog, use_faiss=False)  # so that `bench` need not load it
        self._vectors: dict[str, Vectors] = {}

    def build(
        self,
        route: Route,
        clauses: Sequence[str],
        difficulty: str,
        rng: Random,
        rewire: Callable[[list[Tool]], list[Tool]] | None = None,
        **fields: Any,
    ) -> Task:
        """Return the checked task of a route whose request asks for each of `clauses`.

        `fields` are the task's others. For a route with artifacts of its own, `rewire` turns the
        catalog's nearest tools into all that there are to choose from.
        """
        if len(route.tools) > self._size:
            raise WorkflowBenchError(
                f"a toolbox of {self._size} cannot hold a plan of {len(route.tools)} tools"
            )
        level, asked = LEVELS[difficulty], self.embed(clauses)
        request = quantise(asked.sum(axis=0, keepdims=True, dtype=np.float64))
        matches = self._index.search_vectors(request, max(80, self._size))[0]
        catalog, nearest = self._catalog, [match.tool for match in matches]
        if rewire:
            nearest = rewire(nearest)
            catalog = Catalog(nearest)
        shuffler = Random(rng.random())
        tools: dict[str, Tool] = {}
        for tool in _by_priority(catalog, route, nearest, level.look_alikes, rng):
            tools.setdefault(tool.name, tool)
            if len(tools) == self._size:
                break
        shuffled = shuffler.sample(list(tools.values()), len(tools))
        vectors = self.embed(map(tool_text, shuffled))
        task = Task(
            given=route.given,
            goals=route.goals,
            toolbox=tuple(shuffled),
            relevance=tuple(similarity(vectors, asked).max(axis=1).tolist()),
            likeness=tuple(map(tuple, similarity(vectors, vectors).tolist())),
            budget=level.budget(len(route.tools)),
            fault_rate=level.fault_rate,
            difficulty=difficulty,
            domain=route.tools[-1].domain,
            clauses=tuple(clauses),
            **fields,
        )
        check_task(task)
        return task

    def embed(self, texts: Iterable[str]) -> Vectors:
        """The texts' vectors, which are kept in memory."""
        texts = list(texts)
        if new := [text for text in texts if text not in self._vectors]:
            self._vectors.update(zip(new, embed(new), strict=True))
        return np.stack([self._vectors[text] for text in texts])


def _by_priority(
    catalog: Catalog, route: Route, nearest: list[Tool], look_alikes: int, rng: Random
) -> Iterator[Tool]:
    kinds = {*route.given, *(tool.gives for tool in route.tools)}
    distractors = [tool for tool in nearest if tool.gives not in kinds]
    decoys = _look_alikes(catalog, route.tools, rng)[:look_alikes]
    decoys += _distractor_route(route, distractors) + distractors[:1]
    yield from route.tools
    yield from _alternatives(catalog, route.tools, rng)[:1]
    yield from decoys
    # Decoys get alternatives as often as needed tools do, or having one would mark the route.
    yield from _alternatives(catalog, [*route.tools, *decoys], rng)
    for tool in distractors:
        family = [tool, *_look_alikes(catalog, [tool], rng)[: rng.randrange(2)]]
        yield from family
        yield from _alternatives(catalog, family, rng)
    yield from nearest


def _alternatives(catalog: Catalog, tools: Iterable[Tool], rng: Random) -> list[Tool]:
    found = [other for tool in tools for other in catalog.alternatives(tool.name)]
    return rng.sample(found, len(found))


def _look_alikes(catalog: Catalog, tools: Sequence[Tool], rng: Random) -> list[Tool]:
    """One tool of each rival capability: every stage's first rival before any second."""
    ranked = []
    for tool in tools:
        rivals: dict[str, list[Tool]] = {}
        for other in catalog.look_alikes(tool.name):
            rivals.setdefault(other.capability, []).append(other)
        for rank, group in enumerate(rng.sample(list(rivals.values()), len(rivals))):
            ranked.append((rank, rng.random(), rng.choice(group)))
    return [tool for *_, tool in sorted(ranked, key=lambda entry: entry[:2])]


def _distractor_route(route: Route, distractors: Sequence[Tool]) -> list[Tool]:
    """The way to a neighbouring goal: the nearest that leaves the route early enough."""
    side_routes = [
        distractor_route_to(goal, route.tools, route.given, distractors) for goal in distractors
    ]
    return max(
        filter(None, side_routes),
        key=lambda side_route: (
            min(3, len(needless_stages(route.tools, side_route))),
            -len(side_route),
        ),
        default=[],
    )
