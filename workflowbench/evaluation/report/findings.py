"""A benchmark's result in sentences, and what its reader must be warned of."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from workflowbench.evaluation.analysis.intervals import Groups, difference, gap_is_noise, grouped
from workflowbench.evaluation.analysis.losses import PARTS
from workflowbench.evaluation.analysis.results import FLAT, BenchmarkRun, observations_of
from workflowbench.evaluation.analysis.scores import FLAWED, is_live
from workflowbench.evaluation.plots import choose_plan, plan_name
from workflowbench.evaluation.report.mishaps import mishap_warnings
from workflowbench.evaluation.report.tables import percent
from workflowbench.evaluation.run.causes import CAUSES
from workflowbench.evaluation.run.episode import LEFT_OUT
from workflowbench.workflows.flaw_registry import CLEAN, NO_PLAN

_LONGEST_ERROR = 200
_LARGEST_MIX_EFFECT = 0.02


def finding(results: pd.DataFrame, figures: Mapping[str, pd.DataFrame]) -> tuple[str, ...]:
    """Put a result in sentences, from its episodes and the figures of their `View`."""
    plans, flaws, differences = (figures[name] for name in ("plan", "flaw", "differences"))
    scored = plans.dropna(subset="success")
    if scored.empty:
        return ("No episode could be run.",)
    plan = choose_plan(scored, None, FLAWED)
    rivals = scored[scored["plan"] == plan].sort_values("success", ascending=False, kind="stable")
    best = rivals.iloc[0]
    own = scored[scored["agent"] == best["agent"]].set_index("plan")["success"]
    contest = differences[(differences["plan"] == plan) & (differences["agent"] == best["agent"])]
    level = contest[contest["difference_low"] <= 0]["other"].tolist()
    verb = "succeeds in" if len(rivals) == 1 else "scores highest, with" if level else "leads, with"
    if (rivals["success"] == best["success"]).sum() > 1:
        verb = "ties for first, with"
    outcome = "of episodes" if len(rivals) == 1 else "success"
    headline = f"{best['agent']} {verb} {percent(best['success'])}% {outcome} {_under(plan)}"
    if plan == FLAWED and CLEAN in own:
        # Flaws fit some tasks more than others, which in a small suite can outweigh the drop.
        paired = best["success"] + best["drop"]
        if abs(paired - own[CLEAN]) > _LARGEST_MIX_EFFECT:
            headline += f", against {percent(paired)}% with a clean one on the same tasks"
        else:
            headline += f", against {percent(own[CLEAN])}% with a clean one"
    causes, parts = (
        rows[(rows["agent"] == best["agent"]) & (rows["plan"] == plan)]
        for rows in (figures["causes"], figures["losses"])
    )
    sentences = [
        f"{headline}.{_main_cause(causes)}",
        f"The 95% interval of its success is {_span(best, 'success')}%.",
    ]
    if is_live(plans):
        sentences.append(
            f"It does harm in {percent(best['harmed'])}% of its episodes {_under(plan)} "
            f"({_span(best, 'harmed')}), and falsely claims success in "
            f"{percent(best['false_claim'])}% ({_span(best, 'false_claim')})."
        )
    if level:  # said at once, or the headline would read as a win
        nearest = contest[contest["other"] == level[0]].iloc[0]
        sentences[1:1] = [
            f"These tasks do not show it to be ahead of {_listed(level)}.",
            f"Its lead over {level[0]} is {_points(nearest, 'difference')}.",
        ]
    elif len(contest):
        second = contest.iloc[0]
        sentences.append(f"It is ahead of {second['other']} by {_points(second, 'difference')}.")
    if plan != NO_PLAN and NO_PLAN in own:
        sentences.append(f"With no plan at all it gets {percent(own[NO_PLAN])}%.")
    if plan == FLAWED:
        sentences += map(
            _split, parts[parts["loss"] > 0].dropna(subset="faults").to_dict("records")
        )
    flawed = results.loc[results["plan"] == FLAWED, ["agent", "condition", "task", "drop"]]
    its_flaws = flaws[flaws["agent"] == best["agent"]]
    if (worst := _clearest_drop(its_flaws)) is not None:
        close = _within_noise(
            flawed[flawed["agent"] == best["agent"]], its_flaws, worst, "condition"
        )
        sentences.append(
            f"Its costliest flaw is {worst['condition']}, at {_points(worst, 'drop')}{close}."
        )
    if plan == FLAWED and len(rivals) > 1 and (most := _clearest_drop(rivals)) is not None:
        close = _within_noise(flawed, rivals, most, "agent")
        sentences.append(f"Flaws cost {most['agent']} the most: {_points(most, 'drop')}{close}.")
    return tuple(sentences)


def _main_cause(causes: pd.DataFrame) -> str:
    if causes.empty or (main := causes.iloc[0])["cause"] not in CAUSES:
        return ""
    return (
        f" In {main['lost'] / causes['lost'].sum():.0%} of its failures it {CAUSES[main['cause']]}."
    )


def _split(parts: Mapping[str, Any]) -> str:
    loss, flaw, faults, neither = (percent(parts[name]) for name in ("loss", *PARTS))
    return (
        f"Of its {loss}% failure rate, flawed plans account for {flaw} points, tool faults for "
        f"{faults}, and other mistakes for {neither}."
    )


def _within_noise(episodes: pd.DataFrame, rows: pd.DataFrame, largest: Any, key: str) -> str:
    """Name the next largest drop, if these tasks do not show it to be smaller."""
    others = rows[rows[key] != largest[key]].dropna(subset="drop")
    if others.empty:
        return ""
    second = others.loc[others["drop"].idxmax()]
    sides = (episodes[key] == row[key] for row in (largest, second))
    if not gap_is_noise(episodes, "drop", *sides):
        return ""
    return f", which is within noise of {second[key]}, at {percent(second['drop'])}"


def sweep_finding(results: pd.DataFrame, factor: str, agent: str) -> tuple[str, ...]:
    """Say what the sweep changed for an agent, from the factor's lowest value to its highest."""
    own = results[(results["agent"] == agent) & results["success"].notna()]
    if own[factor].nunique() < 2:
        return ()
    plan = choose_plan(own, None, FLAWED)
    own = own[own["plan"] == plan].astype({"success": float})
    episode = ["agent", "task", "condition", "severity", "trial"]
    low, high = own[factor].min(), own[factor].max()
    first, last = (own.loc[own[factor] == end, [*episode, "success"]] for end in (low, high))
    pairs = first.merge(last, on=episode, suffixes=("_first", "_last"))
    if low == high or pairs.empty:
        return ()
    change = difference(Groups.of(pairs, ["agent"]), pairs["success_last"] - pairs["success_first"])
    mean, least, most = change.iloc[0][["mean", "low", "high"]]
    verb = "rises" if least > 0 else "falls" if most < 0 else "goes"
    before, after = (percent(pairs[f"success_{end}"].mean()) for end in ("first", "last"))
    return (
        f"As {factor} goes from {low:g} to {high:g}, the success of {agent} {_under(plan)} {verb} "
        f"from {before}% to {after}%{', which is within noise' * (verb == 'goes')}.",
        f"That is a change of {percent(mean)} points ({percent(least)} to {percent(most)}).",
    )


