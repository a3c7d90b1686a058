"""Fresh copies of a user's agent, so that what it learns of a task cannot reach its next play."""

import contextlib
import copy
import hashlib
import random
from collections.abc import Iterator, MutableMapping, MutableSequence, MutableSet
from functools import cached_property
from types import BuiltinFunctionType, CellType, FunctionType, MethodType
from typing import Any, Generic, TypeVar

import numpy as np

from workflowbench.agents.failures import CLIENT_PACKAGES
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Model, SpendingCap
from workflowbench.plugins import is_users_module

Copied = TypeVar("Copied")

_PLAIN = (str, bytes, int, float, complex, type(None))
_CODE = (type, FunctionType, BuiltinFunctionType)
_CONTAINERS = (MutableMapping, MutableSequence, MutableSet)
_RANDOM = (random.Random, np.random.Generator, np.random.RandomState)
_RUNTIME_PACKAGES = {"asyncio", "concurrent", "logging", "multiprocessing", "threading"}


class Copier(Generic[Copied]):
    """Makes deep copies of an agent that itself never plays.

    Copies share what is no memory and must stay one: API clients, models with their spending
    caps, locks, and whatever else cannot be copied, such as an open file.
    """

    def __init__(self, original: Copied) -> None:
        self._original = original
        kinds = [k for k in type(_owner(original)).__mro__[::-1] if is_users_module(k.__module__)]
        self._class_state = {kind: _attributes(kind) for kind in kinds}
        methods = [getattr(each, "__func__", each) for k in kinds for each in vars(k).values()]
        self._defaults = {
            method: (method.__defaults__ or (), method.__kwdefaults__ or {})
            for method in methods
            if isinstance(method, FunctionType)
        }
        parts = parts_of([*self._class_state.values(), *self._defaults.values()])
        self._shared_by_class = {id(part): part for part in parts if _is_shared(part)}

    @cached_property
    def _shared(self) -> dict[int, Any]:
        return {id(part): part for part in parts_of(self._original) if _is_shared(part)}

    @cached_property
    def _closures(self) -> list[Any]:
        return list(filter(_is_users_closure, parts_of(self._original)))

    def __call__(self) -> Copied:
        if isinstance(self._original, FunctionType):
            return self._original
        memo = dict(self._shared)
        cells = {id(c): (c, CellType()) for f in self._closures for c in f.__closure__}
        for function in self._closures:  # or a lambda would go on using the original's `self`
            own = tuple(cells[id(cell)][1] for cell in function.__closure__)
            twin = FunctionType(function.__code__, function.__globals__, closure=own)
            twin.__defaults__, twin.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
            vars(twin).update(vars(function))
            memo[id(function)] = twin
        try:
            made = copy.deepcopy(self._original, memo)
            if _owner(made) is _owner(self._original):
                raise TypeError("its copy is the same object")
            for cell, twin_cell in cells.values():
                for content in _contents(cell):
                    twin_cell.cell_contents = copy.deepcopy(content, memo)
            return self._with_own_class_state(made)
        except Exception as error:
            raise WorkflowBenchError(
                f"no agent may meet a task twice, and this one cannot be copied "
                f"({type(error).__name__}: {error}); give it a __deepcopy__ method"
            ) from error

    def reset_class(self, *, to_copies: bool = False) -> None:
        """Set the class's attributes and mutable defaults to what they were, or copies of that."""
        memo = dict(self._shared_by_class)

        def anew(value: Any, kinds: Any = object) -> Any:
            return copy.deepcopy(value, memo) if to_copies and isinstance(value, kinds) else value

        for kind, attributes in self._class_state.items():
            for name in _attributes(kind).keys() - attributes.keys():
                delattr(kind, name)
            for name, value in attributes.items():
                setattr(kind, name, anew(value))
        # Any other default may be a sentinel, which is known by its identity.
        for method, (values, named) in self._defaults.items():
            method.__defaults__ = tuple(anew(value, _CONTAINERS) for value in values) or None
            method.__kwdefaults__ = {k: anew(v, _CONTAINERS) for k, v in named.items()} or None

    def _with_own_class_state(self, agent: Copied) -> Copied:
        """Copies that play side by side share a class, so each is given its own attributes."""
        own, memo = getattr(_owner(agent), "__dict__", None), dict(self._shared_by_class)
        for name, value in (item for each in self._class_state.values() for item in each.items()):
            is_memory = not isinstance(value, _PLAIN) and getattr(_owner(agent), name) is value
            if is_memory and isinstance(own, dict) and name not in own:
                own[name] = copy.deepcopy(value, memo)
        return agent


