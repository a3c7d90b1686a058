"""Messages between the host and a child, and the child's means to send and receive them.

A message is a kind, a length, and JSON or plain bytes.
"""

import asyncio
import itertools
import json
import os
import struct
from typing import Any

CHANNEL = 3  # the descriptor on which a child talks to the host
HEADER = struct.Struct("!cI")

JOB, DATA, REPLY = b"j", b"d", b"a"  # to the child
RESULT, FAILURE, OUT_OF_MEMORY, CALL = b"r", b"f", b"m", b"c"  # to the host

# The warm process reports a child's id, and later its exit code, in this form.
NUMBER = struct.Struct("!i")


def frame(kind: bytes, body: bytes) -> bytes:
    return HEADER.pack(kind, len(body)) + body


def json_frame(kind: bytes, value: Any) -> bytes:
    return frame(kind, json.dumps(value).encode())


def send(message: bytes) -> None:
    rest = memoryview(message)
    while rest:
        rest = rest[os.write(CHANNEL, rest) :]


def receive() -> bytes:
    """The body of the host's next message."""
    _, size = HEADER.unpack(_read(HEADER.size))
    return _read(size)


def _read(size: int) -> bytes:
    parts = []
    while size:
        part = os.read(CHANNEL, size)
        if not part:
            os._exit(1)
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


_numbers = itertools.count()
_waiting: dict[int, asyncio.Future[Any]] = {}


def call_host(request: Any) -> Any:
    """Ask the host's `serve` function, and wait. One child must not also use `call_host_async`."""
    send(json_frame(CALL, [next(_numbers), request]))
    return json.loads(receive())[1]


async def call_host_async(request: Any) -> Any:
    """Ask without blocking the child's other tasks; the host serves open calls concurrently."""
    loop = asyncio.get_running_loop()
    number = next(_numbers)
    send(json_frame(CALL, [number, request]))
    _waiting[number] = loop.create_future()
    loop.add_reader(CHANNEL, _deliver)
    return await _waiting[number]


def _deliver() -> None:
    number, reply = json.loads(receive())
    future = _waiting.pop(number)
    if not future.done():
        future.set_result(reply)
