"""The batches of a run: their prompts before the policy writes, their advantages after."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workflowbench.training.advantages import Floats, tied_groups
from workflowbench.training.language.buffer import ExperienceBuffer
from workflowbench.training.language.checkpoints import Progress
from workflowbench.training.language.grading import Sample, rates
from workflowbench.training.language.prompts import seed_of
from workflowbench.training.language.records import sample_rows
from workflowbench.training.language.run import Run
from workflowbench.training.language.sampler import CaseSampler
from workflowbench.training.language.task import Case
from workflowbench.training.language.tie_break import batch_advantages, rewards_of
from workflowbench.training.language.writing import Tokens


class Rollouts:
    """Every process holds the same sampler and buffer, and writes its share of each batch."""

    def __init__(self, run: Run, progress: Progress) -> None:
        self._run, config = run, run.config
        self.sampler = CaseSampler(run.prompts.training, config.domain_ratios, config.seed)
        self.sampler.drawn = dict(progress.drawn)
        self.buffer = ExperienceBuffer(config.buffer, progress.buffer)
        self._cases: Sequence[Case] = ()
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
        samples = self._run.grader.grade(self._cases, completions)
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
