"""The episodes that a text agent has to play, and writing each into a benchmark folder."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from workflowbench.agents.text import BASELINE, COT, STRATEGIES, Play
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.evaluation.run.episode import EPISODES_FILE, LONGEST_QUOTE, Episode
from workflowbench.evaluation.run.play import Played, describe, episode_id
from workflowbench.evaluation.run.schedule import Round, revealing, schedule_of
from workflowbench.evaluation.run.transcripts import TRANSCRIPTS_FILE, Transcript
from workflowbench.evaluation.suite import Suite
from workflowbench.llm import Usage
from workflowbench.llm.messages import well_formed
from workflowbench.llm.privacy import Masker
from workflowbench.runs.lines import append_lines, read_records
from workflowbench.runs.manifest import Manifest
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.stepping import CONDITION, SEED_KEY, TASK, TRIAL
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.text.calls import MAX_REPLY_CHARACTERS
from workflowbench.simulator.text.dialogue import Dialogue
from workflowbench.simulator.text.prompts import Protocol
from workflowbench.simulator.text.turn import Turn
from workflowbench.workflows.flaw_registry import NO_PLAN

_LAST_JOBS = 96


@dataclass(frozen=True, slots=True)
class Job:
    agent: str  # the name in the results, strategy included
    id: str
    strategy: str
    round: Round
    episode_key: Sequence[int]

    @property
    def task(self) -> str:
        return str(self.round.packed.labels["id"][self.episode_key[TASK]])

    @property
    def condition(self) -> str:
        return self.round.packed.conditions[self.episode_key[CONDITION]].name

    @property
    def budget(self) -> int:
        return int(self.round.packed.worlds["budget"][self.episode_key[TASK]])

    def begin(self, protocol: Protocol) -> Play:
        simulation, episode_key = Simulation(self.round.packed), self.episode_key
        simulation.start(
            episode_key[TASK], episode_key[CONDITION], episode_key[TRIAL], episode_key[SEED_KEY]
        )
        dialogue = Dialogue(simulation, protocol, reason_first=self.strategy == COT)
        return Play(dialogue, sample=key_of((episode_key[SEED_KEY], episode_key[TRIAL])))


def check_strategies(strategies: Sequence[str]) -> None:
    for strategy in strategies or [""]:
        check_choice("strategy", strategy, STRATEGIES)
        if strategies.count(strategy) > 1:
            raise WorkflowBenchError(f"the strategy {strategy} is named twice")


def agent_name(name: str, strategy: str) -> str:
    return f"{name}+{strategy}"


def add_text_agents(
    manifest: Manifest, identities: dict[str, Any], strategies: Sequence[str], episodes: int
) -> None:
    manifest.config |= {"text_agents": identities, "strategies": sorted(strategies)}
    manifest.details["planned_episodes"] += episodes
    manifest.details["agents"] |= {
        agent_name(name, strategy): {"strategy": strategy}
        for name in identities
        for strategy in strategies
    }


def jobs_for(name: str, strategies: Sequence[str], suite: Suite, seed: int) -> list[Job]:
    """Task by task in a shuffled order, so that a run cut short is a fair sample, and paired.

    The last few go longest first, or the run would end by waiting for one long episode.
    """
    jobs = []
    for strategy in strategies:
        # `baseline` plays with no plan, even a suite that does not list that condition.
        changes = {"conditions": [NO_PLAN]} if strategy == BASELINE else {}
        agent = agent_name(name, strategy)
        jobs += [
            Job(
                agent,
                episode_id(each.packed, episode_key) + each.id_suffix,
                strategy,
                each,
                episode_key,
            )
            for each in schedule_of(suite.model_copy(update=changes), seed).rounds
            for episode_key in each.episode_keys.tolist()
        ]
    tasks = sorted({job.task for job in jobs})
    places = dict(zip(tasks, Random(0).sample(range(len(tasks)), len(tasks)), strict=True))
    jobs.sort(key=lambda job: (places[job.task], revealing(job.condition)))
    cut = len(jobs) - min(_LAST_JOBS, len(jobs) // 3)
    return jobs[:cut] + sorted(jobs[cut:], key=lambda job: -job.budget)


def jobs_left(jobs: Iterable[Job], out: Path) -> list[Job]:
    """Those with no score in `out`. Any that errored come last, so that they block nothing."""
    path = out / EPISODES_FILE
    episodes = read_records(path, Episode) if path.exists() else ()
    scored = {(e.agent, e.id): e.success is not None for e in episodes if e.interface == "text"}
    left = [job for job in jobs if not scored.get((job.agent, job.id))]
    return sorted(left, key=lambda job: (job.agent, job.id) in scored)


def record(
    out: Path,
    job: Job,
    play: Play,
    mask: Masker,
    error: str | None = None,
    crash: str | None = None,
) -> None:
    """Append the episode and its transcript. An `error` leaves it unscored; a `crash` loses it."""

    def quoted(text: str | None) -> str | None:
        return None if text is None else mask(text)[:LONGEST_QUOTE]

    dialogue = play.dialogue
    (episode,) = describe(job.agent, job.round.packed, Played.of(dialogue.simulation))
    usage = sum((reply.usage for reply in play.replies), Usage())
    metered = usage.calls and not usage.unmetered_calls
    episode = dataclasses.replace(
        job.round.label(episode),
        interface="text",
        success=episode.success if error is None else None,
        error=quoted(error),
        crash=quoted(crash),
        searches=dialogue.searches,
        unreadable=dialogue.unreadable,
        unreadable_reply=quoted(dialogue.first_unreadable),
        cut_off=sum(reply.cut_off for reply in play.replies) if play.replies else None,
        dropped_turns=play.dropped_turns if play.replies else None,
        input_tokens=usage.input_tokens if metered else None,
        output_tokens=usage.output_tokens if metered else None,
        cost=usage.cost if usage.calls else None,
    )
    turns = [Turn(turn.speaker, mask(turn.text)[:MAX_REPLY_CHARACTERS]) for turn in dialogue.turns]
    transcript = Transcript(job.agent, job.id, turns, [reply.endpoint for reply in play.replies])
    append_lines(out / TRANSCRIPTS_FILE, [well_formed(dataclasses.asdict(transcript))])
    append_lines(out / EPISODES_FILE, [well_formed(episode.as_row())])
