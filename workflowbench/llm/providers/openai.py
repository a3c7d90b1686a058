"""OpenAI, Azure and compatible servers, through OpenAI's SDK."""

import os
from typing import TYPE_CHECKING, Any

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.messages import Reply
from workflowbench.llm.providers.completions import read_completion
from workflowbench.llm.providers.refusals import TOKEN_LIMIT_NAMES, Dialect, Refusal
from workflowbench.llm.providers.remote import RemoteProvider
from workflowbench.llm.providers.responses import read_response, responses_body
from workflowbench.llm.settings import EndpointSettings

if TYPE_CHECKING:
    import openai

_AZURE_API_VERSION = "2024-10-21"


class OpenAIProvider(RemoteProvider):
    """Chat completions, or the Responses API if the settings or the server's refusal ask for it."""

    url = "https://api.openai.com/v1"
    url_variable = "OPENAI_BASE_URL"
    key_variables = ("OPENAI_API_KEY",)

    def __init__(self, settings: EndpointSettings) -> None:
        chat = Dialect(TOKEN_LIMIT_NAMES[self._is_hosted(settings)], may_switch=not settings.api)
        super().__init__(settings, chat.as_responses() if settings.api == "responses" else chat)
        self._client: openai.AsyncOpenAI | None = None

    def _is_hosted(self, settings: EndpointSettings) -> bool:
        """Newer hosted models refuse max_tokens, and some other servers ignore its new name."""
        return settings.base_url == self.url

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def _post(self, fields: dict[str, Any], dialect: Dialect) -> bytes | Refusal:
        import openai

        model, extra = {"model": self.settings.model_name}, self.settings.extra_body
        # The SDK's typed methods would walk the whole conversation against their annotations on
        # every call, which costs more than everything else here together.
        if dialect.api == "responses":
            call = self._post_response(model | responses_body(fields, extra))
        else:
            body = model | fields | extra
            call = self._connected().post("/chat/completions", body=body, cast_to=bytes)
        return await self._through(openai, call)

    async def _post_response(self, body: dict[str, Any]) -> bytes:
        return await self._connected().post("/responses", body=body, cast_to=bytes)

    def _read(self, body: bytes, dialect: Dialect) -> Reply:
        return read_response(body) if dialect.api == "responses" else read_completion(body)

    def _connected(self) -> "openai.AsyncOpenAI":
        import openai

        if self._client is None:
            self._client = self._new_client(**self._client_options(openai, "OPENAI_CUSTOM_HEADERS"))
        return self._client

    def _new_client(self, **options: Any) -> "openai.AsyncOpenAI":
        import openai

        return openai.AsyncOpenAI(base_url=self.settings.base_url, **options)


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

    @classmethod
    def list_price(cls, settings: EndpointSettings) -> None:
        """A deployment's name tells neither its model nor its kind, which sets the price."""

    def _is_hosted(self, settings: EndpointSettings) -> bool:
        return True

    async def _post_response(self, body: dict[str, Any]) -> bytes:
        import openai

        # Azure serves this API under /openai/v1, which takes no version.
        return await self._connected().post(
            "/v1/responses",
            body=body,
            cast_to=bytes,
            options={"params": {"api-version": openai.Omit()}},
        )

    def _new_client(self, **options: Any) -> "openai.AsyncOpenAI":
        import openai

        # The SDK adds /openai, with which Azure's own examples end the address already.
        url = str(self.settings.base_url).removesuffix("/openai/v1")
        version = self.settings.api_version
        return openai.AsyncAzureOpenAI(azure_endpoint=url, api_version=version, **options)