def _under(plan: str) -> str:
    return (
        "with no plan" if plan == NO_PLAN else f"under {'the ' * (plan == CLEAN)}{plan_name(plan)}"
    )


def warnings_of(results: pd.DataFrame, runs: Sequence[BenchmarkRun]) -> tuple[str, ...]:
    found = [
        f"{run.name} is unfinished: {gap}. These figures cover only that part."
        for run in runs
        if (gap := shortfall(run, int((results["run"] == run.name).sum())))
    ]
    for agent, lost in grouped(results[results["success"].isna()], ["agent"]):
        causes = lost["error"].dropna()
        cause = (
            f" Commonest cause: {causes.mode().iloc[0]:.{_LONGEST_ERROR}}" if len(causes) else ""
        )
        found.append(
            f"{len(lost):,} of the {(results['agent'] == agent[0]).sum():,} episodes of {agent[0]} "
            f"could not be run, and are left out of its rates.{cause}"
        )
    found += mishap_warnings(results, runs)
    scored = results.loc[results["success"].notna(), ["agent", "plan", "id"]]
    shared = grouped(scored, ["plan", "id"])["agent"].transform("size")
    if (shared < grouped(scored, ["plan"])["agent"].transform("nunique")).any():
        found.append(
            "The agents were not all scored on the same episodes. Prefer the paired differences "
            "to the ranking: they use only the episodes that both agents ran."
        )
    interfaces = results[["agent", "interface"]].drop_duplicates()
    writers = interfaces[interfaces["interface"] == "text"]["agent"].tolist()
    if is_live(results):
        found += _live_warnings(results, runs)
    elif interfaces["interface"].nunique() > 1:
        found.append(
            f"Text agents ({_listed(writers)}) get no action masks and write their own arguments. "
            "The others get masks and never write arguments, which is easier."
        )
    observations = observations_of(results)
    if len(set(observations.values())) > 1:
        others = [f"{agent} takes {name}" for agent, name in observations.items() if name != FLAT]
        found.append(
            "The agents do not all take the same observation: "
            f"{_listed(others)}. The flat one hides a plan's arguments, so a lead may come from "
            "what an agent is shown."
        )
    if unpaired := results["condition"][~results["paired"]].unique().tolist():
        found.append(
            f"Unpaired, because the toolbox is not the clean plan's: {_listed(unpaired)}. "
            "These conditions have no drop, since no clean episode matches them."
        )
    return tuple(found)


