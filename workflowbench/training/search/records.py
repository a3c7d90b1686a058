"""A search's folder: its programs, its test scores and what it has paid."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Model, SpendingCap, Usage
from workflowbench.runs.lines import append_lines, read_records
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, write_manifest
from workflowbench.training.search.tree import Node, Score

NODES_FILE = "programs.jsonl"
TESTS_FILE = "tests.jsonl"


@dataclass(frozen=True)
class _Test:
    program: int
    score: Score


class _Paid(BaseModel):
    usage: Usage = Usage()
    against_cap: float = 0.0


Meters = Mapping[Model, tuple[Usage, float]]


def read_meters(models: Iterable[Model]) -> Meters:
    return {model: (model.usage, model.spent) for model in models}


class Records:
    """What earlier sittings paid is added to `cap`, so that it bounds the whole search."""

    def __init__(
        self, folder: Path, manifest: Manifest, meters: Meters, cap: SpendingCap | None
    ) -> None:
        self._folder, self._manifest = folder, manifest
        nodes, tests = folder / NODES_FILE, folder / TESTS_FILE
        self.nodes = list(read_records(nodes, Node)) if nodes.exists() else []
        for place, node in enumerate(self.nodes):
            if node.id != place or not (node.parent is None or 0 <= node.parent < place):
                raise WorkflowBenchError(f"{nodes}: program {place} is missing or out of place")
        found = read_records(tests, _Test) if tests.exists() else ()
        self.tests = {test.program: test.score for test in found}
        self._earlier = validate(_Paid, manifest.details.get("paid", {}), MANIFEST_FILE)
        self._meters = meters
        if cap is not None:
            cap.spent += self._earlier.against_cap

    def add(self, node: Node) -> None:
        append_lines(self._folder / NODES_FILE, [dataclasses.asdict(node)])
        self.nodes.append(node)

    def add_test(self, node: Node, score: Score) -> None:
        append_lines(self._folder / TESTS_FILE, [dataclasses.asdict(_Test(node.id, score))])
        self.tests[node.id] = score

    def note_spending(self) -> Usage:
        """Returns all that the search has paid. A kill loses only what came after the last call."""
        paid = self._earlier.model_copy()
        for model, (usage, spent) in self._meters.items():
            paid.usage += _since(usage, model.usage)
            paid.against_cap += model.spent - spent
        stored = self._manifest.details.get("paid", {}).get("against_cap", 0.0)
        self._manifest.details["paid"] = paid.model_dump()
        if paid.against_cap > stored:
            write_manifest(self._folder, self._manifest)
        return paid.usage


def _since(before: Usage, now: Usage) -> Usage:
    return Usage(
        now.calls - before.calls,
        now.input_tokens - before.input_tokens,
        now.output_tokens - before.output_tokens,
        None if now.cost is None else now.cost - (before.cost or 0.0),
        now.unmetered_calls - before.unmetered_calls,
    )
