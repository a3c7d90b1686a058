"""Every episode that a suite asks of an agent, in the order that built-in agents play them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.episode import Episode
from workflowbench.evaluation.run.play import episode_id
from workflowbench.evaluation.suite import Suite, episode_keys_for
from workflowbench.evaluation.sweep import Point, label_of, points_of
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.kernel.stepping import CONDITION, TASK, TRIAL
from workflowbench.simulator.tasks.packed_tasks import PackedTasks
from workflowbench.workflows.flaw_registry import CLEAN, NO_PLAN, is_generated


@dataclass(frozen=True)
class Round:
    """One part of the suite at one point of its sweep. Most suites have a single round."""

    point: Point
    packed: PackedTasks
    episode_keys: Array

    @cached_property
    def id_suffix(self) -> str:
        return f"@{label_of(self.point)}" if self.point else ""

    def ids(self) -> list[str]:
        return [
            episode_id(self.packed, episode_key) + self.id_suffix
            for episode_key in self.episode_keys.tolist()
        ]

    def passes(self) -> Iterator[tuple[str, list[int]]]:
        """Each condition's name and rows of `episode_keys`, a trial at a time: no task comes twice."""
        rows: dict[tuple[int, int], list[int]] = {}
        for row, episode_key in enumerate(self.episode_keys.tolist()):
            rows.setdefault((episode_key[CONDITION], episode_key[TRIAL]), []).append(row)
        for condition, trial in sorted(rows):
            yield self.packed.conditions[condition].name, rows[condition, trial]

    def label(self, episode: Episode) -> Episode:
        paired = not is_generated(episode.condition)
        if paired and not self.point:
            return episode
        return replace(episode, id=episode.id + self.id_suffix, sweep=self.point, paired=paired)


@dataclass(frozen=True)
class Schedule:
    rounds: tuple[Round, ...]
    suite_hash: str
    not_applicable: dict[str, int]  # by condition, the tasks that are left out

    def __len__(self) -> int:
        return sum(len(each.episode_keys) for each in self.rounds)


def revealing(condition: str) -> int:
    """How much a condition's plan tells of the answer.

    A user's agent plays the least revealing first, as it may keep notes where we cannot clear them.
    """
    return {NO_PLAN: 0, CLEAN: 2}.get(condition, 1)


def schedule_of(suite: Suite, seed: int) -> Schedule:
    rounds: tuple[Round, ...] = ()
    not_applicable: dict[str, int] = {}
    for part in suite.parts():
        own, unfit = _rounds_of(part, seed)
        rounds, not_applicable = rounds + own, not_applicable | unfit
    schedule = Schedule(rounds, f"{_digest(rounds)[:32]}x{suite.trials}", not_applicable)
    if not len(schedule):
        raise WorkflowBenchError(f"no condition of the suite {suite.name} applies to its tasks")
    return schedule


def _rounds_of(suite: Suite, seed: int) -> tuple[tuple[Round, ...], dict[str, int]]:
    """Every round has the same tasks, conditions and luck, so that only the factor changes."""
    points = points_of(suite.sweep)
    base_tasks: dict[int, PackedTasks] = {}
    packed_by_point = []
    for setting in map(suite.at, points):
        if setting.toolbox_size not in base_tasks:
            base_tasks[setting.toolbox_size] = setting.base_tasks()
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
    rounds = tuple(
        Round(point, packed, episode_keys)
        for point, packed in zip(points, packed_by_point, strict=True)
    )
    unfit = zip(packed_by_point[0].conditions, (~applies).sum(axis=0).tolist(), strict=True)
    return rounds, {str(condition): tasks for condition, tasks in unfit if tasks}


def _digest(rounds: tuple[Round, ...]) -> str:
    if len(rounds) == 1 and not rounds[0].point:
        return rounds[0].packed.digest()
    parts = sorted(f"{label_of(each.point)}:{each.packed.digest()}" for each in rounds)
    return hashlib.sha256(",".join(parts).encode()).hexdigest()
