"""How an episode ended, and the scores of many."""

import dataclasses
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from workflowbench.llm import Usage
from workflowbench.programs.grading.grade import Grade

FORMAT_VERSION = 1

Outcome = Literal["graded", "invalid", "crashed", "provider_error", "problem_error"]


@dataclass(frozen=True)
class OperatorCall:
    """One finished call, as the host saw it. The operator of `await llm(prompt)` is ``llm``."""

    operator: str
    arguments: Mapping[str, Any]
    result: Mapping[str, Any] | None
    error: str
    usage: Usage


@dataclass(frozen=True)
class ProgramResult:
    """The result of one program on one problem.

    Attributes:
        problem_id: The problem's id.
        domain: The problem's domain: `math`, `code` or `qa`.
        outcome: `graded`, `invalid`, `crashed`, `provider_error` or `problem_error`.
        answer: What the program returned, or None.
        grade: The answer's `level`, `reward` and `extracted` part, or None if it was not graded.
        error: Why there is no grade.
        repairs: What validation changed in the program.
        trace: The operator calls, in the order in which they began.
        usage: The calls, tokens and cost of the executor, including cache hits.
        fallback_answer: The executor's direct answer. It counts in neither `usage` nor `reward`.
        cut_off: How many replies were truncated at the model's token limit.
    """

    problem_id: str
    domain: str
    outcome: Outcome
    answer: str | None = None
    grade: Grade | None = None
    error: str = ""
    repairs: tuple[str, ...] = ()
    trace: tuple[OperatorCall, ...] = ()
    usage: Usage = dataclasses.field(default_factory=Usage)
    fallback_answer: str | None = None
    cut_off: int = 0

    @property
    def reward(self) -> float | None:
        """The reward, or None after a provider or problem error, which is not scored."""
        if self.outcome in ("provider_error", "problem_error"):
            return None
        return self.grade.reward if self.grade else 0.0

    @property
    def correct(self) -> bool:
        """Whether the answer counts towards accuracy. A judge's verdict does not."""
        return self.grade is not None and self.grade.correct

    def to_row(self) -> dict[str, Any]:
        """Return the JSON that `workflowbench program run --out` stores."""
        scores = {"reward": self.reward, "correct": self.correct}
        return {"format_version": FORMAT_VERSION, **dataclasses.asdict(self), **scores}


@dataclass(frozen=True)
class Scores:
    """Means over the `scored` episodes, those that have a reward. They are None if there are none.

    `interval` is Wilson's, at 95%, for `accuracy`. `usage` covers every episode.
    """

    problems: int
    scored: int
    accuracy: float | None
    interval: tuple[float, float] | None
    reward: float | None
    outcomes: Mapping[str, int]
    usage: Usage

    def __str__(self) -> str:
        outcomes = ", ".join(f"{count:,} {name}" for name, count in self.outcomes.items() if count)
        if self.interval is None:
            return f"nothing was scored ({outcomes or 'no episodes'})"
        low, high = self.interval
        return (
            f"accuracy {self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}), "
            f"mean reward {self.reward:.3f}, over {self.scored:,} problems ({outcomes})"
        )


def score(results: Iterable[ProgramResult]) -> Scores:
    """Summarise episodes. Invalid and crashed programs count as wrong.

    Args:
        results: The episodes. Those with a provider or problem error are not scored.

    Returns:
        The accuracy with its interval, the mean reward, the outcome counts and the usage.
    """
    from scipy.stats import binomtest

    results = list(results)
    rewards = [result.reward for result in results if result.reward is not None]
    right = sum(result.correct for result in results)
    counts = Counter(result.outcome for result in results)
    wilson = binomtest(right, len(rewards)).proportion_ci(method="wilson") if rewards else None
    return Scores(
        problems=len(results),
        scored=len(rewards),
        accuracy=right / len(rewards) if rewards else None,
        interval=(float(wilson.low), float(wilson.high)) if wilson else None,
        reward=statistics.fmean(rewards) if rewards else None,
        outcomes={outcome: counts[outcome] for outcome in get_args(Outcome)},
        usage=sum((result.usage for result in results), Usage()),
    )
