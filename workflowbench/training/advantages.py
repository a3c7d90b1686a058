"""Group-relative advantages, shared by every GRPO trainer.

Each function takes rewards of shape (groups, K). NaN marks a sample that could not be scored: it
stays out of its group's baseline and gets no advantage.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workflowbench.errors import WorkflowBenchError

Floats = NDArray[np.float64]

# Equal rewards summed in another order differ by rounding, which scaling would blow up to ±1.
_TIE_TOLERANCE = 1e-6


def group_advantages(rewards: ArrayLike, *, scale: bool = True) -> Floats:
    """Each reward less its group's mean and, with `scale`, over its group's standard deviation.

    A tied group gives exactly zero.
    """
    table = _as_table(rewards)
    centred = _centred(table)
    if not scale:
        return centred
    spread = np.sqrt((centred**2).sum(axis=1, keepdims=True) / _counts(table))
    return np.asarray(centred / np.where(spread > 0, spread, 1))


def tied_groups(rewards: ArrayLike) -> NDArray[np.bool_]:
    """Whether each group teaches nothing: its rewards are equal, or fewer than two are left."""
    table = _as_table(rewards)
    gap = np.fmax.reduce(table, axis=1) - np.fmin.reduce(table, axis=1)
    size = np.fmax.reduce(np.abs(table), axis=1)
    return np.asarray(~(gap > _TIE_TOLERANCE * np.fmax(size, 1)))


def workflow_aware_advantages(
    rewards: ArrayLike, tie_breaks: ArrayLike, *, alpha: float = 0.12, min_spread: float = 0.10
) -> Floats:
    """`group_advantages`, except that a tied group gets `alpha` times its centred `tie_breaks`.

    If the batch's advantages then have a standard deviation above zero and below `min_spread`,
    all are scaled up to it. That is one positive factor, so no order changes.
    """
    table, scores = _as_table(rewards), _as_table(tie_breaks)
    if scores.shape != table.shape:
        raise WorkflowBenchError(f"tie-breaks have shape {scores.shape}, rewards {table.shape}")
    kept = ~np.isnan(table)
    # Not divided by the group's spread: at K=2 that would leave ±1 whatever alpha is.
    breaks = alpha * _centred(np.where(kept, scores, np.nan))
    advantages = np.where(tied_groups(table)[:, None], breaks, group_advantages(table))
    spread = float(advantages[kept].std()) if kept.any() else 0.0
    return advantages * (min_spread / spread) if 0 < spread < min_spread else advantages


def _as_table(rewards: ArrayLike) -> Floats:
    table = np.asarray(rewards, dtype=np.float64)
    if table.ndim != 2 or table.shape[1] == 0:
        raise WorkflowBenchError(f"rewards must have shape (groups, K), not {table.shape}")
    if np.isinf(table).any():
        raise WorkflowBenchError("a reward is infinite; mark a lost sample with NaN")
    return table


def _counts(table: Floats) -> Floats:
    return np.asarray(np.maximum((~np.isnan(table)).sum(axis=1, keepdims=True), 1.0))


def _centred(table: Floats) -> Floats:
    mean = np.nansum(table, axis=1, keepdims=True) / _counts(table)
    return np.where(np.isnan(table) | tied_groups(table)[:, None], 0.0, table - mean)
