"""Hugging Face models in this process: a thread that gathers concurrent requests into batches."""

import asyncio
import atexit
import queue
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from workflowbench.documents import read_document
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.failures import ProviderError
from workflowbench.llm.messages import Reply, Request
from workflowbench.llm.prices import Price
from workflowbench.llm.provider import Provider
from workflowbench.llm.settings import EndpointSettings
from workflowbench.storage import folder_digest

if TYPE_CHECKING:
    from workflowbench.llm.providers.generation import Batch

_Job = tuple[Request, Future[Reply]]


class HuggingFaceProvider(Provider):
    """Requests join the running batch between tokens, and leave it as they finish."""

    argument = "REPO_OR_FOLDER"
    in_process = True

    def __init__(self, settings: EndpointSettings) -> None:
        super().__init__(settings)
        self._identity: object = None
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None

    @classmethod
    def with_defaults(cls, settings: EndpointSettings) -> EndpointSettings:
        return settings.model_copy(update={"price": settings.price or Price(input=0, output=0)})

    def weights_digest(self) -> str:
        folders = filter(Path.is_dir, map(Path, _sources(self.settings.model_name)))
        return "+".join(folder_digest(folder, "*")[:32] for folder in folders)

    def identity(self) -> object:
        if self._identity is None:
            name = self.settings.model_name
            revisions = [_revision(source) for source in _sources(name)]
            self._identity = [name, self.settings.dtype, self.weights_digest(), revisions]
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
        self._identity = None  # the next call loads the weights afresh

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
        from workflowbench.llm.providers.generation import Batch, load_network

        return Batch(*load_network(self.settings))


def _as_failure(error: Exception) -> ProviderError:
    if isinstance(error, ProviderError):
        return error
    return ProviderError(f"{type(error).__name__}: {' '.join(str(error).split()):.300}")


def _sources(name: str) -> list[str]:
    """The folder or repository and, if that is an adapter, its base."""
    config = _downloaded(name, "adapter_config.json") or Path(name, "adapter_config.json")
    with suppress(WorkflowBenchError, KeyError):  # no adapter, or one that loading will refuse
        return [name, str(read_document(config)["base_model_name_or_path"])]
    return [name]


def _revision(name: str) -> str | None:
    """The commit of a repository's downloaded copy."""
    config = _downloaded(name, "config.json") or _downloaded(name, "adapter_config.json")
    return config.parent.name if config else None


def _downloaded(name: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # not a repository's name
        if not Path(name).is_dir() and isinstance(path := try_to_load_from_cache(name, file), str):
            return Path(path)
    return None
