"""Which part of a result is meant by a parameter: `base_id` is `bases.*.id`, and not `owner.id`.

The same rules read a result's schema when a plan is written, and the result itself when it runs.
They go by names alone, and return every part that fits equally well, so no tie is broken unseen.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from workflowbench.tools.formats.guesses import identifier_named, singular, thing_named

ANY_ITEM = "*"
MAX_DEPTH = 6

FieldPath = tuple[str, ...]

# Keys that only wrap a result, in the singular.
_WRAPPERS = {"result", "data", "response", "hit", "match", "edge", "node"}
# These wrap one too, unless they are a part of a record, as an order's `items` are.
_LISTINGS = {"item", "record", "row", "entry", "value", "list", "content"}
_SCALARS = ("string", "integer", "number", "boolean")


def is_plural(name: str) -> bool:
    """Return whether a name ends in a plural, as `base_ids` does."""
    return singular(name.lower()) != name.lower()


def fields_of(value: Any) -> Mapping[Any, Any] | None:
    """Return the fields of a mapping, a dataclass or a pydantic model; None for anything else."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, BaseModel):
        return dict(value)
    return value if isinstance(value, Mapping) else None


def parts_of(value: Any) -> dict[FieldPath, list[Any]]:
    """Return all that a value holds, to `MAX_DEPTH` levels, by paths with `*` for a position."""
    found: dict[FieldPath, list[Any]] = {}
    level: dict[FieldPath, list[Any]] = {(): [value]}
    for _ in range(MAX_DEPTH + 1):
        found |= level
        below: dict[FieldPath, list[Any]] = defaultdict(list)
        for path, parts in level.items():
            for part in {id(part): part for part in parts}.values():  # objects may be shared
                if isinstance(part, list | tuple):
                    below[*path, ANY_ITEM] += part
                for key, inner in (fields_of(part) or {}).items():
                    if isinstance(key, str):
                        below[*path, key].append(inner)
        level = below
    return found


def paths_for(parameter: str, json_type: str, result: Any, subject: str) -> list[FieldPath]:
    """Find the parts of a result that fit a parameter best.

    Args:
        parameter, json_type: The parameter's name, and its type or "" if it has none.
        result: The result, or a sample of its shape.
        subject: What the result is a record or a list of. A bare `id` in it identifies that.

    Returns:
        The paths: none, one, or several that names cannot tell apart.
    """
    parts, thing, kind = parts_of(result), thing_named(parameter), identifier_named(parameter)
    is_subject = f"_{thing_named(subject)}".endswith(f"_{thing}")
    if not kind and json_type not in _SCALARS:
        if not json_type and is_plural(parameter):
            return [path for path in parts if len(path) == 1 and _is_named(path[0], thing)] or [()]
        return _whole_things(parts, thing) or [()] * (not json_type)
    ranked: dict[int, list[FieldPath]] = defaultdict(list)
    for path, values in parts.items():
        if values and not any(
            isinstance(each, list | tuple) or fields_of(each) is not None for each in values
        ):
            rank = _rank(path, parts, thing, kind, is_subject)
            if rank is not None:
                ranked[rank].append(path)
    if not ranked:  # an empty list shows no fields, but it is where they would be
        empty = [path for path in _whole_things(parts, thing) if not parts[path]]
        return empty[:1]
    best = ranked[min(ranked)]
    # Within one record, `base_id` says more than `id`.
    named = {_holder(path) for path in best if thing_named(_last_key(path)) == thing}
    return [p for p in best if thing_named(_last_key(p)) == thing or _holder(p) not in named]


def _rank(
    path: FieldPath, parts: Mapping[FieldPath, list[Any]], thing: str, kind: str, is_subject: bool
) -> int | None:
    """0 for a field of the result's own records, 1 for one of something in them, else None."""
    key, holder = _last_key(path), _holder(path)
    owner, identifier = thing_named(key), identifier_named(key)
    if owner == thing and identifier == kind:
        return 0 if _is_plain(holder, parts, thing) else 1
    if identifier and owner in ("", thing) and (identifier == kind or not kind):
        place = holder if not owner else (*holder, thing)
    elif not identifier and (path[-1:] == (ANY_ITEM,) or owner == thing or not holder):
        place = path  # bare values, as in a list of names
    else:
        return None
    if _is_plain(place, parts, thing):
        return 0 if is_subject or thing in map(thing_named, place) else None
    return 1 if f"_{thing_named(_last_key(place))}".endswith(f"_{thing}") else None


def _whole_things(parts: Mapping[FieldPath, list[Any]], thing: str) -> list[FieldPath]:
    """For a parameter that takes the things themselves: the result, out of its wrappers."""
    plain = [
        path
        for path, values in parts.items()
        if ANY_ITEM not in path[:-1]
        and _is_plain(path, parts, thing)
        and (path[-1:] == (ANY_ITEM,) or (*path, ANY_ITEM) in parts or fields_of(values[0]))
    ]
    return [p for p in plain if not any(o != p and o[: len(p)] == p for o in plain)]


def _is_plain(path: FieldPath, parts: Mapping[FieldPath, list[Any]], thing: str) -> bool:
    """Whether the path only unwraps the result, and does not lead to something that it mentions."""
    return all(_unwraps(path, parts, thing))


def _unwraps(path: FieldPath, parts: Mapping[FieldPath, list[Any]], thing: str) -> Iterator[bool]:
    for at, key in enumerate(path):
        word, in_record = thing_named(key), (*path[:at], "id") in parts
        is_listing = word in _LISTINGS and not in_record
        yield key == ANY_ITEM or _is_named(key, thing) or word in _WRAPPERS or is_listing


def _is_named(key: str, thing: str) -> bool:
    return thing_named(key) == thing and not identifier_named(key)


def _last_key(path: FieldPath) -> str:
    return next((key for key in reversed(path) if key != ANY_ITEM), "")


def _holder(path: FieldPath) -> FieldPath:
    """The path of the record that has the last key."""
    keys = [at for at, key in enumerate(path) if key != ANY_ITEM]
    return path[: keys[-1]] if keys else ()
