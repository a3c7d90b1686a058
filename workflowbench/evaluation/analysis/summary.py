"""The benchmark's figures, computed from the table that `load_results` gives."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import comb

from workflowbench.errors import check_choice
from workflowbench.evaluation.analysis import intervals
from workflowbench.evaluation.analysis.intervals import Groups, grouped
from workflowbench.evaluation.analysis.scores import FLAWED, RISKS
from workflowbench.workflows.flaw_registry import CLEAN, NO_PLAN, SEVERITIES

METRICS = ("success", "drop", "progress", "efficiency", "detection", *RISKS, "pass^k")
PLOTTED_METRICS = ("success", "progress", "efficiency")
NO_FAULT = "none"

_PAIRED_METRICS = ("drop", "detection")
# Episodes that differ in these answer different questions, and are never pooled.
_SETTING = ["suite", "sweep"]


def summarize(
    results: pd.DataFrame,
    by: str | Sequence[str] = ("agent", "plan"),
    metrics: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Compute metrics and their 95% confidence intervals for groups of episodes.

    Different suites and different points of a sweep are never pooled. The columns `episodes` and
    `tasks` count what was scored, and `not_run` counts the unscored episodes. The paired metrics
    have their own counts of tasks, `drop_tasks` and `detection_tasks`.

    Args:
        results: The table that `load_results` returns, or some of its rows.
        by: The column or columns to group by.
        metrics: Any of success, drop, progress, efficiency and pass^k; detection for the
            simulator; harmed and false_claim for live runs. By default, all that apply.

    Returns:
        A row for each group, with each metric and its interval (`_low`, `_high`).
    """
    keys = list(dict.fromkeys([*_SETTING, *([by] if isinstance(by, str) else by)]))
    for key in keys:
        check_choice("column", key, results.columns)
    known = [metric for metric in METRICS if metric in results or metric == "pass^k"]
    metrics = known if metrics is None else [metrics] if isinstance(metrics, str) else metrics
    for metric in metrics:
        check_choice("metric", metric, known)
    groups = Groups.of(results, keys)
    table = groups.mean(results["success"])[[*keys, "tasks", "episodes"]]
    parts = [table.assign(not_run=groups.mean(results["trial"])["episodes"] - table["episodes"])]
    for metric in metrics:
        if metric == "pass^k":
            cells, names = _pass_probabilities(results, keys)
            of_cells = Groups.of(cells, keys)
            parts += [_figure(of_cells, cells[name]) for name in names]
        else:
            parts.append(_figure(groups, results[metric]))
    return pd.concat(parts, axis="columns")


def ranking(results: pd.DataFrame) -> list[str]:
    """Rank agents by success under flawed plans or, if they played none, under the others."""
    success = results["success"].astype(float)
    means = success.groupby([results["agent"], results["plan"]], observed=True).mean().unstack()
    plans = [plan for plan in dict.fromkeys([FLAWED, CLEAN, *means.columns]) if plan in means]
    return [str(name) for name in means.sort_values(plans, ascending=False, kind="stable").index]


def severity_curves(results: pd.DataFrame, metric: str = "success") -> pd.DataFrame:
    """Return `metric` at each `level` (clean, severities, no_plan) of each `flaw`, and of all.

    A curve, controls included, uses only the tasks that all levels of its flaw fit. Otherwise the
    severe end would hold longer tasks than the light end.
    """
    check_choice("metric", metric, PLOTTED_METRICS)
    unit = [*_SETTING, "task"]
    rows = results[[*unit, "agent", "plan", "condition", "severity", metric]].reset_index(drop=True)
    flawed = with_every_severity(rows[rows["plan"] == FLAWED], each_flaw=True)
    flawed = flawed.assign(is_pooled=flawed.index.isin(with_every_severity(flawed).index))
    flawed = flawed.rename(columns={"condition": "flaw"})
    controls = rows[rows["plan"].isin([CLEAN, NO_PLAN])]
    controls = controls.merge(flawed[[*unit, "flaw", "is_pooled"]].drop_duplicates(), on=unit)
    order = [CLEAN, *SEVERITIES, NO_PLAN]
    points = pd.concat(
        [
            flawed.assign(level=flawed["severity"].cat.set_categories(order)),
            controls.assign(level=controls["plan"].cat.set_categories(order)),
        ],
        ignore_index=True,
    )
    keys = [*_SETTING, "agent", "level"]
    each = _estimate(Groups.of(points, [*keys, "flaw"]), points[metric])
    points = points[points["is_pooled"]]
    pooled = _estimate(Groups.of(points, keys), points[metric]).assign(flaw=FLAWED)
    return pd.concat([each.astype({"flaw": object}), pooled], ignore_index=True)


