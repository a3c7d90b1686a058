"""Plain values as JSON, with their types. A subclass crosses as its base, without its methods."""

import collections
import datetime
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

_SEQUENCES = (list, tuple, set, frozenset, collections.deque)
_MAPPINGS = (collections.Counter, collections.OrderedDict, dict)
# Each type, with how to write one as text and read it back. A subclass stands before its base.
_SCALARS: list[tuple[type, Callable[[Any], str], Callable[[str], Any]]] = [
    (int, hex, lambda text: int(text, 16)),
    (bytes, bytes.hex, bytes.fromhex),
    (bytearray, bytearray.hex, bytearray.fromhex),
    (complex, complex.__repr__, complex),
    (Fraction, str, Fraction),
    (Decimal, str, Decimal),
    (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
]
_RECORDS = {
    range: ("start", "stop", "step"),
    datetime.timedelta: ("days", "seconds", "microseconds"),
}
_RECORDS |= {slice: _RECORDS[range]}

_READERS = {kind.__name__: read for kind, _, read in _SCALARS}
_TYPES: dict[str, Any] = {kind.__name__: kind for kind in (*_SEQUENCES, *_MAPPINGS, *_RECORDS)}


def encode(value: Any, other: Callable[[Any], Any]) -> Any:
    """`other` encodes whatever is not plain, as a list whose first item names its kind."""
    if value is None or isinstance(value, bool | str | float):
        return value
    if type(value) is int and abs(value) < 2**63:
        return value
    for kind, write, _ in _SCALARS:
        if isinstance(value, kind):
            return [kind.__name__, write(value)]
    for kind in (*_SEQUENCES, *_MAPPINGS):
        if isinstance(value, kind):
            items: Any = value.items() if isinstance(value, dict) else value
            return [kind.__name__, [encode(item, other) for item in items]]
    if fields := _RECORDS.get(type(value)):
        return [type(value).__name__, [encode(getattr(value, name), other) for name in fields]]
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray):
        return ["ndarray", encode(value.tolist(), other)]
    if numpy and isinstance(value, numpy.generic):
        return encode(value.item(), other)
    return other(value)


def decode(data: Any, other: Callable[[Any], Any]) -> Any:
    if not isinstance(data, list):
        return data
    name, content = data
    if name in _READERS:
        return _READERS[name](content)
    if name == "ndarray":
        import numpy

        return numpy.array(decode(content, other))
    if name not in _TYPES:
        return other(data)
    kind, items = _TYPES[name], [decode(item, other) for item in content]
    if kind in _RECORDS:
        return kind(*items)
    return kind(dict(items) if kind in _MAPPINGS else items)
