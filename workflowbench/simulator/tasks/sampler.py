"""Which episodes an environment samples, and how often."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.tasks.packed_tasks import PackedTasks
from workflowbench.workflows.flaw_registry import CLEAN, NO_PLAN, Condition

_CONTROL_SHARES = {CLEAN: 0.3, NO_PLAN: 0.1}
_FLAWED_SHARE = 0.6

Weights = Mapping[str, float] | None


class EpisodeSampler(NamedTuple):
    """A group is drawn by `cumulative`. It has a condition, and the first `counts` of its tasks."""

    cumulative: Array
    conditions: Array
    counts: Array
    tasks: Array


def condition_weights(conditions: Sequence[Condition]) -> list[float]:
    """Return how often each is sampled: 30% clean, 10% with no plan, and 60% among the flaws."""
    share = _FLAWED_SHARE / max(1, sum(each.severity is not None for each in conditions))
    return [_CONTROL_SHARES.get(name, share) for name, _ in conditions]


@dataclass(frozen=True, eq=False)
class EpisodePool:
    """The episodes that an environment's arguments allow: `playable[task, condition]`."""

    packed: PackedTasks
    playable: Array

    @classmethod
    def of(
        cls, packed: PackedTasks, chosen: Array, conditions: Sequence[Condition]
    ) -> "EpisodePool":
        """Take the `chosen` tasks under those of `conditions` that apply to them."""
        asked = np.array([condition in conditions for condition in packed.conditions])
        playable = packed.applies() & chosen[:, None] & asked
        if not playable.any():
            names = ", ".join(dict.fromkeys(condition.name for condition in conditions))
            raise WorkflowBenchError(f"no task of this type and difficulty fits: {names}")
        return cls(packed, playable)

    def sampler(
        self, flaw: Weights = None, severity: Weights = None, difficulty: Weights = None
    ) -> EpisodeSampler:
        """Draw a flaw, then a severity and a difficulty that it fits, and then any such task."""
        conditions, levels = self.packed.conditions, self.packed.labels["difficulty"]
        offered = [conditions[column] for column in np.flatnonzero(self.playable.any(axis=0))]
        _check_weights("flaw", flaw, (each.name for each in offered))
        _check_weights("severity", severity, (each.severity for each in offered if each.severity))
        _check_weights("difficulty", difficulty, levels[self.playable.any(axis=1)].tolist())
        # Each condition has a group of tasks for each difficulty, or one of them all.
        members = self.playable.T[:, None, :]
        if difficulty is not None:
            members = members & (levels == np.array(list(difficulty))[:, None])
        counts = members.sum(axis=2)
        shares = (counts > 0) * np.array([1.0] if difficulty is None else [*difficulty.values()])
        fits = np.flatnonzero(shares.any(axis=1))
        weights = np.zeros(shares.shape)
        weights[fits] = shares[fits] / shares[fits].sum(axis=1, keepdims=True)
        weights[fits] *= _reweighted([conditions[at] for at in fits], flaw, severity)[:, None]
        if not weights.any():
            raise WorkflowBenchError("no episode has a weight above 0: these do not fit together")
        cumulative = np.cumsum(weights)
        tasks = np.argsort(~members.reshape(-1, len(levels)), axis=1, kind="stable")
        return EpisodeSampler(
            cumulative / cumulative[-1],
            np.repeat(np.arange(len(conditions)), counts.shape[1]),
            counts.ravel(),
            tasks.astype(np.int32, order="C"),
        )


def _reweighted(conditions: Sequence[Condition], flaw: Weights, severity: Weights) -> Array:
    weights = np.array(condition_weights(conditions), float)
    if flaw is None and severity is None:
        return weights
    names = np.array([each.name for each in conditions])
    parts = np.array(
        [severity.get(level, 0) if severity and level else 1 for _, level in conditions], float
    )
    for name in dict.fromkeys(names.tolist()):
        own = names == name
        whole = weights[own].sum() if flaw is None else flaw.get(name, 0)
        weights[own] = whole * (parts[own] / (parts[own].sum() or 1))
    return weights


def _check_weights(what: str, weights: Weights, offered: Iterable[str]) -> None:
    if weights is None:
        return
    if not isinstance(weights, Mapping):
        raise WorkflowBenchError(f"{what} must map names to weights, got {weights!r:.60}")
    choices = dict.fromkeys(offered)
    for name, weight in weights.items():
        try:
            check_choice(what, name, choices)
        except WorkflowBenchError as error:
            raise WorkflowBenchError(
                f"{error}. Weights choose among what the environment was made with (`env_options`)"
            ) from error
        if not isinstance(weight, numbers.Real) or not 0 <= float(weight) < math.inf:
            raise WorkflowBenchError(f"the weight of {name} must be 0 or more, got {weight!r:.60}")
    if not 0 < sum(weights.values()) < math.inf:
        raise WorkflowBenchError(f"the weights of {what} must have a finite sum above 0")
