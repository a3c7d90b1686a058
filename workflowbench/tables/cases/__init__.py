"""Programs to repair: built-in ones with injected faults, and a model's own."""

from dataclasses import dataclass

from workflowbench.tables.diagnosis.symptoms import Kind
from workflowbench.tables.matching import Gold
from workflowbench.tables.question import Question
from workflowbench.tables.table import DataTable

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class RepairCase:
    """A program to repair, with its table, its question and the right answer.

    `kind` and `cause` label the fault that shows first, and are empty for a right program.
    A built-in case takes them from its injected `faults`; a collected one from the diagnosis.
    """

    id: str
    table: DataTable
    question: Question
    code: str
    gold: Gold
    kind: Kind | None = None
    cause: str = ""
    faults: tuple[str, ...] = ()
