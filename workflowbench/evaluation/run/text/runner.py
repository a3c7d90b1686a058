"""Benchmarking text agents: many episodes at once, each written down as it ends."""

import asyncio
import contextlib
import logging
import math
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workflowbench.agents.failures import Crash
from workflowbench.agents.language import LanguageAgent
from workflowbench.agents.own_loop import OwnLoopAgent
from workflowbench.agents.registry import ModelOptions, ResolvedAgent
from workflowbench.agents.text import OPTIMAL, Play, TextAgent, run_on
from workflowbench.command_lines import command_line
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.schedule import Schedule
from workflowbench.evaluation.run.store import EpisodeStore
from workflowbench.evaluation.run.text.estimate import Estimate, estimate
from workflowbench.evaluation.run.text.jobs import (
    TextJob,
    add_text_agents,
    check_strategies,
    jobs_for,
    jobs_left,
    outcome_of,
)
from workflowbench.llm import Model, SpendingCap, SpendingCapReached
from workflowbench.llm.ledger import Ledger, spent_in
from workflowbench.llm.loading import is_model_spec, masker_for, models_in
from workflowbench.llm.meter import Meter
from workflowbench.llm.privacy import Masker
from workflowbench.llm.settings import checked_system_prompt
from workflowbench.runs.manifest import Manifest

# One outage takes down every episode in flight. This many more in a row show that it lasts.
FURTHER_ERRORS = 8
CONCURRENCY = 32

# Sampling is kept too, in each model's identity.
_KEPT = ("models", "concurrency", "max_cost", "share_replies", "system_prompt")

_log = logging.getLogger(__name__)


class RunStopped(WorkflowBenchError):
    """A run stopped early, at its spending cap or in a provider outage.

    Finished episodes are saved. Run again with the same output folder to resume.
    """


@dataclass(frozen=True)
class TextOptions:
    """Options for language models and other text agents, for `run_suite(..., text=...)`.

    A resumed run keeps its stored value for each option that is None.

    Attributes:
        strategies: Prompting strategies: "baseline" (no plan), "optimal" (with the plan) and "cot"
            (with the plan, and asked to reason).
        models: The path of a models file.
        concurrency: How many episodes run at once; 32 by default.
        max_cost: The spending cap in US dollars, over all models and resumptions. Infinity removes
            a resumed run's cap.
        max_tokens: The token limit for a reply, including reasoning.
        temperature: The sampling temperature.
        share_replies: Whether to use the reply cache that is shared between runs.
        system_prompt: The system prompt, as a string or the `Path` of a file.
    """

    strategies: Sequence[str] = (OPTIMAL,)
    models: Path | None = None
    concurrency: int | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    share_replies: bool | None = None
    system_prompt: str | Path | None = None

    def __post_init__(self) -> None:
        given = self.strategies
        object.__setattr__(self, "strategies", (given,) if isinstance(given, str) else (*given,))
        object.__setattr__(self, "models", self.models and Path(self.models))
        if self.system_prompt is not None:
            object.__setattr__(self, "system_prompt", checked_system_prompt(self.system_prompt))
        check_strategies(self.strategies)
        if self.concurrency is not None and self.concurrency < 1:
            raise WorkflowBenchError(f"concurrency must be at least 1, got {self.concurrency}")

    def resuming(self, stored: Manifest | None) -> "TextOptions":
        """Return a copy in which each None is filled in from the `stored` run's manifest."""
        kept = stored.benchmark_details.get("text_options", {}) if stored else {}
        unset: dict[str, Any] = {k: kept.get(k) for k in _KEPT if getattr(self, k) is None}
        return replace(self, **unset)


def model_options(options: TextOptions) -> ModelOptions:
    """Return how a run's models are loaded. `TextRun` puts them under its cap."""
    sampling = {"max_tokens": options.max_tokens, "temperature": options.temperature}
    return ModelOptions(
        options.models, sampling=sampling, share_replies=bool(options.share_replies)
    )


def _cap_for(options: TextOptions, stored: Manifest | None) -> SpendingCap | None:
    """The cap counts what the stored run has spent."""
    if options.max_cost is None or options.max_cost == math.inf:
        return None
    return SpendingCap(options.max_cost, spent_in(stored) if stored else 0.0)


