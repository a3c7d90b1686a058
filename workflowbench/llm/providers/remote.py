"""What the providers behind an HTTP API share: keys, prices, a deadline and rewording.

Each vendor's SDK retries rate limits, server errors and time-outs; a request is sent again here
only after it has been reworded.
"""

import asyncio
import dataclasses
import logging
import os
import re
from abc import abstractmethod
from collections.abc import Awaitable
from types import ModuleType
from typing import Any, ClassVar

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.failures import PromptCut, PromptTooLong, ProviderError
from workflowbench.llm.messages import ORIGINAL, Reply, Request, Usage
from workflowbench.llm.prices import ListPrice, find_list_price
from workflowbench.llm.privacy import MASK
from workflowbench.llm.provider import Provider
from workflowbench.llm.providers.completions import PromptCounts
from workflowbench.llm.providers.refusals import Dialect, Refusal
from workflowbench.llm.settings import EndpointSettings

_CONNECT_SECONDS = 20
_KEY_HEADERS = ("authorization", "x-api-key")  # an SDK sends nothing without its own
_LONGEST_QUOTE = 300
_LONGEST_RETRY_WAIT = 120  # no SDK waits longer between two tries
_NO_KEY = "no-key"  # given none, an SDK would take the vendor's key from the environment
_SMALLEST_CONTEXT = 2048

_log = logging.getLogger(__name__)


