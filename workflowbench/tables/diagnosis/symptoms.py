"""The symptoms that can be recognised, and the evidence in which they are sought."""

import ast
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from workflowbench.tables.program import ParsedCode, Use
from workflowbench.tables.question import Question
from workflowbench.tables.running import TIMEOUT, CodeOutcome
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

# The order is that of the observation, so trained weights depend on it.
SYMPTOMS = {
    "invalid_syntax": Symptom(
        "syntax", "syntax", ("SyntaxError", "IndentationError", "TabError"), certain=True
    ),
    "endless_loop": Symptom("slow_loops", "timeout", (TIMEOUT,), certain=True),
    "row_by_row": Symptom("slow_loops", "timeout", (TIMEOUT,), certain=True),
    "missing_import": Symptom("imports", "runtime", ("NameError",), certain=True),
    "outside_world": Symptom(
        "imports", "runtime", ("ModuleNotFoundError", "FileNotFoundError", TYPED_IN), certain=True
    ),
    "removed_api": Symptom("removed_apis", "runtime", ("AttributeError",), certain=True),
    "mask_operators": Symptom("syntax", "runtime", ("ValueError", "TypeError"), certain=True),
    "near_column": Symptom("column_names", "runtime", ("KeyError", "AttributeError")),
    "unknown_column": Symptom("column_names", "runtime", ("KeyError", "AttributeError")),
    "gap_in_the_way": Symptom("missing_values", "runtime", (*BAD_TYPE, "IntCastingNaNError")),
    "numbers_as_text": Symptom("type_conversion", "runtime", BAD_TYPE),
    "number_in_quotes": Symptom("type_conversion", "runtime", (*BAD_TYPE, "IndexError")),
    "formatted_numbers": Symptom("number_cleaning", "runtime", BAD_TYPE),
    "dates_as_text": Symptom("dates", "runtime", BAD_TYPE),
    "case_or_spaces": Symptom("relaxed_filters", "semantic", _NO_ROWS),
    "part_of_value": Symptom("relaxed_filters", "semantic", _NO_ROWS),
    "misspelt_value": Symptom("value_matching", "semantic", (*_NO_ROWS, "KeyError")),
    "value_elsewhere": Symptom("value_matching", "semantic", _NO_ROWS),
    "impossible_filter": Symptom("empty_results", "logic", _NO_ROWS),
    "unasked_condition": Symptom("empty_results", "logic", _NO_ROWS),
    "past_the_end": Symptom("index_bounds", "logic", ("IndexError",)),
    "wrong_indexer": Symptom(
        "index_bounds", "logic", ("KeyError", "InvalidIndexError", "AttributeError")
    ),
    "no_answer": Symptom("missing_answer", "logic", certain=True),
    "total_row": Symptom("total_rows", "logic"),
    "total_label": Symptom("total_rows", "logic"),
    "off_by_one": Symptom("index_bounds", "logic"),
    "gaps_in_column": Symptom("missing_values", "runtime"),
    "unasked_value": Symptom("value_matching", "semantic", _NO_ROWS),
    "missing_filter": Symptom("value_matching", "semantic"),
    "unasked_column": Symptom("column_names", "semantic"),
    "other_bound": Symptom("relaxed_filters", "semantic"),
    "other_aggregate": Symptom("aggregation", "semantic"),
    "count_wanted": Symptom("aggregation", "semantic"),
    "opposite_direction": Symptom("sort_direction", "semantic"),
    "doubtful_direction": Symptom("sort_direction", "semantic"),
    "frame_for_value": Symptom("answer_shape", "semantic"),
    "number_for_name": Symptom("answer_shape", "semantic"),
    "many_for_one": Symptom("answer_shape", "semantic"),
    "empty_answer": Symptom("empty_results", "logic"),
    "unexplained_error": Symptom("regeneration", "runtime"),
}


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
