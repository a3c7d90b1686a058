"""Plans grown from a catalog's needs and outputs.

Most artifacts name one thing: every tool that needs `base` needs the same base. One that lies on a
cycle, like `text` in a tool from text to text, is a type: each need of it is fed separately.
"""

import graphlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from random import Random

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from workflowbench.tools.catalog import Catalog
from workflowbench.tools.tool import Tool
from workflowbench.workflows.imported.sketch import (
    Given,
    Sketch,
    SketchedCall,
    Source,
    feeders,
    grown_id,
    reordered,
    task_type_of,
    values_for,
)
from workflowbench.workflows.routes import signature, split_of
from workflowbench.workflows.task import DIFFICULTIES, STAGES, TASK_TYPES

# With fewer distinct plans than this, a fifth of them would be too few to test on.
FEWEST_PLANS_TO_SPLIT = 500

_DRAWS_BEFORE_GIVING_UP = 1000
_CHANCE_OF_A_SECOND_GOAL = 0.4

Plan = tuple[SketchedCall, ...]
Port = tuple[int, int]  # a tool's place among those chosen, and one of its needs


class Grower:
    """Draws distinct plans. The same catalog gives the same ones, in the same order."""

    def __init__(self, catalog: Catalog, most_stages: int) -> None:
        self._most_stages = most_stages
        self._catalog = catalog
        self._tools = list(catalog)
        self._types = _types(catalog)
        plans = itertools.chain.from_iterable(self._plans(kind, None) for kind in TASK_TYPES)
        found = len(list(itertools.islice(plans, FEWEST_PLANS_TO_SPLIT)))
        self.is_split = found == FEWEST_PLANS_TO_SPLIT

    def sketches(self, split: str, task_type: str, count: int) -> list[Sketch]:
        """Up to `count` tasks. When plans run short, each is used once at each difficulty."""
        plans = list(
            itertools.islice(self._plans(task_type, split if self.is_split else None), count)
        )
        sketches = []
        for lap, (number, plan) in itertools.product(range(len(DIFFICULTIES)), enumerate(plans)):
            difficulty = DIFFICULTIES[(1 + lap + number) % len(DIFFICULTIES)]
            task_id = grown_id(split, task_type, difficulty, number)
            sketches.append(Sketch(task_id, _with_arguments(plan, Random(task_id)), difficulty))
            if len(sketches) == count:
                break
        return sketches

    def _plans(self, task_type: str, split: str | None) -> Iterator[Plan]:
        rng = Random(task_type)
        fewest, most = STAGES[task_type]["easy"][0], STAGES[task_type]["hard"][1]
        seen: set[str] = set()
        misses = 0
        while misses < _DRAWS_BEFORE_GIVING_UP:
            misses += 1
            plan = self._grow(rng.randint(fewest, most), rng)
            tools = [call.tool for call in plan]
            is_new = 0 < len(plan) <= self._most_stages and signature(tools) not in seen
            if is_new and task_type_of(plan) == task_type and split in (None, split_of(tools)):
                seen.add(signature(tools))
                misses = 0
                yield plan

    def _grow(self, stages: int, rng: Random) -> Plan:
        """Chain backwards from a goal, sometimes branching to a second. Empty at a dead end."""
        tools = [rng.choice(self._tools)]
        fed: dict[Port, int] = {}
        branches = stages > 3 and rng.random() < _CHANCE_OF_A_SECOND_GOAL
        branch_at = rng.randrange(3, stages) if branches else None
        while len(tools) < stages:
            if len(tools) == branch_at:
                source = rng.randrange(1, len(tools))
                kind = tools[source].gives
                tool = self._another(self._catalog.consumers(kind), tools, rng)
                if tool:
                    fed[len(tools), tool.needs.index(kind)] = source
            else:
                unmet = self._unmet(tools, fed)
                port = rng.choice(list(unmet)) if unmet else None
                tool = port and self._another(self._catalog.givers(unmet[port]), tools, rng)
                if port and tool:
                    fed[port] = len(tools)
            if not tool:
                return ()
            tools.append(tool)
        return self._calls(tools, fed)

    def _unmet(self, tools: list[Tool], fed: Mapping[Port, int]) -> dict[Port, str]:
        things = {tool.gives for tool in tools} - self._types
        return {
            (at, place): need
            for at, tool in enumerate(tools)
            for place, need in enumerate(tool.needs)
            if (at, place) not in fed and need not in things and self._catalog.givers(need)
        }

    def _another(self, options: tuple[Tool, ...], tools: list[Tool], rng: Random) -> Tool | None:
        used = {tool.capability for tool in tools}
        things = {tool.gives for tool in tools} - self._types
        fresh = [t for t in options if t.capability not in used and t.gives not in things]
        return rng.choice(fresh) if fresh else None

    def _calls(self, tools: list[Tool], fed: Mapping[Port, int]) -> Plan:
        makers = {tool.gives: at for at, tool in enumerate(tools)}
        numbers = itertools.count()
        calls = []
        for at, tool in enumerate(tools):
            sources: list[Source] = []
            for place, need in enumerate(tool.needs):
                if need in self._types:
                    sources.append(fed.get((at, place), Given(need, next(numbers))))
                else:
                    sources.append(makers.get(need, Given(need)))
            calls.append(SketchedCall(tool, tuple(sources)))
        return reordered(calls, list(graphlib.TopologicalSorter(feeders(calls)).static_order()))


def _types(catalog: Catalog) -> set[str]:
    """The artifacts that lie on a cycle, or that one tool needs two of."""
    types = {n for t in catalog for n in t.needs if n == t.gives or t.needs.count(n) > 1}
    numbers: dict[str, int] = defaultdict(lambda: len(numbers))
    edges = [(numbers[need], numbers[tool.gives]) for tool in catalog for need in tool.needs]
    if edges:
        graph = coo_array((np.ones(len(edges)), np.transpose(edges)), shape=[len(numbers)] * 2)
        labels = connected_components(graph, connection="strong")[1]
        sizes = np.bincount(labels)
        types |= {name for name, number in numbers.items() if sizes[labels[number]] > 1}
    return types


def _with_arguments(plan: Plan, rng: Random) -> Plan:
    """Parameters of one name and type get one value, as the request states each once."""
    values: dict[tuple[str, str], object] = {}
    return tuple(
        replace(
            call,
            arguments={
                p.name: values.setdefault((p.name, p.type), rng.choice(values_for(p)))
                for p in call.tool.parameters
                if p.required
            },
        )
        for call in plan
    )
