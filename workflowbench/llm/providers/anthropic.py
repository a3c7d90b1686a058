"""Anthropic's Messages API, through its SDK."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from workflowbench.errors import import_extra
from workflowbench.llm.messages import Message, Reply, ToolCall, Usage
from workflowbench.llm.providers.refusals import Dialect, Refusal
from workflowbench.llm.providers.remote import RemoteProvider
from workflowbench.llm.providers.translation import (
    NO_TEXT,
    SYSTEM_ROLES,
    Part,
    alternating,
    calls_in,
    declaration,
    original_parts,
    parsed,
    system_text,
    text_of,
    unusable,
    usage_of,
    with_original,
)
from workflowbench.llm.settings import EndpointSettings

_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
}


class AnthropicProvider(RemoteProvider):
    """Claude, at Anthropic's address or a compatible server's."""

    url = "https://api.anthropic.com"
    url_variable = "ANTHROPIC_BASE_URL"
    key_variables = ("ANTHROPIC_API_KEY",)

    def __init__(self, settings: EndpointSettings) -> None:
        self._sdk = import_extra("anthropic", "anthropic")
        added = {"cache_control": {"type": "ephemeral"}}
        super().__init__(settings, Dialect("max_tokens", "messages", added=added))
        self._client: Any = None
        thinking = settings.extra_body.get("thinking")
        if isinstance(thinking, Mapping) and isinstance(thinking.get("budget_tokens"), int):
            self.least_tokens = thinking["budget_tokens"] + 1

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def _post(self, fields: dict[str, Any], dialect: Dialect) -> bytes | Refusal:
        settings, sdk = self.settings, self._sdk
        if self._client is None:
            self._client = sdk.AsyncAnthropic(
                base_url=settings.base_url, **self._client_options(sdk, "ANTHROPIC_CUSTOM_HEADERS")
            )
        body = {"model": settings.model_name, **_messages_body(fields), **settings.extra_body}
        options = {"follow_redirects": False}  # which could take the key to another address
        call = self._client.post("/v1/messages", body=body, cast_to=bytes, options=options)
        return await self._through(sdk, call)

    def _read(self, body: bytes, dialect: Dialect) -> Reply:
        message = parsed(body, _MessagesBody, "a message")
        usage = message.usage.usage() if message.usage else Usage(1, unmetered_calls=1)
        # "refusal" is the verdict of a classifier, and not something that the model wrote.
        if not (reason := _FINISH_REASONS.get(message.stop_reason or "end_turn")):
            raise unusable(f"the server cut the reply short ({message.stop_reason:.80})", usage)
        blocks = message.content
        if reason == "length" and blocks and blocks[-1].type == "tool_use":
            blocks = blocks[:-1]  # its input parses, and lacks whatever was still to come
        calls = tuple(
            ToolCall(block.name or "", json.dumps(block.input or {}), block.id or f"call_{index}")
            for index, block in enumerate(blocks)
            if block.type == "tool_use"
        )
        text = "".join(block.text or "" for block in blocks if block.type == "text")
        # A blank text block is refused in a history.
        kept = [block for block in blocks if block.type != "text" or (block.text or "").strip()]
        parts = [block.model_dump(exclude_unset=True) for block in kept]
        return with_original(Reply(text, calls, reason, usage), parts)


def _messages_body(fields: Mapping[str, Any]) -> dict[str, Any]:
    body, messages = dict(fields), fields["messages"]
    body["messages"] = alternating(_turns(messages), "content")
    if system := system_text(messages):
        body["system"] = system
    # Blank ones are refused; `Model` cuts the text at them.
    if stop := [text for text in body.pop("stop", ()) if text.strip()]:
        body["stop_sequences"] = stop
    if "tools" in fields:
        body["tools"] = [declaration(tool["function"], "input_schema") for tool in fields["tools"]]
    elif len(body["messages"]) == 1:  # caching costs extra, and pays only if another turn follows
        body.pop("cache_control", None)
    return body


def _turns(messages: Sequence[Message]) -> Iterator[tuple[str, list[Part]]]:
    sent_ids: dict[str, str] = {}
    for number, message in enumerate(messages):
        role, text = message["role"], text_of(message)
        if role == "tool":
            key = sent_ids.get(message["tool_call_id"], message["tool_call_id"])
            yield "user", [{"type": "tool_result", "tool_use_id": key, "content": text}]
        elif original := original_parts(message):
            sent_ids = {}
            yield role, original
        elif role not in SYSTEM_ROLES:
            calls = calls_in(message)
            # Other servers' ids recur from turn to turn, and hold characters that are refused here.
            sent_ids = {key: re.sub(r"[^\w-]", "_", f"{key}_{number}") for key, _, _ in calls}
            blocks: list[Part] = [{"type": "text", "text": text}] if text.strip() else []
            blocks += [
                {"type": "tool_use", "id": sent_ids[key], "name": name, "input": arguments}
                for key, name, arguments in calls
            ]
            yield role, blocks or [{"type": "text", "text": NO_TEXT}]


class _ContentBlock(BaseModel, extra="allow"):
    type: str
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None


class _ThinkingDetails(BaseModel):
    thinking_tokens: NonNegativeInt | None = None


class _MessagesCounts(BaseModel):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_read_input_tokens: NonNegativeInt | None = None
    cache_creation_input_tokens: NonNegativeInt | None = None
    output_tokens_details: _ThinkingDetails | None = None

    def usage(self) -> Usage:
        """Here `input_tokens` leaves out what was read from the cache or written to it."""
        cached, stored = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        thinking = (self.output_tokens_details or _ThinkingDetails()).thinking_tokens
        read = self.input_tokens + cached + stored
        return usage_of(read, self.output_tokens, cached, stored, thinking)


class _MessagesBody(BaseModel):
    content: list[_ContentBlock]
    stop_reason: str | None = None
    usage: _MessagesCounts | None = None
