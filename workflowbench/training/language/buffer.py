"""The best programs so far, by domain, to show to the policy as examples."""

from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel, ConfigDict

from workflowbench.training.language.config import Buffer
from workflowbench.training.language.likeness import canonical
from workflowbench.training.language.task import Case, Graded

_SHOWN_FROM_BEST = 10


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
        """The mean reward with one run of zero added, so that one lucky run does not lead."""
        return self.total_reward / (self.runs + 1)


class ExperienceBuffer:
    def __init__(self, settings: Buffer, entries: Iterable[Experience] = ()) -> None:
        self._settings = settings
        self._domains: dict[str, dict[str, Experience]] = {}
        for entry in entries:
            self._domains.setdefault(entry.domain, {})[canonical(entry.program)] = entry

    def add(self, case: Case, graded: Graded) -> None:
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
        """Some of the domain's best, or, for the rest of the prompts, none."""
        if random.random() >= self._settings.share:
            return []
        ranked = sorted(self._domains.get(domain, {}).values(), key=lambda entry: -entry.merit)
        best = ranked[: max(_SHOWN_FROM_BEST, self._settings.examples)]
        chosen = random.permutation(len(best))[: self._settings.examples]
        return [best[index].program for index in chosen]

    def entries(self) -> list[Experience]:
        return [entry for kept in self._domains.values() for entry in kept.values()]
