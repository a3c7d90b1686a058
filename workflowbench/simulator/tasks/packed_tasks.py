"""Tasks and plans, packed into the kernel's arrays so that `reset` and `step` touch no text."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.simulator.kernel.codes import FAULTS, MAX_PLAN_STEPS
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.layout import (
    ABSENT,
    FIRST_KIND,
    GIVEN,
    LENGTH,
    MAX_NEEDS,
    MAX_SIBLINGS,
    NONE,
    PLAN_STEP,
    RIGHT,
    START,
    AgentState,
    Array,
    World,
    agent_state_type,
    capacity_for,
    world_type,
)
from workflowbench.simulator.kernel.oracle import MAX_REDRAWS, REWIRING_STEPS
from workflowbench.simulator.observations import GraphEncoder
from workflowbench.simulator.settings import Settings
from workflowbench.simulator.tasks.graph_tables import GraphTables, pack_graphs
from workflowbench.tools.tool import Tool
from workflowbench.workflows.flaw_registry import CLEAN, NO_PLAN, Condition, plan_for
from workflowbench.workflows.plan import Workflow
from workflowbench.workflows.task import Task, judge_arguments

MAX_BUDGET = 1000

# A task's fault rate is the probability that a call to a tool of this reliability faults.
_TYPICAL_RELIABILITY = 0.9
_LEAD_SCALE = 4

_HIGHEST_CHANCE = 0.75

_TRUTH = ("task_key", "budget", "name_key", "chance", "gives", "needs", "effect", "stage", "goal")
_STATED = ("relevance", "similarity")
_PLAN = ("after", "slot", "validate", "arguments")

Planner = Callable[[Task, Condition], Workflow | None]


def kinds_of(task: Task) -> dict[str, int]:
    """The number of each artifact that the toolbox gives."""
    kinds: dict[str, int] = {}
    for slot, tool in enumerate(task.toolbox):
        kinds.setdefault(tool.gives, FIRST_KIND + slot)
    return kinds


def need_kinds(task: Task, tool: Tool, kinds: dict[str, int]) -> list[int]:
    if len(tool.needs) > MAX_NEEDS:
        raise WorkflowBenchError(
            f"{tool.name} needs {len(tool.needs)} artifacts, and the limit is {MAX_NEEDS}"
        )
    return [GIVEN if need in task.given else kinds.get(need, ABSENT) for need in tool.needs]


def fault_shares(tool: Tool) -> list[float]:
    """For each fault, the multiple of the fault rate that is its probability on a call."""
    possible = {*tool.error_codes, *(() if tool.side_effect else ("corrupted",))}
    share = (1 - tool.reliability) / (1 - _TYPICAL_RELIABILITY) / max(1, len(possible))
    return [share if fault in possible else 0 for fault in FAULTS]


def pack_world(task: Task, world: World) -> None:
    """Fill a zeroed world, but for the fault rates and reward weights, which are settings."""
    if task.budget > MAX_BUDGET:
        raise WorkflowBenchError(f"task {task.id}: its budget is over the limit of {MAX_BUDGET}")
    kinds, tools = kinds_of(task), task.toolbox
    count = len(tools)
    capabilities = Counter(tool.capability for tool in tools)
    world["task_key"] = key_of(task.id)
    world["tools"], world["stages"], world["budget"] = count, len(task.plan.steps), task.budget
    world["name_key"][:count] = [key_of(tool.name) for tool in tools]
    world["gives"][:count] = [kinds[tool.gives] for tool in tools]
    world["effect"][:count] = [tool.side_effect for tool in tools]
    world["stage"][:count] = [task.stages.get(tool.capability, NONE) for tool in tools]
    world["replaceable"][:count] = [capabilities[tool.capability] > 1 for tool in tools]
    world["need_count"][:count] = [len(tool.needs) for tool in tools]
    world["needs"][:count] = [
        [*need_kinds(task, tool, kinds), *[NONE] * MAX_NEEDS][:MAX_NEEDS] for tool in tools
    ]
    world["planned"][: len(task.plan.steps)] = [task.slots[step.tool] for step in task.plan.steps]
    world["goal"][[kinds[goal] for goal in task.goals]] = 1
    world["held"][GIVEN] = RIGHT


def pack_agent_state(task: Task, width: int, agent_state: AgentState) -> None:
    """Fill a zeroed agent state with the task's opening. Its `risk` is for a fault rate of 1."""
    kinds, tools = kinds_of(task), task.toolbox
    count = len(tools)
    agent_state["width"], agent_state["tools"], agent_state["budget"] = width, count, task.budget
    agent_state["gives"][:count] = [kinds[tool.gives] for tool in tools]
    agent_state["effect"][:count] = [tool.side_effect for tool in tools]
    agent_state["risk"][:count] = [fault_shares(tool) for tool in tools]
    agent_state["relevance"][:count] = [_clipped(score / 1000) for score in task.relevance]
    agent_state["goal"][[kinds[goal] for goal in task.goals]] = 1
    agent_state["held"][GIVEN], agent_state["verdict"][GIVEN] = 1, RIGHT
    agent_state["needs"] = agent_state["informant"] = agent_state["neighbour"] = NONE
    agent_state["kind_step"] = agent_state["slot_step"] = NONE
    agent_state["mask"][:count] = 1  # call
    agent_state["mask"][2 * width : 2 * width + count] = 1  # check
    agent_state["lead"][:count] = 1
    families = defaultdict(list)
    for slot, tool in sorted(enumerate(tools), key=lambda entry: entry[1].name):
        families[tool.gives].append(slot)
    for family in families.values():
        if len(family) > 1:
            _pack_siblings(task, family, agent_state)


