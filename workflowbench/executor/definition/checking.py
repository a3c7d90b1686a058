"""Checking a workflow against its tools before any call, and an output by its validators."""

import inspect
from collections.abc import Iterator
from functools import partial
from typing import Any

from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.executor.definition.loops import EACH
from workflowbench.executor.definition.spec import StepSpec, WorkflowSpec
from workflowbench.executor.definition.values import Absent, own_copy, part_of, split_reference
from workflowbench.executor.toolset.loading import Toolset
from workflowbench.executor.toolset.tools import KEY_PARAMETER, RealTool, call_function, within

_MOST_SHOWN = 5


def check_workflow(spec: WorkflowSpec, toolset: Toolset) -> None:
    problems = [
        f"step {name}: {problem}"
        for name, step in spec.steps.items()
        for problem in _problems(spec, step, toolset)
    ]
    if problems:
        more = len(problems) - _MOST_SHOWN
        shown = problems[:_MOST_SHOWN] + [f"and {more} more"] * (more > 0)
        raise WorkflowBenchError(f"{spec.source}: {' | '.join(shown)}")


def _problems(spec: WorkflowSpec, step: StepSpec, toolset: Toolset) -> Iterator[str]:
    known = dict(step.arguments)
    for parameter, reference in step.inputs.items():
        artifact, path = split_reference(reference, spec.artifacts)
        if artifact in spec.given and EACH not in path:
            try:
                known[parameter] = part_of(spec.given[artifact], path, artifact)
            except Absent as absent:
                yield str(absent)
    validators = [step.validator] if isinstance(step.validator, str) else []
    for name in [*step.tools, *validators]:
        if name not in toolset.tools:
            yield str(unknown_name("tool", name, toolset.tools))
        elif name in toolset.contested:
            yield f"several tools are named {name!r}"
        elif name in step.tools:
            passed = [*step.inputs, *step.picks, *step.arguments, *step.pages]
            yield from _misfits(toolset.tools[name], passed, known)
        elif subject_of(toolset.tools[name]) is None:
            yield f"the validator {name} must take one argument, the output"


def _misfits(tool: RealTool, passed: list[str], known: dict[str, object]) -> Iterator[str]:
    if inspect.isgeneratorfunction(tool.function) or inspect.isasyncgenfunction(tool.function):
        yield f"{tool.name} is a generator, so a call would do nothing; return a list instead"
    if tool.parameters is None:
        return
    parameters = {parameter.name: parameter for parameter in tool.parameters}
    unknown = [name for name in passed if name not in parameters and not tool.takes_more]
    for name in unknown:
        yield str(unknown_name(f"argument of {tool.name}", name, parameters))
    for name, parameter in parameters.items():
        value = known.get(name)
        if parameter.required and name not in (*passed, KEY_PARAMETER) and not unknown:
            yield f"{tool.name} needs the argument {name!r}"
        elif parameter.type and _is_literal(value) and not parameter.admits(value):
            hint = "; put it in double quotes" * (parameter.type == "string")
            yield f"{tool.name} takes {name!r} as {parameter.type}, not {value!r:.60}{hint}"


def _is_literal(value: object) -> bool:
    """Other objects, such as a path given from Python, are the tool's to judge."""
    return type(value) in (str, int, float, bool, list, dict)


def subject_of(validator: RealTool) -> str | None:
    """The parameter by which a tool that serves as a validator takes the output."""
    parameters = validator.parameters or ()
    if not parameters or any(parameter.required for parameter in parameters[1:]):
        return None
    return parameters[0].name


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
