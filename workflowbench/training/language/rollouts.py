"""A run's batches: their prompts before generation, and their advantages after grading."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workflowbench.llm.providers.generation import Tokens
from workflowbench.training.advantages import (
    Floats,
    group_advantages,
    tied_groups,
    workflow_aware_advantages,
)
from workflowbench.training.language.checkpoints import Progress
from workflowbench.training.language.config import TieBreak
from workflowbench.training.language.grading import Sample, grade, rates, sample_rows
from workflowbench.training.language.prompts import CaseSampler, ExperienceBuffer, seed_of
from workflowbench.training.language.run import LanguageRun
from workflowbench.training.tasks.similarity import canonical, distances
from workflowbench.training.tasks.task import Graded, TrainingCase


def rewards_of(batch: Sequence[Graded], group_size: int) -> Floats:
    rewards = [np.nan if graded.reward is None else graded.reward for graded in batch]
    return np.array(rewards, dtype=np.float64).reshape(-1, group_size)


def batch_advantages(
    batch: Sequence[Graded], group_size: int, tie_break: TieBreak | None
) -> Floats:
    """Return each sample's advantage; groups are consecutive. No `tie_break` is plain GRPO."""
    rewards = rewards_of(batch, group_size)
    if tie_break is None:
        return group_advantages(rewards).ravel()
    scores = np.full(len(batch), np.nan)
    kept = np.flatnonzero(~np.isnan(rewards))
    if kept.size:
        scores[kept] = _scores([batch[int(i)] for i in kept], kept // group_size, tie_break)
    return workflow_aware_advantages(
        rewards,
        scores.reshape(rewards.shape),
        alpha=tie_break.alpha,
        min_spread=tie_break.min_spread,
    ).ravel()


def _scores(batch: Sequence[Graded], groups: np.ndarray, weights: TieBreak) -> Floats:
    diversity = distances([graded.program for graded in batch]).sum(axis=1)
    execution = np.array([graded.execution for graded in batch])
    tokens = np.array([graded.usage.tokens for graded in batch])
    kinds = np.array([len(set(graded.operators)) for graded in batch])
    scores = (
        weights.diversity * diversity / max(len(batch) - 1, 1)
        + weights.revision * np.array([graded.revision_gain for graded in batch])
        + weights.execution * execution
        # A program that fails early must not count as efficient.
        + weights.efficiency * execution * (1 - tokens / max(tokens.max(), 1))
        + weights.variety * kinds / max(kinds.max(), 1)
    )
    # Copies of one program differ only by the executor's randomness, which the policy cannot learn.
    forms = np.array([canonical(graded.program) for graded in batch], dtype=object)
    copies = (forms[:, None] == forms) & (groups[:, None] == groups)
    return np.array([scores[row].mean() for row in copies])


class Rollouts:
    """Every process holds the same sampler and buffer, and writes its share of each batch."""

    def __init__(self, run: LanguageRun, progress: Progress) -> None:
        self._run, config = run, run.config
        self.sampler = CaseSampler(run.prompts.training, config.domain_ratios, config.seed)
        self.sampler.drawn = dict(progress.drawn)
        self.buffer = ExperienceBuffer(config.buffer, progress.buffer)
        self._cases: Sequence[TrainingCase] = ()
        self._samples: list[Sample] = []
        self._advantages: list[float] = []

    def next_prompts(self) -> tuple[Sequence[Tokens], Sequence[int]]:
        """This process's prompts, and the seed of each one's completion."""
        config, share = self._run.config, self._run.processes.share
        first = sum(self.sampler.drawn.values())
        cases, prompts, seeds = [], [], []
        for number, case in enumerate(self.sampler.draw(config.batch_size), start=first):
            random = np.random.default_rng(seed_of(config.seed, "examples", number))
            prompt = self._run.prompts.encode(case, self.buffer.examples(case.domain, random))
            cases += [case] * config.group_size
            prompts += [prompt] * config.group_size
            seeds += [seed_of(config.seed, number, index) for index in range(config.group_size)]
        self._cases = share(cases)
        return share(prompts), share(seeds)

    def score(self, completions: Sequence[str]) -> tuple[Sequence[float], Sequence[bool]]:
        """This process's advantages, worked out over the whole batch, and which were lost."""
        config, share = self._run.config, self._run.processes.share
        samples = grade(self._run, self._cases, completions)
        batch = [sample.graded for sample in samples]
        tie_break = config.tie_break if config.advantage == "wa_grpo" else None
        advantages = batch_advantages(batch, config.group_size, tie_break).tolist()
        for sample in samples:
            self.buffer.add(sample.case, sample.graded)
        self._samples += samples
        self._advantages += advantages
        return share(advantages), share([graded.reward is None for graded in batch])

    def close_step(self, step: int) -> tuple[dict[str, float], list[dict[str, Any]]]:
        """The metrics and the rows of the samples since the last call."""
        samples, self._samples = self._samples, []
        advantages, self._advantages = self._advantages, []
        if not samples:  # a further pass over the last batch
            return {}, []
        size = self._run.config.group_size
        table: Floats = np.reshape(advantages, (-1, size))
        metrics = rates(samples, "rollout") | {
            "rollout/samples": len(samples),
            "train/tied_groups": tied_groups(rewards_of([s.graded for s in samples], size)).mean(),
            "train/silent_groups": float(np.mean(~table.any(axis=1))),
            "train/advantage_spread": float(table.std()),
            "buffer/programs": len(self.buffer.entries()),
        }
        rows = zip(sample_rows(samples, "rollout", step), advantages, strict=True)
        return metrics, [row | {"advantage": advantage} for row, advantage in rows]
