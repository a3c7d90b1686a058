"""WorkflowBench-Program-v0."""

from collections.abc import Mapping
from typing import Any

import gymnasium

from workflowbench.envs.text_space import AnyText
from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.llm import Model
from workflowbench.programs import (
    Problem,
    Program,
    ProgramLimits,
    ProgramResult,
    ProgramRunner,
    example_program,
    load_problems,
    sample_problems,
    validate_program,
)
from workflowbench.programs.problems.loading import ProblemSource
from workflowbench.programs.problems.sampling import pools_of
from workflowbench.programs.runner import DEFAULT_MODEL


class ProgramEnv(gymnasium.Env[str, str]):
    """The agent writes a workflow program for a problem, and is rewarded for the program's answer.

    The program runs in a sandbox, where its operators call a language model, the executor.

    ## Actions
    Python source in the style of AFlow, with or without a Markdown fence. A `Program` is also
    accepted, and can hold a prompt.py.

    ## Observations
    The text of a math, code or QA problem. After an invalid program, if attempts remain, the
    problem is followed by the validation errors.

    ## Start
    A problem is sampled according to `ratios`. To choose one, pass an index, an id or a `Problem`
    as `reset(options={"problem": X})`.

    ## Rewards
    1.0 for a correct answer, 0.7 if the judge finds it equivalent, 0.4 if it is partly right and
    0.2 if it is wrong. A program that is invalid, crashes or gives no answer gets 0. A provider
    error, or a problem whose tests are broken, also returns 0, with `info["scored"]` false. Leave
    such episodes out of training.

    ## Ending
    The episode terminates when a program has run, or after `max_attempts` invalid ones. It is
    never truncated.

    ## Info
    Always `problem_id`, `problem_type` and `entry_point`. After a step also `outcome` (`graded`,
    `invalid`, `crashed`, `provider_error` or `problem_error`), `scored`, `correct`, `level`,
    `answer`, `error`, `repairs`, `operators` (those called, in order), `attempt`, `model_calls`,
    `input_tokens`, `output_tokens`, `cost` (dollars, or None if the price is unknown) and
    `fallback_answer`. The attribute `last_result` holds the `ProgramResult`, with its trace.

    ## Arguments
    - `problems`: anything that `load_problems` takes; by default, 96 built-in problems.
    - `model`: the executor, or its spec. It is loaded on first use.
    - `ratios`: the sampling weight of each domain, as in `{"math": 2, "code": 1}`.
    - `max_attempts`: how many programs the agent may submit until one is valid.
    - `judge`, `extractor`, `fallback`, `allow_unconfined`: as for `ProgramRunner`.
    - `limits`: a `ProgramLimits`, or a dictionary of its fields.
    - `render_mode`: "ansi" for the problem, the operator calls and the outcome as text.
    """

    metadata: dict[str, Any] = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        problems: ProblemSource = None,
        model: Model | str = DEFAULT_MODEL,
        *,
        ratios: Mapping[str, float] | None = None,
        max_attempts: int = 1,
        judge: Model | str | None = None,
        extractor: Model | str | None = None,
        fallback: bool = False,
        limits: ProgramLimits | Mapping[str, Any] | None = None,
        allow_unconfined: bool = False,
        render_mode: str | None = None,
    ) -> None:
        if not isinstance(max_attempts, int) or max_attempts < 1:
            raise WorkflowBenchError(f"max_attempts must be 1 or more, got {max_attempts!r}")
        if render_mode is not None:
            check_choice("render mode", render_mode, self.metadata["render_modes"])
        if isinstance(limits, Mapping):
            for name in limits:
                check_choice("limit", name, vars(ProgramLimits()))
            limits = ProgramLimits(**limits)
        self.problems = load_problems(problems)
        self._pools = pools_of(self.problems, ratios)
        self.runner = ProgramRunner(
            model,
            judge=judge,
            extractor=extractor,
            fallback=fallback,
            limits=limits,
            allow_unconfined=allow_unconfined,
        )
        self.render_mode = render_mode
        self.observation_space = AnyText()
        self.action_space = AnyText([example_program("direct").source])
        self.last_result: ProgramResult | None = None
        self._max_attempts = max_attempts
        self._problem: Problem | None = None
        self._attempt = self._sample = 0
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        for name in options or {}:
            check_choice("option", name, ["problem"])
        problem = self._problem = self._choose((options or {}).get("problem"))
        # A greedy model keeps one sample, so that its replies come from the cache.
        samples = self.runner.model.settings.sampling.temperature != 0
        self._sample = int(self.np_random.integers(2**10)) if samples else 0
        self._attempt, self._running, self.last_result = 0, True, None
        return problem.text, _about(problem)

    def step(self, action: str | Program) -> tuple[str, float, bool, bool, dict[str, Any]]:
        problem = self._problem
        if problem is None or not self._running:
            raise gymnasium.error.ResetNeeded("the episode is over; call reset()")
        program = action if isinstance(action, Program) else str(action)
        observation, attempt = problem.text, self._attempt + 1
        checked = (
            validate_program(program, problem.domain) if attempt < self._max_attempts else None
        )
        if checked and not checked.ok:
            result = ProgramResult(problem.id, problem.domain, "invalid", error=checked.message)
            observation += f"\n\nYour program is invalid:\n{checked.message}"
        else:
            result = self.runner.run(program, problem, sample=self._sample)
            self._running = False
        self._attempt, self.last_result = attempt, result
        info = _about(problem) | _info_of(result) | {"attempt": attempt}
        return observation, result.reward or 0.0, not self._running, False, info

    def render(self) -> Any:
        if self.render_mode is None or self._problem is None:
            return None
        lines = [f"{self._problem.id} ({self._problem.domain})", self._problem.text]
        if result := self.last_result:
            lines += [f"{call.operator}: {call.error or call.result}" for call in result.trace]
            lines += [f"{result.outcome}, reward {result.reward}: {result.error or result.answer}"]
        return "\n".join(lines)

    def close(self) -> None:
        self.runner.close()

    def _choose(self, wanted: Any) -> Problem:
        if wanted is None:
            weights = [weight for weight, _ in self._pools]
            index = self.np_random.choice(len(weights), p=[w / sum(weights) for w in weights])
            return sample_problems(self._pools[index][1], 1, seed=self.np_random)[0]
        if isinstance(wanted, Problem):
            return wanted
        if isinstance(wanted, str):
            for problem in self.problems:
                if problem.id == wanted:
                    return problem
            raise unknown_name("problem", wanted, [problem.id for problem in self.problems])
        if wanted not in range(len(self.problems)):
            last = len(self.problems) - 1
            raise WorkflowBenchError(f"the problem's index must be 0 to {last}, got {wanted!r}")
        return self.problems[int(wanted)]


def _about(problem: Problem) -> dict[str, Any]:
    return {
        "problem_id": problem.id,
        "problem_type": problem.domain,
        "entry_point": problem.entry_point,
    }


def _info_of(result: ProgramResult) -> dict[str, Any]:
    return {
        "outcome": result.outcome,
        "scored": result.reward is not None,
        "correct": result.correct,
        "level": result.grade.level if result.grade else None,
        "answer": result.answer,
        "error": result.error,
        "repairs": list(result.repairs),
        "operators": [call.operator for call in result.trace],
        "model_calls": result.usage.calls,
        "input_tokens": result.usage.input_tokens,
        "output_tokens": result.usage.output_tokens,
        "cost": result.usage.cost,
        "fallback_answer": result.fallback_answer,
    }
