"""Where an agent's lost episodes come from: their causes, and the parts of its loss."""

import numpy as np
import pandas as pd

from workflowbench.evaluation.analysis import intervals
from workflowbench.evaluation.analysis.intervals import Groups, grouped
from workflowbench.evaluation.analysis.scores import FLAWED
from workflowbench.workflows.flaw_registry import CLEAN

UNKNOWN = "unknown"  # the cause of an episode that was stored without one, and no longer replays
PARTS = ("flaw", "faults", "neither")

_KEYS = ["suite", "sweep", "agent", "plan"]


def cause_shares(results: pd.DataFrame) -> pd.DataFrame:
    """Return the `share` of scored episodes that each `cause` lost, by agent and kind of plan.

    An agent's shares add up to one less its success.
    """
    scored = results.loc[results["success"].notna(), [*_KEYS, "task", "success", "cause"]]
    causes = named_causes(scored)
    groups = Groups.of(scored, _KEYS)
    tables = []
    for cause in causes.dropna().unique():
        found = intervals.rate(groups, causes == cause)
        found = found.assign(cause=cause, lost=(found["mean"] * found["episodes"]).round())
        tables.append(found[found["lost"] > 0])
    names = {"mean": "share", "low": "share_low", "high": "share_high"}
    columns = [*_KEYS, "cause", "lost", *names.values(), "tasks"]
    if not tables:
        return pd.DataFrame(columns=columns)
    table = pd.concat(tables).rename(columns=names).astype({"lost": int})[columns]
    order = [True] * len(_KEYS)
    return table.sort_values([*_KEYS, "lost"], ascending=[*order, False], ignore_index=True)


def named_causes(results: pd.DataFrame) -> pd.Series:
    """Return each lost episode's cause, or `UNKNOWN`; null for the others."""
    causes = results["cause"].astype("category")
    causes = causes.cat.set_categories([*causes.cat.categories.difference([UNKNOWN]), UNKNOWN])
    return causes.fillna(UNKNOWN).where(results["success"].eq(False).fillna(False))


def loss_parts(results: pd.DataFrame) -> pd.DataFrame:
    """Split each agent's `loss`, under flawed plans and under the clean one, into `PARTS`.

    `flaw` is the paired drop. The rest is the loss of the clean twins. Of that, `neither` is what
    the agent loses in the trials that drew no fault, weighted to the same mix of task lengths, and
    `faults` is the remainder. Where every trial drew a fault, those two are null.
    """
    is_clean = results["plan"] == CLEAN
    is_paired = (results["plan"] == FLAWED) & results["drop"].notna()
    wanted = [*_KEYS, "task", "stages", "success", "drop", "faults"]
    rows = results.loc[is_paired | (is_clean & results["success"].notna()), wanted]
    loss, flaw = 1 - rows["success"].astype(float), rows["drop"].fillna(0)
    rows = rows.assign(twin_loss=loss - flaw, calm=rows["faults"].map(len) == 0)
    neither = pd.Series(np.nan, rows.index)
    for _, own in grouped(rows, _KEYS):
        neither[own.index] = _without_faults(own)
    groups = Groups.of(rows, _KEYS)
    table = groups.mean(loss)[[*_KEYS, "tasks"]]
    columns = {"loss": loss, "flaw": flaw, "faults": loss - flaw - neither, "neither": neither}
    for name, column in columns.items():
        found = (intervals.rate if name == "loss" else intervals.difference)(groups, column)
        low = found["low"].clip(lower=0 if name == "neither" else -1)
        known = found["mean"].notna()
        table[name] = found["mean"]
        table[f"{name}_low"], table[f"{name}_high"] = low.where(known), found["high"].where(known)
    return table


def _without_faults(rows: pd.DataFrame) -> np.ndarray:
    """Estimate each clean twin's loss without faults, in a form whose mean has the right variance.

    Long tasks are harder and seldom free of faults, so tasks of each length stand for their own.
    """
    calm, loss, stages = (rows[name].to_numpy(float) for name in ("calm", "twin_loss", "stages"))
    lengths = np.unique(stages[calm > 0])
    if not len(lengths):
        return np.full(len(rows), np.nan)
    stratum = np.abs(stages[:, None] - lengths).argmin(axis=1)
    count = np.bincount(stratum, calm)
    mean, weight = np.bincount(stratum, calm * loss) / count, np.bincount(stratum) / count
    return np.asarray(mean[stratum] + calm * weight[stratum] * (loss - mean[stratum]))
