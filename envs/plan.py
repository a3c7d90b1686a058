"""WorkflowBench-Plan-v0."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from workflowbench.envs.options import EnvOptions, Names
from workflowbench.envs.slots import SlotLayout
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.planning.library import ScoredRequest, builtin_library
from workflowbench.planning.matcher import named_matcher
from workflowbench.planning.proposal import holding, similarity_to_reference
from workflowbench.planning.request import PlanRequest
from workflowbench.planning.session import (
    MOVES,
    OBSERVATION_SIZE,
    Candidate,
    Move,
    PlanningSession,
    Standing,
    observe,
)
from workflowbench.simulator.kernel.codes import MAX_PLAN_STEPS, ActionType, action_index
from workflowbench.simulator.settings import Settings
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.tasks.cache import load_packed_tasks
from workflowbench.simulator.tasks.packed_tasks import pack_tasks
from workflowbench.tools.tool import Tool
from workflowbench.workflows.flaw_registry import CLEAN, Condition
from workflowbench.workflows.plan import Step, Workflow, write_plan
from workflowbench.workflows.source import TaskSource, builtin_generator
from workflowbench.workflows.task import SPLITS, Task, judge_arguments

Observation = NDArray[np.float32]

_MOVE_COST = 0.02
_NEEDLESS_STEP_COST = 0.5
_LONGEST_STEP = 1000  # characters; agents are shown it on every turn


class PlanEnv(gymnasium.Env[Observation, Any]):
    """Write a plan for a request, from what FAISS retrieves from the whole catalog.

    ## Actions
    `Discrete(28)`. 0-23 add the candidate in that slot; 24 searches for something that a chosen
    tool needs (again, for the next page), 25 shows the request's results again, 26 takes back the
    last tool and 27 submits. Steps are ordered and wired by their schemas. A masked action wastes a
    move.

    ## Observations
    `Box(-1, 1, (446,))`: 18 features for each of 24 candidates, then 14 about the plan. They follow
    from the request and the catalog alone, so a needed tool may not be among the candidates.

    ## Start
    `reset` samples a task, or takes `options={"task": id}`. The candidates are the best tools for
    each clause of its request.

    ## Rewards
    -0.02 a move. At the end the plan is run as written, with no faults, in the simulator; the
    reward is its return there, less 0.5 for each step that the task did not need.

    ## Ending
    It terminates on submitting, or after 32 moves, which submits. A plan has at most 10 tools.

    ## Info
    `action_mask` (int8) and `is_success`. The last step adds `progress`, `node_f1`, `edge_f1`
    and `task`.

    ## Arguments
    `task_type`, `difficulty` and `split`, as in WorkflowBench-v0, and `render_mode` ("ansi").
    `matcher` says what retrieves and scores the candidates: "cosine", the embedding model as it
    comes, or "trained". With the second, no feature depends on which clause is the last.
    """

    metadata = {  # noqa: RUF012
        "render_modes": ["ansi"],
        "render_fps": 2,
        "slot_layout": SlotLayout(len(Candidate), len(Standing), 1, len(Move)),
    }

    def __init__(
        self,
        task_type: Names = None,
        difficulty: Names = None,
        split: str = "train",
        render_mode: str | None = None,
        matcher: str = "cosine",
    ) -> None:
        if render_mode is not None:
            check_choice("render mode", render_mode, self.metadata["render_modes"])
        self.render_mode, self._matcher = render_mode, named_matcher(matcher)
        self.observation_space = spaces.Box(-1, 1, (OBSERVATION_SIZE,), np.float32)
        self.action_space = spaces.Discrete(MOVES)
        check_choice("split", split, SPLITS)
        labels = _labels(split)
        chosen = EnvOptions(task_type=task_type, difficulty=difficulty).chosen(labels)
        self.task_ids = labels["id"][chosen].tolist()
        if not self.task_ids:
            raise WorkflowBenchError("no task has this type and difficulty")
        self._started: tuple[Task, PlanningSession] | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        for name in options or ():
            check_choice("reset option", name, ["task"])
        task_id = self.task_ids[self.np_random.integers(len(self.task_ids))]
        if options:
            task_id = options["task"]
            check_choice("task", task_id, self.task_ids)
        task, scored = scored_task(task_id)
        session = PlanningSession(scored.under(self._matcher))
        self._started = task, session
        return observe(session), {"action_mask": session.mask(), "is_success": False}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        task, session = self._episode()
        if session.ended:
            raise WorkflowBenchError("the episode has ended; call reset first")
        if not 0 <= operator.index(action) < MOVES:
            raise WorkflowBenchError(f"actions are 0 to {MOVES - 1}, got {action}")
        session.play(int(action))
        reward, info = -_MOVE_COST, {"action_mask": session.mask(), "is_success": False}
        if session.ended:
            plan_return, result = _score_of(task.id, tuple(sorted(session.chosen)))
            reward, info = reward + plan_return, info | result
        return observe(session), reward, session.ended, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        return self._episode()[1].mask().astype(bool)

    @property
    def request(self) -> str:
        return self._episode()[0].request

    @property
    def candidates(self) -> tuple[Tool, ...]:
        _, session = self._episode()
        return tuple(session.scored.library.tools[row] for row in session.candidates)

    @property
    def workflow(self) -> Workflow:
        """The plan so far."""
        task, session = self._episode()
        return write_plan(session.tools, task.given, task.values)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        shown = [f"  {slot}. {tool.name}" for slot, tool in enumerate(self.candidates)]
        return "\n".join([self.request, "Plan:", str(self.workflow), "Candidates:", *shown])

    def _episode(self) -> tuple[Task, PlanningSession]:
        if self._started is None:
            raise WorkflowBenchError("there is no episode yet; call reset first")
        return self._started


def score_plan(task: Task, tools: Sequence[Tool]) -> tuple[float, dict[str, Any]]:
    """Run the plan of these tools with no faults. Returns its return, and the last step's info."""
    plan_return, outcome = _run(holding(task, tools), write_plan(tools, task.given, task.values))
    needless = sum(tool.capability not in task.stages for tool in tools)
    info = similarity_to_reference(task, tools) | outcome
    return plan_return - _NEEDLESS_STEP_COST * needless, info


