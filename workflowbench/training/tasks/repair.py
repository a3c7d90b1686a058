"""Training a language model on the repair prompts, with the reward of WorkflowBench-Repair-v0."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Message, SpendingCap
from workflowbench.tables.cases import RepairCase
from workflowbench.tables.cases.pool import CasePool
from workflowbench.tables.program import parsed
from workflowbench.tables.repair.prompts import code_in
from workflowbench.tables.repair.selection import RULES, features_of
from workflowbench.tables.repair.session import score
from workflowbench.tables.repair.strategies import ACCEPT, REGENERATE
from workflowbench.training.settings import ConfigSection
from workflowbench.training.tasks.task import Graded, LanguageTask, TrainingCase


class _Options(ConfigSection):
    cases: Path | None = None
    limit: int | None = Field(None, ge=1)  # of the cases in each split
    seconds: float = Field(5.0, gt=0)


class RepairTask(LanguageTask):
    """One round: a wrong program and the prompt that the rules choose for it, then the new code."""

    def __init__(self, options: Mapping[str, Any], cap: SpendingCap | None) -> None:
        self._options = validate(_Options, options, "env_options")
        self._cases: dict[str, tuple[CasePool, RepairCase]] = {}
        self.training, self.held_out = self._wrong("train"), self._wrong("validation")
        if not self.training:
            raise WorkflowBenchError("the training cases hold no wrong program")

    def _wrong(self, split: str) -> list[TrainingCase]:
        pool = CasePool(split, self._options.cases, self._options.seconds)
        found: list[TrainingCase] = []
        for number in range(len(pool)):
            if len(found) == self._options.limit:
                break
            if (case := pool[number]).kind:
                found.append(TrainingCase(f"{split}-{number}", "tables"))
                self._cases[found[-1].id] = pool, case
        return found

    def prompt(self, case: TrainingCase, examples: Sequence[str]) -> list[Message]:
        pool, wrong = self._cases[case.id]
        session = pool.start(wrong, has_model=True)
        action = RULES(features_of(session), session.mask())
        if action == ACCEPT:  # this program is known to be wrong, so a doubt is worth following
            action = next((cause.action for cause in session.latest.causes), REGENERATE)
        return session.prompt(action)

    async def grade(self, case: TrainingCase, completion: str) -> Graded:
        return await asyncio.to_thread(self._graded, case, code_in(completion))

    def _graded(self, case: TrainingCase, code: str) -> Graded:
        pool, wrong = self._cases[case.id]
        outcome = pool.attempt(wrong, code, from_model=True).outcome
        reward = score(code, outcome, pool.start(wrong).latest.outcome, wrong.gold)
        return Graded(
            reward=reward.total,
            success=reward.correct,
            valid=parsed(code) is not None,
            program=code,
            note=outcome.problem,
            metrics={"executed": float(outcome.ran)},
            execution=float(outcome.ran),
        )
