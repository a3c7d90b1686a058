"""What one sandboxed run may use, and how it can end."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from workflowbench.errors import WorkflowBenchError

Status = Literal["ok", "error", "exited", "timeout", "memory", "output", "disk", "calls"]


def check_limits(limits: object) -> None:
    for name, value in vars(limits).items():
        if not (isinstance(value, int | float) and 0 < value < math.inf):
            raise WorkflowBenchError(f"the limit {name} must be above zero, got {value!r}")


@dataclass(frozen=True)
class Limits:
    """The limits of one run. It may start no process and no thread.

    `seconds` leaves out time spent waiting for the host's answers or for a free core, so a slow
    model or a busy machine is not blamed on the code. `memory_mb` is on top of what the warm
    process holds. `output_bytes` bounds what is printed, and `message_bytes` the result and each
    call to the host.
    """

    seconds: float = 15.0
    memory_mb: int = 1024
    output_bytes: int = 2**20
    message_bytes: int = 16 * 2**20
    disk_mb: int = 32
    calls: int = 1000

    def __post_init__(self) -> None:
        check_limits(self)


@dataclass(frozen=True)
class SandboxResult:
    """How a run ended.

    `status` is `ok` (the entry function returned `value`), `error` (it raised), `exited` (the
    process ended without a result), or the limit that was passed. `error` says so in one line.
    The code shares its process with the entry function and can forge `value`: check its shape.
    """

    status: Status
    value: Any = None
    error: str = ""
    output: str = ""

    @property
    def ok(self) -> bool:
        return self.status == "ok"
