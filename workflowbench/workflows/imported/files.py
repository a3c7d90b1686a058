"""Files of tasks with reference plans: our own, NESTFUL and RestBench."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, check_version
from workflowbench.tools.formats.declared import (
    LoadedCatalog,
    Skipped,
    Unusable,
    mapping_of,
    text_of,
)
from workflowbench.tools.formats.detect import NATIVE, task_format
from workflowbench.tools.formats.native import FORMAT_VERSION, Name, Strict, one_of
from workflowbench.tools.formats.records import files_at, read_records
from workflowbench.workflows.imported.references import Reference, Written, mentions
from workflowbench.workflows.imported.restbench import by_template, read_restbench
from workflowbench.workflows.task import DIFFICULTIES

_NESTFUL_GOAL = "var_result"


class _Step(Strict):
    tool: Name
    id: Name | None = None
    arguments: dict[str, Any] | None = None


def _spelt_out(step: Any) -> Any:
    return {"tool": step} if isinstance(step, str) else step


class _Task(Strict):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Name | None = None
    request: Name
    steps: tuple[Annotated[_Step, BeforeValidator(_spelt_out)], ...]
    goals: tuple[Name, ...] = ()
    difficulty: Annotated[str, one_of("difficulty", DIFFICULTIES)] | None = None


class _File(Strict):
    format_version: int = FORMAT_VERSION
    tasks: list[Any]


def read_references(path: Path, loaded: LoadedCatalog) -> tuple[str, list[Reference | Skipped]]:
    """The format of a file or a folder of files, and each of its tasks, read or skipped."""
    formats: set[str] = set()
    entries: list[Reference | Skipped] = []
    for file in files_at(path):
        try:
            document = read_records(file)
            format_name = task_format(document)
            if format_name is None:
                raise WorkflowBenchError(
                    f"{file} holds no tasks in a known format: WorkflowBench's own, NESTFUL or "
                    "RestBench"
                )
            entries += list(_read_file(document, format_name, file, loaded))
            formats.add(format_name)
        except WorkflowBenchError as error:
            if file == path:
                raise
            entries.append(Skipped(file.name, str(error).replace(str(file), "it")))
    return ", ".join(sorted(formats)), entries


def _read_file(
    document: Any, format_name: str, path: Path, loaded: LoadedCatalog
) -> Iterator[Reference | Skipped]:
    if "tasks" in mapping_of(document):
        check_version(document, FORMAT_VERSION, path)
        document = validate(_File, document, str(path)).tasks
    routes = by_template(loaded.declared)
    for number, entry in enumerate(document if isinstance(document, list) else [document], 1):
        task_id = f"{path.stem}-{number:03d}"
        try:
            if format_name == NATIVE:
                yield _read_native(task_id, validate(_Task, entry, f"{path}, task {number}"))
            elif not isinstance(entry, dict):
                raise Unusable(f"expected keys and values, got {entry!r:.60}")
            elif format_name == "nestful":
                yield _read_nestful(task_id, entry)
            else:
                yield read_restbench(task_id, entry, routes)
        except Unusable as problem:
            yield Skipped(task_id, str(problem))


def _read_native(task_id: str, task: _Task) -> Reference:
    calls = []
    for number, step in enumerate(task.steps, 1):
        is_only_use = [other.tool for other in task.steps].count(step.tool) == 1
        label = step.id or (step.tool if is_only_use else f"step {number}")
        calls.append(Written(step.tool, label, step.arguments or {}))
    return Reference(
        task.id or task_id,
        task.request,
        tuple(calls),
        task.goals,
        task.difficulty,
        follows_needs=True,
    )


def _read_nestful(task_id: str, entry: dict[str, Any]) -> Reference:
    output = entry.get("output")
    if not isinstance(output, list) or not all(isinstance(call, dict) for call in output):
        raise Unusable("its output is not a list of calls")
    calls: list[Written] = []
    goals: list[str] = []
    for number, call in enumerate(output, 1):
        name, arguments = text_of(call, "name"), call.get("arguments") or {}
        if not isinstance(arguments, dict):
            raise Unusable(f"the arguments of call {number} are not keys and values")
        if name == _NESTFUL_GOAL:
            goals += mentions(arguments)
        else:
            label = text_of(call, "label").strip("$") or f"call {number}"
            calls.append(Written(name, label, arguments))
    return Reference(task_id, text_of(entry, "input"), tuple(calls), tuple(goals), is_whole=True)
