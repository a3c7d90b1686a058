"""The root causes of a failure, from the traceback, the syntax tree, the table and the question."""

from workflowbench.tables.causes import contents, filters, meaning, names, positions
from workflowbench.tables.causes.signs import SIGNS, TYPED_IN, Evidence, Finding

_NO_ROWS_MESSAGES = ("empty sequence", "is empty", "size 1", "zero-size")
_ORDER = {sign: place for place, sign in enumerate(SIGNS)}


def find_causes(evidence: Evidence) -> list[Finding]:
    """Every sign that shows. If the program raised an error, its likeliest cause comes first."""
    finders = (names.find, contents.find, filters.find, positions.find, meaning.find)
    findings = [finding for find in finders for finding in find(evidence)]
    outcome = evidence.outcome
    if outcome.error and not any(explains(finding, evidence) for finding in findings):
        findings.append(Finding("unexplained_error", f"the code failed with {outcome.problem}"))

    def likeliest_first(finding: Finding) -> tuple[bool, int]:
        return not explains(finding, evidence), _ORDER[finding.sign]

    return sorted(findings, key=likeliest_first)


def explains(finding: Finding, evidence: Evidence) -> bool:
    """Whether the finding could have raised the program's error."""
    outcome = evidence.outcome
    if finding.sign == "unexplained_error":
        return True
    sign = SIGNS[finding.sign]
    if outcome.error not in sign.explains:
        return False
    if outcome.error == "KeyError" and sign.kind == "semantic":
        return outcome.message in finding.detail
    if outcome.error == "ValueError":  # raised both for wrong types and for no rows
        about_no_rows = any(words in outcome.message for words in _NO_ROWS_MESSAGES)
        if about_no_rows != ("IndexError" in sign.explains):
            return False
    has_no_line = sign.kind == "timeout" or outcome.error == TYPED_IN
    return has_no_line or getattr(finding.node, "lineno", 0) <= outcome.line