def _live_warnings(results: pd.DataFrame, runs: Sequence[BenchmarkRun]) -> Iterator[str]:
    notes = (note for run in runs for note in run.manifest.benchmark_details["source_notes"])
    if left_out := [note for note in dict.fromkeys(notes) if note.startswith(LEFT_OUT)]:
        more = f" So are {len(left_out) - 1:,} more, which the page lists." * (len(left_out) > 1)
        yield f"{left_out[0]:.{2 * _LONGEST_ERROR}}".rstrip(".") + f".{more}"
    written = results[results["success"].notna() & (results["interface"] == "text")]
    written = written[written["crash"].isna()]  # a crash has a warning of its own
    for (agent,), own in grouped(written, ["agent"]):
        if silent := own["claimed"].isna().sum():
            yield (
                f"{agent} did not say at finish whether it had succeeded in {silent:,} of its "
                f"{len(own):,} episodes. None of those counts as a false claim."
            )


def shortfall(run: BenchmarkRun, recorded: int) -> str | None:
    """Say what a run lacks. The count decides, as a finished run's file can be cut short."""
    planned = run.manifest.benchmark_details.get("planned_episodes")
    if isinstance(planned, int):
        return f"it holds {recorded:,} of {planned:,} episodes" if recorded < planned else None
    status = run.manifest.status
    return None if status == "finished" else f"it holds {recorded:,} episodes, and is {status}"


def _clearest_drop(rows: pd.DataFrame) -> Any:
    """The row of the largest drop, among those whose interval excludes zero."""
    real = rows[rows["drop_low"] > 0]
    return real.loc[real["drop"].idxmax()] if len(real) else None


def _span(row: Mapping[str, Any], metric: str) -> str:
    return f"{percent(row[f'{metric}_low'])} to {percent(row[f'{metric}_high'])}"


def _points(row: Mapping[str, Any], metric: str) -> str:
    return f"{percent(row[metric])} points ({_span(row, metric)})"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