def _attributes(kind: type) -> dict[str, Any]:
    """The data in a class's body, without its methods and properties."""
    return {
        name: value
        for name, value in vars(kind).items()
        if not name.startswith("__") and not hasattr(value, "__get__")
    }


def state_digest(agent: object) -> str:
    """A hash of the settings, tables and weights that an object holds, alike in every process."""
    digest = hashlib.sha256()
    if isinstance(agent, FunctionType):  # it is not copied, so playing may change the rest
        agent = [part for part in _inside(agent) if isinstance(part, _PLAIN)]
    for part in parts_of(agent):
        if isinstance(part, _PLAIN):
            digest.update(repr(part).encode())
        elif _is_array(part):
            array = np.asarray(part.detach().cpu().double() if hasattr(part, "detach") else part)
            digest.update(
                repr(array.tolist()).encode() if array.dtype == object else array.tobytes()
            )
        else:
            digest.update((part if isinstance(part, _CODE) else type(part)).__qualname__.encode())
    return digest.hexdigest()[:16]


def parts_of(whole: object) -> Iterator[Any]:
    """The object and all that a copy of it would hold, short of what copies share."""
    waiting, seen = [whole], {}
    while waiting:
        part = waiting.pop()
        if isinstance(part, _PLAIN):
            yield part
        elif id(part) not in seen:
            seen[id(part)] = part  # kept alive, so that its id is not used again
            yield part
            waiting += _inside(part)


def _inside(part: Any) -> list[Any]:
    if _is_users_closure(part):
        return [content for cell in part.__closure__ for content in _contents(cell)]
    if isinstance(part, MethodType):
        return [part.__self__, part.__func__]
    if isinstance(part, set | frozenset):
        return sorted(part, key=repr)
    if isinstance(part, tuple):
        return list(part)
    if isinstance(part, _CODE + _RANDOM) or _is_array(part) or _is_shared(part):
        return []
    recipe = _recipe(part)
    return [*recipe[1:3], *(item for items in recipe[3:5] for item in items or ())]


def _is_shared(part: Any) -> bool:
    if isinstance(part, _PLAIN + _CODE) or _is_array(part):
        return False
    if isinstance(part, Model | SpendingCap):
        return True
    for kind in type(part).__mro__:
        package = str(kind.__module__).partition(".")[0]
        is_client = package in CLIENT_PACKAGES and kind.__name__.endswith(("Client", "Session"))
        if is_client or package in _RUNTIME_PACKAGES:
            return True
    if _recipe(part) or hasattr(type(part), "__deepcopy__"):
        return False
    return not is_users_module(type(part).__module__)  # that could be a memory, so it is refused


def _recipe(part: Any) -> tuple[Any, ...]:
    """What `pickle` would make the object again from; nothing if it cannot."""
    with contextlib.suppress(Exception):
        if isinstance(recipe := part.__reduce_ex__(4), tuple):
            return recipe
    return ()


def _is_array(part: object) -> bool:
    return hasattr(type(part), "__array__")


def _is_users_closure(part: Any) -> bool:
    is_closure = isinstance(part, FunctionType) and part.__closure__ is not None
    return is_closure and is_users_module(part.__module__)


def _contents(cell: CellType) -> list[object]:
    with contextlib.suppress(ValueError):  # its variable has no value yet
        return [cell.cell_contents]
    return []


def _owner(agent: object) -> object:
    return agent.__self__ if isinstance(agent, MethodType) else agent
