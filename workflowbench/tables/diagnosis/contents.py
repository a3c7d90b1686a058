"""Cells that are not what the code takes them for: text for numbers or dates, gaps and totals.

These defects are repaired even in code that gave an answer, so each counts as proven only in code
simple enough to be sure of. The question's wording can rule a proof out, but cannot establish one.
"""

import ast
import itertools
import re
from collections.abc import Iterator
from typing import Any

from workflowbench.tables.cells import cell_text, parse_number
from workflowbench.tables.diagnosis.symptoms import BAD_TYPE, Evidence, Finding
from workflowbench.tables.program import ParsedCode, Use, called, literal
from workflowbench.tables.table import Column, TotalRow

_ORDERING = {"max", "min", "idxmax", "idxmin", "argmax", "argmin", "sorted", "rank", "between"}
_ORDERING |= {"sort_values", "nlargest", "nsmallest"}
_COMPUTING = {"sum", "mean", "median", "std", "diff", "cumsum", "abs", "arithmetic", "agg", "fsum"}
_CONVERTING = {"astype", "to_numeric", "to_datetime", "apply", "map", "int", "float"}
_RETYPING = {*_CONVERTING, "assign", "pipe", "transform", "replace", "rename"} - {"int", "float"}
_PASSING = {"dropna", "unique", "values", "to_numpy", "tolist", "list", "iloc", "head", "item"}
_REDUCING = {"sum", "mean", "median", "std", "max", "min"}
_EXTREMES = ("max", "idxmax", "argmax", "nlargest", "sort_values", "sorted", "rank")
_OVER_ROWS = {*_REDUCING, *_ORDERING, "len", "count", "nunique", "value_counts", "size", "agg"}
_FINDING_ROWS = ("drop", "tail", "isna", "isnull", "query", "shift", "diff", "take", "pop", "last")
_TOTAL_WANTED = (
    r"includ\w+|(with|counting|plus) the total|anywhere|rows?|lines?|records?|entries|cells?"
    r"|columns?|figures|numbers"
)
_TEXT_WANTED = (
    r"alphabetic\w*|lexic\w+|dictionary|ascii|a (to )?z|z (to )?a|characters?|text|strings?"
    r"|concat\w+|join(ed)?(?! (in|on|first|last|before|after))|days? of (\w+ )?month"
)
_KEEPING_CELLS = {"sort_values", "nlargest", "nsmallest", "head", "tail", "copy", "groupby", "drop"}
_KEEPING_CELLS |= {"dropna", "drop_duplicates", "set_index", "reset_index", "query", "loc", "iloc"}
_TESTING_TEXT = re.compile(r"(start|end)swith|contains|(full)?match|len|is(?!in$)\w+")
_GAP_WORDS = ("NaN", "NA ", "float' object", "float found", "'float' and 'str'")


def find(evidence: Evidence) -> Iterator[Finding]:
    for name in dict.fromkeys(use.name for use, _ in evidence.uses):
        column = evidence.table.columns[name]
        uses = [use for use, _ in evidence.uses if use.name == name]
        yield from _mismatched_literals(column, uses, evidence)
        yield from _stored_as_text(column, uses, evidence)
        yield from _gaps(column, uses, evidence)
    yield from _totals(evidence)


