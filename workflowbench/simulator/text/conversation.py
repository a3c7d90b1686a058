"""What every episode in words shares: turns, calls in text or native, and unreadable replies."""

import difflib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection

from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.text.calls import (
    Call,
    UnreadableError,
    as_json,
    known_name,
    native_call,
)
from workflowbench.simulator.text.functions import Function
from workflowbench.simulator.text.prompts import UNREADABLE_REPLIES
from workflowbench.simulator.text.turn import Turn

ENDED = "The task has ended."


class Conversation(ABC):
    """One episode as an exchange of words. Every text agent plays through one.

    A method that raises `WorkflowBenchError` leaves the episode unscored.

    Args:
        opening: The first message.
        names: The tools and actions that can be called.
        advice: What is added to the answer to an unreadable reply.

    Attributes:
        turns: All that has been said.
        unreadable: How many replies held no usable call. The fourth ends the episode.
        first_unreadable: The first of them, as the agent wrote it.
    """

    def __init__(self, opening: str, names: Collection[str], advice: str) -> None:
        self.opening = opening
        self.turns = [Turn("environment", opening)]
        self.searches = 0
        self.unreadable = 0
        self.first_unreadable: str | None = None
        self._names, self._advice = names, advice

    @property
    @abstractmethod
    def ended(self) -> bool:
        """Whether the episode is over."""

    @abstractmethod
    def functions(self) -> list[Function]:
        """The tools and the actions, for native tool calls."""

    @abstractmethod
    def say(self, reply: str) -> str:
        """Act on a reply in plain text, and return the result."""

    def call(self, name: str, arguments: object = None, preamble: str = "") -> str:
        """Act on a native call, whose arguments are a mapping or the JSON of one."""
        name = known_name(name, self._names)
        try:
            said = str(native_call(name, arguments))
        except UnreadableError:
            said = f"{name}({arguments if isinstance(arguments, str) else '...'})"
        return self._answer(
            f"{preamble}\n{said}".lstrip(), lambda: self._act(native_call(name, arguments))
        )

    @abstractmethod
    def hand_in(self, answer: object = None) -> None:
        """End an episode that the agent has left, with what it returned."""

    @abstractmethod
    def give_up(self) -> None:
        """End the episode as lost, unless it has ended."""

    def close(self) -> None:  # noqa: B027
        """Release whatever the episode holds."""

    @abstractmethod
    def _act(self, call: Call) -> str:
        """Make the call, or raise `UnreadableError`."""

    @abstractmethod
    def _budget_line(self) -> str:
        """What follows each result."""

    def _unknown_tool(self, name: str) -> UnreadableError:
        close = difflib.get_close_matches(name[:80], sorted(self._names), 1, 0.8)
        hint = f" (the nearest name is {close[0]})" if close else ""
        return UnreadableError(f"there is no tool {as_json(name[:80])}{hint}")

    def _answer(self, said: str, act: Callable[[], str]) -> str:
        if self.ended:
            raise WorkflowBenchError("the episode has ended or has not begun; call reset first")
        try:
            result = act()
        except UnreadableError as error:
            if self.first_unreadable is None:
                self.first_unreadable = said
            self.unreadable += 1
            if self.unreadable > UNREADABLE_REPLIES:
                self.give_up()
            result = f"Nothing was done: {error}.{'' if self.ended else self._advice}"
        result += f"\n{ENDED if self.ended else self._budget_line()}"
        self.turns += [Turn("agent", said), Turn("environment", result)]
        return result
