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
    """The first argument of every operator.

    Attributes:
        domain, entry_point: The problem's.
        usage: The model calls of this one operator call.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.domain = budget.problem.domain
        self.entry_point = budget.problem.entry_point
        self.usage = Usage()

    async def ask(self, prompt: str) -> str:
        """Return the model's reply to `prompt`. A repeated prompt is sampled anew."""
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
        """Run the code's `solve()` in the sandbox. The value is what it returned, as text."""
        async with self._budget.children:
            return await self._budget.execution.solve(code)

    async def run_public_tests(self, solution: str) -> TestReport:
        """Return how `solution` does on the public tests. With none, it is only loaded."""
        problem = self._budget.problem
        async with self._budget.children:
            return await self._budget.execution.test(
                problem, solution, "\n".join(problem.public_tests)
            )
