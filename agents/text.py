"""The base class of agents that read and write text, and the state of their episodes."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from workflowbench.llm import Reply, Usage
from workflowbench.simulator.text.conversation import Conversation
from workflowbench.simulator.text.prompts import Protocol

BASELINE, OPTIMAL, COT = STRATEGIES = ("baseline", "optimal", "cot")

T = TypeVar("T")


async def run_on(thread: Executor | None, function: Callable[..., T], *arguments: Any) -> T:
    """Call a function on the thread, after its earlier work; without a thread, at once."""
    if thread is None:
        return function(*arguments)
    return await asyncio.wrap_future(thread.submit(function, *arguments))


@dataclass
class Play:
    """A text agent's episode. `sample` is the model's sample index, which differs by trial."""

    dialogue: Conversation
    sample: int = 0
    replies: list[Reply] = field(default_factory=list)  # from our client, if the agent uses it
    dropped_turns: int = 0  # forgotten because the model's context was full
    thread: Executor | None = None  # on which to `run_on` whatever acts on a dialogue that blocks
    reported: list[Usage] = field(default_factory=list)  # by an agent that has its own client


class TextAgent(ABC):
    """An agent for text episodes. One object runs many at once, so it keeps no episode state."""

    protocol: Protocol = "native"

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Return the settings that determine its behaviour, which a resumed run must match."""

    @abstractmethod
    async def play(self, play: Play) -> None:
        """Run one episode. `Crash` fails it; another `WorkflowBenchError` leaves it unscored."""
