"""Code that runs, and answers another question: its aggregate, direction, column or shape."""

import ast
from collections.abc import Iterator

from workflowbench.tables.causes.signs import Evidence, Finding
from workflowbench.tables.program import Program, Use, called, literal
from workflowbench.tables.question import Direction

_HIGH = ("max", "idxmax", "argmax", "nlargest")
_LOW = ("min", "idxmin", "argmin", "nsmallest")
_AGGREGATES = ("sum", "mean", "median", "count", "nunique")


def find(evidence: Evidence) -> Iterator[Finding]:
    yield from _direction(evidence)
    yield from _aggregate(evidence)
    yield from _unasked_column(evidence)
    if evidence.outcome.ran and evidence.outcome.value is not None:
        yield from _shape(evidence)


def _direction(evidence: Evidence) -> Iterator[Finding]:
    program, question = evidence.program, evidence.question
    calls = program.calls(*_HIGH, *_LOW, "sort_values")
    taken = {_direction_of(call, program) for call in calls}
    firm = question.direction(firm=True)
    wanted = firm or question.direction(firm=False)
    if wanted and len(taken) == 1 and taken != {wanted}:
        sign = "opposite_direction" if firm else "doubtful_direction"
        for call in calls:
            yield Finding(sign, f"the question seems to ask for the {wanted}est", call)


def _direction_of(call: ast.Call, program: Program) -> Direction:
    if called(call) != "sort_values":
        return "high" if called(call) in _HIGH else "low"
    descending = any(k.arg == "ascending" and literal(k.value) is False for k in call.keywords)
    indexes = (literal(node.slice) for node in program.nodes(ast.Subscript))
    from_end = any(isinstance(i, int) and i < 0 for i in indexes) or bool(program.calls("tail"))
    return "high" if descending != from_end else "low"


def _aggregate(evidence: Evidence) -> Iterator[Finding]:
    program, question = evidence.program, evidence.question
    on_columns = {step for use, _ in evidence.uses for step in use.steps}
    calls = [c for c in program.calls(*_AGGREGATES) if called(c) in on_columns and not c.args]
    used = {called(call) for call in calls}
    wanted = question.aggregate
    numeric = any(c.holds_numbers and used & {*use.steps} for use, c in evidence.uses)
    if wanted is None and used == {"count"} and numeric and not question.says("number of"):
        wanted = "sum"  # "how many goals" adds up a column of goals
    if wanted and len(used) == 1 and wanted not in used and (numeric or wanted == "nunique"):
        for call in calls:
            detail = f"the question seems to ask for {wanted}, not {called(call)}"
            yield Finding("other_aggregate", detail, call.func, better=wanted)


def _unasked_column(evidence: Evidence) -> Iterator[Finding]:
    question, table = evidence.question, evidence.table
    unused = [c for c in table.columns.values() if c.name not in evidence.used]
    named = [c.name for c in unused if c.holds_numbers and question.naming(c.name) > 0.5]
    asked = question.asked_column(table) if question.wants_name else None
    for use, column in evidence.uses:
        if question.naming(use.name) > 0:
            continue
        if column.holds_numbers and named:
            better = named[0]
        elif asked and asked not in evidence.used and _gives_answer(use, evidence):
            better = asked
        else:
            continue
        detail = f"the question names {better!r}, not {use.name!r}"
        yield Finding("unasked_column", detail, use.label, better=better)


def _gives_answer(use: Use, evidence: Evidence) -> bool:
    """Whether the answer is cells of this column, as they are."""
    if not {*use.steps} <= {"iloc", "values", "tolist", "item", "unique"}:
        return False
    node, series = evidence.program.answer, use.series
    while node is not series and isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node is series


def _shape(evidence: Evidence) -> Iterator[Finding]:
    question, outcome, node = evidence.question, evidence.outcome, evidence.program.answer
    subject = question.subject_column(evidence.table) or ""
    one_row = outcome.shape == "mapping" and outcome.value.keys() <= evidence.table.columns.keys()
    no_count = outcome.number is None or called(node) in ("idxmax", "idxmin")
    if question.wants_count and no_count and not question.wants_several:
        yield Finding(
            "count_wanted", "the question asks how many, and the answer is no count", node
        )
    elif outcome.empty:
        return
    elif outcome.shape == "frame" or one_row:
        detail = "the answer holds whole rows, where a value was asked for"
        yield Finding("frame_for_value", detail, node, subject)
    elif question.wants_name and _is_measure(subject, evidence):
        detail = f"the answer is a number, where a {subject!r} was asked for"
        yield Finding("number_for_name", detail, node, subject)
    elif len(outcome.items) > 1 and not question.wants_several:
        detail = f"the answer has {len(outcome.items)} values, where one was asked for"
        yield Finding("many_for_one", detail, node)


def _is_measure(subject: str, evidence: Evidence) -> bool:
    """Whether the answer is a measure or a row's label, and none of the subject's cells."""
    outcome = evidence.outcome
    values = list(outcome.value.values()) if outcome.shape == "mapping" else [outcome.value]
    if (
        subject
        and subject not in evidence.used
        and called(evidence.program.answer) in ("max", "min")
    ):
        return True
    if not subject or any(type(value) not in (int, float) for value in values):
        return False
    column = evidence.table.columns[subject]
    return not column.holds_numbers or (
        column.content == "number" and values[0] not in column.cells
    )
