"""The symptoms that can be recognised, and the evidence in which they are sought."""

import ast
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from workflowbench.documents import read_document
from workflowbench.tables.program import ParsedCode, Use
from workflowbench.tables.question import Question
from workflowbench.tables.running import CodeOutcome
from workflowbench.tables.table import Column, DataTable

Kind = Literal["syntax", "runtime", "timeout", "logic", "semantic"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Symptom:
    """A kind of defect, the strategy that repairs it, and the types of error that it `explains`.

    A `certain` symptom is a defect wherever it is found, whatever the question means.
    """

    strategy: str
    kind: Kind
    explains: tuple[str, ...] = ()
    certain: bool = False


TYPED_IN = "TableIgnored"  # the error of code that works on its own copy of the sample rows
BAD_TYPE = ("TypeError", "UFuncTypeError", "ValueError", "AttributeError")
_NO_ROWS = ("IndexError", "ValueError", "ZeroDivisionError")

_GROUPS = {"bad type": BAD_TYPE, "no rows": _NO_ROWS}


def _symptom(strategy: str, kind: Kind, errors: list[str], certain: bool) -> Symptom:
    explains = tuple(error for name in errors for error in _GROUPS.get(name, [name]))
    return Symptom(strategy, kind, explains, certain)


_TABLE = read_document(Path(__file__).with_name("symptoms.yaml"))
SYMPTOMS: dict[str, Symptom] = {name: _symptom(*row) for name, row in _TABLE.items()}


@dataclass(frozen=True)
class Finding:
    """A symptom at one place: `node` is what is wrong, and `better` what is probably meant.

    It is `proven` if the code and the cells alone show a defect and its one repair.
    """

    symptom: str
    detail: str
    node: ast.AST | None = None
    column: str = ""
    better: str = ""
    proven: bool = False

    @property
    def certain(self) -> bool:
        """Whether it is a defect. Anything else is a guess, and may not change an answer."""
        return self.proven or SYMPTOMS[self.symptom].certain


@dataclass(frozen=True)
class Evidence:
    """All that a diagnosis may look at. The right answer is no part of it."""

    table: DataTable
    question: Question
    program: ParsedCode
    outcome: CodeOutcome

    @cached_property
    def uses(self) -> list[tuple[Use, Column]]:
        """The program's uses of columns that exist."""
        columns = self.table.columns
        return [(use, columns[use.name]) for use in self.program.uses if use.name in columns]

    @cached_property
    def used(self) -> set[str]:
        return {use.name for use, _ in self.uses}

    @property
    def came_to_nothing(self) -> bool:
        """Whether the outcome is one that a filter with no rows gives."""
        return self.outcome.empty or self.outcome.number == 0 or self.outcome.error in _NO_ROWS
