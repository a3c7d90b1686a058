"""The unit of work of a benchmark, and the processes that do it."""

import contextlib
import functools
import hashlib
import inspect
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass

from workflowbench import __version__
from workflowbench.agents.registry import BUILTIN_AGENTS, Entrant, load_entrant
from workflowbench.cores import usable_cores
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.play import describe, play
from workflowbench.evaluation.schedule import Schedule, schedule_of
from workflowbench.evaluation.suite import Suite
from workflowbench.runs.cluster import map_on_ray
from workflowbench.runs.lines import as_lines
from workflowbench.workflows.flaw_registry import OwnFlaw

_EPISODES_WORTH_A_WORKER = 75_000
_MOST_UNASKED = 4  # each worker takes about half a gigabyte


@dataclass(frozen=True)
class Job:
    """What a worker needs to rebuild the schedule, and to know that it got the same one."""

    suite: str  # as JSON
    seed: int
    suite_hash: str
    flaws: tuple[OwnFlaw, ...]  # they register themselves on arrival


@dataclass(frozen=True)
class Share:
    """Episodes `first` to `stop` of one agent in one round; the first `done` are on disk."""

    job: Job
    spec: str
    name: str
    fingerprint: str
    round: int
    first: int
    stop: int
    done: int


def play_share(share: Share) -> str:
    """The share's lines of episodes.jsonl. It needs nothing from the process that cut it."""
    schedule = cached_schedule(share.job.suite, share.job.seed)
    if schedule.suite_hash != share.job.suite_hash:
        raise WorkflowBenchError(
            "a worker built other tasks or plans from this suite: its files or its version of "
            "WorkflowBench differ, or a flaw is not repeatable (try check_flaw)"
        )
    if fingerprint_of(share.spec) != share.fingerprint:
        raise WorkflowBenchError(f"a worker's copy of {share.spec} differs from this process's")
    own = schedule.rounds[share.round]
    try:
        agent = cached_entrant(share.spec).agent
        played = play(agent, own.bank, own.tickets[share.first : share.stop])
    except WorkflowBenchError as error:
        raise WorkflowBenchError(f"{share.name}: {error}") from error
    episodes = map(own.label, describe(share.name, own.bank, played)[share.done :])
    return as_lines(map(vars, episodes))


def play_shares(
    shares: Sequence[Share], workers: int | None, ray: str | None
) -> Generator[str, None, None]:
    """Results in order, with only a few waiting in memory."""
    if workers == 0:
        workers = None if ray else workers_worth_starting(shares)
    if ray is not None and shares:
        yield from map_on_ray(play_share, shares, ray, workers)
    elif workers is not None and workers > 1 and len(shares) > 1:
        yield from _in_processes(shares, workers)
    else:
        yield from map(play_share, shares)


def workers_worth_starting(shares: Sequence[Share]) -> int:
    """A user's own agent or flaw may not expect a second process, so it is given one alone."""
    if any(share.spec not in BUILTIN_AGENTS or share.job.flaws for share in shares):
        return 1
    episodes = sum(share.stop - share.first for share in shares)
    return max(1, min(usable_cores(), _MOST_UNASKED, episodes // _EPISODES_WORTH_A_WORKER))


@functools.lru_cache(maxsize=1)
def cached_schedule(suite: str, seed: int) -> Schedule:
    return schedule_of(Suite.model_validate_json(suite), seed)


@functools.cache
def cached_entrant(spec: str) -> Entrant:
    return load_entrant(spec)


@functools.cache
def fingerprint_of(spec: str) -> str:
    """Of its weights or its source, so that an edited agent never inherits old episodes."""
    entrant, (module, is_plugin, _) = cached_entrant(spec), spec.partition(":")
    if entrant.fingerprint:
        return entrant.fingerprint
    with contextlib.suppress(KeyError, TypeError, OSError):
        if is_plugin:
            # The rest of a script, such as its plotting, may change between runs.
            own = module == "__main__"
            code = type(entrant.agent) if own else sys.modules[module.removesuffix(".py")]
            return hashlib.sha256(inspect.getsource(code).encode()).hexdigest()[:16]
    return __version__


def forget() -> None:
    """Between two runs in one process, an agent's files or a flaw may have changed."""
    for cache in (cached_schedule, cached_entrant, fingerprint_of):
        cache.cache_clear()


def _in_processes(shares: Sequence[Share], workers: int) -> Generator[str, None, None]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    waiting: deque[Future[str]] = deque()
    try:
        for share in shares:
            waiting.append(pool.submit(play_share, share))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenProcessPool as error:
        raise WorkflowBenchError(
            "a worker process died; what was finished is kept. In a script, start the run under "
            '`if __name__ == "__main__":`'
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    os.environ.setdefault("OMP_NUM_THREADS", "1")
