"""Tools as other formats declare them: MCP, OpenAI functions, NESTFUL, TaskBench and OpenAPI 3."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

from workflowbench.documents import parse_json
from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.formats.declared import (
    Declared,
    SkippedTool,
    Unusable,
    list_of,
    mapping_of,
    text_of,
)
from workflowbench.tools.formats.schema import Schemas
from workflowbench.tools.tool import PARAMETER_TYPES, Parameter, ResultSchema

MCP_INPUT_KEYS = ("inputSchema", "input_schema")

_SCHEMA_KEYWORDS = {"properties", "$ref", "$schema", "allOf", "anyOf", "oneOf"}

NESTFUL_INPUT_KEYS = ("path_parameters", "query_parameters", "parameters", "arguments")

SAFE_METHODS = ("get", "head", "options", "trace")
_METHODS = (*SAFE_METHODS, "post", "put", "patch", "delete")
# The client sets these, and the specification says to ignore parameters that describe them.
_CLIENT_HEADERS = ("accept", "content-type", "authorization")


def read_function(entry: dict[str, Any]) -> Declared:
    """One entry of MCP's `tools/list`, or of OpenAI's `tools` or `functions`."""
    entry = mapping_of(entry.get("function")) or entry
    if entry.get("type", "function") != "function":
        raise Unusable(f"it is of type {entry['type']!r:.60}, not a function")
    notes: list[tuple[str, str]] = []
    schema = _object_schema(_first(entry, *MCP_INPUT_KEYS, "parameters", "arguments"), notes)
    arguments = Schemas(schema)
    inputs = arguments.parameters(schema)
    output_schema = _first(entry, "outputSchema", "output_schema")
    result = Schemas(output_schema)
    outputs = result.outputs(output_schema) if isinstance(output_schema, dict) else None
    # The Python SDK gives a tool that returns text, a list or a plain dict a schema with no fields
    # of its own. That says no more than no schema does, so the tool's name must speak for it.
    if outputs in ((), ("result",)):
        outputs = None
    return Declared(
        name=text_of(entry, "name"),
        description=text_of(entry, "description", "title"),
        inputs=inputs,
        outputs=outputs,
        side_effect=hinted_side_effect(mapping_of(entry.get("annotations"))),
        notes=(*notes, *arguments.notes, *result.notes),
        result=_unwrapped(output_schema),
    )


def _unwrapped(schema: Any) -> ResultSchema | None:
    """The schema of an output as the executor hands it on, out of the Python SDK's wrapper."""
    if not isinstance(schema, dict):
        return None
    fields = mapping_of(schema.get("properties"))
    return ResultSchema(fields["result"] if list(fields) == ["result"] else schema, schema)


def hinted_side_effect(hints: dict[str, Any]) -> bool | None:
    """What MCP's annotations say, if anything. Where they disagree, there is a side effect."""
    if _first(hints, "destructiveHint", "destructive_hint") is True:
        return True
    read_only = _first(hints, "readOnlyHint", "read_only_hint")
    return not read_only if isinstance(read_only, bool) else None


def _first(entry: dict[str, Any], *keys: str) -> Any:
    return next((entry[key] for key in keys if entry.get(key) is not None), None)


def _object_schema(schema: Any, notes: list[tuple[str, str]]) -> dict[str, Any]:
    """The arguments as an object schema, from any of the ways in which dumps spell them."""
    if schema is None:
        notes.append(("parameters", "it has no input schema, so it takes none"))
        return {}
    if isinstance(schema, str):
        try:
            schema = parse_json(schema, "its input schema is text that is not JSON")
        except WorkflowBenchError as error:
            raise Unusable(str(error)) from error
        notes.append(("parameters", "its input schema is JSON inside a string"))
    if isinstance(schema, list):
        return {"properties": schema}
    if not isinstance(schema, dict):
        raise Unusable(f"its input schema is not an object: {schema!r:.60}")
    kind = text_of(schema, "type").lower()  # Gemini writes OBJECT
    if not schema or kind == "object" or schema.keys() & _SCHEMA_KEYWORDS:
        return schema
    is_other = kind in PARAMETER_TYPES and schema.keys() & {"items", "description"}
    if is_other or (kind and len(schema) == 1 and "|" not in kind and not kind.endswith("?")):
        raise Unusable(f"its input schema is of type {kind:.60}, not an object")
    notes.append(("parameters", "its input schema was read as a bare list of properties"))
    return {"properties": {name: _property(value) for name, value in schema.items()}}


