"""Rewrites of code that does not compile, and of Python's `and` between pandas conditions."""

import ast
import itertools
import re
import textwrap
from collections.abc import Callable
from typing import Any

from workflowbench.tables.diagnosis.symptoms import Evidence, Finding
from workflowbench.tables.program import MAX_CHARACTERS, ParsedCode, parsed

_MOST_MENDS = 2
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_PAIRS = {"(": ")", "[": "]", "{": "}"}
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def mend_syntax(evidence: Evidence, findings: list[Finding]) -> str:
    program = evidence.program
    if findings[0].symptom == "mask_operators":
        return program.replaced({f.node: _as_mask(program, f.node) for f in findings})
    for count in range(1, _MOST_MENDS + 1) if len(program.code) <= MAX_CHARACTERS else ():
        for mends in itertools.combinations(_MENDS, count):
            code = program.code
            for mend in mends:
                code = mend(code)
            if code != program.code and code.strip() and parsed(code):
                return code
    return program.code


def _as_mask(program: ParsedCode, node: Any) -> str:
    if isinstance(node, ast.BoolOp):
        joint = " & " if isinstance(node.op, ast.And) else " | "
        return joint.join(f"({_as_mask(program, value)})" for value in node.values)
    if not (isinstance(node, ast.Compare) and len(node.ops) == 2):
        return program.source(node)
    first, second = (_OPERATORS.get(type(operator), "==") for operator in node.ops)
    left, middle, right = node.left, *node.comparators
    source = program.source
    if isinstance(middle, ast.BinOp) and isinstance(middle.op, ast.BitAnd | ast.BitOr):
        joint = "&" if isinstance(middle.op, ast.BitAnd) else "|"
        inner = f"{source(middle.left)}) {joint} ({source(middle.right)}"
    else:
        inner = f"{source(middle)}) & ({source(middle)}"
    return f"({source(left)} {first} {inner} {second} {source(right)})"


def _outside_strings(pattern: str, replacement: str) -> Callable[[str], str]:
    either = re.compile(f"(?P<text>{_STRING})|{pattern}", re.MULTILINE)
    return lambda code: either.sub(lambda found: found["text"] or found.expand(replacement), code)


def _without_prose(code: str) -> str:
    prose = r"```.*|[A-Z][\w']*,?(?: [\w'`,-]+){2,}[.:!]?|[A-Z]\w+:"
    return "\n".join(line for line in code.split("\n") if not re.fullmatch(prose, line.strip()))


def _with_equality(code: str) -> str:
    """A single = inside brackets, after a column, was meant as a comparison."""
    return re.sub(r"(?m)(?<=[\[(])(\w+\[[^\]\n]+\] *)=(?!=)", r"\1==", code)


def _closed(code: str) -> str:
    """Close the brackets that each line leaves open, and drop those that close nothing."""
    lines = []
    for line in code.split("\n"):
        kept, open_brackets = [], list[str]()
        for part in re.findall(f"{_STRING}|#.*|.", line):
            if part in _PAIRS:
                open_brackets.append(_PAIRS[part])
            elif part in _PAIRS.values():
                if part not in open_brackets:
                    continue
                while (innermost := open_brackets.pop()) != part:
                    kept.append(innermost)
            kept.append(part)
        lines.append("".join([*kept, *reversed(open_brackets)]))
    return "\n".join(lines)


def _with_colons(code: str) -> str:
    return re.sub(r"(?m)^( *(?:(?:if|elif|for|while|def) .*[^:\s]|else)) *$", r"\1:", code)


def _unindented(code: str) -> str:
    first, newline, rest = code.partition("\n")
    return first.lstrip() + newline + (rest if first.endswith(":") else textwrap.dedent(rest))


_MENDS: tuple[Callable[[str], str], ...] = (
    textwrap.dedent,
    _without_prose,
    lambda code: code.translate(_STRAIGHT_QUOTES),
    _outside_strings(r"([&|])\2", r"\2"),
    _outside_strings(r"^(?:return|print) +", "answer = "),
    _with_equality,
    _with_colons,
    _unindented,
    _closed,
    lambda code: code.rpartition("\n")[0],  # a reply that was cut off
)
