"""Answer questions on tables with model-written pandas code, and repair that code."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workflowbench.tables.asking import TableAnswer, ask
    from workflowbench.tables.reading import read_table
    from workflowbench.tables.wikitq import read_wikitq, read_wikitq_table

__all__ = ["TableAnswer", "ask", "read_table", "read_wikitq", "read_wikitq_table"]

_MODULES = {"TableAnswer": "asking", "ask": "asking", "read_table": "reading"}


def __getattr__(name: str) -> Any:
    """Import on demand: the sandbox loads one module of this package, and must not get the rest."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES.get(name, 'wikitq')}"), name)
