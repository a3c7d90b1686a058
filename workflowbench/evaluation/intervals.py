"""Means with 95% intervals that treat the task, not the episode, as the unit of chance.

The trials and conditions of one task rise and fall together, so an interval that counts episodes
as independent is several times too narrow.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

ALPHA = 0.05


@dataclass(frozen=True)
class Groups:
    """Rows sorted into groups, and within a group into clusters: one for each task."""

    keys: pd.DataFrame  # a row for each group
    cluster_of_row: np.ndarray
    group_of_cluster: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame, by: Sequence[str]) -> "Groups":
        group = grouped(rows, by).ngroup().to_numpy()
        task, tasks = pd.factorize(rows["task"])
        cluster, clusters = pd.factorize(group * len(tasks) + task)
        member = np.empty(group.max(initial=-1) + 1, int)
        member[group] = np.arange(len(rows))
        keys = rows[list(by)].iloc[member].reset_index(drop=True)
        return cls(keys, cluster, clusters // max(len(tasks), 1))

    def mean(self, column: pd.Series) -> pd.DataFrame:
        """The keys, with each group's `mean`, standard `error`, `tasks` and `episodes`.

        Rows without a value are left out. The error is the sandwich estimate.
        """
        values = column.to_numpy(float, na_value=np.nan)
        totals = np.bincount(self.cluster_of_row, np.nan_to_num(values))
        sizes = np.bincount(self.cluster_of_row, ~np.isnan(values))

        def by_group(of_clusters: np.ndarray) -> np.ndarray:
            return np.bincount(self.group_of_cluster, of_clusters)

        tasks, episodes = by_group(sizes > 0), by_group(sizes)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = by_group(totals) / episodes
            # Rounded, so that equal tasks have no spread rather than a tiny one.
            squares = by_group((totals - sizes * mean[self.group_of_cluster]).round(9) ** 2)
            error = np.sqrt(squares * tasks / (tasks - 1)) / episodes
        counts = {"tasks": tasks.astype(int), "episodes": episodes.astype(int)}
        return self.keys.assign(mean=mean, error=error, **counts)


def rate(groups: Groups, column: pd.Series) -> pd.DataFrame:
    """The mean of a column that lies in 0..1, for each group, with Wilson's interval.

    The sample size in Wilson's formula is that of independent coin tosses with the same variance.
    """
    found = groups.mean(column)
    mean, variance = found["mean"], found["error"] ** 2
    # With no spread to measure, assume the worst: that each task is one toss.
    tosses = (mean * (1 - mean) / variance).where(variance > 0, found["tasks"])
    pull = t_quantile(found["tasks"] - 1) ** 2 / tosses
    centre = (mean + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return _bounded(found, centre - reach, centre + reach, floor=0)


def difference(groups: Groups, column: pd.Series) -> pd.DataFrame:
    """The mean of a column of paired differences in -1..1, with Student's interval."""
    found = groups.mean(column)
    reach = t_quantile(found["tasks"] - 1) * found["error"]
    reach = reach.where(found["error"] != 0, unseen_share(found["tasks"]))
    return _bounded(found, found["mean"] - reach, found["mean"] + reach, floor=-1)


def over_seeds(scores: pd.DataFrame) -> tuple[float, float, float]:
    """The mean of a seeds × tasks table of rates, and an interval for a new seed on new tasks.

    Seeds and tasks are crossed random effects. The degrees of freedom are the harmonic mean of
    theirs, weighted by variance: with three seeds, Satterthwaite's cover only 92%.
    """
    table = scores.to_numpy(float)
    seeds, tasks = table.shape
    mean = float(table.mean())
    if seeds < 2 or tasks < 2:
        return mean, 0.0, 1.0
    by_seed, by_task = table.mean(axis=1), table.mean(axis=0)
    noise = ((table - by_seed[:, None] - by_task + mean) ** 2).sum() / ((seeds - 1) * (tasks - 1))
    from_tasks = by_task.var(ddof=1) / tasks
    # The noise is in the spread of both margins, and must count only once.
    from_seeds = max(by_seed.var(ddof=1) / seeds - noise / (seeds * tasks), 0)
    variance = from_seeds + from_tasks
    if variance < 1e-18:
        reach = unseen_share(tasks)
    else:
        freedom = variance / (from_seeds / (seeds - 1) + from_tasks / (tasks - 1))
        reach = t_quantile(freedom) * np.sqrt(variance)
    return mean, max(mean - float(reach), 0.0), min(mean + float(reach), 1.0)


def t_quantile(freedom: pd.Series, level: float = 1 - ALPHA / 2) -> pd.Series:
    return stdtrit(freedom, level)


def unseen_share(tasks: pd.Series) -> pd.Series:
    """The largest share of tasks that a sample of this size could well have missed altogether."""
    return 1 - ALPHA ** (1 / tasks)


def grouped(rows: pd.DataFrame, by: Sequence[str]) -> pd.api.typing.DataFrameGroupBy:
    """Group without inventing empty groups, or losing those with a null key (the controls)."""
    return rows.groupby(list(by), observed=True, dropna=False)


def _bounded(found: pd.DataFrame, low: pd.Series, high: pd.Series, floor: int) -> pd.DataFrame:
    """One task says nothing about the others, so its interval is the whole range."""
    return found.assign(
        low=np.minimum(low.fillna(floor).clip(lower=floor), found["mean"]),
        high=np.maximum(high.fillna(1).clip(upper=1), found["mean"]),
    )
