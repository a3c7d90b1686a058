"""One repair: each attempt with its diagnosis, the actions open next, and the final reward."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from workflowbench.llm import Message
from workflowbench.tables.diagnosis import classify, explains, find_causes
from workflowbench.tables.diagnosis.names import ignores_table
from workflowbench.tables.diagnosis.symptoms import SYMPTOMS, TYPED_IN, Evidence, Finding, Kind
from workflowbench.tables.matching import Gold
from workflowbench.tables.program import ParsedCode, parsed
from workflowbench.tables.question import Question
from workflowbench.tables.repair.prompts import repair_prompt
from workflowbench.tables.repair.strategies import ACCEPT, ACTIONS, REGENERATE, STRATEGIES
from workflowbench.tables.running import CodeOutcome
from workflowbench.tables.table import DataTable

ROUNDS = 3

_LINES_ALLOWED = 20


@dataclass(frozen=True, slots=True)
class RootCause:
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
    """One version of a program: its causes, likeliest first, and each action's rewrite of it."""

    code: str
    outcome: CodeOutcome
    kind: Kind | None
    causes: tuple[RootCause, ...]
    rewrites: Mapping[int, tuple[RootCause, str]]


def diagnose(table: DataTable, question: Question, code: str, outcome: CodeOutcome) -> Attempt:
    """Find the causes, and rewrite for those that are certain or could have raised the error."""
    program = ParsedCode(code)
    if outcome.ran and ignores_table(program, table, question):
        outcome = CodeOutcome(
            error=TYPED_IN, message="the code types in rows, and does not read df"
        )
    evidence = Evidence(table, question, program, outcome)
    findings = find_causes(evidence)
    causes: list[RootCause] = []
    rewrites: dict[int, tuple[RootCause, str]] = {}
    groups: dict[tuple[str, bool], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.symptom, finding.certain), []).append(finding)
    for (symptom, certain), alike in groups.items():
        detail = "; ".join(dict.fromkeys(finding.detail for finding in alike))
        cause = RootCause(symptom, detail, explains(alike[0], evidence), certain)
        causes.append(cause)
        rewrite = STRATEGIES[cause.action].rewrite
        if rewrite and (certain or cause.raised) and cause.action not in rewrites:
            rewritten = rewrite(evidence, alike)
            if rewritten != code and parsed(rewritten):
                rewrites[cause.action] = (cause, rewritten)
    return Attempt(code, outcome, classify(outcome, findings), tuple(causes), rewrites)


