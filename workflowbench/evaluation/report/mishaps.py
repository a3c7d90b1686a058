"""What lowers a score apart from the agent's choices: crashes, and cut or unreadable replies."""

from collections.abc import Iterator, Sequence

import pandas as pd

from workflowbench.evaluation.analysis.results import BenchmarkRun
from workflowbench.llm.ledger import shared_in

_LONGEST_QUOTE = 200
_MANY_UNREADABLE = 0.1  # of an agent's replies
_NATIVE_CALLS = (
    " If the model has its own tool-call format, use native tool calls: "
    "`tool_calls: native` in a models file."
)


def mishap_shares(results: pd.DataFrame) -> pd.DataFrame:
    """By agent, the share of scored episodes with each mishap that any agent had."""
    scored = results[results["success"].notna()]
    had = pd.DataFrame(
        {
            "crashed": scored["crash"].notna(),
            "cut off": scored["cut_off"].fillna(0) > 0,
            "dropped turns": scored["dropped_turns"].fillna(0) > 0,
        }
    ).astype(bool)
    return had.loc[:, had.any()].groupby(scored["agent"], observed=True).mean()


def mishap_warnings(results: pd.DataFrame, runs: Sequence[BenchmarkRun]) -> Iterator[str]:
    """A sentence or two on each kind of mishap of each agent, with what to do about it."""
    may_have = results["crash"].notna() | (results["interface"] == "text")
    scored = results[results["success"].notna() & results["agent"].isin(results["agent"][may_have])]
    external = {run.name for run in runs if _is_external(run)}
    for agent, own in scored.groupby("agent", observed=True):
        yield from _of_agent(str(agent), own, has_models_file=own["run"].iloc[0] not in external)
    for run in runs:
        for name, count in shared_in(run.manifest).items():
            if count:
                yield (
                    f"{name} took {count:,} replies in {run.name} from other runs. Those cached "
                    "replies are valid only if the name still refers to the same model."
                )


def _is_external(run: BenchmarkRun) -> bool:
    """Whether Inspect or an MCP client called the models, so that our settings had no effect."""
    return any("through" in each for each in run.manifest.config.get("text_agents", {}).values())


def _of_agent(agent: str, own: pd.DataFrame, has_models_file: bool) -> Iterator[str]:
    def among(having: pd.Series) -> str:
        return f"{int(having.sum()):,} of its {len(own):,} episodes"

    if (crashed := own["crash"].notna()).any():
        yield (
            f"{agent} crashed or timed out in {among(crashed)}, which count as failures. "
            f"Most often it {_commonest(own['crash'])}"
        )
    if cut := own["cut_off"].sum():
        yield (
            f"{agent} had {cut:,} replies cut off at the limit of tokens, in "
            f"{among(own['cut_off'] > 0)}. A higher --max-tokens may raise its score."
        )
    if dropped := own["dropped_turns"].sum():
        yield (
            f"{agent} had {dropped:,} earlier turns dropped to fit its context, in "
            f"{among(own['dropped_turns'] > 0)}. A longer context may raise its score."
        )
    unreadable = own["unreadable"].sum()
    replies = unreadable + own["steps"].sum() + own["searches"].sum()
    if unreadable and unreadable >= _MANY_UNREADABLE * replies:
        quote = own["unreadable_reply"].dropna()
        are_whole = unreadable - cut >= _MANY_UNREADABLE * replies
        advice = _NATIVE_CALLS if are_whole and has_models_file else ""
        yield (
            f"{unreadable:,} of the {replies:,} replies of {agent} could not be read as a call"
            + (f', such as "{_commonest(quote)}"' if len(quote) else "")
            + f".{advice}"
        )


def _commonest(texts: pd.Series) -> str:
    text = str(texts.dropna().mode().iloc[0])
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."
