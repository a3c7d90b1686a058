"""Reading a chat completion, of which a compatible server may leave out any part.

Its counts of tokens also show when a server has cut the prompt without saying so, as Ollama does.
"""

import json
from collections.abc import Sequence, Sized
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from workflowbench.llm.messages import Message, Reply, ToolCall, Usage
from workflowbench.llm.providers.translation import SYSTEM_ROLES, parsed, unusable, usage_of

# What providers add to a message or a tool call and want back on the next turn: DeepSeek's and
# OpenRouter's reasoning, and Gemini's thought signature.
PROVIDER_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")
_CONVERSATIONS_KEPT = 4096
_SMALLEST_CONTEXT = 512
_SPECIAL_TOKENS = 4
# Servers behind one address may lay out the same prompt, and above all its tools, differently.
_TEMPLATE_TOKENS, _TEMPLATE_TOKENS_A_TOOL = 96, 24
_CHARACTERS_A_TOKEN = 4.4  # more than prompts with code or tool names have


class _Extensible(BaseModel, extra="allow"):
    def provider_fields(self) -> dict[str, Any]:
        extra = self.model_extra or {}
        return {name: extra[name] for name in PROVIDER_FIELDS if extra.get(name) is not None}


class _Function(BaseModel):
    name: str
    arguments: Any = None


class _Call(_Extensible):
    id: str | None = None
    function: _Function


class _Part(BaseModel):
    text: str = ""


class _Message(_Extensible):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class InputDetails(BaseModel):
    """The kinds of token in a prompt, in both of OpenAI's APIs."""

    cached_tokens: NonNegativeInt | None = None
    cache_write_tokens: NonNegativeInt | None = None


class OutputDetails(BaseModel):
    """The kinds of token in a reply, in both of OpenAI's APIs."""

    reasoning_tokens: NonNegativeInt | None = None


class _Counts(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    prompt_tokens_details: InputDetails | None = None
    completion_tokens_details: OutputDetails | None = None

    def usage(self) -> Usage:
        """Reasoning is billed as output, but Gemini and xAI leave it out of `completion_tokens`."""
        read, written = self.prompt_tokens, self.completion_tokens
        if read is None or (written is None and self.total_tokens is None):
            return Usage(1, unmetered_calls=1)
        written = written or 0
        reasoning = (self.completion_tokens_details or OutputDetails()).reasoning_tokens or 0
        if reasoning > written:  # so it is not among them
            written += reasoning
        hidden = max((self.total_tokens or 0) - read - written, 0)
        details = self.prompt_tokens_details or InputDetails()
        cached, stored = details.cached_tokens, details.cache_write_tokens
        return usage_of(read, written + hidden, cached, stored, max(reasoning, hidden))


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Counts | None = None


def read_completion(body: bytes) -> Reply:
    """Return the reply in a chat completion's body, or raise ProviderError if it has none."""
    completion = parsed(body, _Completion, "a chat completion")
    usage = (completion.usage or _Counts()).usage()
    if not completion.choices:
        raise unusable("the reply has no choices", usage)
    reason = completion.choices[0].finish_reason or "stop"
    message = completion.choices[0].message or _Message()
    if reason in ("content_filter", "error", "abort"):
        raise unusable(f"the server cut the reply short ({reason})", usage)
    content = message.refusal or message.content
    # A model that only thinks, or whose call the server drops, has answered: with nothing.
    thought = message.reasoning or message.provider_fields().get("reasoning_content")
    answered = thought or reason == "length" or "malformed_function_call" in reason.lower()
    if content is None and not message.tool_calls and not answered:
        raise unusable("the reply has no content", usage)
    text = "".join(part.text for part in content) if isinstance(content, list) else content
    calls = tuple(
        ToolCall(
            call.function.name,
            _as_json(call.function.arguments),
            call.id or f"call_{index}",
            call.provider_fields(),
        )
        for index, call in enumerate(message.tool_calls or [])
    )
    return Reply(text or "", calls, reason, usage, provider_fields=message.provider_fields())


def _as_json(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments or {})


class PromptCounts:
    """One server's counts of prompt tokens, held against the least that each prompt can have."""

    def __init__(self) -> None:
        self._highest = 0
        self._have_varied = False
        self._ceiling: int | None = None
        self._by_conversation: dict[int, tuple[int, int]] = {}  # counted, and least due

    def shows_a_cut(self, messages: Sequence[Message], tokens: int, tools: Sized = ()) -> bool:
        """Note that the server counted `tokens` in `messages`, and return whether too few."""
        if not tokens:
            return False
        self._have_varied |= self._highest not in (0, tokens)
        self._highest = max(self._highest, tokens)
        # Some servers give the same made-up count every time, which shows nothing.
        if not (self._have_varied or _is_a_context_size(tokens)):
            self._remember(messages, tokens, tokens)
            return False
        if tokens == self._ceiling or tokens < _fewest_tokens(messages):
            return True
        is_first_turn = all(message.get("role") in SYSTEM_ROLES for message in messages[:-1])
        if is_first_turn and self._fills_the_context(messages, tokens):
            return True
        earlier, due = self._after_previous_turn(messages)
        if tokens == earlier >= _SMALLEST_CONTEXT - _SPECIAL_TOKENS:
            self._ceiling = tokens
            return True
        if tokens < due - _TEMPLATE_TOKENS - _TEMPLATE_TOKENS_A_TOOL * len(tools):
            return True
        self._remember(messages, tokens, max(tokens, due))
        return False

    def _fills_the_context(self, messages: Sequence[Message], tokens: int) -> bool:
        """Whether a count that is only somewhat low also looks like the server's limit."""
        length = sum(len(str(message.get("content"))) for message in messages)
        is_low = length > _CHARACTERS_A_TOKEN * tokens
        is_top = self._have_varied and tokens == self._highest >= 2 * _SMALLEST_CONTEXT
        return is_low and is_top and _is_a_context_size(tokens)

    def _after_previous_turn(self, messages: Sequence[Message]) -> tuple[int, int]:
        """The count of the prompt that got the last reply, and the least that is due now."""
        roles = [message.get("role") for message in messages]
        last = max((i for i, role in enumerate(roles) if role == "assistant"), default=0)
        # Chat templates drop the reasoning behind tool calls once the user speaks again.
        if not last or (roles[last - 1], roles[-1]) == ("tool", "user"):
            return 0, 0
        counted, due = self._by_conversation.get(_key(messages[:last]), (0, 0))
        return counted, due + _fewest_tokens(messages[last:])

    def _remember(self, messages: Sequence[Message], counted: int, due: int) -> None:
        self._by_conversation[_key(messages)] = counted, due
        if len(self._by_conversation) > _CONVERSATIONS_KEPT:
            del self._by_conversation[next(iter(self._by_conversation))]


def _key(messages: Sequence[Message]) -> int:
    return hash(repr(tuple(messages)))


def _fewest_tokens(messages: Sequence[Message]) -> int:
    """A word is at least a token. The model's own words do not count: templates shorten them."""
    texts = [m.get("content") for m in messages if m.get("role") != "assistant"]
    # The second bound allows for servers that estimate their counts from the length.
    return sum(min(len(text.split()), len(text) // 6) for text in texts if isinstance(text, str))


def _is_a_context_size(tokens: int) -> bool:
    """Whether this is a power of two, give or take a few special tokens."""
    power = 1 << ((tokens + _SPECIAL_TOKENS).bit_length() - 1)
    return power >= _SMALLEST_CONTEXT and abs(tokens - power) <= _SPECIAL_TOKENS
