"""`Sandbox`: run a function in a confined fork, from any thread or event loop."""

import asyncio
import contextlib
import os
import threading
import weakref
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from workflowbench.concurrency import in_thread
from workflowbench.errors import WorkflowBenchError
from workflowbench.sandbox import messages
from workflowbench.sandbox.launch import WarmProcess
from workflowbench.sandbox.run import Limits, SandboxResult, SandboxRun

Serve = Callable[[Any], Awaitable[Any]]


class Sandbox(contextlib.AbstractContextManager["Sandbox", None]):
    """Runs Python functions in confined child processes.

    Each run is a fork of a warm process, which has imported `preload` and nothing secret. The warm
    process starts on first use, and restarts when needed. Use the sandbox as a context manager.

    Args:
        preload: The modules that the warm process imports. A child can also import installed
            packages, but no other module of WorkflowBench.
        limits: The default limits of a run.
        allow_unconfined: Start even if the kernel cannot confine a child.
    """

    def __init__(
        self,
        preload: Iterable[str],
        limits: Limits | None = None,
        *,
        allow_unconfined: bool = False,
    ) -> None:
        self.preload = tuple(preload)
        self.limits = limits or Limits()
        self._allow_unconfined = allow_unconfined
        self._warm: WarmProcess | None = None
        self._lock = threading.Lock()
        _sandboxes.add(self)

    def start(self) -> None:
        """Start the warm process now, so that a failure shows before any work is done."""
        self._running()

    def run(
        self,
        entry: str,
        payload: Any = None,
        *,
        data: bytes | None = None,
        limits: Limits | None = None,
    ) -> SandboxResult:
        """Run a function in a child, and wait.

        Args:
            entry: The function, as ``module:function`` of a preloaded module. It returns JSON.
            payload: Its first argument, as JSON.
            data: Its second argument, if given.
            limits: The limits of this run; by default, those of the sandbox.

        Returns:
            How the run ended. Nothing that the code does raises an exception here.
        """
        limits = limits or self.limits
        return SandboxRun(self._job(entry, payload, data, limits), limits).watch(self._running())

    async def run_async(
        self,
        entry: str,
        payload: Any = None,
        *,
        data: bytes | None = None,
        limits: Limits | None = None,
        serve: Serve | None = None,
    ) -> SandboxResult:
        """The asynchronous form of `run`. Cancelling it kills the child.

        Args:
            entry, payload, data, limits: As for `run`.
            serve: Answers the child's `messages.call_host`, on the caller's event loop. If it
                raises, the child is killed without seeing the exception, which is raised here.
        """
        limits = limits or self.limits
        loop = asyncio.get_running_loop()
        answers: set[asyncio.Task[None]] = set()
        failures: list[Exception] = []

        async def answer(number: int, request: Any) -> None:
            assert serve is not None
            try:
                run.reply(number, await serve(request))
            except Exception as error:
                failures.append(error)
                run.cancel()

        def begin_answer(number: int, request: Any) -> None:
            if not finished.done():
                task = loop.create_task(answer(number, request))
                answers.add(task)
                task.add_done_callback(answers.discard)

        def on_call(number: int, request: Any) -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed; the run is cancelled
                loop.call_soon_threadsafe(begin_answer, number, request)

        run = SandboxRun(
            self._job(entry, payload, data, limits), limits, on_call if serve else None
        )
        finished = asyncio.create_task(in_thread(lambda: run.watch(self._running())))
        try:
            result = await finished
        finally:
            run.cancel()
            for task in answers:
                task.cancel()
            await asyncio.gather(*answers, return_exceptions=True)
        if failures:
            raise failures[0]
        return result

    def close(self) -> None:
        """End the warm process and any child."""
        with self._lock:
            if self._warm is not None:
                self._warm.stop()
                self._warm = None

    def __exit__(self, *_: object) -> None:
        self.close()

    def _job(self, entry: str, payload: Any, data: bytes | None, limits: Limits) -> bytes:
        if entry.partition(":")[0] not in self.preload:
            raise WorkflowBenchError(f"the module of {entry!r} is not among those preloaded")
        job = {"entry": entry, "payload": payload, "limits": vars(limits)}
        message = messages.json_frame(messages.JOB, job | {"has_data": data is not None})
        return message if data is None else message + messages.frame(messages.DATA, data)

    def _running(self) -> WarmProcess:
        with self._lock:
            if self._warm is None or self._warm.process.poll() is not None:
                self._warm = WarmProcess(self.preload, self._allow_unconfined)
            return self._warm


_sandboxes: weakref.WeakSet[Sandbox] = weakref.WeakSet()


def _forget_parents_processes() -> None:
    for sandbox in _sandboxes:
        sandbox._lock, sandbox._warm = threading.Lock(), None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_processes)
