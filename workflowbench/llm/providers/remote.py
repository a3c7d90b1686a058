"""OpenAI, Azure and compatible servers, through OpenAI's SDK.

The SDK retries 408, 409, 429, 5xx, time-outs and dropped connections, and honours Retry-After;
a request is sent again here only after it has been reworded.
"""

import asyncio
import dataclasses
import logging
import os
import re
from typing import TYPE_CHECKING, Any

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.failures import PromptCut, PromptTooLong, ProviderError
from workflowbench.llm.messages import Reply, Request, Usage
from workflowbench.llm.privacy import MASK
from workflowbench.llm.provider import Provider
from workflowbench.llm.providers.completions import PromptCounts, read_reply
from workflowbench.llm.providers.refusals import TOKEN_LIMIT_NAMES, Dialect, Refusal
from workflowbench.llm.settings import EndpointSettings, Price

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"
_AZURE_API_VERSION = "2024-10-21"
# OpenAI's list prices of 2025. They hold at its own address alone; a models file overrides them.
_OPENAI_PRICES = {
    "gpt-4o-mini": Price(input=0.15, output=0.60),
    "gpt-4o": Price(input=2.50, output=10.00),
    "gpt-4.1-nano": Price(input=0.10, output=0.40),
    "gpt-4.1-mini": Price(input=0.40, output=1.60),
    "gpt-4.1": Price(input=2.00, output=8.00),
}

_LONGEST_QUOTE = 300
_LONGEST_RETRY_WAIT = 120  # the SDK's own limit on Retry-After
_CONNECT_SECONDS = 20
_NO_KEY = "no-key"
_SMALLEST_CONTEXT = 2048

_log = logging.getLogger(__name__)


