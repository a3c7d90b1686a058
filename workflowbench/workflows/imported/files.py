"""Files of tasks with reference plans: our own, NESTFUL and RestBench.

RestBench gives only the order of HTTP calls, so its edges are inferred from path parameters.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.tools.formats.declared import (
    Declared,
    LoadedCatalog,
    SkippedTool,
    Unusable,
    mapping_of,
    text_of,
)
from workflowbench.tools.formats.detect import NATIVE, files_at, read_records, task_format
from workflowbench.tools.formats.guesses import thing_named
from workflowbench.tools.formats.native import FORMAT_VERSION, Name, Strict, one_of
from workflowbench.tools.tool import in_words
from workflowbench.workflows.imported.references import ReferencePlan, Written, mentions
from workflowbench.workflows.task import DIFFICULTIES

_PARAMETER = re.compile(r"\{[^{}]*\}")

_NESTFUL_GOAL = "var_result"


def read_restbench(
    task_id: str, entry: dict[str, Any], routes: Mapping[str, Declared]
) -> ReferencePlan:
    solution = entry.get("solution")
    if not isinstance(solution, list) or not all(isinstance(route, str) for route in solution):
        raise Unusable("its solution is not a list of calls such as 'GET /search/movie'")
    operations: list[Declared] = []
    calls: list[Written] = []
    notes = []
    for route in (" ".join(route.split()) for route in solution):
        if not routes:
            raise Unusable("the catalog has no HTTP operations")
        if _template(route) not in routes:
            raise Unusable(str(unknown_name("path", route, (e.route for e in routes.values()))))
        operation = routes[_template(route)]
        if operation.route != route:
            notes.append(("calls", f"{route!r} was read as {operation.route!r}"))
        fed = {name: _giver(thing, operations) for name, thing in _identifiers(operation).items()}
        arguments = {name: f"$call{at}$" for name, at in fed.items() if at is not None}
        if arguments:
            notes.append(("edges", "an id in a path comes from the likeliest earlier call"))
        calls.append(Written(operation.name, f"call{len(calls)}", arguments))
        operations.append(operation)
    return ReferencePlan(task_id, text_of(entry, "query"), tuple(calls), notes=tuple(notes))


def _template(route: str) -> str:
    method, _, path = route.partition(" ")
    return f"{method.upper()} {_PARAMETER.sub('{}', path).rstrip('/')}"


def _identifiers(operation: Declared) -> dict[str, str]:
    """The thing that each id in a path stands for: `movie`, in /movies/{id} or /{movie_id}."""
    return {
        name: thing_named(name) or thing_named(segment)
        for segment, name in re.findall(r"([^/{}]*)/\{([^{}]+)\}", operation.route)
        if in_words(name).split()[-1:] == ["id"]
    }


def _giver(thing: str, earlier: Sequence[Declared]) -> int | None:
    """The last call that names the thing without taking it, or else the last not to take it."""
    takers = [at for at, call in enumerate(earlier) if thing in _identifiers(call).values()]
    others = [at for at in range(len(earlier)) if at not in takers]
    # Once a call has taken the id, those that follow it for other reasons are no source of it.
    before = [at for at in others if not takers or at < takers[-1]]
    naming = [at for at in others if f"_{thing}_" in _things_in_path(earlier[at])]
    giver = max(naming or before, default=None)
    for at in takers:
        # /movie/{id}/similar takes a movie, and returns movies as /search/movie does.
        if giver is not None and at > giver and _return_alike(earlier[at], earlier[giver]):
            giver = at
    return giver


def _things_in_path(operation: Declared) -> str:
    words = in_words(_PARAMETER.sub("", operation.route)).split()
    return f"_{'_'.join(map(thing_named, words))}_"


def _return_alike(one: Declared, other: Declared) -> bool:
    ours, theirs = set(one.outputs or ()), set(other.outputs or ())
    return 2 * len(ours & theirs) > len(ours | theirs)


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


def read_references(
    path: Path, loaded: LoadedCatalog
) -> tuple[str, list[ReferencePlan | SkippedTool]]:
    """The format of a file or a folder of files, and each of its tasks, read or skipped."""
    formats: set[str] = set()
    entries: list[ReferencePlan | SkippedTool] = []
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
            entries.append(SkippedTool(file.name, str(error).replace(str(file), "it")))
    return ", ".join(sorted(formats)), entries


def _read_file(
    document: Any, format_name: str, path: Path, loaded: LoadedCatalog
) -> Iterator[ReferencePlan | SkippedTool]:
    if "tasks" in mapping_of(document):
        document = validate(_File, document, str(path)).tasks
    # To OpenAPI, paths that differ only in parameter names are the same.
    routes = {_template(entry.route): entry for entry in loaded.declared.values() if entry.route}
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
            yield SkippedTool(task_id, str(problem))


def _read_native(task_id: str, task: _Task) -> ReferencePlan:
    calls = []
    for number, step in enumerate(task.steps, 1):
        is_only_use = [other.tool for other in task.steps].count(step.tool) == 1
        label = step.id or (step.tool if is_only_use else f"step {number}")
        calls.append(Written(step.tool, label, step.arguments or {}))
    name, goals = task.id or task_id, task.goals
    return ReferencePlan(
        name, task.request, tuple(calls), goals, task.difficulty, follows_needs=True
    )


def _read_nestful(task_id: str, entry: dict[str, Any]) -> ReferencePlan:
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
    return ReferencePlan(
        task_id, text_of(entry, "input"), tuple(calls), tuple(goals), is_whole=True
    )
