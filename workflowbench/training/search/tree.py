"""The programs tried so far, their files, and which one to change next."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.programs import Program
from workflowbench.runs.lines import append_lines, read_records
from workflowbench.training.advantages import Floats

_CANDIDATES = 4
_UNIFORM_SHARE = 0.3
_SHARPNESS = 20.0
NODES_FILE = "programs.jsonl"
TESTS_FILE = "tests.jsonl"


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


@dataclass(frozen=True)
class _Test:
    program: int
    score: ProgramScore


class Records:
    """The programs and the test scores in a folder, to which more can be added."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        nodes, tests = folder / NODES_FILE, folder / TESTS_FILE
        self.nodes = list(read_records(nodes, Node)) if nodes.exists() else []
        for place, node in enumerate(self.nodes):
            if node.id != place or not (node.parent is None or 0 <= node.parent < place):
                raise WorkflowBenchError(f"{nodes}: program {place} is missing or out of place")
        found = read_records(tests, _Test) if tests.exists() else ()
        self.tests = {test.program: test.score for test in found}

    def add(self, node: Node) -> None:
        append_lines(self._folder / NODES_FILE, [dataclasses.asdict(node)])
        self.nodes.append(node)

    def add_test(self, node: Node, score: ProgramScore) -> None:
        append_lines(self._folder / TESTS_FILE, [dataclasses.asdict(_Test(node.id, score))])
        self.tests[node.id] = score
