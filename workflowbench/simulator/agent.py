"""What it takes to be an agent."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray


@runtime_checkable
class Agent(Protocol):
    """The protocol of an agent on `WorkflowBench-v0`: any object with an `act` method.

    An agent never sees rewards, which would reveal the hidden state. These members are optional:

    - `reset(seed)` is called before each episode, for a stateful or stochastic agent.
    - `act_batch(observations, masks)` returns an action for each row, so that many episodes run at
      once. Episodes leave the batch as they end.
    - `reset_batch(seeds)` is called before each batch, with a seed for each row. Row i then stays
      the same episode until the whole batch has ended. An agent with `reset` needs it to run in
      batches.
    - `observation = "graph"` asks for the graph observation in place of the flat one.
    - `encode_state(task_state)` returns the agent's own observation of a `TaskState`.
    - `wrap_env(env)` returns the environment inside the agent's Gymnasium wrappers.

    An agent with `encode_state` or `wrap_env` runs one episode at a time.
    """

    def act(self, observation: Any, mask: NDArray[np.int8]) -> int:
        """Return the index of the action to take.

        Args:
            observation: The current observation.
            mask: A 1 for each allowed action, and a 0 for each other.
        """
