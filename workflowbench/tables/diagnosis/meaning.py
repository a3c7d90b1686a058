"""Doubts that code answers the question: its aggregate, direction, column or shape.

They are guesses from the question's words, so nothing here is ever rewritten.
"""

import ast
import re
from collections.abc import Iterator

from workflowbench.tables.diagnosis.symptoms import Evidence, Finding
from workflowbench.tables.program import ParsedCode, Use, called, literal
from workflowbench.tables.question import PERIODS, Direction, Question

_HIGH = ("max", "idxmax", "argmax", "nlargest")
_LOW = ("min", "idxmin", "argmin", "nsmallest")
# After these, the most of what is asked for is the least of what is in the column.
_REVERSING = (
    r"drop\w*|f[ae]ll\w*|shr[aiu]nk\w*|declin\w+|decreas\w+|los[st]\w*|improv\w+|slowly|"
    r"(most|least) (?!recent|frequent|expensive|valuable)\w+(able|ible|ent|ive|ical|ior|ly)"
)
_ROWS_WANTED = "show|details|everything|rows?|records?"
_DISTINCT = "(many|number of|count|count the) (different|distinct|unique)"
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
        derived = program.computes(ast.Sub, ast.Div) or program.calls("diff", "pct_change", "rank")
        # The longest in office has the earliest date, and the highest rank the lowest number.
        dated = any(column.content.startswith("date") for _, column in evidence.uses)
        ranked = any(re.search("(?i)rank|^pos|place", name) for name in evidence.used)
        if derived or ranked or question.says(_REVERSING + ("|longest|shortest" if dated else "")):
            firm = None
        symptom = "opposite_direction" if firm else "doubtful_direction"
        yield Finding(symptom, f"the question seems to ask for the {wanted}est")


def _direction_of(call: ast.Call, program: ParsedCode) -> Direction:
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
    if used == {"count"} and wanted in (None, "sum"):
        # "How many goals" adds up a column of goals; "how many games" counts its rows.
        amount = not question.wants_count or any(map(question.counts, evidence.used))
        wanted = "sum" if amount else None
    if program.computes(ast.Div) or any(Question(name).aggregate for name in evidence.used):
        return  # a mean that is worked out by hand, or a column with a name such as "Total"
    if wanted == "nunique" and not (question.wants_count and question.says(_DISTINCT)):
        return
    if wanted and len(used) == 1 and wanted not in used and (numeric or wanted == "nunique"):
        yield Finding("other_aggregate", f"the question seems to ask for {wanted}, not {min(used)}")


def _unasked_column(evidence: Evidence) -> Iterator[Finding]:
    question, table = evidence.question, evidence.table
    unused = [c for c in table.columns.values() if c.name not in evidence.used]
    named = [c.name for c in unused if c.holds_numbers and question.naming(c.name) > 0.5]
    named = [name for name in named if not Question(name).says(PERIODS)]
    if evidence.program.computes(ast.Mult, ast.Div, ast.Add):
        named = []  # the named measure may be worked out from others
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
        yield Finding("unasked_column", detail)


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
    built = isinstance(node, ast.Tuple | ast.List | ast.Dict | ast.JoinedStr)
    if built or getattr(node, "attr", "") == "shape":
        return  # its author chose this shape
    subject = question.subject_column(evidence.table) or ""
    one_row = outcome.shape == "mapping" and outcome.value.keys() <= evidence.table.columns.keys()
    by_column = one_row and bool(called(node))  # such as df.count()
    summary = by_column or (evidence.program.groups and outcome.shape in ("mapping", "frame"))
    tie = evidence.program.calls(*_HIGH, *_LOW)  # several rows may share an extreme
    if question.wants_count:
        if not (summary or question.wants_several or _is_count(evidence)):
            detail = "the question asks how many, and the answer is no count"
            yield Finding("count_wanted", detail)
    elif outcome.empty:
        return
    elif outcome.shape == "frame" or one_row:
        rows = [outcome.value] if one_row else outcome.value
        whole = rows[0].keys() >= evidence.table.columns.keys()  # else its author chose columns
        one_asked = question.wants_name or len(rows) == 1
        if subject and whole and one_asked and not question.says(_ROWS_WANTED):
            detail = "the answer holds whole rows, where a value was asked for"
            yield Finding("frame_for_value", detail)
    elif question.wants_name and _is_measure(subject, evidence):
        if not (summary and question.wants_several):
            detail = f"the answer is a number, where a {subject!r} was asked for"
            yield Finding("number_for_name", detail)
    elif outcome.shape == "list" and len(outcome.items) > 1 and question.wants_one and not tie:
        detail = f"the answer has {len(outcome.items)} values, where one was asked for"
        yield Finding("many_for_one", detail)


def _is_count(evidence: Evidence) -> bool:
    """Whether the answer is a number, or text that opens with one, and is not a row's label."""
    outcome = evidence.outcome
    if outcome.shape != "value" or called(evidence.program.answer) in ("idxmax", "idxmin"):
        return False
    return re.match(r"-?[\d,.]+(?: |$|e)", outcome.items[0]) is not None


def _is_measure(subject: str, evidence: Evidence) -> bool:
    """Whether the answer is a measure or a row's label, and none of the subject's cells."""
    outcome = evidence.outcome
    values = list(outcome.value.values()) if outcome.shape == "mapping" else [outcome.value]
    is_extreme = called(evidence.program.answer) in ("max", "min")
    if subject and subject not in evidence.used and is_extreme:
        return True
    if not subject or any(type(value) not in (int, float) for value in values):
        return False
    column = evidence.table.columns[subject]
    return not column.holds_numbers or (
        column.content == "number" and values[0] not in column.cells
    )