def _pack_siblings(task: Task, family: list[int], agent_state: AgentState) -> None:
    for rank, slot in enumerate(family):
        others = [other for other in family if other != slot]
        lead = task.relevance[slot] - max(task.relevance[other] for other in others)
        similarity = [min(1000, task.likeness[slot][other]) for other in family[:MAX_SIBLINGS]]
        agent_state["lead"][slot] = _clipped(_LEAD_SCALE * lead / 1000)
        agent_state["neighbour"][slot] = max(others, key=task.likeness[slot].__getitem__)
        agent_state["sibling_rank"][slot] = rank
        agent_state["similarity"][slot, : len(similarity)] = similarity


def _clipped(value: float) -> float:
    return max(-1.0, min(1.0, value))


def pack_plan(task: Task, plan: Workflow) -> list[tuple[int, int, bool, int]]:
    """The plan's steps as rows of `layout.PLAN_STEP`."""
    if len(plan.steps) > MAX_PLAN_STEPS:
        raise WorkflowBenchError(
            f"task {task.id}: a plan has {len(plan.steps)} steps, and the limit is {MAX_PLAN_STEPS}"
        )
    clean = set(map(id, task.plan.steps))  # known to be right, and most of any flawed plan
    rows = []
    for step, feeders in zip(plan.steps, plan.dependencies(), strict=True):
        arguments = 0 if id(step) in clean else int(judge_arguments(task, step))
        after = sum(1 << feeder for feeder in feeders)
        rows.append((after, task.slots[step.tool], step.validate, arguments))
    return rows


@dataclass(frozen=True, eq=False)
class PackedTasks:
    """`plans[task, condition]` locates a plan in `steps`; its length is NONE if none applies."""

    width: int
    conditions: tuple[Condition, ...]
    labels: Array  # id, task_type, difficulty, domain, unseen_domain and fault_rate of each task
    worlds: Array
    agent_states: Array
    shares: Array  # each tool's risks at a fault rate of 1
    plans: Array
    steps: Array
    task_at: Callable[[int], Task]
    planner: Planner = plan_for
    stored_graphs: Callable[[], GraphTables] | None = None  # in place of `graph_tables`

    def __len__(self) -> int:
        return len(self.labels)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # never changed, and too large to copy with every environment

    @cached_property
    def task_ids(self) -> list[str]:
        return list(self.labels["id"].tolist())

    @cached_property
    def _places(self) -> dict[str, int]:
        return {task_id: index for index, task_id in enumerate(self.task_ids)}

    def task_index(self, task_id: str) -> int:
        if task_id not in self._places:
            raise unknown_name("task", task_id, self._places)
        return self._places[task_id]

    def applies(self) -> Array:
        """Whether each condition applies to each task, indexed by task and then by condition."""
        return np.not_equal(self.plans[:, :, LENGTH], NONE)

    def plan_at(self, task: int, condition: int) -> Workflow:
        return self.planner(self.task_at(task), self.conditions[condition]) or Workflow()

    def graph_tables(self) -> GraphTables:
        """Read every task and plan again, for the graph observation. Nothing else needs this."""
        columns = [np.flatnonzero(row).tolist() for row in self.applies()]
        planned = (
            (task, [self.planner(task, self.conditions[at]) or Workflow() for at in own])
            for task, own in zip(map(self.task_at, range(len(self))), columns, strict=True)
        )
        tables = pack_graphs(planned, self.width)
        if len(tables.wirings) != len(self.steps):
            raise WorkflowBenchError("a flaw gave other plans the second time; try check_flaw")
        return tables

    @cached_property
    def graph_encoder(self) -> GraphEncoder:
        tables = (self.stored_graphs or self.graph_tables)()
        return GraphEncoder(tables, self.plans[:, :, START], self.width)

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
            f"task {self.labels['id'][task]} cannot be solved within its budget under any of "
            f"{MAX_REDRAWS:,} fault draws; lower the fault rate or allow more slack"
        )


def pack_tasks(
    tasks: Sequence[Task],
    conditions: Sequence[Condition] = (Condition(CLEAN), Condition(NO_PLAN)),
    width: int = 0,
    planner: Planner = plan_for,
) -> PackedTasks:
    """Pack tasks for spaces of at least `width` slots. Call `under` before running them."""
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
        task_at=tuple(tasks).__getitem__,
        planner=planner,
    )


def _first_edit(clean: Workflow, flawed: Workflow) -> tuple[int, bool]:
    """The first step at which two plans differ, and whether only a validation is gone there."""
    for index, (sound, step) in enumerate(zip(clean.steps, flawed.steps, strict=False)):
        if sound is not step and sound != step:
            return index, replace(sound, validate=False) == step
    return min(len(clean.steps), len(flawed.steps)), False
