"""The check that fails a build: has an agent got worse between two runs of one suite?"""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.evaluation.analysis import intervals
from workflowbench.evaluation.analysis.results import BenchmarkRun, find_runs, read_episodes
from workflowbench.evaluation.analysis.scores import RISKS, is_live
from workflowbench.evaluation.report.findings import shortfall
from workflowbench.runs.folder import describe_difference

FORMAT_VERSION = 1
OVERALL = "overall"
# The chances that noise alone shows a drop in any overall row, and in any condition's row.
FALSE_ALARMS = (0.025, 0.015)
# How a live run's metrics share those chances.
LIVE_SHARES = {"success": 0.5, **dict.fromkeys(RISKS, 0.25)}
POWER = 0.8
# Of two equal agents, one wins a trial that the other loses with at most this chance: p(1 - p).
_CHANCE_OF_A_LOSS = 0.25
_EXAMPLES = 3


@dataclass(frozen=True)
class AgentChange:
    """One agent's success in both runs, overall or under one condition, on the same episodes.

    Where `metric` is "harmed" or "false_claim", `base` and `new` are that rate, and `drop` is its
    rise: a drop is always a change for the worse.
    """

    agent: str
    condition: str
    base: float
    new: float
    drop: float
    drop_low: float  # the 95% interval for endless trials of these same tasks
    drop_high: float
    tasks: int
    episodes: int
    visible_drop: float  # the least drop that these trials tell from noise, four times in five
    regressed: bool
    replay: tuple[str, ...]  # if it regressed: ids of episodes that went worse in new
    metric: str = "success"


