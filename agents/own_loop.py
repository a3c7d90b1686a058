"""A user's `async def run(request, tools)`, which drives the episode itself."""

import asyncio
import contextlib
import hashlib
import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from workflowbench.agents.text import Play, TextAgent
from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.text.dialogue import ENDED

EPISODE_SECONDS = 1800


@dataclass(frozen=True)
class TaskTool:
    """A tool or an action: `await tool(**arguments)` gives its result. `parameters` is a schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    _call: Callable[[str, Mapping[str, Any]], Awaitable[str]] = field(repr=False)

    async def __call__(self, /, **arguments: Any) -> str:
        return await self._call(self.name, arguments)


Run = Callable[[str, dict[str, TaskTool]], Awaitable[object]]


class OwnLoopAgent(TextAgent):
    """Returning hands in the work. One that goes on calling tools after the end is cancelled."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def identity(self) -> dict[str, Any]:
        module = inspect.getmodule(self._run)
        with contextlib.suppress(TypeError, OSError):
            # The rest of a script, such as its plotting, may change between runs.
            source = inspect.getsource(module if module and module.__spec__ else self._run)
            return {"source": hashlib.sha256(source.encode()).hexdigest()[:16]}
        return {}

    async def play(self, play: Play) -> None:
        dialogue = play.dialogue
        limit = asyncio.timeout(EPISODE_SECONDS)
        loop = asyncio.get_running_loop()
        # Frameworks hand a tool's exception to the model, which would be scored for our failure.
        failures: list[Exception] = []

        async def call(name: str, arguments: Mapping[str, Any]) -> str:
            if dialogue.ended or failures:
                loop.call_soon_threadsafe(stop)
                await asyncio.sleep(0)
                return ENDED
            try:
                return dialogue.call(name, arguments)
            except Exception as error:
                failures.append(error)
                raise

        def stop() -> None:
            if running and not limit.expired():
                limit.reschedule(0)

        tools = {
            function.name: TaskTool(function.name, function.description, function.parameters, call)
            for function in dialogue.functions()
        }
        running = True
        try:
            async with limit:
                await self._run(dialogue.opening, tools)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise  # the run is being interrupted
            if not (dialogue.ended or failures):
                cause = f"raised {type(error).__name__}: {error}"
                if limit.expired():
                    cause = f"did not return within {EPISODE_SECONDS} s"
                raise WorkflowBenchError(f"the agent {cause}") from error
        finally:
            running = False
        if failures:
            raise failures[0]
