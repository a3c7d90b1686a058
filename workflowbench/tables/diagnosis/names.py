"""Invalid code, names that do not exist, and code that types in rows in place of reading `df`."""

import ast
import math
import re
from collections.abc import Iterator

from workflowbench.tables.cells import nearest, parse_number, words_of
from workflowbench.tables.diagnosis.symptoms import SYMPTOMS, TYPED_IN, Evidence, Finding
from workflowbench.tables.program import ParsedCode, Use, called, literal
from workflowbench.tables.question import Question, stems
from workflowbench.tables.running import TIMEOUT
from workflowbench.tables.table import DataTable

_BUILDING = ("DataFrame", "from_dict", "from_records", "read_csv")

_IMPORTS = {
    **{name: f"import {name}" for name in ("math", "re", "statistics", "itertools", "collections")},
    **{name: f"import {name}" for name in ("pandas", "numpy", "json", "operator", "datetime")},
    **{name: f"from collections import {name}" for name in ("Counter", "defaultdict")},
    **{name: f"from datetime import {name}" for name in ("date", "timedelta")},
    **{name: f"from statistics import {name}" for name in ("mean", "median")},
    **{name: f"from math import {name}" for name in ("sqrt", "floor", "ceil")},
}
RENAMED = {
    "iteritems": "items",
    "sort": "sort_values",
    "order": "sort_values",
    "as_matrix": "to_numpy",
    "get_values": "to_numpy",
    "applymap": "map",
    "NaN": "nan",
    "product": "prod",
}
_REMOVED = RENAMED | {  # each with what the model is told to use
    "ix": "loc or iloc",
    "append": "pd.concat",
    "get_value": "at",
    "irow": "iloc",
    "iget": "iloc",
    "value_counts": "the method of a Series",
    "np": "np",
    "NaN": "np.nan",
    "float": "float",
    "int": "int",
    "product": "np.prod",
}


def find(evidence: Evidence) -> Iterator[Finding]:
    outcome = evidence.outcome
    if outcome.error in SYMPTOMS["invalid_syntax"].explains:
        yield Finding("invalid_syntax", f"the code is not valid Python: {outcome.message}")
    elif outcome.error == TYPED_IN:
        yield from _typed_rows(evidence)
    elif outcome.error:
        for find_some in (_columns, _undefined, _outside, _removed, _mask_operators, _loops):
            yield from find_some(evidence)
    elif not outcome.ran:
        yield Finding("no_answer", outcome.problem)


def _columns(evidence: Evidence) -> Iterator[Finding]:
    table = evidence.table
    for use in evidence.program.uses:
        if use.name in table.columns or use.name in evidence.program.made_labels:
            continue
        if any(use.name in column.texts for column in table.columns.values()):
            continue  # a label of a grouped result
        if better := _near_column(use.name, list(table.columns)):
            detail = f"there is no column {use.name!r}; the nearest is {better!r}"
            same = [name for name in table.columns if _letters(name) == _letters(use.name)]
            yield Finding("near_column", detail, use.label, better=better, proven=same == [better])
        elif not _is_grouped_lookup(use):
            better = _guessed_column(use, evidence) or ""
            guess = f"; it may be {better!r}" if better else ""
            detail = f"there is no column {use.name!r}{guess}"
            yield Finding("unknown_column", detail, use.label, better=better)


def _letters(name: str) -> str:
    return "".join(words_of(name))


def _is_grouped_lookup(use: Use) -> bool:
    return called(getattr(use.series, "value", None)) in ("sum", "mean", "value_counts", "size")


def _near_column(name: str, columns: list[str]) -> str | None:
    words = set(stems(name))
    sharing = [c for c in columns if words and (words <= set(stems(c)) or words > set(stems(c)))]
    sharing = [column for column in sharing if stems(column)]
    return nearest(name, columns, 0.85) or nearest(name, sharing, 0) or nearest(name, columns, 0.7)


