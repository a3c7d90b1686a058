"""The programs tried so far, and which one to change next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workflowbench.programs import Program
from workflowbench.training.advantages import Floats

_CANDIDATES = 4
_UNIFORM_SHARE = 0.3
_SHARPNESS = 20.0


@dataclass(frozen=True)
class ProgramScore:
    """Means over a set of problems. `cost` is dollars a problem, or None if a price is unknown.

    `cut_off` counts the executor's replies that ended at its limit of tokens.
    """

    reward: float
    accuracy: float
    tokens: float
    cost: float | None
    problems: int
    reward_interval: tuple[float, float]
    cut_off: int = 0


@dataclass(frozen=True)
class Node:
    """One round. A proposal that could not be run has no score, and `fault` says why.

    `failures` describes a few validation problems that the program got wrong.
    """

    id: int
    parent: int | None
    change: str
    program: Program
    score: ProgramScore | None = None
    fault: str = ""
    failures: tuple[str, ...] = ()


def ranked(nodes: Sequence[Node]) -> list[tuple[Node, ProgramScore]]:
    """The scored programs, best first; of two that score the same, the cheaper."""
    scored = [(node, node.score) for node in nodes if node.score]
    return sorted(scored, key=lambda pair: (-round(pair[1].reward, 9), pair[1].tokens))


def parent_probabilities(nodes: Sequence[Node]) -> tuple[list[Node], Floats]:
    """Return the best few and the starting programs, with a mix of uniform and softmax odds."""
    order = enumerate(ranked(nodes))
    chosen = [pair for place, pair in order if place < _CANDIDATES or pair[0].parent is None]
    rewards = np.array([score.reward for _, score in chosen])
    weights = np.exp(_SHARPNESS * (rewards - rewards.max()))
    probabilities = _UNIFORM_SHARE / len(chosen) + (1 - _UNIFORM_SHARE) * weights / weights.sum()
    return [node for node, _ in chosen], probabilities


def descendants(nodes: Sequence[Node], ancestor: Node) -> list[Node]:
    below = {ancestor.id}
    for node in nodes:
        if node.parent in below:
            below.add(node.id)
    return [node for node in nodes if node.id in below and node is not ancestor]


def rounds_without_gain(nodes: Sequence[Node]) -> int:
    best, rounds = -np.inf, 0
    for node in nodes:
        if node.score and node.score.reward > best + 1e-9:
            best, rounds = node.score.reward, 0
        elif node.parent is not None:
            rounds += 1
    return rounds
