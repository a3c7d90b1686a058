"""Cutting an agent's episodes into shards, and playing them in one process or in many."""

import functools
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from typing import Any

from workflowbench.agents.registry import ResolvedAgent, resolve_agent
from workflowbench.cores import usable_cores
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.plans import RunPlans
from workflowbench.evaluation.run.schedule import Schedule, revealing
from workflowbench.evaluation.run.store import EpisodeStore
from workflowbench.evaluation.suite import Suite
from workflowbench.runs.cluster import map_on_ray
from workflowbench.runs.lines import as_lines
from workflowbench.workflows.flaw_registry import OwnFlaw, registered_among

_MOST_UNASKED = 4  # each worker takes about half a gigabyte


@dataclass(frozen=True)
class Shard:
    """Rows of one round of the schedule, for one agent. Those `stored` are on disk already."""

    agent: str
    rows: Sequence[int]
    stored: frozenset[int] = frozenset()


@dataclass(frozen=True)
class ShardResult:
    """Lines of episodes.jsonl, and for each the failure that left it unscored, if any."""

    agent: str
    lines: str
    errors: list[str | None]


def shards_left(
    schedule: Schedule[Any], agent: ResolvedAgent, store: EpisodeStore
) -> Iterator[Shard]:
    """Yield the shards that hold an episode of this agent that the store lacks."""
    scored = store.scored[agent.name]
    ids = [episode.id for episode in schedule.episodes] if scored else []
    store.check(agent.name, ids, in_order=agent.fresh is None)
    for group in schedule.rounds if agent.fresh is None else _passes(schedule):
        for first in range(0, len(group), schedule.shard_size):
            rows = group[first : first + schedule.shard_size]
            if not scored:
                yield Shard(agent.name, rows)
            elif left := store.left(rows, lambda row: (agent.name, ids[row])):
                # A shard that was only cut short is played whole, to end as it would have.
                rows = left if any(ids[row] in scored for row in left) else rows
                yield Shard(agent.name, rows, frozenset(rows).difference(left))


def _passes(schedule: Schedule[Any]) -> Sequence[Sequence[int]]:
    """Group the rows that one instance of a user's agent may play: no task comes twice."""
    places = {condition: place for place, condition in enumerate(schedule.conditions)}
    passes: dict[tuple[int, ...], list[int]] = {}
    for number, rows in enumerate(schedule.rounds):
        for row in rows:
            episode = schedule.episodes[row]
            key = revealing(episode.condition), number, places[episode.condition], episode.trial
            passes.setdefault(key, []).append(row)
    return [passes[key] for key in sorted(passes)]


def play_shards(
    schedule: Schedule[Any],
    agents: Mapping[str, ResolvedAgent],
    shards: Sequence[Shard],
    workers: int | None,
    ray: str | None,
) -> Generator[ShardResult, None, None]:
    """Yield each shard's result in order, with only a few waiting in memory."""
    if any(agents[shard.agent].spec is None for shard in shards):
        workers = ray = None  # an agent that was given as an object plays only in this process
    if workers == 0:
        workers = None if ray else workers_worth_starting(schedule, agents, shards)
    remote = [RemoteShard.of(schedule, agents[shard.agent], shard) for shard in shards]
    if ray is not None and shards:
        yield from map_on_ray(play_remotely, remote, ray, workers)
    elif workers is not None and workers > 1 and len(shards) > 1:
        yield from _in_processes(remote, workers)
    else:
        yield from (_play(schedule, agents[shard.agent], shard) for shard in shards)


def workers_worth_starting(
    schedule: Schedule[Any], agents: Mapping[str, ResolvedAgent], shards: Sequence[Shard]
) -> int:
    """A user's own agent or flaw may not expect a second process, so it is given one alone."""
    is_builtin = all(agents[shard.agent].spec in schedule.builtin_agents for shard in shards)
    if not is_builtin or registered_among(schedule.suite.conditions):
        return 1
    worth = sum(len(shard.rows) for shard in shards) // schedule.episodes_worth_a_worker
    return max(1, min(usable_cores(), _MOST_UNASKED, worth))


def _play(schedule: Schedule[Any], agent: ResolvedAgent, shard: Shard) -> ShardResult:
    try:
        episodes = schedule.play(agent, shard.rows)
    except WorkflowBenchError as error:
        raise WorkflowBenchError(f"{agent.name}: {error}") from error
    new = [e for row, e in zip(shard.rows, episodes, strict=False) if row not in shard.stored]
    return ShardResult(agent.name, as_lines(e.as_row() for e in new), [e.error for e in new])


@dataclass(frozen=True)
class RemoteShard:
    """A shard, with what a worker needs to rebuild its schedule and agent, and to check both."""

    shard: Shard
    suite: Suite
    seed: int
    suite_hash: str
    flaws: tuple[OwnFlaw, ...]  # they register themselves on arrival
    spec: str
    code: tuple[str, dict[str, str]]  # the agent's fingerprint and sources
    plans: str  # the text of plans.jsonl

    @classmethod
    def of(cls, schedule: Schedule[Any], agent: ResolvedAgent, shard: Shard) -> "RemoteShard":
        suite, code = schedule.suite, (agent.fingerprint, agent.sources)
        flaws, digest = registered_among(suite.conditions), schedule.suite_hash
        spec, plans = str(agent.spec), schedule.plans.lines
        return cls(shard, suite, schedule.seed, digest, flaws, spec, code, plans)


def play_remotely(remote: RemoteShard) -> ShardResult:
    """Play a shard in a worker, which needs nothing else from the process that cut it."""
    suite = remote.suite
    schedule = _workers_schedule(type(suite), suite.model_dump_json(), remote.seed, remote.plans)
    if schedule.suite_hash != remote.suite_hash:
        raise WorkflowBenchError(
            "a worker built other tasks or plans from this suite: its files or its version of "
            "WorkflowBench differ, or a flaw is not repeatable (try check_flaw)"
        )
    agent = _workers_agent(remote.spec, schedule)
    if (agent.fingerprint, agent.sources) != remote.code:
        raise WorkflowBenchError(f"a worker's copy of {remote.spec} differs from this process's")
    return _play(schedule, replace(agent, name=remote.shard.agent), remote.shard)


@functools.lru_cache(maxsize=1)
def _workers_schedule(kind: type[Suite], suite: str, seed: int, plans: str) -> Schedule[Any]:
    _workers_agent.cache_clear()
    schedule = kind.model_validate_json(suite).schedule(seed)
    schedule.use_plans(RunPlans(plans))
    return schedule


@functools.cache
def _workers_agent(spec: str, schedule: Schedule[Any]) -> ResolvedAgent:
    return resolve_agent(spec, scripted=schedule.scripted_agents)


def _in_processes(
    shards: Sequence[RemoteShard], workers: int
) -> Generator[ShardResult, None, None]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    waiting: deque[Future[ShardResult]] = deque()
    try:
        for shard in shards:
            waiting.append(pool.submit(play_remotely, shard))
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