def _guessed_column(use: Use, evidence: Evidence) -> str | None:
    """Guess the column from what it is compared with, what is done to it, or the question."""
    question, columns = evidence.question, evidence.table.columns.values()
    value = literal(use.operand)
    if isinstance(value, str):
        holding = [column.name for column in columns if value in column.texts]
        holding = holding or [c.name for c in columns if nearest(value, c.texts, 0.75)]
        if holding or parse_number(value) is None:
            return holding[0] if holding else None
    reduced = {"sum", "mean", "median", "max", "min", "idxmax", "idxmin"} & {*use.steps}
    ranked = {"sort_values", "nlargest", "nsmallest"} & {*use.steps}
    numeric = bool(use.test or reduced or ranked or question.wants_number)
    fitting = [c.name for c in columns if c.holds_numbers or not numeric]
    named = [name for name in fitting if name not in evidence.used and question.naming(name) >= 0.5]
    asked = None if numeric else question.asked_column(evidence.table)
    if asked or named:
        return asked or max(named, key=question.naming)
    if numeric or not question.wants_name:
        return None
    return question.subject_column(evidence.table)


def _undefined(evidence: Evidence) -> Iterator[Finding]:
    found = re.match(r"name '(\w+)' is not defined", evidence.outcome.message)
    if not found:
        return
    name, program = found[1], evidence.program
    mentions = [node for node in program.nodes(ast.Name) if node.id == name]
    if name in _IMPORTS:
        as_class = name == "datetime" and "datetime.datetime" not in program.code
        line = "from datetime import datetime" if as_class else _IMPORTS[name]
        yield Finding("missing_import", f"{name} is not imported", better=line)
        return
    defined = {n.id for n in program.nodes(ast.Name) if isinstance(n.ctx, ast.Store)} - {name}
    as_table = any(isinstance(program.parents[n], ast.Subscript | ast.Attribute) for n in mentions)
    if better := nearest(name, sorted(defined), 0.8) or ("df" if as_table else None):
        for node in mentions:
            detail, parent = f"{name} is not defined; it may be {better}", program.parents[node]
            position = literal(getattr(parent, "slice", None))
            if better != "df" or not isinstance(position, int):
                yield Finding("missing_import", detail, node, better=better)
            elif position in (0, -1):  # a list of tables, of which there is one
                yield Finding("missing_import", detail, parent, better=better)


def _typed_rows(evidence: Evidence) -> Iterator[Finding]:
    detail = "the prompt shows only a few values; df already holds the whole table"
    copies = list(copies_of_table(evidence.program, evidence.table))
    for frame in copies:
        yield Finding("outside_world", detail, frame, better="df")
    if not copies:
        yield Finding("outside_world", detail)


def _outside(evidence: Evidence) -> Iterator[Finding]:
    program = evidence.program
    missing = re.match(r"No module named '(\w+)", evidence.outcome.message)
    for statement in program.tree.body:
        imports = isinstance(statement, ast.Import | ast.ImportFrom)
        if missing and imports and missing[1] in re.findall(r"\w+", program.source(statement)):
            yield Finding("outside_world", f"{missing[1]} is not installed", statement)
    for call in program.calls("read_csv", "read_excel", "read_parquet", "read_json"):
        yield Finding("outside_world", "there are no files; the table is df", call, better="df")


def _removed(evidence: Evidence) -> Iterator[Finding]:
    found = re.search(r"(?:has no attribute '|`np\.)(\w+)", evidence.outcome.message)
    if found and found[1] in _REMOVED:
        for node in evidence.program.nodes(ast.Attribute):
            if node.attr == found[1] and node.lineno == evidence.outcome.line:
                detail = f".{node.attr} has been removed; use {_REMOVED[node.attr]}"
                yield Finding("removed_api", detail, node)


def _mask_operators(evidence: Evidence) -> Iterator[Finding]:
    program = evidence.program
    for node in [*program.nodes(ast.BoolOp), *program.nodes(ast.Compare)]:
        chained = isinstance(node, ast.Compare) and len(node.ops) > 1
        on_columns = "df" in program.source(node) and (chained or isinstance(node, ast.BoolOp))
        if on_columns and not isinstance(program.parents[node], ast.If | ast.While | ast.IfExp):
            detail = "conditions on columns are joined with & and |, each in brackets"
            yield Finding("mask_operators", detail, node)


def _loops(evidence: Evidence) -> Iterator[Finding]:
    if evidence.outcome.error != TIMEOUT:
        return
    for loop in evidence.program.nodes(ast.While):
        yield Finding("endless_loop", "the while loop does not end", loop)
    for call in evidence.program.calls("iterrows"):
        yield Finding("row_by_row", "iterrows is too slow for this table", call)


