"""The warm process: it imports once, then forks, kills and reaps children.

It is a new interpreter, not a fork of the host, and never sees a job: the host hands it only
descriptors. So a child inherits no key, no answer and nothing of an earlier run.
"""

import contextlib
import gc
import importlib
import json
import os
import select
import shutil
import signal
import socket
import sys
from pathlib import Path
from typing import Any

from workflowbench.sandbox import child, messages
from workflowbench.sandbox.child import Confinement, address_space


def main(settings: dict[str, Any]) -> None:
    host = socket.socket(fileno=settings["socket"])
    root = Path(settings["scratch_root"])
    try:
        try:
            for module in settings["preload"]:
                importlib.import_module(module)
        except Exception as error:
            host.sendall(_line({"import_error": child.describe(error)}))
            return
        readable = [Path(path) for path in settings["readable"]]
        sys.path[:] = [
            entry for entry in sys.path if any(map(Path(entry).resolve().is_relative_to, readable))
        ]
        mapped = address_space()
        confinement, greeting = None, {}
        try:
            confinement = Confinement(readable, [Path(path) for path in settings["hidden"]], root)
        except OSError as error:
            greeting = {"unconfined": error.strerror}
        # A collection in a child would write to every object, and so copy every page.
        gc.collect()
        gc.freeze()
        host.sendall(_line(greeting))
        _Supervisor(host, str(root), confinement, mapped).serve()
    finally:
        shutil.rmtree(root, ignore_errors=True)


def _line(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


class _Supervisor:
    """Forks and reaps children. One is killed when the host closes its control socket."""

    def __init__(
        self, host: socket.socket, root: str, confinement: Confinement | None, mapped: int | None
    ) -> None:
        self._host, self._root, self._confinement, self._mapped = host, root, confinement, mapped
        self._controls: dict[int, int] = {}  # by process id
        self._held: dict[int, int] = {}  # process ids, by the control sockets that are still open
        self._poll = select.poll()

    def serve(self) -> None:
        deaths, notify = os.pipe()
        os.set_blocking(notify, False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(notify, warn_on_full_buffer=False)
        self._poll.register(deaths, select.POLLIN)
        self._poll.register(self._host, select.POLLIN)
        try:
            while True:
                ready = {descriptor for descriptor, _ in self._poll.poll()}
                for control in ready & self._held.keys():
                    self._kill(control)
                if self._host.fileno() in ready:
                    message, descriptors, _, _ = socket.recv_fds(self._host, 1, 3)
                    if not message:
                        return
                    self._fork(*descriptors)
                if deaths in ready:
                    os.read(deaths, 4096)
                    self._reap(os.WNOHANG)
        finally:
            for control in list(self._held):
                self._kill(control)
            self._reap(0)

    def _fork(self, control: int, channel: int, output: int) -> None:
        pid = os.fork()
        if pid == 0:
            try:
                signal.set_wakeup_fd(-1)
                os.setpgid(0, 0)
                scratch = f"{self._root}/{os.getpid()}"
                os.makedirs(scratch, exist_ok=True)  # noqa: PTH103
                child.run_job(channel, output, scratch, self._confinement, self._mapped)
            finally:
                os._exit(1)
        os.close(channel)
        os.close(output)
        self._controls[pid], self._held[control] = control, pid
        self._poll.register(control, select.POLLIN)
        _tell(control, pid)

    def _kill(self, control: int) -> None:
        self._poll.unregister(control)
        os.kill(self._held.pop(control), signal.SIGKILL)

    def _reap(self, options: int) -> None:
        while self._controls:
            pid, status = os.waitpid(-1, options)
            if pid == 0:
                return
            if pid not in self._controls:  # started by a preloaded module
                continue
            if self._confinement is None:
                with contextlib.suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)
            try:
                os.rmdir(f"{self._root}/{pid}")  # noqa: PTH106
            except OSError:
                shutil.rmtree(f"{self._root}/{pid}", ignore_errors=True)
            control = self._controls.pop(pid)
            if self._held.pop(control, None):
                self._poll.unregister(control)
            _tell(control, os.waitstatus_to_exitcode(status))
            os.close(control)


def _tell(control: int, number: int) -> None:
    with contextlib.suppress(OSError):  # the host has its result and has gone
        os.write(control, messages.NUMBER.pack(number))
