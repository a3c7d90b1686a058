"""Running the `solve()` that a model wrote."""

import random
import sys
import types
from typing import Any


def load(source: str, name: str, given: dict[str, Any] | None = None) -> types.ModuleType:
    """Run `source` as a module. It is registered, since dataclasses look their module up."""
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(given or {})
    exec(compile(source, f"<{name}>", "exec", dont_inherit=True), vars(module))
    return module


def solve(code: str) -> str:
    random.seed(0)
    result = load(code, "solution").solve()
    if result is None:
        raise ValueError("solve() returned nothing")
    return str(result)
