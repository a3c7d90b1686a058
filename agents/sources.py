"""Hashes of the user's code that an agent runs, so that an edited agent inherits no episodes."""

import ast
import contextlib
import dis
import hashlib
import inspect
import sys
import textwrap
from collections.abc import Collection, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from workflowbench.agents.copying import parts_of, state_digest
from workflowbench.plugins import is_users_file

_SCRIPT = "__main__"


def source_hashes(agent: object, spec: str | None) -> dict[str, str]:
    """A hash for each of the user's modules that the agent imports, however indirectly.

    Of the running script only the classes and functions that the agent uses count, since the rest,
    such as its plotting, may change between runs. `spec` is None for an agent given as an object.
    """
    home = _SCRIPT if spec is None else spec.partition(":")[0].removesuffix(".py")
    hashes, modules = _used_in_script(agent)
    if home == _SCRIPT:  # no file says how it was set up
        hashes["its state"] = state_digest(agent)
    waiting, seen = [home, *modules], {_SCRIPT, ""}
    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        found = _locate(name)
        if found is None or not found.origin or not Path(found.origin).is_file():
            continue
        # A package that the user wrote and installed is known by the spec that names it.
        if is_users_file(found.origin) or _package(name) == _package(home) != "workflowbench":
            source = Path(found.origin).read_bytes()
            hashes[name] = _hash(source.replace(b"\r\n", b"\n"))
            waiting += _imported_by(source, found.parent or "")
            # Imported by a computed name. A package also holds whatever of it anyone imported.
            if name in sys.modules and found.submodule_search_locations is None:
                held = vars(sys.modules[name]).values()
                waiting += [value.__name__ for value in held if isinstance(value, ModuleType)]
    return hashes


def _used_in_script(agent: object) -> tuple[dict[str, str], set[str]]:
    """Hashes of the script's code that the agent reaches, and the other modules that it uses."""
    hashes: dict[str, str] = {}
    modules: set[str] = set()
    used: set[str] = set()
    waiting: list[Any] = [*parts_of(agent)]
    seen = set()
    while waiting:
        part = waiting.pop()
        part = part if isinstance(part, type | FunctionType | ModuleType) else type(part)
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, ModuleType):
            modules.add(part.__name__)
        elif part.__module__ != _SCRIPT:
            modules.add(str(part.__module__))
        else:
            if isinstance(part, type):
                waiting += [*part.__bases__, *map(_unwrapped, vars(part).values())]
            else:
                names = dict.fromkeys(_globals_read(part.__code__))
                used.update(names)
                waiting += [_unwrapped(part), *(_unwrapped(part.__globals__.get(n)) for n in names)]
            with contextlib.suppress(OSError, TypeError):
                source = inspect.getsource(part)
                hashes[f"{_SCRIPT}.{part.__qualname__}"] = _hash(source.encode())
                modules.update(_imported_by(textwrap.dedent(source).encode(), ""))
    with contextlib.suppress(OSError, TypeError):
        script = inspect.getsource(sys.modules[_SCRIPT]) if used else ""
        modules.update(_imported_by(script.encode(), "", used))  # constants name no module
    return hashes, modules


def _unwrapped(value: object) -> object:
    """The function behind a decorator, a static method or a property."""
    if isinstance(value, property):
        return value.fget
    if isinstance(value, staticmethod | classmethod):
        return value.__func__
    return inspect.getattr_static(value, "__wrapped__", value)


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)


def _imported_by(source: bytes, package: str, only: Collection[str] | None = None) -> Iterator[str]:
    """The modules that source may import, in functions too; with `only`, under those names."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names) if only is None:
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level) if package or not level:
                with contextlib.suppress(ImportError):
                    base = resolve_name("." * level + (module or ""), package)
                    for alias in names:
                        if only is None or (alias.asname or alias.name) in (*only, "*"):
                            yield f"{base}.{alias.name}"  # if it is no module, its parent is
            case ast.Import(names=names) if only is not None:
                yield from (a.name for a in names if (a.asname or _package(a.name)) in only)
            case ast.Call(args=[ast.Constant(value=str(name)), *_]) if only is None:
                if ast.unparse(node.func).endswith(("import_module", "__import__")):
                    yield name


def _locate(name: str) -> ModuleSpec | None:
    """Where a module is, without running it or its packages."""
    if found := getattr(sys.modules.get(name), "__spec__", None):
        return found if isinstance(found, ModuleSpec) else None
    parent = name.rpartition(".")[0]
    with contextlib.suppress(ImportError, ValueError, KeyError):
        if not parent:
            return find_spec(name)
        if (outer := _locate(parent)) and outer.submodule_search_locations:
            return PathFinder.find_spec(name, list(outer.submodule_search_locations))
    return None


def _package(name: str) -> str:
    return name.partition(".")[0]


def _hash(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:16]
