"""Tasks and their plans, packed beforehand so that `reset` and `step` touch no text."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.simulator.kernel.codes import FAULTS
from workflowbench.simulator.kernel.layout import (
    LENGTH,
    NONE,
    PLAN_STEP,
    Array,
    agent_state_type,
    capacity_for,
    world_type,
)
from workflowbench.simulator.kernel.oracle import MAX_REDRAWS, REWIRING_STEPS
from workflowbench.simulator.settings import Settings
from workflowbench.simulator.tasks.packing import pack_agent_state, pack_plan, pack_world
from workflowbench.workflows.flaw_registry import CLEAN, NO_PLAN, Condition, plan_for
from workflowbench.workflows.plan import Workflow
from workflowbench.workflows.task import Task

_HIGHEST_CHANCE = 0.75

_TRUTH = ("task_key", "budget", "name_key", "chance", "gives", "needs", "effect", "stage", "goal")
_STATED = ("relevance", "similarity")
_PLAN = ("after", "slot", "validate", "arguments")

Planner = Callable[[Task, Condition], Workflow | None]


@dataclass(frozen=True, eq=False)
class PackedTasks:
    """`plans[task, condition]` locates a plan in `steps`; its length is NONE if none applies."""

    width: int
    conditions: tuple[Condition, ...]
    labels: Array  # id, task_type, difficulty, domain, unseen_domain and fault_rate of each task
    worlds: Array
    agent_states: Array
    shares: Array
    plans: Array
    steps: Array
    task_at: Callable[[int], Task]
    planner: Planner = plan_for

    def __len__(self) -> int:
        return len(self.labels)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # never changed, and too large to copy with every environment

    @cached_property
    def _places(self) -> dict[str, int]:
        return {task_id: index for index, task_id in enumerate(self.labels["id"].tolist())}

    def task_index(self, task_id: str) -> int:
        if task_id not in self._places:
            raise unknown_name("task", task_id, self._places)
        return self._places[task_id]

    def applies(self) -> Array:
        """Whether each condition can be had on each task."""
        return np.not_equal(self.plans[:, :, LENGTH], NONE)

    def plan_at(self, task: int, condition: int) -> Workflow:
        return self.planner(self.task_at(task), self.conditions[condition]) or Workflow()

    def digest(self) -> str:
        """A hash of all that decides how these episodes go."""
        digest = hashlib.sha256(repr(list(map(str, self.conditions))).encode())
        tables = ((self.worlds, _TRUTH), (self.agent_states, _STATED), (self.steps, _PLAN))
        for column in [self.plans, *(table[name] for table, names in tables for name in names)]:
            digest.update(np.round(column.astype(float), 5).astype("<f8").tobytes())
        return digest.hexdigest()

    def under(self, settings: Settings) -> Self:
        """Return a copy with these fault rates, budgets and reward weights. Apply it only once."""
        rates = np.repeat(self.labels["fault_rate"][:, None], len(FAULTS), axis=1)
        if settings.fault_rate is not None:
            rates[:] = settings.fault_rate
        for name, rate in settings.fault_rates.items():
            rates[:, FAULTS.index(name)] = rate
        worlds, agent_states = self.worlds.copy(), self.agent_states.copy()
        worlds["chance"] = agent_states["risk"] = np.minimum(
            self.shares * rates[:, None], _HIGHEST_CHANCE
        )
        budgets, stages = worlds["budget"], worlds["stages"]
        least = np.minimum(budgets, stages + 1 + np.minimum(stages, REWIRING_STEPS))
        spare = np.floor((budgets - least) * settings.slack + 0.5)
        worlds["budget"] = agent_states["budget"] = least + spare
        worlds["reward_weights"] = astuple(settings.reward)
        return replace(self, worlds=worlds, agent_states=agent_states)

    def unwinnable(self, task: int) -> WorkflowBenchError:
        return WorkflowBenchError(
            f"task {self.labels['id'][task]} could not be won in {MAX_REDRAWS:,} fault draws; "
            "lower the fault rate or allow more slack"
        )


def pack_tasks(
    tasks: Sequence[Task],
    conditions: Sequence[Condition] = (Condition(CLEAN), Condition(NO_PLAN)),
    width: int = 0,
    planner: Planner = plan_for,
) -> PackedTasks:
    """Pack tasks for spaces of at least `width` slots. Call `under` before playing them."""
    width = max(width, *(len(task.toolbox) for task in tasks))
    worlds = np.zeros(len(tasks), world_type(capacity_for(width)))
    agent_states = np.zeros(len(tasks), agent_state_type(capacity_for(width)))
    plans = np.full((len(tasks), len(conditions), 4), NONE, np.int32)
    steps: list[tuple[int, int, bool, int]] = []
    for index, task in enumerate(tasks):
        pack_world(task, worlds[index])
        pack_agent_state(task, width, agent_states[index])
        for column, condition in enumerate(conditions):
            plan = planner(task, condition)
            if plan is not None:
                edit = _first_edit(task.plan, plan) if condition.severity else (NONE, False)
                plans[index, column] = (len(steps), len(plan.steps), *edit)
                steps += pack_plan(task, plan)
    names = ("id", "task_type", "difficulty", "domain", "unseen_domain", "fault_rate")
    columns = [[getattr(task, name) for task in tasks] for name in names]
    columns[-1] = list(map(float, columns[-1]))
    return PackedTasks(
        width=width,
        conditions=tuple(conditions),
        labels=np.asarray(np.rec.fromarrays(list(map(np.array, columns)), names=names)),  # type: ignore[call-overload]
        worlds=worlds,
        agent_states=agent_states,
        shares=agent_states["risk"].copy(),
        plans=plans,
        steps=np.array(steps, PLAN_STEP),
        task_at=_Listed(tuple(tasks)),
        planner=planner,
    )


@dataclass(frozen=True)
class _Listed:
    tasks: tuple[Task, ...]

    def __call__(self, index: int) -> Task:
        return self.tasks[index]


def _first_edit(clean: Workflow, flawed: Workflow) -> tuple[int, bool]:
    """The first step at which two plans differ, and whether only a validation is gone there."""
    for index, (sound, step) in enumerate(zip(clean.steps, flawed.steps, strict=False)):
        if sound is not step and sound != step:
            return index, replace(sound, validate=False) == step
    return min(len(clean.steps), len(flawed.steps)), False
