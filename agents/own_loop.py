"""A user's `async def run(request, tools)`, which drives the episode itself."""

import asyncio
import contextlib
import functools
import hashlib
import inspect
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from workflowbench.agents.copying import Copier
from workflowbench.agents.failures import Crash, describe_error, is_provider_failure
from workflowbench.agents.sources import source_hashes
from workflowbench.agents.text import Play, TextAgent, run_on
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import ProviderError, SpendingCapReached
from workflowbench.llm.meter import Meter
from workflowbench.simulator.text.conversation import ENDED, Conversation
from workflowbench.simulator.text.dialogue import Dialogue
from workflowbench.simulator.text.functions import Function, decoded, is_strict, strict_function

EPISODE_SECONDS = 1800


_Caller = Callable[[str, Mapping[str, Any]], Awaitable[str]]


@dataclass(frozen=True)
class TaskTool:
    """A tool or an action: `await tool(**arguments)` gives its result. `parameters` is a schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    _call: _Caller = field(repr=False)

    @property
    def strict(self) -> bool:
        """Whether `parameters` is valid for strict function calling. A user's own may not be."""
        return is_strict(self.parameters)

    async def __call__(self, /, **arguments: Any) -> str:
        return await self._call(self.name, arguments)


class TaskTools(dict[str, TaskTool]):
    """An episode's tools by name, and the place to report what the agent's model used."""

    def __init__(
        self, tools: Mapping[str, TaskTool], record: Callable[[Mapping[str, Any]], None]
    ) -> None:
        super().__init__(tools)
        self._record = record

    def report_usage(
        self,
        *,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        cached_tokens: int = 0,
        cache_write_tokens: int = 0,
        reasoning_tokens: int = 0,
        model: str | None = None,
        cost: float | None = None,
        calls: int = 1,
    ) -> None:
        """Add a model call to the episode's tokens and cost, and count it against the cap.

        Args:
            input_tokens: All the tokens of the prompt.
            output_tokens: All the tokens of the reply.
            cached_tokens: Those of the prompt that the provider read from its cache.
            cache_write_tokens: Those that it wrote to its cache.
            reasoning_tokens: Those of the reply that were reasoning.
            model: A spec such as ``anthropic:NAME``, or a name in the models file, for the price.
            cost: US dollars, in place of that price.
            calls: How many calls these totals are of.
        """
        self._record(
            {
                "input_tokens": input_tokens,
                "output_tokens": output_tokens,
                "cached_tokens": cached_tokens,
                "cache_write_tokens": cache_write_tokens,
                "reasoning_tokens": reasoning_tokens,
                "model": model,
                "cost": cost,
                "calls": calls,
            }
        )


Run = Callable[[str, TaskTools], Awaitable[object]]


def _tools_of(dialogue: Conversation, call: _Caller) -> dict[str, TaskTool]:
    """A live world decides for itself whether its schemas are shown in their strict form."""

    def call_decoded(function: Function, name: str, arguments: Mapping[str, Any]) -> Awaitable[str]:
        return call(name, decoded(function, arguments))

    tools = {}
    for function in dialogue.functions():
        shown, caller = function, call
        if isinstance(dialogue, Dialogue):
            shown, caller = strict_function(function), functools.partial(call_decoded, function)
        tools[shown.name] = TaskTool(shown.name, shown.description, shown.parameters, caller)
    return tools


class _EpisodeClock:
    """An episode's time, less that for which the code of other episodes held the event loop."""

    held_by_all = 0.0

    def __init__(self) -> None:
        self._start = time.monotonic() - _EpisodeClock.held_by_all

    def seconds(self) -> float:
        return time.monotonic() - _EpisodeClock.held_by_all - self._start

    def hold(self, step: Callable[..., Any], *arguments: Any) -> Any:
        began = time.monotonic()
        try:
            return step(*arguments)
        finally:
            held = time.monotonic() - began
            _EpisodeClock.held_by_all += held
            self._start -= held


_CLOCK: ContextVar[_EpisodeClock | None] = ContextVar("episode_clock", default=None)


class _TimedCoroutine(Coroutine[Any, Any, Any]):
    """A coroutine whose every step is charged to its episode."""

    def __init__(self, coroutine: Any, clock: _EpisodeClock) -> None:
        self._coroutine, self._clock = coroutine, clock

    def send(self, value: Any) -> Any:
        return self._clock.hold(self._coroutine.send, value)

    def throw(self, *error: Any) -> Any:
        return self._clock.hold(self._coroutine.throw, *error)

    def close(self) -> None:
        self._coroutine.close()

    def __await__(self) -> Any:
        return self._coroutine.__await__()

    def __getattr__(self, name: str) -> Any:  # anyio and debuggers inspect a task's coroutine
        return getattr(self._coroutine, name)


