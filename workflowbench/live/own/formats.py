"""The world file and the tasks file."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator
from pydantic_core import to_jsonable_python

from workflowbench.documents import Number, Whole, read_document, validate
from workflowbench.errors import WorkflowBenchError, check_version, unknown_name
from workflowbench.executor.definition.spec import StepSpec, load_workflow
from workflowbench.executor.definition.values import split_reference
from workflowbench.live.plan import LiveStep
from workflowbench.live.world import Check, LiveTask

FORMAT_VERSION = 1

_LIVE_KEYS = {"tool", "gives", "inputs", "arguments", "for_each", "pages", "when", "validator"}
_HARMLESS_KEYS = {"after", "reason", "stand_ins"}


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str | dict) else value


def _as_call(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_listed)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", str_min_length=1)


class StatePart(_Strict):
    """A database, file or folder in the fixture, or a read-only call."""

    path: str | None = None
    tool: str | None = None
    arguments: dict[str, Any] = {}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.path is None) == (self.tool is None):
            raise ValueError("give a path, or a call as {tool: NAME, arguments: {...}}")
        return self


class WorldFile(_Strict):
    """The keys of a world file. docs/own-world.md describes each."""

    format_version: Whole = Field(default=FORMAT_VERSION, ge=1)
    name: str | None = None
    tools: Names = Field(min_length=1)
    files: str | None = None
    reset: Literal["restart"] | None = None
    state: Annotated[
        list[Annotated[StatePart, BeforeValidator(_as_call)]], BeforeValidator(_listed)
    ] = []
    ignore: Names = []
    ignore_patterns: Names = []
    read_only: Names = []
    idempotent: Names = []
    shown_by: dict[str, str] = {}
    alternatives: dict[str, str] = {}
    sign_in: str | None = None
    timeout: Number = Field(default=60, gt=0, le=86_400)
    tasks: Any

    @field_validator("ignore_patterns")
    @classmethod
    def _compilable(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
        return patterns

    @model_validator(mode="after")
    def _is_reset(self) -> Self:
        if not (self.files or self.reset):
            raise ValueError(
                "it does not say how the world is reset. Give `files`, a folder that is copied for "
                "each episode, or `reset: restart` if the tools keep all their state in memory"
            )
        return self


class _Turn(_Strict):
    request: str
    steps: list[StepSpec] = []


class _Task(_Strict):
    id: Annotated[str, BeforeValidator(lambda id: str(id) if type(id) is int else id)]
    request: str | None = None
    steps: list[StepSpec] = []
    turns: list[_Turn] = []
    answer: str | None = None
    check: str | None = None
    task_type: str = "custom"
    domain: str = "custom"

    @model_validator(mode="after")
    def _is_gradable(self) -> Self:
        if bool(self.turns) == bool(self.request) or (self.turns and self.steps):
            raise ValueError("give a `request` with its `steps`, or else `turns`")
        if not (self.check or self.steps or any(turn.steps for turn in self.turns)):
            raise ValueError("give `steps`, the reference plan, or a `check`")
        return self


class _TasksFile(_Strict):
    format_version: Whole = Field(default=FORMAT_VERSION, ge=1)
    tasks: list[_Task] = Field(min_length=1)


def read_world(path: Path) -> WorldFile:
    """Read a world file, and check all that can be checked without its tools."""
    return validate(WorldFile, _read(path), str(path))


def read_tasks(path: Path, checker: Callable[[str], Check]) -> list[LiveTask]:
    """Read a tasks file. `checker` turns the name of a check function into a callable."""
    return tasks_from(_read(path), str(path), checker)


def tasks_from(document: Any, source: str, checker: Callable[[str], Check]) -> list[LiveTask]:
    """The tasks in the content of a tasks file, or in a bare list of them."""
    document = {"tasks": document} if isinstance(document, list) else document
    tasks: dict[str, LiveTask] = {}
    for task in validate(_TasksFile, document, source).tasks:
        if task.id in tasks:
            raise WorkflowBenchError(f"{source}: two tasks have the id {task.id!r}")
        turns = task.turns or [_Turn(request=task.request or "", steps=task.steps)]
        where = f"{source}, task {task.id}"
        steps = _plan(turns, where)
        names = [step.gives for step in steps]
        if task.answer and (found := split_reference(task.answer, names)[0]) not in names:
            raise WorkflowBenchError(
                f"{where}: answer names a part of a step's result: "
                f"{unknown_name('step', found, names)}"
            )
        tasks[task.id] = LiveTask(
            id=task.id,
            requests=tuple(turn.request for turn in turns),
            reference=steps,
            answer=task.answer,
            check=checker(task.check) if task.check else None,
            task_type=task.task_type,
            domain=task.domain,
        )
    return list(tasks.values())


def _read(path: Path) -> Any:
    document = read_document(path)
    check_version(document, FORMAT_VERSION, path)
    try:
        return to_jsonable_python(document)  # YAML makes dates of some texts
    except ValueError as error:
        raise WorkflowBenchError(f"{path} holds a value that is not JSON: {error}") from error


def _plan(turns: list[_Turn], where: str) -> tuple[LiveStep, ...]:
    written = [(number, step) for number, turn in enumerate(turns) for step in turn.steps]
    if not written:
        return ()
    needs = load_workflow({"steps": [step for _, step in written]}, source=where).needs
    plan: dict[str, LiveStep] = {}
    for turn, step in written:
        if refused := step.model_fields_set - _LIVE_KEYS - _HARMLESS_KEYS:
            raise WorkflowBenchError(
                f"{where}: step {step.gives}: a live plan has no `{min(refused)}`. Failures are "
                "the agent's to handle, and the world file describes the tools"
            )
        if not isinstance(step.validator, bool):
            raise WorkflowBenchError(f"{where}: step {step.gives}: `validate` is true or false")
        if later := [need for need in needs[step.gives] if need not in plan]:
            raise WorkflowBenchError(
                f"{where}: a live plan runs as it is written, so put {later[0]} before {step.gives}"
            )
        plan[step.gives] = LiveStep(
            tool=step.tool,
            gives=step.gives,
            inputs=step.inputs,
            arguments=step.arguments,
            validate=step.validator,
            for_each=step.for_each,
            when=tuple(step.when),
            pages=step.pages,
            turn=turn,
        )
    return tuple(plan.values())
