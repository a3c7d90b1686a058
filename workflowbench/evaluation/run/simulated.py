"""The simulator's episodes, as the runner sees them."""

import contextlib
import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workflowbench.agents.failures import describe_error, is_provider_failure
from workflowbench.agents.registry import ResolvedAgent
from workflowbench.agents.scripted import Expert
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.causes import (
    NotingSimulation,
    add_findings,
    after_replies,
    arguments_in,
    diagnose,
    marked_steps,
)
from workflowbench.evaluation.run.episode import LONGEST_QUOTE, Episode
from workflowbench.evaluation.run.plans import RunPlans
from workflowbench.evaluation.run.play import Played, describe, play, play_guarded
from workflowbench.evaluation.run.schedule import PlannedEpisode, Schedule
from workflowbench.evaluation.run.trace import Trace, marked_draft, marked_plan
from workflowbench.evaluation.suite import Suite, episode_keys_for
from workflowbench.evaluation.sweep import Point, label_of, points_of
from workflowbench.llm.loading import masker_for, models_in
from workflowbench.llm.messages import well_formed
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.kernel.stepping import CONDITION, SEED_KEY, TASK, TRIAL
from workflowbench.simulator.tasks.packed_tasks import PackedTasks
from workflowbench.simulator.text.dialogue import Dialogue
from workflowbench.simulator.text.functions import call_for
from workflowbench.simulator.text.prompts import Protocol
from workflowbench.simulator.text.turn import Turn
from workflowbench.workflows.flaw_registry import Condition, inject_flaw, is_generated
from workflowbench.workflows.source import source_notes, without_load_note


@dataclass(frozen=True)
class Round:
    """One part of the suite at one point of its sweep. Most suites have a single round."""

    point: Point
    packed: PackedTasks
    episode_keys: Array
    not_applicable: dict[str, int]

    @cached_property
    def id_suffix(self) -> str:
        return f"@{label_of(self.point)}" if self.point else ""

    def planned(self) -> list[PlannedEpisode]:
        tasks, budgets = self.packed.labels["id"].tolist(), self.packed.worlds["budget"].tolist()
        conditions = self.packed.conditions
        return [
            PlannedEpisode(
                f"{tasks[task]}/{conditions[condition]}/{trial}{self.id_suffix}",
                tasks[task],
                conditions[condition],
                trial,
                budgets[task],
            )
            for task, condition, trial in self.episode_keys[:, [TASK, CONDITION, TRIAL]].tolist()
        ]

    def label(self, episode: Episode) -> Episode:
        paired = not is_generated(episode.condition)
        if paired and not self.point:
            return episode
        return replace(episode, id=episode.id + self.id_suffix, sweep=self.point, paired=paired)