@dataclass(frozen=True)
class RepairSession:
    """The attempts at one question. Each of `actions` led from one of `attempts` to the next."""

    table: DataTable
    question: Question
    attempts: tuple[Attempt, ...]
    actions: tuple[int, ...] = ()
    rounds: int = ROUNDS
    has_model: bool = False

    @property
    def latest(self) -> Attempt:
        return self.attempts[-1]

    @property
    def final(self) -> Attempt:
        """The attempt that counts: the last one that gave an answer, or else the latest.

        If its answer only respells the first answer, as 300 for '$300', the first is kept.
        """
        answered = [attempt for attempt in self.attempts if attempt.outcome.ran] or [self.latest]
        was, now = answered[0].outcome.value, answered[-1].outcome.number
        if isinstance(was, str) and now is not None:
            holding = (column for column in self.table.columns.values() if was in column.texts)
            if any((column.meanings or {}).get(was) == now for column in holding):
                return answered[0]
        return answered[-1]

    @property
    def rounds_left(self) -> int:
        return self.rounds - len(self.actions)

    def rewrite(self, action: int) -> str | None:
        """The action's rewrite of the latest code, unless that leads back to an earlier one.

        Every selector's choice passes through here. Once any program has given an answer, only
        certain defects are rewritten, so no guess can change that answer.
        """
        cause, code = self.latest.rewrites.get(action, (None, None))
        if cause is None or (self.final.outcome.ran and not cause.certain):
            return None
        return None if any(code == attempt.code for attempt in self.attempts) else code

    def repairs(self) -> Iterator[tuple[Attempt, int, Attempt, RootCause | None]]:
        """Yield each round's first attempt, action and result, and the cause that was rewritten.

        The cause is None if the model wrote the new code.
        """
        for before, action, after in zip(
            self.attempts, self.actions, self.attempts[1:], strict=False
        ):
            cause, code = before.rewrites.get(action, (None, None))
            yield before, action, after, cause if code == after.code else None

    def mask(self) -> NDArray[np.bool_]:
        """The actions that can change something. An error cannot be accepted while one can."""
        mask = np.zeros(len(STRATEGIES), dtype=bool)
        for action in self.latest.rewrites:
            mask[action] = self.rewrite(action) is not None
        if self.has_model:
            steps = zip(self.attempts, self.actions, strict=False)
            tried = {action for attempt, action in steps if attempt.code == self.latest.code}
            mask[[c.action for c in self.latest.causes if c.action not in tried]] = True
            mask[REGENERATE] = True
        mask[ACCEPT] = self.latest.outcome.ran or not mask.any()
        return mask

    def prompt(self, action: int) -> list[Message]:
        """The strategy's repair prompt. If the code gave an answer, it lists every doubt."""
        latest, advice = self.latest, f"{STRATEGIES[action].advice} Write the corrected code."
        if latest.outcome.ran:
            opening, causes = f"It gave {latest.outcome.value!r:.200}.", list(latest.causes)
            advice = f"If the code is right, write it again unchanged. If not: {advice}"
        else:
            opening = f"It failed: {latest.outcome.problem[:200]}."
            causes = [cause for cause in latest.causes if cause.action == action != REGENERATE]
        advice = " ".join([opening, *(f"Note: {cause.detail}." for cause in causes), advice])
        return repair_prompt(self.table.frame, self.question.text, latest.code, advice)

    def after(self, action: int, attempt: Attempt) -> Self:
        attempts, actions = (*self.attempts, attempt), (*self.actions, action)
        return replace(self, attempts=attempts, actions=actions)


@dataclass(frozen=True)
class RepairScore:
    """`correct` is the strict match that is reported; `accuracy` is the reward's partial credit."""

    correct: bool
    accuracy: float
    execution: float
    brevity: float
    progress: float
    quality: float

    @property
    def total(self) -> float:
        style = self.brevity + self.progress + self.quality
        return 0.4 * self.accuracy + 0.3 * self.execution + 0.1 * style


def score(code: str, outcome: CodeOutcome, first: CodeOutcome, gold: Gold) -> RepairScore:
    """Score the final code. Progress counts from the first outcome, so a detour earns nothing."""
    lines = sum(bool(line.strip()) for line in code.split("\n"))
    return RepairScore(
        correct=outcome.ran and gold.matches(outcome.items),
        accuracy=gold.credit(outcome.items) if outcome.ran else 0.0,
        execution=1.0 if outcome.ran else -0.5,
        brevity=max(0.0, 1 - lines / _LINES_ALLOWED),
        progress=_stage(outcome) - _stage(first),
        quality=_quality(ParsedCode(code)),
    )


def _stage(outcome: CodeOutcome) -> float:
    if outcome.error:
        return 0.0 if outcome.error in SYMPTOMS["invalid_syntax"].explains else 0.25
    if not outcome.ran:
        return 0.5
    return 0.75 if outcome.empty else 1.0


def _quality(program: ParsedCode) -> float:
    """Half for working on the table's columns, and half for having no loop."""
    if not any(name.id == "df" for name in program.nodes(ast.Name)):
        return 0.0
    looping = any(program.nodes(kind) for kind in (ast.For, ast.While, ast.comprehension))
    row_calls = program.calls("iterrows", "itertuples", "apply", "to_dict")
    by_row = bool(row_calls) or bool(program.nodes(ast.While))
    return 0.5 * (not by_row) + 0.5 * (not looping)