@dataclass(frozen=True)
class Comparison:
    """The gate's verdict. With `incomplete`, `problems` says what the runs lack for a pass."""

    verdict: Literal["pass", "regression", "incomplete"]
    max_drop: float
    too_small: bool  # to see a drop of max_drop overall
    changes: tuple[AgentChange, ...]
    problems: tuple[str, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison as JSON values, with a `format_version`."""
        return {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}


def compare_runs(
    base: str | os.PathLike[str],
    new: str | os.PathLike[str],
    *,
    max_drop: float = 0.03,
    max_not_run: float = 0.02,
    agent: str | None = None,
    new_agent: str | None = None,
) -> Comparison:
    """Test whether an agent got worse between two runs of the same suite.

    Agents are matched by name. A regression is a drop in success, overall or under one condition,
    that is larger than `max_drop` and statistically significant. In live runs, such a rise in harm
    or in false claims is also a regression. A suite that is too small to show even an agent's total
    failure does not pass.

    Args:
        base: The benchmark folder to compare against.
        new: The benchmark folder to test.
        max_drop: The largest tolerated drop in success, from 0 to under 1.
        max_not_run: The largest tolerated share of unscored episodes.
        agent: Compare only this agent.
        new_agent: That agent's name in `new`, if it differs.

    Returns:
        An object whose `verdict` is "pass", "regression" or "incomplete". Its `changes` hold each
        agent's result overall and under each condition, and `to_dict()` gives it as JSON values.
    """
    for option, share in (("--max-drop", max_drop), ("--max-not-run", max_not_run)):
        if not 0 <= share < 1:
            raise WorkflowBenchError(
                f"{option} is a share from 0 to under 1, as in 0.03; got {share:g}"
            )
    runs = [find_runs([Path(folder)])[0] for folder in (base, new)]
    _check_same_suite(*runs)
    tables = [read_episodes([run], replay=False) for run in runs]
    problems = [
        f"{run.folder} is unfinished: {gap}."
        for run, table in zip(runs, tables, strict=True)
        if (gap := shortfall(run, len(table)))
    ]
    before, after = (list(table["agent"].cat.categories) for table in tables)
    matches = _match_agents(before, after, agent, new_agent)
    notes = [f"{young} is compared with {old}." for old, young in matches if old != young]
    if agent is None and new_agent is None:
        old, young = zip(*matches, strict=True)
        problems += [
            f"{name} is missing from NEW; to compare one agent only, name it with --agent."
            for name in before
            if name not in old
        ]
        notes += [
            f"{name} is not in BASE, and not compared." for name in after if name not in young
        ]
    if runs[0].manifest.config.get("seed") != runs[1].manifest.config.get("seed"):
        notes.append("The runs have different seeds, so they share tasks but not fault draws.")
    shares = LIVE_SHARES if is_live(tables[0]) else {"success": 1.0}
    pairs: dict[str, list[pd.DataFrame]] = {metric: [] for metric in shares}
    for names in matches:
        old, own = (t[t["agent"] == name] for t, name in zip(tables, names, strict=True))
        for metric in shares:
            pairs[metric].append(pair_episodes(old, own, metric))
        paired = pairs["success"][-1]
        if alone := len(old) + len(own) - 2 * len(paired):
            notes.append(f"{alone:,} episodes of {names[1]} are in one run only, and not compared.")
        problems += _missing(paired, names[1], max_not_run)
    every_pair = {metric: pd.concat(each, ignore_index=True) for metric, each in pairs.items()}
    changes = tuple(
        change
        for metric, share in shares.items()
        for change in judge(every_pair[metric], max_drop, metric, share)
    )
    problems += [
        f"The suite is too small to show even the total failure of {name}; add trials or tasks."
        for name in unguarded(every_pair["success"], max_drop, shares["success"])
    ]
    blind = [c for c in changes if c.metric == "success" and c.visible_drop > max_drop > 0]
    regressed = any(change.regressed for change in changes)
    return Comparison(
        verdict="regression" if regressed else "incomplete" if problems else "pass",
        max_drop=max_drop,
        too_small=any(change.condition == OVERALL for change in blind),
        changes=changes,
        problems=tuple(problems),
        notes=(*notes, *_blind_spots(blind, max_drop)),
    )


def pair_episodes(base: pd.DataFrame, new: pd.DataFrame, metric: str = "success") -> pd.DataFrame:
    """Return an agent's episodes that both runs hold. `base` and `new` are 1 where it went well."""
    before = base[["id"]].assign(base=_turned(base[metric].astype(float), metric))
    after = new[["agent", "id", "task", "trial", "condition"]]
    return after.assign(new=_turned(new[metric].astype(float), metric)).merge(before, on="id")


def _turned(rate: Any, metric: str) -> Any:
    """Turn a risk into the chance of avoiding it, or back."""
    return 1 - rate if metric in RISKS else rate


def judge(
    pairs: pd.DataFrame, max_drop: float, metric: str = "success", share: float = 1
) -> tuple[AgentChange, ...]:
    """Test each agent overall and under each condition, with this `share` of the false alarms."""
    pairs = pairs.assign(lost=pairs["base"] - pairs["new"]).dropna(subset="lost")
    rows = drop_tests(pairs, max_drop, share=share).to_dict("records")
    changes = [_change(row, pairs, metric) for row in rows]
    agents = list(pairs["agent"].unique())
    return tuple(sorted(changes, key=lambda change: agents.index(change.agent)))


def drop_tests(
    pairs: pd.DataFrame, max_drop: float, *, each_alone: bool = False, share: float = 1
) -> pd.DataFrame:
    """Return a row for each agent, overall and under each condition, that says if it `regressed`.

    The suite's tasks are fixed, so the test is Student's on the paired differences of their trials.
    The rows share the chance of a false alarm by Bonferroni's rule: all of them or, with
    `each_alone`, those of one agent.
    """
    lost, tables = pairs["base"] - pairs["new"], []
    for by, chance in zip((["agent"], ["agent", "condition"]), FALSE_ALARMS, strict=True):
        groups = intervals.Groups.of(pairs, by, fixed_tasks=True)
        found = intervals.difference(groups, lost)
        found = found.assign(**{run: groups.mean(pairs[run])["mean"] for run in ("base", "new")})
        own_rows = intervals.grouped(found, ["agent"])["mean"].transform("size")
        level = share * chance / (own_rows if each_alone else max(len(found), 1))
        trials = found["clusters"]
        noise = intervals.t_quantile(trials - 1, 1 - level) * found["error"]
        # A few trials that are all lost have no spread, which Student's test takes for certainty.
        fewest = np.log(level) / np.log(_CHANCE_OF_A_LOSS)
        is_lost = np.bincount(groups.cluster_of_row, lost) > 0
        enough = np.bincount(groups.group_of_cluster, is_lost) >= fewest
        # Rounded, so that a drop of exactly max_drop is not over it by a rounding error.
        found["regressed"] = (found["mean"].round(12) > max_drop) & (found["mean"] > noise) & enough
        # The interval is the more cautious on a few trials, but the test has ruled out a gain.
        found["low"] = found["low"].mask(found["regressed"], found["low"].clip(lower=0))
        visible = noise + intervals.t_quantile(trials - 1, POWER) * found["error"]
        floor = np.maximum(intervals.unseen_share(trials), fewest / trials)
        found["visible"] = np.maximum(visible, floor).fillna(1).clip(upper=1)
        tables.append(found if "condition" in by else found.assign(condition=OVERALL))
    return pd.concat(tables, ignore_index=True)


def unguarded(pairs: pd.DataFrame, max_drop: float, share: float = 1) -> list[str]:
    """Return the agents that could lose every episode of `pairs` without a regression."""
    pairs = pairs.dropna(subset=["base", "new"])
    success = intervals.grouped(pairs, ["agent"])["base"].transform("mean")
    # An agent with no more than max_drop to lose is no test of the suite; a perfect one stands in.
    failure = pairs.assign(base=pairs["base"].where(success.round(12) > max_drop, 1.0), new=0.0)
    found = drop_tests(failure, max_drop, share=share)
    caught = set(found["agent"][found["regressed"]])
    return [agent for agent in pairs["agent"].unique() if agent not in caught]


def _change(row: dict[str, Any], pairs: pd.DataFrame, metric: str) -> AgentChange:
    replay: tuple[str, ...] = ()
    if row["regressed"]:
        own = pairs[pairs["agent"] == row["agent"]]
        own = own if row["condition"] == OVERALL else own[own["condition"] == row["condition"]]
        own = own.assign(task_lost=intervals.grouped(own, ["task"])["lost"].transform("sum"))
        worst = own[own["lost"] > 0].sort_values("task_lost", ascending=False, kind="stable")
        replay = tuple(worst.drop_duplicates("task")["id"][:_EXAMPLES])
    return AgentChange(
        agent=row["agent"],
        condition=row["condition"],
        base=_turned(row["base"], metric),
        new=_turned(row["new"], metric),
        drop=row["mean"],
        drop_low=row["low"],
        drop_high=row["high"],
        tasks=row["tasks"],
        episodes=row["episodes"],
        visible_drop=row["visible"],
        regressed=row["regressed"],
        replay=replay,
        metric=metric,
    )


def _check_same_suite(base: BenchmarkRun, new: BenchmarkRun) -> None:
    if base.manifest.suite_hash is None or base.manifest.suite_hash != new.manifest.suite_hash:
        suites = [
            run.manifest.model_copy(
                update={"config": {key: run.manifest.config.get(key) for key in ("suite", "sweep")}}
            )
            for run in (base, new)
        ]
        difference = describe_difference(*suites) or "they record no suite hash"
        raise WorkflowBenchError(
            f"{base.folder} and {new.folder} are runs of different suites ({difference}), and do "
            "not compare; run both on one suite"
        )


def _match_agents(
    before: list[str], after: list[str], agent: str | None, new_agent: str | None
) -> list[tuple[str, str]]:
    """Return the pairs of names to compare."""
    if agent is not None or new_agent is not None or len(before) == len(after) == 1:
        old = agent or (before[0] if len(before) == 1 else new_agent)
        young = new_agent or (after[0] if len(after) == 1 else agent)
        check_choice("agent of BASE", old, before)
        check_choice("agent of NEW", young, after)
        return [(str(old), str(young))]
    if not set(before) & set(after):
        raise WorkflowBenchError(
            f"the runs share no agent (BASE has {', '.join(before)}; NEW has {', '.join(after)}); "
            "name the two with --agent and --new-agent"
        )
    return [(name, name) for name in before if name in after]


def _missing(pairs: pd.DataFrame, agent: str, allowed: float) -> list[str]:
    """Describe what is unscored, also by condition, since an outage may fall on only one."""
    if pairs.empty:
        return [f"The runs share no episode of {agent}."]
    lost = pairs[["base", "new"]].isna()
    either = lost.any(axis="columns")
    if either.mean() > allowed:
        return [
            f"{either.mean():.1%} of the episodes of {agent} could not be run "
            f"({lost['base'].sum():,} in BASE, {lost['new'].sum():,} in NEW); "
            f"--max-not-run is {allowed:g}."
        ]
    shares = either.groupby(pairs["condition"], observed=True).mean()
    return [
        f"{share:.0%} of the episodes of {agent} under {condition} could not be run."
        for condition, share in shares[shares > max(allowed, 0.25)].items()
    ]


def _blind_spots(blind: list[AgentChange], max_drop: float) -> list[str]:
    notes = []
    for agent in dict.fromkeys(change.agent for change in blind):
        own = [change for change in blind if change.agent == agent]
        asked = f"a drop of {100 * max_drop:g} points by {agent}"
        if own[0].condition == OVERALL and own[0].visible_drop == 1:
            notes.append(f"The suite is too small to see {asked}, or to be sure of seeing any.")
        elif own[0].condition == OVERALL:
            notes.append(
                f"The suite is too small to see {asked}: in its {own[0].episodes:,} episodes, a "
                f"drop of less than {100 * own[0].visible_drop:.1f} points may pass as noise."
            )
        else:
            each = ", ".join(f"{row.condition} {100 * row.visible_drop:.1f}" for row in own)
            notes.append(f"The suite sees {asked} overall. Some plans need more points: {each}.")
    return notes
