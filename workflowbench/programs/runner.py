"""`ProgramRunner`: validate a program, run it in the sandbox, and grade its answer."""

import asyncio
import contextlib
import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from workflowbench.concurrency import together
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Model, ProviderError, load_model, run_sync
from workflowbench.llm.messages import well_formed
from workflowbench.programs.dialects import DatasetType
from workflowbench.programs.execution import BrokenTests, ProgramLimits
from workflowbench.programs.grading.grader import Grader
from workflowbench.programs.operators.context import (
    Budget,
    OperatorContext,
    OperatorRefusal,
    TooManyModelCalls,
)
from workflowbench.programs.operators.registry import MODEL, OPERATORS, OperatorSpec
from workflowbench.programs.problems.problem import Problem
from workflowbench.programs.program import Program
from workflowbench.programs.results import OperatorCall, ProgramResult
from workflowbench.programs.validation.validate import validate_program

DEFAULT_MODEL = "hf:HuggingFaceTB/SmolLM2-360M-Instruct"
_LONGEST_ERROR = 2500
_DATASETS = {name.lower(): name for name in get_args(DatasetType)}
OnResult = Callable[[ProgramResult], object]


class _Request(BaseModel):
    operator: str
    settings: tuple[list[Any], dict[str, Any]]
    arguments: list[Any]
    keywords: dict[str, Any]


class OperatorServer:
    """Runs the operators that a program calls, and checks each request again."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._calls: list[OperatorCall | None] = []

    @property
    def trace(self) -> tuple[OperatorCall, ...]:
        """In the order in which the calls began."""
        return tuple(filter(None, self._calls))

    async def serve(self, message: Any) -> dict[str, Any]:
        try:
            request = _Request.model_validate(well_formed(message))  # validation can be evaded
        except (ValidationError, RecursionError):
            return self._reply(None, "that is not an operator call")
        operator = MODEL if request.operator == MODEL.name else OPERATORS.get(request.operator)
        domain = self._budget.problem.domain
        if operator is None or domain not in operator.domains:
            return self._reply(None, f"there is no operator {request.operator:.80} for {domain}")
        place = len(self._calls)
        self._calls.append(None)
        call = self._calls[place] = await self._call(operator, request)
        return self._reply(call.result, call.error)

    async def _call(self, operator: OperatorSpec, request: _Request) -> OperatorCall:
        context = OperatorContext(self._budget)
        arguments, result, error = {}, None, ""
        try:
            arguments = operator.bind(operator.arguments, request.arguments, request.keywords)
            arguments |= operator.bind(operator.settings, *request.settings)
            result = await operator.function(context, **arguments)
        except (WorkflowBenchError, TooManyModelCalls):
            raise
        except OperatorRefusal as refusal:
            error = f"{operator.name}: {refusal}"
        except Exception as failure:  # a user's operator, on arguments that it did not expect
            error = f"{operator.name}: {type(failure).__name__}: {failure}"
        else:
            result = _checked(operator, result)
        return OperatorCall(operator.name, arguments, result, error, context.usage)

    def _reply(self, result: Any, error: str) -> dict[str, Any]:
        usage = self._budget.usage
        summary = {
            "total_cost": usage.cost or 0.0,
            "total_input_tokens": usage.input_tokens,
            "total_output_tokens": usage.output_tokens,
            "total_tokens": usage.tokens,
            "call_count": usage.calls,
        }
        return {"result": result, "error": error, "usage": summary}


def _checked(operator: OperatorSpec, result: Any) -> Any:
    """Raise if an operator returns the wrong shape, since that is not the program's error."""
    try:
        copy = well_formed(result)
    except (TypeError, ValueError):
        copy = None
    if not isinstance(copy, dict) or not copy.keys() >= set(operator.returns):
        keys = ", ".join(operator.returns)
        raise WorkflowBenchError(f"the operator {operator.name} must return JSON with {keys}")
    return copy


