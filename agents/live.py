"""Discrete agents on live episodes: they steer the plan through the executor."""

import contextlib
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.executor import Plugin, RealTool, ToolError, execute_workflow
from workflowbench.executor.definition.loops import NO_RESULT
from workflowbench.executor.definition.values import split_reference
from workflowbench.executor.toolset.tools import KEY_PARAMETER
from workflowbench.live.episode import LiveEpisode
from workflowbench.live.faults import is_repeatable
from workflowbench.live.plan import LiveStep, all_pages
from workflowbench.live.scripts import LiveFollower
from workflowbench.llm import run_sync
from workflowbench.simulator.agent import Agent
from workflowbench.simulator.kernel.codes import MAX_PLAN_STEPS
from workflowbench.simulator.views import DECLARATIONS

_RETRIES = 5  # for a whole step, which may be a loop


class Steered(LiveFollower):
    """Runs a plan in the executor, with a discrete agent choosing retries, fallbacks and renewals.

    The executor puts steps after those that they read, and fills idempotency keys. The checks that
    the plan asks for are the follower's.
    """

    def __init__(self, episode: LiveEpisode, agent: Agent) -> None:
        super().__init__(episode)
        self.episode, self._agent = episode, agent

    def play(self, steps: Sequence[LiveStep]) -> None:
        ordered = _after_their_inputs(steps)
        for first in range(0, len(ordered), MAX_PLAN_STEPS):
            plugin = _StepsAsTools(self, ordered[first : first + MAX_PLAN_STEPS])
            report = run_sync(execute_workflow(plugin.workflow(), plugin, agent=self._agent))
            if plugin.interruption:
                raise plugin.interruption
            if not report.success:
                self.run.problems.append(f"the executor's run is {report.status}")
                return

    def perform(self, step: LiveStep, arguments: dict[str, Any]) -> Any:
        if step.validate:
            return super().perform(step, arguments)
        return self.episode.call(step.tool, arguments)  # whether to retry is the agent's choice


class Recording:
    """An agent that keeps the `actions` of the one that it wraps, so that they can be replayed."""

    def __init__(self, agent: Agent) -> None:
        self.actions: list[int] = []
        self._agent = agent
        for name in DECLARATIONS:
            setattr(self, name, getattr(agent, name, None))

    def reset(self, seed: int) -> None:
        if reset := getattr(self._agent, "reset", None):
            reset(seed)

    def act(self, observation: Any, mask: Any) -> int:
        self.actions.append(operator.index(self._agent.act(observation, mask)))
        return self.actions[-1]


class Replaying:
    """An agent that takes the actions that a `Recording` kept."""

    def __init__(self, actions: Iterable[int]) -> None:
        self._actions = iter(actions)

    def act(self, observation: Any, mask: Any) -> int:
        return next(self._actions)


def _after_their_inputs(steps: Sequence[LiveStep]) -> list[LiveStep]:
    names, waiting, ordered = {step.gives for step in steps}, list(steps), list[LiveStep]()
    while waiting:
        lacking = names - {step.gives for step in ordered}
        ready = (
            step
            for step in waiting
            if lacking.isdisjoint(split_reference(each, names)[0] for each in step.references)
        )
        ordered.append(next(ready, waiting[0]))
        waiting.remove(ordered[-1])
    return ordered


class _StepsAsTools(Plugin):
    """Each step, with each tool that can do it, as one tool. A retry resumes a loop."""

    def __init__(self, player: Steered, steps: Sequence[LiveStep]) -> None:
        self.interruption: WorkflowBenchError | None = None
        self._player, self._declared = player, player.episode.tools
        self._results: list[list[Any]] = [[] for _ in steps]
        self._steps = {
            f"{number}:{tool}": (number, replace(step, tool=tool))
            for number, step in enumerate(steps)
            for tool in (step.tool, self._declared[step.tool].alternative)
            if tool
        }
        self._first_call = len(player.episode.history)

    def workflow(self) -> dict[str, Any]:
        steps = []
        for number in range(len(self._results)):
            tool, *fallbacks = [name for name, (own, _) in self._steps.items() if own == number]
            after = [f"step{number - 1}"] * (number > 0)
            steps.append(
                {"tool": tool, "gives": f"step{number}", "after": after, "fallbacks": fallbacks}
            )
        return {"defaults": {"retries": _RETRIES, "backoff": 0, "timeout": 3600}, "steps": steps}

    async def initialise(self) -> None:
        """Being async, it needs no thread."""

    clean_up = initialise

    def tools(self) -> Iterable[RealTool]:
        for name, (_, step) in self._steps.items():
            tool = self._declared[step.tool]
            yield RealTool(name, side_effect=tool.side_effect, idempotent=is_repeatable(tool))

    async def execute(self, tool: RealTool, arguments: Mapping[str, Any]) -> Any:
        number, step = self._steps[tool.name]
        run, results = self._player.run, self._results[number]
        with self._passing_on():
            for call in list(run.calls(step))[len(results) :]:
                if call is not None and KEY_PARAMETER in self._declared[step.tool].properties:
                    call.setdefault(KEY_PARAMETER, f"{self._first_call}-{number}-{len(results)}")
                results.append(
                    NO_RESULT if call is None else all_pages(step, call, self._player.perform)
                )
        run.store(step, results)
        return len(results)

    async def renew(self) -> None:
        with self._passing_on():
            for tool in self._declared.values():
                if tool.signs_in:
                    self._player.episode.call(tool.name, {})

    @contextlib.contextmanager
    def _passing_on(self) -> Iterator[None]:
        """Waits are on the episode's clock. The end of the episode, or a fault of the world, ends
        the step, and is raised once the executor has returned."""
        try:
            try:
                yield
            except ToolError as error:
                if error.retry_after:
                    self._player.episode.wait(error.retry_after)
                raise ToolError(error.code, error.message) from error
        except WorkflowBenchError as error:
            self.interruption = self.interruption or error
            raise ToolError("bad_arguments", str(error)) from error
