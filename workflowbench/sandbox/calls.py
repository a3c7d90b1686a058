"""How code inside a child asks the host's `serve` function for something, as JSON."""

import asyncio
import itertools
import json
from typing import Any

from workflowbench.sandbox import frames
from workflowbench.sandbox.child import CHANNEL, receive, send

_numbers = itertools.count()
_waiting: dict[int, asyncio.Future[Any]] = {}


def call_host(request: Any) -> Any:
    """Ask and wait. Not to be mixed with `call_host_async` in one child."""
    send(frames.json_frame(frames.CALL, [next(_numbers), request]))
    return json.loads(receive())[1]


async def call_host_async(request: Any) -> Any:
    """Ask without blocking the child's other tasks; the host serves open calls concurrently."""
    loop = asyncio.get_running_loop()
    number = next(_numbers)
    send(frames.json_frame(frames.CALL, [number, request]))
    _waiting[number] = loop.create_future()
    loop.add_reader(CHANNEL, _deliver)
    return await _waiting[number]


def _deliver() -> None:
    number, reply = json.loads(receive())
    future = _waiting.pop(number)
    if not future.done():
        future.set_result(reply)
