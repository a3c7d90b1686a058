"""Calling users' functions, sync or async, so that none of them can hold up or end the run."""

import asyncio
import contextlib
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from workflowbench.executor.toolset.failures import Failure, failure_from
from workflowbench.simulator.kernel.codes import Outcome


@dataclass(frozen=True)
class CallResult:
    value: Any = None
    failure: Failure | None = None


async def call_function(function: Callable[..., Any], /, *values: Any, **named: Any) -> Any:
    """Await an async function, or run a plain one in a thread."""
    if inspect.iscoroutinefunction(function):
        return await function(*values, **named)
    value, error = await _in_thread(lambda: function(*values, **named))
    if error is not None:
        raise error
    return await value if inspect.isawaitable(value) else value


def _in_thread(work: Callable[[], Any]) -> asyncio.Future[tuple[Any, BaseException | None]]:
    """A thread of its own: a pool would fill up with calls that hang, and wait for them at exit."""
    loop = asyncio.get_running_loop()
    future: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

    def settle(value: Any, error: BaseException | None) -> None:
        if not future.done():
            future.set_result((value, error))

    def run() -> None:
        value, error = None, None
        try:
            value = work()
        except BaseException as caught:
            error = caught
        with contextlib.suppress(RuntimeError):  # the loop has closed since the call timed out
            loop.call_soon_threadsafe(settle, value, error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


async def within(seconds: float, start: Callable[[], Awaitable[Any]]) -> CallResult:
    """The value or the failure of a call. One that is late is cancelled, and not waited for."""

    async def guarded() -> CallResult:
        try:
            return CallResult(await start())
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            return CallResult(failure=failure_from(error))

    call = asyncio.create_task(guarded())
    try:
        if (await asyncio.wait([call], timeout=seconds))[0]:
            return call.result()
        return CallResult(failure=Failure(Outcome.TIMEOUT, f"no answer in {seconds:g} s"))
    finally:
        call.cancel()