class OpenAIProvider(Provider):
    """OpenAI's chat completions, at its own address or a compatible server's."""

    def __init__(self, settings: EndpointSettings) -> None:
        super().__init__(settings)
        self._key = _read_key(settings)
        self._client: openai.AsyncOpenAI | None = None
        self._dialect = Dialect(TOKEN_LIMIT_NAMES[self._is_hosted()])
        self._counts = PromptCounts()

    @classmethod
    def with_defaults(cls, settings: EndpointSettings) -> EndpointSettings:
        url = settings.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        found = dict(settings) | {"base_url": url}
        is_openai = url.rstrip("/") == OPENAI_URL
        if is_openai:
            found["price"] = settings.price or _OPENAI_PRICES.get(settings.model_name)
        # A server that only a file names is never sent OpenAI's key unasked.
        if is_openai or (settings.base_url is None and os.environ.get("OPENAI_API_KEY")):
            found["key_variable"] = settings.key_variable or "OPENAI_API_KEY"
        return validate(EndpointSettings, found, "OPENAI_BASE_URL")

    def _is_hosted(self) -> bool:
        """Newer hosted models refuse max_tokens, and some other servers ignore its new name."""
        return self.settings.base_url == OPENAI_URL

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def answer(self, request: Request) -> Reply:
        import openai

        settings = self.settings
        # The SDK's time-out is for each read, so a server that drips bytes would never meet it.
        deadline = (
            settings.timeout * (settings.retries + 1) + settings.retries * _LONGEST_RETRY_WAIT
        )
        try:
            async with asyncio.timeout(deadline):
                return await self._send(request)
        except (openai.APITimeoutError, TimeoutError) as error:
            raise ProviderError(f"no reply within {settings.timeout:g} s") from error
        except openai.OpenAIError as error:
            cause = self._quote(str(error.__cause__ or "") or str(error))
            raise ProviderError(f"the connection failed: {cause}") from error

    async def _send(self, request: Request) -> Reply:
        import openai

        dialect = known = self._dialect
        while True:
            try:
                body = await self._post(dialect.body(request))
                break
            except openai.APIStatusError as error:
                refusal = Refusal.read(error.status_code, error.response.text)
                if refusal.blames_the_models_call:
                    return Reply("", finish_reason="malformed_call", usage=Usage(calls=1))
                if not (reworded := dialect.after(refusal, request)):
                    raise self._failure(refusal) from error
                dialect = reworded
        if dialect is not known:  # only a rewording that worked is kept
            self._adopt(dialect)
        return self._checked(read_reply(body), request, dialect.limit_for(request))

    def _adopt(self, dialect: Dialect) -> None:
        name = self.settings.name
        for field in sorted(dialect.left_out - self.left_out):
            _log.warning("%s refuses `%s`, so it is left out.", name, field)
        if dialect.most_tokens and dialect.most_tokens != self._dialect.most_tokens:
            _log.info("%s allows replies of %d tokens at most.", name, dialect.most_tokens)
        self.left_out |= dialect.left_out
        self._dialect = dataclasses.replace(dialect, left_out=self.left_out)

    def _checked(self, reply: Reply, request: Request, limit: int | None) -> Reply:
        read, written = reply.usage.input_tokens, reply.usage.output_tokens
        if self._counts.shows_a_cut(request.messages, read, request.tools):
            raise PromptCut(
                f"the server cut the prompt to {read:,} tokens; give it a longer context "
                "(in Ollama, OLLAMA_CONTEXT_LENGTH)",
                reply.usage,
            )
        # llama.cpp takes any limit, and stops short of it when the context is full.
        by_context = limit is None or (written < limit and read + written >= _SMALLEST_CONTEXT)
        return dataclasses.replace(
            reply, context_full=reply.cut_off and by_context and written < read
        )

    async def _post(self, fields: dict[str, Any]) -> bytes:
        body = {"model": self.settings.model_name, **fields, **self.settings.extra_body}
        # chat.completions.create would walk the whole conversation against its type annotations
        # on every call, which costs more than everything else here together.
        return await self._connected().post("/chat/completions", body=body, cast_to=bytes)

    def _connected(self) -> "openai.AsyncOpenAI":
        import openai

        if self._client is None:
            seconds = self.settings.timeout
            self._client = self._new_client(
                api_key=self._key,
                timeout=openai.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
                max_retries=self.settings.retries,
            )
        return self._client

    def _new_client(self, **options: Any) -> "openai.AsyncOpenAI":
        import openai

        return openai.AsyncOpenAI(base_url=self.settings.base_url, **options)

    def _failure(self, refusal: Refusal) -> ProviderError:
        status = refusal.status
        said = f"HTTP {status}: {self._quote(refusal.message)}"
        if refusal.context_is_full:
            return PromptTooLong(said)
        if status in (401, 403):
            variable = self.settings.key_variable
            cause = f"the key in {variable} was refused" if variable else "it wants a key"
            return ProviderError(f"{cause} ({said})")
        if status == 404:
            return ProviderError(f"no such model or address ({said})")
        return ProviderError(said)

    def _quote(self, text: str) -> str:
        """One short printable line. The key goes first, or the cut could leave half of it."""
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(self._key)}(?![A-Za-z0-9])", MASK, text)
        return "".join(filter(str.isprintable, " ".join(text.split())))[:_LONGEST_QUOTE]


class AzureProvider(OpenAIProvider):
    """A deployment on Azure OpenAI."""

    argument = "DEPLOYMENT"

    @classmethod
    def with_defaults(cls, settings: EndpointSettings) -> EndpointSettings:
        url = settings.base_url or os.environ.get("AZURE_OPENAI_ENDPOINT")
        if not url:
            raise WorkflowBenchError(f"{settings.model} needs AZURE_OPENAI_ENDPOINT, or a base_url")
        version = settings.api_version or os.environ.get("OPENAI_API_VERSION")
        found = {
            "base_url": url,
            "api_version": version or _AZURE_API_VERSION,
            "key_variable": settings.key_variable or "AZURE_OPENAI_API_KEY",
        }
        return validate(EndpointSettings, dict(settings) | found, "AZURE_OPENAI_ENDPOINT")

    def _is_hosted(self) -> bool:
        return True

    def _new_client(self, **options: Any) -> "openai.AsyncOpenAI":
        import openai

        url, version = str(self.settings.base_url), self.settings.api_version
        return openai.AsyncAzureOpenAI(azure_endpoint=url, api_version=version, **options)


def _read_key(settings: EndpointSettings) -> str:
    if settings.key_variable is None:
        return _NO_KEY
    key = os.environ.get(settings.key_variable, "").strip()
    if not key:
        raise WorkflowBenchError(f"{settings.model} needs a key: set {settings.key_variable}")
    if not (key.isascii() and key.isprintable()):
        raise WorkflowBenchError(f"{settings.key_variable} holds characters that no key has")
    return key
