"""Rewrites that clean the table before the program's own first line."""

from collections.abc import Callable

from workflowbench.tables.causes.signs import Evidence, Finding
from workflowbench.tables.rewrites.edits import with_better


def _cleaned(evidence: Evidence, findings: list[Finding], clean: Callable[[str], str]) -> str:
    lines = []
    for name in dict.fromkeys(finding.column for finding in findings):
        cleaned = clean(name)
        if any(use.name == name and "str" in use.steps for use in evidence.program.uses):
            cleaned += ".astype(str)"  # the program goes on to clean it as text
        lines.append(f"df[{name!r}] = {cleaned}")
    return "\n".join([*lines, evidence.program.code])


def convert_types(evidence: Evidence, findings: list[Finding]) -> str:
    if findings[0].better:
        return with_better(evidence, findings)
    return _cleaned(evidence, findings, lambda n: f"pd.to_numeric(df[{n!r}], errors='coerce')")


def clean_numbers(evidence: Evidence, findings: list[Finding]) -> str:
    def first_number(name: str) -> str:
        digits = f"df[{name!r}].astype(str).str.replace('[,$€£¥]', '', regex=True)"
        if any("−" in text for text in evidence.table.columns[name].texts):
            digits += ".str.replace('−', '-')"
        return rf"pd.to_numeric({digits}.str.extract(r'(-?\d+\.?\d*)')[0])"

    return _cleaned(evidence, findings, first_number)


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
