"""Code that misses its rows: values spelt differently, unasked conditions and wrong positions."""

import ast
import re
from collections.abc import Iterator

from workflowbench.tables.cells import nearest, words_of
from workflowbench.tables.diagnosis.symptoms import Evidence, Finding
from workflowbench.tables.program import ParsedCode, Use, called, literal
from workflowbench.tables.table import Column

_FOLDING = {"str", "strip", "lower"}
_OFF_BY_THE_LIMIT = {ast.Gt: ">=", ast.GtE: ">", ast.Lt: "<=", ast.LtE: "<"}


def find(evidence: Evidence) -> Iterator[Finding]:
    for use, column in evidence.uses:
        if use.test is not None and len(use.test.ops) == 1:
            yield from _bound(use, evidence)
            compared = isinstance(use.test.ops[0], ast.Eq | ast.NotEq) and {*use.steps} <= _FOLDING
            if compared and literal(use.operand) is not None:
                near = [] if use.steps else _value(use, column, evidence)
                yield from near
                if not near or near[0].symptom == "case_or_spaces":
                    yield from _unasked_value(use, evidence)
        elif use.steps[:2] == ("str", "contains"):
            yield from _search(use, column, evidence)
        elif use.steps[:1] == ("isin",):
            yield from _listed_values(use, column, evidence)
    yield from _missing_label(evidence)
    yield from _missing_filter(evidence)
    if evidence.came_to_nothing:
        yield from _conjunctions(evidence)
    if evidence.outcome.empty:
        yield Finding("empty_answer", "the answer is empty or NaN")
    yield from _positions(evidence)


def absent_values(evidence: Evidence) -> Iterator[str]:
    """Describe the texts that the code seeks in vain. They are no defect: a 0 may be right."""
    for use, column in evidence.uses if evidence.outcome.number == 0 else ():
        value = literal(use.operand)
        sought = use.test and isinstance(use.test.ops[0], ast.Eq) and not use.steps
        absent = isinstance(value, str) and column.texts and value not in column.texts
        if sought and absent and not _value(use, column, evidence):  # a near value is a cause
            yield f"{column.name!r} has no {value!r}"


def _folded(text: str) -> str:
    return text.strip().casefold()


def _value(use: Use, column: Column, evidence: Evidence) -> list[Finding]:
    value, name = literal(use.operand), column.name
    if not isinstance(value, str) or not column.texts:
        return []
    if others := [t for t in column.texts if t != value and _folded(t) == _folded(value)]:
        detail = f"{name!r} writes {value!r} as {others[0]!r}"
        if len(others) == 1 and value not in column.texts:
            return [Finding("case_or_spaces", detail, use.operand, better=repr(others[0]))]
        return [Finding("case_or_spaces", detail, use.test)]
    if value in column.texts:
        return []
    absent = f"{name!r} has no {value!r}"
    for other in evidence.table.columns.values():
        if value in other.texts:
            detail = f"{absent}; it is in {other.name!r}"
            return [Finding("value_elsewhere", detail, use.label, better=other.name)]
    part = _folded(value.removesuffix("..."))
    words = re.compile(rf"(?<!\w){re.escape(part)}" + ("" if value.endswith("...") else r"(?!\w)"))
    if len(part) > 1 and (whole := [text for text in column.texts if words.search(_folded(text))]):
        return [Finding("part_of_value", f"{absent}, but has {whole[0]!r:.80}", use.test)]
    return list(_misspelt(use.operand, column, evidence))


def _misspelt(node: ast.AST | None, column: Column, evidence: Evidence) -> Iterator[Finding]:
    value = literal(node)
    if value not in column.texts and (near := nearest(value, column.texts, 0.75)):
        # Who asks about Nigeria is not answered about Niger, even if the code failed.
        other_words = evidence.question.mentions(value) and not evidence.question.mentions(near)
        detail = f"{column.name!r} has no {value!r}; the nearest is {near!r}"
        yield Finding("misspelt_value", detail, node, better="" if other_words else near)


def _unused_cell(evidence: Evidence, first: str = "") -> tuple[str, object] | None:
    """A cell that the question names and the code does not."""
    code = " ".join(words_of(evidence.program.code))
    named = evidence.question.named_cells(evidence.table)
    unused = [(column, cell) for words, column, cell in named if words not in code]
    return min(unused, key=lambda found: found[0] != first, default=None)


