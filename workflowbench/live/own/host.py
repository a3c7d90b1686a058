"""The warm process from which each instance is forked.

For each instance it forks a keeper, which forks the worker that runs the tools. The keeper runs no
code of the user's. It waits for its lifeline to close, as that does however the parent ends, and
then ends every process below it and removes the temporary folder.
"""

import contextlib
import ctypes
import gc
import importlib
import os
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable
from functools import partial

import psutil

from workflowbench.live.own.worker import serve

_PR_SET_CHILD_SUBREAPER = 36
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(descriptor: int, *preloaded: str) -> None:
    """Fork a keeper for each pair of sockets that arrives, until the parent has gone."""
    for name in preloaded:
        with contextlib.suppress(ImportError):  # the worker will say how to install it
            importlib.import_module(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    control = socket.socket(fileno=descriptor)
    while received := socket.recv_fds(control, 1, 2)[1]:
        calls, lifeline = (socket.socket(fileno=each) for each in received)
        calls.set_inheritable(False)
        with calls, lifeline:
            _fork(partial(_keep, calls, lifeline), closing=control)


def _fork(work: Callable[[], None], closing: socket.socket) -> None:
    if os.fork() == 0:
        try:
            closing.close()
            work()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)


def _keep(calls: socket.socket, lifeline: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for stop in _STOPS:
        signal.signal(stop, signal.SIG_IGN)
    if sys.platform == "linux":  # so that a process whose parent has died is still found below
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryDirectory(prefix="workflowbench-world-") as made:
        root = os.path.realpath(made)
        try:
            _fork(partial(_work, calls, root), closing=lifeline)
            calls.close()
            with contextlib.suppress(OSError):
                lifeline.sendall(os.fsencode(root) + b"\0")
                lifeline.recv(1)
        finally:
            _end_descendants()


def _work(calls: socket.socket, root: str) -> None:
    for stop in _STOPS:
        signal.signal(stop, signal.SIG_DFL)
    serve(calls, root)


def _end_descendants() -> None:
    with contextlib.suppress(ChildProcessError):  # none is left
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for process in psutil.Process().children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        process.kill()
                os.wait()
