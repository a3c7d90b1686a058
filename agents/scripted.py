"""The scripted baselines. Like any agent, they see only the observation and the mask."""

from collections.abc import Callable, Mapping
from random import Random

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.features import GLOBAL_FEATURES, SLOT_FEATURES
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.kernel.policies import expert_actions, follower_actions


def check_observation(observation: object, is_graph: bool) -> None:
    """Refuse an observation of the other kind than the one that an agent takes."""
    if isinstance(observation, Mapping) != is_graph:
        kind = "graph" if is_graph else "flat"
        raise WorkflowBenchError(
            f'this agent needs an environment that is made with observation="{kind}"'
        )


class RandomAgent:
    """Any allowed action."""

    def __init__(self) -> None:
        self._rng = Random(0)

    def reset(self, seed: int) -> None:
        self._rng.seed(seed)

    def act(self, observation: Array, mask: Array) -> int:
        allowed = mask.nonzero()[0]
        return int(allowed[int(self._rng.random() * len(allowed))])


class _Script:
    _choose: Callable[[Array, Array, Array, Array], None]

    def act(self, observation: Array, mask: Array) -> int:
        check_observation(observation, is_graph=False)
        return int(self.act_batch(observation[None], mask[None])[0])

    def act_batch(self, observations: Array, masks: Array) -> Array:
        check_observation(observations, is_graph=False)
        batch = np.asarray(observations, np.float32)
        slots = batch[:, :-GLOBAL_FEATURES].reshape(len(batch), -1, SLOT_FEATURES).copy()
        shared = batch[:, -GLOBAL_FEATURES:].copy()
        actions = np.empty(len(batch), np.int64)
        type(self)._choose(slots, shared, np.ascontiguousarray(masks, np.int8), actions)
        return actions


class Follower(_Script):
    """Does as the plan says, and no more.

    It retries a call that failed, redoes a step whose planned validation fails or whose output a
    crash took, and passes over a step that is refused. At the plan's end it tries to finish.
    """

    _choose = staticmethod(follower_actions)


class Expert(_Script):
    """Checks doubtful steps of the plan, and recovers from each type of fault."""

    _choose = staticmethod(expert_actions)
