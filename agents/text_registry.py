"""Text agents by their spec: a model, or a ``module:attribute`` that is async or a Model."""

import contextlib
import inspect
from pathlib import Path

from workflowbench.agents.language import LanguageAgent
from workflowbench.agents.own_loop import OwnLoopAgent
from workflowbench.agents.text import TextAgent
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import Model, SpendingCap, load_model
from workflowbench.llm.loading import is_model_spec
from workflowbench.plugins import import_attribute

_ARGUMENTS = ["request", "tools"]


def is_text_agent(spec: str, models_file: Path | None = None) -> bool:
    if is_model_spec(spec, models_file):
        return True
    if ":" not in spec or Path(spec).exists():
        return False
    found = import_attribute(spec)
    if inspect.isfunction(found) and list(inspect.signature(found).parameters) == _ARGUMENTS:
        return True  # to be told that it must be async
    return isinstance(found, Model) or _is_async(found)


def load_text_agent(
    spec: str, models_file: Path | None = None, cap: SpendingCap | None = None
) -> TextAgent:
    if is_model_spec(spec, models_file):
        return LanguageAgent(load_model(spec, models_file, cap=cap))
    if cap is not None:
        raise WorkflowBenchError(f"{spec} makes its own calls, so a spending cap cannot hold it")
    found = import_attribute(spec)
    if isinstance(found, Model):
        return LanguageAgent(found)
    with contextlib.suppress(TypeError):
        if _is_async(found) and inspect.signature(found).bind(*_ARGUMENTS):
            return OwnLoopAgent(found)
    raise WorkflowBenchError(f"{spec} must be `async def run(request, tools)`")


def _is_async(found: object) -> bool:
    call = type(found).__call__
    return inspect.iscoroutinefunction(found) or inspect.iscoroutinefunction(call)
