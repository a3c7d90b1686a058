"""One episode at a time, from Python."""

import copy
import operator
from typing import Any

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.codes import Fault, Outcome, action_count
from workflowbench.simulator.kernel.features import observation_size
from workflowbench.simulator.kernel.layout import NONE, AgentState, Array, World
from workflowbench.simulator.kernel.stepping import (
    CONDITION,
    KEY_COLUMNS,
    SAMPLED,
    SEED_KEY,
    TASK,
    TRIAL,
    redraw_faults,
    start_rows,
    step_one,
)
from workflowbench.simulator.kernel.transition import FROM_PLAN, wiring_step
from workflowbench.simulator.observations import Observation, take_rows
from workflowbench.simulator.state import Event, TaskState, read_events, read_state
from workflowbench.simulator.tasks.packed_tasks import PackedTasks
from workflowbench.workflows.plan import Workflow
from workflowbench.workflows.task import Task

_ONLY_ROW = np.zeros(1, np.int64)


class Simulation:
    """Runs one episode at a time on the kernel.

    `observation` and `mask` are new arrays after every step, so callers may keep them.
    """

    def __init__(self, packed: PackedTasks) -> None:
        self.packed = packed
        self.worlds = np.zeros(1, packed.worlds.dtype)
        self.agent_states = np.zeros(1, packed.agent_states.dtype)
        self.episode_keys = np.zeros((1, KEY_COLUMNS), np.int64)
        self.ended = True
        self.actions: list[int] = []
        self.observation: Array = np.zeros(observation_size(packed.width), np.float32)
        self.mask: Array = np.ones(action_count(packed.width), np.int8)
        self._tables: list[bytes] = []
        self._events = self.agent_states["events"]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._events = self.agent_states["events"]  # a view, which copying would cut loose

    def start(self, task: int, condition: int, trial: int, seed_key: int) -> None:
        """Begin an episode of the packed task and condition. `seed_key` is `key_of(seed)`."""
        self.episode_keys[0, :SAMPLED] = seed_key, trial, task, condition
        self.restart()

    def restart(self) -> None:
        """Begin the episode that `episode_keys` names."""
        packed = self.packed
        observations = np.empty((1, len(self.observation)), np.float32)
        masks = np.empty((1, len(self.mask)), np.int8)
        arrays = (packed.worlds, packed.agent_states, packed.plans, packed.steps)
        rows = (self.worlds, self.agent_states, self.episode_keys, _ONLY_ROW, observations, masks)
        if start_rows(arrays, *rows) >= 0:
            raise packed.unwinnable(self.episode_keys[0, TASK])
        self.observation, self.mask = observations[0], masks[0]
        self.ended, self.actions, self._tables = False, [], []

    def step(self, action: int, arguments: int = FROM_PLAN) -> float:
        """Take an action and return its reward. A text agent's call passes its `Arguments`."""
        action = operator.index(action)
        if self.ended:
            raise WorkflowBenchError("the episode has ended or has not begun; call reset first")
        if not 0 <= action < len(self.mask):
            raise WorkflowBenchError(f"actions are 0 to {len(self.mask) - 1}, got {action}")
        self.observation = observations = np.empty(len(self.observation), np.float32)
        self.mask = mask = np.empty(len(self.mask), np.int8)
        reward, self.ended = step_one(
            self.worlds, self.agent_states, action, int(arguments), observations, mask
        )
        self.actions.append(action)
        self._tables.append(self._events.tobytes())
        return reward

    def observe(self, observation: str) -> Observation:
        """Return the "flat" or the "graph" observation."""
        if observation == "flat":
            return self.observation
        encode = self.packed.graph_encoder
        graphs = encode(self.observation[None], self.agent_states, self.episode_keys, _ONLY_ROW)
        return take_rows(graphs, 0)

    def fork(self, seed_key: int) -> "Simulation":
        """Return a copy with the same past, whose faults from here on are those of this seed."""
        fork = copy.copy(self)
        for name in ("worlds", "agent_states", "episode_keys", "observation", "mask", "actions"):
            setattr(fork, name, getattr(self, name).copy())
        fork._tables, fork._events = self._tables.copy(), fork.agent_states["events"]
        fork.episode_keys[0, SEED_KEY] = seed_key
        # An outage lasts the episode, so a tool that was called stays as it was found.
        outages = fork.worlds["chance"][0, :, Fault.UNAVAILABLE]
        for table in self._tables:
            rows = np.frombuffer(table, np.int16).reshape(-1, 3)
            for slot, outcome, _ in rows[1 : rows[0, 0] + 1].tolist():
                if outcome <= Outcome.DELIVERED and outcome != Outcome.NOT_ALLOWED:
                    outages[slot] = outcome == Outcome.UNAVAILABLE
        if not redraw_faults(fork.worlds, seed_key, int(self.episode_keys[0, TRIAL])):
            raise self.packed.unwinnable(self.episode_keys[0, TASK])
        return fork

    @property
    def world(self) -> World:
        return self.worlds[0]

    @property
    def agent_state(self) -> AgentState:
        return self.agent_states[0]

    @property
    def task(self) -> Task:
        return self.packed.task_at(int(self.episode_keys[0, TASK]))

    @property
    def plan(self) -> Workflow:
        return self.packed.plan_at(
            int(self.episode_keys[0, TASK]), int(self.episode_keys[0, CONDITION])
        )

    def wiring(self, slot: int) -> int | None:
        """The step of the plan whose arguments a call would take; None if the schema's."""
        step = wiring_step(self.agent_state, slot)
        return None if step == NONE else step

    def events(self, first_step: int = 1) -> list[Event]:
        """What happened from that step on; `len(actions)` gives the last step's events."""
        task, width = self.task, self.packed.width
        steps = list(enumerate(zip(self.actions, self._tables, strict=True), start=1))
        return [
            event
            for step, (action, table) in steps[first_step - 1 :]
            for event in read_events(task, width, step, action, table)
        ]

    def state(self) -> TaskState:
        return read_state(self.task, self.plan, self.agent_state, self.events())
