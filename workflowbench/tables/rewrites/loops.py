"""Rewrites of loops that never end, or that take too long."""

import ast
from typing import Any

from workflowbench.tables.causes.signs import Evidence, Finding
from workflowbench.tables.program import Program, literal


def speed_up(evidence: Evidence, findings: list[Finding]) -> str:
    program = evidence.program
    edits: dict[ast.AST, str] = {}
    for finding in findings:
        node: Any = finding.node
        edits |= _counted(program, node) if isinstance(node, ast.While) else _records(program, node)
    return program.replaced(edits)


def _counted(program: Program, loop: ast.While) -> dict[ast.AST, str]:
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


def _records(program: Program, call: Any) -> dict[ast.AST, str]:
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
