"""WorkflowBench's own catalog format, in YAML or JSON."""

import graphlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, check_choice, check_version, unknown_name
from workflowbench.tools.formats.declared import Assumption
from workflowbench.tools.retrieval.operations import OPERATIONS
from workflowbench.tools.tool import ERROR_CODES, PARAMETER_TYPES, Parameter, Tool

FORMAT_VERSION = 1

_INHERITED = ("operation", "capability", "needs", "gives", "parameters", "side_effect", "requests")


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
    check_version(document, FORMAT_VERSION, source)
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
