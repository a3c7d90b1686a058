"""The workflow format: a plan's steps, with what each does about failure."""

import dataclasses
import graphlib
import json
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator
from pydantic_core import to_jsonable_python

from workflowbench.documents import Number, Whole, read_document, validate
from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.executor.definition.picks import EVERY_ITEM, Choice, Pick, choices_from
from workflowbench.executor.definition.supplying import Supplied, supply
from workflowbench.executor.definition.values import split_reference
from workflowbench.executor.redacting import remember, secrets_in
from workflowbench.planning.proposal import GeneratedWorkflow
from workflowbench.workflows.plan import Workflow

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


class ValueCondition(BaseModel):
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


FORMAT_VERSION = 2  # it added `picks` and `choose`
MAX_STEPS = 1000

WorkflowSource = str | os.PathLike[str] | Mapping[str, Any] | Workflow


class Patience(BaseModel):
    """How long a call may take, how often each tool may be called again, and the first wait."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    timeout: Number = Field(default=60, gt=0, allow_inf_nan=False)
    retries: Whole = Field(default=2, ge=0, le=100)
    backoff: Number = Field(default=0.5, ge=0, allow_inf_nan=False)


class StepSpec(Patience):
    """A step is known by the artifact that it gives."""

    tool: str
    gives: str = Field(min_length=1)
    inputs: dict[str, str] = {}
    picks: dict[str, Pick] = {}
    arguments: dict[str, Any] = {}
    for_each: str | None = Field(default=None, min_length=1)
    pages: dict[str, str] = {}
    after: list[str] = []
    when: list[ValueCondition] = []
    otherwise: Any = None
    fallbacks: list[str] = []
    validator: bool | str = Field(default=False, alias="validate")
    expect: list[ValueCondition] = []
    side_effect: bool | None = None
    idempotent: bool | None = None
    reason: str | None = None
    stand_ins: list[str] = []

    @field_validator("after", "fallbacks", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("when", "expect", mode="before")
    @classmethod
    def _as_conditions(cls, value: Any) -> Any:
        listed = value if isinstance(value, list) else [value]
        return [{"value": each} if isinstance(each, str) else each for each in listed]

    @property
    def tools(self) -> list[str]:
        return list(dict.fromkeys([self.tool, *self.fallbacks]))

    @property
    def references(self) -> list[str]:
        """The values that it reads before it runs."""
        loop = [self.for_each] if self.for_each else []
        return [*loop, *self.sources, *(condition.value for condition in self.when)]

    @property
    def sources(self) -> list[str]:
        """The values from which its arguments come."""
        return [*self.inputs.values(), *(pick.source for pick in self.picks.values())]

    @property
    def is_loop(self) -> bool:
        """Whether it makes a call for each item or page."""
        return bool(self.for_each or self.pages)

    @property
    def has_default(self) -> bool:
        return "otherwise" in self.model_fields_set


class _Document(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: int = FORMAT_VERSION
    name: str | None = None
    request: str = ""
    given: dict[str, Any] = {}
    goals: list[str] = []
    choose: dict[str, Any] = {}
    defaults: Patience = Patience()
    steps: list[StepSpec] = Field(min_length=1, max_length=MAX_STEPS)


@dataclasses.dataclass(frozen=True)
class WorkflowSpec:
    """A workflow whose wiring is sound. `steps` come after those that they need."""

    name: str
    source: str
    request: str
    given: Mapping[str, Any]
    goals: tuple[str, ...]
    steps: Mapping[str, StepSpec]
    needs: Mapping[str, tuple[str, ...]]
    choices: Mapping[str, Choice]

    @cached_property
    def artifacts(self) -> frozenset[str]:
        return frozenset([*self.given, *self.steps])

    def reads(self, name: str) -> list[str]:
        """The artifacts whose values a step uses, as opposed to those that it only waits for."""
        return [split_reference(each, self.artifacts)[0] for each in self.steps[name].references]

    def downstream(self, name: str) -> list[str]:
        reached = {name: None}
        for step in self.steps:
            if not reached.keys().isdisjoint(self.needs[step]):
                reached[step] = None
        return list(reached)[1:]


def load_workflow(
    workflow: WorkflowSource,
    given: Mapping[str, Any] | None = None,
    source: str = "the workflow",
    supplied: Supplied | None = None,
) -> WorkflowSpec:
    """Read a file, a mapping or a plan, and check all that can be checked without its tools."""
    name = "workflow"
    if isinstance(workflow, str | os.PathLike):
        source, name = os.fspath(workflow), Path(workflow).stem
        data = _as_json(read_document(Path(workflow)), source)
    elif isinstance(workflow, GeneratedWorkflow):
        data = json.loads(workflow.to_json())
    elif isinstance(workflow, Workflow):
        data = {"steps": [vars(step) for step in workflow.steps]}
    else:
        data = workflow
    supplied = supplied or Supplied()
    remember(*secrets_in([given, supplied.arguments]))
    unvalued: list[str] = []
    if isinstance(data, Mapping) and isinstance(data.get("given"), list | tuple):  # names alone
        data, unvalued = {**data, "given": {}}, list(map(str, data["given"]))
    document = validate(_Document, data, source)
    values = _given_values(document.given, unvalued, given or {}, source)
    defaults = document.defaults.model_dump()
    steps: dict[str, StepSpec] = {}
    for step in supply(document.steps, supplied, list(values), source):
        if step.gives in steps or step.gives in values:
            other = "another step gives" if step.gives in steps else "is given"
            raise WorkflowBenchError(f"{source}: {step.tool} gives {step.gives!r}, which {other}")
        unset = {key: value for key, value in defaults.items() if key not in step.model_fields_set}
        steps[step.gives] = step.model_copy(update=unset)
    artifacts = {**values, **steps}
    needs = {gives: _needs(step, artifacts, steps, source) for gives, step in steps.items()}
    for step in steps.values():
        passed = {name: values[each] for name, each in step.inputs.items() if each in values}
        remember(*secrets_in([step.arguments, passed]))
    remember(*secrets_in(values))
    used = {need for needed in needs.values() for need in needed}
    for goal in document.goals:
        if goal not in artifacts:
            raise WorkflowBenchError(f"{source}: {unknown_name('goal', goal, steps)}")
    picked = {pick.source for step in steps.values() for pick in step.picks.values()}
    choices = choices_from([document.choose, supplied.choose], picked, source)
    ordered = {gives: steps[gives] for gives in _in_order(needs, source)}
    return WorkflowSpec(
        name=document.name or name,
        source=source,
        request=document.request,
        given=values,
        goals=tuple(document.goals or (gives for gives in steps if gives not in used)),
        steps=_with_loops(ordered, choices, source),
        needs=needs,
        choices=choices,
    )


def _with_loops(
    steps: dict[str, StepSpec], choices: Mapping[str, Choice], source: str
) -> dict[str, StepSpec]:
    """A step that picks from each item of a list loops over it, as do those that pick from it."""
    lists = {name: {name} for name, choice in choices.items() if choice == EVERY_ITEM}
    for name, step in steps.items():
        over = {each for pick in step.picks.values() for each in lists.get(pick.source, ())}
        if len(over) > 1:
            raise WorkflowBenchError(
                f"{source}: step {name} would loop over both {' and '.join(sorted(over))}; "
                "choose one item of all but one of them"
            )
        if step.for_each and step.picks:
            raise WorkflowBenchError(
                f"{source}: step {name} has both for_each and picks; choose `each` instead"
            )
        if over:
            steps[name] = step.model_copy(update={"for_each": min(over)})
            lists[name] = over | lists.get(name, set())
    return steps


def _as_json(document: Any, source: str) -> Any:
    """YAML makes dates of some texts; tools get them as the ISO text that JSON would carry."""
    try:
        return to_jsonable_python(document)
    except ValueError as error:
        raise WorkflowBenchError(f"{source} holds a value that is not JSON: {error}") from error


def _given_values(
    stated: dict[str, Any], unvalued: list[str], passed: Mapping[str, Any], source: str
) -> dict[str, Any]:
    declared = [*stated, *unvalued]
    for name in passed:
        if declared and name not in declared:
            raise WorkflowBenchError(f"{source}: {unknown_name('given value', name, declared)}")
    if lacking := [name for name in unvalued if name not in passed]:
        raise WorkflowBenchError(
            f"{source} needs a value for {', '.join(lacking)}; pass --given {lacking[0]}=VALUE"
        )
    return {**stated, **passed}


def _needs(
    step: StepSpec, artifacts: Mapping[str, Any], steps: Mapping[str, StepSpec], source: str
) -> tuple[str, ...]:
    where = f"{source}: step {step.gives}"
    needs = [*(split_reference(each, artifacts)[0] for each in step.references), *step.after]
    for need in needs:
        if need not in artifacts:
            raise WorkflowBenchError(f"{where}: {unknown_name('artifact', need, artifacts)}")
    for condition in step.expect:
        if split_reference(condition.value, artifacts)[0] != step.gives:
            raise WorkflowBenchError(
                f"{where}: expect tests the step's own output, and {condition.value!r} is not that"
            )
    for parameter, pick in step.picks.items():
        if pick.source not in artifacts:
            raise WorkflowBenchError(f"{where}: {unknown_name('artifact', pick.source, artifacts)}")
        if parameter in step.inputs or parameter in step.arguments:
            raise WorkflowBenchError(f"{where}: {parameter!r} is picked, and also has a value")
    if twice := step.inputs.keys() & step.arguments.keys():
        raise WorkflowBenchError(f"{where}: {min(twice)!r} is both an input and an argument")
    return tuple(need for need in dict.fromkeys(needs) if need in steps)


def _in_order(needs: Mapping[str, Iterable[str]], source: str) -> list[str]:
    """In rounds, so that steps that can run together are neighbours; else as written."""
    sorter = graphlib.TopologicalSorter(needs)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise WorkflowBenchError(f"{source}: steps wait on each other: {cycle:.300}") from None
    places = {name: place for place, name in enumerate(needs)}
    ordered: list[str] = []
    while ready := sorted(sorter.get_ready(), key=places.__getitem__):
        ordered += ready
        sorter.done(*ready)
    return ordered
