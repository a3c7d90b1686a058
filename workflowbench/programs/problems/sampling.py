"""Drawing problems, by domain ratios."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.programs.problems.problem import DOMAINS, Problem


def sample_problems(
    problems: Sequence[Problem],
    count: int,
    ratios: Mapping[str, float] | None = None,
    seed: int | np.random.Generator = 0,
) -> list[Problem]:
    """Sample problems. No problem repeats until all those of its domain have been sampled.

    Args:
        problems: The problems to sample from.
        count: How many to sample.
        ratios: Each domain's weight. Counts are rounded at random, so that small samples have the
            right ratios on average. By default, all problems are equally likely.
        seed: A seed, or a NumPy generator.

    Returns:
        The problems, in random order.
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


def choose_problems(
    problems: list[Problem], limit: int | None, assignments: Iterable[str], seed: int
) -> list[Problem]:
    """Apply --limit and --ratio. Repeats are refused, since they would narrow the interval."""
    ratios = _parse_ratios(assignments)
    if limit is None:
        if ratios:
            raise WorkflowBenchError("--ratio needs --limit, the number of problems to draw")
        return problems
    drawn = sample_problems(problems, limit if ratios else min(limit, len(problems)), ratios, seed)
    if len(set(map(id, drawn))) < len(drawn):
        raise WorkflowBenchError(f"there are too few problems to draw {limit} at these ratios")
    return drawn


def _parse_ratios(assignments: Iterable[str]) -> dict[str, float] | None:
    """From ``math=2`` and the like."""
    ratios = {}
    for assignment in (part for each in assignments for part in each.split(",")):
        domain, _, weight = assignment.partition("=")
        try:
            ratios[domain.strip()] = float(weight)
        except ValueError:
            raise WorkflowBenchError(f"a ratio is like math=2, not {assignment!r}") from None
    return ratios or None
