"""As much of JSON Schema as a catalog needs: the names, types and examples of top-level fields."""

import itertools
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
_SAMPLES = {"string": "text", "integer": 0, "number": 0.5, "boolean": False}


class Schemas:
    """Reads the schemas of one tool. `$ref`s point into `root`; `notes` gathers what it assumed."""

    def __init__(self, root: Any) -> None:
        self.root = root
        self.notes: list[tuple[str, str]] = []

    def flatten(self, schema: Any, choose: bool = False) -> dict[str, Any]:
        """A schema with its `$ref` and `allOf` merged in. Each is visited once, so cycles end.

        With `choose`, the first choice of each `oneOf` or `anyOf` is merged in too.
        """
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
            known, fields = merged["properties"], properties_of(part.get("properties"))
            merged["properties"] = fields | known
            for name in fields.keys() & known.keys():  # each part may say something of it
                merged["properties"][name] = {"allOf": [known[name], fields[name]]}
            merged["required"] += [str(name) for name in list_of(part.get("required"))]
            pending += self._choices(part)[:1] if choose else []
            pending += reversed(list_of(part.get("allOf")))
            if "$ref" in part:
                self.follow(part)  # refuses a cycle that holds no schema
                pending.append(self._target(str(part["$ref"])))
        return merged

    def _choices(self, schema: dict[str, Any]) -> list[Any]:
        choices = list_of(schema.get("anyOf")) + list_of(schema.get("oneOf"))
        return [c for c in choices if mapping_of(self.follow(c)).get("type") != "null"]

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
        node = self.root if reference == "#" or reference.startswith("#/") else None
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
        choices = [self.flatten(choice, choose=True) for choice in self._choices(flat)]
        if choices and not properties:
            self.notes.append(("parameters", "the first of the schema's choices was taken"))
            del choices[1:]
        for choice in choices:
            properties |= {n: f for n, f in choice["properties"].items() if n not in properties}
        if choices:
            required |= set.intersection(*(set(choice["required"]) for choice in choices))
        return tuple(
            self.parameter(
                str(name), field, str(name) in required or mapping_of(field).get("required") is True
            )
            for name, field in properties.items()
            if not self._is_read_only(field)
        )

    def _is_read_only(self, schema: Any) -> bool:
        try:
            return self.flatten(schema, choose=True).get("readOnly") is True
        except Unusable:  # `parameter` reports it
            return mapping_of(schema).get("readOnly") is True

    def parameter(self, name: str, schema: Any, required: bool) -> Parameter:
        try:
            flat = self.flatten(schema, choose=True)
        except Unusable as problem:
            self.notes.append(("parameters", f"{name!r} was taken for a string: {problem}"))
            return Parameter(name, "string", text_of(mapping_of(schema), "description"), required)
        examples = [value for key in _EXAMPLE_LISTS for value in list_of(flat.get(key))]
        examples += [flat[key] for key in _SINGLE_EXAMPLES if key in flat]
        kind = _stated_type(flat) or type_of(next(iter(examples), None))
        if not _stated_type(flat):
            self.notes.append(("parameters", "one with no JSON type is as its example, or text"))
        admitted: list[Any] = []
        for value in (example for example in examples if example not in (None, "")):
            if not Parameter(name, kind).admits(value):
                self.notes.append(("parameters", "an example of the wrong type was left out"))
            elif value not in admitted and len(admitted) < _MOST_EXAMPLES:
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

    def sample(self, schema: Any, depth: int) -> Any:
        """A value of the schema's shape, with one item in each list and None for what is unknown.

        It goes `depth` levels down, and holds at most `MAX_PARTS` parts, the outer ones first.
        """
        top: list[Any] = [None]
        pending: list[tuple[Any, Any, Any, int]] = [(top, 0, schema, depth)]
        for holder, key, part, left in itertools.islice(pending, MAX_PARTS):  # it grows
            try:
                flat = self.flatten(part, choose=True)
            except Unusable:
                continue
            kind = _stated_type(flat)
            if kind == "array" and left:
                holder[key] = [None]
                pending.append((holder[key], 0, flat.get("items"), left - 1))
            elif kind == "object" and left and (fields := flat["properties"]):
                holder[key] = dict.fromkeys(map(str, fields))
                pending += [(holder[key], str(name), fields[name], left - 1) for name in fields]
            else:
                holder[key] = _SAMPLES.get(kind or "")
        return top[0]

    def _fields(self, schema: Any) -> Iterator[tuple[str, Any]]:
        flat = self.flatten(schema, choose=True)
        if "items" in flat:
            flat = self.flatten(flat["items"], choose=True)
        yield from ((str(name), field) for name, field in flat["properties"].items())


def properties_of(fields: Any) -> dict[Any, Any]:
    """Each field's schema by its name, from such a mapping or from a list of named fields."""
    if not isinstance(fields, list):
        return mapping_of(fields)
    properties = {}
    for field in fields:
        entry = {"name": field, "required": True} if isinstance(field, str) else mapping_of(field)
        if not (name := text_of(entry, "name")):
            raise Unusable("one of its parameters has no name")
        if name in properties:
            raise Unusable(f"duplicate name: two of its parameters are {name!r:.60}")
        required = entry.get("required") is True or entry.get("optional") is False
        properties[name] = {**mapping_of(entry.get("schema")), **entry, "required": required}
    return properties


def type_of(value: Any) -> str:
    """The JSON type of a value; text for one that has none."""
    if isinstance(value, float):
        return "number"
    return next((kind for kind in PARAMETER_TYPES if Parameter("", kind).admits(value)), "string")


def _stated_type(flat: dict[str, Any]) -> str | None:
    for name in list_of(flat.get("type")) or [flat.get("type")]:
        if kind := _TYPE_SPELLINGS.get(str(name).lower()):
            return kind
    return "object" if flat["properties"] else "array" if "items" in flat else None
