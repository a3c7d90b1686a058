"""Rewrites that change a name, a value, a condition or a position where it stands."""

import ast
import re
from typing import Any

from workflowbench.tables.diagnosis.names import RENAMED
from workflowbench.tables.diagnosis.symptoms import Evidence, Finding
from workflowbench.tables.program import literal


def with_better(evidence: Evidence, findings: list[Finding]) -> str:
    return evidence.program.replaced({f.node: f.better for f in findings if f.better})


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
    if findings[0].symptom == "unasked_value":
        return with_better(evidence, findings[:1])
    return respell(evidence, findings)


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
        if finding.symptom == "case_or_spaces":
            folded = literal(right).strip().lower()
            edits[test] = f"{left}.str.strip().str.lower() {'==' if equal else '!='} {folded!r}"
        else:
            part = literal(right).removesuffix("...").strip()
            contains = f"{left}.str.contains({part!r}, case=False, regex=False, na=False)"
            edits[test] = contains if equal else f"~{contains}"
    return program.replaced(edits)


def widen_filters(evidence: Evidence, findings: list[Finding]) -> str:
    program = evidence.program
    if findings[0].symptom == "unasked_condition":
        return with_better(evidence, findings)
    return program.replaced(
        {
            node: f"{program.operand(node.left)} | {program.operand(node.right)}"
            for finding in findings
            if isinstance(node := finding.node, ast.BinOp)
        }
    )


def replace_removed(evidence: Evidence, findings: list[Finding]) -> str:
    program = evidence.program
    edits: dict[ast.AST, str] = {}
    for finding in findings:
        node: Any = finding.node
        parent, owner = program.parents[node], program.operand(node.value)
        arguments = [program.source(argument) for argument in getattr(parent, "args", ())]
        if node.attr in RENAMED:
            edits[node] = program.source(node).removesuffix(node.attr) + RENAMED[node.attr]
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
        return "\n".join(filter(None, [findings[0].better, evidence.program.code]))
    code = evidence.program.replaced({finding.node: finding.better for finding in findings})
    return re.sub(r"(?m)^[ \t]*df = df\n", "", code).strip("\n")
