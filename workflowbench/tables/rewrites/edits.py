"""Rewrites that change a name, a value, a condition or a position where it stands."""

import ast
import re
from typing import Any

from workflowbench.tables.causes.signs import Evidence, Finding
from workflowbench.tables.program import Program, called, literal

_OPPOSITES = {"max": "min", "idxmax": "idxmin", "argmax": "argmin", "nlargest": "nsmallest"}
_OPPOSITES |= {low: high for high, low in _OPPOSITES.items()}
_RENAMED = {
    "iteritems": "items",
    "sort": "sort_values",
    "order": "sort_values",
    "as_matrix": "to_numpy",
    "get_values": "to_numpy",
    "applymap": "map",
    "NaN": "nan",
    "product": "prod",
}


def with_better(evidence: Evidence, findings: list[Finding]) -> str:
    return evidence.program.replaced({finding.node: finding.better for finding in findings})


def respell(evidence: Evidence, findings: list[Finding]) -> str:
    """Put the better name or value in place of each text, or of each ``df.name``."""
    return evidence.program.replaced(
        {
            f.node: f"df[{f.better!r}]" if isinstance(f.node, ast.Attribute) else repr(f.better)
            for f in findings
            if f.better
        }
    )


def match_values(evidence: Evidence, findings: list[Finding]) -> str:
    finding = findings[0]
    if finding.sign == "missing_filter":
        return f"df = df[df[{finding.column!r}] == {finding.better}]\n{evidence.program.code}"
    if finding.sign == "unasked_value":
        return with_better(evidence, [finding])
    return respell(evidence, findings)


def _renamed(program: Program, function: Any, name: str) -> str:
    if isinstance(function, ast.Attribute):
        return program.source(function).removesuffix(function.attr) + name
    return name


def relax_filters(evidence: Evidence, findings: list[Finding]) -> str:
    program = evidence.program
    edits: dict[ast.AST, str] = {}
    for finding in findings:
        test: Any = finding.node
        if isinstance(test, ast.Constant):
            edits[test] = finding.better
            continue
        if isinstance(test, ast.Call):
            search = f"{program.source(test.func)}({program.source(test.args[0])}"
            edits[test] = f"{search}, case=False, regex=False, na=False)"
            continue
        left, right = program.operand(test.left), test.comparators[0]
        equal = isinstance(test.ops[0], ast.Eq)
        if finding.sign == "other_bound":
            edits[test] = f"{left} {finding.better} {program.source(right)}"
        elif finding.sign == "case_or_spaces":
            folded = literal(right).strip().lower()
            edits[test] = f"{left}.str.strip().str.lower() {'==' if equal else '!='} {folded!r}"
        else:
            part = literal(right).removesuffix("...").strip()
            contains = f"{left}.str.contains({part!r}, case=False, regex=False, na=False)"
            edits[test] = contains if equal else f"~{contains}"
    return program.replaced(edits)


def widen_filters(evidence: Evidence, findings: list[Finding]) -> str:
    program = evidence.program
    if findings[0].sign == "unasked_condition":
        return with_better(evidence, findings)
    return program.replaced(
        {
            node: f"{program.operand(node.left)} | {program.operand(node.right)}"
            for finding in findings
            if isinstance(node := finding.node, ast.BinOp)
        }
    )


def change_aggregate(evidence: Evidence, findings: list[Finding]) -> str:
    program = evidence.program
    if findings[0].sign == "other_aggregate":
        return program.replaced({f.node: _renamed(program, f.node, f.better) for f in findings})
    node = findings[0].node
    if node is None:
        return program.code
    if evidence.outcome.shape != "value" or isinstance(getattr(node, "slice", 0), ast.Tuple):
        return program.replaced({node: f"len({program.source(node)})"})
    rows = node
    if isinstance(node, ast.Subscript) and getattr(node.value, "attr", "") in ("iloc", "values"):
        rows = node.value.value  # type: ignore[attr-defined]
    elif called(node) in _OPPOSITES:
        rows = getattr(node.func, "value", node)  # type: ignore[attr-defined]
    return program.replaced({} if rows is node else {node: f"len({program.source(rows)})"})


def reverse_direction(evidence: Evidence, findings: list[Finding]) -> str:
    code = evidence.program.code
    # One at a time, from the left, since such calls nest; an edit adds or removes none of them.
    for place in range(len(findings)):
        program = Program(code)
        calls = program.calls(*_OPPOSITES, "sort_values")
        call = sorted(calls, key=lambda call: program.span(call.func)[1])[place]
        code = program.replaced(_reversal(program, call))
    return code


def _reversal(program: Program, call: ast.Call) -> dict[ast.AST, str]:
    if called(call) != "sort_values":
        return {call.func: _renamed(program, call.func, _OPPOSITES[called(call)])}
    for keyword in call.keywords:
        if keyword.arg == "ascending":
            return {keyword.value: str(literal(keyword.value) is False)}
    arguments = [*map(program.source, [*call.args, *call.keywords]), "ascending=False"]
    return {call: f"{program.source(call.func)}({', '.join(arguments)})"}


def replace_removed(evidence: Evidence, findings: list[Finding]) -> str:
    program = evidence.program
    edits: dict[ast.AST, str] = {}
    for finding in findings:
        node: Any = finding.node
        parent, owner = program.parents[node], program.operand(node.value)
        arguments = [program.source(argument) for argument in getattr(parent, "args", ())]
        if node.attr in _RENAMED:
            edits[node] = _renamed(program, node, _RENAMED[node.attr])
        elif node.attr in ("float", "int", "np"):
            edits[node] = node.attr
        elif node.attr == "ix":
            by_position = isinstance(literal(getattr(parent, "slice", None)), int)
            edits[node] = f"{owner}.iloc" if by_position else f"{owner}.loc"
        elif node.attr in ("irow", "iget", "get_value") and arguments:
            indexer = "at" if node.attr == "get_value" else "iloc"
            edits[parent] = f"{owner}.{indexer}[{', '.join(arguments)}]"
        elif node.attr == "value_counts" and arguments:
            edits[parent] = f"pd.Series({arguments[0]}).value_counts()"
        elif node.attr == "append" and arguments:
            added = f"pd.DataFrame([{arguments[0]}])" if arguments[0][0] == "{" else arguments[0]
            edits[parent] = f"pd.concat([{owner}, {added}], ignore_index=True)"
    return program.replaced(edits)


def fix_imports(evidence: Evidence, findings: list[Finding]) -> str:
    if findings[0].node is None:
        return f"{findings[0].better}\n{evidence.program.code}"
    return re.sub(r"(?m)^df = df\n", "", with_better(evidence, findings)).strip("\n")
