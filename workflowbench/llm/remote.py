"""OpenAI, Azure and compatible servers, through OpenAI's SDK.

The SDK retries 408, 409, 429, 5xx, time-outs and dropped connections, and honours Retry-After;
there is no second loop here.
"""

import asyncio
import json
import os
import re
from typing import TYPE_CHECKING, Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.completions import read_reply
from workflowbench.llm.failures import PromptTooLong, ProviderError
from workflowbench.llm.messages import Backend, Reply, Request
from workflowbench.llm.privacy import MASK
from workflowbench.llm.settings import EndpointSettings

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"

_LONGEST_QUOTE = 300
_LONGEST_RETRY_WAIT = 120  # the SDK's own limit on Retry-After
_MOST_STOP_STRINGS = 4
_NO_KEY = "no-key"
_TOKEN_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)


class RemoteBackend(Backend):
    def __init__(self, settings: EndpointSettings) -> None:
        self._settings = settings
        self._key = _read_key(settings)
        self._client: openai.AsyncOpenAI | None = None
        # Newer hosted models refuse max_tokens; some other servers silently ignore the new name.
        hosted = settings.provider == "azure" or settings.base_url == OPENAI_URL
        self._limit_name = _TOKEN_LIMIT_NAMES[hosted]

    def identity(self) -> object:
        return [self._settings.model, self._settings.base_url, self._settings.extra_body]

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def answer(self, request: Request) -> Reply:
        import openai

        settings = self._settings
        # The SDK's time-out is for each read, so a server that drips bytes would never meet it.
        deadline = (
            settings.timeout * (settings.retries + 1) + settings.retries * _LONGEST_RETRY_WAIT
        )
        try:
            async with asyncio.timeout(deadline):
                return read_reply(await self._send(request))
        except (openai.APITimeoutError, TimeoutError) as error:
            raise ProviderError(f"no reply within {settings.timeout:g} s") from error
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.response.text) from error
        except openai.OpenAIError as error:
            cause = self._quote(str(error.__cause__ or "") or str(error))
            raise ProviderError(f"the connection failed: {cause}") from error

    async def _send(self, request: Request) -> bytes:
        import openai

        name = self._limit_name
        try:
            return await self._post(request, name)
        except openai.APIStatusError as error:
            said = error.response.text
            if error.status_code not in (400, 422) or name not in said or _TOO_LONG.search(said):
                raise
        other = _TOKEN_LIMIT_NAMES[name == "max_tokens"]
        body = await self._post(request, other)
        self._limit_name = other
        return body

    async def _post(self, request: Request, limit_name: str) -> bytes:
        optional = {
            "temperature": request.temperature,
            "top_p": request.top_p,
            "stop": request.stop[:_MOST_STOP_STRINGS] or None,
            "tools": request.tools or None,
        }
        body = {
            "model": self._settings.model_name,
            "messages": request.messages,
            limit_name: request.max_tokens,
            **{key: value for key, value in optional.items() if value is not None},
            **self._settings.extra_body,
        }
        # chat.completions.create would walk the whole conversation against its type annotations
        # on every call, which costs more than everything else here together.
        return await self._connected().post("/chat/completions", body=body, cast_to=bytes)

    def _connected(self) -> "openai.AsyncOpenAI":
        import openai

        if self._client is None:
            settings = self._settings
            shared: dict[str, Any] = {
                "api_key": self._key,
                "timeout": settings.timeout,
                "max_retries": settings.retries,
            }
            if settings.provider == "azure":
                self._client = openai.AsyncAzureOpenAI(
                    azure_endpoint=str(settings.base_url),
                    api_version=settings.api_version,
                    **shared,
                )
            else:
                self._client = openai.AsyncOpenAI(base_url=settings.base_url, **shared)
        return self._client

    def _refusal(self, status: int, body: str) -> ProviderError:
        said = f"HTTP {status}: {self._quote(_message_in(body))}"
        if status in (400, 413, 422) and _TOO_LONG.search(body):
            return PromptTooLong(said)
        if status in (401, 403):
            variable = self._settings.key_variable
            cause = f"the key in {variable} was refused" if variable else "it wants a key"
            return ProviderError(f"{cause} ({said})")
        if status == 404:
            return ProviderError(f"no such model or address ({said})")
        if status == 400 and "temperature" in body:
            return ProviderError(f"{said} (`temperature: null` in a models file leaves it out)")
        return ProviderError(said)

    def _quote(self, text: str) -> str:
        """One short printable line. The key goes first, or the cut could leave half of it."""
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(self._key)}(?![A-Za-z0-9])", MASK, text)
        return "".join(filter(str.isprintable, " ".join(text.split())))[:_LONGEST_QUOTE]


def _read_key(settings: EndpointSettings) -> str:
    if settings.key_variable is None:
        return _NO_KEY
    key = os.environ.get(settings.key_variable, "").strip()
    if not key:
        raise WorkflowBenchError(f"{settings.model} needs a key: set {settings.key_variable}")
    if not (key.isascii() and key.isprintable()):
        raise WorkflowBenchError(f"{settings.key_variable} holds characters that no key has")
    return key


def _message_in(body: str) -> str:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return "an HTML page" if body.lstrip().startswith("<") else body
    for key in ("error", "detail", "message"):
        if isinstance(found, dict) and key in found:
            found = found[key]
    return str(found)
