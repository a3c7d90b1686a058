"""What an operator is given: the model, the sandbox and the public tests, but no gold answer."""

import asyncio
import dataclasses
from collections import Counter

from workflowbench.llm import Model, PromptTooLong, Usage
from workflowbench.programs.execution import Execution, TestReport
from workflowbench.programs.problems.problem import Problem
from workflowbench.sandbox import SandboxResult

_CHILDREN_AT_ONCE = 4
_DRAWS_A_SAMPLE = 2**20


class OperatorRefusal(Exception):
    """The program asked for something that cannot be done. It is raised inside the program."""


class TooManyModelCalls(Exception):
    """This ends the program, which cannot catch it."""


@dataclasses.dataclass
class Budget:
    """What the operator calls of one episode share."""

    model: Model
    execution: Execution
    problem: Problem
    sample: int
    repeat_temperature: float
    usage: Usage = dataclasses.field(default_factory=Usage)
    cut_off: int = 0
    asked: Counter[str] = dataclasses.field(default_factory=Counter)
    children: asyncio.Semaphore = dataclasses.field(
        default_factory=lambda: asyncio.Semaphore(_CHILDREN_AT_ONCE)
    )


class OperatorContext:
    """The first argument of every operator, through which it calls the model and the sandbox.

    Attributes:
        domain: The problem's domain: `math`, `code` or `qa`.
        entry_point: The name of the function that a code problem asks for.
        usage: The model usage of this operator call so far.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.domain = budget.problem.domain
        self.entry_point = budget.problem.entry_point
        self.usage = Usage()

    async def ask(self, prompt: str) -> str:
        """Return the executor's reply.

        Args:
            prompt: The user message. If the episode has sent it before, a new reply is sampled.
        """
        budget = self._budget
        if not prompt.strip():
            raise OperatorRefusal("the prompt is empty")
        if budget.asked.total() >= budget.execution.limits.model_calls:
            raise TooManyModelCalls
        repeats = budget.asked[prompt]
        budget.asked[prompt] += 1
        greedy = budget.model.settings.sampling.temperature == 0
        try:
            reply = await budget.model.complete(
                prompt,
                temperature=budget.repeat_temperature if repeats and greedy else None,
                sample=budget.sample * _DRAWS_A_SAMPLE + repeats,
            )
        except PromptTooLong as error:
            # If the problem alone does not fit, this raises, and the program is not blamed.
            await budget.model.complete(budget.problem.text)
            raise OperatorRefusal(f"the prompt is too long for the model: {error}") from error
        self.usage += reply.usage
        budget.usage += reply.usage
        budget.cut_off += reply.cut_off
        return reply.answer

    async def solve(self, code: str) -> SandboxResult:
        """Run code in the sandbox, and call the `solve()` that it defines.

        Args:
            code: Python source.

        Returns:
            How the run ended. Its `value` is what `solve()` returned, as text.
        """
        async with self._budget.children:
            return await self._budget.execution.solve(code)

    async def run_public_tests(self, solution: str) -> TestReport:
        """Run a code problem's public tests. If it has none, the solution is only imported.

        Args:
            solution: The function's source, or a reply that contains it.

        Returns:
            A report with `passed`, `total`, `failures` and `all_passed`.
        """
        problem = self._budget.problem
        async with self._budget.children:
            return await self._budget.execution.test(
                problem, solution, "\n".join(problem.public_tests)
            )
