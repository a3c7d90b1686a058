"""Everything that confines a child: file rules, the system call filter and resource limits."""

import contextlib
import errno
import math
import os
import resource
import sys
from pathlib import Path
from typing import Any

from workflowbench.sandbox import libc
from workflowbench.sandbox.landlock import FileRules
from workflowbench.sandbox.seccomp import CallFilter

_OPEN_FILES = 64


class Confinement:
    """Built in the warm process after its imports. Raises OSError if the kernel cannot confine."""

    def __init__(self, readable: list[Path], hidden: list[Path], scratch_root: Path) -> None:
        if sys.platform != "linux":
            raise OSError(errno.ENOSYS, "this is not Linux")
        self._files = FileRules(readable)
        self._calls = CallFilter()
        libc.drop_privileges()
        self._files.hide(hidden, scratch_root)

    def restrict_files(self, scratch: str) -> None:
        libc.die_with_parent()
        self._files.confine(scratch)

    def restrict_calls(self) -> None:
        self._calls.confine()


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
