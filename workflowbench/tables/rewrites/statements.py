"""Rewrites of whole statements: loops that are too slow or never end, and a missing `answer`."""

import ast
from typing import Any

from workflowbench.tables.diagnosis.symptoms import Evidence, Finding
from workflowbench.tables.program import ParsedCode, called, literal


def speed_up(evidence: Evidence, findings: list[Finding]) -> str:
    program = evidence.program
    edits: dict[ast.AST, str] = {}
    for finding in findings:
        node: Any = finding.node
        edits |= _counted(program, node) if isinstance(node, ast.While) else _records(program, node)
    return program.replaced(edits)


def _counted(program: ParsedCode, loop: ast.While) -> dict[ast.AST, str]:
    """``while i < n``, whose counter does not always advance, as a loop over a range."""
    test = loop.test
    if not (isinstance(test, ast.Compare) and isinstance(test.left, ast.Name)):
        return {}
    if not isinstance(test.ops[0], ast.Lt | ast.LtE):
        return {}
    counter, end = test.left.id, program.source(test.comparators[0])
    end += " + 1" if isinstance(test.ops[0], ast.LtE) else ""
    # Advancing it by hand is now harmless, since the range sets it again on every turn.
    rest = program.source(loop).partition(program.source(test))[2].lstrip(")")
    return {loop: f"for {counter} in range({counter}, {end}){rest}"}


def _records(program: ParsedCode, call: Any) -> dict[ast.AST, str]:
    """Plain dictionaries in place of a Series a row, where rows are only looked into by name."""
    target = getattr(program.parents[call], "target", None)
    if not (isinstance(target, ast.Tuple) and isinstance(row := target.elts[-1], ast.Name)):
        return {}
    reads = [n for n in program.nodes(ast.Name) if n.id == row.id and isinstance(n.ctx, ast.Load)]
    keys = [literal(getattr(program.parents[read], "slice", None)) for read in reads]
    if not isinstance(call.func, ast.Attribute) or not all(isinstance(key, str) for key in keys):
        return {}
    frame = program.operand(call.func.value)
    return {call: f"zip({frame}.index, {frame}.to_dict('records'))"}


def set_answer(evidence: Evidence, findings: list[Finding]) -> str:
    program = evidence.program
    if evidence.outcome.shape == "object":
        if not isinstance(program.answer, ast.Attribute):
            return program.replaced({})
        return program.replaced({program.answer: f"{program.source(program.answer)}()"})
    last: Any = program.tree.body[-1] if program.tree.body else None
    if isinstance(last, ast.Expr):
        printed = called(last.value) == "print" and getattr(last.value, "args", None)
        value = printed[-1] if printed else last.value
        fields = [part for part in ast.walk(value) if isinstance(part, ast.FormattedValue)]
        source = ast.unparse(fields[-1].value) if fields else program.source(value)
        return program.replaced({last: f"answer = {source}"})
    if isinstance(last, ast.FunctionDef) and len(last.args.args) < 2:
        return f"{program.code}\nanswer = {last.name}({'df' if last.args.args else ''})"
    stored = [n for n in program.nodes(ast.Name) if isinstance(n.ctx, ast.Store)]
    kept = [n for n in stored if isinstance(program.parents[n], ast.Assign)]
    if not kept:
        return program.code
    outermost = min(kept, key=lambda name: (name.col_offset, -name.lineno))
    changed = [n for n in stored if isinstance(program.parents[n], ast.AugAssign)]
    name = changed[0] if changed and not isinstance(last, ast.Assign) else outermost
    return f"{program.code}\nanswer = {name.id}"
