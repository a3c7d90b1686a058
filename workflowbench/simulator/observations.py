"""The observations that an agent may ask for: their spaces, and the graph's encoder."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from workflowbench.simulator.kernel.codes import MAX_PLAN_STEPS, Outcome, action_count
from workflowbench.simulator.kernel.features import observation_size
from workflowbench.simulator.kernel.graph.encoding import encode_graphs
from workflowbench.simulator.kernel.graph.features import (
    EMBEDDING_SIZE,
    MAX_CLAUSES,
    STEP_FEATURES,
    SUMMARY_FEATURES,
    TOOL_FEATURES,
    TRACE_COLUMNS,
    route_type,
)
from workflowbench.simulator.kernel.layout import (
    FIRST_KIND,
    MAX_NEEDS,
    MAX_STEPS_AGO,
    NONE,
    TRACE_LENGTH,
    Array,
    capacity_for,
    index_type,
)
from workflowbench.simulator.tasks.graph_tables import GraphTables

OBSERVATIONS = ("flat", "graph")

Observation: TypeAlias = Any  # an array, or the graph's dict of arrays
# Calls a function with the start and the end of each range of rows, perhaps in threads.
InShards = Callable[[Callable[[int, int], None]], object]


def spaces_for(width: int, observation: str = "flat") -> tuple[spaces.Space[Any], Any]:
    """Return the observation space and the action space for a toolbox of `width` slots."""
    flat = spaces.Box(-1, 1, (observation_size(width),), np.float32)
    actions: Any = spaces.Discrete(action_count(width))
    if observation == "flat":
        return flat, actions
    parts = {
        name: spaces.Box(NONE, np.broadcast_to(highest, shape).astype(dtype), shape, dtype)
        for name, (shape, dtype, highest) in _graph_parts(width).items()
    }
    return spaces.Dict({"flat": flat, **parts}), actions


def _graph_parts(width: int) -> dict[str, tuple[tuple[int, ...], Any, Any]]:
    """The shape, type and highest value of each, in the order that `encode_graphs` takes them."""
    index, kinds = index_type(capacity_for(width)), FIRST_KIND + width - 1
    event = [MAX_STEPS_AGO, max(Outcome), width - 1, max(Outcome)]
    return {
        "tools": ((width, TOOL_FEATURES), np.float32, 1),
        "summary": ((SUMMARY_FEATURES,), np.float32, 1),
        "plan": ((MAX_PLAN_STEPS, STEP_FEATURES), np.int8, 1),
        "plan_tools": ((MAX_PLAN_STEPS,), index, width - 1),
        "plan_inputs": ((MAX_PLAN_STEPS, MAX_NEEDS, 2), index, kinds),
        "gives": ((width,), index, kinds),
        "needs": ((width, MAX_NEEDS), index, kinds),
        "trace": ((TRACE_LENGTH, TRACE_COLUMNS), index, event),
        "matches": ((width, MAX_CLAUSES), np.float16, 1),
        "tool_embeddings": ((width, EMBEDDING_SIZE), np.float16, 1),
        "clause_embeddings": ((MAX_CLAUSES, EMBEDDING_SIZE), np.float16, 1),
    }


class GraphEncoder:
    """Adds the rest of the graph to flat observations. Every array that it returns is new.

    `starts[task, condition]` is the place of a plan's first step among the tables' wirings.
    """

    def __init__(self, tables: GraphTables, starts: Array, width: int) -> None:
        self._starts = np.ascontiguousarray(starts, np.int32)
        self._tables, self._route_type = tuple(tables), route_type(capacity_for(width))
        self._parts = [
            (name, shape, math.prod(shape), dtype, np.uint16 if dtype is np.float16 else dtype)
            for name, (shape, dtype, _) in _graph_parts(width).items()
        ]

    def __deepcopy__(self, memo: object) -> "GraphEncoder":
        return self  # it never changes, and its tables are large

    def __call__(
        self,
        flat: Array,
        states: Array,
        episode_keys: Array,
        rows: Array,
        in_shards: InShards | None = None,
    ) -> dict[str, Array]:
        """Encode the listed `rows` of the agent states and keys. `flat` holds those rows alone."""
        count = len(rows)
        out = tuple(np.empty((count, size), written) for *_, size, _, written in self._parts)

        def encode(first: int, stop: int) -> None:
            routes = np.empty(1, self._route_type)
            episodes = (states, episode_keys, rows, self._starts)
            encode_graphs(self._tables, *episodes, routes, out, first, stop)  # type: ignore[arg-type]

        if in_shards:
            in_shards(encode)
        else:
            encode(0, count)
        return {"flat": flat} | {
            name: part.view(dtype).reshape(count, *shape)
            for part, (name, shape, _, dtype, _) in zip(out, self._parts, strict=True)
        }


def take_rows(observations: Observation, rows: Any) -> Observation:
    """Index a batch of either observation. `None` makes a batch of one observation."""
    if isinstance(observations, Mapping):
        return {name: part[rows] for name, part in observations.items()}
    return observations[rows]