class TextRun:
    """The text agents' part of a benchmark: `add_to` its manifest, `probe`, then `play`.

    It passes over the other `agents`. `stored` is the manifest of the run that is being resumed.
    The models among the `planners` are probed, capped and paid for with the agents' own.
    """

    def __init__(
        self,
        schedule: Schedule[Any],
        agents: Mapping[str, ResolvedAgent],
        options: TextOptions,
        models: ModelOptions,
        stored: Manifest | None,
        planners: Mapping[str, Model | None] | None = None,
    ) -> None:
        self._options, self._cap = options, _cap_for(options, stored)
        self.concurrency = options.concurrency or CONCURRENCY
        self._planners = planners or {}
        self._ledger: Ledger | None = None
        self._spent_before = self._cap.spent if self._cap else 0.0
        self._agents = {n: a.agent for n, a in agents.items() if isinstance(a.agent, TextAgent)}
        if not self._agents and options.strategies != (OPTIMAL,):
            raise WorkflowBenchError("strategies are for text agents, and none is named")
        identities = stored.config.get("text_agents", {}) if stored else {}
        file = models_in(options.models)
        self._models, self._meters = {}, {}
        for name, agent in self._agents.items():
            if isinstance(agent, OwnLoopAgent):
                self._meters[name] = agent.meter = Meter(file, self._cap)
            if isinstance(agent, LanguageAgent):
                self._models[name] = agent.model
                if self._cap is not None:
                    if not is_model_spec(agents[name].spec or "", options.models):
                        raise WorkflowBenchError(
                            f"{name} is a Model of your own, so the run's spending cap does not "
                            "apply to it; give load_model a cap"
                        )
                    agent.model.set_cap(self._cap)
                if options.system_prompt is not None:
                    agent.model.set_system_prompt(str(options.system_prompt))
                if name in identities:
                    agent.resume(identities[name])
        is_sampled = any(value is not None for value in models.sampling.values())
        if is_sampled and not self._models and not self._planners:
            raise WorkflowBenchError(
                "--max-tokens and --temperature are for language models, and none is named"
            )
        if not self._models and options.system_prompt is not None:
            raise WorkflowBenchError("--system-prompt is for language models, and none is named")
        for name, planner in self._planners.items():
            if planner is None:
                self._meters[name] = Meter()  # so that the ledger keeps what it was paid
            else:
                planner.set_cap(self._cap)
                self._models[name] = planner
        self._jobs = {name: jobs_for(name, options.strategies, schedule) for name in self._agents}
        self._mask = masker_for(file)
        self.planned = sum(map(len, self._jobs.values()))

    def add_to(self, manifest: Manifest) -> None:
        if self._agents:
            identities = {name: self._mask(a.identity()) for name, a in self._agents.items()}
            add_text_agents(manifest, identities, self._options.strategies, self.planned)
        if self._agents or self._planners:
            kept = {name: getattr(self._options, name) for name in _KEPT}
            manifest.benchmark_details["text_options"] = kept | {
                "models": self._options.models and str(self._options.models.resolve()),
                "max_cost": self._cap and self._cap.limit,
                "system_prompt": self._mask(self._options.system_prompt),
            }
            manifest.benchmark_details["sources"] |= {
                name: agent.sources
                for name, agent in self._agents.items()
                if isinstance(agent, OwnLoopAgent)
            }

    def estimates(self, out: Path) -> list[Estimate]:
        """Estimate the episodes that `out` lacks. No model is called."""
        return [estimate(name, self._agents[name], jobs) for name, jobs in self._left(out).items()]

    def probe(self, out: Path) -> None:
        """Check each model that has episodes or plans left, before anything is written."""
        left = {*self._left(out), *self._planners}
        try:
            for name in filter(left.__contains__, self._models):
                self._probe(name)
        except BaseException:
            self.close_models()
            raise

    def _probe(self, name: str) -> None:
        model = self._models[name]
        with contextlib.suppress(SpendingCapReached):
            for fault in model.probe():
                _log.warning("An endpoint of %s is not answering: %s", name, fault)
        most = sum(endpoint.concurrency for endpoint in model.settings.endpoints)
        if most < self.concurrency > CONCURRENCY:
            _log.warning("%s takes %d calls at once; a models file can allow more.", name, most)

    def ledger(self, out: Path, manifest: Manifest) -> Ledger:
        """Return the run's one ledger, once its folder is open."""
        if self._ledger is None:
            self._ledger = Ledger(out, manifest, self._models, meters=self._meters)
            if self._cap is not None:  # another process may have played here since we looked
                self._cap.spent += self._ledger.spent_before - self._spent_before
        return self._ledger

    def play(self, out: Path, manifest: Manifest, progress: Callable[[int], None]) -> int:
        """Play what `out` lacks, and return how many episodes that was.

        `progress` is told how many of `planned` are done.
        """
        if not self._agents:
            return 0
        left = self._left(out)
        done = self.planned - sum(map(len, left.values()))
        ledger = self.ledger(out, manifest)
        manifest.benchmark_details.pop("stopped", None)

        def count_one() -> None:
            nonlocal done
            done += 1
            progress(done)

        if left:
            progress(done)
        store = EpisodeStore(out)
        players = {name: _Player(self._agents[name], store, self._mask, count_one) for name in left}
        try:
            for name, player in players.items():
                _run(player.play(left[name], self.concurrency, ledger))
                if name in self._models:
                    self._models[name].close()
        finally:
            self.close_models()
            ledger.save()
        again = how_to_resume(out)
        if reasons := [f"{name} stopped: {p.stopped}" for name, p in players.items() if p.stopped]:
            manifest.status = "stopped"
            manifest.benchmark_details["stopped"] = why = self._mask("; ".join(reasons))
            if any(player.met_cap for player in players.values()):
                again += " and a higher --max-cost"
            elif any(meter.fault for meter in self._meters.values()):
                again += " and --max-cost inf, or have the agent report its cost"
            raise RunStopped(f"{why}. To go on, {again}")
        if errors := sum(player.errors for player in players.values()):
            warn_of_unscored(errors, out)
        return sum(map(len, left.values()))

    def _left(self, out: Path) -> dict[str, list[TextJob]]:
        store = EpisodeStore(out)
        return {name: left for name, jobs in self._jobs.items() if (left := jobs_left(jobs, store))}

    def close_models(self) -> None:
        for model in self._models.values():
            model.close()


