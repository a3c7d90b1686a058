"""Which episodes an environment samples, and how often."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.tasks.packed_tasks import PackedTasks
from workflowbench.workflows.flaw_registry import CLEAN, NO_PLAN, Condition

_CONTROL_SHARES = {CLEAN: 0.3, NO_PLAN: 0.1}
_FLAWED_SHARE = 0.6


class EpisodeSampler(NamedTuple):
    """A condition is drawn by `cumulative`, then one of the first `counts` of its `tasks`."""

    cumulative: Array
    counts: Array
    tasks: Array


def condition_weights(conditions: Sequence[Condition]) -> list[float]:
    """Return how often each is sampled: 30% clean, 10% with no plan, and 60% among the flaws."""
    share = _FLAWED_SHARE / max(1, sum(each.severity is not None for each in conditions))
    return [_CONTROL_SHARES.get(name, share) for name, _ in conditions]


def build_sampler(
    packed: PackedTasks, chosen: Array, conditions: Sequence[Condition]
) -> EpisodeSampler:
    """Sample the `chosen` tasks under those of `conditions` that apply to any."""
    asked = np.array([condition in conditions for condition in packed.conditions])
    playable = packed.applies() & chosen[:, None] & asked
    counts = playable.sum(axis=0)
    if not counts.any():
        names = ", ".join(dict.fromkeys(condition.name for condition in conditions))
        raise WorkflowBenchError(f"no task of this type and difficulty fits: {names}")
    weights = np.zeros(len(counts))
    weights[counts > 0] = condition_weights([*itertools.compress(packed.conditions, counts)])
    cumulative = np.cumsum(weights)
    tasks = np.argsort(~playable.T, axis=1, kind="stable").astype(np.int32, order="C")
    return EpisodeSampler(cumulative / cumulative[-1], counts, tasks)
