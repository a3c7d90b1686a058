"""A search's folder: its programs and their test scores."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from workflowbench.errors import WorkflowBenchError
from workflowbench.runs.lines import append_lines, read_records
from workflowbench.training.search.tree import Node, ProgramScore

NODES_FILE = "programs.jsonl"
TESTS_FILE = "tests.jsonl"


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
