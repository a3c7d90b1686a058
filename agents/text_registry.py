"""Text agents by their spec: a model, or a ``module:attribute`` that is async or a Model."""

import functools
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workflowbench.agents.language import LanguageAgent
from workflowbench.agents.own_loop import OwnLoopAgent
from workflowbench.agents.registry import name_of
from workflowbench.agents.text import TextAgent
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Model, SpendingCap, load_model
from workflowbench.llm.loading import is_model_spec
from workflowbench.plugins import import_attribute

_ARGUMENTS = ["request", "tools"]


def is_text_agent(given: object, models_file: Path | None = None) -> bool:
    """Whether a spec, or an agent given as an object, plays in words."""
    if isinstance(given, str):
        if is_model_spec(given, models_file):
            return True
        if ":" not in given or Path(given).exists():
            return False
        given = import_attribute(given)
    if inspect.isfunction(given) and list(inspect.signature(given).parameters) == _ARGUMENTS:
        return True  # to be told that it must be async
    return isinstance(given, Model) or _is_async(given)


def load_text_agent(
    given: object,
    models_file: Path | None = None,
    cap: SpendingCap | None = None,
    sampling: Mapping[str, Any] | None = None,
    share_replies: bool = False,
) -> TextAgent:
    """The text agent that a spec names, or that an object is. `sampling` overrides a model's."""
    spec = given if isinstance(given, str) else None
    if spec and is_model_spec(spec, models_file):
        cache = share_replies or None
        return LanguageAgent(load_model(spec, models_file, cap=cap, sampling=sampling, cache=cache))
    name = spec or name_of(given)
    if cap is not None:
        raise WorkflowBenchError(f"{name} makes its own calls, so a spending cap cannot hold it")
    found: Any = import_attribute(spec) if spec else given
    if isinstance(found, Model):
        return LanguageAgent(load_model(found, sampling=sampling))
    try:
        is_runnable = _is_async(found) and inspect.signature(found).bind(*_ARGUMENTS)
    except TypeError:
        is_runnable = False
    if not is_runnable:
        raise WorkflowBenchError(f"{name} must be `async def run(request, tools)`")
    return OwnLoopAgent(found, spec)


def _is_async(found: object) -> bool:
    while isinstance(found, functools.partial):
        found = found.func
    call = type(found).__call__
    return inspect.iscoroutinefunction(found) or inspect.iscoroutinefunction(call)
