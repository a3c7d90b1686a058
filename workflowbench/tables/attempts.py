"""One version of a program: its outcome, its diagnosis, and the rewrites that are open to it."""

from collections.abc import Mapping
from dataclasses import dataclass

from workflowbench.tables.causes import explains, find_causes
from workflowbench.tables.causes.signs import SIGNS, Evidence, Kind
from workflowbench.tables.classify import classify
from workflowbench.tables.program import Program, parsed
from workflowbench.tables.question import Question
from workflowbench.tables.running import Outcome
from workflowbench.tables.strategies import ACTIONS, STRATEGIES
from workflowbench.tables.table import Table


@dataclass(frozen=True, slots=True)
class Cause:
    sign: str
    detail: str
    raised: bool  # whether it could have raised the program's error

    @property
    def kind(self) -> Kind:
        return SIGNS[self.sign].kind

    @property
    def action(self) -> int:
        return ACTIONS[SIGNS[self.sign].strategy]


@dataclass(frozen=True, slots=True)
class Attempt:
    """`causes` has the likeliest first. `rewrites` gives an action's cause and its new code."""

    code: str
    outcome: Outcome
    kind: Kind | None
    causes: tuple[Cause, ...]
    rewrites: Mapping[int, tuple[Cause, str]]


def diagnose(table: Table, question: Question, code: str, outcome: Outcome) -> Attempt:
    evidence = Evidence(table, question, Program(code), outcome)
    findings = find_causes(evidence)
    causes: list[Cause] = []
    rewrites: dict[int, tuple[Cause, str]] = {}
    for sign in dict.fromkeys(finding.sign for finding in findings):
        alike = [finding for finding in findings if finding.sign == sign]
        detail = "; ".join(dict.fromkeys(finding.detail for finding in alike))
        cause = Cause(sign, detail, explains(alike[0], evidence))
        causes.append(cause)
        rewrite = STRATEGIES[cause.action].rewrite
        if rewrite is not None and cause.action not in rewrites:
            rewritten = rewrite(evidence, alike)
            if rewritten != code and parsed(rewritten):
                rewrites[cause.action] = (cause, rewritten)
    return Attempt(code, outcome, classify(outcome, findings), tuple(causes), rewrites)