def _property(value: Any) -> Any:
    """A property's schema from shorthand: "string", "string?" (optional), "on|off", ["string"]."""
    if isinstance(value, list):
        return {"type": "array", "required": True}
    if not isinstance(value, str):
        return value
    kind = value.removesuffix("?")
    schema = {"type": "string", "enum": kind.split("|")} if "|" in kind else {"type": kind}
    return {**schema, "required": kind == value}


def read_nestful_tool(entry: dict[str, Any]) -> Declared:
    schemas = Schemas(entry)
    inputs: dict[str, Parameter] = {}
    for key in NESTFUL_INPUT_KEYS:
        fields = entry.get(key)
        schema = fields if mapping_of(fields).get("type") == "object" else {"properties": fields}
        inputs |= {parameter.name: parameter for parameter in schemas.parameters(schema)}
    result = {"properties": entry.get("output_parameters")}
    outputs = schemas.outputs(result)
    method = text_of(entry, "method").upper()
    return Declared(
        name=text_of(entry, "name"),
        description=text_of(entry, "description"),
        inputs=tuple(inputs.values()),
        outputs=outputs or None,
        route=f"{method} {text_of(entry, 'endpoint')}" if method else "",
        notes=tuple(schemas.notes),
        result=ResultSchema(result, entry) if outputs else None,
    )


def read_taskbench_tool(entry: dict[str, Any]) -> Declared:
    """A node with input and output types, or one with named parameters and no types."""
    name, description = text_of(entry, "id"), text_of(entry, "desc")
    if "input-type" not in entry:
        schemas = Schemas(entry)
        inputs = [
            schemas.parameter(
                text_of(field, "name"), {**field, "description": field.get("desc")}, True
            )
            for field in map(mapping_of, list_of(entry.get("parameters")))
        ]
        if not all(parameter.name for parameter in inputs):
            raise Unusable("one of its parameters has no name")
        return Declared(name, description, tuple(inputs), notes=tuple(schemas.notes))
    notes = [("side_effect", "none, as it only turns one type of media into another")]
    needs = _types(entry["input-type"], "needs", notes)
    outputs = _types(entry.get("output-type"), "gives", notes)
    if len(outputs) > 1:
        notes.append(("gives", "a tool gives one artifact, so the first output type was taken"))
    gives = next(iter(outputs), None)
    return Declared(
        name, description, needs=needs, gives=gives, side_effect=False, notes=tuple(notes)
    )


def _types(value: Any, field: str, notes: list[tuple[str, str]]) -> tuple[str, ...]:
    names = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise Unusable(f"its types must be names, got {value!r:.60}")
    for name in names:
        if name != name.strip().lower():
            notes.append((field, f"the type {name!r} was read as {name.strip().lower()!r}"))
    return tuple(name.strip().lower() for name in names)


def read_openapi(document: dict[str, Any]) -> Iterator[Declared | SkippedTool]:
    for name in mapping_of(document.get("webhooks")):
        yield SkippedTool(str(name), "it is a webhook, which the server calls")
    for path, item in mapping_of(document.get("paths")).items():
        if str(path).startswith("x-"):
            continue
        try:
            item = mapping_of(Schemas(document).follow(item))
        except Unusable as problem:
            yield SkippedTool(str(path), str(problem))
            continue
        methods = [key for key in item if str(key).lower() in _METHODS]
        if not methods:
            yield SkippedTool(str(path), "it has no operations")
        for method in methods:
            route = f"{method.upper()} {str(path).strip()}"
            try:
                yield _read_operation(route, item[method], item, Schemas(document))
            except Unusable as problem:
                yield SkippedTool(route, str(problem))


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
    result = _read_result(mapping_of(operation.get("responses")), schemas)
    outputs = None if result is None else schemas.outputs(result)
    return Declared(
        name=text_of(operation, "operationId") or re.sub(r"\W+", "_", route.lower()).strip("_"),
        description=f"{summary.rstrip('.')}. {details}"
        if summary and details
        else summary + details,
        inputs=tuple(inputs.values()),
        outputs=outputs,
        route=route,
        notes=tuple(schemas.notes),
        result=None if result is None else ResultSchema(result, schemas.root),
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


def _read_result(responses: dict[Any, Any], schemas: Schemas) -> Any:
    for status in sorted(responses, key=str):
        if str(status).startswith("2"):
            try:
                return _content_schema(mapping_of(schemas.follow(responses[status])))
            except Unusable as problem:
                schemas.notes.append(("gives", f"its output schema was not read: {problem}"))
                return None
    return None


def _content_schema(holder: dict[str, Any]) -> Any:
    content = mapping_of(holder.get("content"))
    for media_type in sorted(content, key=lambda name: "json" not in str(name)):
        return mapping_of(content[media_type]).get("schema")
    return None
