"""The rewrite that sets `answer`."""

import ast
from typing import Any

from workflowbench.tables.causes.signs import Evidence, Finding
from workflowbench.tables.program import called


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
