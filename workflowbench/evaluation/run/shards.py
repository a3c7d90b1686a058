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
from dataclasses import dataclass, replace

from workflowbench import __version__
from workflowbench.agents.failures import describe_error, is_provider_failure
from workflowbench.agents.registry import BUILTIN_AGENTS, ResolvedAgent, resolve_agent
from workflowbench.cores import usable_cores
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.episode import LONGEST_QUOTE, Episode
from workflowbench.evaluation.run.play import describe, play, play_guarded
from workflowbench.evaluation.run.schedule import Schedule, schedule_of
from workflowbench.evaluation.suite import Suite
from workflowbench.llm.loading import masker_for, models_in
from workflowbench.llm.messages import well_formed
from workflowbench.llm.privacy import Masker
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
    """Some `rows` of one round's tickets, for one agent. Those `stored` are on disk already.

    An agent that was given as an object has no `spec`, and plays only in this process.
    """

    job: Job
    spec: str | None
    name: str
    fingerprint: str
    sources: dict[str, str]
    round: int
    rows: Sequence[int]
    stored: frozenset[int] = frozenset()
    resolved: ResolvedAgent | None = None


@dataclass(frozen=True)
class ShareResult:
    """Lines of episodes.jsonl, and for each the provider's failure that left it unscored."""

    name: str
    lines: str
    errors: list[str | None]


def play_share(share: Share) -> ShareResult:
    """Play a share. It needs nothing from the process that cut it."""
    schedule = cached_schedule(share.job.suite, share.job.seed)
    if schedule.suite_hash != share.job.suite_hash:
        raise WorkflowBenchError(
            "a worker built other tasks or plans from this suite: its files or its version of "
            "WorkflowBench differ, or a flaw is not repeatable (try check_flaw)"
        )
    resolved = share.resolved or cached_agent(str(share.spec))
    if (fingerprint_of(share.spec), resolved.sources) != (share.fingerprint, share.sources):
        raise WorkflowBenchError(f"a worker's copy of {share.spec} differs from this process's")
    own = schedule.rounds[share.round]
    episode_keys = own.episode_keys[share.rows]
    try:
        if resolved.fresh is None:
            played = play(resolved.agent, own.packed, episode_keys)
        else:
            played = play_guarded(resolved.fresh, own.packed, episode_keys)
    except WorkflowBenchError as error:
        raise WorkflowBenchError(f"{share.name}: {error}") from error
    episodes = describe(share.name, own.packed, played)
    if played.raised:
        mask = masker_for(models_in(None))
        for place, raised in played.raised.items():
            episodes[place] = _broken_off(episodes[place], raised, mask)
    new = [
        own.label(e)
        for row, e in zip(share.rows, episodes, strict=False)
        if row not in share.stored
    ]
    return ShareResult(share.name, as_lines(e.as_row() for e in new), [e.error for e in new])


def _broken_off(episode: Episode, raised: BaseException, mask: Masker) -> Episode:
    cause = well_formed(mask(describe_error(raised))[:LONGEST_QUOTE])
    if is_provider_failure(raised):
        return replace(episode, success=None, error=f"the agent {cause}")
    return replace(episode, success=False, crash=cause)


def play_shares(
    shares: Sequence[Share], workers: int | None, ray: str | None
) -> Generator[ShareResult, None, None]:
    """Results in order, with only a few waiting in memory."""
    if any(share.spec is None for share in shares):
        workers = ray = None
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
    episodes = sum(len(share.rows) for share in shares)
    return max(1, min(usable_cores(), _MOST_UNASKED, episodes // _EPISODES_WORTH_A_WORKER))


@functools.lru_cache(maxsize=1)
def cached_schedule(suite: str, seed: int) -> Schedule:
    return schedule_of(Suite.model_validate_json(suite), seed)


@functools.cache
def cached_agent(spec: str) -> ResolvedAgent:
    return resolve_agent(spec)


@functools.cache
def fingerprint_of(spec: str | None) -> str:
    """Of its weights or its own module, so that an edited agent never inherits old episodes."""
    if spec is None:
        return __version__
    resolved, (module, is_plugin, _) = cached_agent(spec), spec.partition(":")
    if resolved.fingerprint:
        return resolved.fingerprint
    with contextlib.suppress(KeyError, TypeError, OSError):
        if is_plugin:
            # The rest of a script, such as its plotting, may change between runs.
            own = module == "__main__"
            code = type(resolved.agent) if own else sys.modules[module.removesuffix(".py")]
            return hashlib.sha256(inspect.getsource(code).encode()).hexdigest()[:16]
    return __version__


def forget() -> None:
    """Between two runs in one process, an agent's files or a flaw may have changed."""
    for cache in (cached_schedule, cached_agent, fingerprint_of):
        cache.cache_clear()


def _in_processes(shares: Sequence[Share], workers: int) -> Generator[ShareResult, None, None]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    waiting: deque[Future[ShareResult]] = deque()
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
