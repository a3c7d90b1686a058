"""The episodes that a text agent has to play, and writing each into a benchmark folder."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from workflowbench.agents.text import BASELINE, COT, STRATEGIES, Play
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.evaluation.run.episode import LONGEST_QUOTE, Episode
from workflowbench.evaluation.run.schedule import PlannedEpisode, Schedule, revealing
from workflowbench.evaluation.run.store import EpisodeStore, Transcript
from workflowbench.llm import Usage
from workflowbench.llm.privacy import Masker
from workflowbench.runs.manifest import Manifest
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.text.calls import MAX_REPLY_CHARACTERS
from workflowbench.simulator.text.prompts import Protocol
from workflowbench.simulator.text.turn import Turn
from workflowbench.workflows.flaw_registry import NO_PLAN

_LAST_JOBS = 96


@dataclass(frozen=True, slots=True)
class TextJob:
    """One row of a schedule, for one text agent and strategy."""

    agent: str  # the name in the results, strategy included
    strategy: str
    schedule: Schedule[Any]
    row: int

    @property
    def episode(self) -> PlannedEpisode:
        return self.schedule.episodes[self.row]

    @property
    def key(self) -> tuple[str, str]:
        return self.agent, self.episode.id

    @contextlib.contextmanager
    def begin(self, protocol: Protocol) -> Iterator[Play]:
        """Start the episode. Leaving the context releases whatever it holds."""
        with self.schedule.open_dialogue(self.row, protocol, self.strategy == COT) as dialogue:
            yield Play(dialogue, sample=key_of((key_of(self.schedule.seed), self.episode.trial)))


def check_strategies(strategies: Sequence[str]) -> None:
    for strategy in strategies or [""]:
        check_choice("strategy", strategy, STRATEGIES)
        if strategies.count(strategy) > 1:
            raise WorkflowBenchError(f"the strategy {strategy} is named twice")


def add_text_agents(
    manifest: Manifest, identities: dict[str, Any], strategies: Sequence[str], episodes: int
) -> None:
    manifest.config |= {"text_agents": identities, "strategies": sorted(strategies)}
    details = manifest.benchmark_details
    details["planned_episodes"] += episodes
    for name in identities:
        for strategy in strategies:
            if (agent := f"{name}+{strategy}") in details["agents"]:
                raise WorkflowBenchError(f"the agent {agent} is named twice")
            details["agents"][agent] = {"strategy": strategy}


def jobs_for(name: str, strategies: Sequence[str], schedule: Schedule[Any]) -> list[TextJob]:
    """Return an agent's jobs, with the tasks shuffled so that a run cut short is a fair sample.

    The last few go longest first, or the run would end by waiting for one long episode.
    """
    jobs = []
    for strategy in strategies:
        own = schedule
        if strategy == BASELINE:  # it plays with no plan, even if the suite does not list that
            own = own.suite.model_copy(update={"conditions": [NO_PLAN]}).schedule(own.seed)
        jobs += [TextJob(f"{name}+{strategy}", strategy, own, row) for row in range(len(own))]
    tasks = sorted({job.episode.task for job in jobs})
    places = dict(zip(tasks, Random(0).sample(range(len(tasks)), len(tasks)), strict=True))
    jobs.sort(key=lambda job: (places[job.episode.task], revealing(job.episode.condition)))
    cut = len(jobs) - min(_LAST_JOBS, len(jobs) // 3)
    return jobs[:cut] + sorted(jobs[cut:], key=lambda job: -job.episode.budget)


def jobs_left(jobs: Sequence[TextJob], store: EpisodeStore) -> list[TextJob]:
    """Return the jobs that the store lacks, in the order to play them."""
    for agent in dict.fromkeys(job.agent for job in jobs):
        store.check(agent, [job.episode.id for job in jobs if job.agent == agent])
    return store.left(jobs, lambda job: job.key)


def outcome_of(
    job: TextJob,
    play: Play,
    mask: Masker,
    error: str | None = None,
    crash: str | None = None,
) -> tuple[Episode, Transcript]:
    """Return the episode and its transcript. An `error` leaves it unscored; a `crash` loses it."""

    def quoted(text: str | None) -> str | None:
        return None if text is None else mask(text)[:LONGEST_QUOTE]

    dialogue = play.dialogue
    episode = job.schedule.describe(job.agent, job.row, dialogue)
    trace = job.schedule.trace_of(job.row, dialogue)
    used = [*(reply.usage for reply in play.replies), *play.reported]
    usage = sum(used, Usage())
    metered = used and not usage.unmetered_calls
    episode = dataclasses.replace(
        episode,
        interface="text",
        success=episode.success if error is None else None,
        error=quoted(error or episode.error),
        crash=quoted(crash),
        differences=episode.differences and mask(episode.differences),
        trace=trace and trace.rewritten(mask),
        searches=dialogue.searches,
        unreadable=dialogue.unreadable,
        unreadable_reply=quoted(dialogue.first_unreadable),
        cut_off=sum(reply.cut_off for reply in play.replies) if play.replies else None,
        dropped_turns=play.dropped_turns if play.replies else None,
        input_tokens=usage.input_tokens if metered else None,
        output_tokens=usage.output_tokens if metered else None,
        cost=usage.cost if used else None,
    )
    turns = [Turn(turn.speaker, mask(turn.text)[:MAX_REPLY_CHARACTERS]) for turn in dialogue.turns]
    return episode, Transcript(*job.key, turns, [reply.endpoint for reply in play.replies])