def _unasked_value(use: Use, evidence: Evidence) -> Iterator[Finding]:
    assert use.test is not None
    value = literal(use.operand)
    total = evidence.table.total_row
    first = next(other for other, _ in evidence.uses if literal(other.operand) == value)
    repeated = use is not first and isinstance(evidence.program.parents[use.test], ast.BinOp)
    if (evidence.question.mentions(value) and not repeated) or (total and total.label == value):
        return
    if not evidence.question.is_negated and (named := _unused_cell(evidence, use.name)):
        name, cell = named
        source = evidence.program.source
        column = source(use.series).replace(source(use.label), repr(name))
        column = f"df[{name!r}]" if use.label is use.series else column
        if use.steps and isinstance(cell, str):
            column, cell = f"{column}.str.strip().str.lower()", cell.strip().lower()
        better = f"{column} {'==' if isinstance(use.test.ops[0], ast.Eq) else '!='} {cell!r}"
        detail = f"the question names {cell!r}, not {value!r}"
        yield Finding("unasked_value", detail, use.test, better=better)


def _missing_filter(evidence: Evidence) -> Iterator[Finding]:
    program = evidence.program
    tests = [use.test for use, _ in evidence.uses if use.test]
    filtered = any(isinstance(test.ops[0], ast.Eq) for test in tests)
    if filtered or not program.tree.body or program.calls("contains", "isin", "query"):
        return
    named = _unused_cell(evidence)
    if not named or evidence.question.uses_as_plain_word(named[1]):
        return
    if any(use.test and use.name == named[0] for use, _ in evidence.uses):
        return  # "since 2023" may be written as > 2022
    # Grouped code reaches a year or a group by its label or its position, and needs no filter.
    if not (program.groups and (named[0] in evidence.used or isinstance(named[1], int))):
        detail = f"the question names {named[1]!r}, and the code does not filter on it"
        yield Finding("missing_filter", detail)


def _search(use: Use, column: Column, evidence: Evidence) -> Iterator[Finding]:
    parents = evidence.program.parents
    call = parents.get(parents[parents[use.series]])
    if not isinstance(call, ast.Call) or not call.args or "case" in [k.arg for k in call.keywords]:
        return
    part = literal(call.args[0])
    if not isinstance(part, str) or any(part in text for text in column.texts):
        return
    if whole := [text for text in column.texts if part.casefold() in text.casefold()]:
        yield Finding("case_or_spaces", f"{column.name!r} writes it as {whole[0]!r:.80}", call)


def _listed_values(use: Use, column: Column, evidence: Evidence) -> Iterator[Finding]:
    parents = evidence.program.parents
    for node in ast.walk(parents[parents[use.series]]):
        if node is not use.label and isinstance(literal(node), str):
            yield from _misspelt(node, column, evidence)


def _missing_label(evidence: Evidence) -> Iterator[Finding]:
    """A value that is looked up in a grouped or re-indexed result."""
    if evidence.outcome.error != "KeyError":
        return
    keys = [column for use, column in evidence.uses if use.steps in (("groupby",), ("set_index",))]
    keys += [column for use, column in evidence.uses if "value_counts" in use.steps]
    for node in evidence.program.nodes(ast.Constant):
        if isinstance(node.value, str) and repr(node.value) == evidence.outcome.message:
            for column in keys:
                yield from _misspelt(node, column, evidence)


def _bound(use: Use, evidence: Evidence) -> Iterator[Finding]:
    assert use.test is not None
    limit, better = literal(use.operand), _OFF_BY_THE_LIMIT.get(type(use.test.ops[0]))
    if better and limit is not None and evidence.question.bound(limit) == better:
        detail = f"the question's limit seems to need {better} {limit!r}"
        yield Finding("other_bound", detail, use.test)


def _conjunctions(evidence: Evidence) -> Iterator[Finding]:
    program, question = evidence.program, evidence.question
    tests = {use.test: use for use, _ in evidence.uses if use.test is not None}
    for node in program.nodes(ast.BinOp):
        if not isinstance(node.op, ast.BitAnd):
            continue
        left, right = (tests.get(side) for side in (node.left, node.right))  # type: ignore[call-overload]
        equalities = all(u and isinstance(u.test.ops[0], ast.Eq) for u in (left, right))
        if equalities and left.name == right.name:
            detail = f"no row has two values in {left.name!r} at once"
            yield Finding("impossible_filter", detail, node)
            continue
        for use, kept in ((right, node.left), (left, node.right)):
            value = literal(use.operand) if use else None
            if value is None or question.mentions(value):
                continue
            # A value of the column's own may stand for other words: "Open" for "unpaid".
            if evidence.outcome.error or _matches_nothing(use, evidence):
                detail = f"no row is left, and the question sets no condition on {value!r}"
                yield Finding("unasked_condition", detail, node, better=program.source(kept))
                break


def _matches_nothing(use: Use, evidence: Evidence) -> bool:
    assert use.test is not None
    is_equality = isinstance(use.test.ops[0], ast.Eq) and not use.steps
    return is_equality and literal(use.operand) not in evidence.table.columns[use.name].cells


def _positions(evidence: Evidence) -> Iterator[Finding]:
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
