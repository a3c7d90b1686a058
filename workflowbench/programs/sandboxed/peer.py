"""Calls between the child that holds the tests and the child that holds the solution.

Plain values are copied. Anything else stays where it is, and the other side gets a `Remote`,
which equals no plain value and does no arithmetic: an object cannot claim to be the answer.
"""

import builtins
import collections
import datetime
import operator
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from workflowbench.sandbox.messages import call_host

_ACTIONS: dict[str, Callable[..., Any]] = {
    "call": lambda target, *arguments, **keywords: target(*arguments, **keywords),
    "getattr": getattr,
    "setattr": setattr,
    "getitem": operator.getitem,
    "setitem": operator.setitem,
    "eq": operator.eq,
    "isinstance": lambda kind, value: isinstance(value, kind),
    **{action.__name__: action for action in (bool, len, iter, next, str, repr, hash)},
}
_MUTABLE = (list, dict, set, bytearray)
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
    slice: ("start", "stop", "step"),
    datetime.timedelta: ("days", "seconds", "microseconds"),
}
_READERS = {kind.__name__: read for kind, _, read in _SCALARS}
_TYPES: dict[str, Any] = {kind.__name__: kind for kind in (*_SEQUENCES, *_MAPPINGS, *_RECORDS)}


class PeerEnded(BaseException):
    """Not an Exception, so that a test which expects an error does not take it for one."""


class Peer:
    """One side. `trusting` lets the other side reach any attribute of the objects lent to it."""

    def __init__(self, *, trusting: bool) -> None:
        self.calls = 0
        self._trusting = trusting
        self._lent: dict[int, Any] = {}
        self._borrowed: dict[int, Remote] = {}

    def ask(self, action: str, *arguments: Any, keywords: dict[str, Any] | None = None) -> Any:
        self.calls += 1
        given = [*arguments, *(keywords or {}).values()]
        result, changes = self.exchange(
            ["do", action, [self.encode(each) for each in given], list(keywords or {})]
        )
        for index, changed in changes:
            _overwrite(given[index], self.decode(changed))
        return self.decode(result)

    def exchange(self, message: Any) -> Any:
        """Send a message, and serve the other side's requests until it sends a result."""
        while True:
            match call_host(message):
                case ["do", action, given, names]:
                    message = self._serve(action, given, names)
                case ["returned", *outcome]:
                    return outcome
                case ["raised", name, text]:
                    raise _rebuilt(name, text)
                case _:
                    raise PeerEnded

    def _serve(self, action: str, encoded: list[Any], names: list[str]) -> list[Any]:
        try:
            given = [self.decode(each) for each in encoded]
            if not self._trusting:
                _check_reach(action, given, encoded)
            split = len(given) - len(names)
            result = _ACTIONS[action](
                *given[:split], **dict(zip(names, given[split:], strict=True))
            )
            after = {
                at: self.encode(each) for at, each in enumerate(given) if type(each) in _MUTABLE
            }
            changes = [[at, now] for at, now in after.items() if now != encoded[at]]
            return ["returned", self.encode(result), changes]
        except Exception as error:
            kind = next(each for each in type(error).__mro__ if each.__module__ == "builtins")
            return ["raised", kind.__name__, str(error)]

    def encode(self, value: Any) -> Any:
        return encode(value, self._lend)

    def decode(self, data: Any) -> Any:
        return decode(data, self._borrow)

    def _lend(self, value: Any) -> list[Any]:
        if type(value) is Remote:
            return ["yours", vars(value)["_key"]]
        self._lent[id(value)] = value
        return ["mine", id(value)]

    def _borrow(self, data: list[Any]) -> Any:
        owner, key = data
        if owner == "yours":
            return self._lent[key]
        return self._borrowed.setdefault(key, Remote(self, key))


def _check_reach(action: str, given: list[Any], encoded: list[Any]) -> None:
    """A solution may use the objects that a test hands it, but not dig through them."""
    if encoded[0][0] != "yours":
        raise TypeError("that object is not the tests' own")
    if action in ("getattr", "setattr"):
        target, name = given[:2]
        if type(target).__module__ != "__main__" or name.startswith("_"):
            raise AttributeError(name)


def _rebuilt(name: str, text: str) -> Exception:
    kind = getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, Exception):
        return kind.__new__(kind, text)
    return Exception(text)


def _overwrite(original: Any, changed: Any) -> None:
    """Make a change to an argument visible to the caller, as it would be in one process."""
    if isinstance(original, list | bytearray):
        original[:] = changed
    elif isinstance(original, dict | set):
        original.clear()
        original.update(changed)


class Remote:
    """An object of the other side."""

    def __init__(self, peer: Peer, key: int) -> None:
        vars(self).update(_peer=peer, _key=key)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._peer.ask("call", self, *arguments, keywords=keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in ("__name__", "__doc__"):
            raise AttributeError(name)
        return vars(self)["_peer"].ask("getattr", self, name)

    def __eq__(self, other: object) -> bool:
        return type(other) is Remote and (self is other or bool(self._peer.ask("eq", self, other)))

    def __instancecheck__(self, value: object) -> bool:
        return bool(self._peer.ask("isinstance", self, value))


def _forward(action: str) -> Callable[..., Any]:
    return lambda self, *arguments: self._peer.ask(action, self, *arguments)


for _action in _ACTIONS.keys() - {"call", "getattr", "eq", "isinstance"}:
    setattr(Remote, f"__{_action}__", _forward(_action))


def encode(value: Any, other: Callable[[Any], Any]) -> Any:
    """Return a value as JSON, with its type. A subclass crosses as its base, without its methods.

    `other` encodes whatever is not plain, as a list whose first item names its kind.
    """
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