def _timed_task(loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> Any:
    """A task factory, so that the tasks which an agent's framework starts are timed too."""
    timed = _TimedCoroutine(coroutine, clock) if (clock := _CLOCK.get()) else coroutine
    return asyncio.Task(timed, loop=loop, **options)


class OwnLoopAgent(TextAgent):
    """A user's function as an agent. Returning hands in the work.

    Each episode is played by a fresh copy of `run`, which is cancelled if it goes on calling tools
    after the end. `spec` names it, if anything does. `meter` adds up the usage that it reports.
    """

    def __init__(self, run: Run, spec: str | None = None) -> None:
        self._run = run
        self._fresh = Copier(run)
        self._fresh()  # so that one that cannot be copied is refused before anything is stored
        self.meter = Meter()
        self.sources = source_hashes(run, spec)

    def identity(self) -> dict[str, Any]:
        module = inspect.getmodule(self._run)
        with contextlib.suppress(TypeError, OSError):
            # The rest of a script, such as its plotting, may change between runs.
            source = inspect.getsource(module if module and module.__spec__ else self._run)
            return {"source": hashlib.sha256(source.encode()).hexdigest()[:16]}
        return {}

    async def play(self, play: Play) -> None:
        dialogue, run = play.dialogue, self._fresh()
        limit, clock = asyncio.timeout(None), _EpisodeClock()
        loop = asyncio.get_running_loop()
        loop.set_task_factory(_timed_task)
        # Frameworks hand a tool's exception to the model, which would be scored for our failure.
        failures: list[Exception] = []

        async def call(name: str, arguments: Mapping[str, Any]) -> str:
            try:
                self.meter.check([] if dialogue.ended else play.reported)
            except SpendingCapReached as reached:
                failures.append(reached)
            if dialogue.ended or failures or limit.expired():
                loop.call_soon_threadsafe(stop)
                await asyncio.sleep(0)
                return ENDED
            return await run_on(play.thread, call_now, name, arguments)

        def call_now(name: str, arguments: Mapping[str, Any]) -> str:
            if dialogue.ended or failures:  # by a call that was made at the same time
                return ENDED
            try:
                return dialogue.call(name, arguments)
            except Exception as error:
                failures.append(error)
                raise

        def stop() -> None:
            if running and not limit.expired():
                limit.reschedule(0)

        def watch() -> None:
            if (left := EPISODE_SECONDS - clock.seconds()) > 0:
                alarms.append(loop.call_later(left, watch))
            else:
                stop()

        def record(report: Mapping[str, Any]) -> None:
            try:
                play.reported.append(self.meter.record(report))
            except WorkflowBenchError as error:  # a bad usage report must not count as a failure
                failures.append(error)
                raise

        tools = TaskTools(_tools_of(dialogue, call), record)
        returned: list[object] = []

        async def attempt() -> BaseException | None:
            try:
                returned.append(await run(dialogue.opening, tools))
            except (Exception, SystemExit, asyncio.CancelledError, BaseExceptionGroup) as error:
                return error
            return None

        running, raised = True, None
        alarms: list[asyncio.TimerHandle] = [loop.call_later(EPISODE_SECONDS, watch)]
        outer = _CLOCK.set(clock)
        try:
            with contextlib.suppress(TimeoutError):
                async with limit:
                    # In a task of its own, so that what the agent cancels is not taken for Ctrl-C.
                    raised = await asyncio.create_task(attempt())
        finally:
            running = False
            alarms[-1].cancel()
            _CLOCK.reset(outer)
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError  # the run is being interrupted
        await run_on(play.thread, lambda: None)  # a call that it gave up on may still be running
        if failures:
            raise failures[0]
        if dialogue.ended:
            return
        if limit.expired():
            raise Crash(f"timed out: it did not return within {EPISODE_SECONDS} s")
        if raised is not None and is_provider_failure(raised):
            raise ProviderError(f"the agent {describe_error(raised)}") from raised
        if raised is not None:
            raise Crash(describe_error(raised)) from raised
        await run_on(play.thread, dialogue.hand_in, *returned)
