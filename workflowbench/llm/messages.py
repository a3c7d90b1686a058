"""What goes to a model and what comes back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

# As in OpenAI's chat API: {"role": "user", "content": "..."}.
Message = Mapping[str, Any]


def well_formed(value: object) -> Any:
    """A copy of JSON data without half surrogate pairs, which a reply cut mid-emoji can hold."""
    return json.loads(json.dumps(value, ensure_ascii=False, default=dict).encode(errors="replace"))


@dataclass(frozen=True)
class Request:
    """One call, with the model's default sampling filled in. None leaves a choice to the server."""

    messages: tuple[Message, ...]
    temperature: float | None
    top_p: float | None
    max_tokens: int
    stop: tuple[str, ...] = ()
    tools: tuple[Mapping[str, Any], ...] = ()
    sample: int = 0

    @property
    def prompt(self) -> str:
        """The text of the last message."""
        return str(self.messages[-1].get("content") or "")

    def size(self) -> int:
        """The prompt's length in bytes, which no tokenizer's count exceeds."""
        return len(json.dumps([self.messages, self.tools], default=dict))


@dataclass(frozen=True)
class ToolCall:
    """A native tool call. `arguments` is JSON as the model wrote it, and may not parse."""

    name: str
    arguments: str
    id: str = "call_0"


@dataclass(frozen=True)
class Usage:
    """Calls, tokens and US dollars; usages add up. An unknown cost is None, and stays so."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    unmetered_calls: int = 0  # the server gave no counts, so their tokens are missing here

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
            self.unmetered_calls + other.unmetered_calls,
        )

    def __str__(self) -> str:
        cost = "cost unknown" if self.cost is None else f"${self.cost:,.4f}"
        missing = f" ({self.unmetered_calls:,} gave no counts)" if self.unmetered_calls else ""
        return (
            f"{self.calls:,} calls{missing}, {self.input_tokens:,} tokens in, "
            f"{self.output_tokens:,} out, {cost}"
        )


@dataclass(frozen=True)
class Reply:
    """A model's answer. A cached reply keeps the usage and endpoint of the call that made it."""

    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    finish_reason: str = "stop"  # "length" if it was cut off at max_tokens
    usage: Usage = Usage(calls=1, cost=None, unmetered_calls=1)
    endpoint: str = ""
    cached: bool = False

    def as_message(self) -> dict[str, Any]:
        """The assistant message that continues the conversation."""
        message: dict[str, Any] = {"role": "assistant", "content": self.text}
        if self.tool_calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in self.tool_calls
            ]
        return message


class Backend(Protocol):
    """One place that answers requests. It counts tokens, and leaves the cost to its caller."""

    async def answer(self, request: Request) -> Reply:
        """Raises ProviderError when there is no usable reply."""

    def identity(self) -> object:
        """JSON that tells this backend's replies from another's in the cache."""

    async def close(self) -> None:
        """Release what it holds; it may still be asked again."""
