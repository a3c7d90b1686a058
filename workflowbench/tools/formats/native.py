"""WorkflowBench's own catalog format, in YAML or JSON."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.tools.operations import OPERATIONS
from workflowbench.tools.tool import ERROR_CODES, PARAMETER_TYPES, Parameter, Tool

FORMAT_VERSION = 1

_INHERITED = ("operation", "capability", "needs", "gives", "parameters", "side_effect", "requests")


def _one_of(what: str, choices: Iterable[str]) -> AfterValidator:
    def check(name: str) -> str:
        check_choice(what, name, choices)
        return name

    return AfterValidator(check)


Name = Annotated[str, Field(min_length=1)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class ParameterEntry(Strict):
    name: Name
    type: Annotated[str, _one_of("type", PARAMETER_TYPES)] = "string"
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
    operation: Annotated[str, _one_of("operation", OPERATIONS)] | None = None
    side_effect: bool | None = None
    reliability: Annotated[float, Field(gt=0, le=1)] | None = None
    error_codes: tuple[Annotated[str, _one_of("error code", ERROR_CODES)], ...] | None = None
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


class _File(Strict):
    format_version: int = FORMAT_VERSION
    domain: Name = "custom"
    artifacts: dict[Name, Name] = {}
    tools: list[Any]


def check_version(document: Any, source: str) -> None:
    """Refuse a newer file for being newer, before any key of it is taken for a mistake."""
    version = document.get("format_version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise WorkflowBenchError(
            f"{source} has format_version {version}, and this WorkflowBench reads up to "
            f"{FORMAT_VERSION}; upgrade it"
        )


def read_native(document: Any, source: str) -> tuple[list[Tool], dict[str, str]]:
    """The tools and artifact phrases of a parsed file."""
    check_version(document, source)
    file = validate(_File, document, source)
    entries = read_entries(ToolEntry, file.tools, source)
    stated = {name: {"domain": file.domain, **entry.stated()} for name, entry in entries.items()}
    originals = {name: entry.alternative_to for name, entry in entries.items()}
    return build_tools(stated, originals, source), file.artifacts


def read_entries(model: type[ToolEntry], items: list[Any], source: str) -> dict[str, ToolEntry]:
    """Validate entries one by one, so that an error names its tool."""
    entries: dict[str, ToolEntry] = {}
    for number, item in enumerate(items, 1):
        label = item.get("name", number) if isinstance(item, dict) else number
        entry = validate(model, item, f"{source}, tool {label!r}")
        if entry.name in entries:
            raise WorkflowBenchError(f"{source}: the tool name {entry.name!r} is used twice")
        entries[entry.name] = entry
    return entries


def build_tools(
    stated: dict[str, dict[str, Any]], originals: dict[str, str | None], source: str
) -> list[Tool]:
    """Make tools from their fields; `originals` names the tool that each is an alternative to."""
    built: dict[str, Tool] = {}
    for name in stated:
        chain = [name]
        while chain[-1] not in built and (original := originals.get(chain[-1])):
            if original not in stated:
                problem = unknown_name("tool", original, stated)
                raise WorkflowBenchError(f"{source}, tool {chain[-1]!r}: alternative_to: {problem}")
            if original in chain:
                cycle = " -> ".join([*chain[chain.index(original) :], original])
                raise WorkflowBenchError(f"{source}: alternative_to goes in a cycle: {cycle}")
            chain.append(original)
        for link in reversed(chain):
            if link not in built:
                original = originals.get(link)
                inherited = _inherited(built[original]) if original else {}
                built[link] = _build(inherited | stated[link], f"{source}, tool {link!r}")
    return [built[name] for name in stated]


def _inherited(original: Tool) -> dict[str, Any]:
    return {key: getattr(original, key) for key in _INHERITED}


def _build(fields: dict[str, Any], source: str) -> Tool:
    for key in ("description", "gives"):
        if key not in fields:
            raise WorkflowBenchError(f"{source}: {key}: is required")
    tool = Tool(**fields)
    arguments = Counter([*tool.needs, *(parameter.name for parameter in tool.parameters)])
    for argument, count in arguments.items():
        if count > 1:
            raise WorkflowBenchError(f"{source}: {argument!r} is named twice as an argument")
    for parameter in tool.parameters:
        for example in parameter.examples:
            if not parameter.admits(example):
                raise WorkflowBenchError(
                    f"{source}: the example {example!s:.60} of {parameter.name!r} is not of type "
                    f"{parameter.type}{'; put it in quotes' if parameter.type == 'string' else ''}"
                )
    return tool
