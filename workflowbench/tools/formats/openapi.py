"""OpenAPI 3: each operation is a tool."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

from workflowbench.tools.formats.declared import (
    Declared,
    Skipped,
    Unusable,
    list_of,
    mapping_of,
    text_of,
)
from workflowbench.tools.formats.schema import Schemas
from workflowbench.tools.tool import Parameter

SAFE_METHODS = ("get", "head", "options", "trace")
_METHODS = (*SAFE_METHODS, "post", "put", "patch", "delete")
# The client sets these, and the specification says to ignore parameters that describe them.
_CLIENT_HEADERS = ("accept", "content-type", "authorization")


def read_openapi(document: dict[str, Any]) -> Iterator[Declared | Skipped]:
    for name in mapping_of(document.get("webhooks")):
        yield Skipped(str(name), "it is a webhook, which the server calls")
    for path, item in mapping_of(document.get("paths")).items():
        if str(path).startswith("x-"):
            continue
        try:
            item = mapping_of(Schemas(document).follow(item))
        except Unusable as problem:
            yield Skipped(str(path), str(problem))
            continue
        methods = [key for key in item if str(key).lower() in _METHODS]
        if not methods:
            yield Skipped(str(path), "it has no operations")
        for method in methods:
            route = f"{method.upper()} {str(path).strip()}"
            try:
                yield _read_operation(route, item[method], item, Schemas(document))
            except Unusable as problem:
                yield Skipped(route, str(problem))


def _read_operation(route: str, operation: Any, item: dict[str, Any], schemas: Schemas) -> Declared:
    if not isinstance(operation, dict):
        raise Unusable(f"expected keys and values, got {operation!r:.60}")
    # A parameter is known by its place and name. The operation's own replace those of its path.
    placed = {("path", name): Parameter(name) for name in re.findall(r"\{([^{}]+)\}", route)}
    for listed in list_of(item.get("parameters")) + list_of(operation.get("parameters")):
        entry = mapping_of(schemas.follow(listed))
        parameter = _read_parameter(entry, schemas)
        in_path = ("path", parameter.name) in placed
        place = text_of(entry, "in") or ("path" if in_path else "query")
        name = parameter.name.lower() if place == "header" else parameter.name
        if place != "header" or name not in _CLIENT_HEADERS:
            placed[place, name] = parameter
    body = _read_body(mapping_of(schemas.follow(operation.get("requestBody"))), schemas)
    placed |= {("body", parameter.name): parameter for parameter in body}
    inputs: dict[str, Parameter] = {}
    for (place, _), parameter in placed.items():
        name = parameter.name
        while name in inputs:
            name = f"{place}_{name}"
        inputs[name] = dataclasses.replace(parameter, name=name)
    summary, details = text_of(operation, "summary"), text_of(operation, "description")
    outputs = _read_outputs(mapping_of(operation.get("responses")), schemas)
    return Declared(
        name=text_of(operation, "operationId") or re.sub(r"\W+", "_", route.lower()).strip("_"),
        description=f"{summary.rstrip('.')}. {details}"
        if summary and details
        else summary + details,
        inputs=tuple(inputs.values()),
        outputs=outputs,
        route=route,
        notes=tuple(schemas.notes),
    )


def _read_parameter(entry: dict[str, Any], schemas: Schemas) -> Parameter:
    if not (name := text_of(entry, "name")):
        raise Unusable("one of its parameters has no name")
    own = {key: entry[key] for key in ("description", "example") if key in entry}
    schema = {**mapping_of(entry.get("schema") or _content_schema(entry)), **own}
    return schemas.parameter(
        name, schema, entry.get("in") == "path" or entry.get("required") is True
    )


def _read_body(body: dict[str, Any], schemas: Schemas) -> tuple[Parameter, ...]:
    if not body:
        return ()
    schema = _content_schema(body)
    required = body.get("required") is True
    return schemas.parameters(schema) or (schemas.parameter("body", schema, required),)


def _read_outputs(responses: dict[Any, Any], schemas: Schemas) -> tuple[str, ...] | None:
    for status in sorted(responses, key=str):
        if str(status).startswith("2"):
            try:
                schema = _content_schema(mapping_of(schemas.follow(responses[status])))
            except Unusable as problem:
                schemas.notes.append(("gives", f"its output schema was not read: {problem}"))
                return None
            return None if schema is None else schemas.outputs(schema)
    return None


def _content_schema(holder: dict[str, Any]) -> Any:
    content = mapping_of(holder.get("content"))
    for media_type in sorted(content, key=lambda name: "json" not in str(name)):
        return mapping_of(content[media_type]).get("schema")
    return None
