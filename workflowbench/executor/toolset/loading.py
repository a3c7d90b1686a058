"""Gathering a run's tools from wherever they come, and seeing plugins through their life cycle."""

import contextlib
import importlib.util
import sys
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.executor.toolset.failures import describe
from workflowbench.executor.toolset.mcp_tools import McpServer
from workflowbench.executor.toolset.tools import (
    Plugin,
    RealTool,
    call_function,
    is_marked,
    tool_from,
)
from workflowbench.plugins import import_attribute

ENTRY_POINT_GROUP = "workflowbench.tools"


@dataclass(frozen=True)
class Toolset:
    tools: Mapping[str, RealTool]
    owners: Mapping[str, Plugin]
    contested: frozenset[str]  # names that several tools have, which no step may use


@contextlib.asynccontextmanager
async def open_tools(sources: Any, notes: list[str]) -> AsyncIterator[Toolset]:
    """A clean-up that fails is added to `notes`, since it must not hide how the run went."""
    tools: dict[str, RealTool] = {}
    owners: dict[str, Plugin] = {}
    contested = set()
    found = list(_gather(sources))
    async with contextlib.AsyncExitStack() as stack:
        for source in found:
            owner = source if isinstance(source, Plugin) else Plugin()
            for each in await _start(source, stack, notes) if owner is source else [source]:
                assert isinstance(each, RealTool)
                if tools.setdefault(each.name, each) != each or (
                    owner is source and each.name in owners
                ):
                    contested.add(each.name)
                owners.setdefault(each.name, owner)
        yield Toolset(tools, owners, frozenset(contested))


async def _start(plugin: Plugin, stack: contextlib.AsyncExitStack, notes: list[str]) -> list[Any]:
    name = type(plugin).__name__

    async def clean_up() -> None:
        try:
            await call_function(plugin.clean_up)
        except Exception as error:
            notes.append(f"{name} could not clean up: {describe(error)}")

    try:
        await call_function(plugin.initialise)
        stack.push_async_callback(clean_up)
        return [each if isinstance(each, RealTool) else tool_from(each) for each in plugin.tools()]
    except WorkflowBenchError:
        raise
    except Exception as error:
        raise WorkflowBenchError(f"{name} could not start: {describe(error)}") from error


def _gather(source: Any) -> Iterator[Plugin | RealTool]:
    if isinstance(source, Plugin | RealTool):
        yield source
    elif isinstance(source, str | Path):
        yield from _gather(resolve_spec(str(source)))
    elif isinstance(source, ModuleType):
        yield from _gather(_registered_in(source))
    elif isinstance(source, type) and issubclass(source, Plugin):
        try:
            plugin = source()
        except Exception as error:
            raise WorkflowBenchError(f"cannot make {source.__name__}: {describe(error)}") from error
        yield plugin
    elif isinstance(source, Mapping):
        for name, each in source.items():
            if not (callable(each) or isinstance(each, RealTool)):
                raise WorkflowBenchError(f"the tool {name!r} is not callable: {each!r:.60}")
            yield tool_from(each, name) if callable(each) else replace(each, name=name)
    elif callable(source):
        yield tool_from(source)
    elif isinstance(source, Iterable):
        for each in source:
            yield from _gather(each)
    else:
        raise WorkflowBenchError(f"{source!r:.60} is not a tool, a plugin or a collection of them")


def resolve_spec(spec: str) -> Any:
    """The module, attribute or plugin that a spec of ``--tools`` names."""
    scheme, colon, rest = spec.partition(":")
    if colon and scheme == "mcp":
        return McpServer(rest)
    if colon and scheme == "plugin":
        return _load_entry_point(rest)
    if spec.endswith(".py"):
        return _import_file(Path(spec))
    file, _, attribute = spec.rpartition(":")  # a path may hold a colon, as after a drive's letter
    if file.endswith(".py"):
        module = _import_file(Path(file))
        check_choice(f"attribute of {file}", attribute, vars(module))
        return getattr(module, attribute)
    if not all(part.isidentifier() for part in scheme.split(".")):
        raise WorkflowBenchError(
            f"{spec!r} is not FILE.py, MODULE, MODULE:ATTRIBUTE, plugin:NAME or mcp:COMMAND"
        )
    return import_attribute(spec) if colon else sys.modules[import_attribute(f"{spec}:__name__")]


def _load_entry_point(name: str) -> Any:
    installed = metadata.entry_points(group=ENTRY_POINT_GROUP)
    check_choice("plugin", name, sorted(installed.names))
    try:
        return installed[name].load()
    except Exception as error:
        raise WorkflowBenchError(f"cannot load the plugin {name}: {describe(error)}") from error


def _import_file(path: Path) -> ModuleType:
    """As Python runs a script, its neighbours can be imported; its name shadows no module."""
    if not path.is_file():
        raise WorkflowBenchError(f"there is no file {path}")
    name = f"_workflowbench_tools_{path.stem}_{abs(hash(path.resolve())):x}"
    if name not in sys.modules:
        found = importlib.util.spec_from_file_location(name, path)
        assert found is not None
        assert found.loader is not None
        sys.path.append(str(path.resolve().parent))
        sys.modules[name] = importlib.util.module_from_spec(found)
        try:
            found.loader.exec_module(sys.modules[name])
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise WorkflowBenchError(f"cannot import {path}: {describe(error)}") from error
    return sys.modules[name]


def _registered_in(module: ModuleType) -> list[Any]:
    """Its marked functions and its plugins; a class stands for a plugin if nothing else does."""
    members = list({id(member): member for member in vars(module).values()}.values())
    found = [each for each in members if isinstance(each, Plugin | RealTool) or is_marked(each)]
    classes = [
        each
        for each in members
        if isinstance(each, type)
        and issubclass(each, Plugin)
        and each.__module__ == module.__name__
    ]
    covered = {base for each in classes for base in each.__mro__[1:]}
    covered.update(base for each in found for base in type(each).__mro__)
    found += [each for each in classes if each not in covered]
    if not found:
        where = getattr(module, "__file__", None) or module.__name__
        raise WorkflowBenchError(f"{where} has no function marked with @tool, and no Plugin")
    return found
