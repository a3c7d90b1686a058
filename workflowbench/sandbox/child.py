"""What one fork does: read its job, confine itself, call the entry function and report."""

import json
import os
import sys
from typing import Any, NoReturn

from workflowbench.sandbox import messages
from workflowbench.sandbox.confinement import Confinement, limit_resources
from workflowbench.sandbox.messages import CHANNEL, receive, send

_LONGEST_ERROR = 2000
_OUT_OF_MEMORY = messages.frame(messages.OUT_OF_MEMORY, b"null")  # made while there is memory


def describe(error: BaseException) -> str:
    """An exception as one short line."""
    return " ".join(f"{type(error).__name__}: {error}"[:_LONGEST_ERROR].split()).removesuffix(":")


def run_job(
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
        return messages.json_frame(
            messages.RESULT, getattr(sys.modules[module], function)(*arguments)
        )
    except MemoryError:
        return _OUT_OF_MEMORY
    except BaseException as error:
        return messages.json_frame(messages.FAILURE, describe(error))


def _flush() -> None:
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream and not stream.closed:
            stream.flush()
