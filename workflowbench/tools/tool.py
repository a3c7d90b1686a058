"""What a tool is: what it needs, what it gives, and how it can fail."""

import re
from dataclasses import dataclass, field
from typing import Any

PARAMETER_TYPES = ("string", "integer", "number", "boolean", "array", "object")

KEY_PARAMETER = "idempotency_key"  # the executor fills it

# The failures that a tool can declare. Any tool can also refuse a call for a missing input or bad
# arguments, and any tool without a side effect can return a wrong result silently.
ERROR_CODES = ("timeout", "rate_limited", "unavailable", "credentials_expired", "crashed")

# The kinds of thing that tools do, each with the verbs by which a request asks for it.
OPERATIONS = {
    "read": ("read", "load", "open", "import", "list"),
    "fetch": ("fetch", "download", "get", "retrieve", "look up", "search", "query", "find"),
    "parse": ("parse", "extract", "decode", "transcribe", "unpack"),
    "validate": ("validate", "check", "verify", "test", "audit"),
    "clean": ("clean", "tidy", "deduplicate", "normalise", "fix", "redact"),
    "filter": ("filter", "select", "keep", "exclude", "narrow"),
    "transform": ("transform", "convert", "reshape", "translate", "map", "resize", "compress"),
    "join": ("join", "merge", "combine", "match", "enrich"),
    "aggregate": ("aggregate", "sum", "total", "group", "count", "summarise"),
    "compute": ("compute", "calculate", "estimate", "forecast", "solve", "measure"),
    "rank": ("rank", "sort", "order", "prioritise", "score"),
    "classify": ("classify", "label", "categorise", "tag", "detect"),
    "render": ("render", "plot", "draw", "chart", "format", "draft"),
    "write": ("write", "save", "store", "export", "upload", "create"),
    "send": ("send", "notify", "email", "post", "alert", "publish"),
    "update": ("update", "change", "edit", "set", "modify", "delete"),
}


@dataclass(frozen=True)
class Parameter:
    """A literal argument of a tool.

    Attributes:
        name: The argument's name.
        type: Its JSON type: "string", "integer", "number", "boolean", "array" or "object".
        description: What it means.
        required: Whether a call without it is refused.
        examples: Possible values. A generated task picks one, and states it in the request.
    """

    name: str
    type: str = "string"
    description: str = ""
    required: bool = True
    examples: tuple[Any, ...] = ()

    def admits(self, value: object) -> bool:
        """Return whether `value` has this parameter's JSON type."""
        if isinstance(value, bool):
            return self.type == "boolean"
        if isinstance(value, int | float):
            return self.type == "number" or (self.type == "integer" and value % 1 == 0)
        kinds = {"string": (str,), "array": (list, tuple), "object": (dict,)}
        return isinstance(value, kinds.get(self.type, ()))


@dataclass(frozen=True)
class Tool:
    """The description of a tool, which turns the artifacts that it needs into the one it gives.

    Attributes:
        name: A name that is unique in its catalog.
        description: What the tool does. Agents read it, and search embeds it.
        gives: The artifact that a call produces.
        needs: The artifacts that a call requires. A call has an argument named after each.
        parameters: Its literal arguments.
        capability: The job that it does; by default its name. Tools with the same capability are
            *alternatives*, and must need and give the same artifacts. A tool that gives the same
            artifact under another capability is a *look-alike*, whose output has the wrong content.
        domain: The group of tools that it belongs to, such as "finance".
        operation: The kind of thing that it does, such as "fetch" or "send".
        side_effect: Whether a call changes the world, and so must not be repeated.
        reliability: The stated probability that a call succeeds.
        error_codes: The ways in which a call can fail. By default all of "timeout",
            "rate_limited", "unavailable", "credentials_expired" and "crashed".
        requests: Phrases with which a user asks for the capability.
    """

    name: str
    description: str
    gives: str
    needs: tuple[str, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    capability: str = ""
    domain: str = "custom"
    operation: str = ""
    side_effect: bool = False
    reliability: float = 0.9
    error_codes: tuple[str, ...] = ERROR_CODES
    requests: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.capability:
            object.__setattr__(self, "capability", self.name)


@dataclass(frozen=True)
class ResultSchema:
    """The JSON Schema of a tool's result, and the document into which its `$ref`s point."""

    schema: Any
    root: Any = field(repr=False)


@dataclass(frozen=True)
class ToolSignature:
    """How an imported tool is really called, which its needs and gives only summarise.

    Attributes:
        name: Its name where it runs.
        inputs: All its parameters, with those that a need stands in for.
        result: The schema of its result, if it declares one.
        subject: What its name says that it returns, if what it gives is a guess.
    """

    name: str
    inputs: tuple[Parameter, ...]
    result: ResultSchema | None = None
    subject: str | None = None


_CASE_CHANGE = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SEPARATORS = re.compile(r"[\s_\-./:{}\[\]()&,]+")


def in_words(name: str) -> str:
    """Split an identifier at its separators and changes of case."""
    return _SEPARATORS.sub(" ", _CASE_CHANGE.sub(" ", name)).strip().lower() or name
