"""Rows that are picked by a wrong position."""

import ast
import re
from collections.abc import Iterator

from workflowbench.tables.diagnosis.symptoms import Evidence, Finding
from workflowbench.tables.program import ParsedCode, called, literal


def find(evidence: Evidence) -> Iterator[Finding]:
    program, outcome = evidence.program, evidence.outcome
    for node in program.nodes(ast.Subscript):
        if getattr(node.value, "attr", "") in ("iloc", "iat", "values", "index"):
            yield from _position(node, evidence)
        if outcome.error and node.lineno == outcome.line:
            yield from _indexer(node, evidence)
        elif type(literal(node.slice)) is int and _keeps_old_labels(node.value, program):
            index = program.source(node.slice)
            detail = f"sorted rows keep their labels, so [{index}] is no position; that needs .iloc"
            yield Finding("wrong_indexer", detail, node)
    if outcome.error == "IndexError":
        for call in program.calls("range"):
            end = call.args[min(1, len(call.args) - 1)] if call.args else call
            if found := re.fullmatch(r"(len\(.*\)) ?\+ ?1", program.source(end)):
                yield Finding("past_the_end", "the range is too long by one", end, better=found[1])


def _keeps_old_labels(column: ast.expr, program: ParsedCode) -> bool:
    """Whether it is a column of the table's rows, sorted and not numbered afresh."""
    if program.groups or program.calls("set_index", "reset_index"):  # the labels may be meant
        return False
    if not (isinstance(column, ast.Subscript) and isinstance(literal(column.slice), str)):
        return False
    rows = program.last_value(column.value)
    while called(rows) in ("head", "tail", "copy", "dropna"):
        rows = getattr(getattr(rows, "func", None), "value", None)
    keywords = [keyword.arg for keyword in getattr(rows, "keywords", [])]
    return (
        called(rows) in ("sort_values", "nlargest", "nsmallest") and "ignore_index" not in keywords
    )


def _indexer(node: ast.Subscript, evidence: Evidence) -> Iterator[Finding]:
    program, outcome = evidence.program, evidence.outcome
    rows, index = program.operand(node.value), program.source(node.slice)
    by_row = isinstance(node.slice, ast.Tuple) or called(node.slice) in ("idxmax", "idxmin")
    is_position = outcome.message == index and index[-1].isdigit()
    if outcome.error == "KeyError" and is_position and rows != "df":  # df[0] names no row
        detail = f"[{index}] looks for a label; a position needs .iloc"
        better = f"{rows.removesuffix('.loc')}.iloc[{index}]"
    elif rows == "df" and by_row:
        detail, better = "rows are picked with .loc", f"df.loc[{index}]"
    elif outcome.message.endswith("no attribute 'iloc'") and rows.endswith("].iloc"):
        detail, better = ".iloc follows what is already one value", rows.removesuffix(".iloc")
    else:
        return
    yield Finding("wrong_indexer", detail, node, better=better, proven=not is_position)


def _position(node: ast.Subscript, evidence: Evidence) -> Iterator[Finding]:
    index, question = node.slice, evidence.question
    position, raised = literal(index), evidence.outcome.error == "IndexError"
    if raised and (called(index) == "len" or evidence.program.source(index).endswith(".shape[0]")):
        yield Finding("past_the_end", "the last row is at -1", index, better="-1")
    elif not isinstance(position, int) or position < 1:
        return
    elif raised:
        better = "-1" if question.says("last") else str(position - 1)
        yield Finding("past_the_end", f"there is no row at {position}", index, better=better)
    elif position == (question.position or 0) + 1 and _is_only_position(position, evidence):
        detail = f"positions count from 0, so {position} may be one too far"
        yield Finding("off_by_one", detail, index)


def _is_only_position(position: int, evidence: Evidence) -> bool:
    indexes = (literal(node.slice) for node in evidence.program.nodes(ast.Subscript))
    return position - 1 not in indexes and not evidence.question.says("next|after|other")
