"""One version of a program: its outcome, its diagnosis, and the rewrites that are open to it."""

from collections.abc import Mapping
from dataclasses import dataclass

from workflowbench.tables.diagnosis import classify, explains, find_causes
from workflowbench.tables.diagnosis.symptoms import SYMPTOMS, TYPED_IN, Evidence, Kind
from workflowbench.tables.diagnosis.typed_rows import ignores_table
from workflowbench.tables.program import ParsedCode, parsed
from workflowbench.tables.question import Question
from workflowbench.tables.repair.strategies import ACTIONS, STRATEGIES
from workflowbench.tables.running import CodeOutcome
from workflowbench.tables.table import Table


@dataclass(frozen=True, slots=True)
class Cause:
    symptom: str
    detail: str
    raised: bool  # whether it could have raised the program's error
    certain: bool  # a defect, and not a guess

    @property
    def kind(self) -> Kind:
        return SYMPTOMS[self.symptom].kind

    @property
    def action(self) -> int:
        return ACTIONS[SYMPTOMS[self.symptom].strategy]


@dataclass(frozen=True, slots=True)
class Attempt:
    """`causes` has the likeliest first. `rewrites` gives an action's cause and its new code."""

    code: str
    outcome: CodeOutcome
    kind: Kind | None
    causes: tuple[Cause, ...]
    rewrites: Mapping[int, tuple[Cause, str]]


def diagnose(table: Table, question: Question, code: str, outcome: CodeOutcome) -> Attempt:
    """Find the causes, and rewrite for those that are certain or could have raised the error."""
    program = ParsedCode(code)
    if outcome.ran and ignores_table(program, table, question):
        outcome = CodeOutcome(
            error=TYPED_IN, message="the code types in rows, and does not read df"
        )
    evidence = Evidence(table, question, program, outcome)
    findings = find_causes(evidence)
    causes: list[Cause] = []
    rewrites: dict[int, tuple[Cause, str]] = {}
    for symptom, certain in dict.fromkeys(
        (finding.symptom, finding.certain) for finding in findings
    ):
        alike = [
            found for found in findings if (found.symptom, found.certain) == (symptom, certain)
        ]
        detail = "; ".join(dict.fromkeys(finding.detail for finding in alike))
        cause = Cause(symptom, detail, explains(alike[0], evidence), certain)
        causes.append(cause)
        rewrite = STRATEGIES[cause.action].rewrite
        if rewrite and (certain or cause.raised) and cause.action not in rewrites:
            rewritten = rewrite(evidence, alike)
            if rewritten != code and parsed(rewritten):
                rewrites[cause.action] = (cause, rewritten)
    return Attempt(code, outcome, classify(outcome, findings), tuple(causes), rewrites)
