"""The root causes of a failure, from the traceback, the syntax tree, the table and the question."""

from collections.abc import Sequence

from workflowbench.tables.diagnosis import contents, filters, meaning, names
from workflowbench.tables.diagnosis.symptoms import SYMPTOMS, TYPED_IN, Evidence, Finding, Kind
from workflowbench.tables.running import TIMEOUT, CodeOutcome

_NO_ROWS_MESSAGES = ("empty sequence", "is empty", "size 1", "zero-size")
_ORDER = {symptom: place for place, symptom in enumerate(SYMPTOMS)}


def find_causes(evidence: Evidence) -> list[Finding]:
    """Find every symptom. If the program raised an error, its likeliest cause comes first."""
    finders = (names.find, contents.find, filters.find, meaning.find)
    findings = [finding for find in finders for finding in find(evidence)]
    outcome = evidence.outcome
    if outcome.error and not any(explains(finding, evidence) for finding in findings):
        findings.append(Finding("unexplained_error", f"the code failed with {outcome.problem}"))

    def likeliest_first(finding: Finding) -> tuple[bool, int]:
        return not explains(finding, evidence), _ORDER[finding.symptom]

    return sorted(findings, key=likeliest_first)


def explains(finding: Finding, evidence: Evidence) -> bool:
    """Whether the finding could have raised the program's error."""
    outcome = evidence.outcome
    if finding.symptom == "unexplained_error":
        return True
    symptom = SYMPTOMS[finding.symptom]
    if outcome.error not in symptom.explains:
        return False
    if outcome.error == "KeyError" and symptom.kind == "semantic":
        return outcome.message in finding.detail
    if outcome.error == "ValueError":  # raised both for wrong types and for no rows
        about_no_rows = any(words in outcome.message for words in _NO_ROWS_MESSAGES)
        if about_no_rows != ("IndexError" in symptom.explains):
            return False
    has_no_line = symptom.kind == "timeout" or outcome.error == TYPED_IN
    return has_no_line or getattr(finding.node, "lineno", 0) <= outcome.line


def classify(outcome: CodeOutcome, findings: Sequence[Finding]) -> Kind | None:
    """The class of the likeliest cause, or None if nothing seems wrong.

    An error's type does not settle it: an IndexError is semantic if a misspelt value left no row,
    and one of logic if the position is past the end.
    """
    if outcome.error == TIMEOUT:
        return "timeout"
    if not findings:
        return None
    if findings[0].symptom == "unexplained_error" and outcome.error == "IndexError":
        return "logic"
    return SYMPTOMS[findings[0].symptom].kind
