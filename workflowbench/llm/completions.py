"""Reading a chat completion, of which a compatible server may leave out any part."""

import json
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from workflowbench.llm.failures import ProviderError, UnusableReply
from workflowbench.llm.messages import Reply, ToolCall, Usage, well_formed


class _Function(BaseModel):
    name: str
    arguments: Any = None


class _Call(BaseModel):
    id: str | None = None
    function: _Function


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Counts(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Counts | None = None


def read_reply(body: bytes) -> Reply:
    try:
        completion = _Completion.model_validate(well_formed(json.loads(body)))
    except (ValueError, RecursionError):
        what = "an HTML page" if body.lstrip().startswith(b"<") else "not a chat completion"
        raise ProviderError(f"the reply is {what}; check the base URL") from None
    counts = completion.usage or _Counts()
    usage = Usage(1, unmetered_calls=1)
    if counts.prompt_tokens is not None and counts.completion_tokens is not None:
        usage = Usage(1, counts.prompt_tokens, counts.completion_tokens)

    def unusable(why: str) -> ProviderError:
        return ProviderError(why) if usage.unmetered_calls else UnusableReply(why, usage)

    if not completion.choices:
        raise unusable("the reply has no choices")
    reason = completion.choices[0].finish_reason or "stop"
    message = completion.choices[0].message or _Message()
    if reason in ("content_filter", "error", "abort"):
        raise unusable(f"the server cut the reply short ({reason})")
    content = message.refusal or message.content
    # A reasoning model that thinks until its tokens run out has answered, with nothing.
    if content is None and not message.tool_calls and reason != "length":
        raise unusable("the reply has no content")
    text = "".join(part.text for part in content) if isinstance(content, list) else content
    calls = tuple(
        ToolCall(call.function.name, _as_json(call.function.arguments), call.id or f"call_{index}")
        for index, call in enumerate(message.tool_calls or [])
    )
    return Reply(text or "", calls, reason, usage)


def _as_json(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments or {})
