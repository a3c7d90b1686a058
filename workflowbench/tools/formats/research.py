"""The tool specifications of two research suites, NESTFUL and TaskBench."""

from typing import Any

from workflowbench.tools.formats.declared import Declared, Unusable, list_of, mapping_of, text_of
from workflowbench.tools.formats.schema import Schemas
from workflowbench.tools.tool import Parameter

NESTFUL_INPUT_KEYS = ("path_parameters", "query_parameters", "parameters", "arguments")


def read_nestful_tool(entry: dict[str, Any]) -> Declared:
    schemas = Schemas(entry)
    inputs: dict[str, Parameter] = {}
    for key in NESTFUL_INPUT_KEYS:
        fields = entry.get(key)
        schema = fields if mapping_of(fields).get("type") == "object" else {"properties": fields}
        inputs |= {parameter.name: parameter for parameter in schemas.parameters(schema)}
    outputs = schemas.outputs({"properties": entry.get("output_parameters")})
    method = text_of(entry, "method").upper()
    return Declared(
        name=text_of(entry, "name"),
        description=text_of(entry, "description"),
        inputs=tuple(inputs.values()),
        outputs=outputs or None,
        route=f"{method} {text_of(entry, 'endpoint')}" if method else "",
        notes=tuple(schemas.notes),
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
    return Declared(
        name,
        description,
        needs=needs,
        gives=next(iter(outputs), None),
        side_effect=False,
        notes=tuple(notes),
    )


def _types(value: Any, field: str, notes: list[tuple[str, str]]) -> tuple[str, ...]:
    names = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise Unusable(f"its types must be names, got {value!r:.60}")
    for name in names:
        if name != name.strip().lower():
            notes.append((field, f"the type {name!r} was read as {name.strip().lower()!r}"))
    return tuple(name.strip().lower() for name in names)