def score_workflow(task: Task, plan: Workflow) -> dict[str, Any]:
    """Run a plan with its own order, wiring and arguments, and no faults.

    Returns:
        The info of `score_plan`. A plan that `as_played` must shorten is no success. In the F1
        scores, a tool that does not exist is a wrong node, and the edges are those that it wires.
    """
    catalog, (held, played) = builtin_library().catalog, as_played(task, plan)
    tools = [
        replace(
            catalog[step.tool] if step.tool in catalog else Tool(f"?{step.tool}", "", step.gives),
            needs=tuple(step.inputs.values()),
        )
        for step in plan.steps
    ]
    _, outcome = _run(held, played)
    outcome["is_success"] &= len(played.steps) == len(plan.steps)
    return similarity_to_reference(task, tools) | outcome


def as_played(task: Task, plan: Workflow) -> tuple[Task, Workflow]:
    """Return a copy of a built-in task that holds a plan's tools, and the steps that it can play.

    A step is left out if its tool does not exist, if the toolbox has no room for it beside a
    working route, or if it is beyond the limit on a plan's length or on a step's.
    """
    catalog, room = builtin_library().catalog, len(task.toolbox)
    names, steps = {step.tool for step in task.plan.steps}, list[Step]()
    for step in plan.steps:
        fits = len(names | {step.tool}) <= room and len(str(step)) <= _LONGEST_STEP
        if step.tool in catalog and fits and len(steps) < MAX_PLAN_STEPS:
            names.add(step.tool)
            steps.append(step)
    tools = [catalog[name] for name in dict.fromkeys(step.tool for step in steps)]
    return holding(task, tools), Workflow(tuple(steps))


def _run(task: Task, plan: Workflow) -> tuple[float, dict[str, Any]]:
    packed = pack_tasks([task], [Condition("generated")], planner=lambda *_: plan)
    simulation = Simulation(packed.under(Settings(fault_rate=0)))
    simulation.start(0, 0, 0, 0)
    plan_return = 0.0
    for step in plan.steps:
        if not simulation.ended:
            plan_return += simulation.step(task.slots[step.tool], judge_arguments(task, step))
    if not simulation.ended:
        plan_return += simulation.step(action_index(ActionType.FINISH, packed.width))
    world = simulation.world
    return plan_return, {
        "is_success": bool(world["success"]),
        "progress": int(world["stage_total"]) / int(world["stages"]),
        "task": task.id,
    }


@functools.lru_cache(maxsize=65_536)
def _score_of(task_id: str, rows: tuple[int, ...]) -> tuple[float, dict[str, Any]]:
    task, scored = scored_task(task_id)
    return score_plan(task, [scored.library.tools[row] for row in rows])


@functools.lru_cache(maxsize=8192)
def scored_task(task_id: str) -> tuple[Task, ScoredRequest]:
    task = builtin_generator().task(task_id)
    return task, ScoredRequest(builtin_library(), PlanRequest.of(task))


@functools.cache
def _labels(split: str) -> NDArray[Any]:
    return load_packed_tasks(TaskSource(split), [Condition(CLEAN)]).labels