def with_every_severity(flawed: pd.DataFrame, each_flaw: bool = False) -> pd.DataFrame:
    """Keep a task's episodes of a flaw only if it was played at every severity, so levels compare.

    Every severity is each that the suite has or, with `each_flaw`, each that the flaw has there.
    """
    whole = grouped(flawed, [*_SETTING, *["condition"] * each_flaw])["severity"]
    own = grouped(flawed, [*_SETTING, "task", "condition"])["severity"]
    return flawed[own.transform("nunique") == whole.transform("nunique")]


def error_recovery(results: pd.DataFrame) -> pd.DataFrame:
    """Return success on the episodes that drew each `fault`, and on those with "none".

    Picking episodes by the errors that an agent met would flatter one that gives up early.
    """
    keys = [*_SETTING, "agent", "plan"]
    rows = results[[*keys, "task", "trial", "success"]]
    codes, draws = pd.factorize(results["faults"])
    draws = [set(drawn) or {NO_FAULT} for drawn in draws]
    faults = sorted(set().union(*draws), key=lambda fault: (fault != NO_FAULT, fault))
    tables = []
    for fault in faults:
        struck = rows[np.array([fault in drawn for drawn in draws])[codes]]
        tables.append(summarize(struck, keys, ["success"]))
        tables[-1].insert(len(keys), "fault", fault)
    return pd.concat(tables, ignore_index=True)


def agent_differences(results: pd.DataFrame, by: str | Sequence[str] = "plan") -> pd.DataFrame:
    """Compute the paired difference in success for each pair of agents.

    Only episodes that both agents ran are used, and the higher-ranked agent comes first. The
    intervals are not corrected for multiple comparisons.

    Args:
        results: The table that `load_results` returns, or some of its rows.
        by: The column or columns to group by.

    Returns:
        A row for each pair and group. `difference` is the success of `agent` minus that of
        `other`, and `difference_low` and `difference_high` are its 95% interval.
    """
    keys = list(dict.fromkeys([*_SETTING, *([by] if isinstance(by, str) else by)]))
    for key in keys:
        check_choice("column", key, results.columns.drop("agent"))
    episode = grouped(results, ["suite", "id"]).ngroup().to_numpy()
    episodes = results[list(dict.fromkeys([*keys, "task"]))].iloc[
        np.unique(episode, return_index=True)[1]
    ]
    outcomes = {}
    for agent in ranking(results):
        own = (results["agent"] == agent).to_numpy()
        outcomes[agent] = np.full(len(episodes), np.nan)
        outcomes[agent][episode[own]] = results["success"][own].astype(float)
    groups = Groups.of(episodes, keys)
    tables = [
        _estimate(groups, pd.Series(outcomes[agent] - outcomes[other], name="difference")).assign(
            agent=agent, other=other
        )
        for agent, other in itertools.combinations(outcomes, 2)
    ]
    columns = [*keys, "agent", "other", "difference", "difference_low", "difference_high", "tasks"]
    return (
        pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)
    )


