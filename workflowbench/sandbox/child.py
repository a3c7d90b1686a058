"""What one fork does: read its job, confine itself, call the entry function and report."""

import contextlib
import errno
import json
import math
import os
import resource
import sys
from pathlib import Path
from typing import Any, NoReturn

from workflowbench.sandbox import libc, messages
from workflowbench.sandbox.landlock import FileRules
from workflowbench.sandbox.messages import CHANNEL, receive, send
from workflowbench.sandbox.seccomp import CallFilter

_LONGEST_ERROR = 2000
_OPEN_FILES = 64
_OUT_OF_MEMORY = messages.frame(messages.OUT_OF_MEMORY, b"null")  # made while there is memory


class Confinement:
    """Built in the warm process after its imports. Raises OSError if the kernel cannot confine."""

    def __init__(self, readable: list[Path], hidden: list[Path], scratch_root: Path) -> None:
        if sys.platform != "linux":
            raise OSError(errno.ENOSYS, "this is not Linux")
        self.files = FileRules(readable)
        self.calls = CallFilter()
        libc.drop_privileges()
        self.files.hide(hidden, scratch_root)


def address_space() -> int | None:
    """The bytes that this process has mapped, where the system tells."""
    with contextlib.suppress(OSError):
        return int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    return None


def limit_resources(limits: dict[str, Any], mapped: int | None) -> None:
    wanted = {
        # The host keeps the clock; this stops code that spins while a call to the host is open.
        resource.RLIMIT_CPU: math.ceil(limits["seconds"]) + 1,
        resource.RLIMIT_FSIZE: int(limits["disk_mb"] * 2**20),
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    if mapped is not None:
        wanted[resource.RLIMIT_AS] = mapped + int(limits["memory_mb"] * 2**20)
    for kind, value in wanted.items():
        # A hard limit above the soft one lets SIGXCPU arrive first, which names the cause.
        hard = value + (kind == resource.RLIMIT_CPU)
        with contextlib.suppress(ValueError):  # the user's own limit is lower, and stays
            resource.setrlimit(kind, (value, hard))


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
            libc.die_with_parent()
            confinement.files.confine(scratch)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.dup2(channel, CHANNEL)
        os.closerange(CHANNEL + 1, os.sysconf("SC_OPEN_MAX"))
        job = json.loads(receive())
        arguments = [job["payload"], receive()] if job["has_data"] else [job["payload"]]
        limit_resources(job["limits"], mapped)
        if confinement:
            confinement.calls.confine()
        report = _call(job["entry"], arguments)
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream and not stream.closed:
                stream.flush()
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
