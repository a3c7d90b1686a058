"""Everything that programs, operators and graders ask of the sandbox."""

import asyncio
import dataclasses
import importlib.util
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.programs.grading.code import NoSolution, solution_module, stub_of
from workflowbench.programs.grading.grade import Level
from workflowbench.programs.grading.steps import split_tests
from workflowbench.programs.problems.problem import Problem
from workflowbench.sandbox import Limits, Sandbox, SandboxResult
from workflowbench.sandbox.host import Serve
from workflowbench.sandbox.run import check_limits


@dataclass(frozen=True)
class ProgramLimits:
    """The limits of one program on one problem.

    Attributes:
        seconds: The program's timeout. Time spent waiting for operators is not counted.
        test_seconds: The timeout of one run of tests or of `solve()`, or of one SymPy comparison.
        memory_mb: The memory limit of each sandboxed process, in MiB.
        output_bytes: The maximum size of the printed output, of an operator call and of the answer.
        model_calls: The maximum number of model calls.
        operator_calls: The maximum number of operator calls.
    """

    seconds: float = 600.0
    test_seconds: float = 15.0
    memory_mb: int = 1024
    output_bytes: int = 2**20
    model_calls: int = 100
    operator_calls: int = 200

    def __post_init__(self) -> None:
        check_limits(self)


_WORKFLOW, _TESTING, _SYMBOLIC = (
    f"workflowbench.programs.sandboxed.{name}" for name in ("workflow", "testing", "symbolic")
)
_MOST_CALLS_IN_TESTS = 100_000


class BrokenTests(WorkflowBenchError):
    """A problem's hidden tests fail through their own fault, so no solution to it has a grade."""


@dataclass(frozen=True)
class TestReport:
    """`fault` says why the solution could not be tested to the end. `failures` quote the tests."""

    passed: int
    total: int
    failures: tuple[str, ...] = ()
    fault: str = ""

    @property
    def all_passed(self) -> bool:
        return self.passed == self.total and not self.fault and not self.failures


class Execution:
    """Two warm processes, each started at first use: a small one, and one that holds SymPy."""

    def __init__(self, limits: ProgramLimits, allow_unconfined: bool) -> None:
        self.limits = limits
        self._checked: set[Problem] = set()
        self._has_sympy = importlib.util.find_spec("math_verify") is not None
        short = Limits(limits.test_seconds, limits.memory_mb, limits.output_bytes)
        self._plain = Sandbox([_WORKFLOW, _TESTING], short, allow_unconfined=allow_unconfined)
        preload = [_TESTING, _SYMBOLIC] if self._has_sympy else [_TESTING]
        self._symbolic = Sandbox(preload, short, allow_unconfined=allow_unconfined)

    def close(self) -> None:
        self._plain.close()
        self._symbolic.close()

    async def run_workflow(self, job: Mapping[str, Any], serve: Serve) -> SandboxResult:
        limits = dataclasses.replace(
            self._plain.limits,
            seconds=self.limits.seconds,
            message_bytes=self.limits.output_bytes,
            calls=self.limits.operator_calls,
        )
        return await self._plain.run_async(f"{_WORKFLOW}:run", job, limits=limits, serve=serve)

    async def solve(self, code: str) -> SandboxResult:
        """Run the code's `solve()`. The value is what it returned, as text."""
        return await self._symbolic.run_async(f"{_TESTING}:solve", code)

    async def compare(self, gold: str, answer: str) -> tuple[Level, str]:
        """Compare two expressions with math-verify and SymPy, in a child that can be killed."""
        if not self._has_sympy:
            import_extra("math_verify", "programs")
        result = await self._symbolic.run_async(f"{_SYMBOLIC}:compare", [gold, answer])
        if result.ok and result.value in ("correct", "partial", "wrong"):
            return result.value, ""
        return "wrong", f"the comparison did not finish ({result.status})"

    async def check_tests(self, problem: Problem) -> None:
        """Raise BrokenTests if the problem's hidden tests would fail whatever the solution."""
        if problem in self._checked:
            return
        job = {
            "stub": stub_of(problem),
            "entry_point": problem.entry_point,
            "steps": split_tests(problem.test),
            "mentioned": sorted({*re.findall(r"\w+", " ".join([problem.text, *problem.answers]))}),
        }
        result = await self._plain.run_async(f"{_TESTING}:rehearse", job)
        if fault := result.value if result.ok else f"they do not finish ({result.status})":
            raise BrokenTests(f"the tests of {problem.id} are broken: {fault}")
        self._checked.add(problem)

    async def test(self, problem: Problem, answer: str, script: str) -> TestReport:
        """Run the tests in one child and the solution in another, passing values between them.

        So the solution can neither read the tests nor forge their verdict. With an empty script,
        it is only loaded.
        """
        steps = split_tests(script) if script else []
        total = sum(step.is_test for step in steps)
        try:
            code = solution_module(problem, answer)
        except NoSolution as error:
            return TestReport(0, total, fault=str(error))
        limits = dataclasses.replace(self._plain.limits, calls=_MOST_CALLS_IN_TESTS)
        to_tests: asyncio.Queue[Any] = asyncio.Queue()
        to_solution: asyncio.Queue[Any] = asyncio.Queue()

        async def from_solution(message: Any) -> Any:
            to_tests.put_nowait(message)
            return await to_solution.get()

        async def from_tests(message: Any) -> Any:
            if message is not None:  # the tests begin by waiting for the solution to load
                to_solution.put_nowait(message)
            return await to_tests.get()

        solution = asyncio.create_task(
            self._plain.run_async(f"{_TESTING}:offer", code, limits=limits, serve=from_solution)
        )
        solution.add_done_callback(lambda _: to_tests.put_nowait(["ended"]))
        job = {"stub": stub_of(problem), "entry_point": problem.entry_point, "steps": steps}
        try:
            tests = await self._plain.run_async(
                f"{_TESTING}:examine", job, limits=limits, serve=from_tests
            )
            ending = solution.result().error or "ended" if solution.done() else ""
        finally:
            solution.cancel()
            await asyncio.gather(solution, return_exceptions=True)
        if not tests.ok:
            return TestReport(0, total, fault=f"the tests did not finish ({tests.status})")
        fault = f"the solution failed: {ending or 'ended'}" if tests.value["ended"] else ""
        return TestReport(tests.value["passed"], total, tuple(tests.value["failures"]), fault)