def _is_ordered(use: Use) -> bool:
    by_size = use.test and isinstance(use.test.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
    counted = {"value_counts", "count", "size", "nunique", "len"} & {*use.steps}
    return not counted and bool(by_size or _ORDERING & {*use.steps})


def _is_retyped(name: str, program: ParsedCode) -> bool:
    """Whether the code may itself change what the column holds, or how it is ordered."""
    for node in program.nodes(ast.Subscript) + program.nodes(ast.Attribute):
        label = node.attr if isinstance(node, ast.Attribute) else literal(node.slice)
        if isinstance(node.ctx, ast.Store) and label in (name, None, "columns"):
            return True
    for call in program.calls(*_RETYPING):
        parts = set(ast.walk(call))
        columns = {use.name for use in program.uses if use.label in parts}
        named = any(name in (literal(part), getattr(part, "arg", None)) for part in parts)
        if named or name in columns or not columns:
            return True
    keys = [literal(key) for node in program.nodes(ast.Dict) for key in node.keys]
    if name in keys or program.nodes(ast.DictComp) or program.calls("DataFrame", "dict"):
        return True  # the name may be that of a column or key of the code's own
    return any(keyword.arg == "key" for keyword in program.nodes(ast.keyword))


def _has_own_cells(node: ast.AST | None, program: ParsedCode) -> bool:
    """Whether it is rows of the table, and not a mask or a count under the same column names."""
    if isinstance(node, ast.Name):
        value = program.last_value(node)
        return node.id == "df" if value is None else _has_own_cells(value, program)
    if isinstance(node, ast.Call):
        return _has_own_cells(node.func, program)
    if isinstance(node, ast.Attribute):
        return node.attr in _KEEPING_CELLS and _has_own_cells(node.value, program)
    return isinstance(node, ast.Subscript) and _has_own_cells(node.value, program)


def _is_plainly_read(name: str, uses: list[Use], evidence: Evidence) -> bool:
    """Whether `uses` are all that the code does with the cells, and text is not asked for."""
    program = evidence.program
    hidden = any(name in program.source(call) for call in program.calls("query", "eval"))
    owners = (use.series.func if isinstance(use.series, ast.Call) else use.series for use in uses)
    own = all(_has_own_cells(getattr(owner, "value", None), program) for owner in owners)
    return own and not hidden and not evidence.question.says(_TEXT_WANTED)


def _mismatched_literals(column: Column, uses: list[Use], evidence: Evidence) -> Iterator[Finding]:
    name, program = column.name, evidence.program
    plain = _is_plainly_read(name, uses, evidence)
    for use in uses:
        value = None if use.steps or _is_retyped(name, program) else literal(use.operand)
        if column.content == "number":
            if isinstance(value, str) and (number := parse_number(value)) is not None:
                detail = f"{name!r} holds numbers, and is compared with the text {value!r}"
                better, exact = repr(number), plain and str(number) == value
                yield Finding("number_in_quotes", detail, use.operand, better=better, proven=exact)
            elif use.steps[:1] == ("str",) and ".str accessor" in evidence.outcome.message:
                better = f"{program.source(use.series)}.astype(str)"
                detail = f"{name!r} holds numbers, which have no .str"
                yield Finding("number_in_quotes", detail, use.series, better=better, proven=True)
        elif type(value) is int and not column.holds_numbers and value not in column.cells:
            codes = [text for text in column.texts if re.fullmatch(f"0*{value}", text)]
            if len(codes) == 1 and not _is_ordered(use):
                detail = f"{name!r} holds codes as text, such as {codes[0]!r}, and not numbers"
                better, exact = repr(codes[0]), plain and codes[0] == str(value)
                yield Finding("number_in_quotes", detail, use.operand, better=better, proven=exact)


_AS_TEXT = {
    "number text": ("numbers_as_text", "numbers"),
    "formatted number": ("formatted_numbers", "numbers"),
    "date text": ("dates_as_text", "dates"),
}


def _stored_as_text(column: Column, uses: list[Use], evidence: Evidence) -> Iterator[Finding]:
    if column.content not in _AS_TEXT:
        return
    outcome, retyped = evidence.outcome, _is_retyped(column.name, evidence.program)
    misused = [] if retyped else [use for use in uses if _is_misused(use, column)]
    proven = _is_plainly_read(column.name, uses, evidence)
    proven &= all(use in misused or _is_only_read(use) for use in uses)
    # Whether "TBD" falls after a date is for the asker to say.
    proven &= not any(use.test and not _is_misused(use, column, gaps=False) for use in misused)
    if not misused and outcome.error in BAD_TYPE:
        failed_to = re.search("convert|literal|parse|format", outcome.message)
        if failed_to or not any(_CONVERTING & {*use.steps} for use in uses):
            misused, proven = [use for use in uses if _needs_type(use, column)], False
    symptom, what = _AS_TEXT[column.content]
    detail = f"{column.name!r} holds {what} as text, such as {next(iter(column.texts))!r:.40}"
    for use in misused:
        certain = proven and bool(column.meanings)
        yield Finding(symptom, detail, use.series, column.name, proven=certain)


def _first_step(use: Use) -> str:
    return next((step for step in use.steps if step not in _PASSING), "")


def _is_only_read(use: Use) -> bool:
    return not _first_step(use) and use.test is None


def _is_misused(use: Use, column: Column, gaps: bool = True) -> bool:
    """Whether the texts, as they are, are added up, compared with a number or put out of order."""
    step, limit = _first_step(use), literal(use.operand)
    if isinstance(getattr(use.series, "slice", None), ast.List):
        return False  # the step may concern another of the listed columns
    if column.holds_numbers:
        with_number = not step and isinstance(limit, int | float)
        if with_number or step in _COMPUTING - {"arithmetic", "agg"}:
            return True
    if not (step in _ORDERING or (not step and _is_ordered(use))):
        return False
    if step in ("nlargest", "nsmallest") or column.meanings is None:
        return True
    meanings: dict[str, Any] = dict(column.meanings)
    has_placeholders = gaps and len(meanings) < len(column.texts)
    if isinstance(limit, str) and column.holds_numbers and not step:
        meanings |= {limit: number} if (number := parse_number(limit)) is not None else {}
    in_order = all(meanings[a] <= meanings[b] for a, b in itertools.pairwise(sorted(meanings)))
    return not in_order or has_placeholders


def _needs_type(use: Use, column: Column) -> bool:
    steps = {*use.steps}
    if column.content == "date text":
        return _is_ordered(use) or bool(steps & {"dt", "arithmetic", "year", "to_datetime"})
    return _is_ordered(use) or bool(steps & (_COMPUTING | _CONVERTING))


def _gaps(column: Column, uses: list[Use], evidence: Evidence) -> Iterator[Finding]:
    handling = {"dropna", "fillna", "isna", "notna", "isnull", "notnull"}
    if not column.has_gaps or any(handling & {*use.steps} for use in uses):
        return
    outcome = evidence.outcome
    in_the_way = any(word in outcome.message for word in _GAP_WORDS)
    # pandas' own reductions pass over gaps; the exposed steps let them through.
    skipped = all(use.steps[:1] and use.steps[0] in _REDUCING for use in uses)
    in_the_way |= outcome.ran and outcome.value is None and not skipped
    exposed = {"sort_values", "values", "to_numpy", "tolist", "unique", "arithmetic", "iloc"}
    if in_the_way or any(exposed & {*use.steps} for use in uses):
        symptom = "gap_in_the_way" if in_the_way else "gaps_in_column"
        # Dropping rows would put another cell in the place of one that is truly missing.
        reduced = in_the_way and all(_first_step(use) in _REDUCING for use in uses)
        proven = reduced and len(evidence.program.calls(*_OVER_ROWS)) == 1
        proven &= not evidence.program.calls("isnan", "isfinite", *handling)
        detail = f"{column.name!r} has missing values"
        yield Finding(symptom, detail, uses[0].series, column.name, proven=proven)


def _totals(evidence: Evidence) -> Iterator[Finding]:
    total, program = evidence.table.total_row, evidence.program
    if total is None or re.search(r":-1\]|head\(-1\)|\.drop\((?!columns)", program.code):
        return
    label = total.label.strip().lower()
    texts = [n.value.strip().lower() for n in program.nodes(ast.Constant) if type(n.value) is str]
    over_rows = bool(program.calls(*_OVER_ROWS)) or ".shape" in program.code
    if label not in texts and (over_rows or total.label in evidence.outcome.items):
        columns = {name.lower() for name in evidence.table.columns}
        sought = any(text in label or "otal" in text for text in {*texts} - columns if text)
        proven = total.beyond_chance and over_rows and not sought and _is_unaware(total, evidence)
        detail = f"the row {total.label!r} seems to be a total, and may have been counted in"
        symptom = "total_row" if total.adds_up else "total_label"
        yield Finding(symptom, detail, column=total.column, better=total.label, proven=proven)


def _is_unaware(total: TotalRow, evidence: Evidence) -> bool:
    """Whether the code has no way to read the total or allow for it: by place, size or sum."""
    program, question = evidence.program, evidence.question
    takes_part = any(isinstance(node, ast.Slice | ast.Starred) for node in program.parents)
    if takes_part or program.calls(*_FINDING_ROWS):
        return False
    if question.says(_TOTAL_WANTED) or _keeps_last_row(program):
        return False
    after_str = (b for use in program.uses for a, b in itertools.pairwise(use.steps) if a == "str")
    if any(map(_TESTING_TEXT.fullmatch, after_str)):
        return False
    cells = {cell_text(column.cell(total.place)) for column in evidence.table.columns.values()}
    cells -= {""}
    if cells & {cell_text(node.value) for node in program.nodes(ast.Constant)}:
        return False
    if program.calls(*_EXTREMES) and not _wins_by_mistake(total, cells, evidence):
        return False
    numbers = [node for node in program.nodes(ast.Constant) if type(node.value) in (int, float)]
    return all(_skips_no_row(number, total, program) for number in numbers)


def _keeps_last_row(program: ParsedCode) -> bool:
    """Whether a loop sets a variable on every turn, which is then left with the last row's."""
    lines = (line for loop in program.nodes(ast.For) for line in loop.body)
    return any(isinstance(line, ast.Assign) for line in lines)


def _wins_by_mistake(total: TotalRow, cells: set[str], evidence: Evidence) -> bool:
    """Whether the total row came out on top of a ranking, and is not what was looked for."""
    program, question, outcome = evidence.program, evidence.question, evidence.outcome
    extreme, *others = program.calls(*_EXTREMES)
    of_a_column = any(called(extreme) in use.steps for use, _ in evidence.uses)
    computed = program.computes(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv)
    if others or computed or not of_a_column or outcome.shape == "frame":
        return False
    if not (question.direction(firm=True) or question.direction(firm=False)):
        return False
    is_figure = not cells.isdisjoint(outcome.items) and not question.says("total|sum|overall")
    return total.label in outcome.items or is_figure


def _skips_no_row(number: ast.Constant, total: TotalRow, program: ParsedCode) -> bool:
    """Whether a number is a limit, a precision or the top of a ranking, and so skips no row."""
    parent = program.parents[number]
    is_ranked = bool(program.calls("sort_values", "nlargest", "nsmallest"))
    if isinstance(parent, ast.Compare):
        return any(use.test is parent for use in program.uses)
    if isinstance(parent, ast.UnaryOp):
        last = program.parents[parent]
        if number.value != 1 or not isinstance(last, ast.Subscript):
            return False
        parts = (program.last_value(n) for n in ast.walk(last.value) if isinstance(n, ast.expr))
        return any(called(n) in _ORDERING for part in parts if part for n in ast.walk(part))
    if isinstance(parent, ast.Subscript):
        is_count = getattr(parent.value, "attr", "") == "shape"
        return number.value == 0 and (is_ranked or is_count or total.place != 0)
    if called(parent) in ("head", "nlargest"):
        return is_ranked
    return called(parent) in ("round", "nsmallest", "fillna") or number.value == 100
