"""WorkflowBench's own files, in YAML or JSON: catalogs, and overlays that correct any catalog."""

import dataclasses
import graphlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.printable import one_line
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.declared import Assumption, LoadedCatalog
from workflowbench.tools.formats.detect import read_records
from workflowbench.tools.formats.guesses import literal_parameters
from workflowbench.tools.tool import ERROR_CODES, OPERATIONS, PARAMETER_TYPES, Parameter, Tool

FORMAT_VERSION = 1

_INHERITED = ("operation", "capability", "needs", "gives", "parameters", "side_effect", "requests")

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


def one_of(what: str, choices: Iterable[str]) -> AfterValidator:
    def check(name: str) -> str:
        check_choice(what, name, choices)
        return name

    return AfterValidator(check)


Name = Annotated[str, Field(min_length=1)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class ParameterEntry(Strict):
    name: Name
    type: Annotated[str, one_of("type", PARAMETER_TYPES)] = "string"
    description: str = ""
    required: bool = True
    examples: tuple[Any, ...] = ()


class ToolEntry(Strict):
    """A tool as a file has it. What is left out is inherited, or takes `Tool`'s default."""

    name: Name
    alternative_to: Name | None = None
    description: str | None = None
    gives: Name | None = None
    needs: tuple[Name, ...] | None = None
    parameters: tuple[ParameterEntry, ...] | None = None
    capability: Name | None = None
    domain: Name | None = None
    operation: Annotated[str, one_of("operation", OPERATIONS)] | None = None
    side_effect: bool | None = None
    reliability: Annotated[float, Field(gt=0, le=1)] | None = None
    error_codes: tuple[Annotated[str, one_of("error code", ERROR_CODES)], ...] | None = None
    requests: tuple[Name, ...] | None = None

    def stated(self) -> dict[str, Any]:
        """The fields of `Tool` that this entry gives."""
        fields = {
            key: value
            for key, value in self
            if key in Tool.__dataclass_fields__ and value is not None
        }
        if self.parameters is not None:
            fields["parameters"] = tuple(Parameter(**dict(entry)) for entry in self.parameters)
        return fields


Entry = TypeVar("Entry", bound=ToolEntry)


class _File(Strict):
    format_version: int = FORMAT_VERSION
    domain: Name = "custom"
    artifacts: dict[Name, Name] = {}
    tools: list[Any]


def read_native(document: Any, source: str) -> tuple[list[Tool], dict[str, str]]:
    """The tools and artifact phrases of a parsed file."""
    file = validate(_File, document, source)
    entries = read_entries(ToolEntry, file.tools, source)
    originals = {name: entry.alternative_to for name, entry in entries.items()}
    tools: dict[str, Tool] = {}
    for name in in_order_of_inheritance(originals, source):
        fields: dict[str, Any] = {"domain": file.domain}
        if original := originals[name]:
            fields |= {key: getattr(tools[original], key) for key in _INHERITED}
        tools[name] = _build(fields | entries[name].stated(), f"{source}, tool {name!r}")
    return [tools[name] for name in entries], file.artifacts


def defaults_taken(document: dict[str, Any]) -> list[Assumption]:
    """The defaults that bear on a benchmark's figures, in a file that `read_native` accepted."""
    defaults = {"reliability": str(Tool.reliability), "error_codes": "all of them"}
    return [
        Assumption(entry["name"].strip(), key, "defaulted", basis)
        for entry in document["tools"]
        for key, basis in defaults.items()
        if entry.get(key) is None
    ]


def read_entries(model: type[Entry], items: list[Any], source: str) -> dict[str, Entry]:
    """Validate entries one by one, so that an error names its tool."""
    entries: dict[str, Entry] = {}
    for number, item in enumerate(items, 1):
        label = item.get("name", number) if isinstance(item, dict) else number
        entry = validate(model, item, f"{source}, tool {label!r}")
        if entry.name in entries:
            raise WorkflowBenchError(f"{source}: duplicate name: two tools are {entry.name!r}")
        entries[entry.name] = entry
    return entries


def in_order_of_inheritance(originals: Mapping[str, str | None], source: str) -> list[str]:
    """The names, each after the tool that `originals` says it takes fields from."""
    for name, original in originals.items():
        if original and original not in originals:
            problem = unknown_name("tool", original, originals)
            raise WorkflowBenchError(f"{source}, tool {name!r}: {problem}")
    graph = {name: [original] if original else [] for name, original in originals.items()}
    try:
        return list(graphlib.TopologicalSorter(graph).static_order())
    except graphlib.CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        raise WorkflowBenchError(
            f"{source}: tools refer to each other in a cycle: {cycle}"
        ) from None


def _build(fields: dict[str, Any], source: str) -> Tool:
    for key in ("description", "gives"):
        if key not in fields:
            raise WorkflowBenchError(f"{source}: {key}: is required")
    tool = Tool(**fields)
    arguments = Counter([*set(tool.needs), *(parameter.name for parameter in tool.parameters)])
    for argument, count in sorted(arguments.items()):
        if count > 1:
            raise WorkflowBenchError(f"{source}: {argument!r} is named twice as an argument")
    check_examples(tool, source)
    return tool


def check_examples(tool: Tool, source: str) -> None:
    for parameter in tool.parameters:
        for example in parameter.examples:
            if not parameter.admits(example):
                raise WorkflowBenchError(
                    f"{source}: the example {example!s:.60} of {parameter.name!r} is not of type "
                    f"{parameter.type}{'; put it in quotes' if parameter.type == 'string' else ''}"
                )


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
    file = validate(_Overlay, document, source)
    corrections = read_entries(_Correction, file.overlay, source)
    tools = {tool.name: tool for tool in loaded.catalog}
    for name in corrections:
        if name not in tools:
            raise WorkflowBenchError(f"{source}: {unknown_name('tool', name, tools)}")
    originals = dict.fromkeys(tools) | {
        name: entry.alternative_to or entry.look_alike_of for name, entry in corrections.items()
    }
    settled, signatures = set(), dict(loaded.catalog.signatures)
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
            if name in signatures:
                subject = None if (name, "gives") in settled else signatures[name].subject
                signatures[name] = dataclasses.replace(
                    signatures[name], inputs=inputs, subject=subject
                )
            parameters = literal_parameters(inputs, changes.get("needs", tools[name].needs))
            if name not in loaded.declared:
                # Our own format keeps needs and parameters apart already.
                parameters = tuple(p for p in inputs if p.name not in changes.get("needs", ()))
            tools[name] = dataclasses.replace(tools[name], **changes, parameters=parameters)
            check_examples(tools[name], where)
    try:
        artifacts = {**loaded.catalog.artifacts, **file.artifacts}
        catalog = Catalog(tools.values(), artifacts, signatures)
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
