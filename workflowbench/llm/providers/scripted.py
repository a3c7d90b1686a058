"""A model that says what a test tells it to."""

import inspect
from collections.abc import Awaitable, Callable, Iterable

from workflowbench.llm.failures import ProviderError
from workflowbench.llm.messages import Reply, Request, Usage
from workflowbench.llm.model import Model, ModelEndpoint
from workflowbench.llm.prices import Price
from workflowbench.llm.privacy import Masker
from workflowbench.llm.provider import Provider
from workflowbench.llm.settings import EndpointSettings, ModelSettings
from workflowbench.llm.spending import SpendingCap

Line = str | Reply | Exception
Script = Callable[[Request], Line | Awaitable[Line]]

_BYTES_A_TOKEN = 4
_CONCURRENCY = 1024


class _ScriptedProvider(Provider):
    def __init__(self, settings: EndpointSettings, script: Script) -> None:
        super().__init__(settings)
        self._script = script

    async def answer(self, request: Request) -> Reply:
        said = self._script(request)
        line = await said if inspect.isawaitable(said) else said
        if isinstance(line, Exception):
            raise line
        if isinstance(line, Reply):
            return line
        usage = Usage(1, request.size() // _BYTES_A_TOKEN, len(line) // _BYTES_A_TOKEN + 1)
        return Reply(line, usage=usage)


def scripted_model(
    script: str | Iterable[Line] | Script,
    *,
    name: str = "scripted",
    price: tuple[float, float] = (0.0, 0.0),
    cap: SpendingCap | None = None,
    native_tools: bool = False,
) -> Model:
    """Make a mock model that returns scripted replies, for tests.

    Args:
        script: One string to repeat, replies to return in order, or a function (which may be
            async) of the `Request`. A reply is a string, a `Reply`, or an exception to raise.
        name: The model's name.
        price: Dollars per million input tokens and output tokens.
        cap: A spending cap.
        native_tools: Whether agents should send it their tools as functions.

    Returns:
        The model, which has no cache.
    """
    cost = Price(input=price[0], output=price[1])
    settings = ModelSettings(
        endpoints=[EndpointSettings.model_construct(model=f"scripted:{name}", price=cost)],
        tool_calls="native" if native_tools else "text",
    )
    provider = _ScriptedProvider(settings.endpoints[0], _as_function(script))
    endpoint = ModelEndpoint(name, provider, cost, _CONCURRENCY)
    return Model(name, settings, [endpoint], mask=Masker(), cap=cap)


def _as_function(script: str | Iterable[Line] | Script) -> Script:
    if callable(script):
        return script
    if isinstance(script, str):
        return lambda _: script
    lines = iter(script)
    return lambda _: next(lines, ProviderError("the script has run out"))
