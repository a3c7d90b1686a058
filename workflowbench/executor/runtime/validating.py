"""Judging a call's output by the tool's validator and the step's."""

from functools import partial
from typing import Any

from workflowbench.executor.definition.checking import subject_of
from workflowbench.executor.definition.spec import StepSpec
from workflowbench.executor.definition.values import own_copy, part_of, split_reference
from workflowbench.executor.toolset.loading import Toolset
from workflowbench.executor.toolset.tools import RealTool, call_function, within


def has_validator(step: StepSpec, tool: RealTool) -> bool:
    return bool(tool.validate or isinstance(step.validator, str) or step.expect)


async def objection(step: StepSpec, tool: RealTool, toolset: Toolset, output: Any) -> str | None:
    """Why the output is wrong, or None if nothing says that it is."""
    if step.validator and not has_validator(step, tool) and output is None:
        return "the output is null"
    for condition in step.expect:
        try:
            value = part_of(output, split_reference(condition.value, [step.gives])[1], step.gives)
            if not condition.holds(value):
                return f"expected {condition}, got {value!r:.80}"
        except Exception as error:
            return f"expected {condition}: {error}"
    validators: dict[str, Any] = {}
    if tool.validate:
        validators["its validator"] = partial(call_function, tool.validate, own_copy(output))
    if isinstance(step.validator, str):
        named, owner = toolset.tools[step.validator], toolset.owners[step.validator]
        arguments = {subject_of(named): own_copy(output)}
        validators[named.name] = partial(call_function, owner.execute, named, arguments)
    for name, validator in validators.items():
        verdict = await within(step.timeout, validator)
        if verdict.failure:
            return f"{name}: {verdict.failure.message}"
        if not _is_true(verdict.value):
            return f"{name} returned {verdict.value!r:.80}, not True"
    return None


def _is_true(verdict: Any) -> bool:
    """NumPy's true counts. Text does not: a validator that returns some may mean a complaint."""
    return verdict is True or (getattr(verdict, "shape", None) == () and bool(verdict))