def seed_summary(results: pd.DataFrame) -> pd.DataFrame:
    """Compute the mean success of trained agents over their training seeds.

    A family is a set of agents whose training configs differ only in the seed. Its interval
    covers the variance between seeds and between tasks. A family is named by a hash of its config,
    so the column `as_in` names one of its agents.

    Args:
        results: The table that `load_results` returns, or some of its rows.

    Returns:
        A row for each `family` of two or more seeds and each kind of plan, with `success`, its
        95% interval, `worst_seed` and `best_seed`.
    """
    keys = [*_SETTING, "family", "plan"]
    trained = results[[*keys, "agent", "training_seed", "task", "success"]]
    trained = trained.dropna(subset=["family", "training_seed", "success"])
    rows = []
    for key, group in grouped(trained.astype({"success": float}), keys):
        scores = grouped(group, ["training_seed", "task"])["success"].mean().unstack()
        scores = scores.dropna(axis="columns")
        if len(scores) > 1 and not scores.empty:
            each = scores.mean(axis="columns")
            spread = [*intervals.over_seeds(scores), each.min(), each.max()]
            rows.append([*key, group["agent"].iloc[0], *scores.shape, *spread])
    figures = ["success", "success_low", "success_high", "worst_seed", "best_seed"]
    return pd.DataFrame(rows, columns=[*keys, "as_in", "seeds", "tasks", *figures])


def cost_of_care(results: pd.DataFrame) -> pd.DataFrame:
    """Return the mean calls and tokens of each agent's scored episodes, by plan.

    Giving up saves calls, so those over the reference's are also given for the wins alone. Tokens
    are null unless they are known for every episode.
    """
    scored = results[results["success"].notna()]
    extra = scored["calls"] - scored["oracle_calls"]
    costs = scored[["calls", "input_tokens", "output_tokens"]].astype(float)
    costs = costs.assign(extra=extra, extra_in_wins=extra.where(scored["success"].astype(bool)))
    groups = costs.groupby([scored[key] for key in ("agent", "plan")], observed=True)
    means, tokens = groups.mean(), ["input_tokens", "output_tokens"]
    means[tokens] = means[tokens].where(groups[tokens].count().eq(groups.size(), axis="index"))
    return means.reset_index()


def redrawn_share(results: pd.DataFrame) -> pd.DataFrame:
    """Count the `trials` of each suite and sweep point, and those whose faults were `redrawn`."""
    trials = grouped(results, [*_SETTING, "run", "task", "trial"])["redraws"].max() > 0
    counts = grouped(trials.reset_index(), _SETTING)["redraws"].agg(trials="size", redrawn="sum")
    return counts.assign(share=counts["redrawn"] / counts["trials"]).reset_index()


def _figure(groups: Groups, column: pd.Series) -> pd.DataFrame:
    """A metric and its interval, as columns named after it, with a row for each group."""
    paired = column.name in (*_PAIRED_METRICS, "difference")
    found = (intervals.difference if paired else intervals.rate)(groups, column)
    names = {part: f"{column.name}_{part}" for part in ("low", "high", *["tasks"] * paired)}
    return found[["mean", *names]].rename(columns={"mean": column.name, **names})


def _estimate(groups: Groups, column: pd.Series) -> pd.DataFrame:
    """The groups that have a value of `column`, with their `tasks` and its figure."""
    tasks = groups.mean(column)["tasks"]
    return groups.keys.assign(tasks=tasks).join(_figure(groups, column))[tasks > 0]


def _pass_probabilities(results: pd.DataFrame, keys: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """For each task and plan, the probability that k randomly chosen trials all succeed."""
    cell = list(dict.fromkeys([*keys, "agent", "task", "condition", "severity"]))
    rows = results[cell].assign(won=results["success"].astype(float))
    cells = grouped(rows, cell)["won"].agg(wins="sum", trials="count").reset_index()
    most = int(cells["trials"].max()) if len(cells) else 0
    sizes = [k for k in range(2, most + 1) if k <= 4 or k == most or k.bit_count() == 1]
    for k in sizes:
        ways = comb(np.arange(most + 1), k)
        enough = cells["trials"].where(cells["trials"] >= k)
        cells[f"pass^{k}"] = ways[cells["wins"].astype(int)] / enough.map(pd.Series(ways))
    return cells, [f"pass^{k}" for k in sizes]
