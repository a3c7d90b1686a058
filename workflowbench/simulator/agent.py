"""What it takes to be an agent."""

from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray


@runtime_checkable
class Agent(Protocol):
    """Anything with `act`. It is never shown rewards, which would give the truth away.

    Two more methods are optional. `reset(seed)` is called before each episode, for an agent with
    a memory or with chance. `act_batch(observations, masks)` returns an action for each row; an
    agent that has it must have neither, and plays many episodes at once.
    """

    def act(self, observation: NDArray[np.float32], mask: NDArray[np.int8]) -> int: ...
