"""Cells that are not what the code takes them for: text for numbers or dates, gaps and totals."""

import ast
import re
from collections.abc import Iterator

from workflowbench.tables.causes.signs import Evidence, Finding
from workflowbench.tables.cells import parse_number
from workflowbench.tables.program import Use, literal
from workflowbench.tables.table import Column

_ORDERING = {"max", "min", "idxmax", "idxmin", "argmax", "argmin", "sorted", "rank", "between"}
_ORDERING |= {"sort_values", "nlargest", "nsmallest"}
_COMPUTING = {"sum", "mean", "median", "std", "diff", "cumsum", "abs", "arithmetic", "agg", "fsum"}
_CONVERTING = {"astype", "to_numeric", "to_datetime", "apply", "map", "int", "float"}
_GAP_WORDS = ("NaN", "NA ", "float' object", "float found", "'float' and 'str'")


def find(evidence: Evidence) -> Iterator[Finding]:
    for name in dict.fromkeys(use.name for use, _ in evidence.uses):
        column = evidence.table.columns[name]
        uses = [use for use, _ in evidence.uses if use.name == name]
        yield from _wrong_type(column, uses, evidence)
        yield from _gaps(column, uses, evidence)
    yield from _totals(evidence)


def _is_ordered(use: Use) -> bool:
    by_size = use.test and isinstance(use.test.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
    counted = {"value_counts", "count", "size", "nunique", "len"} & {*use.steps}
    return not counted and bool(by_size or _ORDERING & {*use.steps})


def _wrong_type(column: Column, uses: list[Use], evidence: Evidence) -> Iterator[Finding]:
    name, outcome = column.name, evidence.outcome
    if column.content == "number":
        for use in uses:
            text = literal(use.operand)
            if isinstance(text, str) and (number := parse_number(text)) is not None:
                detail = f"{name!r} holds numbers, and is compared with the text {text!r}"
                yield Finding("number_in_quotes", detail, use.operand, better=repr(number))
            elif use.steps[:1] == ("str",) and ".str accessor" in outcome.message:
                better = f"{evidence.program.source(use.series)}.astype(str)"
                detail = f"{name!r} holds numbers, which have no .str"
                yield Finding("number_in_quotes", detail, use.series, better=better)
        return
    for use in uses:
        number = literal(use.operand)
        if type(number) is int and not use.steps and not column.holds_numbers:
            codes = [text for text in column.texts if re.fullmatch(f"0*{number}", text)]
            if len(codes) == 1 and not _is_ordered(use):
                detail = f"{name!r} holds codes as text, such as {codes[0]!r}, and not numbers"
                yield Finding("number_in_quotes", detail, use.operand, better=repr(codes[0]))
    converted = any(_CONVERTING & {*use.steps} for use in uses)
    failed_to = any(word in outcome.message for word in ("convert", "literal", "parse", "format"))
    if converted and not failed_to:
        return
    sample = f"such as {next(iter(column.texts), '')!r:.40}"
    for use in uses:
        steps = {*use.steps}
        if column.content == "date text":
            if _is_ordered(use) or steps & {"dt", "arithmetic", "year", "to_datetime"}:
                detail = f"{name!r} holds dates as text, {sample}"
                yield Finding("dates_as_text", detail, use.series, name)
        elif column.holds_numbers and (
            _is_ordered(use)
            or steps & (_COMPUTING | _CONVERTING)
            or isinstance(literal(use.operand), int | float)
        ):
            sign = "numbers_as_text" if column.content == "number text" else "formatted_numbers"
            yield Finding(sign, f"{name!r} holds numbers as text, {sample}", use.series, name)


def _gaps(column: Column, uses: list[Use], evidence: Evidence) -> Iterator[Finding]:
    handling = {"dropna", "fillna", "isna", "notna", "isnull", "notnull"}
    if not column.has_gaps or any(handling & {*use.steps} for use in uses):
        return
    outcome = evidence.outcome
    in_the_way = any(word in outcome.message for word in _GAP_WORDS)
    in_the_way |= outcome.ran and outcome.value is None
    # pandas' own reductions pass over gaps; these let them through.
    exposed = {"sort_values", "values", "to_numpy", "tolist", "unique", "arithmetic", "iloc"}
    if in_the_way or any(exposed & {*use.steps} for use in uses):
        sign = "gap_in_the_way" if in_the_way else "gaps_in_column"
        yield Finding(sign, f"{column.name!r} has missing values", uses[0].series, column.name)


def _totals(evidence: Evidence) -> Iterator[Finding]:
    total, code = evidence.table.total_row, evidence.program.code
    if total is None or re.search(r":-1\]|head\(-1\)|\.drop\((?!columns)", code):
        return
    texts = (literal(node) for node in evidence.program.nodes(ast.Constant))
    label = total.label.strip().lower()
    if not any(isinstance(text, str) and text.strip().lower() == label for text in texts):
        detail = f"the row {total.label!r} is a total, and may have been counted in"
        sign = "total_row" if total.adds_up else "total_label"
        yield Finding(sign, detail, column=total.column, better=total.label)