class ProgramRunner(contextlib.AbstractContextManager["ProgramRunner", None]):
    """Validates workflow programs, runs them in the sandbox and grades their answers.

    Use it as a context manager. Threads and event loops may share one runner. If a model reaches
    its spending cap, `SpendingCapReached` is raised.

    Args:
        model: The executor, which is the model that the operators call, or its spec.
        judge: A model that decides whether a wrong math or QA answer means the same as the
            reference. Such an answer gets a reward of 0.7, and does not count towards accuracy.
        extractor: A model that extracts a math answer when the rules find none.
        fallback: If a program gives no answer, ask the executor directly. This earns no reward.
        limits: The limits of one program on one problem.
        repeat_temperature: The temperature at which a greedy executor is sampled when an episode
            repeats a prompt, so that an ensemble does not vote on identical replies.
        allow_unconfined: Run model-written code even if the kernel cannot confine it.
    """

    def __init__(
        self,
        model: Model | str = DEFAULT_MODEL,
        *,
        judge: Model | str | None = None,
        extractor: Model | str | None = None,
        fallback: bool = False,
        limits: ProgramLimits | None = None,
        repeat_temperature: float = 0.7,
        allow_unconfined: bool = False,
    ) -> None:
        if not 0 <= repeat_temperature < math.inf:
            raise WorkflowBenchError(f"repeat_temperature must be 0 or more: {repeat_temperature}")
        self.model = load_model(model)
        self.grader = Grader(
            judge=judge, extractor=extractor, limits=limits, allow_unconfined=allow_unconfined
        )
        self._fallback = fallback
        self._repeat_temperature = repeat_temperature
        handed_in = (model, judge, extractor)
        self._own_models = [each for each in self.models if each not in handed_in]

    @property
    def models(self) -> list[Model]:
        """The executor, the judge and the extractor, without duplicates."""
        roles = (self.model, self.grader.judge, self.grader.extractor)
        return list(dict.fromkeys(filter(None, roles)))

    def run(self, program: Program | str, problem: Problem, *, sample: int = 0) -> ProgramResult:
        """Run a program on one problem.

        Args:
            program: The program, or its source.
            problem: The problem.
            sample: The sample's index. With a model that samples, each index gives new replies.

        Returns:
            The graded result, or why there is none.
        """
        return run_sync(self.run_async(program, problem, sample=sample))

    async def run_async(
        self, program: Program | str, problem: Problem, *, sample: int = 0
    ) -> ProgramResult:
        """The asynchronous form of `run`, with the same arguments."""
        validation = validate_program(program, problem.domain)
        result = ProgramResult(
            problem.id,
            problem.domain,
            "invalid",
            error=validation.message,
            repairs=validation.repairs,
        )
        if validation.ok:
            budget = Budget(
                self.model, self.grader.execution, problem, sample, self._repeat_temperature
            )
            server = OperatorServer(budget)
            ending = await self._ending(validation.program, problem, sample, server)
            result = dataclasses.replace(
                result, trace=server.trace, usage=budget.usage, cut_off=budget.cut_off, **ending
            )
        unanswered = result.reward is not None and not (result.answer or "").strip()
        if self._fallback and unanswered:
            return dataclasses.replace(result, fallback_answer=await self._answer_directly(problem))
        return result

    def run_all(
        self,
        program: Program | str,
        problems: Sequence[Problem],
        *,
        concurrency: int = 32,
        on_result: OnResult | None = None,
    ) -> list[ProgramResult]:
        """Run a program on many problems.

        Args:
            program: The program, or its source.
            problems: The problems.
            concurrency: The maximum number of problems that run at once.
            on_result: Called with each result as it ends.

        Returns:
            The results, in the order of `problems`.
        """
        return run_sync(
            self.run_all_async(program, problems, concurrency=concurrency, on_result=on_result)
        )

    async def run_all_async(
        self,
        program: Program | str,
        problems: Sequence[Problem],
        *,
        concurrency: int = 32,
        on_result: OnResult | None = None,
    ) -> list[ProgramResult]:
        """The asynchronous form of `run_all`, with the same arguments."""
        if concurrency < 1:
            raise WorkflowBenchError(f"concurrency must be 1 or more, got {concurrency}")
        results: dict[int, ProgramResult] = {}
        waiting = enumerate(problems)

        async def work() -> None:
            for index, problem in waiting:
                results[index] = await self.run_async(program, problem)
                if on_result:
                    on_result(results[index])
                await asyncio.sleep(0)  # an invalid program never waits, and Ctrl-C must get in

        await together(work() for _ in range(min(concurrency, len(problems))))
        return [results[index] for index in range(len(problems))]

    def close(self) -> None:
        """Stop the sandbox, and close the models that were given as specs."""
        self.grader.close()
        for model in self._own_models:
            model.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _ending(
        self, program: Program, problem: Problem, sample: int, server: OperatorServer
    ) -> dict[str, Any]:
        """The fields of the result that say how the episode ended."""
        job = {
            "source": program.source,
            "prompts": program.prompts,
            "operators": list(OPERATORS),
            "problem": problem.text,
            "entry_point": problem.entry_point if problem.domain == "code" else "",
            "dataset": _DATASETS.get(problem.source.lower(), problem.source or problem.domain),
            "sample": int(sample),
        }
        execution, answer = self.grader.execution, None
        try:
            if problem.domain == "code":
                await execution.check_tests(problem)  # before any model call costs money
            run = await execution.run_workflow(job, server.serve)
            match run.value:
                case {"answer": str(text)}:
                    answer = well_formed(text)
                    grade = await self.grader.grade_async(problem, answer)
                    return {"outcome": "graded", "answer": answer, "grade": grade}
                case {"error": str(text)}:
                    error = text
                case _:
                    error = run.error or "sent a result that is not an answer"
        except TooManyModelCalls:
            error = f"made more than {execution.limits.model_calls:,} model calls"
        except BrokenTests as failure:
            return {"outcome": "problem_error", "error": well_formed(str(failure))}
        except ProviderError as failure:
            return {"outcome": "provider_error", "answer": answer, "error": str(failure)}
        return {"outcome": "crashed", "error": well_formed(error[:_LONGEST_ERROR])}

    async def _answer_directly(self, problem: Problem) -> str | None:
        try:
            return (await self.model.complete(problem.text)).answer
        except ProviderError:
            return None
