"""Declaring the office's tools. Each is a function of the database and its own arguments."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeVar

from pydantic import Field

from workflowbench.live.functions import Signature
from workflowbench.live.office.database import Row
from workflowbench.live.world import LiveTool

Function = TypeVar("Function", bound=Callable[..., Row])

Cursor = Annotated[str | None, Field(description="The next_cursor of the page before.")]
Key = Annotated[str | None, Field(description="Calls with one key take effect once.")]
Quantity = Annotated[int, Field(ge=1, le=100_000)]
Dollars = Annotated[float, Field(gt=0, le=100_000, description="In dollars.")]


@dataclass(frozen=True)
class OfficeTool:
    """A tool's declaration, with the function behind it."""

    declared: LiveTool
    function: Callable[..., Row]
    signature: Signature


TOOLS: dict[str, OfficeTool] = {}


def read(function: Function) -> Function:
    """Register a tool that changes nothing."""
    return _register(function, side_effect=False)


def write(shown_by: Callable[..., Row], *, idempotent: bool) -> Callable[[Function], Function]:
    """Register a tool that changes the state, with the read that shows what it did."""
    return lambda function: _register(function, idempotent=idempotent, shown_by=shown_by.__name__)


def sign_in_tool(function: Function) -> Function:
    """Register the tool that renews a session."""
    return _register(function, side_effect=False, signs_in=True)


def _register(function: Function, **traits: Any) -> Function:
    signature = Signature(function, skip=1)
    description = " ".join((inspect.getdoc(function) or "").split())
    if "shown_by" in traits:
        description += f" Its effect shows in {traits['shown_by']}."
    declared = LiveTool(function.__name__, description, signature.schema, **traits)
    TOOLS[declared.name] = OfficeTool(declared, function, signature)
    return function


def with_standby(function: Function) -> Function:
    """Also register the tool, which is registered already, on a second server."""
    main = TOOLS[function.__name__]
    name, standby = main.declared.name, f"{main.declared.name}_standby"
    described = f"The same as {name}, on the standby server."
    TOOLS[name] = replace(main, declared=replace(main.declared, alternative=standby))
    TOOLS[standby] = replace(
        main, declared=replace(main.declared, name=standby, description=described, alternative=name)
    )
    return function
