"""Keeping the problems that are scored on apart from those that are learnt from."""

import hashlib
from collections.abc import Sequence

from workflowbench.programs import Problem


def problem_key(problem: Problem) -> str:
    """The same for one problem under two ids, or with other spacing or capitals."""
    words = " ".join(problem.text.casefold().split())
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:16]


def split_problems(
    problems: Sequence[Problem], held_out: Sequence[Problem] | None, share: float
) -> tuple[list[Problem], list[Problem]]:
    """The problems to learn from, and those held out: the given ones, or `share` of each domain.

    Repeats are dropped, no problem is on both sides, and the order of a file does not matter.
    """
    pool = _by_key(problems)
    aside = _by_key(held_out or ())
    if held_out is None:
        for domain in {problem.domain for problem in pool.values()}:
            keys = [key for key, problem in pool.items() if problem.domain == domain]
            count = min(round(share * len(keys)), len(keys) - 1)
            aside |= {key: pool[key] for key in keys[:count]}
    return [pool[key] for key in pool if key not in aside], [aside[key] for key in sorted(aside)]


def _by_key(problems: Sequence[Problem]) -> dict[str, Problem]:
    return dict(sorted({problem_key(problem): problem for problem in problems[::-1]}.items()))
