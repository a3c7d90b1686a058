"""The part of a report that is about text agents: what they used, and what they said."""

from collections.abc import Sequence

import pandas as pd

from workflowbench.evaluation.analysis.results import BenchmarkRun
from workflowbench.evaluation.report.episode_grid import cut_to
from workflowbench.evaluation.report.page import Block
from workflowbench.evaluation.report.tables import ABSENT, Table, count
from workflowbench.evaluation.run.store import find_transcripts
from workflowbench.llm.ledger import paid_in

_SHOWN_OF_EACH_ENDING = 2
_LONGEST_SHOWN = 40_000


def text_blocks(results: pd.DataFrame, runs: Sequence[BenchmarkRun], room: int) -> list[Block]:
    """Return the block on text agents, if there are any. Its transcripts take `room` bytes."""
    played = results[results["interface"] == "text"]
    if played.empty:
        return []
    rows = tuple(_row(str(agent), own) for agent, own in played.groupby("agent", observed=True))
    columns = ("agent", "scored", "crashed", "not run", "searches", "unreadable")
    totals = ("cut off", "dropped turns", "tokens in", "tokens out", "cost")
    caption = (
        "Counts of episodes, mean searches and unreadable replies per episode, and totals of "
        "cut-off replies, dropped turns, tokens and dollars"
    )
    tables = {"text_agents": Table(caption, (*columns, *totals), rows)}
    paid = tuple(
        (run.name, name, str(used)) for run in runs for name, used in paid_in(run.manifest).items()
    )
    if paid:
        caption = "Billed usage, including connection checks and retries but not cache hits"
        tables["paid"] = Table(caption, ("run", "model", "usage"), paid, 3)
    texts = {title: text for run in runs for title, text in _samples(played, run).items()}
    each = min(_LONGEST_SHOWN, room // max(len(texts), 1))
    return [
        Block(
            "Text agents",
            "Tool searches and unreadable replies do not count against the step budget. The "
            "transcripts below are each agent's first successes, failures, crashes and errors. "
            "Use workflowbench replay to see any other.",
            tables=tables,
            texts={title: cut_to(text, each) for title, text in texts.items()},
        )
    ]


def _row(agent: str, episodes: pd.DataFrame) -> tuple[str, ...]:
    scored = episodes[episodes["success"].notna()]
    if scored.empty:
        return (agent, "0", "0", count(len(episodes)), *[ABSENT] * 7)

    def total(name: str, form: str) -> str:
        return "unknown" if scored[name].isna().any() else form.format(scored[name].sum())

    return (
        agent,
        count(len(scored)),
        count(int(scored["crash"].notna().sum())),
        count(len(episodes) - len(scored)),
        *(f"{scored[name].astype(float).mean():.2f}" for name in ("searches", "unreadable")),
        total("cut_off", "{:,}"),
        total("dropped_turns", "{:,}"),
        total("input_tokens", "{:,}"),
        total("output_tokens", "{:,}"),
        total("cost", "${:,.4f}"),
    )


def _samples(played: pd.DataFrame, run: BenchmarkRun) -> dict[str, str]:
    own = played[played["run"] == run.name]
    endings = own["success"].map({True: "success", False: "failure"}).fillna("not run")
    endings = endings.where(own["crash"].isna(), "crash")
    chosen = own.assign(ending=endings).groupby(["agent", "ending"], observed=True)
    titles = {
        (run.stored_name(row.agent), row.id): f"{row.agent}, {row.ending}: {row.id}"
        for row in chosen.head(_SHOWN_OF_EACH_ENDING).itertuples()
    }
    found = find_transcripts(run.folder, titles)
    return {titles[key]: str(found[key]) for key in sorted(found, key=titles.__getitem__)}
