"""Means with 95% intervals that treat the task, not the episode, as the unit of chance.

The trials and conditions of one task rise and fall together, so an interval that counts episodes
as independent is several times too narrow. Tasks grown from one plan do so too, and count as one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from workflowbench.workflows.imported.sketch import plan_id

ALPHA = 0.05


@dataclass(frozen=True)
class Groups:
    """Rows sorted into groups, and within a group into clusters, which are independent draws."""

    keys: pd.DataFrame  # a row for each group
    cluster_of_row: np.ndarray
    group_of_cluster: np.ndarray
    task_of_row: np.ndarray
    group_of_task: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame, by: Sequence[str], *, fixed_tasks: bool = False) -> "Groups":
        """Group `rows` by these columns, with a cluster for each task or grown plan.

        With `fixed_tasks`, the tasks are all that matter rather than a sample, and a cluster is one
        trial of one task: the episodes that share their fault draws.
        """
        group = grouped(rows, by).ngroup().to_numpy()
        task, names = pd.factorize(rows["task"])
        member = np.empty(group.max(initial=-1) + 1, int)
        member[group] = np.arange(len(rows))
        keys = rows[list(by)].iloc[member].reset_index(drop=True)
        tasks = clusters = _nested(group, task)
        if fixed_tasks:
            trial, _ = _nested(task, rows["trial"].to_numpy(int))
            clusters = _nested(group, trial)
        elif (plan := _plans_of(names)).max(initial=-1) + 1 < len(names):
            clusters = _nested(group, plan[task])
        return cls(keys, *clusters, *tasks)

    def mean(self, column: pd.Series) -> pd.DataFrame:
        """The keys, with each group's `mean`, standard `error`, `tasks`, `clusters` and `episodes`.

        Rows without a value are left out. The error is the sandwich estimate. `below` and `above`
        are the most that one cluster pulls the mean either way.
        """
        values = column.to_numpy(float, na_value=np.nan)
        known = ~np.isnan(values)
        totals = np.bincount(self.cluster_of_row, np.nan_to_num(values))
        sizes = np.bincount(self.cluster_of_row, known)

        def by_group(of_clusters: np.ndarray) -> np.ndarray:
            return np.bincount(self.group_of_cluster, of_clusters)

        clusters, episodes = by_group(sizes > 0), by_group(sizes)
        tasks = np.bincount(self.group_of_task, np.bincount(self.task_of_row, known) > 0)
        below, above = np.zeros((2, len(self.keys)))
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = by_group(totals) / episodes
            # Rounded, so that equal clusters have no spread rather than a tiny one.
            residuals = (totals - sizes * mean[self.group_of_cluster]).round(9)
            error = np.sqrt(by_group(residuals**2) * clusters / (clusters - 1)) / episodes
            np.maximum.at(below, self.group_of_cluster, -residuals)
            np.maximum.at(above, self.group_of_cluster, residuals)
            pulls = {"below": below / episodes, "above": above / episodes}
        counts = {"tasks": tasks, "clusters": clusters, "episodes": episodes}
        whole = {name: count.astype(int) for name, count in counts.items()}
        return self.keys.assign(mean=mean, error=error, **pulls, **whole)


def rate(groups: Groups, column: pd.Series) -> pd.DataFrame:
    """The mean of a column that lies in 0..1, for each group, with at least Wilson's interval.

    The sample size in Wilson's formula is that of independent coin tosses with the same variance.
    """
    found = groups.mean(column)
    mean, variance = found["mean"], found["error"] ** 2
    # With no spread to measure, assume the worst: that each cluster is one toss.
    tosses = (mean * (1 - mean) / variance).where(variance > 0, found["clusters"])
    pull = t_quantile(found["clusters"] - 1) ** 2 / tosses
    centre = (mean + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    low, high = _student(found, floor=0)
    return _bounded(found, np.minimum(low, centre - reach), np.maximum(high, centre + reach), 0)


def difference(groups: Groups, column: pd.Series) -> pd.DataFrame:
    """The mean of a column of paired differences in -1..1, for each group, with its interval."""
    found = groups.mean(column)
    return _bounded(found, *_student(found, floor=-1), floor=-1)


def gap_is_noise(rows: pd.DataFrame, column: str, first: pd.Series, second: pd.Series) -> bool:
    """Whether chance may explain why the column's mean is higher in the rows `first` than `second`.

    The two sets of rows may share some of their tasks, or all.
    """
    task, names = pd.factorize(rows["task"])
    cluster, values = _plans_of(names)[task], rows[column].to_numpy(float)
    gap, pulls = 0.0, np.zeros(cluster.max() + 1)
    for sign, chosen in ((1, first), (-1, second)):
        own = chosen.to_numpy(bool) & ~np.isnan(values)
        mean = values[own].mean()
        gap += sign * mean
        pulls += sign * np.bincount(cluster[own], values[own] - mean, len(pulls)) / own.sum()
    count = len(np.unique(cluster[(first | second).to_numpy(bool)]))
    if count < 2:
        return True
    return bool(gap <= t_quantile(count - 1) * np.sqrt((pulls**2).sum() * count / (count - 1)))


def _student(found: pd.DataFrame, floor: int) -> tuple[pd.Series, pd.Series]:
    """Student's interval, widened for outlying clusters that the sample holds too few of.

    Where a few whole tasks make the mean, a sample short of them understates the mean and its
    error at once. So, as in the plus-four interval of a proportion, each side's variance counts two
    more clusters like its farthest. And each side leaves room for a kind that was missed entirely.
    """
    mean, variance = found["mean"], found["error"] ** 2
    bar, unseen = t_quantile(found["clusters"] - 1), unseen_share(found["clusters"])
    down, up = (bar * np.sqrt(variance + 2 * found[side] ** 2) for side in ("below", "above"))
    return (
        mean - np.maximum(down, unseen * (mean - floor)),
        mean + np.maximum(up, unseen * (1 - mean)),
    )


def over_seeds(scores: pd.DataFrame) -> tuple[float, float, float]:
    """The mean of a seeds × tasks table of rates, and an interval for a new seed on new tasks.

    Seeds and tasks are crossed random effects. The degrees of freedom are the harmonic mean of
    theirs, weighted by variance: with three seeds, Satterthwaite's cover only 92%.
    """
    each = scores.to_numpy(float).mean(axis=1, keepdims=True)
    # A plan's tasks become one column, in such a way that each seed keeps its mean.
    residuals = (scores - each).T.groupby(_plans_of(scores.columns)).sum().T.to_numpy(float)
    seeds, tasks = residuals.shape
    table = each + residuals * tasks / scores.shape[1]
    mean = float(each.mean())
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


def _nested(outer: np.ndarray, inner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct pairs of codes. Returns each row's number, and each pair's outer code."""
    size = inner.max(initial=0) + 1
    numbers, pairs = pd.factorize(outer * size + inner)
    return numbers, pairs // size


def _plans_of(tasks: pd.Index) -> np.ndarray:
    plans: np.ndarray = pd.factorize(np.array([plan_id(str(task)) for task in tasks], object))[0]
    return plans


def _bounded(found: pd.DataFrame, low: pd.Series, high: pd.Series, floor: int) -> pd.DataFrame:
    """One cluster says nothing about the others, so its interval is the whole range."""
    return found.assign(
        low=np.minimum(low.fillna(floor).clip(lower=floor), found["mean"]),
        high=np.maximum(high.fillna(1).clip(upper=1), found["mean"]),
    )
