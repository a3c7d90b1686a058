"""Drawing training cases by domain ratio."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.training.language.task import Case


class CaseSampler:
    """Keeps the ratios exactly, and shows every case of a domain before it repeats one.

    `drawn`, the count for each domain, is its whole state. Without ratios, cases weigh the same.
    """

    def __init__(
        self, cases: Sequence[Case], ratios: Mapping[str, float] | None, seed: int
    ) -> None:
        self._cases: dict[str, list[Case]] = {}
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

    def draw(self, count: int) -> list[Case]:
        return [self._next() for _ in range(count)]

    def _next(self) -> Case:
        domain = min(self._ratios, key=lambda d: (self.drawn.get(d, 0) + 0.5) / self._ratios[d])
        cases, position = self._cases[domain], self.drawn.get(domain, 0)
        self.drawn[domain] = position + 1
        epoch, place = divmod(position, len(cases))
        random = np.random.default_rng([self._seed, zlib.crc32(domain.encode()), epoch])
        return cases[int(random.permutation(len(cases))[place])]
