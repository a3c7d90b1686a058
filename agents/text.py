"""What agents that play in words share."""

import typing
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from workflowbench.llm import Reply
from workflowbench.simulator.text.functions import Function
from workflowbench.simulator.text.prompts import Protocol
from workflowbench.simulator.text.turn import Turn

BASELINE, OPTIMAL, COT = STRATEGIES = ("baseline", "optimal", "cot")


class Conversation(typing.Protocol):
    """An episode in words, in any environment. The simulator's `Dialogue` documents each part.

    A method that raises `WorkflowBenchError` leaves the episode unscored.
    """

    opening: str
    turns: list[Turn]
    searches: int
    unreadable: int
    first_unreadable: str | None

    @property
    def ended(self) -> bool: ...
    def functions(self) -> Sequence[Function]: ...
    def say(self, reply: str) -> str: ...
    def call(self, name: str, arguments: object = None, preamble: str = "") -> str: ...
    def hand_in(self) -> None: ...


@dataclass
class Play:
    """An episode in an agent's hands. `sample` tells its draws from those of other trials."""

    dialogue: Conversation
    sample: int = 0
    replies: list[Reply] = field(default_factory=list)  # from our client, if the agent uses it
    dropped_turns: int = 0  # forgotten because the model's context was full


class TextAgent(ABC):
    """One object plays many episodes at once, so it keeps nothing between calls."""

    protocol: Protocol = "native"

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Return what decides its play. A resumed run must find it unchanged."""

    @abstractmethod
    async def play(self, play: Play) -> None:
        """Return when done or beaten. An exception means that the episode could not be run."""