def how_to_resume(out: Path) -> str:
    return f"run the same command with --out {command_line(out)}"


def warn_of_unscored(count: int, out: Path) -> None:
    again = how_to_resume(out)
    _log.warning("Episodes that could not be run: %d. To try them again, %s", count, again)


class _Player:
    """One agent playing its jobs. `stopped` says why it gave up on them."""

    def __init__(
        self, agent: TextAgent, store: EpisodeStore, mask: Masker, count_one: Callable[[], None]
    ) -> None:
        self.stopped: str | None = None
        self.met_cap = False
        self.errors = 0
        self._agent, self._store, self._mask, self._count_one = agent, store, mask, count_one
        self._errors_in_a_row = 0
        self._meter = agent.meter if isinstance(agent, OwnLoopAgent) else Meter()

    async def play(self, jobs: Sequence[TextJob], concurrency: int, ledger: Ledger) -> None:
        patience = min(len(jobs), concurrency + FURTHER_ERRORS)
        waiting = iter(jobs)

        async def work() -> None:
            while not self.stopped and (job := next(waiting, None)):
                error = await self._play_within_cap(job)
                if error and self._errors_in_a_row >= patience:
                    self.stopped = f"no episode of the last {patience} could be run: {error}"
                await asyncio.sleep(0)  # an agent that never waits must not shut out Ctrl-C

        saving = asyncio.create_task(ledger.keep_saving())
        try:
            await asyncio.gather(*(work() for _ in range(min(concurrency, len(jobs)))))
        finally:
            saving.cancel()

    async def _play_within_cap(self, job: TextJob) -> str | None:
        error = None
        try:
            async with self._meter.episode():
                if not self.stopped:  # while it waited for room under the cap
                    async with self._begin(job) as play:
                        error = await self._play(job, play)
                    if not error:
                        self._meter.end_episode(play.reported)
        except SpendingCapReached as reached:
            self.stopped, self.met_cap = str(reached), True
        if self._meter.fault:
            self.stopped, self.met_cap = self._meter.fault, False
        return error

    @contextlib.asynccontextmanager
    async def _begin(self, job: TextJob) -> AsyncIterator[Play]:
        """An episode that waits on a real tool must not run down the others' time limits."""
        thread = ThreadPoolExecutor(1) if job.schedule.blocks else None
        with contextlib.ExitStack() as stack:
            if thread:
                stack.callback(thread.shutdown, wait=False, cancel_futures=True)
            play = await run_on(thread, stack.enter_context, job.begin(self._agent.protocol))
            play.thread = thread
            yield play

    async def _play(self, job: TextJob, play: Play) -> str | None:
        error = crash = None
        try:
            await self._agent.play(play)
            await run_on(play.thread, play.dialogue.hand_in)
        except SpendingCapReached:
            raise
        except Crash as failure:
            crash = str(failure)
            self._errors_in_a_row = 0
        except WorkflowBenchError as failure:
            error = str(failure)
            self.errors += 1
            self._errors_in_a_row += 1
        else:
            self._errors_in_a_row = 0
        outcome = await run_on(play.thread, outcome_of, job, play, self._mask, error, crash)
        self._store.append(*outcome)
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
