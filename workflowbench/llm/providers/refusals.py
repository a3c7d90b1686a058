"""Reading why a server refused a request, and rewording the request so that it is accepted.

Compatible servers differ in what they take, and a model's name does not tell. So the first request
asks for everything, and each refusal removes or lowers what it names.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from workflowbench.llm.messages import ORIGINAL, Message, Request
from workflowbench.llm.providers.completions import PROVIDER_FIELDS

TOKEN_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")

_INVALID = (400, 413, 422)
_LOWEST_LIMIT = 512
_MOST_STOP_STRINGS = 4

_FULL_CONTEXT = re.compile(
    r"context[ _](length|size|limit|window(?!`))"  # OpenAI, vLLM, llama.cpp; not Groq's ceiling
    r"|max(imum)?[ _]model[ _]len"  # vLLM
    r"|input token count"  # Gemini
    r"|(prompt|input)( \(.{1,30}\))? is too long|maximum prompt length"  # Anthropic, vLLM, xAI
    r"|reduce the length of the messages"  # Groq
    r"|`inputs` (tokens|must have less than)",  # Text Generation Inference
    re.IGNORECASE,
)
_TOKEN_LIMIT = re.compile(r"max[_ ]?(completion|output|new)?[_ ]?tokens", re.IGNORECASE)
_TOO_MANY = re.compile(r"too (large|high|big)|exceed|greater|less than|range", re.IGNORECASE)
# OpenAI and Groq count the limit itself against a minute's allowance of tokens.
_OVER_ALLOWANCE = re.compile(r"request too large.*tokens per min", re.IGNORECASE)
# Anthropic's "input length and `max_tokens` exceed context limit: 190000 + 32768 > 200000".
_PROMPT_AND_CONTEXT = re.compile(r"(\d+) \+ \d+ > (\d+)")
_WANTS_RESPONSES = re.compile(
    r"v1/responses|Responses API|not a chat model|chatCompletion operation does not work"  # Azure
)
# Reasoning is signed for one model, one account and, at Anthropic, all the turns before it.
_BAD_REASONING = re.compile(
    r"signature|`(redacted_)?thinking` block|encrypted.content.*verif|'reasoning'|'rs_", re.I
)
_NUMBER = re.compile(r"(?<![\w.-])\d{3,7}(?![\w-])")
_MALFORMED_CALL = re.compile(
    r"tool_use_failed|error parsing tool call|Failed to parse tool call"  # Groq, Ollama, llama.cpp
)


@dataclass(frozen=True)
class Refusal:
    """An HTTP error. `text` is its body, without any part of the request that it quotes."""

    status: int
    text: str
    message: str

    @classmethod
    def read(cls, status: int, body: str) -> "Refusal":
        try:
            found = json.loads(body, object_hook=lambda d: {k: d[k] for k in d if k != "input"})
        except (ValueError, RecursionError):
            return cls(status, body, "an HTML page" if body.lstrip().startswith("<") else body)
        text = json.dumps(found, ensure_ascii=False)
        if isinstance(found, list) and found:  # Gemini
            found = found[0]
        for key in ("error", "detail", "message"):
            if isinstance(found, dict) and key in found:
                found = found[key]
        return cls(status, text, str(found))

    @property
    def context_is_full(self) -> bool:
        return self.status in _INVALID and bool(_FULL_CONTEXT.search(self.text))

    @property
    def blames_the_models_call(self) -> bool:
        """Whether the model wrote a tool call that the server could not parse."""
        return self.status in (400, 500) and bool(_MALFORMED_CALL.search(self.text))

    @property
    def is_of_the_key(self) -> bool:
        return self.status in (401, 403) or "API_KEY_INVALID" in self.text  # Gemini's is a 400

    def names(self, name: str) -> bool:
        spelling = name.replace("_", "_?")  # Gemini writes topP
        return self.status in _INVALID and bool(re.search(rf"\b{spelling}\b", self.text, re.I))


@dataclass(frozen=True)
class Dialect:
    """What one server is known to accept."""

    limit_name: str
    api: Literal["chat", "responses", "messages", "gemini"] = "chat"
    model: str = ""
    may_switch: bool = False  # from chat completions to the Responses API
    added: Mapping[str, Any] = field(default_factory=dict)  # fields that help, and may be refused
    renamed: bool = False
    most_tokens: int | None = None
    # A token limit and a prompt size that overflowed the context together. From these up, no limit
    # is sent: the server then gives all the room that is left, which is less than the limit.
    overflow: tuple[int, int] | None = None
    left_out: frozenset[str] = frozenset()
    # These two hold for one request: what its prompt leaves of the context, where a limit must be
    # sent, and whether earlier replies go back without their signed reasoning.
    room: int | None = None
    unsigned: bool = False

    @property
    def author(self) -> str:
        """Whose replies can go back in their original form."""
        return f"{self.model} {self.api}"

    def as_responses(self) -> "Dialect":
        added = {"include": ["reasoning.encrypted_content"]}
        return replace(
            self, api="responses", limit_name="max_output_tokens", may_switch=False, added=added
        )

    def limit_for(self, request: Request) -> int | None:
        limit = min(filter(None, (request.max_tokens, self.most_tokens, self.room)))
        if self.overflow and limit >= self.overflow[0] and request.size() >= self.overflow[1]:
            return None
        return limit

    def body(self, request: Request) -> dict[str, Any]:
        """Return the request's fields, with messages and tools in the form of the chat API."""
        fields = {
            "messages": [self._accepted(message) for message in request.messages],
            self.limit_name: self.limit_for(request),
            "temperature": request.temperature,
            "top_p": request.top_p,
            "stop": request.stop[:_MOST_STOP_STRINGS] or None,
            "tools": request.tools or None,
            **self.added,
        }
        return {k: v for k, v in fields.items() if v is not None and k not in self.left_out}

    def _accepted(self, message: Message) -> Message:
        if ORIGINAL in message and (self.unsigned or message[ORIGINAL]["author"] != self.author):
            message = {key: value for key, value in message.items() if key != ORIGINAL}
        if self.left_out.isdisjoint(PROVIDER_FIELDS):
            return message
        kept = {key: value for key, value in message.items() if key not in self.left_out}
        if kept.get("tool_calls"):
            kept["tool_calls"] = [self._accepted(call) for call in kept["tool_calls"]]
        return kept

    def after(self, refusal: Refusal, request: Request) -> "Dialect | None":
        """Return the dialect to try next, or None if no rewording can help."""
        limit, body = self.limit_for(request), self.body(request)
        if refusal.blames_the_models_call:
            return None
        if (
            self.may_switch
            and refusal.status in (400, 404)
            and _WANTS_RESPONSES.search(refusal.text)
        ):
            return self.as_responses()
        if refusal.context_is_full and limit and self.api == "messages":
            room = _room_left(refusal)
            return replace(self, room=room) if _LOWEST_LIMIT <= room < limit else None
        if refusal.context_is_full:
            return replace(self, overflow=(limit, request.size())) if limit else None
        is_signed = any(ORIGINAL in message for message in body["messages"])
        if is_signed and refusal.status in (400, 404) and _BAD_REASONING.search(refusal.text):
            return replace(self, unsigned=True)
        if limit and (lower := _lower_limit(refusal, limit)):
            return replace(self, most_tokens=lower)
        if limit and self.api == "chat" and refusal.names(self.limit_name) and not self.renamed:
            other = TOKEN_LIMIT_NAMES[self.limit_name == "max_tokens"]
            return replace(self, limit_name=other, renamed=True)
        sent = [name for name in ("top_p", "temperature", "stop", *self.added) if name in body]
        if (request.temperature or 0) > 1 and "support" not in refusal.text.lower():
            sent = [name for name in sent if name != "temperature"]  # out of range: the user's slip
        parts = [part for m in body["messages"] for part in (m, *(m.get("tool_calls") or ()))]
        sent += [name for name in PROVIDER_FIELDS if any(name in part for part in parts)]
        refused = next(filter(refusal.names, sent), None)
        return replace(self, left_out=self.left_out | {refused}) if refused else None


def _room_left(refusal: Refusal) -> int:
    found = _PROMPT_AND_CONTEXT.search(refusal.message)
    return int(found[2]) - int(found[1]) if found else 0


def _lower_limit(refusal: Refusal, limit: int) -> int | None:
    """The ceiling that a refusal of the token limit names or, if it names none, half the limit."""
    over_allowance = refusal.status in (413, 429) and _OVER_ALLOWANCE.search(refusal.text)
    # OpenRouter answers 402 if the account could not pay for a reply as long as the limit.
    names_limit = refusal.status in (*_INVALID, 402) and _TOKEN_LIMIT.search(refusal.text)
    if not (over_allowance or names_limit):
        return None
    named = [n for n in map(int, _NUMBER.findall(refusal.message)) if _LOWEST_LIMIT <= n < limit]
    if named:
        return max(named) - ("(exclusive)" in refusal.message)  # as Gemini gives a range
    return limit // 2 if _TOO_MANY.search(refusal.text) and limit // 2 >= _LOWEST_LIMIT else None
