"""What Inspect finds as ``workflowbench/text``, ``workflowbench/live`` and ``workflowbench/react``.

Inspect imports this whenever it starts, so all that is slow to load is imported on use.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from inspect_ai import Task, task
from inspect_ai.agent import Agent, agent, react
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolSource

from workflowbench.errors import WorkflowBenchError

__all__ = ["episode_tools", "live", "text"]

Names = str | list[str] | None
Factory = TypeVar("Factory", bound=Callable[..., Any])


def _registered(register: Callable[..., Any], name: str) -> Callable[[Factory], Factory]:
    """Register under ``workflowbench/NAME``, however the package is installed.

    Inspect takes the prefix from a function's module, but in an editable install only if the
    distribution has the same name, which ours has not. Given no module, it takes the name as it is.
    """

    def decorate(factory: Factory) -> Factory:
        factory.__module__ = "workflowbench-gym"
        registered: Factory = register(name=f"workflowbench/{name}")(factory)
        return registered

    return decorate


@_registered(task, "text")
def text(
    suite: str = "llm",
    flaw: Names = None,
    severity: Names = None,
    strategy: str = "optimal",
    seed: int = 0,
    **changes: Any,
) -> Task:
    """The Inspect task `workflowbench/text`, which runs a suite of `WorkflowBench-Text-v0`.

    A sample is one task under one plan, and an epoch is one trial.

    Args:
        suite: A built-in suite's name, or a suite file.
        flaw: One or more flaws, in place of the suite's. The clean plan is always run too.
        severity: One or more severities, in place of the suite's.
        strategy: The prompting strategy: "optimal", "cot" or "baseline".
        seed: The seed of the faults.
        **changes: Other keys of the suite to override, such as `fault_rate`.
    """
    return _task(False, suite, flaw, severity, strategy, seed, changes)


@_registered(task, "live")
def live(
    suite: str = "live-llm",
    world: str | None = None,
    flaw: Names = None,
    severity: Names = None,
    strategy: str = "optimal",
    seed: int = 0,
    **changes: Any,
) -> Task:
    """The Inspect task `workflowbench/live`, which runs a suite of `WorkflowBench-Live-v0`.

    Args:
        world: In place of the suite's: "office", "bfcl:PATH", a world file or "module:attribute".
        suite, flaw, severity, strategy, seed: As for `text`.
        **changes: Other keys of the suite to override, such as `max_tasks`.
    """
    return _task(True, suite, flaw, severity, strategy, seed, changes | {"world": world})


def _task(
    is_live: bool,
    name: str,
    flaw: Names,
    severity: Names,
    strategy: str,
    seed: int,
    changes: dict[str, Any],
) -> Task:
    from workflowbench.evaluation.inspect.episodes import SuiteSamples, close_episode
    from workflowbench.evaluation.suite import load_suite
    from workflowbench.workflows.flaw_registry import CLEAN

    def listed(names: str | list[str]) -> list[str]:
        return [names] if isinstance(names, str) else list(names)

    if flaw is not None:
        changes["conditions"] = list(dict.fromkeys([CLEAN, *listed(flaw)]))
    if severity is not None:
        changes["severities"] = listed(severity)
    suite = load_suite(name, **changes)
    if is_live != (suite.world is not None):
        has, other = ("no", "text") if is_live else ("a", "live")
        raise WorkflowBenchError(f"the suite {name} has {has} world; use workflowbench/{other}")
    if isinstance(seed, bool) or not isinstance(seed, int):
        raise WorkflowBenchError(f"seed must be a whole number, got {seed!r}")
    samples = SuiteSamples(suite, strategy, seed)

    @_registered(solver, "open_episode")
    def open_episode() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            return await samples.open(state)

        return solve

    return Task(
        dataset=samples.dataset(),
        setup=open_episode(),
        solver=play(),
        scorer=outcome(),
        cleanup=close_episode,
        epochs=suite.trials,
        message_limit=samples.message_limit,
        score_on_error=True,  # the scorer tells an agent's failure from its provider's
        fail_on_error=0.02,  # the share of unscored episodes that `compare` allows
        metadata=samples.metadata(),
    )


@_registered(solver, "play")
def play() -> Solver:
    """The default solver, which runs a model as `workflowbench bench` does with native calls."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        from workflowbench.evaluation.inspect.episodes import current_episode

        return await current_episode().play_out(state, generate)

    return solve


@_registered(lambda name: scorer({"*": [mean(), stderr(cluster="task")]}, name), "outcome")
def outcome() -> Scorer:
    """The environment's own grade, with standard errors clustered by task."""

    async def score(state: TaskState, target: Target) -> Score:
        from workflowbench.evaluation.inspect.episodes import score_episode

        return await score_episode(state)

    return score


class _EpisodeTools(ToolSource):
    async def tools(self) -> list[Tool]:
        from workflowbench.evaluation.inspect.episodes import current_episode

        return current_episode().tools


def episode_tools() -> ToolSource:
    """Return the current episode's tools, for an agent: `react(tools=[episode_tools()])`.

    Solvers find them in `state.tools`, which Inspect does not pass on to agents.
    """
    return _EpisodeTools()


@_registered(agent, "react")
def react_agent(**options: Any) -> Agent:
    """Inspect's `react` agent with the episode's tools. It takes that agent's other options."""
    return react(tools=[episode_tools()], **options)
