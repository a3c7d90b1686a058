"""Code that types in the sample rows of its prompt, and works on those in place of the table."""

import ast
import math
from collections.abc import Iterator

from workflowbench.tables.program import ParsedCode, called, literal
from workflowbench.tables.question import Question
from workflowbench.tables.table import DataTable

_BUILDING = ("DataFrame", "from_dict", "from_records", "read_csv")


def ignores_table(program: ParsedCode, table: DataTable, question: Question) -> bool:
    """Whether the code never reads the table, and has a frame or some cells of its own."""
    if reads_table(program):
        return False
    typed = {literal(node) for node in program.nodes(ast.Constant)} - {None}
    typed = {value for value in typed if isinstance(value, str) or not question.mentions(value)}
    first_cells = (column.cells[:1000] for column in table.columns.values())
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
