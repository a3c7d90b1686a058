"""Writing a request for OpenAI's Responses API, and reading its reply.

Nothing is stored at the server: reasoning comes back encrypted, and goes with the next request.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from workflowbench.llm.messages import Message, Reply, ToolCall, Usage
from workflowbench.llm.providers.completions import InputDetails, OutputDetails
from workflowbench.llm.providers.translation import (
    Part,
    original_parts,
    parsed,
    text_of,
    unusable,
    usage_of,
    with_original,
)

# A models file may hold these for chat completions, and the server then ask for this API.
_MOVED = {"reasoning_effort": ("reasoning", "effort"), "verbosity": ("text", "verbosity")}
_OUT_OF_ROOM = ("max_output_tokens", "reasoning_deadline_exceeded")


def responses_body(fields: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Return a chat request's `fields`, and the user's `extra` ones, in this API's form."""
    # It has no stop strings; `Model` cuts the text at them.
    body = {name: value for name, value in fields.items() if name not in ("messages", "stop")}
    body["input"] = [item for message in fields["messages"] for item in _items(message)]
    if "tools" in fields:
        # Left to itself, this API makes a schema strict, and so every optional argument required.
        body["tools"] = [
            {"type": "function", "strict": False, **tool["function"]} for tool in fields["tools"]
        ]
    body |= {"store": False, **extra}
    for name, (group, key) in _MOVED.items():
        if name in body:
            body[group] = {key: body.pop(name), **body.get(group, {})}
    return body


def _items(message: Message) -> Iterator[Part]:
    text = text_of(message)
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": text}
    elif original := original_parts(message):
        yield from original
    else:
        calls = message.get("tool_calls") or ()
        if text or not calls:
            yield {"role": message["role"], "content": text}
        for call in calls:
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


class _ResponseText(BaseModel, extra="allow"):
    text: str | None = None
    refusal: str | None = None


class _Item(BaseModel, extra="allow"):
    type: str
    content: list[_ResponseText] | None = None
    encrypted_content: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: str | None = None


class _ResponseCounts(BaseModel):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    total_tokens: NonNegativeInt | None = None
    input_tokens_details: InputDetails | None = None
    output_tokens_details: OutputDetails | None = None

    def usage(self) -> Usage:
        read, details = self.input_tokens, self.input_tokens_details or InputDetails()
        written = max(self.output_tokens, (self.total_tokens or 0) - read)
        reasoning = (self.output_tokens_details or OutputDetails()).reasoning_tokens
        return usage_of(read, written, details.cached_tokens, details.cache_write_tokens, reasoning)


class _Cause(BaseModel):
    code: str | None = None
    reason: str | None = None


class _ResponseBody(BaseModel):
    output: list[_Item]
    status: str | None = None
    error: _Cause | None = None
    incomplete_details: _Cause | None = None
    usage: _ResponseCounts | None = None


def read_response(body: bytes) -> Reply:
    """Return the reply in a response's body, or raise ProviderError if it has none."""
    response = parsed(body, _ResponseBody, "a response")
    usage = response.usage.usage() if response.usage else Usage(1, unmetered_calls=1)
    cause = response.error or response.incomplete_details or _Cause()
    cut_off = cause.reason in _OUT_OF_ROOM
    if response.status not in (None, "completed") and not cut_off:
        why = cause.code or cause.reason or response.status
        raise unusable(f"the server cut the reply short ({why:.80})", usage)
    if not response.output and not cut_off:
        raise unusable("the reply has no content", usage)
    texts = [
        "".join(part.text or part.refusal or "" for part in item.content or ())
        for item in response.output
        if item.type == "message"
    ]
    calls = tuple(
        ToolCall(item.name or "", item.arguments or "", item.call_id or f"call_{index}")
        for index, item in enumerate(response.output)
        if item.type == "function_call"
    )
    reason = "length" if cut_off else "tool_calls" if calls else "stop"
    reply = Reply("\n".join(texts), calls, reason, usage)
    thoughts = [item for item in response.output if item.type == "reasoning"]
    # The server could not look up reasoning that has only an id, and refuses any that ends a turn.
    if any(not (each.encrypted_content or each.content) for each in thoughts):
        return reply
    items = [item.model_dump(exclude_none=True) for item in response.output]
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    return with_original(reply, items)
