"""The episodes of a world whose tools really run, as the runner sees them."""

import contextlib
import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

from workflowbench.agents.failures import describe_error
from workflowbench.agents.live import Recording, Replaying, Steered
from workflowbench.agents.registry import SCRIPTED, ResolvedAgent
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.evaluation.run.causes import after_replies
from workflowbench.evaluation.run.episode import LEFT_OUT, LONGEST_QUOTE, OUTAGE_EPISODES, Episode
from workflowbench.evaluation.run.schedule import PlannedEpisode, Schedule
from workflowbench.evaluation.run.simulated import broken_off
from workflowbench.evaluation.run.trace import (
    Trace,
    TraceLine,
    marked_draft,
    marked_plan,
    shortened,
)
from workflowbench.evaluation.sweep import Point, label_of, points_of
from workflowbench.live.causes import find_cause
from workflowbench.live.dialogue import LiveDialogue, narrated
from workflowbench.live.episode import WAIT, LiveEpisode, play_script
from workflowbench.live.faults import fault_rates
from workflowbench.live.flaws import FlawedPlans, remembering_choices
from workflowbench.live.loading import OFFICE, load_world
from workflowbench.live.prompts import actions_beside, function_of
from workflowbench.live.reference import Reference
from workflowbench.live.scripts import SCRIPTS, Careful
from workflowbench.live.world import World, WorldError
from workflowbench.llm.loading import masker_for, models_in
from workflowbench.llm.messages import well_formed
from workflowbench.llm.privacy import Masker
from workflowbench.simulator.text.calls import Call, as_json
from workflowbench.simulator.text.functions import Function
from workflowbench.simulator.text.prompts import Protocol
from workflowbench.simulator.text.turn import Turn
from workflowbench.workflows.flaw_registry import CLEAN, Condition, conditions_for, is_generated
from workflowbench.workflows.task import DIFFICULTIES, SPLITS

if TYPE_CHECKING:
    from workflowbench.evaluation.suite import Suite

MAX_TASKS = 100_000

_SIMULATORS_KEYS = ("counts", "catalog", "tasks", "overlay", "slack", "toolbox_size")
_MOST_CALLS = (7, 14)  # of an easy task's reference, and of a medium one's
_MOST_DIFFERENCES = 12
_FAULT_MARKS = {
    "stale_read": "an earlier state's result",
    "short_result": "a row is missing",
    "wrong_value": "a number was changed",
    "lost_write": "acknowledged, but lost in whole or in part",
}


class _Tasks:
    """A suite's tasks with their references run, less those at which the world fails."""

    def __init__(self, world: World, split: str, count: int) -> None:
        self.plans: dict[str, FlawedPlans] = {}
        self.notes = list(world.notes)
        for index in range(count):
            try:
                plans = FlawedPlans(Reference(world, world.task_at(split, index)))
            except WorldError as error:
                self.notes.append(f"{LEFT_OUT}{error}")
            else:
                self.plans[plans.id] = plans
        if not self.plans:
            why = self.notes[-1] if count else f"it has no {split} tasks"
            raise WorldError(f"no task of {world.name} can be run. {why}")


