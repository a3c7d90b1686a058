"""Real tools, as functions and plugins, and calling them so that none can hold up or end a run."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial, update_wrapper
from typing import Any, TypeVar, cast, overload

from workflowbench.concurrency import in_thread
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.toolset.failures import Failure, failure_from
from workflowbench.simulator.kernel.codes import Outcome
from workflowbench.tools.tool import KEY_PARAMETER as KEY_PARAMETER
from workflowbench.tools.tool import Parameter

Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "__workflowbench_tool__"
_JSON_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_UNTYPED = ""


@dataclass(frozen=True)
class RealTool:
    """A tool that can be called.

    Attributes:
        name: The name by which workflows refer to it.
        description: What it does.
        function: What is called, unless its plugin overrides `execute`.
        side_effect: Whether it changes anything. None is treated as true.
        idempotent: Whether a repeated call is harmless.
        validate: Called with the output, and must return true.
        parameters: The arguments that it takes, or None if they are not known.
        takes_more: Whether it takes other arguments too.
    """

    name: str
    function: Callable[..., Any] | None = None
    description: str = ""
    side_effect: bool | None = None
    idempotent: bool = False
    validate: Callable[[Any], Any] | None = None
    parameters: tuple[Parameter, ...] | None = None
    takes_more: bool = False

    @property
    def takes_key(self) -> bool:
        """Whether it has an `idempotency_key` parameter, which the executor fills."""
        return any(parameter.name == KEY_PARAMETER for parameter in self.parameters or ())


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(
    *,
    name: str | None = None,
    side_effect: bool | None = None,
    idempotent: bool = False,
    validate: Callable[[Any], Any] | None = None,
) -> Callable[[Function], Function]: ...
def tool(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    side_effect: bool | None = None,
    idempotent: bool = False,
    validate: Callable[[Any], Any] | None = None,
) -> Any:
    """Mark a function, or a method of a `Plugin`, as a tool. Use it as a decorator.

    Args:
        function: The function.
        name: The tool's name. By default, the function's.
        side_effect: Whether it changes anything. If this is left out, it is assumed to.
        idempotent: Whether a repeated call is harmless.
        validate: Called with the output, and must return true.

    Returns:
        The function, which can still be called as before.
    """

    def mark(function: Function) -> Function:
        if not callable(function):
            raise WorkflowBenchError(f"@tool takes options by name, as in @tool(name={function!r})")
        marked = RealTool(name or "", None, "", side_effect, idempotent, validate)
        if is_marked(function) or inspect.ismethod(function) or inspect.isbuiltin(function):
            function = cast(Function, update_wrapper(partial(function), function, updated=()))
        setattr(function, _MARK, marked)
        return function

    return mark if function is None else mark(function)


def is_marked(candidate: object) -> bool:
    return isinstance(getattr(candidate, _MARK, None), RealTool)


def tool_from(function: Callable[..., Any], name: str | None = None) -> RealTool:
    """Describe a callable, by its signature and by what `@tool` said of it."""
    marked = getattr(function, _MARK) if is_marked(function) else RealTool("")
    name = name or marked.name or getattr(function, "__name__", "<lambda>")
    if name == "<lambda>":
        raise WorkflowBenchError(f"{function!r:.80} has no name; pass tools as {{name: function}}")
    summary = (inspect.getdoc(function) or "").partition("\n")[0]
    described: RealTool = replace(marked, name=name, function=function, description=summary)
    found = _signature(function)
    if found is None:
        return described
    parameters = tuple(
        Parameter(each.name, _json_type(each.annotation), required=each.default is each.empty)
        for each in found
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    )
    takes_more = any(each.kind is each.VAR_KEYWORD for each in found)
    return replace(described, parameters=parameters, takes_more=takes_more)


def _signature(function: Callable[..., Any]) -> list[inspect.Parameter] | None:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-ins have none
        return None


def _json_type(annotation: Any) -> str:
    name = annotation.__name__ if isinstance(annotation, type) else annotation
    return _JSON_TYPES.get(name, _UNTYPED) if isinstance(name, str) else _UNTYPED


class Plugin:
    """Tools that share something, such as a connection. Every method is optional.

    Tools are the methods marked with `@tool`, unless `tools` and `execute` are overridden. All but
    `tools` may be plain or async.
    """

    def initialise(self) -> Any:
        """Called once, before the workflow is checked against `tools`."""

    def tools(self) -> Iterable[RealTool]:
        """Return this plugin's tools."""
        names = [name for name in dir(type(self)) if is_marked(getattr(type(self), name, None))]
        return [tool_from(getattr(self, name)) for name in names]

    async def execute(self, tool: RealTool, arguments: Mapping[str, Any]) -> Any:
        """Call `tool` with `arguments`, and return its output. Every call passes through here."""
        if tool.function is None:
            raise NotImplementedError(f"{tool.name} has no function; override execute")
        named = dict(arguments)
        by_place = [p.name for p in _signature(tool.function) or () if p.kind is p.POSITIONAL_ONLY]
        leading = [named.pop(name) for name in by_place if name in named]
        return await call_function(tool.function, *leading, **named)

    def renew(self) -> Any:
        """Get new credentials after a tool failed with `credentials_expired`."""
        raise NotImplementedError("it has no renew(); see Plugin")

    def clean_up(self) -> Any:
        """Called once if `initialise` succeeded, however the run ends."""


@dataclass(frozen=True)
class CallResult:
    value: Any = None
    failure: Failure | None = None


async def call_function(function: Callable[..., Any], /, *values: Any, **named: Any) -> Any:
    """Await an async function, or run a plain one in a thread."""
    if inspect.iscoroutinefunction(function):
        return await function(*values, **named)
    value = await in_thread(lambda: function(*values, **named))
    return await value if inspect.isawaitable(value) else value


async def within(seconds: float, start: Callable[[], Awaitable[Any]]) -> CallResult:
    """The value or the failure of a call. One that is late is cancelled, and not waited for."""

    async def guarded() -> CallResult:
        try:
            return CallResult(await start())
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            return CallResult(failure=failure_from(error))

    call = asyncio.create_task(guarded())
    try:
        if (await asyncio.wait([call], timeout=seconds))[0]:
            return call.result()
        return CallResult(failure=Failure(Outcome.TIMEOUT, f"no answer in {seconds:g} s"))
    finally:
        call.cancel()
