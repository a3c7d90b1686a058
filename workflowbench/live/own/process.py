"""The parent's side of a worker: starting it, asking it, and seeing that it ends."""

import atexit
import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.redacting import keeping_secrets, redact
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.own.fixture import Fixture, naming
from workflowbench.live.own.worker import LOG_FILE, WorkerJob
from workflowbench.live.world import WorldError
from workflowbench.printable import one_line

SHOWN_HOME = "/world-files"

_STARTING_SECONDS = 120
_CLOSING_SECONDS = 30
_LOG_SHOWN = 400
_HOST = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from workflowbench.live.own.host import main; main(int(sys.argv[2]), *sys.argv[3:])"
)


class _Host:
    """One for all the worlds of this process, started when first needed."""

    _control: socket.socket

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        self._process: subprocess.Popen[bytes] | None = None
        self._has_mcp = False

    def fork(self, needs_mcp: bool) -> tuple[socket.socket, socket.socket]:
        """Start a worker, and return the socket for its calls and its keeper's lifeline."""
        with self.lock:
            if not self._process or self._process.poll() is not None or needs_mcp > self._has_mcp:
                self._start(needs_mcp)
            (calls, far_calls), (lifeline, far_lifeline) = self._pair(), self._pair()
            with far_calls, far_lifeline:
                socket.send_fds(self._control, [b"+"], [far_calls.fileno(), far_lifeline.fileno()])
            return calls, lifeline

    def _pair(self) -> tuple[socket.socket, socket.socket]:
        pair = socket.socketpair()
        self.sockets.update(pair)
        for end in pair:
            end.setblocking(True)  # whatever default time-out a library has set
        return pair

    def _start(self, needs_mcp: bool) -> None:
        if self._process:  # it serves what it was sent, and ends
            self._control.close()
            self._process.wait()
        self._control, far = self._pair()
        with far:
            arguments = [json.dumps(_import_path()), str(far.fileno()), *["mcp"] * needs_mcp]
            self._process = subprocess.Popen(
                [sys.executable, "-B", "-u", "-P", "-c", _HOST, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[far.fileno()],
                env={"PYTHONHASHSEED": "0", **os.environ},
                start_new_session=True,  # Ctrl-C is for the parent, which then closes its workers
            )
        self._has_mcp = needs_mcp

    def stop(self) -> None:
        """End the host. Keepers live until their lifelines close."""
        if self._process:
            self._control.close()
            self._process.kill()
            self._process.wait()

    def disown(self) -> None:
        """In a fork of the parent, whose copies of the sockets would keep the workers alive."""
        for each in list(self.sockets):
            each.close()
        self.lock, self._process = threading.Lock(), None


def _import_path() -> list[str]:
    return [str(Path(each).resolve()) for each in sys.path]


_host = _Host()
atexit.register(_host.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_host.disown)


class WorkerProcess:
    """A worker on a fresh copy of the fixture. It ends at `close`, or when it is collected.

    The copy's own path differs each time. Results show it as `SHOWN_HOME`, which arguments may use.

    Attributes:
        home: The copy's working folder.
    """

    def __init__(self, fixture: Fixture, world: str, needs_mcp: bool) -> None:
        if not hasattr(os, "fork"):
            raise WorkflowBenchError("a world file needs Linux or macOS; on Windows, use WSL")
        self._fixture, self._world, self._root = fixture, world, ""
        calls, lifeline = _host.fork(needs_mcp)
        self._connection = Connection(calls.detach())
        self.close = weakref.finalize(self, _close, self._connection, lifeline)
        try:
            lifeline.settimeout(_STARTING_SECONDS)
            received = b""
            while not received.endswith(b"\0"):
                if not (more := lifeline.recv(4096)):
                    raise ConnectionError("its host has ended")
                received += more
        except OSError as error:
            self.close()
            raise WorldError(f"{world}: cannot start a process for its tools: {error}") from error
        self._root = os.fsdecode(received[:-1])
        self.home = Path(f"{self._root}{fixture.home}")
        self.start(
            "copying its files", "enter", WorkerJob(fixture, dict(os.environ), _import_path())
        )

    def start(self, what: str, *request: Any) -> Any:
        """As `ask`, for a request that may take as long as starting a server does."""
        return self.ask(what, _STARTING_SECONDS, *request)

    def ask(self, what: str, seconds: float, *request: Any) -> Any:
        """Have the worker do `what`, as messages call it, and return the result.

        Raises:
            ToolError: A tool refused a call.
            WorldError: The worker hung, died or could not do it. It is then closed.
        """
        if not self.close.alive:
            raise WorldError(f"{self._world}: {what} cannot run, because the instance is closed")
        try:
            self._connection.send(request)
            if self._connection.poll(seconds):
                reply = json.loads(self._connection.recv_bytes())
            else:
                reply = {"broken": f"it hung, with no answer in {seconds:g} s"}
        except (EOFError, OSError):
            reply = {"broken": "its process died"}
        except BaseException:  # its answer would be taken for that of the next request
            self.close()
            raise
        if "broken" in reply:
            cause = f"{reply['broken']}{self._last_output()}".replace(self._root, "")
            self.close()
            raise WorldError(f"{self._world}: {what} failed: {cause}")
        reply = with_texts(reply, self.shown)
        if "refused" in reply:
            raise ToolError(*reply["refused"])
        return reply["value"]

    def shown(self, text: str) -> str:
        """The text without the path of this copy."""
        if self._root not in text:
            return text
        return naming(self.home).sub(SHOWN_HOME, text).replace(self._root, "")

    def located(self, text: str) -> str:
        """The text, with paths to the originals and to `SHOWN_HOME` leading into this copy."""
        if "/" not in text:
            return text
        moved = self._fixture.relocated(text, self._root)
        return naming(SHOWN_HOME).sub(lambda _: str(self.home), moved)

    def _last_output(self) -> str:
        with contextlib.suppress(OSError), (Path(self._root) / LOG_FILE).open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 20 * _LOG_SHOWN))
            with keeping_secrets():
                text = redact(log.read().decode(errors="replace")).replace(self._root, "")
            if text := re.sub(" +", " ", one_line(text)).strip():
                return f". Its last output: {text[-_LOG_SHOWN:]}"
        return ""


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with each of its texts changed, keys included."""
    if isinstance(value, dict):
        return {with_texts(key, change): with_texts(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _close(connection: Connection, lifeline: socket.socket) -> None:
    with lifeline, connection, contextlib.suppress(OSError):
        lifeline.shutdown(socket.SHUT_WR)
        lifeline.settimeout(_CLOSING_SECONDS)
        while lifeline.recv(4096):  # the keeper's end closes once it has cleared up
            pass
