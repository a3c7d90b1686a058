"""MCP tools and OpenAI function schemas: a name, a description and a JSON Schema of arguments."""

from typing import Any

from workflowbench.documents import parse_json
from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.formats.declared import Declared, Unusable, mapping_of, text_of
from workflowbench.tools.formats.schema import Schemas
from workflowbench.tools.tool import PARAMETER_TYPES

MCP_INPUT_KEYS = ("inputSchema", "input_schema")

_SCHEMA_KEYWORDS = {"properties", "$ref", "$schema", "allOf", "anyOf", "oneOf"}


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
    )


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