class SimulatedSchedule(Schedule[Dialogue]):
    """The episodes of `WorkflowBench-v0`, and of `WorkflowBench-Text-v0` for text agents."""

    def check(self) -> None:
        if self.suite.max_tasks is not None:
            raise WorkflowBenchError("max_tasks is for a suite with a world; use counts")
        self.suite.source()
        self.suite.settings()

    def use_plans(self, plans: RunPlans) -> None:
        super().use_plans(plans)
        for cached in ("packed_rounds", "suite_hash", "packed"):
            vars(self).pop(cached, None)

    @cached_property
    def packed_rounds(self) -> list[Round]:
        parts = self.suite.parts()
        rounds = [each for part in parts for each in _rounds_of(part, self.seed, self.plans)]
        if not any(len(each.episode_keys) for each in rounds):
            raise WorkflowBenchError(
                f"no condition of the suite {self.suite.name} applies to its tasks"
            )
        return rounds

    @cached_property
    def rounds(self) -> list[range]:
        sizes = (len(each.episode_keys) for each in self.packed_rounds)
        ends = itertools.accumulate(sizes, initial=0)
        return [range(start, end) for start, end in itertools.pairwise(ends)]

    @cached_property
    def episodes(self) -> list[PlannedEpisode]:
        return [episode for each in self.packed_rounds for episode in each.planned()]

    @cached_property
    def suite_hash(self) -> str:
        return f"{_digest(self.packed_rounds)[:32]}x{self.suite.trials}"

    @property
    def conditions(self) -> list[Condition]:
        return list(dict.fromkeys(c for each in self.packed_rounds for c in each.packed.conditions))

    @property
    def not_applicable(self) -> dict[str, int]:
        return {k: v for each in self.packed_rounds for k, v in each.not_applicable.items()}

    def notes(self) -> list[str]:
        return list(source_notes(self.suite.source()))

    def _locate(self, rows: Sequence[int]) -> tuple[Round, Array]:
        """Return the round that holds these rows, and their episode keys."""
        number = next(number for number, span in enumerate(self.rounds) if rows[0] in span)
        found = self.packed_rounds[number]
        return found, found.episode_keys[np.asarray(rows) - self.rounds[number].start]

    def play(self, agent: ResolvedAgent, rows: Sequence[int]) -> list[Episode]:
        own, episode_keys = self._locate(rows)
        if agent.fresh is None:
            played = play(agent.agent, own.packed, episode_keys)
        else:
            try:
                played = play_guarded(agent.fresh, own.packed, episode_keys)
            finally:
                agent.after_play()
        episodes = describe(agent.name, own.packed, played)
        add_findings(episodes, diagnose(own.packed, played.episode_keys, played.actions))
        for place, raised in played.raised.items():
            episodes[place] = broken_off(episodes[place], raised)
        return list(map(own.label, episodes))

    def open_dialogue(
        self, row: int, protocol: Protocol, reason_first: bool
    ) -> contextlib.AbstractContextManager[Dialogue]:
        own, episode_keys = self._locate([row])
        simulation = NotingSimulation(own.packed)
        simulation.start(*episode_keys[0, [TASK, CONDITION, TRIAL, SEED_KEY]].tolist())
        return contextlib.nullcontext(Dialogue(simulation, protocol, reason_first))

    def describe(self, agent: str, row: int, dialogue: Dialogue) -> Episode:
        own, _ = self._locate([row])
        assert isinstance(dialogue.simulation, NotingSimulation)
        played, letters = Played.of(dialogue.simulation), dialogue.simulation.arguments
        episodes = describe(agent, own.packed, played)
        add_findings(episodes, diagnose(own.packed, played.episode_keys, played.actions, [letters]))
        return after_replies(replace(own.label(*episodes), arguments=letters), dialogue.unreadable)

    def demonstrate(self, row: int, dialogue: Dialogue) -> None:
        simulation, expert = dialogue.simulation, Expert()
        while not dialogue.ended:
            call = call_for(simulation, expert.act(simulation.observation, simulation.mask))
            dialogue.call(call.name, call.arguments)

    @cached_property
    def packed(self) -> PackedTasks:
        """The tasks of a suite that has one part and no sweep, as one for replaying has."""
        with without_load_note():
            return self.suite.packed(self.plans)

    def begun(self, task: str, condition: Condition, trial: int) -> NotingSimulation:
        """Return a stored episode as it began."""
        packed, simulation = self.packed, NotingSimulation(self.packed)
        place = packed.task_index(task)
        column = packed.conditions.index(condition) if condition in packed.conditions else None
        if column is None or not packed.applies()[place, column]:
            raise WorkflowBenchError(f"{condition} no longer applies to {task}: has it changed?")
        simulation.start(place, column, trial, key_of(self.seed))
        return simulation

    def trace(self, episode: Episode, turns: Sequence[Turn] = ()) -> Trace | None:
        start = episode.task, Condition(episode.condition, episode.severity), episode.trial
        is_older_text = episode.interface == "text" and episode.arguments is None
        if is_older_text:
            episode = replace(episode, arguments=arguments_in(turns, self.begun(*start)))
        simulation = self.begun(*start)
        steps, world, task = marked_steps(simulation, episode), simulation.world, simulation.task
        is_scored_by_steps = episode.success is not None and not episode.crash
        if (len(simulation.actions), world["calls"]) != (episode.steps, episode.calls) or (
            is_scored_by_steps and bool(world["success"]) != episode.success
        ):
            if is_older_text:  # its transcript is missing, or masked
                return None
            raise WorkflowBenchError(
                f"{episode.id} no longer plays as it was stored: has its task or its flaw changed?"
            )
        draft = episode.severity and inject_flaw(task, episode.condition, episode.severity)
        plan = marked_draft(draft, task.plan.steps) if draft else marked_plan(simulation.plan.steps)
        goals = ", ".join(f"<{goal}>" for goal in task.goals)
        return Trace(f"{task.request}\nGoals: {goals}", plan, steps)

    def replay(self, episode: Episode, transcript: str | None) -> list[str]:
        return [] if transcript is None else [transcript]


def _rounds_of(suite: Suite, seed: int, plans: RunPlans) -> list[Round]:
    """Return a round for each point of the sweep, all with the same tasks and fault draws."""
    points = points_of(suite.sweep)
    base_tasks: dict[int, PackedTasks] = {}
    packed_by_point = []
    for setting in map(suite.at, points):
        if setting.toolbox_size not in base_tasks:
            base_tasks[setting.toolbox_size] = setting.base_tasks(plans)
        packed_by_point.append(base_tasks[setting.toolbox_size].under(setting.settings()))
    if any(
        not np.array_equal(packed.labels["id"], packed_by_point[0].labels["id"])
        for packed in base_tasks.values()
    ):
        raise WorkflowBenchError("some of these tasks do not fit every toolbox_size of the sweep")
    # A larger toolbox admits more flaws; without this, the mix of plans would change with it.
    applies = np.all([packed.applies() for packed in packed_by_point], axis=0)
    episode_keys = episode_keys_for(packed_by_point[0], suite.trials, seed)
    episode_keys = episode_keys[applies[episode_keys[:, TASK], episode_keys[:, CONDITION]]]
    unfit = zip(packed_by_point[0].conditions, (~applies).sum(axis=0).tolist(), strict=True)
    not_applicable = {str(condition): tasks for condition, tasks in unfit if tasks}
    return [
        Round(point, packed, episode_keys, not_applicable)
        for point, packed in zip(points, packed_by_point, strict=True)
    ]


def _digest(rounds: Sequence[Round]) -> str:
    if len(rounds) == 1 and not rounds[0].point:
        return rounds[0].packed.digest()
    parts = sorted(f"{label_of(each.point)}:{each.packed.digest()}" for each in rounds)
    return hashlib.sha256(",".join(parts).encode()).hexdigest()


def broken_off(episode: Episode, raised: BaseException) -> Episode:
    """Return the episode as lost by what its agent raised, or unscored if a provider failed."""
    mask = masker_for(models_in(None))
    cause = well_formed(mask(describe_error(raised))[:LONGEST_QUOTE])
    if is_provider_failure(raised):
        return replace(episode, success=None, error=f"the agent {cause}").settled()
    return replace(episode, success=False, crash=cause).settled()
