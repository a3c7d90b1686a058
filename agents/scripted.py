"""The scripted baselines. Like any agent, they see only the observation and the mask."""

from collections.abc import Callable
from random import Random

import numpy as np

from workflowbench.agents.expert import expert_actions
from workflowbench.simulator.kernel.codes import PLAIN_ACTIONS, SLOT_ACTIONS, ActionType
from workflowbench.simulator.kernel.features import GLOBAL_FEATURES, SLOT_FEATURES, Slot
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import NONE, Array


class RandomAgent:
    """Any allowed action."""

    def __init__(self) -> None:
        self._chance = Random(0)

    def reset(self, seed: int) -> None:
        self._chance.seed(seed)

    def act(self, observation: Array, mask: Array) -> int:
        allowed = mask.nonzero()[0]
        return int(allowed[int(self._chance.random() * len(allowed))])


class _Script:
    _choose: Callable[[Array, Array, Array, Array], None]

    def act(self, observation: Array, mask: Array) -> int:
        return int(self.act_batch(observation[None], mask[None])[0])

    def act_batch(self, observations: Array, masks: Array) -> Array:
        seen = np.asarray(observations, np.float32)
        slots = seen[:, :-GLOBAL_FEATURES].reshape(len(seen), -1, SLOT_FEATURES).copy()
        shared = seen[:, -GLOBAL_FEATURES:].copy()
        actions = np.empty(len(seen), np.int64)
        type(self)._choose(slots, shared, np.ascontiguousarray(masks, np.int8), actions)
        return actions


@compiled
def _follow(slots: Array, mask: Array) -> int:
    width = len(slots)
    retry = SLOT_ACTIONS * (width - 1) + ActionType.RETRY_TOOL.value
    if mask[retry]:
        return retry
    place = NONE
    for slot in range(width):
        if slots[slot, Slot.CHECK_DUE] == 1 and mask[width + slot]:
            return width + slot
        turn = slots[slot, Slot.PLAN_TURN]
        is_open = turn > 0 and slots[slot, Slot.WIRING] >= 0 and mask[slot]
        if is_open and (place == NONE or turn > slots[place, Slot.PLAN_TURN]):
            place = slot
    return SLOT_ACTIONS * width + PLAIN_ACTIONS - 1 if place == NONE else place


@compiled
def _follower_actions(slots: Array, shared: Array, masks: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = _follow(slots[row], masks[row])


class Follower(_Script):
    """Does as the plan says, and no more.

    It retries a call that failed, redoes a step whose planned validation fails or whose output a
    crash took, and passes over a step that is refused. At the plan's end it tries to finish.
    """

    _choose = staticmethod(_follower_actions)


class Expert(_Script):
    """Doubts the plan, and answers each fault in its own way; see `expert`."""

    _choose = staticmethod(expert_actions)
