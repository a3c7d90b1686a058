"""What a run will cost, before it starts: from the expert's play of a sample of its episodes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import ClassVar

from workflowbench.agents.language import LanguageAgent
from workflowbench.agents.language_planner import ROUNDS, PlanPrompt, longest_reply
from workflowbench.agents.text import COT, TextAgent
from workflowbench.evaluation.run.text.jobs import TextJob
from workflowbench.llm import Model

_SAMPLED = 40
_CHARACTERS_A_TOKEN = 3.6
_TOKENS_A_MESSAGE = 5
_REASONING_TOKENS = 120
_PLAN_TOKENS = 600  # about eight steps with their reasons
_COMPLAINT_TOKENS = 150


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
    wording: ClassVar[str] = (
        "{:,} episodes, about {:,.0f} tokens at the expert's episode length and {:,.0f} at the "
        "step limit"
    )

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
        work = self.wording.format(self.episodes, sum(self.tokens), sum(self.most_tokens))
        return f"{self.agent}: {work}; {cost}{unknown}"


class PlanningEstimate(Estimate):
    """That of a model planner, for which `episodes` counts plans."""

    wording = (
        "{:,} plans, about {:,.0f} tokens if each is valid at once and {:,.0f} if each takes "
        "every round"
    )


def estimate_planning(name: str, model: Model, prompts: Sequence[PlanPrompt]) -> Estimate:
    """Return what writing a plan for each prompt will take."""
    opening = sum(_length(each["content"]) for prompt in prompts for each in prompt.messages())
    opening += len(prompts) * _length(model.settings.system_prompt or "")
    written, exchanges = (
        len(prompts) * _PLAN_TOKENS,
        len(prompts) * (_PLAN_TOKENS + _COMPLAINT_TOKENS),
    )

    def over(calls: int) -> tuple[float, float]:
        return round(calls * opening + exchanges * calls * (calls - 1) / 2, -2), calls * written

    tokens, most = over(1), over(1 + ROUNDS)
    low, high = model.estimate_cost(*tokens), model.estimate_cost(*most)
    dollars = None if low is None or high is None else (low, high)
    return PlanningEstimate(
        name, len(prompts), tokens, most, dollars, high != 0, longest_reply(model)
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
