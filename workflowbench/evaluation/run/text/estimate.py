"""What a run will cost, before it starts: from the expert's play of a sample of its episodes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from workflowbench.agents.language import LanguageAgent
from workflowbench.agents.text import COT, TextAgent
from workflowbench.evaluation.run.text.jobs import TextJob

_SAMPLED = 40
_CHARACTERS_A_TOKEN = 3.6
_TOKENS_A_MESSAGE = 5
_REASONING_TOKENS = 120


@dataclass(frozen=True)
class Estimate:
    """Tokens are (in, out). `paid` is None for an agent whose calls we do not see."""

    agent: str
    episodes: int
    tokens: tuple[float, float]
    most_tokens: tuple[float, float]  # if every budget is used up
    dollars: tuple[float, float] | None
    paid: bool | None
    max_tokens: int | None = None  # the limit on a reply, reasoning included

    def __str__(self) -> str:
        cost = "cost unknown"
        if self.dollars is not None:
            cost = "${:,.2f} to ${:,.2f}".format(*self.dollars) if self.paid else "free"
        unknown = ""
        if self.max_tokens:
            unknown = (
                ". Reasoning tokens cannot be known beforehand and are not counted: a model that "
                f"reasons may add up to {self.max_tokens:,} a call"
            )
        return (
            f"{self.agent}: {self.episodes:,} episodes, about {sum(self.tokens):,.0f} tokens if it "
            f"plays as the expert does and {sum(self.most_tokens):,.0f} if it uses every step; "
            f"{cost}{unknown}"
        )


def estimate(spec: str, agent: TextAgent, jobs: Sequence[TextJob]) -> Estimate:
    sample = Random(0).sample(jobs, min(_SAMPLED, len(jobs)))
    scale = len(jobs) / len(sample)
    counts = zip(*(_tokens(job, agent) for job in sample), strict=True)
    read, written, most_read, most_written = (round(sum(each) * scale, -2) for each in counts)
    tokens, most = (read, written), (most_read, most_written)
    if not isinstance(agent, LanguageAgent):
        return Estimate(spec, len(jobs), tokens, most, None, None)
    low, high = agent.model.estimate_cost(*tokens), agent.model.estimate_cost(*most)
    dollars = None if low is None or high is None else (low, high)
    max_tokens = agent.model.settings.sampling.max_tokens
    return Estimate(spec, len(jobs), tokens, most, dollars, high != 0, max_tokens)


def _tokens(job: TextJob, agent: TextAgent) -> tuple[float, float, float, float]:
    """Return the tokens read and written in the expert's steps, then in the whole budget."""
    with job.begin(agent.protocol) as play:
        dialogue = play.dialogue
        functions = dialogue.functions()
        job.schedule.demonstrate(job.row, dialogue)
    opening, *rest = (_length(turn.text) for turn in dialogue.turns)
    if agent.protocol == "native":
        opening += _length(json.dumps([vars(function) for function in functions]))
    if isinstance(agent, LanguageAgent) and agent.model.settings.system_prompt:
        opening += _length(agent.model.settings.system_prompt)
    steps = len(rest) // 2
    reply = sum(rest[::2]) / steps + _REASONING_TOKENS * (job.strategy == COT)
    exchange = reply + sum(rest[1::2]) / steps

    def over(turns: int) -> tuple[float, float]:  # every call sends the whole conversation again
        return turns * opening + exchange * turns * (turns - 1) / 2, turns * reply

    return *over(steps), *over(job.episode.budget)


def _length(text: str) -> float:
    return len(text) / _CHARACTERS_A_TOKEN + _TOKENS_A_MESSAGE
