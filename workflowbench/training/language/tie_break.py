"""A batch's advantages, with ties broken by what the programs are and did."""

from collections.abc import Sequence

import numpy as np

from workflowbench.training.advantages import Floats, group_advantages, workflow_aware_advantages
from workflowbench.training.language.config import TieBreak
from workflowbench.training.language.likeness import canonical, distances
from workflowbench.training.language.task import Graded


def rewards_of(batch: Sequence[Graded], group_size: int) -> Floats:
    rewards = [np.nan if graded.reward is None else graded.reward for graded in batch]
    return np.array(rewards, dtype=np.float64).reshape(-1, group_size)


def batch_advantages(
    batch: Sequence[Graded], group_size: int, tie_break: TieBreak | None
) -> Floats:
    """One advantage a sample; a group's samples are neighbours. No `tie_break` is plain GRPO."""
    rewards = rewards_of(batch, group_size)
    if tie_break is None:
        return group_advantages(rewards).ravel()
    scores = np.full(len(batch), np.nan)
    kept = np.flatnonzero(~np.isnan(rewards))
    if kept.size:
        scores[kept] = _scores([batch[int(i)] for i in kept], kept // group_size, tie_break)
    return workflow_aware_advantages(
        rewards,
        scores.reshape(rewards.shape),
        alpha=tie_break.alpha,
        min_spread=tie_break.min_spread,
    ).ravel()


def _scores(batch: Sequence[Graded], groups: np.ndarray, weights: TieBreak) -> Floats:
    diversity = distances([graded.program for graded in batch]).sum(axis=1)
    execution = np.array([graded.execution for graded in batch])
    tokens = np.array([graded.usage.tokens for graded in batch])
    kinds = np.array([len(set(graded.operators)) for graded in batch])
    scores = (
        weights.diversity * diversity / max(len(batch) - 1, 1)
        + weights.revision * np.array([graded.revision_gain for graded in batch])
        + weights.execution * execution
        # Failing early is not thrift.
        + weights.efficiency * execution * (1 - tokens / max(tokens.max(), 1))
        + weights.variety * kinds / max(kinds.max(), 1)
    )
    # Copies of one program differ only by the executor's luck, which the policy cannot learn.
    forms = np.array([canonical(graded.program) for graded in batch], dtype=object)
    copies = (forms[:, None] == forms) & (groups[:, None] == groups)
    return np.array([scores[row].mean() for row in copies])
