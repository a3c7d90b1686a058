"""Awaiting blocking work, and several coroutines at once."""

import asyncio
import concurrent.futures
import contextvars
import threading
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar, cast

Value = TypeVar("Value")


async def in_thread(work: Callable[[], Value]) -> Value:
    """A thread of its own: a pool would fill up with calls that hang, and wait for them at exit."""
    future: concurrent.futures.Future[tuple[Any, BaseException | None]]
    future = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result((work(), None))
        except BaseException as error:  # as a value, since asyncio's futures refuse StopIteration
            future.set_result((None, error))

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    value, error = await asyncio.wrap_future(future)
    if error is not None:
        raise error
    return cast(Value, value)


async def together(work: Iterable[Coroutine[Any, Any, Value]]) -> list[Value]:
    """As `asyncio.gather`, but an error ends the rest, and none of them outlives this call."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
