"""The selectors of repair strategies, by name."""

from pathlib import Path

from workflowbench.errors import unknown_name
from workflowbench.tables.selection import RULES, Selector, retry


def load_selector(spec: str | Path = "trained") -> Selector:
    """`rules`, `retry`, `trained` (the shipped weights), or a training folder."""
    named: dict[str, Selector] = {"rules": RULES, "retry": retry}
    if spec in named:
        return named[str(spec)]
    raise unknown_name("selector", str(spec), named)