def ignores_table(program: ParsedCode, table: DataTable, question: Question) -> bool:
    """Whether the code never reads the table, and has a frame or some cells of its own."""
    if reads_table(program):
        return False
    typed = {literal(node) for node in program.nodes(ast.Constant)} - {None}
    typed = {value for value in typed if isinstance(value, str) or not question.mentions(value)}
    first_cells = (column.head(1000) for column in table.columns.values())
    return bool(program.calls(*_BUILDING)) or any(
        len(typed & {cell for cell in cells if isinstance(cell, str | int | float)}) > 1
        for cells in first_cells
    )


def copies_of_table(program: ParsedCode, table: DataTable) -> Iterator[ast.Call]:
    """The typed-in frames that have only the table's column names, so `df` can stand for them."""
    for call in program.calls(*_BUILDING):
        parts = list(_spelt_out(call, program))
        names = {literal(key) for part in parts for key in getattr(part, "keys", ())}
        for part in parts:
            if isinstance(part, ast.keyword) and part.arg == "columns":
                names |= set(map(literal, _spelt_out(part.value, program)))
            elif called(call) == "read_csv" and "\n" in str(literal(part)).strip():
                names |= set(literal(part).strip().partition("\n")[0].split(","))
        if names - {None} and names - {None} <= table.columns.keys():
            yield call


def reads_table(program: ParsedCode) -> bool:
    """Whether the code uses the given `df`, other than to print it, before it replaces it."""
    names = program.nodes(ast.Name)
    functions = program.nodes(ast.FunctionDef) + program.nodes(ast.Lambda)
    # A function that is left as `answer` is called with the table, after the last line.
    entry = getattr(program.answer, "id", None) if program.answer else "answer"
    main = next((f for f in functions if _name(f) == entry), program.answer)
    handed = {a.arg for function in functions if function is main for a in function.args.args}
    tables = {"df", *handed}
    stores = [n for n in names if n.id in tables and isinstance(n.ctx, ast.Store)]
    lines = [program.parents[name] for name in stores]
    lost = min(
        (program.span(line)[1] for line in lines if _always_runs(line, main, program)),
        default=math.inf,
    )
    read_at: dict[ast.AST, float] = {
        n: program.span(n)[0] for n in names if n.id in tables and isinstance(n.ctx, ast.Load)
    }
    for function in functions:
        within = set(ast.walk(function)) - set(ast.walk(function.args))
        parameters = [argument.arg for argument in function.args.args]
        is_global = any(isinstance(node, ast.Global) for node in within)
        is_own = "df" in parameters or (not is_global and not within.isdisjoint(stores))
        calls = [program.span(n)[0] for n in names if n.id == _name(function)]
        for name in within & read_at.keys():
            if function is main:
                outside = any(program.span(line)[1] == lost for line in lines if line not in within)
                read_at[name] = math.inf if outside else read_at[name]
            elif is_own:
                del read_at[name]
            else:
                read_at[name] = min(calls, default=read_at[name])
    prints = [] if program.nodes(ast.NamedExpr) else program.calls("print")
    printed = {node for call in prints for node in ast.walk(call)}
    return any(at < lost for name, at in read_at.items() if name not in printed)


def _name(function: ast.AST) -> str:
    return getattr(function, "name", "")


def _always_runs(line: ast.AST, main: ast.AST | None, program: ParsedCode) -> bool:
    """Whether it is an assignment that is no fallback, as one under ``except NameError`` is."""
    block = program.parents.get(line)
    is_guard = isinstance(block, ast.If) and "__name__" in program.source(block.test)
    return isinstance(line, ast.Assign | ast.AnnAssign) and (
        block in (program.tree, main) or is_guard
    )


def _spelt_out(node: ast.AST, program: ParsedCode, hops: int = 3) -> Iterator[ast.AST]:
    """The parts of an expression, with each variable replaced by what it was last given."""
    for part in ast.walk(node):
        value = program.last_value(part) if isinstance(part, ast.Name) and hops else None
        yield from _spelt_out(value, program, hops - 1) if value else (part,)
