"""The values that pass between steps: finding a part of one, copying it, and saving it."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from workflowbench.documents import MAX_DEPTH

_MOST_BITS = 4096  # Python refuses to read back an integer of thousands of digits


class Absent(LookupError):
    """A value has no such part."""


def split_reference(reference: str, artifacts: Container[str]) -> tuple[str, list[str]]:
    """``orders.0.id`` as an artifact and a path into it. An artifact's name may have dots too."""
    parts = reference.split(".")
    for length in range(len(parts), 1, -1):
        if ".".join(parts[:length]) in artifacts:
            return ".".join(parts[:length]), parts[length:]
    return parts[0], parts[1:]


def part_of(value: Any, path: Sequence[str], name: str) -> Any:
    """Follow keys and indices into the artifact `name`."""
    for key in path:
        if isinstance(value, Mapping) and key in value:
            value = value[key]
        elif isinstance(value, list | tuple) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            has = f"keys {list(value)!r:.100}" if isinstance(value, Mapping) else f"{value!r:.60}"
            raise Absent(f"{name} has no {key!r}; it is {type(value).__name__}: {has}")
        name += f".{key}"
    return value


def leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield all that nested collections hold, each with the nearest key above it."""
    pending, seen = [("", value)], {}
    while pending:
        key, item = pending.pop()
        if not isinstance(item, Mapping | list | tuple | set | frozenset):
            yield key, item
        elif id(item) not in seen:
            seen[id(item)] = item
            if isinstance(item, Mapping):
                pending += [(k if isinstance(k, str) else key, each) for k, each in item.items()]
            else:
                pending += [(key, each) for each in item]


def is_json(value: Any, depth: int = MAX_DEPTH) -> bool:
    """Whether JSON gives back exactly this. A tuple, a NaN or a key that is not text would not."""
    if type(value) is list:
        return depth > 0 and all(is_json(item, depth - 1) for item in value)
    if type(value) is dict:
        return depth > 0 and all(
            type(key) is str and is_json(item, depth - 1) for key, item in value.items()
        )
    if type(value) is float:
        return math.isfinite(value)
    if type(value) is int:
        return value.bit_length() <= _MOST_BITS
    return value is None or type(value) in (str, bool)


def is_same(first: Any, second: Any) -> bool:
    """Equality, for JSON values only: other objects compare in ways of their own."""
    return is_json(first) and is_json(second) and bool(first == second)


def own_copy(value: Any, copies: dict[int, Any] | None = None) -> Any:
    """Copy lists and dictionaries, so that a call that changes its input harms no other call."""
    if type(value) not in (list, dict):
        return value
    copies = {} if copies is None else copies
    if id(value) not in copies:
        copies[id(value)] = copy = value.copy()
        for key in range(len(value)) if type(value) is list else value:
            copy[key] = own_copy(value[key], copies)
    return copies[id(value)]
