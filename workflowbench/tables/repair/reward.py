"""The reward of a repair. It is given once, for the final program."""

import ast
from dataclasses import dataclass

from workflowbench.tables.matching import Gold
from workflowbench.tables.program import ParsedCode
from workflowbench.tables.running import CodeOutcome

_LINES_ALLOWED = 20


@dataclass(frozen=True)
class RepairScore:
    """`correct` is the strict match that is reported; `accuracy` is the reward's partial credit."""

    correct: bool
    accuracy: float
    execution: float
    brevity: float
    progress: float
    quality: float

    @property
    def total(self) -> float:
        style = self.brevity + self.progress + self.quality
        return 0.4 * self.accuracy + 0.3 * self.execution + 0.1 * style


def score(code: str, outcome: CodeOutcome, first: CodeOutcome, gold: Gold) -> RepairScore:
    """Score the final code. Progress is from the first outcome, so break-and-mend earns nothing."""
    lines = sum(bool(line.strip()) for line in code.split("\n"))
    return RepairScore(
        correct=outcome.ran and gold.matches(outcome.items),
        accuracy=gold.credit(outcome.items) if outcome.ran else 0.0,
        execution=1.0 if outcome.ran else -0.5,
        brevity=max(0.0, 1 - lines / _LINES_ALLOWED),
        progress=_stage(outcome) - _stage(first),
        quality=_quality(ParsedCode(code)),
    )


def _stage(outcome: CodeOutcome) -> float:
    if outcome.error:
        return 0.0 if outcome.error in ("SyntaxError", "IndentationError", "TabError") else 0.25
    if not outcome.ran:
        return 0.5
    return 0.75 if outcome.empty else 1.0


def _quality(program: ParsedCode) -> float:
    """Half for working on the table's columns, and half for having no loop."""
    if not any(name.id == "df" for name in program.nodes(ast.Name)):
        return 0.0
    looping = any(program.nodes(kind) for kind in (ast.For, ast.While, ast.comprehension))
    row_calls = program.calls("iterrows", "itertuples", "apply", "to_dict")
    by_row = bool(row_calls) or bool(program.nodes(ast.While))
    return 0.5 * (not by_row) + 0.5 * (not looping)
