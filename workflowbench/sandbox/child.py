"""The life of one fork: read the job, shut itself in, call the entry function, report."""

import json
import os
import sys
from typing import Any, NoReturn

from workflowbench.sandbox import frames
from workflowbench.sandbox.confinement import Confinement, limit_resources

CHANNEL = 3
_LONGEST_ERROR = 2000
_OUT_OF_MEMORY = frames.frame(frames.OUT_OF_MEMORY, b"null")  # made while there is memory


def send(message: bytes) -> None:
    rest = memoryview(message)
    while rest:
        rest = rest[os.write(CHANNEL, rest) :]


def receive() -> bytes:
    """The body of the host's next message."""
    _, size = frames.HEADER.unpack(_read(frames.HEADER.size))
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


def describe(error: BaseException) -> str:
    """An exception as one short line."""
    return " ".join(f"{type(error).__name__}: {error}"[:_LONGEST_ERROR].split()).removesuffix(":")


def live(
    channel: int, output: int, scratch: str, confinement: Confinement | None, mapped: int | None
) -> NoReturn:
    """Run one job. No way out of here leads back into the warm process's loop."""
    try:
        os.chdir(scratch)
        os.environ["HOME"] = os.environ["TMPDIR"] = scratch
        if confinement:
            confinement.restrict_files(scratch)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.dup2(channel, CHANNEL)
        os.closerange(CHANNEL + 1, os.sysconf("SC_OPEN_MAX"))
        job = json.loads(receive())
        arguments = [job["payload"], receive()] if job["has_data"] else [job["payload"]]
        limit_resources(job["limits"], mapped)
        if confinement:
            confinement.restrict_calls()
        report = _call(job["entry"], arguments)
        _flush()
        send(report)
    finally:
        os._exit(1)


def _call(entry: str, arguments: list[Any]) -> bytes:
    module, _, function = entry.partition(":")
    try:
        return frames.json_frame(frames.RESULT, getattr(sys.modules[module], function)(*arguments))
    except MemoryError:
        return _OUT_OF_MEMORY
    except BaseException as error:
        return frames.json_frame(frames.FAILURE, describe(error))


def _flush() -> None:
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream and not stream.closed:
            stream.flush()