class LiveSchedule(Schedule[LiveDialogue]):
    """The episodes of `WorkflowBench-Live-v0`. Discrete agents play by steering the executor."""

    scripted_agents: ClassVar[Mapping[str, Callable[[], Any]]] = SCRIPTED | {
        name: partial(SCRIPTS.get, name) for name in SCRIPTS
    }
    builtin_agents = (*SCRIPTS, "expert", "ppo")
    shard_size = 128
    episodes_worth_a_worker = 5000

    def __init__(self, suite: "Suite", seed: int) -> None:
        super().__init__(suite, seed)
        self._faults: dict[tuple[str, int, str], list[str]] = {}
        self._replayed: dict[str, FlawedPlans] = {}

    def check(self) -> None:
        suite = self.suite
        for name in _SIMULATORS_KEYS:
            if getattr(suite, name) != type(suite).model_fields[name].default:
                raise WorkflowBenchError(f"{name} is for the simulator, not a suite with a world")
        if any(map(is_generated, suite.conditions)):
            raise WorkflowBenchError("planners write plans for the simulator, not for a world")
        check_choice("split", suite.split, SPLITS)
        fault_rates(suite.fault_rate, suite.fault_rates)

    @cached_property
    def world(self) -> World:
        """The suite's world."""
        return load_world(str(self.suite.world))

    @cached_property
    def _tasks(self) -> _Tasks:
        suite = self.suite
        count = min(self.world.task_count(suite.split), suite.max_tasks or MAX_TASKS + 1)
        if count > MAX_TASKS:
            raise WorkflowBenchError(f"a suite has up to {MAX_TASKS:,} tasks; set max_tasks")
        return _Tasks(self.world, suite.split, count)

    @cached_property
    def _all_conditions(self) -> list[Condition]:
        return conditions_for(self.suite.conditions, self.suite.severities)

    @cached_property
    def _cells(self) -> list[tuple[FlawedPlans, Condition]]:
        """Each task with each condition that applies to it."""
        tasks = list(self._tasks.plans.values())
        with remembering_choices(tasks):
            cells = [
                (plans, condition)
                for plans, condition in itertools.product(tasks, self._all_conditions)
                if plans.steps_for(condition) is not None
            ]
        if not cells:
            raise WorkflowBenchError(f"no condition of {self.suite.name} applies to its tasks")
        return cells

    @cached_property
    def _points(self) -> list[tuple[Point, dict[str, float]]]:
        """Each point of the sweep, with its fault rates."""
        suites = [(point, self.suite.at(point)) for point in points_of(self.suite.sweep)]
        return [(point, fault_rates(at.fault_rate, at.fault_rates)) for point, at in suites]

    @cached_property
    def episodes(self) -> list[PlannedEpisode]:
        return [
            PlannedEpisode(
                f"{plans.id}/{condition}/{trial}{f'@{label_of(point)}' if point else ''}",
                plans.id,
                condition,
                trial,
                plans.reference.budget,
            )
            for point, _ in self._points
            for plans, condition in self._cells
            for trial in range(self.suite.trials)
        ]

    @cached_property
    def rounds(self) -> list[range]:
        size = len(self._cells) * self.suite.trials
        return [range(first, first + size) for first in range(0, len(self.episodes), size)]

    @cached_property
    def suite_hash(self) -> str:
        digest = hashlib.sha256(json.dumps([self.world.fingerprint(), self._points]).encode())
        for plans in self._tasks.plans.values():
            digest.update(plans.reference.identity.encode())
        for plans, condition in self._cells:
            steps = list(map(str, plans.steps_for(condition) or ()))
            digest.update(json.dumps([plans.id, condition, steps]).encode())
        return f"{digest.hexdigest()[:32]}x{self.suite.trials}"

    @property
    def not_applicable(self) -> dict[str, int]:
        fitting = Counter(condition for _, condition in self._cells)
        unfit = {str(c): len(self._tasks.plans) - fitting[c] for c in self._all_conditions}
        return {condition: tasks for condition, tasks in unfit.items() if tasks}

    def notes(self) -> list[str]:
        return self._tasks.notes

    @property
    def blocks(self) -> bool:
        return self.world.blocks

    def listed_functions(self) -> list[Function]:
        listed: dict[str, Function] = {}
        for plans in self._tasks.plans.values():
            tools = plans.reference.tools
            for tool in (*tools.values(), *actions_beside(tools).values()):
                function = function_of(tool, strict=False)
                if listed.setdefault(tool.name, function) != function:
                    raise WorkflowBenchError(
                        f"the tasks of {self.world.name} declare {tool.name} in different ways, "
                        "and an MCP client can be shown only one; give each a name of its own"
                    )
        return list(listed.values())

    def call_failed(self, dialogue: LiveDialogue) -> bool:
        return dialogue.failed

    def _point_of(self, row: int) -> tuple[Point, dict[str, float]]:
        return self._points[row // len(self.rounds[0])]

    def _start(self, row: int) -> LiveEpisode:
        planned = self.episodes[row]
        plans = self._tasks.plans[planned.task]
        steps, seed = plans.steps_for(planned.condition), f"{self.seed} {planned.trial}"
        return LiveEpisode(plans.reference, steps or (), self._point_of(row)[1], seed)

    def play(self, agent: ResolvedAgent, rows: Sequence[int]) -> list[Episode]:
        player = agent.fresh() if agent.fresh else agent.agent
        episodes: list[Episode] = []
        for row in rows:
            episodes.append(self._play(agent.name, player, row))
            if sum(bool(each.error) for each in episodes[-OUTAGE_EPISODES:]) == OUTAGE_EPISODES:
                break
        return episodes

    def _play(self, name: str, player: Any, row: int) -> Episode:
        script = next((each for each in SCRIPTS if SCRIPTS[each] is player), None)
        recording = Recording(player)
        with self._start(row) as episode:

            def described() -> Episode:
                found = replace(self._described(name, row, episode), actions=recording.actions)
                if self.suite.world == OFFICE:  # it plays again in milliseconds
                    return found
                trace = self._kept_trace(row, episode)
                return replace(found, trace=trace and trace.rewritten(self._mask))

            try:
                play_script(player if script else partial(Steered, agent=recording), episode)
            except WorldError as error:
                cause = describe_error(error).removeprefix("raised ")[:LONGEST_QUOTE]
                return replace(described(), success=None, error=cause).settled()
            except WorkflowBenchError as error:  # the executor's word of what the agent did
                return broken_off(described(), error.__cause__ or error)
            return replace(described(), script=script)

    @cached_property
    def _mask(self) -> Masker:
        return masker_for(models_in(None))

    @contextlib.contextmanager
    def open_dialogue(
        self, row: int, protocol: Protocol, reason_first: bool
    ) -> Iterator[LiveDialogue]:
        with self._start(row) as episode:
            yield LiveDialogue(episode, protocol, reason_first)

    def describe(self, agent: str, row: int, dialogue: LiveDialogue) -> Episode:
        return after_replies(self._described(agent, row, dialogue.episode), dialogue.unreadable)

    def _described(self, agent: str, row: int, episode: LiveEpisode) -> Episode:
        failure = None
        try:
            episode.give_up()
        except WorldError as error:
            failure = str(error)[:LONGEST_QUOTE]
        planned, reference, grade = self.episodes[row], episode.reference, episode.grade
        task, differences = reference.task, grade.differences if grade else ()
        if (more := len(differences) - _MOST_DIFFERENCES) > 0:
            differences = (*differences[:_MOST_DIFFERENCES], f"and {more} more")
        cause, cause_step = (
            (None, None)
            if failure or episode.success
            else find_cause(episode, planned.condition.name)
        )
        return Episode(
            agent=agent,
            id=planned.id,
            task=task.id,
            task_type=task.task_type,
            difficulty=DIFFICULTIES[sum(len(reference.calls) > most for most in _MOST_CALLS)],
            domain=task.domain,
            unseen_domain=task.unseen,
            stages=len(task.reference),
            condition=planned.condition.name,
            severity=planned.condition.severity,
            trial=planned.trial,
            success=None if failure else episode.success,
            progress=round(grade.progress, 6) if grade else 0.0,
            steps=len(episode.history),
            calls=episode.calls,
            oracle_calls=len(reference.calls),
            actions=[],
            faults=self._faults_of(row),
            redraws=0,
            edited_step=None,
            edit_drops_check=False,
            reactions="",
            extra_checks=[],
            interface="plan",
            sweep=self._point_of(row)[0],
            error=failure,
            cause=cause,
            cause_step=cause_step,
            harm=grade.harm if grade else None,
            claimed=episode.claimed,
            differences="\n".join(line[:LONGEST_QUOTE] for line in differences) or None,
        )

    def _faults_of(self, row: int) -> list[str]:
        """Those that strike the clean plan as the follower runs it: the same for every agent."""
        planned, (point, rates) = self.episodes[row], self._point_of(row)
        key = planned.task, planned.trial, label_of(point)
        if not any(rates.values()):
            return []
        if key not in self._faults:
            reference, struck = self._tasks.plans[planned.task].reference, []
            with contextlib.suppress(WorldError):
                seed = f"{self.seed} {planned.trial}"
                struck = reference.rehearse(reference.task.reference, rates, seed)[2]
            self._faults[key] = sorted(set(struck))
        return self._faults[key]

    def demonstrate(self, row: int, dialogue: LiveDialogue) -> None:
        """With the clean plan, since a good agent does the task whatever plan it is given."""
        dialogue.episode.plan = dialogue.episode.reference.task.reference
        play_script(Careful, narrated(dialogue))

    def trace_of(self, row: int, dialogue: LiveDialogue) -> Trace | None:
        return self._kept_trace(row, dialogue.episode)

    def _kept_trace(self, row: int, episode: LiveEpisode) -> Trace | None:
        """A lost episode is shown beside the clean one. No other is worth the room."""
        planned = self.episodes[row]
        if episode.success and planned.condition.name != CLEAN:
            return None
        trace = _traced(episode, self._tasks.plans[planned.task], planned.condition)
        return trace.rewritten(lambda text: well_formed(shortened(text, LONGEST_QUOTE)))

    def trace(self, episode: Episode, turns: Sequence[Turn] = ()) -> Trace | None:
        if episode.trace or episode.interface == "text":
            return episode.trace
        if episode.task not in self._replayed:
            reference = Reference(self.world, self.world.find_task(episode.task))
            self._replayed[episode.task] = FlawedPlans(reference)
        plans = self._replayed[episode.task]
        condition = Condition(episode.condition, episode.severity)
        steps, seed = plans.steps_for(condition) or (), f"{self.seed} {episode.trial}"
        script = SCRIPTS.get(episode.script or "") or partial(
            Steered, agent=Replaying(episode.actions)
        )
        with (
            LiveEpisode(plans.reference, steps, self._points[0][1], seed) as again,
            contextlib.suppress(*[WorkflowBenchError] * bool(episode.crash or episode.error)),
        ):
            play_script(script, again)
        if again.calls != episode.calls or again.success != bool(episode.success):
            raise WorkflowBenchError(
                f"{episode.id} no longer plays as it was stored: has its world or its flaw changed?"
            )
        return _traced(again, plans, condition)

    def replay(self, episode: Episode, transcript: str | None) -> list[str]:
        return [] if transcript is None else [transcript]


def _traced(episode: LiveEpisode, plans: FlawedPlans, condition: Condition) -> Trace:
    landed = {at for at, _, _ in episode.landed}
    steps = []
    for at, call in enumerate(episode.history):
        text, fault = str(Call(call.name, call.arguments)), episode.faults.get(at)
        if call.error or call.name != WAIT:
            text += f": Error: {call.error}" if call.error else f": {as_json(call.result)}"
        mark = _FAULT_MARKS.get(fault or "", "")
        if fault == "timeout" and at in landed and episode.tools[call.name].side_effect:
            mark = "the write happened all the same"
        steps.append(TraceLine(at + 1, text, mark, call.error is not None))
    if episode.handed_in:
        said = {"success": episode.claimed, "answer": episode.answer}
        ending = ", ".join(f"{key}={value!r}" for key, value in said.items() if value is not None)
        steps.append(TraceLine(len(steps) + 1, f"finish({ending})"))
    draft = plans.draft(condition)
    plan = marked_draft(draft, plans.steps) if draft else marked_plan(episode.plan)
    return Trace(plans.request, plan, tuple(steps))
