"""Rewrites that set `answer`, or give it the shape that was asked for."""

import ast
from typing import Any

from workflowbench.tables.causes.signs import Evidence, Finding
from workflowbench.tables.program import Program, called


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


def reshape_answer(evidence: Evidence, findings: list[Finding]) -> str:
    program, outcome, finding = evidence.program, evidence.outcome, findings[0]
    node, column = finding.node, finding.column
    if node is None:
        return program.code
    source = program.operand(node)
    better = None
    if finding.sign == "frame_for_value":
        row = outcome.value[0] if outcome.shape == "frame" else outcome.value
        better = f"{source}[{column!r}]" if column in row else None
    elif finding.sign == "many_for_one":
        better = f"list({source})[{-1 if evidence.question.says('last|bottom|latest') else 0}]"
    elif outcome.shape == "mapping":
        question = evidence.question
        way = question.direction(firm=True) or question.direction(firm=False)
        extreme = "idxmin" if way == "low" else "idxmax"
        better = f"list({source}.index)" if question.wants_several else f"{source}.{extreme}()"
    else:
        better = _name_of_row(program, node, column)
    return program.replaced({node: better} if better else {})


def _name_of_row(program: Program, node: Any, column: str) -> str | None:
    """For a largest value or its row's label, the name that goes with it."""
    method = called(node).removeprefix("idx")
    if method not in ("max", "min") or not isinstance(node.func, ast.Attribute):
        return None
    label = f"{program.operand(node.func.value)}.idx{method}()"
    is_name = program.calls("groupby", "value_counts", "set_index")
    return label if is_name else f"df.loc[{label}, {column!r}]"
