"""A model writes pandas code for a question; the code is run, diagnosed and repaired."""

import asyncio
import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Model, ProviderError, Reply, load_model, run_sync
from workflowbench.sandbox import Limits
from workflowbench.tables.diagnosis.filters import absent_values
from workflowbench.tables.diagnosis.names import reads_table
from workflowbench.tables.diagnosis.symptoms import Evidence
from workflowbench.tables.program import ParsedCode
from workflowbench.tables.question import Question
from workflowbench.tables.repair.prompts import code_in, question_prompt
from workflowbench.tables.repair.selection import RULES, Selector, features_of
from workflowbench.tables.repair.session import ROUNDS, Attempt, RepairSession, diagnose
from workflowbench.tables.repair.strategies import ACCEPT, REGENERATE, STRATEGIES
from workflowbench.tables.running import run_confined
from workflowbench.tables.table import DataTable

_log = logging.getLogger(__name__)

_RETRY_TEMPERATURE = 0.7  # asked greedily to start again, a model tends to repeat itself


@dataclass(frozen=True)
class Repair:
    """One round of repair.

    Attributes:
        kind: The class of the failure: `syntax`, `runtime`, `timeout`, `logic` or `semantic`.
        cause: What was wrong, in words.
        strategy: The name of the repair strategy.
        by_model: Whether the model wrote the new code, as opposed to a mechanical rewrite.
        code: The new code.
    """

    kind: str | None
    cause: str
    strategy: str
    by_model: bool
    code: str


@dataclass(frozen=True)
class TableAnswer:
    """The answer to a question on a table, and how it was reached.

    Attributes:
        answer: A scalar, a list, a dict or a list of records, in JSON types. None on failure.
        code: The program that gave it.
        first_code: The model's program before any repair.
        first_answer: The answer of `first_code`, or None if it gave none.
        repairs: The rounds of repair, in order.
        doubts: Warnings that the answer may be wrong, such as a repair that was a guess.
        error: Why there is no answer, or None.
    """

    answer: Any
    code: str
    first_code: str
    first_answer: Any
    repairs: tuple[Repair, ...]
    doubts: tuple[str, ...]
    error: str | None

    @property
    def ok(self) -> bool:
        """Whether there is an answer."""
        return self.error is None


def ask(
    frame: pd.DataFrame,
    question: str,
    model: str | Model,
    *,
    selector: Selector = RULES,
    rounds: int = ROUNDS,
    seconds: float = 15.0,
    max_tokens: int | None = None,
) -> TableAnswer:
    """Answer a question on a table with pandas code that a model writes, repairing it if need be.

    Under any selector, code that gave an answer is rewritten only for a proven defect. For a mere
    suspicion, only the model may change the answer, after it has been shown the evidence.

    Args:
        frame: The table. The code runs on a copy, in the sandbox.
        question: The question, in English.
        model: A model, or a spec for `load_model` such as `openai:gpt-4o-mini`.
        selector: The policy that chooses each round's repair strategy; see `load_selector`.
        rounds: The maximum number of repair rounds. With 0, the code is only diagnosed.
        seconds: The timeout for each run of the code.
        max_tokens: The token limit for each reply of the model.

    Returns:
        The answer, or the error of the code, with the repairs that were made.

    Raises:
        ProviderError: If the model fails before any code has given an answer.
    """
    if not question.strip():
        raise WorkflowBenchError("the question is empty")
    if rounds < 0:
        raise WorkflowBenchError(f"rounds must be 0 or more, got {rounds}")
    table, limits = DataTable(frame), Limits(seconds=seconds)
    analyst = Analyst(load_model(model), limits, max_tokens)

    async def answered() -> RepairSession:
        return await analyst.repair(await analyst.start(table, question, rounds), selector)

    try:
        return _summary(run_sync(answered()))
    finally:
        if analyst.model is not model:
            analyst.model.close()


