"""One sandboxed run as the host sees it: its limits, its result, and the watch over its child."""

import collections
import contextlib
import json
import math
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from workflowbench.errors import WorkflowBenchError
from workflowbench.sandbox import messages
from workflowbench.sandbox.launch import WarmProcess

Status = Literal["ok", "error", "exited", "timeout", "memory", "output", "disk", "calls"]


def check_limits(limits: object) -> None:
    for name, value in vars(limits).items():
        if not (isinstance(value, int | float) and 0 < value < math.inf):
            raise WorkflowBenchError(f"the limit {name} must be above zero, got {value!r}")


@dataclass(frozen=True)
class Limits:
    """The limits of one sandboxed run.

    Attributes:
        seconds: The timeout. Time spent waiting for the host or for a free core is not counted.
        memory_mb: The memory limit in MiB, on top of what the warm process uses.
        output_bytes: The maximum size of the printed output.
        message_bytes: The maximum size of the result, and of each call to the host.
        disk_mb: The maximum size of the scratch folder, in MiB.
        calls: The maximum number of calls to the host.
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

    Attributes:
        status: `ok`, `error` (it raised), `exited` (without a result), or the limit that it
            exceeded: `timeout`, `memory`, `output`, `disk` or `calls`.
        value: What the entry function returned. The code can forge it, so check its shape.
        error: What went wrong, in one line.
        output: What it printed.
    """

    status: Status
    value: Any = None
    error: str = ""
    output: str = ""

    @property
    def ok(self) -> bool:
        """Whether the function returned a value."""
        return self.status == "ok"


_CHUNK = 2**16
_WATCH_SECONDS, _LONGEST_NAP_SECONDS = 0.05, 2.0
_MOST_SCRATCH_FILES = 1000


class _Ended(Exception):
    def __init__(self, status: Status, error: str = "", value: Any = None) -> None:
        self.status, self.error, self.value = status, error, value


