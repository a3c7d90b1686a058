"""Drawing problems, by domain ratios."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.programs.problems.problem import DOMAINS, Problem


def sample_problems(
    problems: Sequence[Problem],
    count: int,
    ratios: Mapping[str, float] | None = None,
    seed: int | np.random.Generator = 0,
) -> list[Problem]:
    """Draw `count` problems, in random order. None repeats until its domain is used up.

    Each domain gets its share of `count`, rounded up or down by chance so that small draws are
    right on average. Without `ratios`, every problem is as likely as any other.
    """
    if count < 0 or (isinstance(seed, int) and seed < 0):
        raise WorkflowBenchError("the number of problems and the seed cannot be negative")
    random = np.random.default_rng(seed)
    pools = pools_of(problems, ratios)
    edges = np.cumsum([weight for weight, _ in pools])
    ends = np.floor(edges / edges[-1] * count + random.random()).astype(int)
    drawn: list[Problem] = []
    for (_, pool), end in zip(pools, ends, strict=True):
        while (wanted := min(end - len(drawn), len(pool))) > 0:
            drawn += [pool[index] for index in random.choice(len(pool), wanted, replace=False)]
    return [drawn[index] for index in random.permutation(len(drawn))]


def pools_of(
    problems: Sequence[Problem], ratios: Mapping[str, float] | None
) -> list[tuple[float, Sequence[Problem]]]:
    """Each weight with the problems that it stands for. Raises if the ratios cannot be met."""
    if not problems:
        raise WorkflowBenchError("there are no problems to draw from")
    if ratios is None:
        return [(1.0, problems)]
    if not isinstance(ratios, Mapping):
        raise WorkflowBenchError(f"ratios are like {{'math': 2, 'qa': 1}}, not {ratios!r}")
    pools: list[tuple[float, Sequence[Problem]]] = []
    for domain, weight in sorted(ratios.items()):
        check_choice("domain", domain, DOMAINS)
        if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
            raise WorkflowBenchError(f"the ratio of {domain} must be 0 or more, got {weight!r}")
        pool = [problem for problem in problems if problem.domain == domain]
        if weight and not pool:
            raise WorkflowBenchError(f"the ratios ask for {domain} problems, and there are none")
        if weight:
            pools.append((weight, pool))
    if not pools:
        raise WorkflowBenchError("at least one domain's ratio must be above zero")
    return pools
