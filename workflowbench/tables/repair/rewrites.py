"""Repairs that need no model. Each turns the findings of one symptom into new code.

In order, they edit a name, value or condition where it stands, clean the table before the program's
first line, rewrite whole statements, and mend code that does not compile.
"""

import ast
import itertools
import re
import textwrap
from collections.abc import Callable
from typing import Any

from workflowbench.tables.cells import parse_number
from workflowbench.tables.diagnosis.names import RENAMED
from workflowbench.tables.diagnosis.symptoms import Evidence, Finding
from workflowbench.tables.program import MAX_CHARACTERS, ParsedCode, called, literal, parsed
from workflowbench.tables.table import SCALES, Column

_UNIT = re.compile(r"\D*[\d.,]+\s?([^\W\d]+)")
_ORDINAL_ENDINGS = {"st", "nd", "rd", "th"}

_MOST_MENDS = 2
_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_PAIRS = {"(": ")", "[": "]", "{": "}"}
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def with_better(evidence: Evidence, findings: list[Finding]) -> str:
    return evidence.program.replaced({f.node: f.better for f in findings if f.better})


def respell(evidence: Evidence, findings: list[Finding]) -> str:
    """Put the better name or value in place of each text, or of each ``df.name``."""
    edits = {
        f.node: f"df[{f.better!r}]" if isinstance(f.node, ast.Attribute) else repr(f.better)
        for f in findings
        if f.better
    }
    return evidence.program.replaced(edits)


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


def _cleaned(evidence: Evidence, findings: list[Finding], clean: Callable[[str], str]) -> str:
    lines, names = [], dict.fromkeys(finding.column for finding in findings)
    for name in names:
        cleaned = clean(name)
        if any(use.name == name and "str" in use.steps for use in evidence.program.uses):
            cleaned += ".astype(str)"  # the program goes on to clean it as text
        lines.append(f"df[{name!r}] = {cleaned}")
    limits = {  # a limit in quotes has to become a number with its column
        use.operand: repr(number)
        for use, column in evidence.uses
        if use.name in names and column.holds_numbers and not use.steps
        if isinstance(text := literal(use.operand), str)
        if (number := parse_number(text)) is not None
    }
    return "\n".join([*lines, evidence.program.replaced(limits)])


def convert_types(evidence: Evidence, findings: list[Finding]) -> str:
    if findings[0].better:
        return with_better(evidence, findings)
    return _cleaned(evidence, findings, lambda n: f"pd.to_numeric(df[{n!r}], errors='coerce')")


def clean_numbers(evidence: Evidence, findings: list[Finding]) -> str:
    columns = {finding.column: evidence.table.columns[finding.column] for finding in findings}

    def first_number(name: str) -> str:
        def has(pattern: str) -> bool:
            return any(re.search(pattern, text) for text in columns[name].texts)

        decimal_comma = has(r"\d,\d\d?(?![\d,])") and not has(r"\d\.\d\d?(?!\d)")
        marks = "[.$€£¥]" if decimal_comma else "[,$€£¥]"
        digits = f"df[{name!r}].astype(str).str.replace({marks!r}, '', regex=True)"
        if decimal_comma:
            digits += ".str.replace(',', '.')"
        if has("−"):
            digits += ".str.replace('−', '-')"
        if has(r"^\([$€£¥]?\d"):
            digits += r".str.replace(r'^\(', '-', regex=True)"
        number = rf"pd.to_numeric({digits}.str.extract(r'(-?\d+\.?\d*)')[0])"
        if scales := _mixed_scales(columns[name]):
            unit = rf"df[{name!r}].astype(str).str.extract(r'\d\s?([a-zA-Z]+)')[0].str.lower()"
            number = f"({number} * {unit}.map({scales}).fillna(1)).round(6)"
        return number

    if not all(map(_can_be_read, columns.values())):
        return evidence.program.code
    return _cleaned(evidence, findings, first_number)


def _units(column: Column) -> set[str]:
    """What follows each number, with "" for nothing."""
    found = (_UNIT.match(text) for text in column.texts if re.search(r"\d", text))
    return {unit[1].lower() if unit else "" for unit in found} - _ORDINAL_ENDINGS


def _mixed_scales(column: Column) -> dict[str, float]:
    """The factors, where the digits alone would put 900K above 1.2M. A lone ``m`` may be metres."""
    units = _units(column)
    is_money = any(re.search("[$€£¥]", text) for text in column.texts)
    if len(units) < 2 or units - {"", *SCALES} or (units == {"", "m"} and not is_money):
        return {}
    return {unit: SCALES[unit] for unit in sorted(units - {""})}


def _can_be_read(column: Column) -> bool:
    """Whether the digits alone give each value: not with mixed units, nor in 1 200."""
    units = {unit.removesuffix("s") for unit in _units(column) if unit}
    is_spaced = any(re.search(r"\d[\s']\d{3}", text) for text in column.texts)
    return not is_spaced and (len(units) < 2 or bool(_mixed_scales(column)))


def parse_dates(evidence: Evidence, findings: list[Finding]) -> str:
    def dates(name: str) -> str:
        order = ", dayfirst=True" if evidence.table.columns[name].day_first else ""
        return f"pd.to_datetime(df[{name!r}], format='mixed'{order}, errors='coerce')"

    return _cleaned(evidence, findings, dates)


def drop_gaps(evidence: Evidence, findings: list[Finding]) -> str:
    names = list(dict.fromkeys(finding.column for finding in findings))
    return f"df = df.dropna(subset={names!r}).reset_index(drop=True)\n{evidence.program.code}"


def drop_total(evidence: Evidence, findings: list[Finding]) -> str:
    kept = f"df[{findings[0].column!r}] != {findings[0].better!r}"
    return f"df = df[{kept}].reset_index(drop=True)\n{evidence.program.code}"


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
            return program.code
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
