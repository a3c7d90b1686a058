"""What goes to a model and what comes back."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workflowbench.thoughts import after_thoughts

# As in OpenAI's chat API: {"role": "user", "content": "..."}.
Message = Mapping[str, Any]

# The key under which an assistant message holds its parts as its provider's own API gave them.
ORIGINAL = "original"

_LONGEST_FUNCTION_NAME = 64


def well_formed(value: object) -> Any:
    """A copy of JSON data without half surrogate pairs, which a reply cut mid-emoji can hold."""
    return json.loads(json.dumps(value, ensure_ascii=False, default=dict).encode(errors="replace"))


@dataclass(frozen=True)
class Request:
    """A request as a `Provider` receives it, with the model's sampling settings filled in.

    Attributes:
        messages: The conversation, in the form of OpenAI's chat API.
        temperature: The sampling temperature, or None for the server's default.
        top_p: The nucleus sampling threshold, or None for the server's default.
        max_tokens: The token limit for the reply, including reasoning.
        stop: Stop sequences.
        tools: The functions that the model may call, in OpenAI's form.
        sample: The index that tells independent samples of one prompt apart.
    """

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
        """Return the prompt's length in bytes, which no tokenizer's count exceeds."""
        return len(json.dumps([self.messages, self.tools], default=dict))


@dataclass(frozen=True)
class ToolCall:
    """A native tool call.

    Attributes:
        name: The function's name.
        arguments: JSON as the model wrote it, which may not parse.
        id: The id by which the call's result refers to it.
        provider_fields: Data to send back with the call, such as Gemini's thought signature.
    """

    name: str
    arguments: str
    id: str = "call_0"
    provider_fields: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def for_history(self) -> dict[str, Any]:
        """Return the call for an assistant message, repaired if servers would reject it."""
        name = re.sub(r"[^A-Za-z0-9_-]", "_", self.name)[:_LONGEST_FUNCTION_NAME] or "_"
        function = {"name": name, "arguments": _as_json_object(self.arguments)}
        return {"id": self.id, "type": "function", "function": function, **self.provider_fields}


def _as_json_object(arguments: str) -> str:
    try:
        parsed = json.loads(arguments.strip() or "{}")
        if isinstance(parsed, str):
            return _as_json_object(parsed)
        if isinstance(parsed, dict):
            # Python reads NaN and half a surrogate pair, which other parsers refuse.
            json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()
            return arguments.strip() or "{}"
    except (ValueError, RecursionError):
        pass
    return json.dumps({"unparsed": well_formed(arguments)})


@dataclass(frozen=True)
class Usage:
    """Counts of calls, tokens and US dollars. Instances can be added and subtracted.

    Attributes:
        calls: The number of calls.
        input_tokens: The tokens of the prompts.
        output_tokens: The tokens of the replies, reasoning included.
        cost: US dollars, or None if any part of the cost is unknown.
        unmetered_calls: The calls for which the server gave no counts, whose tokens are missing.
        cached_tokens: The input tokens that the provider read from its cache of prompts.
        cache_write_tokens: The input tokens that it wrote to that cache.
        reasoning_tokens: The output tokens that were reasoning, where the provider tells.
    """

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    unmetered_calls: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0

    @property
    def tokens(self) -> int:
        """The input and output tokens together."""
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
            self.unmetered_calls + other.unmetered_calls,
            self.cached_tokens + other.cached_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
        )

    def __sub__(self, earlier: "Usage") -> "Usage":
        return Usage(
            self.calls - earlier.calls,
            self.input_tokens - earlier.input_tokens,
            self.output_tokens - earlier.output_tokens,
            None if self.cost is None else self.cost - (earlier.cost or 0.0),
            self.unmetered_calls - earlier.unmetered_calls,
            self.cached_tokens - earlier.cached_tokens,
            self.cache_write_tokens - earlier.cache_write_tokens,
            self.reasoning_tokens - earlier.reasoning_tokens,
        )

    def __str__(self) -> str:
        cost = "cost unknown" if self.cost is None else f"${self.cost:,.4f}"
        missing = f" ({self.unmetered_calls:,} gave no counts)" if self.unmetered_calls else ""
        cached = f" ({self.cached_tokens:,} cached)" if self.cached_tokens else ""
        reasoning = f" ({self.reasoning_tokens:,} reasoning)" if self.reasoning_tokens else ""
        return (
            f"{self.calls:,} calls{missing}, {self.input_tokens:,} tokens in{cached}, "
            f"{self.output_tokens:,} out{reasoning}, {cost}"
        )


@dataclass(frozen=True)
class Reply:
    """A model's answer. A cached reply keeps the usage and endpoint of the call that made it.

    Attributes:
        text: What the model wrote. `answer` is this without its reasoning.
        tool_calls: Its native tool calls.
        finish_reason: "length" if it was cut off at `max_tokens`, and usually "stop" otherwise.
        usage: The call's tokens and cost.
        endpoint: The name of the endpoint that answered.
        cached: Whether it came from the cache.
        shared: Whether it came from the cache that is shared between runs.
        context_full: Whether it was cut off because the prompt took most of the context.
        provider_fields: Data to send back with the message, such as `reasoning_content`.
    """

    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    finish_reason: str = "stop"
    usage: Usage = Usage(calls=1, cost=None, unmetered_calls=1)
    endpoint: str = ""
    cached: bool = False
    shared: bool = False
    context_full: bool = False
    provider_fields: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def cut_off(self) -> bool:
        """Whether the reply ran out of tokens before the model had finished."""
        return self.finish_reason == "length"

    @property
    def answer(self) -> str:
        """The text without the reasoning that some servers leave in it."""
        return after_thoughts(self.text)

    def as_message(self) -> dict[str, Any]:
        """Return the assistant message that continues the conversation."""
        message = {"role": "assistant", "content": self.text, **self.provider_fields}
        if self.tool_calls:
            message["tool_calls"] = [call.for_history() for call in self.tool_calls]
        return message
