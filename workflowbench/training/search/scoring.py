"""Scoring one program on a set of problems."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from workflowbench.evaluation.analysis.intervals import Groups, rate
from workflowbench.llm import ProviderError, Usage
from workflowbench.programs import Problem, Program, ProgramResult, ProgramRunner
from workflowbench.programs.runner import OnResult
from workflowbench.training.search.tree import ProgramScore

_MOST_LOST = 0.1
_FAILURES_KEPT = 3
_QUOTED = 500


def run_on(
    runner: ProgramRunner,
    program: Program,
    problems: Sequence[Problem],
    concurrency: int,
    on_result: OnResult,
) -> list[tuple[Problem, ProgramResult]]:
    """The episodes that could be scored. Those lost to the provider get a second try.

    A few may stay lost, so that one problem that a provider refuses does not block the search.
    """
    run = partial(runner.run_all, program, concurrency=concurrency, on_result=on_result)
    episodes = list(zip(problems, run(problems), strict=True))
    again = [problem for problem, result in episodes if result.reward is None]
    retried = list(zip(again, run(again), strict=True))
    lost = [result for _, result in retried if result.reward is None]
    if len(lost) > _MOST_LOST * len(problems):
        raise ProviderError(f"{len(lost)} of {len(problems)} problems were lost ({lost[0].error})")
    return [pair for pair in episodes + retried if pair[1].reward is not None]


def score_of(episodes: Sequence[tuple[Problem, ProgramResult]]) -> ProgramScore:
    count = len(episodes)
    rows = pd.DataFrame({"task": range(count), "all": 0})
    rewards = pd.Series([result.reward for _, result in episodes], dtype=float)
    reward = rate(Groups.of(rows, ["all"]), rewards).iloc[0]
    usage = sum((result.usage for _, result in episodes), Usage())
    return ProgramScore(
        reward=float(rewards.mean()),
        accuracy=sum(result.correct for _, result in episodes) / count,
        tokens=usage.tokens / count,
        cost=None if usage.cost is None else usage.cost / count,
        problems=count,
        reward_interval=(float(reward["low"]), float(reward["high"])),
        cut_off=sum(result.cut_off for _, result in episodes),
    )


def failures_in(
    episodes: Sequence[tuple[Problem, ProgramResult]], random: np.random.Generator
) -> list[str]:
    wrong = [pair for pair in episodes if not pair[1].correct]
    return [_described(*wrong[index]) for index in random.permutation(len(wrong))[:_FAILURES_KEPT]]


def _described(problem: Problem, result: ProgramResult) -> str:
    lines = [f"Problem: {_ends(problem.text)}"]
    lines += [f"Error: {_ends(result.error)}" if result.error else f"Got: {_ends(result.answer)}"]
    if problem.domain != "code":
        lines += [f"Right answer: {_ends(problem.answers[0])}"]
    return "\n".join(lines)


def _ends(text: str | None) -> str:
    """A question follows its passage, and an answer its reasoning, so the middle is what goes."""
    text, half = (text or "").strip(), _QUOTED // 2
    return text if len(text) <= _QUOTED else f"{text[:half]} [...] {text[-half:]}"