class RemoteProvider(Provider):
    """A vendor's API, at its own address or at a compatible server's.

    Attributes:
        url: The vendor's own address.
        url_variable: The variable in which the vendor's SDK looks for another.
        key_variables: Those in which it looks for the key, in order. The last is the usual one.
    """

    url: ClassVar[str]
    url_variable: ClassVar[str]
    key_variables: ClassVar[tuple[str, ...]]

    def __init__(self, settings: EndpointSettings, dialect: Dialect) -> None:
        super().__init__(settings)
        self._key = _read_key(settings)
        self._dialect = dataclasses.replace(dialect, model=settings.model)
        self._counts = PromptCounts()

    @classmethod
    def with_defaults(cls, settings: EndpointSettings) -> EndpointSettings:
        url = settings.base_url or os.environ.get(cls.url_variable) or cls.url
        found = dict(settings) | {"base_url": url}
        held = next(filter(os.environ.get, cls.key_variables), None)
        # A server that only a file names is never sent the vendor's key unasked.
        if url.rstrip("/") == cls.url or (settings.base_url is None and held):
            found["key_variable"] = settings.key_variable or held or cls.key_variables[-1]
        return validate(EndpointSettings, found, cls.url_variable)

    @classmethod
    def list_price(cls, settings: EndpointSettings) -> ListPrice | None:
        return find_list_price(str(settings.base_url), settings.model_name, settings.extra_body)

    @abstractmethod
    async def _post(self, fields: dict[str, Any], dialect: Dialect) -> bytes | Refusal:
        """Send a chat request's `fields` in the API's own form, and return the reply's body."""

    @abstractmethod
    def _read(self, body: bytes, dialect: Dialect) -> Reply:
        """Return the reply in `body`, or raise ProviderError."""

    async def answer(self, request: Request) -> Reply:
        settings = self.settings
        # An SDK's time-out is for each read, so a server that drips bytes would never meet it.
        deadline = (
            settings.timeout * (settings.retries + 1) + settings.retries * _LONGEST_RETRY_WAIT
        )
        try:
            async with asyncio.timeout(deadline):
                return await self._send(request)
        except TimeoutError as error:
            raise ProviderError(f"no reply within {settings.timeout:g} s") from error

    async def _send(self, request: Request) -> Reply:
        dialect = known = self._dialect
        while isinstance(body := await self._post(dialect.body(request), dialect), Refusal):
            if body.blames_the_models_call:
                return Reply("", finish_reason="malformed_call", usage=Usage(calls=1))
            if not (reworded := dialect.after(body, request)):
                raise self._failure(body)
            dialect = reworded
        if dialect is not known:  # only a rewording that worked is kept
            self._adopt(dialect)
        reply = self._read(body, dialect)
        if original := reply.provider_fields.get(ORIGINAL):
            signed = {ORIGINAL: original | {"author": dialect.author}}
            reply = dataclasses.replace(reply, provider_fields=signed)
        return self._checked(reply, request, dialect)

    def _adopt(self, dialect: Dialect) -> None:
        name = self.settings.name
        for field in sorted(dialect.left_out - self.left_out):
            _log.warning("%s refuses `%s`, so it is left out.", name, field)
        if dialect.most_tokens and dialect.most_tokens != self._dialect.most_tokens:
            _log.info("%s allows replies of %d tokens at most.", name, dialect.most_tokens)
        if dialect.api != self._dialect.api:
            self.switched_api = dialect.api
        self.left_out |= dialect.left_out
        self._dialect = dataclasses.replace(
            dialect, left_out=self.left_out, room=None, unsigned=False
        )

    def _checked(self, reply: Reply, request: Request, dialect: Dialect) -> Reply:
        read, written = reply.usage.input_tokens, reply.usage.output_tokens
        # No vendor cuts a prompt silently, and one without its reasoning is rightly shorter.
        may_cut = self.settings.base_url != self.url and not dialect.unsigned
        if may_cut and self._counts.shows_a_cut(request.messages, read, request.tools):
            raise PromptCut(
                f"the server cut the prompt to {read:,} tokens; give it a longer context "
                "(in Ollama, OLLAMA_CONTEXT_LENGTH)",
                reply.usage,
            )
        # llama.cpp takes any limit, and stops short of it when the context is full.
        limit = None if dialect.room else dialect.limit_for(request)
        by_context = limit is None or (written < limit and read + written >= _SMALLEST_CONTEXT)
        return dataclasses.replace(
            reply, context_full=reply.cut_off and by_context and written < read
        )

    @property
    def _is_only_in_a_file(self) -> bool:
        usual = os.environ.get(self.url_variable, "").strip().rstrip("/")
        return self.settings.base_url not in (self.url, usual)

    def _client_options(self, sdk: ModuleType, headers_variable: str) -> dict[str, Any]:
        """Return the arguments that OpenAI's and Anthropic's clients share."""
        seconds = self.settings.timeout
        return {
            "api_key": self._key,
            "default_headers": self._withheld_headers(sdk, headers_variable),
            "timeout": sdk.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
            "max_retries": self.settings.retries,
        }

    def _withheld_headers(self, sdk: ModuleType, variable: str) -> dict[str, Any]:
        """An SDK adds the headers in `variable`, often a gateway's key, at any address."""
        if self.settings.key_variable or not self._is_only_in_a_file:
            return {}
        lines = os.environ.get(variable, "").split("\n")
        names = (line.partition(":")[0].strip() for line in lines if ":" in line)
        return {name: _NO_KEY if name.lower() in _KEY_HEADERS else sdk.Omit() for name in names}

    async def _through(self, sdk: ModuleType, call: Awaitable[bytes]) -> bytes | Refusal:
        """Await a call of OpenAI's or Anthropic's SDK, whose errors have the same names."""
        try:
            return await call
        except sdk.APIStatusError as error:
            return Refusal.read(error.status_code, error.response.text)
        except sdk.APITimeoutError as error:
            raise TimeoutError from error
        except sdk.APIError as error:
            raise self._disconnected(error.__cause__ or error) from error

    def _disconnected(self, cause: BaseException) -> ProviderError:
        return ProviderError(f"the connection failed: {self._quote(str(cause) or repr(cause))}")

    def _failure(self, refusal: Refusal) -> ProviderError:
        said = f"HTTP {refusal.status}: {self._quote(refusal.message)}"
        if refusal.context_is_full:
            return PromptTooLong(said)
        if refusal.is_of_the_key:
            if variable := self.settings.key_variable:
                return ProviderError(f"the key in {variable} was refused ({said})")
            usual = self.key_variables[-1]
            fix = f"set {usual}, or " * (not self._is_only_in_a_file) + "give a key_variable"
            return ProviderError(f"it wants a key ({said}); {fix} in a models file")
        if refusal.status == 404:
            return ProviderError(f"no such model or address ({said})")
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
        raise WorkflowBenchError(
            f"{settings.key_variable} holds characters that are not valid in a key"
        )
    return key
