"""Rewrites that clean the table before the program's own first line."""

import re
from collections.abc import Callable

from workflowbench.tables.cells import parse_number
from workflowbench.tables.diagnosis.symptoms import Evidence, Finding
from workflowbench.tables.program import literal
from workflowbench.tables.rewrites.edits import with_better
from workflowbench.tables.table import SCALES, Column

_UNIT = re.compile(r"\D*[\d.,]+\s?([^\W\d]+)")
_ORDINAL_ENDINGS = {"st", "nd", "rd", "th"}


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
