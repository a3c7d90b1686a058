"""As much of JSON Schema as a catalog needs: the names, types and examples of top-level fields."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from workflowbench.tools.formats.declared import Unusable, list_of, mapping_of, text_of
from workflowbench.tools.tool import PARAMETER_TYPES, Parameter

MAX_PARTS = 1000

_TYPE_SPELLINGS = {
    **{name: name for name in PARAMETER_TYPES},
    **{"str": "string", "int": "integer", "float": "number", "bool": "boolean"},
    **{"list": "array", "dict": "object"},
}
_EXAMPLE_LISTS = ("examples", "enum", "allowed_values", "possible_values")
_SINGLE_EXAMPLES = ("example", "const", "default", "default_value")
_MOST_EXAMPLES = 8


class Schemas:
    """Reads the schemas of one tool. `$ref`s point into `root`; `notes` gathers what it assumed."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self.notes: list[tuple[str, str]] = []

    def flatten(self, schema: Any) -> dict[str, Any]:
        """A schema with its `$ref` and `allOf` merged in. Each is visited once, so cycles end."""
        merged: dict[str, Any] = {"properties": {}, "required": []}
        pending, seen = [schema], set()
        while pending:
            part = pending.pop()
            if not isinstance(part, dict) or id(part) in seen:
                continue
            seen.add(id(part))
            if len(seen) > MAX_PARTS:
                raise Unusable(f"a schema is made of over {MAX_PARTS:,} parts, which is the limit")
            merged = part | merged
            merged["properties"] = mapping_of(part.get("properties")) | merged["properties"]
            merged["required"] += [str(name) for name in list_of(part.get("required"))]
            pending += reversed(list_of(part.get("allOf")))
            if "$ref" in part:
                pending.append(self.follow(part))
        return merged

    def follow(self, node: Any) -> Any:
        """What a `$ref`, or a chain of them, points at; any other node as it is."""
        chain: list[str] = []
        while isinstance(node, dict) and "$ref" in node:
            reference = str(node["$ref"])
            if reference in chain:
                raise Unusable(f"its $refs go in a cycle: {' -> '.join([*chain, reference]):.300}")
            if len(chain) == MAX_PARTS:
                raise Unusable(f"it has a chain of over {MAX_PARTS:,} $refs, which is the limit")
            chain.append(reference)
            node = self._target(reference)
            if isinstance(node, dict) and node.keys() & {"properties", "allOf"}:
                break
        return node

    def _target(self, reference: str) -> Any:
        if not reference.startswith("#"):
            raise Unusable(f"the $ref {reference!r:.200} is outside the file, and is not fetched")
        node = self._root if reference == "#" or reference.startswith("#/") else None
        for step in unquote(reference).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            children = dict(enumerate(node)) if isinstance(node, list) else mapping_of(node)
            node = children.get(key, children.get(int(key[:9])) if key.isdecimal() else None)
        if node is None:
            raise Unusable(f"the $ref {reference!r:.200} points at nothing")
        return node

    def parameters(self, schema: Any) -> tuple[Parameter, ...]:
        """The properties of an object schema, less the read-only ones, which no caller sends."""
        flat = self.flatten(schema)
        required, properties = set(flat["required"]), flat["properties"]
        if not properties and (choices := _choices(flat)):
            self.notes.append(("parameters", "the first of the schema's choices was taken"))
            flat = self.flatten(choices[0])
            required, properties = required | set(flat["required"]), flat["properties"]
        return tuple(
            self.parameter(
                str(name), field, str(name) in required or mapping_of(field).get("required") is True
            )
            for name, field in properties.items()
            if mapping_of(field).get("readOnly") is not True
        )

    def parameter(self, name: str, schema: Any, required: bool) -> Parameter:
        try:
            flat = self.flatten(schema)
            for choice in _choices(flat)[:1]:
                flat = self.flatten(choice) | flat
        except Unusable as problem:
            self.notes.append(("parameters", f"{name!r} was taken for a string: {problem}"))
            return Parameter(name, "string", text_of(mapping_of(schema), "description"), required)
        examples = [value for key in _EXAMPLE_LISTS for value in list_of(flat.get(key))]
        examples += [flat[key] for key in _SINGLE_EXAMPLES if key in flat]
        kind = _stated_type(flat) or type_of(next(iter(examples), None))
        if not _stated_type(flat):
            self.notes.append(("parameters", "one with no JSON type is as its example, or text"))
        admitted: list[Any] = []
        for value in filter(Parameter(name, kind).admits, examples):
            if value != "" and value not in admitted and len(admitted) < _MOST_EXAMPLES:
                admitted.append(value)
        return Parameter(name, kind, text_of(flat, "description"), required, tuple(admitted))

    def outputs(self, schema: Any) -> tuple[str, ...] | None:
        """The fields of a result, then those of the records directly in it; None if unreadable."""
        try:
            fields = dict(self._fields(schema))
            inner = [name for field in fields.values() for name, _ in self._fields(field)]
        except Unusable as problem:
            self.notes.append(("gives", f"its output schema was not read: {problem}"))
            return None
        return tuple(dict.fromkeys([*fields, *inner]))

    def _fields(self, schema: Any) -> Iterator[tuple[str, Any]]:
        flat = self.flatten(schema)
        if "items" in flat:
            flat = self.flatten(flat["items"])
        for part in [flat, *map(self.flatten, _choices(flat)[:1])]:
            yield from ((str(name), field) for name, field in part["properties"].items())


def type_of(value: Any) -> str:
    """The JSON type of a value; text for one that has none."""
    if isinstance(value, float):
        return "number"
    return next((kind for kind in PARAMETER_TYPES if Parameter("", kind).admits(value)), "string")


def _choices(flat: dict[str, Any]) -> list[Any]:
    choices = list_of(flat.get("anyOf")) + list_of(flat.get("oneOf"))
    return [choice for choice in choices if mapping_of(choice).get("type") != "null"]


def _stated_type(flat: dict[str, Any]) -> str | None:
    for name in list_of(flat.get("type")) or [flat.get("type")]:
        if kind := _TYPE_SPELLINGS.get(str(name).lower()):
            return kind
    return "object" if flat["properties"] else "array" if "items" in flat else None
