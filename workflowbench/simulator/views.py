"""Showing an episode to an agent as it asks: flat, as a graph, or through its own code."""

from collections.abc import Callable
from typing import Any, NoReturn, Protocol, cast

import gymnasium
import numpy as np

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.observations import OBSERVATIONS, Observation, spaces_for
from workflowbench.simulator.state import TaskState

CUSTOM = "custom"
# The optional attributes by which an agent says what it is to be shown.
DECLARATIONS = ("observation", "encode_state", "wrap_env")


def declared_observation(agent: object) -> str:
    """Return "flat" or "graph". An `observation` that is no text is an agent's own memory."""
    declared = getattr(agent, "observation", None)
    if not isinstance(declared, str) or not declared:
        return OBSERVATIONS[0]
    check_choice("observation", declared, OBSERVATIONS)
    return declared


def observation_label(agent: object) -> str:
    """Return "flat", "graph", or "custom" for an agent with its own encoder or wrapper."""
    declared = declared_observation(agent)
    return CUSTOM if any(getattr(agent, name, None) for name in DECLARATIONS[1:]) else declared


class Visible(Protocol):
    """An episode in play, as far as an agent may see it."""

    mask: Array

    def observe(self, observation: str) -> Observation: ...

    def state(self) -> TaskState: ...


class AgentView(gymnasium.Env[Any, Any]):
    """What an agent's wrapper wraps in a benchmark: `WorkflowBench-v0` without the truth.

    Rewards are 0, `info` has the mask and a false `is_success`, and `reset` starts nothing.
    `take` is given each action, and returns whether the episode has ended.
    """

    def __init__(self, width: int, episode: Visible, take: Callable[[Any], bool]) -> None:
        self.toolbox_size = width
        self._episode, self._take = episode, take
        self._encode: Callable[[TaskState], Any] | None = None
        self.show(OBSERVATIONS[0])

    @classmethod
    def idle(cls, width: int) -> "AgentView":
        """Return one with no episode, which can be wrapped but not played."""
        return cls(width, cast(Visible, None), bool)

    def show(self, observation: str) -> None:
        """Give this observation from now on."""
        check_choice("observation", observation, OBSERVATIONS)
        self.observation = observation
        self.observation_space, self.action_space = spaces_for(self.toolbox_size, observation)

    def wrapped_for(self, agent: object) -> gymnasium.Env[Any, Any]:
        """Return the environment in which the agent acts: this one, under its wrapper if any."""
        self.show(declared_observation(agent))
        self._encode = getattr(agent, "encode_state", None)
        wrap = getattr(agent, "wrap_env", None)
        wrapped = wrap(self) if wrap else self
        if getattr(wrapped, "unwrapped", None) is not self:
            raise WorkflowBenchError("wrap_env must return the given environment, wrapped")
        return wrapped

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self._observe(), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        ended = self._take(action)
        return self._observe(), 0.0, ended, False, self._info()

    def _observe(self) -> Any:
        if self._encode:
            return self._encode(self._episode.state())
        return self._episode.observe(self.observation)

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self._episode.mask.copy(), "is_success": False}

    def action_masks(self) -> Array:
        return self._episode.mask.astype(bool)

    @property
    def task_state(self) -> TaskState:
        return self._episode.state()

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise WorkflowBenchError("a benchmark's environment cannot be copied: it holds the truth")


def mask_in(env: gymnasium.Env[Any, Any], info: dict[str, Any]) -> Array:
    """Return the mask as training takes it: from the info, or else from `action_masks()`."""
    mask = info["action_mask"] if "action_mask" in info else env.get_wrapper_attr("action_masks")()
    return np.asarray(mask, np.int8)
