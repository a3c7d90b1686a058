"""The base class of model providers, and the registry that finds one by its name."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any, ClassVar

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.messages import Reply, Request
from workflowbench.llm.prices import ListPrice

if TYPE_CHECKING:
    from workflowbench.llm.settings import EndpointSettings

ENTRY_POINT_GROUP = "workflowbench.providers"

_BUILT_IN = {
    "openai": "workflowbench.llm.providers.openai:OpenAIProvider",
    "azure": "workflowbench.llm.providers.openai:AzureProvider",
    "anthropic": "workflowbench.llm.providers.anthropic:AnthropicProvider",
    "gemini": "workflowbench.llm.providers.gemini:GeminiProvider",
    "hf": "workflowbench.llm.providers.local:HuggingFaceProvider",
}
_registered: dict[str, type["Provider"]] = {}


class Provider(ABC):
    """The base class of model providers. Implement `answer`, then call `register_provider`.

    Each endpoint gets an instance. `Model` adds caching, rate limits, costs and the audit log.

    Attributes:
        settings: The endpoint's entry in the models file. `settings.model_name` is the part of the
            spec after the colon.
        argument: The placeholder for that part in error messages.
        in_process: Whether the model runs in this process. If so, the default token limit is 512,
            and all samples at temperature 0 are assumed to be equal.
        default_sampling: Sampling settings that replace the usual defaults.
        least_tokens: The lowest `max_tokens` that the server accepts.
        left_out: The request fields that the server has rejected, for the manifest.
        switched_api: The API that the server required instead of the default, for the manifest.
    """

    argument: ClassVar[str] = "NAME"
    in_process: ClassVar[bool] = False
    default_sampling: ClassVar[Mapping[str, Any]] = {}
    least_tokens: int = 1
    left_out: frozenset[str] = frozenset()
    switched_api: str | None = None

    def __init__(self, settings: "EndpointSettings") -> None:
        self.settings = settings

    @classmethod
    def with_defaults(cls, settings: "EndpointSettings") -> "EndpointSettings":
        """Return `settings` with the provider's own address, `key_variable` or price filled in."""
        return settings

    @classmethod
    def list_price(cls, settings: "EndpointSettings") -> ListPrice | None:
        """Return the vendor's list price, which is used if `settings` has no price."""
        return None

    @abstractmethod
    async def answer(self, request: Request) -> Reply:
        """Return the reply to `request`, with its token counts, or raise ProviderError."""

    def identity(self) -> object:
        """Return JSON data that identifies this endpoint in cache keys."""
        settings = self.settings
        return [
            settings.model,
            settings.base_url,
            settings.extra_body,
            *filter(None, [settings.api]),
        ]

    def weights_digest(self) -> str:
        """Return a hash of any local weights, so that a run cannot resume with different ones."""
        return ""

    async def close(self) -> None:  # noqa: B027
        """Release connections or weights. `answer` may be called again afterwards."""


def register_provider(name: str, provider: type[Provider]) -> None:
    """Register a provider for this process, so that ``name:MODEL`` is a valid model spec.

    Args:
        name: The part of the spec before the colon. It cannot be a built-in provider's name.
        provider: A subclass of `Provider`, of which each endpoint gets an instance.
    """
    if name in _BUILT_IN:
        raise WorkflowBenchError(f"the provider {name!r} is built in; choose another name")
    if not re.fullmatch(r"[\w-]+", name):
        raise WorkflowBenchError(f"a provider's name has letters, digits, _ and -, not {name!r}")
    _registered[name] = _checked(name, provider)


def find_provider(spec: str) -> type[Provider] | None:
    """Return the built-in, registered or installed provider that ``name:MODEL`` names, if any."""
    name, colon, _ = spec.partition(":")
    if not colon:
        return None
    if name in _BUILT_IN:
        return _checked(name, EntryPoint(name, _BUILT_IN[name], ENTRY_POINT_GROUP).load())
    if name not in _registered:
        for point in entry_points(group=ENTRY_POINT_GROUP, name=name):
            try:
                found = point.load()
            except Exception as error:
                raise WorkflowBenchError(
                    f"cannot load the provider {name!r} from {point.value}: {error!r}"
                ) from error
            register_provider(name, found)
    return _registered.get(name)


def spec_forms() -> list[str]:
    """Return each provider's form of spec, such as ``openai:NAME``, without loading plug-ins."""
    names = dict.fromkeys([*_BUILT_IN, *_registered])
    forms = [f"{name}:{(find_provider(f'{name}:') or Provider).argument}" for name in names]
    installed = entry_points(group=ENTRY_POINT_GROUP).names - set(names)
    return forms + [f"{name}:{Provider.argument}" for name in sorted(installed)]


def _checked(name: str, provider: object) -> type[Provider]:
    if not (isinstance(provider, type) and issubclass(provider, Provider)):
        raise WorkflowBenchError(f"the provider {name!r} must be a subclass of Provider")
    if provider.__abstractmethods__:
        raise WorkflowBenchError(f"the provider {name!r} must define `async def answer`")
    return provider
