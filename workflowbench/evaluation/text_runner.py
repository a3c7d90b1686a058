"""Benchmarking text agents: many episodes at once, each written down as it ends."""

import asyncio
import contextlib
import logging
import shlex
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workflowbench.agents.language import LanguageAgent
from workflowbench.agents.text import OPTIMAL, TextAgent
from workflowbench.agents.text_registry import is_text_agent, load_text_agent
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.suite import Suite
from workflowbench.evaluation.text_estimate import Estimate, estimate
from workflowbench.evaluation.text_jobs import (
    Job,
    add_text_agents,
    check_strategies,
    jobs_for,
    jobs_left,
    record,
)
from workflowbench.evaluation.text_ledger import Ledger
from workflowbench.llm import SpendingCap, SpendingCapReached
from workflowbench.llm.loading import masker_for, models_in
from workflowbench.llm.privacy import Masker
from workflowbench.runs.folder import describe_difference
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest

# One outage takes down every episode in flight. This many more in a row show that it lasts.
FURTHER_ERRORS = 8

_log = logging.getLogger(__name__)


class RunStopped(WorkflowBenchError):
    """A run ended early, with all that it had played kept. The same command resumes it."""


@dataclass(frozen=True)
class TextOptions:
    """`models` is a models file. `max_cost` is in dollars, over all models and resumptions."""

    strategies: Sequence[str] = (OPTIMAL,)
    models: Path | None = None
    concurrency: int = 32
    max_cost: float | None = None

    def __post_init__(self) -> None:
        given = self.strategies
        object.__setattr__(self, "strategies", (given,) if isinstance(given, str) else (*given,))
        check_strategies(self.strategies)
        if self.concurrency < 1:
            raise WorkflowBenchError(f"concurrency must be at least 1, got {self.concurrency}")


class TextRun:
    """The text agents' part of a benchmark: `add_to` its manifest, `probe`, then `play`.

    It takes from `specs`, which are by name, the text agents, and leaves the rest in `others`.
    """

    def __init__(
        self, specs: Mapping[str, str], suite: Suite, seed: int, options: TextOptions
    ) -> None:
        self._options = options
        self._cap = None if options.max_cost is None else SpendingCap(options.max_cost)
        self._agents = {
            name: load_text_agent(spec, options.models, self._cap)
            for name, spec in specs.items()
            if is_text_agent(spec, options.models)
        }
        self.others = {name: spec for name, spec in specs.items() if name not in self._agents}
        if not self._agents and options.strategies != (OPTIMAL,):
            raise WorkflowBenchError("strategies are for text agents, and none is named")
        self._models = {
            name: agent.model
            for name, agent in self._agents.items()
            if isinstance(agent, LanguageAgent)
        }
        self._jobs = {
            name: jobs_for(name, options.strategies, suite, seed) for name in self._agents
        }
        self._mask = masker_for(models_in(options.models))
        self.planned = sum(map(len, self._jobs.values()))

    def add_to(self, manifest: Manifest) -> None:
        if self._agents:
            identities = {name: self._mask(a.identity()) for name, a in self._agents.items()}
            add_text_agents(manifest, identities, self._options.strategies, self.planned)

    def estimates(self, out: Path) -> list[Estimate]:
        """Of the episodes that `out` lacks. No model is called."""
        return [estimate(name, self._agents[name], jobs) for name, jobs in self._left(out).items()]

    def probe(self, out: Path, wanted: Manifest) -> None:
        """Check each model that has episodes left, before anything is written."""
        if (out / MANIFEST_FILE).exists() and describe_difference(read_manifest(out), wanted):
            return  # the folder is about to be refused
        left = self._left(out)
        try:
            for name in filter(left.__contains__, self._models):
                self._probe(name)
        except BaseException:
            self._close_models()
            raise

    def _probe(self, name: str) -> None:
        model = self._models[name]
        with contextlib.suppress(SpendingCapReached):
            for fault in model.probe():
                _log.warning("An endpoint of %s is not answering: %s", name, fault)
        most = sum(endpoint.concurrency for endpoint in model.settings.endpoints)
        if most < self._options.concurrency > TextOptions.concurrency:
            _log.warning("%s takes %d calls at once; a models file can allow more.", name, most)

    def play(self, out: Path, manifest: Manifest, progress: Callable[[int], None]) -> None:
        """Play what `out` lacks, telling `progress` how many of `planned` are done."""
        if not self._agents:
            return
        left = self._left(out)
        done = self.planned - sum(map(len, left.values()))
        ledger = Ledger(out, manifest, self._models)
        if self._cap is not None:
            self._cap.spent += ledger.spent_before
        manifest.details.pop("stopped", None)

        def count_one() -> None:
            nonlocal done
            done += 1
            progress(done)

        progress(done)
        players = {name: _Player(self._agents[name], out, self._mask, count_one) for name in left}
        try:
            for name, player in players.items():
                _run(player.play(left[name], self._options.concurrency, ledger))
                if name in self._models:
                    self._models[name].close()
        finally:
            self._close_models()
            ledger.save()
        again = f"run the same command with --out {shlex.quote(str(out))}"
        if reasons := [f"{name} stopped: {p.stopped}" for name, p in players.items() if p.stopped]:
            manifest.status = "stopped"
            manifest.details["stopped"] = why = self._mask("; ".join(reasons))
            if any(player.met_cap for player in players.values()):
                again += " and a higher --max-cost"
            raise RunStopped(f"{why}. To go on, {again}")
        if errors := sum(player.errors for player in players.values()):
            _log.warning("Episodes that could not be run: %d. To try them again, %s", errors, again)

    def _left(self, out: Path) -> dict[str, list[Job]]:
        return {name: left for name, jobs in self._jobs.items() if (left := jobs_left(jobs, out))}

    def _close_models(self) -> None:
        for model in self._models.values():
            model.close()


