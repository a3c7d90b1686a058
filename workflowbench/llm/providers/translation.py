"""What the providers' APIs share in translating a conversation and reading a reply.

Conversations are kept in the form of OpenAI's chat API. The other APIs want a reply back exactly as
they gave it, with its signed or encrypted reasoning, so a message carries its `ORIGINAL` parts too.
"""

import dataclasses
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.failures import ProviderError, UnusableReply
from workflowbench.llm.messages import ORIGINAL, Message, Reply, ToolCall, Usage, well_formed

Part = dict[str, Any]
Body = TypeVar("Body", bound=BaseModel)

SYSTEM_ROLES = ("system", "developer")
NO_TEXT = "(empty)"  # Anthropic and Gemini refuse a turn with nothing in it


def text_of(message: Message) -> str:
    """Return a message's content, which is a text or a list of text parts."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    if not all(isinstance(part, Mapping) and "text" in part for part in content):
        raise WorkflowBenchError("this provider is sent text only, and a message holds other parts")
    return "".join(part["text"] for part in content)


def system_text(messages: Sequence[Message]) -> str:
    """Return the system messages as one text, for the APIs that take it apart from the turns."""
    return "\n\n".join(text_of(each) for each in messages if each["role"] in SYSTEM_ROLES)


def original_parts(message: Message) -> list[Part]:
    """Return the parts of an assistant message as its API gave them, if they are to go back."""
    return list(message.get(ORIGINAL, {}).get("parts", ()))


def calls_in(message: Message) -> list[tuple[str, str, dict[str, Any]]]:
    """Return the id, the name and the parsed arguments of each of a message's tool calls."""
    functions = [(call["id"], call["function"]) for call in message.get("tool_calls") or ()]
    calls = [ToolCall(each["name"], each["arguments"], key) for key, each in functions]
    accepted = [(call.id, call.for_history()["function"]) for call in calls]
    return [(key, each["name"], json.loads(each["arguments"])) for key, each in accepted]


def declaration(function: Mapping[str, Any], schema_key: str) -> dict[str, Any]:
    """Return an OpenAI function definition with its schema, always an object's, at `schema_key`."""
    named = {key: function[key] for key in ("name", "description") if function.get(key)}
    return named | {schema_key: {"type": "object", **function.get("parameters", {})}}


def alternating(turns: Iterable[tuple[str, list[Part]]], key: str) -> list[dict[str, Any]]:
    """Join the turns of one role that follow each other, such as the results of parallel calls."""
    joined: list[dict[str, Any]] = []
    for role, parts in turns:
        if not joined or joined[-1]["role"] != role:
            joined.append({"role": role, key: []})
        joined[-1][key] += parts
    return joined


def parsed(body: bytes, form: type[Body], what: str) -> Body:
    """Return a reply's body as `form`, or raise ProviderError that says it is not `what`."""
    try:
        return form.model_validate(well_formed(json.loads(body)))
    except (ValueError, RecursionError):
        found = "an HTML page" if body.lstrip().startswith(b"<") else f"not {what}"
        raise ProviderError(f"the reply is {found}; check the base URL") from None


def usage_of(
    read: int, written: int, cached: int | None, cache_write: int | None, reasoning: int | None
) -> Usage:
    """Return one call's usage. The last three counts are parts of the first two."""
    cached = min(cached or 0, read)
    return Usage(
        1,
        read,
        written,
        cached_tokens=cached,
        cache_write_tokens=min(cache_write or 0, read - cached),
        reasoning_tokens=min(reasoning or 0, written),
    )


def unusable(why: str, usage: Usage) -> ProviderError:
    """Return the error for a reply with nothing to act on, which is charged if it has counts."""
    return ProviderError(why) if usage.unmetered_calls else UnusableReply(why, usage)


def with_original(reply: Reply, parts: Sequence[Part]) -> Reply:
    """Return the reply with its parts, unless the API would refuse them in a history."""
    is_whole = all(
        call.for_history()["function"] == {"name": call.name, "arguments": call.arguments}
        for call in reply.tool_calls
    )
    if reply.cut_off or not is_whole or not (reply.text.strip() or reply.tool_calls):
        return reply
    return dataclasses.replace(reply, provider_fields={ORIGINAL: {"parts": list(parts)}})
