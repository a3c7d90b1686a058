"""Hugging Face models in this process: a thread that gathers concurrent requests into batches."""

import asyncio
import atexit
import queue
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from workflowbench.llm.failures import ProviderError
from workflowbench.llm.messages import Reply, Request
from workflowbench.llm.settings import EndpointSettings

if TYPE_CHECKING:
    from workflowbench.llm.generation import Batch

_Job = tuple[Request, Future[Reply]]


class LocalBackend:
    """Requests join the running batch between tokens, and leave it as they finish."""

    def __init__(self, settings: EndpointSettings) -> None:
        self._settings = settings
        self._identity = [settings.model, settings.dtype, files_of(Path(settings.model_name))]
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None

    def identity(self) -> object:
        return self._identity

    async def answer(self, request: Request) -> Reply:
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, args=[self._jobs], daemon=True)
            self._thread.start()
            atexit.register(self._stop)  # a thread that is inside torch at exit aborts the process
        future: Future[Reply] = Future()
        self._jobs.put((request, future))
        return await asyncio.wrap_future(future)

    async def close(self) -> None:
        await asyncio.to_thread(self._stop)
        atexit.unregister(self._stop)

    def _stop(self) -> None:
        thread, jobs = self._thread, self._jobs
        self._thread, self._jobs = None, queue.SimpleQueue()
        if thread is not None:
            jobs.put(None)
            thread.join()

    def _serve(self, jobs: "queue.SimpleQueue[_Job | None]") -> None:
        batch: Batch[Future[Reply]] | None = None
        running: set[Future[Reply]] = set()
        while True:
            arrived = [] if running else [jobs.get()]
            arrived += [jobs.get() for _ in range(jobs.qsize())]
            running.update(job[1] for job in arrived if job is not None)
            try:
                if None in arrived:
                    raise ProviderError("the model was closed")
                batch = batch or self._load()
                for request, future in filter(None, arrived):
                    batch.add(future, request)
                abandoned = {future for future in running if future.cancelled()}
                batch.drop(abandoned)
                running -= abandoned
                finished = batch.step()
            except Exception as error:
                finished = dict.fromkeys(running, _as_failure(error))
                if batch is not None:
                    batch.clear()
            for future, outcome in finished.items():
                running.discard(future)
                with suppress(InvalidStateError):  # cancelled since the check above
                    if isinstance(outcome, Reply):
                        future.set_result(outcome)
                    else:
                        future.set_exception(outcome)
            if None in arrived:
                return

    def _load(self) -> "Batch[Future[Reply]]":
        from workflowbench.llm.generation import Batch
        from workflowbench.llm.weights import load_network

        return Batch(*load_network(self._settings))


def _as_failure(error: Exception) -> ProviderError:
    if isinstance(error, ProviderError):
        return error
    return ProviderError(f"{type(error).__name__}: {' '.join(str(error).split()):.300}")


def files_of(folder: Path) -> list[object]:
    """Training rewrites a folder in place, and the cache must not answer for the old weights."""
    if not folder.is_dir():
        return []
    files = sorted(path for path in folder.iterdir() if path.is_file())
    stamps = [[path.name, path.stat().st_size, path.stat().st_mtime_ns] for path in files]
    return [str(folder.resolve()), *stamps]