class SandboxRun:
    """`watch` blocks one thread until the run ends. Other threads may `reply` or `cancel`."""

    def __init__(
        self, job: bytes, limits: Limits, on_call: Callable[[Any, Any], None] | None = None
    ) -> None:
        self._limits, self._on_call = limits, on_call
        self._unsent = memoryview(job)
        self._replies: collections.deque[bytes] = collections.deque()
        self._received, self._printed, self._reported = bytearray(), bytearray(), bytearray()
        self._calls = self._open_calls = 0
        self._cancelled = False
        self._wake: socket.socket | None = None
        self._seconds_used = self._seconds_queued = 0.0
        self._nap = _WATCH_SECONDS

    def reply(self, number: Any, value: Any) -> None:
        self._replies.append(messages.json_frame(messages.REPLY, [number, value]))
        self._wake_watcher()

    def cancel(self) -> None:
        self._cancelled = True
        self._wake_watcher()

    def _wake_watcher(self) -> None:
        if self._wake is not None:
            with contextlib.suppress(OSError):  # the run is over, or already has a wake-up due
                self._wake.send(b"!", socket.MSG_DONTWAIT)

    def watch(self, warm: WarmProcess) -> SandboxResult:
        self._warm = warm
        with contextlib.ExitStack() as stack:
            pairs = [[stack.enter_context(end) for end in _pair()] for _ in range(4)]
            self._woken, self._wake = pairs.pop()
            (self._control, self._channel, self._output), theirs = zip(*pairs, strict=True)
            with contextlib.suppress(ConnectionError):  # it has ended, as `_control` will show
                socket.send_fds(warm.socket, [b"f"], [end.fileno() for end in theirs])
            for end in theirs:
                end.close()
            try:
                while True:
                    self._follow()
            except _Ended as ended:
                status, value, error = ended.status, ended.value, ended.error
            finally:
                with contextlib.suppress(OSError):
                    self._control.shutdown(socket.SHUT_WR)
            if status != "ok":
                while self._control.recv(_CHUNK):  # until the child is dead
                    pass
            output = self._printed[: int(self._limits.output_bytes)].decode(errors="replace")
            return SandboxResult(status, value, error, output)

    def _follow(self) -> None:
        """Wait briefly for something to happen, and deal with it."""
        if not self._unsent and self._replies:
            self._unsent = memoryview(self._replies.popleft())
            self._open_calls -= 1
        poll = select.poll()
        for link in (self._control, self._woken, self._output):
            if link.fileno() >= 0:
                poll.register(link, select.POLLIN)
        if self._channel.fileno() >= 0:
            poll.register(self._channel, select.POLLIN | (select.POLLOUT if self._unsent else 0))
        # Replies that the child leaves unread are no reason to stop its clock.
        waiting = self._open_calls > len(self._replies)
        started = time.monotonic()
        ready = dict(poll.poll(1000 * (self._nap if waiting else _WATCH_SECONDS)))
        # Dozens of watchers that keep waking would take the GIL from a local model.
        idle = waiting and not ready
        self._nap = min(2 * self._nap, _LONGEST_NAP_SECONDS) if idle else _WATCH_SECONDS
        if self._reported and not waiting:
            self._seconds_used += time.monotonic() - started
        if self._woken.fileno() in ready:
            self._woken.recv(_CHUNK)
        if self._cancelled:
            raise _Ended("exited", "cancelled")
        if self._output.fileno() in ready:
            self._read_output()
        if self._channel.fileno() in ready:
            self._write()
            self._read_messages()
        if self._control.fileno() in ready:
            self._read_report()
        if self._reported:
            self._check_time()
            self._check_disk()

    def _write(self) -> None:
        if self._unsent:
            try:
                self._unsent = self._unsent[self._channel.send(self._unsent, socket.MSG_DONTWAIT) :]
            except BlockingIOError:
                pass
            except OSError:
                self._unsent = memoryview(b"")

    def _read_output(self) -> None:
        while part := _take(self._output):
            self._printed += part
            if len(self._printed) > self._limits.output_bytes:
                raise _Ended("output", f"printed more than {self._limits.output_bytes:,} bytes")

    def _read_messages(self) -> None:
        while part := _take(self._channel):
            self._received += part
            while len(self._received) >= messages.HEADER.size:
                kind, size = messages.HEADER.unpack_from(self._received)
                if size > self._limits.message_bytes:
                    raise _Ended("output", f"sent more than {self._limits.message_bytes:,} bytes")
                end = messages.HEADER.size + size
                if len(self._received) < end:
                    break
                body = self._received[messages.HEADER.size : end]
                del self._received[:end]
                self._handle(kind, body)

    def _handle(self, kind: bytes, body: bytearray) -> None:
        try:
            message = json.loads(body)
        except (ValueError, RecursionError):
            raise _Ended("error", "sent a message that is not JSON") from None
        if kind == messages.CALL and self._on_call and isinstance(message, list):
            self._calls += 1
            if self._calls > self._limits.calls:
                raise _Ended("calls", f"made more than {self._limits.calls:,} calls")
            if len(message) == 2 and isinstance(message[0], int):
                self._open_calls += 1
                self._on_call(*message)
                return
        self._read_output()
        if kind == messages.RESULT:
            raise _Ended("ok", value=message)
        if kind == messages.OUT_OF_MEMORY:
            raise _Ended("memory", f"needed more than {self._limits.memory_mb:,} MiB of memory")
        if kind == messages.FAILURE and isinstance(message, str):
            raise _Ended("error", message)
        raise _Ended("error", "sent a message that the host does not expect")

    def _read_report(self) -> None:
        """The warm process sends the child's id when it starts, and its exit code when it ends."""
        part = self._control.recv(messages.NUMBER.size)
        if not part:
            self._warm.process.wait()  # so that the next run finds it dead, and starts another
            raise WorkflowBenchError("the sandbox's warm process ended during a run")
        self._reported += part
        if len(self._reported) < 2 * messages.NUMBER.size:
            self._disk_checked = time.monotonic()
            return
        self._read_messages()
        self._read_output()
        (code,) = messages.NUMBER.unpack_from(self._reported, messages.NUMBER.size)
        if code == -signal.SIGXCPU:
            raise self._timeout()
        if code < 0:
            raise _Ended("exited", f"was ended by signal {-code} ({signal.strsignal(-code)})")
        raise _Ended("exited", f"exited with status {code} before giving a result")

    @property
    def _pid(self) -> int:
        return int(messages.NUMBER.unpack_from(self._reported)[0])

    def _check_time(self) -> None:
        if self._seconds_used - self._seconds_queued > self._limits.seconds:
            with contextlib.suppress(OSError):
                nanoseconds = Path(f"/proc/{self._pid}/schedstat").read_text().split()[1]
                self._seconds_queued = int(nanoseconds) / 1e9
            if self._seconds_used - self._seconds_queued > self._limits.seconds:
                raise self._timeout()

    def _timeout(self) -> _Ended:
        return _Ended("timeout", f"timed out after {self._limits.seconds:g} s")

    def _check_disk(self) -> None:
        """The kernel bounds each file; their number and total can only be watched."""
        if time.monotonic() - self._disk_checked < _WATCH_SECONDS:
            return
        self._disk_checked = time.monotonic()
        total, scratch = 0, self._warm.scratch_root / str(self._pid)
        with contextlib.suppress(OSError), os.scandir(scratch) as files:
            for count, file in enumerate(files, start=1):
                with contextlib.suppress(FileNotFoundError):
                    total += file.stat(follow_symlinks=False).st_size
                if total > self._limits.disk_mb * 2**20 or count > _MOST_SCRATCH_FILES:
                    most = f"{self._limits.disk_mb:,} MiB or {_MOST_SCRATCH_FILES:,} files"
                    raise _Ended("disk", f"wrote more than {most}")


def _pair() -> tuple[socket.socket, socket.socket]:
    try:
        return socket.socketpair()
    except OSError as error:
        raise WorkflowBenchError(
            f"the sandbox cannot start another run ({error.strerror}); run fewer at once, "
            "or raise `ulimit -n`"
        ) from error


def _take(link: socket.socket) -> bytes:
    """What has arrived, without waiting. A link that the child has closed is closed here too."""
    try:
        part = link.recv(_CHUNK, socket.MSG_DONTWAIT)
    except BlockingIOError:
        return b""
    except OSError:
        part = b""
    if not part:
        link.close()
    return part
