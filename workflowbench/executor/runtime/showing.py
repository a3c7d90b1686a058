"""Showing a real run to the agent that steers it, in the observation that it asks for."""

import operator
from collections.abc import Callable
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.toolset.failures import describe
from workflowbench.simulator.agent import Agent
from workflowbench.simulator.kernel.codes import SLOT_ACTIONS, action_count
from workflowbench.simulator.kernel.graph.features import ToolFeature
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.kernel.stepping import KEY_COLUMNS
from workflowbench.simulator.observations import GraphEncoder, Observation, take_rows
from workflowbench.simulator.state import TaskState
from workflowbench.simulator.tasks.graph_tables import pack_graphs
from workflowbench.simulator.views import AgentView, mask_in
from workflowbench.workflows.task import Task

_ACTIONS_CHANGED = "a wrapper that changes or adds actions cannot steer a real run"


class ShownRun:
    """Asks an agent for each action. `agent_states` holds the run's one agent state.

    The executor acts, and not an environment, so wrappers are stepped after the fact: they may
    change what the agent sees, but not what it did.
    """

    def __init__(
        self, agent: Agent, task: Task, agent_states: Array, state: Callable[[], TaskState]
    ) -> None:
        self._agent, self._task, self._agent_states, self._state = agent, task, agent_states, state
        self._width = int(agent_states["width"][0])
        self.mask = self._flat = np.zeros(0)
        self._last_action: int | None = None
        self._passed_on: list[Any] = []
        view = AgentView(self._width, self, self._take)
        self._env = layer = view.wrapped_for(agent)
        while isinstance(layer, gymnasium.Wrapper):
            if (
                isinstance(layer, gymnasium.ActionWrapper)
                or layer.action_space != view.action_space
            ):
                raise WorkflowBenchError(_ACTIONS_CHANGED)
            layer = layer.env

    def choose(self, flat: Array, mask: Array) -> int:
        """Return the agent's action, given the run's flat observation and its safe actions."""
        self._flat, self.mask, self._passed_on = flat, mask, []
        try:
            if self._last_action is None:
                observation, info = self._env.reset(seed=0)
            else:
                observation, *_, info = self._env.step(self._last_action)
            action = operator.index(self._agent.act(observation, mask_in(self._env, info)))
        except Exception as error:
            raise WorkflowBenchError(
                f"the agent failed on {len(flat)} features and {len(mask)} actions: "
                + describe(error)
            ) from error
        if self._passed_on != ([] if self._last_action is None else [self._last_action]):
            raise WorkflowBenchError(_ACTIONS_CHANGED)
        if not 0 <= action < action_count(self._width):
            raise WorkflowBenchError(f"the agent chose {action}; actions are 0 to {len(mask) - 1}")
        self._last_action = action
        return action

    def _take(self, action: Any) -> bool:
        self._passed_on.append(action)
        return False

    def state(self) -> TaskState:
        return self._state()

    def observe(self, observation: str) -> Observation:
        if observation == "flat":
            return self._flat
        keys, rows = np.zeros((1, KEY_COLUMNS), np.int64), np.zeros(1, np.int64)
        graph = take_rows(self._encoder(self._flat[None], self._agent_states, keys, rows), 0)
        allowed = self.mask[: SLOT_ACTIONS * self._width].reshape(SLOT_ACTIONS, -1)
        graph["tools"][:, ToolFeature.CAN_CALL : ToolFeature.CAN_CHECK + 1] = allowed.T
        return graph

    @cached_property
    def _encoder(self) -> GraphEncoder:
        """The workflow's author vouches for its tools, so no text has to be embedded."""
        tables = pack_graphs([(self._task, [self._task.plan])], self._width, embeds=False)
        return GraphEncoder(tables, np.zeros((1, 1)), self._width)
