"""The event loop on which every model call runs.

Connections, limits and batches belong to one loop, while callers come from many threads and
loops. So the process keeps one loop on a thread of its own, and calls hop onto it.
"""

import asyncio
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")

_THREAD_NAME = "workflowbench-llm"
_starting = threading.Lock()
_loops: dict[int, asyncio.AbstractEventLoop] = {}  # by process: a fork has no loop thread


def _shared_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        if os.getpid() not in _loops:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name=_THREAD_NAME, daemon=True).start()
        return _loops[os.getpid()]


def _is_on_shared_loop() -> bool:
    return threading.current_thread().name == _THREAD_NAME


def run_sync(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine from synchronous code and wait for it. This works in threads and notebooks.

    Ctrl-C cancels the coroutine. It shares an event loop with all model calls, so it should not
    block for long.

    Args:
        coroutine: For example, ``model.complete("Hello")``.

    Returns:
        The coroutine's result.
    """
    if _is_on_shared_loop():
        coroutine.close()
        raise RuntimeError("run_sync cannot be nested; await the coroutine instead")
    future = asyncio.run_coroutine_threadsafe(coroutine, _shared_loop())
    try:
        return future.result()
    finally:
        future.cancel()


async def on_shared_loop(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """Await, from any loop, a coroutine that must run on the shared one."""
    if _is_on_shared_loop():
        return await coroutine
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, _shared_loop()))
