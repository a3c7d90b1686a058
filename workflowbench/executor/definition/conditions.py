"""The tests that a workflow can make on a value. They are data, and nothing is evaluated."""

import operator
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "equals": operator.eq,
    "not_equals": operator.ne,
    "above": operator.gt,
    "below": operator.lt,
    "at_least": operator.ge,
    "at_most": operator.le,
    "contains": operator.contains,
    "empty": lambda value, wanted: (not value) == wanted,
}


class Condition(BaseModel):
    """Every comparison that is stated must hold. With none, the value must be true or not empty."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    value: str
    equals: Any = None
    not_equals: Any = None
    above: Any = None
    below: Any = None
    at_least: Any = None
    at_most: Any = None
    contains: Any = None
    empty: bool = False

    def _stated(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _COMPARISONS if name in self.model_fields_set}

    def holds(self, value: Any) -> bool:
        stated = self._stated() or {"empty": False}
        return all(_COMPARISONS[name](value, other) for name, other in stated.items())

    def __str__(self) -> str:
        tests = [f"{name} {other!r}" for name, other in self._stated().items()]
        return f"{self.value} {' and '.join(tests)}".strip()
