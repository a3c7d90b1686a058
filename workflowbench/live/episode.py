"""One episode: an agent's calls on a fresh instance, behind faults, and the grade at its end."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.grading import State, StateGrade
from workflowbench.live.plan import LiveStep
from workflowbench.live.reference import Reference
from workflowbench.live.scripts import LiveFollower
from workflowbench.live.world import Instance, LiveTool

WAIT = "wait"


class EpisodeOver(WorkflowBenchError):
    """The episode has ended, by finishing or by running out of calls."""


@dataclass(frozen=True)
class CallRecord:
    """A call as the agent saw it: with its `result`, or with its `error`."""

    name: str
    arguments: Mapping[str, Any]
    result: Any = None
    error: ToolError | None = None


@dataclass(frozen=True)
class LiveState:
    """All that an agent has been told, and nothing else.

    Attributes:
        introduction: What the world says of itself.
        requests: Those that have been made; the last is the one to work on.
        plan: The steps that were given with them.
        answer: Where the plan finds the answer that is asked for, if there is one.
        tools: The tools' declarations, by name.
        calls: The calls so far.
        calls_left: How many more calls and waits the budget allows.
    """

    introduction: str
    requests: tuple[str, ...]
    plan: tuple[LiveStep, ...]
    answer: str | None
    tools: Mapping[str, LiveTool]
    calls: tuple[CallRecord, ...]
    calls_left: int


class LiveEpisode:
    """An episode in play. It holds an instance of the world until it ends or is closed.

    Args:
        reference: The task.
        plan: The steps that the agent is given, clean or flawed, or none.
        rates: Each fault's chance.
        seed: With the task, it decides every fault.

    Attributes:
        history: The calls so far, waits included.
        calls: How many of them were to tools.
        turn: The request, counted from 0, that is being worked on.
        claimed: True if the agent said at the last `finish` that it had succeeded, False if it said
            at any that it had not, and else None.
        grade: The grade of the end state, once the episode has ended.
        handed_in: The agent finished it within its budget.
        answer: What the agent handed in with it.
        success: It was handed in, with the right state and answer.
        faults: The fault that struck a call, by its place in `history`. The agent is never told.
        landed: Each write that really happened, with the place of the call that it landed during.
    """

    def __init__(
        self, reference: Reference, plan: Sequence[LiveStep], rates: Mapping[str, float], seed: str
    ) -> None:
        self.reference, self.tools, self.plan = reference, reference.tools, tuple(plan)
        self.history: list[CallRecord] = []
        self.calls = self.turn = 0
        self.claimed: bool | None = None
        self.grade: StateGrade | None = None
        self.handed_in = self.success = False
        self.answer: object = None
        self.faults: dict[int, str] = {}
        self.landed: list[tuple[int, str, Mapping[str, Any]]] = []
        self._instance = reference.world.open(reference.task)
        with contextlib.ExitStack() as on_error:
            on_error.callback(self.close)
            self._start = self._instance.snapshot()
            on_error.pop_all()
        self._injector = reference.injector(_Watched(self._instance, self), rates, seed)

    @property
    def ended(self) -> bool:
        """Whether the episode has been graded."""
        return self.grade is not None

    @property
    def calls_left(self) -> int:
        """How many more calls and waits the budget allows."""
        return self.reference.budget - len(self.history)

    @property
    def struck(self) -> Sequence[str]:
        """The faults that have struck. The agent is never told."""
        return self._injector.struck

    @property
    def steps_now(self) -> tuple[LiveStep, ...]:
        """The plan's steps for the present request."""
        return tuple(step for step in self.plan if step.turn == self.turn)

    def state(self) -> LiveState:
        """What the agent has been told so far."""
        task = self.reference.task
        is_last = self.turn == len(task.requests) - 1
        return LiveState(
            introduction=self.reference.world.introduction,
            requests=task.requests[: self.turn + 1],
            plan=tuple(step for step in self.plan if step.turn <= self.turn),
            answer=task.answer if self.plan and is_last else None,
            tools=self.tools,
            calls=tuple(self.history),
            calls_left=self.calls_left,
        )

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Call a tool and return its result.

        Raises:
            ToolError: The call failed.
            EpisodeOver: The budget has run out, which ends the episode.
            WorldError: The tool hung or died.
        """
        self._spend()
        self.calls += 1
        place, struck = len(self.history), len(self.struck)
        try:
            if name not in self.tools:
                raise ToolError("bad_arguments", f"404 Not Found: there is no tool {name}")
            required = self.tools[name].required
            # Strict function calling has a model write null for what it means to leave out.
            sent = {n: v for n, v in arguments.items() if v is not None or n in required}
            result = self._injector.call(name, sent if self.reference.world.strict else arguments)
        except ToolError as error:
            self.history.append(CallRecord(name, arguments, error=error.with_traceback(None)))
            raise
        finally:
            if len(self.struck) > struck:
                self.faults[place] = self.struck[-1]
        self.history.append(CallRecord(name, arguments, result))
        return result

    def wait(self, seconds: float) -> None:
        """Let time pass on the episode's clock. No real time does."""
        self._spend()
        self.history.append(CallRecord(WAIT, {"seconds": seconds}))
        self._injector.wait(seconds)

    def finish(self, claimed: bool | None, answer: object = None) -> None:
        """Hand in the present request, saying whether it was done. The last ends the episode."""
        self._check_open()
        is_last = self.turn + 1 == len(self.reference.task.requests)
        if self.claimed is None and (is_last or not claimed):
            self.claimed = claimed
        if not is_last:
            self._injector.wait(0)
            self.turn += 1
        else:
            self._end(answer, handed_in=True)

    def give_up(self) -> None:
        """End the episode as lost, and grade what it leaves. It does nothing after the end."""
        if not self.ended:
            self._end(None, handed_in=False)

    def close(self) -> None:
        """Release the instance, with or without a grade."""
        self._instance.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self.ended:
            raise EpisodeOver("the episode has ended; call reset first")

    def _spend(self) -> None:
        self._check_open()
        if self.calls_left <= 0:
            self.give_up()
            raise EpisodeOver("no calls are left")

    def _end(self, answer: object, handed_in: bool) -> None:
        try:
            self._injector.wait(0)
            self.grade = self.reference.grade(self._start, self._instance, answer)
            self.handed_in, self.answer = handed_in, answer
            self.success = handed_in and self.grade.right
        finally:
            self.close()


class _Watched(Instance):
    """Notes the writes that get past the faults, which their callers cannot be sure of."""

    def __init__(self, instance: Instance, episode: LiveEpisode) -> None:
        self._instance, self._tools = instance, episode.tools
        self._history, self._landed = episode.history, episode.landed

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        result = self._instance.call(name, arguments)
        if self._tools[name].side_effect:
            self._landed.append((len(self._history), name, arguments))
        return result

    def snapshot(self) -> State:
        return self._instance.snapshot()


def play_script(script: Callable[[LiveEpisode], LiveFollower], episode: LiveEpisode) -> None:
    """Play an episode to its end. The script claims success unless a step of the plan failed."""
    player = script(episode)
    with contextlib.suppress(EpisodeOver):
        while not episode.ended:
            steps, where = episode.steps_now, episode.state().answer
            player.play(steps)
            done = bool(episode.plan) and not player.run.problems
            episode.finish(done, player.run.value(where) if where else None)
