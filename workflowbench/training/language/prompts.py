"""Choosing a run's prompts: its cases, their order, and the programs shown as examples."""

import hashlib
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.providers.generation import Tokens, encode_prompt
from workflowbench.training.language.config import Buffer, LanguageConfig
from workflowbench.training.tasks.similarity import canonical
from workflowbench.training.tasks.task import Graded, LanguageTask, TrainingCase

_SHOWN_FROM_BEST = 10


class Prompts:
    """Prompts are never truncated. A case whose prompt is too long is left out, and counted."""

    def __init__(self, task: LanguageTask, tokenizer: Any, config: LanguageConfig) -> None:
        self._task, self.tokenizer, self._limit = task, tokenizer, config.max_prompt_tokens
        if shared := {case.id for case in task.training} & {case.id for case in task.held_out}:
            raise WorkflowBenchError(f"the case {min(shared)} is both trained on and held out")
        self.training, held_out = (
            [case for case in cases if len(self.encode(case)) <= self._limit]
            for cases in (task.training, task.held_out)
        )
        self.too_long = len(task.training) + len(task.held_out) - len(self.training + held_out)
        if not self.training:
            raise WorkflowBenchError(
                f"none of the {len(task.training):,} training cases has a prompt within "
                f"max_prompt_tokens ({self._limit:,})"
            )
        if ratios := config.domain_ratios:
            held_out = [case for case in held_out if ratios.get(case.domain)]
        # The choice does not depend on the seed, so that runs are compared on the same cases.
        held_out.sort(key=lambda case: seed_of(case.id))
        self.held_out = held_out[: config.evaluation.cases]

    def encode(self, case: TrainingCase, examples: Sequence[str] = ()) -> Tokens:
        """The prompt, with as many of `examples` as fit."""
        tokens = encode_prompt(self.tokenizer, self._task.prompt(case, examples))
        return (
            self.encode(case, examples[:-1]) if examples and len(tokens) > self._limit else tokens
        )

    def fingerprint(self) -> str:
        """Return a hash of the cases' ids."""
        return f"{seed_of([c.id for c in self.training], [c.id for c in self.held_out]):016x}"


def seed_of(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:7])


class CaseSampler:
    """Keeps the ratios exactly, and shows every case of a domain before it repeats one.

    `drawn`, the count for each domain, is its whole state. Without ratios, cases weigh the same.
    """

    def __init__(
        self, cases: Sequence[TrainingCase], ratios: Mapping[str, float] | None, seed: int
    ) -> None:
        self._cases: dict[str, list[TrainingCase]] = {}
        for case in cases:
            self._cases.setdefault(case.domain, []).append(case)
        ratios = ratios or {domain: len(found) for domain, found in self._cases.items()}
        self._ratios = {domain: ratio for domain, ratio in sorted(ratios.items()) if ratio}
        for domain in self._ratios:
            if domain not in self._cases:
                raise WorkflowBenchError(
                    f"domain_ratios names {domain!r}, but the training cases are of "
                    f"{', '.join(self._cases)}; set its ratio to 0"
                )
        self._seed = seed
        self.drawn: dict[str, int] = {}

    def draw(self, count: int) -> list[TrainingCase]:
        return [self._next() for _ in range(count)]

    def _next(self) -> TrainingCase:
        domain = min(self._ratios, key=lambda d: (self.drawn.get(d, 0) + 0.5) / self._ratios[d])
        cases, position = self._cases[domain], self.drawn.get(domain, 0)
        self.drawn[domain] = position + 1
        epoch, place = divmod(position, len(cases))
        random = np.random.default_rng([self._seed, zlib.crc32(domain.encode()), epoch])
        return cases[int(random.permutation(len(cases))[place])]


class Experience(BaseModel):
    """A program, the case on which it first did well, and its rewards from then on."""

    model_config = ConfigDict(frozen=True)

    domain: str
    program: str
    case: str
    runs: int = 0
    total_reward: float = 0.0

    @property
    def merit(self) -> float:
        """The mean reward with one run of zero added, which favours programs tried often."""
        return self.total_reward / (self.runs + 1)


class ExperienceBuffer:
    """The best programs so far, by domain, to show to the policy as examples."""

    def __init__(self, settings: Buffer, entries: Iterable[Experience] = ()) -> None:
        self._settings = settings
        self._domains: dict[str, dict[str, Experience]] = {}
        for entry in entries:
            self._domains.setdefault(entry.domain, {})[canonical(entry.program)] = entry

    def add(self, case: TrainingCase, graded: Graded) -> None:
        if graded.reward is None or not (graded.valid and graded.program):
            return
        kept, form = self._domains.setdefault(case.domain, {}), canonical(graded.program)
        if form not in kept and graded.reward < self._settings.min_reward:
            return
        old = kept.get(form) or Experience(domain=case.domain, program=graded.program, case=case.id)
        kept[form] = old.model_copy(
            update={"runs": old.runs + 1, "total_reward": old.total_reward + graded.reward}
        )
        while len(kept) > self._settings.size:
            del kept[min(kept, key=lambda each: kept[each].merit)]

    def examples(self, domain: str, random: np.random.Generator) -> list[str]:
        """Return some of the domain's best programs for `share` of the calls, and else none."""
        if random.random() >= self._settings.share:
            return []
        ranked = sorted(self._domains.get(domain, {}).values(), key=lambda entry: -entry.merit)
        best = ranked[: max(_SHOWN_FROM_BEST, self._settings.examples)]
        chosen = random.permutation(len(best))[: self._settings.examples]
        return [best[index].program for index in chosen]

    def entries(self) -> list[Experience]:
        return [entry for kept in self._domains.values() for entry in kept.values()]