class _Player:
    """One agent playing its jobs. `stopped` says why it gave up on them."""

    def __init__(
        self, agent: TextAgent, out: Path, mask: Masker, count_one: Callable[[], None]
    ) -> None:
        self.stopped: str | None = None
        self.met_cap = False
        self.errors = 0
        self._agent, self._out, self._mask, self._count_one = agent, out, mask, count_one
        self._errors_in_a_row = 0

    async def play(self, jobs: Sequence[Job], concurrency: int, ledger: Ledger) -> None:
        patience = min(len(jobs), concurrency + FURTHER_ERRORS)
        waiting = iter(jobs)

        async def work() -> None:
            while not self.stopped and (job := next(waiting, None)):
                error = await self._play(job)
                if error and self._errors_in_a_row >= patience:
                    self.stopped = f"no episode of the last {patience} could be run: {error}"
                await asyncio.sleep(0)  # an agent that never waits must not shut out Ctrl-C

        saving = asyncio.create_task(ledger.keep_saving())
        try:
            await asyncio.gather(*(work() for _ in range(min(concurrency, len(jobs)))))
        finally:
            saving.cancel()

    async def _play(self, job: Job) -> str | None:
        play, error = job.begin(self._agent.protocol), None
        try:
            await self._agent.play(play)
        except SpendingCapReached as reached:
            self.stopped, self.met_cap = str(reached), True
            return None
        except WorkflowBenchError as failure:
            error = str(failure)
            self.errors += 1
            self._errors_in_a_row += 1
        else:
            play.dialogue.hand_in()
            self._errors_in_a_row = 0
        record(self._out, job, play, self._mask, error)
        self._count_one()
        return error


def _run(coroutine: Coroutine[Any, Any, None]) -> None:
    """Not on the models' own loop, which users' code and a search's first load would hold up."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # a notebook
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, coroutine).result()
    return asyncio.run(coroutine)
