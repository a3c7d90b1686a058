"""What a tool is: what it needs, what it gives, and how it can fail."""

from dataclasses import dataclass
from typing import Any

PARAMETER_TYPES = ("string", "integer", "number", "boolean", "array", "object")

# The failures that a tool can declare. Any tool can also refuse a call for a missing input or bad
# arguments, and any tool without a side effect can return a wrong result silently.
ERROR_CODES = ("timeout", "rate_limited", "unavailable", "credentials_expired", "crashed")


@dataclass(frozen=True)
class Parameter:
    """A literal argument. A task takes its value from `examples`, and states it in the request."""

    name: str
    type: str = "string"
    description: str = ""
    required: bool = True
    examples: tuple[Any, ...] = ()

    def admits(self, value: object) -> bool:
        """Whether `value` has this parameter's JSON type."""
        if isinstance(value, bool):
            return self.type == "boolean"
        if isinstance(value, int | float):
            return self.type == "number" or (self.type == "integer" and value % 1 == 0)
        kinds = {"string": (str,), "array": (list, tuple), "object": (dict,)}
        return isinstance(value, kinds.get(self.type, ()))


@dataclass(frozen=True)
class Tool:
    """A tool turns the artifacts it `needs` into the one it `gives`.

    Tools of one `capability` are alternatives: they need and give the same, and any will do. Tools
    that give the same artifact under another capability are look-alikes: the right kind of thing
    with the wrong content. A call has one argument for each need, named after it, and one for each
    of `parameters`. `requests` are ways in which a user asks for the capability.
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
