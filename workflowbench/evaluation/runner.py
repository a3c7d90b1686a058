"""Running a suite into a benchmark folder: in fixed shares, streamed, and resumable."""

import functools
import json
import multiprocessing
import os
import signal
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from workflowbench.agents.registry import Entrant, load_entrant
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.episode import EPISODES_FILE
from workflowbench.evaluation.play import describe, play
from workflowbench.evaluation.suite import Suite, tickets_for
from workflowbench.runs.folder import open_run
from workflowbench.runs.lines import append_text, read_lines
from workflowbench.runs.manifest import Manifest
from workflowbench.simulator.bank import Bank
from workflowbench.simulator.layout import Array

# Always cut at the same places, so that even a network's rounding does not depend on the workers.
_SHARE = 1024

Progress = Callable[[int, int], None]  # episodes done, and in all


@dataclass(frozen=True)
class Share:
    """Episodes `first` to `stop` of one agent, of which the first `done` are already written."""

    suite: str  # as JSON
    seed: int
    spec: str
    name: str
    first: int
    stop: int
    done: int


def run_suite(
    suite: Suite,
    agents: Sequence[str],
    out: Path,
    *,
    seed: int = 0,
    workers: int = 1,
    progress: Progress = lambda done, total: None,
) -> None:
    """Play every episode that `out` does not hold yet."""
    _entrant.cache_clear()
    _episodes.cache_clear()
    entrants = _named(agents)
    written = suite.model_dump_json()
    bank, tickets = _episodes(written, seed)
    total = len(tickets) * len(entrants)
    with open_run(out, _manifest(suite, entrants, seed, bank, total), resume=True):
        path = out / EPISODES_FILE
        done = Counter(row.get("agent") for row in read_lines(path)) if path.exists() else Counter()
        shares = [
            Share(written, seed, spec, name, first, stop, max(0, done[name] - first))
            for name, spec in entrants.items()
            for first in range(0, len(tickets), _SHARE)
            if (stop := min(first + _SHARE, len(tickets))) > done[name]
        ]
        finished = done.total()
        progress(finished, total)
        for lines in _mapped(shares, workers):
            append_text(path, lines)
            finished += lines.count("\n")
            progress(finished, total)


def play_share(share: Share) -> str:
    """The share's lines of episodes.jsonl. It needs nothing from the process that cut it."""
    bank, tickets = _episodes(share.suite, share.seed)
    try:
        played = play(_entrant(share.spec).agent, bank, tickets[share.first : share.stop])
    except WorkflowBenchError as error:
        raise WorkflowBenchError(f"{share.name}: {error}") from error
    episodes = describe(share.name, bank, played)[share.done :]
    encode = json.JSONEncoder(separators=(",", ":")).encode
    return "".join(f"{encode(vars(episode))}\n" for episode in episodes)


@functools.lru_cache(maxsize=2)
def _episodes(suite: str, seed: int) -> tuple[Bank, Array]:
    parsed = Suite.model_validate_json(suite)
    bank = parsed.bank()
    if not bank.applies().any():
        raise WorkflowBenchError(f"no condition of the suite {parsed.name} applies to its tasks")
    return bank, tickets_for(bank, parsed.trials, seed)


@functools.cache
def _entrant(spec: str) -> Entrant:
    return load_entrant(spec)


def _named(specs: Sequence[str]) -> dict[str, str]:
    """Each agent's spec by its name; where two have one name, their specs serve as names."""
    for spec, count in Counter(specs).items():
        if count > 1:
            raise WorkflowBenchError(f"the agent {spec} is named twice")
    names = [_entrant(spec).name for spec in specs]
    return {
        name if names.count(name) == 1 else spec: spec
        for name, spec in zip(names, specs, strict=True)
    }


def _manifest(suite: Suite, specs: dict[str, str], seed: int, bank: Bank, total: int) -> Manifest:
    entrants = {name: _entrant(spec) for name, spec in specs.items()}
    unfit = (~bank.applies()).sum(axis=0).tolist()
    return Manifest(
        kind="benchmark",
        config={
            "suite": suite.model_dump(mode="json"),
            "agents": list(specs.values()),
            "seed": seed,
            "weights": {name: e.fingerprint for name, e in entrants.items() if e.fingerprint},
        },
        suite_hash=f"{bank.digest()[:32]}x{suite.trials}",
        details={
            "planned_episodes": total,
            "not_applicable": {str(c): n for c, n in zip(bank.conditions, unfit, strict=True) if n},
            "agents": {name: {"family": e.family, "seed": e.seed} for name, e in entrants.items()},
        },
    )


def _mapped(shares: Sequence[Share], workers: int) -> Iterator[str]:
    """Results in order, with only a few waiting in memory."""
    if workers == 1 or len(shares) < 2:
        yield from map(play_share, shares)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    waiting: deque[Future[str]] = deque()
    try:
        for share in shares:
            waiting.append(pool.submit(play_share, share))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    os.environ.setdefault("OMP_NUM_THREADS", "1")
