"""What it takes to be an agent."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray


@runtime_checkable
class Agent(Protocol):
    """Anything with `act`. It is never shown rewards, which would give the truth away.

    Three more methods are optional. `reset(seed)` is called before each episode, for a stateful or
    stochastic agent. `act_batch(observations, masks)` returns an action for each row, and
    plays many episodes at once; ended episodes leave the batch. An agent with `reset` plays in
    batches only if it also has `reset_batch(seeds)`, which is called before each batch with a seed
    for each row. Row i is then one episode until the whole batch has ended.

    It is shown the flat observation, unless it says otherwise: `observation = "graph"`;
    `encode_state(task_state)`, which returns its own; or `wrap_env(env)`, which returns the
    environment under its Gymnasium wrappers. With either method it plays one episode at a time.
    """

    def act(self, observation: Any, mask: NDArray[np.int8]) -> int:
        """Return an action's index, given the observation and a 1 for each allowed action."""
