"""Google's Gemini API, through its SDK."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from pydantic import BaseModel, NonNegativeInt
from pydantic.alias_generators import to_camel

from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.llm.messages import Message, Reply, ToolCall, Usage
from workflowbench.llm.prices import ListPrice, find_list_price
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

_API_VERSION = "v1beta"
# What Google documents for a call that has no signature, such as another model's.
_NO_SIGNATURE = "skip_thought_signature_validator"
# Any other reason is a filter's or a fault's.
_FINISH_REASONS = {
    "STOP": "stop",
    "MAX_TOKENS": "length",
    "CONTINUATION": "length",
    "MALFORMED_FUNCTION_CALL": "malformed_call",
    "UNEXPECTED_TOOL_CALL": "malformed_call",
}


class GeminiProvider(RemoteProvider):
    """Gemini, at Google's address or a compatible server's."""

    url = "https://generativelanguage.googleapis.com"
    url_variable = "GOOGLE_GEMINI_BASE_URL"
    key_variables = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    # Google warns that a low temperature makes Gemini 3 loop and reason worse.
    default_sampling: ClassVar[Mapping[str, Any]] = {"temperature": None}

    def __init__(self, settings: EndpointSettings) -> None:
        self._sdk = import_extra("google.genai", "gemini")
        if any(part in settings.model_name for part in ("..", "?", "&", "#")):
            raise WorkflowBenchError(f"{settings.model_name!r} is not the name of a Gemini model")
        super().__init__(settings, Dialect("max_output_tokens", "gemini"))
        self._client: Any = None
        self._http: Any = None

    @classmethod
    def list_price(cls, settings: EndpointSettings) -> ListPrice | None:
        name = settings.model_name.removeprefix("models/")
        return find_list_price(str(settings.base_url), name, settings.extra_body)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            client.close()
            await self._http.aclose()

    def _connected(self) -> Any:
        import httpx2

        if self._client is None:
            settings = self.settings
            # The SDK's own client follows redirects, and would take the key along.
            self._http = httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None))
            options = {
                "base_url": settings.base_url,
                "api_version": settings.api_version or _API_VERSION,
                "timeout": max(1, round(settings.timeout * 1000)),
                "retry_options": {"attempts": settings.retries + 1},
                "httpx_async_client": self._http,
            }
            self._client = self._sdk.Client(vertexai=False, api_key=self._key, http_options=options)
        return self._client

    async def _post(self, fields: dict[str, Any], dialect: Dialect) -> bytes | Refusal:
        import httpx2

        config = dict(fields)
        messages, tools = config.pop("messages"), config.pop("tools", ())
        stop = config.pop("stop", ())
        # These go around the SDK's types, so that parts return exactly as they came.
        body: dict[str, Any] = {"contents": alternating(_turns(messages), "parts")}
        if tools:
            body["tools"] = [{"functionDeclarations": [_declared(t["function"]) for t in tools]}]
        config |= {
            "stop_sequences": list(stop) or None,
            "system_instruction": system_text(messages) or None,
            "automatic_function_calling": {"disable": True},
            "automatic_continuation": False,  # or it would pay for more than the limit
            "should_return_http_response": True,
            "http_options": {"extra_body": body | self.settings.extra_body},
        }
        try:
            response = await self._connected().aio.models.generate_content(
                model=self.settings.model_name, contents=NO_TEXT, config=config
            )
        except self._sdk.errors.APIError as error:
            return Refusal.read(error.response.status_code, error.response.text)
        except httpx2.TimeoutException as error:
            raise TimeoutError from error
        except httpx2.HTTPError as error:
            raise self._disconnected(error) from error
        return str(response.sdk_http_response.body or "").encode(errors="replace")

    def _read(self, body: bytes, dialect: Dialect) -> Reply:
        response = parsed(body, _GeminiBody, "a Gemini response")
        usage = response.usage_metadata.usage()
        if blocked := response.prompt_feedback.get("blockReason"):
            raise unusable(f"the server blocked the prompt ({blocked!s:.80})", usage)
        if not response.candidates:
            raise unusable("the reply has no candidates", usage)
        first = response.candidates[0]
        if not (reason := _FINISH_REASONS.get(first.finish_reason)):
            raise unusable(f"the server cut the reply short ({first.finish_reason:.80})", usage)
        parts = first.content.parts
        functions = [part.function_call for part in parts if part.function_call]
        calls = tuple(
            ToolCall(call.name, json.dumps(call.args or {}), call.id or f"call_{index}")
            for index, call in enumerate(functions)
        )
        text = "".join(part.text or "" for part in parts if not part.thought)
        reply = Reply(text, calls, "tool_calls" if calls and reason == "stop" else reason, usage)
        return with_original(
            reply, [p.model_dump(by_alias=True, exclude_unset=True) for p in parts]
        )


def _declared(function: Mapping[str, Any]) -> dict[str, Any]:
    """`parameters` takes a subset of OpenAPI, without `additionalProperties` or `$ref`."""
    declared = declaration(function, "parametersJsonSchema")
    declared["parametersJsonSchema"].pop("$schema", None)
    return declared


def _turns(messages: Sequence[Message]) -> Iterator[tuple[str, list[Part]]]:
    called: dict[str, Part] = {}  # a result repeats its call's name, and its id if it has one
    for message in messages:
        role, text = message["role"], text_of(message)
        if role == "tool":
            call = called.get(message["tool_call_id"], {})
            named = {key: call[key] for key in ("id", "name") if key in call}
            yield "user", [{"functionResponse": named | {"response": {"output": text}}}]
        elif role == "assistant":
            parts = original_parts(message) or _model_parts(message)
            sent = [part["functionCall"] for part in parts if part.get("functionCall")]
            ids = [call["id"] for call in message.get("tool_calls") or ()]
            called = dict(zip(ids, sent, strict=False))
            yield "model", parts
        elif role not in SYSTEM_ROLES:
            yield "user", [{"text": text or NO_TEXT}]


def _model_parts(message: Message) -> list[Part]:
    calls: list[Part] = [
        {"functionCall": {"name": name, "args": arguments}}
        for _, name, arguments in calls_in(message)
    ]
    if calls:
        calls[0]["thoughtSignature"] = _NO_SIGNATURE
    text = text_of(message)
    return [{"text": text or NO_TEXT}, *calls] if text or not calls else calls


class _CamelCase(BaseModel, alias_generator=to_camel, extra="allow"):
    pass


class _FunctionCall(_CamelCase):
    name: str
    args: Any = None
    id: str | None = None


class _GeminiPart(_CamelCase):
    text: str | None = None
    thought: bool | None = None
    function_call: _FunctionCall | None = None


class _GeminiContent(_CamelCase):
    parts: list[_GeminiPart] = []


class _GeminiCandidate(_CamelCase):
    content: _GeminiContent = _GeminiContent()
    finish_reason: str = "STOP"


class _GeminiCounts(_CamelCase):
    prompt_token_count: NonNegativeInt | None = None
    cached_content_token_count: NonNegativeInt = 0
    tool_use_prompt_token_count: NonNegativeInt = 0
    candidates_token_count: NonNegativeInt = 0
    thoughts_token_count: NonNegativeInt = 0
    total_token_count: NonNegativeInt = 0

    def usage(self) -> Usage:
        """A count of zero is left out, and thoughts are not among the candidates' tokens."""
        if self.prompt_token_count is None:
            return Usage(1, unmetered_calls=1)
        read, shown = self.prompt_token_count, self.candidates_token_count
        read += self.tool_use_prompt_token_count
        written = max(shown + self.thoughts_token_count, self.total_token_count - read)
        return usage_of(read, written, self.cached_content_token_count, 0, written - shown)


class _GeminiBody(_CamelCase):
    candidates: list[_GeminiCandidate] = []
    prompt_feedback: dict[str, Any] = {}
    usage_metadata: _GeminiCounts = _GeminiCounts()
