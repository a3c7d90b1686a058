"""`WorkflowBench-Program-v0` as a task for the trainer: a completion is the env's action."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from workflowbench.documents import validate
from workflowbench.errors import check_choice
from workflowbench.llm import Message, Model, ProviderError, SpendingCap, Usage, load_model
from workflowbench.programs import (
    Problem,
    ProgramLimits,
    ProgramResult,
    ProgramRunner,
    load_problems,
)
from workflowbench.programs.operators.registry import OPERATORS
from workflowbench.programs.runner import DEFAULT_MODEL
from workflowbench.programs.syntax import find_code
from workflowbench.training.settings import ConfigSection
from workflowbench.training.tasks import program_prompts
from workflowbench.training.tasks.task import Graded, LanguageTask, TrainingCase

# For each operator that reworks an answer: the argument that it reads, and the key that it writes.
_REVISERS = {
    "Revise": ("solution", "solution"),
    "Test": ("solution", "solution"),
    "Verify": ("answer", "corrected_answer"),
}


class ProgramOptions(ConfigSection):
    """The `env_options` of a run."""

    problems: str | list[str] | None = None
    eval_problems: str | list[str] | None = None
    held_out_share: float = Field(default=1 / 3, ge=0, lt=1)
    model: str = DEFAULT_MODEL
    models_file: str | None = None
    max_tokens: int | None = Field(default=None, ge=1)
    judge: str | None = None
    extractor: str | None = None
    fallback: bool = False
    limits: ProgramLimits = ProgramLimits()
    allow_unconfined: bool = False
    operators: list[str] | None = Field(default=None, min_length=1)
    brief_prompt: bool = False


class ProgramTask(LanguageTask):
    def __init__(self, options: Mapping[str, Any], cap: SpendingCap | None) -> None:
        found = self._options = validate(ProgramOptions, options, "env_options")
        self._operators = found.operators or list(OPERATORS)
        for name in self._operators:
            check_choice("operator", name, OPERATORS)
        given = load_problems(found.eval_problems) if found.eval_problems else None
        sides = split_problems(load_problems(found.problems), given, found.held_out_share)
        self._problems = {_case_of(problem): problem for side in sides for problem in side}
        self.training, self.held_out = ([_case_of(problem) for problem in side] for side in sides)
        specs = {"model": found.model, "judge": found.judge, "extractor": found.extractor}
        self._models: dict[str, Model] = {
            role: load_model(spec, found.models_file, cap=cap)
            for role, spec in specs.items()
            if spec
        }
        executor = self._models["model"]
        executor.set_sampling({"max_tokens": found.max_tokens})
        self._runner = ProgramRunner(
            executor,
            judge=self._models.get("judge"),
            extractor=self._models.get("extractor"),
            fallback=found.fallback,
            limits=found.limits,
            allow_unconfined=found.allow_unconfined,
        )

    def prompt(self, case: TrainingCase, examples: Sequence[str]) -> list[Message]:
        brief = self._options.brief_prompt
        rules = program_prompts.program_rules(case.domain, self._operators, brief=brief)
        return program_prompts.program_messages(self._problems[case], rules, examples)

    def demonstration(self, case: TrainingCase, random: np.random.Generator) -> str:
        return program_prompts.demonstration(case.domain, self._operators, random)

    async def grade(self, case: TrainingCase, completion: str) -> Graded:
        problem = self._problems[case]
        result = await self._runner.run_async(completion, problem)
        if result.reward is None:
            return Graded(None, note=result.error)
        try:
            gain = await self._revision_gain(problem, result)
        except ProviderError as error:
            return Graded(None, note=str(error))
        called = tuple(call.operator for call in result.trace)
        sound = [not call.error for call in result.trace]
        return Graded(
            reward=result.reward,
            success=result.correct,
            valid=result.outcome != "invalid",
            program=find_code(completion, "Workflow"),
            note=result.error,
            usage=result.usage,
            metrics={
                "crashed": result.outcome == "crashed",
                "repaired": result.outcome != "invalid" and bool(result.repairs),
                "fallback": result.fallback_answer is not None,
                **{f"operator/{name}": name in called for name in {*self._operators, *called}},
            },
            operators=called,
            revision_gain=gain,
            execution=float(np.mean([*sound, result.outcome == "graded"])),
        )

    async def _revision_gain(self, problem: Problem, result: ProgramResult) -> float:
        """The reward of the last reworked answer, less that of the first draft to be reworked."""
        revisions = [
            (str(call.arguments.get(reads, "")), str(call.result.get(writes, "")))
            for call in result.trace
            if call.result and call.operator in _REVISERS
            for reads, writes in [_REVISERS[call.operator]]
        ]
        if not revisions or revisions[0][0] == revisions[-1][1]:
            return 0.0
        before = await self._runner.grader.grade_async(problem, revisions[0][0])
        after = await self._runner.grader.grade_async(problem, revisions[-1][1])
        return after.reward - before.reward

    def probe(self) -> None:
        for model in self._models.values():
            model.probe()

    def start(self, folder: Path, described: Mapping[str, Any]) -> None:
        for role, model in self._models.items():
            if described.get(role, {}).get("name") == model.name:
                model.resume_sampling(described[role]["sampling"])
            model.keep_replies_in(folder)

    def paid(self) -> Usage:
        return sum((model.usage for model in self._models.values()), Usage())

    def describe(self) -> dict[str, Any]:
        return {role: model.describe() for role, model in self._models.items()}

    def close(self) -> None:
        self._runner.close()
        for model in self._models.values():
            model.close()


def _case_of(problem: Problem) -> TrainingCase:
    # Ids need not be unique across files.
    return TrainingCase(f"{problem.id}#{problem_key(problem)[:8]}", problem.domain)


def problem_key(problem: Problem) -> str:
    """The same for one problem under two ids, or with other spacing or capitals."""
    words = " ".join(problem.text.casefold().split())
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:16]


def split_problems(
    problems: Sequence[Problem], held_out: Sequence[Problem] | None, share: float
) -> tuple[list[Problem], list[Problem]]:
    """The problems to learn from, and those held out: the given ones, or `share` of each domain.

    Repeats are dropped, no problem is on both sides, and the order of a file does not matter.
    """
    pool = _by_key(problems)
    aside = _by_key(held_out or ())
    if held_out is None:
        for domain in {problem.domain for problem in pool.values()}:
            keys = [key for key, problem in pool.items() if problem.domain == domain]
            count = min(round(share * len(keys)), len(keys) - 1)
            aside |= {key: pool[key] for key in keys[:count]}
    return [pool[key] for key in pool if key not in aside], [aside[key] for key in sorted(aside)]


def _by_key(problems: Sequence[Problem]) -> dict[str, Problem]:
    return dict(sorted({problem_key(problem): problem for problem in problems[::-1]}.items()))
