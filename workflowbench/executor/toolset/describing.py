"""The catalog of tools that really run, from which to plan for them."""

import inspect
import os
import typing
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from workflowbench.executor.redacting import keeping_secrets
from workflowbench.executor.toolset.loading import Toolset, open_tools
from workflowbench.executor.toolset.mcp_tools import McpServer
from workflowbench.executor.toolset.tools import RealTool
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.declared import Declared, LoadedCatalog, SkippedTool, Unusable
from workflowbench.tools.formats.foreign import read_function
from workflowbench.tools.formats.loading import catalog_of
from workflowbench.tools.formats.native import apply_overlay
from workflowbench.tools.formats.schema import Schemas
from workflowbench.tools.tool import Parameter, ResultSchema


async def describe_tools(
    tools: Any, overlay: str | os.PathLike[str] | None = None
) -> LoadedCatalog:
    """Read the catalog of real tools. Servers and plugins are started, and no tool is called.

    Args:
        tools: Anything that `execute_workflow` takes as its tools.
        overlay: A file that corrects what is inferred from their names and schemas.

    Returns:
        The `catalog`, the tools that were `skipped`, and the `assumptions` that were made.
    """
    with keeping_secrets():
        async with open_tools(tools, []) as toolset:
            entries = [_declared(name, toolset) for name in toolset.tools]
        loaded = catalog_of(entries, "the toolset")
    loaded = loaded if overlay is None else apply_overlay(loaded, Path(overlay))
    return replace(loaded, catalog=_with_open_types(loaded.catalog, toolset))


def _declared(name: str, toolset: Toolset) -> Declared | SkippedTool:
    real, owner = toolset.tools[name], toolset.owners[name]
    if name in toolset.contested:
        return SkippedTool(name, "several tools have this name")
    if isinstance(owner, McpServer):
        try:
            return read_function(owner.declaration(name))
        except Unusable as problem:
            return SkippedTool(name, str(problem))
    schemas = _schemas(real)
    result = schemas.get("return")
    return Declared(
        name=name,
        description=real.description,
        inputs=tuple(_typed(each, schemas.get(each.name)) for each in real.parameters or ()),
        outputs=Schemas(result).outputs(result) or None,
        side_effect=real.side_effect,
        result=ResultSchema(result, result) if result else None,
    )


def _schemas(real: RealTool) -> Mapping[str, Any]:
    """The JSON Schema of each of a function's annotations that has one."""
    try:
        function = inspect.unwrap(real.function) if real.function else None
        hints = typing.get_type_hints(function) if function else {}
    except (NameError, TypeError):  # one names a type that is imported only for type checkers
        return {}
    schemas = {}
    for name, annotation in hints.items():
        try:
            schemas[name] = TypeAdapter(annotation).json_schema()
        except PydanticUserError:  # such as a data frame, which is handed on whole
            continue
    return {name: schema for name, schema in schemas.items() if schema}


def _typed(parameter: Parameter, schema: Any) -> Parameter:
    if schema is None:
        return replace(parameter, type=parameter.type or "string")
    return Schemas(schema).parameter(parameter.name, schema, parameter.required)


def _with_open_types(catalog: Catalog, toolset: Toolset) -> Catalog:
    """A catalog takes a parameter with no type for text, but any result can be passed as one."""
    signatures = dict(catalog.signatures)
    for name, signature in signatures.items():
        real = toolset.tools[name]
        if not isinstance(toolset.owners[name], McpServer):
            untyped = {p.name for p in real.parameters or () if not p.type} - {*_schemas(real)}
            inputs = (replace(p, type="") if p.name in untyped else p for p in signature.inputs)
            signatures[name] = replace(signature, inputs=tuple(inputs))
    return Catalog(catalog, catalog.artifacts, signatures)
