"""plans.jsonl: the planners' plans that a run plays, written once and never asked for again."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from workflowbench.agents.language_planner import WrittenPlan
from workflowbench.agents.planners import COSINE, TRAINED, check_built_in, load_planner, plan_task
from workflowbench.errors import WorkflowBenchError, refuse_newer
from workflowbench.runs.lines import append_text, read_records
from workflowbench.runs.manifest import Manifest
from workflowbench.storage import write_atomically
from workflowbench.workflows.flaw_registry import GENERATED
from workflowbench.workflows.task import Task

PLANS_FILE = "plans.jsonl"
PLANS_FORMAT = 1


@dataclass(frozen=True)
class PlanRecord:
    """A line of the file."""

    condition: str
    task: str
    plan: WrittenPlan


_RECORD = TypeAdapter(PlanRecord)


def planner_of(condition: str) -> str:
    """Return the spec of the planner that a generated condition names."""
    return TRAINED if condition == GENERATED else condition.partition(":")[2]


class RunPlans:
    """A run's plans. Those that it lacks are written on first use, but never by a model.

    Attributes:
        lines: All of them, as the text of the file.
        awaited: The conditions whose plans a model is yet to write. Until it has, the reference
            plans stand in, to count episodes and estimate tokens.
    """

    def __init__(self, lines: str = "") -> None:
        self.lines = ""
        self.awaited: set[str] = set()
        self._plans: dict[tuple[str, str], WrittenPlan] = {}
        self._complete_in: Path | None = None
        self._trained = TRAINED
        self._take(map(_RECORD.validate_json, lines.splitlines()))

    @classmethod
    def stored(cls, folder: Path, manifest: Manifest) -> Self:
        """Return the plans of the run in a folder."""
        plans, version = cls(), manifest.benchmark_details.get("plans_format")
        refuse_newer(version, PLANS_FORMAT, folder / PLANS_FILE)
        plans._read(folder)
        if version is None:  # it is from before plans were stored, when `trained` was this policy
            plans._trained = COSINE
        elif manifest.suite_hash is not None:  # which is set once every plan is stored
            plans._complete_in = folder
        return plans

    def lacking(self, condition: str, tasks: Sequence[Task]) -> list[Task]:
        """Return the tasks that have no plan under this condition yet."""
        check_built_in(tasks)
        return [task for task in tasks if (condition, task.id) not in self._plans]

    def for_tasks(self, condition: str, tasks: Sequence[Task]) -> list[WrittenPlan]:
        """Return each task's plan under a generated condition."""
        lacking = self.lacking(condition, tasks)
        if condition in self.awaited:
            return [WrittenPlan(task.plan.steps) for task in tasks]
        if lacking and self._complete_in:
            raise WorkflowBenchError(
                f"{self._complete_in / PLANS_FILE} lacks the plan that {lacking[0].id} was played "
                f"with under {condition}"
            )
        if lacking:
            spec = planner_of(condition)
            choose = load_planner(self._trained if spec == TRAINED else spec)
            self._take(PlanRecord(condition, task.id, plan_task(choose, task)) for task in lacking)
        return [self._plans[condition, task.id] for task in tasks]

    def save(self, folder: Path) -> None:
        """Store them all, with any that another process has stored since the folder was read."""
        self._read(folder)
        write_atomically(folder / PLANS_FILE, self.lines)

    def append(self, folder: Path, record: PlanRecord) -> None:
        """Add a plan, and store it at once."""
        append_text(folder / PLANS_FILE, self._take([record]))

    def _read(self, folder: Path) -> None:
        if (folder / PLANS_FILE).exists():
            self._take(read_records(folder / PLANS_FILE, PlanRecord))

    def _take(self, records: Iterable[PlanRecord]) -> str:
        """Add the records that are new, and return their lines."""
        added = ""
        for record in records:
            if (key := (record.condition, record.task)) not in self._plans:
                row = dataclasses.asdict(record)
                row["plan"] = {name: value for name, value in row["plan"].items() if value}
                line = json.dumps(row, separators=(",", ":"))
                # Read back, so that the plan that is played is the one that a replay will find.
                self._plans[key] = _RECORD.validate_json(line).plan
                added += f"{line}\n"
        self.lines += added
        return added
