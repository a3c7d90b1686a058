"""Overlays: a user's corrections to a catalog, kept in a file of their own."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, check_version, unknown_name
from workflowbench.printable import one_line
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.declared import Assumption, LoadedCatalog
from workflowbench.tools.formats.guesses import literal_parameters
from workflowbench.tools.formats.native import (
    FORMAT_VERSION,
    Name,
    Strict,
    ToolEntry,
    check_examples,
    in_order_of_inheritance,
    one_of,
    read_entries,
)
from workflowbench.tools.formats.records import read_records
from workflowbench.tools.tool import Tool

_SCAFFOLDED = ("needs", "gives", "side_effect", "reliability")
_SHARED_BY_ALTERNATIVES = ("capability", "needs", "gives", "side_effect")

_HEADER = """\
# Correct this file, then pass it as --overlay beside the catalog.
#
# Every field named under `guessed` is a guess. It is reported as one until you change its value
# or take it off that list.
#
#   needs           artifacts that the tool must have; a need `table` stands in for the
#                   parameters table, table_id and table_name
#   gives           the one artifact that it makes; tools that give the same are look-alikes
#   look_alike_of   in place of gives: it gives what that tool gives, with other content
#   alternative_to  in place of needs and gives: it can replace that tool
#   side_effect     whether a second call does harm
#   reliability     the share of calls that succeed at a fault rate of 0.1; failures scale with it
#   requests        ways in which a user asks for it, such as [list the open orders]
"""


class _Correction(ToolEntry):
    look_alike_of: Name | None = None
    guessed: tuple[Annotated[str, one_of("field", Tool.__dataclass_fields__)], ...] = ()


class _Overlay(Strict):
    format_version: int = FORMAT_VERSION
    artifacts: dict[Name, Name] = Field(default_factory=dict)
    overlay: list[Any]


def scaffold(loaded: LoadedCatalog) -> str:
    """An overlay that changes nothing, with every guess marked for the user to correct."""
    guessed = defaultdict(set)
    for assumption in loaded.assumptions:
        guessed[assumption.name].add(assumption.field)
    entries = []
    for tool in loaded.catalog:
        entry: dict[str, Any] = {"name": tool.name, "needs": list(tool.needs), "gives": tool.gives}
        entry |= {"side_effect": tool.side_effect, "reliability": tool.reliability}
        entry["guessed"] = [field for field in _SCAFFOLDED if field in guessed[tool.name]]
        lines = yaml.safe_dump(
            [entry], sort_keys=False, default_flow_style=None, allow_unicode=True, width=1000
        )
        entries.append(_comments(tool, loaded) + lines)
    return f"{_HEADER}format_version: {FORMAT_VERSION}\noverlay:\n\n" + "\n".join(entries)


def _comments(tool: Tool, loaded: LoadedCatalog) -> str:
    declared = loaded.declared.get(tool.name)
    givers = loaded.catalog.givers(tool.gives)[:20]
    lists = {
        "requires": [p.name for p in loaded.inputs(tool.name) if p.required],
        "returns": declared.outputs if declared else None,
        "look-alikes": [other.name for other in givers if other.capability != tool.capability],
    }
    lines = [tool.description, *(f"{key}: {', '.join(v)}" for key, v in lists.items() if v)]
    printable = (one_line(line[:200]) for line in lines)
    return "".join(f"# {line if len(line) < 98 else line[:94] + '...'}\n" for line in printable)


def apply_overlay(loaded: LoadedCatalog, path: Path) -> LoadedCatalog:
    """The catalog with the corrections in `path`. What they settle is no longer an assumption."""
    document, source = read_records(path), str(path)
    check_version(document, FORMAT_VERSION, source)
    file = validate(_Overlay, document, source)
    corrections = read_entries(_Correction, file.overlay, source)
    tools = {tool.name: tool for tool in loaded.catalog}
    for name in corrections:
        if name not in tools:
            raise WorkflowBenchError(f"{source}: {unknown_name('tool', name, tools)}")
    originals = dict.fromkeys(tools) | {
        name: entry.alternative_to or entry.look_alike_of for name, entry in corrections.items()
    }
    settled = set()
    for name in in_order_of_inheritance(originals, source):
        if entry := corrections.get(name):
            where = f"{source}, tool {name!r}"
            changes = _changes(entry, tools, where)
            settled |= {
                (name, field)
                for field, value in changes.items()
                if field not in entry.guessed or value != getattr(tools[name], field)
            }
            inputs = changes.pop("parameters", loaded.inputs(name))
            parameters = literal_parameters(inputs, changes.get("needs", tools[name].needs))
            if name not in loaded.declared:
                # Our own format keeps needs and parameters apart already.
                parameters = tuple(p for p in inputs if p.name not in changes.get("needs", ()))
            tools[name] = dataclasses.replace(tools[name], **changes, parameters=parameters)
            check_examples(tools[name], where)
    try:
        catalog = Catalog(tools.values(), {**loaded.catalog.artifacts, **file.artifacts})
    except WorkflowBenchError as error:
        raise WorkflowBenchError(f"{source}: {error}") from error
    left = (found for found in loaded.assumptions if (found.name, found.field) not in settled)
    unmet = _new_unmet_needs(loaded.catalog, catalog, file.artifacts)
    return dataclasses.replace(loaded, catalog=catalog, assumptions=(*left, *unmet))


def _new_unmet_needs(before: Catalog, after: Catalog, described: Iterable[str]) -> list[Assumption]:
    """A misspelt need would otherwise cut an edge of the graph without a word."""
    known = {need for tool in before for need in tool.needs}
    known |= {tool.gives for tool in after} | set(described)
    return [
        Assumption(
            tool.name, "needs", "inferred", f"no tool gives {need!r}, so tasks start with it"
        )
        for tool in after
        for need in tool.needs
        if need not in known
    ]


def _changes(entry: _Correction, tools: dict[str, Tool], where: str) -> dict[str, Any]:
    changes = entry.stated()
    # Naming another tool overrules the guesses that the scaffold wrote, so they need no deleting.
    overruled = _SHARED_BY_ALTERNATIVES if entry.alternative_to else ("gives",)
    for key in overruled if entry.alternative_to or entry.look_alike_of else ():
        if key in entry.guessed and changes.get(key) == getattr(tools[entry.name], key):
            del changes[key]
    sources = [key for key in ("look_alike_of", "alternative_to") if getattr(entry, key)]
    sources += changes.keys() & {"gives"}
    if len(sources) > 1:
        raise WorkflowBenchError(f"{where}: keep only one of {' and '.join(sources)}")
    if entry.look_alike_of:
        return changes | {"gives": tools[entry.look_alike_of].gives}
    if entry.alternative_to:
        original = tools[entry.alternative_to]
        return {key: getattr(original, key) for key in _SHARED_BY_ALTERNATIVES} | changes
    return changes
