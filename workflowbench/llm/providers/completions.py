"""Reading a chat completion, of which a compatible server may leave out any part."""

import json
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from workflowbench.llm.failures import ProviderError, UnusableReply
from workflowbench.llm.messages import Reply, ToolCall, Usage, well_formed

# What providers add to a message or a tool call and want back on the next turn: DeepSeek's and
# OpenRouter's reasoning, and Gemini's thought signature.
PROVIDER_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")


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


class _OutputDetails(BaseModel):
    reasoning_tokens: NonNegativeInt | None = None


class _Counts(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    completion_tokens_details: _OutputDetails | None = None

    def usage(self) -> Usage:
        """Reasoning is billed as output, but Gemini and xAI leave it out of `completion_tokens`."""
        read, written = self.prompt_tokens, self.completion_tokens
        if read is None or (written is None and self.total_tokens is None):
            return Usage(1, unmetered_calls=1)
        written = written or 0
        reasoning = (self.completion_tokens_details or _OutputDetails()).reasoning_tokens or 0
        if reasoning > written:  # so it is not among them
            written += reasoning
        return Usage(1, read, max(written, (self.total_tokens or 0) - read))


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Counts | None = None


def read_reply(body: bytes) -> Reply:
    try:
        completion = _Completion.model_validate(well_formed(json.loads(body)))
    except (ValueError, RecursionError):
        what = "an HTML page" if body.lstrip().startswith(b"<") else "not a chat completion"
        raise ProviderError(f"the reply is {what}; check the base URL") from None
    usage = (completion.usage or _Counts()).usage()

    def unusable(why: str) -> ProviderError:
        return ProviderError(why) if usage.unmetered_calls else UnusableReply(why, usage)

    if not completion.choices:
        raise unusable("the reply has no choices")
    reason = completion.choices[0].finish_reason or "stop"
    message = completion.choices[0].message or _Message()
    if reason in ("content_filter", "error", "abort"):
        raise unusable(f"the server cut the reply short ({reason})")
    content = message.refusal or message.content
    # A model that only thinks, or whose call the server drops, has answered: with nothing.
    thought = message.reasoning or message.provider_fields().get("reasoning_content")
    answered = thought or reason == "length" or "malformed_function_call" in reason.lower()
    if content is None and not message.tool_calls and not answered:
        raise unusable("the reply has no content")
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
