"""The reward of WorkflowBench-Program-v0 as a plain function, for TRL and for verl."""

import asyncio
import atexit
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.llm import Message, Model, ProviderError, run_sync
from workflowbench.programs import Problem, ProgramResult, ProgramRunner
from workflowbench.programs.problems.loading import ProblemSource, load_problems
from workflowbench.programs.problems.problem import DOMAINS
from workflowbench.programs.runner import DEFAULT_MODEL
from workflowbench.training.tasks.program_prompts import program_messages, program_rules

Executor = ProgramRunner | Model | str

_COLUMNS = (
    "problem",
    "problem_type",
    "source",
    "ground_truth",
    "entry_point",
    "test",
    "public_tests",
)
_MATH_SOURCES = ("gsm8k", "math", "math-500", "math-lighteval")

_starting = threading.Lock()
_runners: dict[Model | str, ProgramRunner] = {}


def program_rows(
    problems: ProblemSource, form: Literal["trl", "verl"] = "trl"
) -> list[dict[str, Any]]:
    """Turn problems into a data set for a trainer.

    Args:
        problems: Anything that `load_problems` takes. None gives the built-in problems.
        form: The trainer whose column names are used: `trl` or `verl`.

    Returns:
        A row for each problem, with its prompt and what the reward needs.
    """
    check_choice("form", form, ("trl", "verl"))
    rows: list[dict[str, Any]] = []
    for problem in load_problems(problems):
        prompt = program_messages(problem, program_rules(problem.domain))
        facts = {
            "problem": problem.text,
            "problem_type": problem.domain,
            "source": problem.source,
            "entry_point": problem.entry_point,
            "test": problem.test,
            "public_tests": list(problem.public_tests),
        }
        truth = {"ground_truth": list(problem.answers)}
        for_verl = {
            "data_source": problem.domain,
            "reward_model": {"style": "rule", **truth},
            "extra_info": facts,
        }
        rows.append({"prompt": prompt, **(facts | truth if form == "trl" else for_verl)})
    return rows


def program_reward(
    completions: Sequence[str | Sequence[Message]],
    *,
    executor: Executor = DEFAULT_MODEL,
    **columns: Any,
) -> list[float | None]:
    """Run and grade programs, for TRL's `reward_funcs`.

    Args:
        completions: The policy's programs, as texts or conversations.
        executor: The model that the programs call: a spec, a `Model` or a `ProgramRunner`.
            Bind it with `functools.partial`.
        **columns: The columns of `program_rows`, with a value for each completion.

    Returns:
        The rewards. A sample that cannot be scored gets None, which TRL leaves out.

    Raises:
        ProviderError: The executor is unreachable.
    """
    given = {name: columns[name] for name in _COLUMNS if name in columns}
    for name, values in given.items():
        if isinstance(values, str) or len(values) != len(completions):
            raise WorkflowBenchError(
                f"{name} must be a list with a value for each of {len(completions)} completions"
            )
    problems = [
        _problem_of({name: values[row] for name, values in given.items()})
        for row in range(len(completions))
    ]
    runner = _runner_for(executor)

    async def run_all() -> list[ProgramResult]:
        return await asyncio.gather(*map(runner.run_async, map(_text_of, completions), problems))

    results = run_sync(run_all())
    if any(result.reward is None for result in results):
        runner.model.probe()
    return [result.reward for result in results]


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    executor: Executor = DEFAULT_MODEL,
    **_: Any,
) -> float:
    """Run and grade one program, for verl's `reward.custom_reward_function`.

    Args:
        data_source: The problem's domain, or the name of a known data set.
        solution_str: The policy's program.
        ground_truth: The right answer or answers.
        extra_info: Holds the `problem` (or `question`), and any tests.
        executor: The model that the program calls: a spec, a `Model` or a `ProgramRunner`.

    Returns:
        The reward.

    Raises:
        ProviderError: A model call failed. verl cannot leave a sample out, and a reward of zero
            would penalise the program for the provider's error.
    """
    row = {"problem": (extra_info or {}).get("question"), **(extra_info or {})}
    name = data_source.rpartition("/")[2].lower()
    domain = "math" if name in _MATH_SOURCES else name if name in DOMAINS else None
    row |= {"ground_truth": ground_truth, "problem_type": row.get("problem_type") or domain}
    result = _runner_for(executor).run(solution_str, _problem_of(row))
    if result.outcome == "problem_error":
        raise WorkflowBenchError(result.error)
    if result.reward is None:
        raise ProviderError(result.error)
    return result.reward


def _problem_of(row: Mapping[str, Any]) -> Problem:
    # Lists come back from Parquet as arrays, and numbers as NumPy's.
    found = {name: row.get(name) for name in _COLUMNS}
    plain = {
        k: v.tolist() if isinstance(v, np.ndarray | np.generic) else v for k, v in found.items()
    }
    try:
        return Problem.from_row(plain)
    except WorkflowBenchError as error:
        raise WorkflowBenchError(f"a row of the data set: {error}; see program_rows") from error


def _text_of(completion: str | Sequence[Message]) -> str:
    return completion if isinstance(completion, str) else completion[-1].get("content") or ""


def _runner_for(executor: Executor) -> ProgramRunner:
    """One for each executor in a process, so that its sandbox and its weights stay warm."""
    if isinstance(executor, ProgramRunner):
        return executor
    with _starting:
        if executor not in _runners:
            _runners[executor] = ProgramRunner(executor)
            atexit.register(_runners[executor].close)
        return _runners[executor]