@dataclass(frozen=True)
class Analyst:
    """A model whose code runs in the sandbox. It may work on many questions at once."""

    model: Model
    limits: Limits
    max_tokens: int | None = None
    stop: tuple[str, ...] = ()

    async def start(self, table: DataTable, text: str, rounds: int = ROUNDS) -> RepairSession:
        prompt, question = question_prompt(table.frame, text), Question(text)
        reply = await self.model.complete(prompt, max_tokens=self.max_tokens, stop=self.stop)
        first = await self._attempt(table, question, _code_of(reply))
        return RepairSession(table, question, (first,), rounds=rounds, has_model=True)

    async def repair(self, session: RepairSession, selector: Selector) -> RepairSession:
        """Repair until the selector accepts, by a rewrite if there is one and else by the model."""
        while session.rounds_left:
            action = int(selector(features_of(session), session.mask()))
            if action == ACCEPT:
                break
            try:
                code = session.rewrite(action) or await self.write_repair(session, action)
            except ProviderError as error:
                if not session.final.outcome.ran:
                    raise
                _log.warning("the answer is kept as it is, since the model failed: %s", error)
                break
            known = next((attempt for attempt in session.attempts if attempt.code == code), None)
            attempt = known or await self._attempt(session.table, session.question, code)
            session = session.after(action, attempt)
        return session

    async def write_repair(self, session: RepairSession, action: int) -> str:
        """Ask the model for new code, with the strategy's prompt."""
        sampled = action == REGENERATE and self.model.settings.sampling.temperature == 0
        reply = await self.model.complete(
            session.prompt(action),
            temperature=_RETRY_TEMPERATURE if sampled else None,
            max_tokens=self.max_tokens,
            stop=self.stop,
            sample=len(session.actions),
        )
        return _code_of(reply)

    async def _attempt(self, table: DataTable, question: Question, code: str) -> Attempt:
        outcome = await asyncio.to_thread(run_confined, code, table.frame, self.limits)
        return diagnose(table, question, code, outcome)


def _code_of(reply: Reply) -> str:
    if reply.cut_off:
        _log.warning("the model's reply was cut off at its token limit; raise --max-tokens")
    return code_in(reply.answer)


def _summary(session: RepairSession) -> TableAnswer:
    repairs = []
    for before, action, after, rewritten in session.repairs():
        cause, _ = before.rewrites.get(action, (None, None))
        cause = cause or next((c for c in before.causes if c.action == action), None)
        kind = cause.kind if cause and not cause.raised else before.kind
        detail = cause.detail if cause else before.outcome.problem
        name = STRATEGIES[action].name
        repairs.append(Repair(kind, detail, name, rewritten is None, after.code))
    first, final = session.attempts[0], session.final
    error = final.outcome.problem or ("the answer is NaN" if final.outcome.value is None else None)
    return TableAnswer(
        answer=None if error else final.outcome.value,
        code=final.code,
        first_code=first.code,
        first_answer=first.outcome.value if first.outcome.ran else None,
        repairs=tuple(repairs),
        doubts=tuple(dict.fromkeys(_doubts(session))),
        error=error,
    )


def _doubts(session: RepairSession) -> Iterator[str]:
    final, program = session.final, ParsedCode(session.final.code)
    yield from (cause.detail for cause in final.causes if cause.symptom != "unexplained_error")
    yield from absent_values(Evidence(session.table, session.question, program, final.outcome))
    if not final.outcome.ran:
        return
    if program.tree.body and not reads_table(program):
        yield "the code does not read the table"
    rounds = itertools.islice(session.repairs(), session.attempts.index(final))
    for number, (before, _, _, cause) in enumerate(rounds, start=1):
        if cause:
            if not cause.certain:
                yield f"repair {number} is a guess: {cause.detail}"
        elif before.outcome.ran and before.outcome.value not in (None, final.outcome.value):
            yield f"in repair {number} the model gave up the answer {before.outcome.value!r}"
