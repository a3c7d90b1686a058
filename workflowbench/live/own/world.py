"""The world that a world file describes."""

import hashlib
import json
import os
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.grading import State
from workflowbench.live.own.fixture import Fixture
from workflowbench.live.own.formats import StatePart, WorldFile, read_tasks, read_world, tasks_from
from workflowbench.live.own.process import WorkerProcess, with_texts
from workflowbench.live.own.state import Snapshot
from workflowbench.live.world import Check, Instance, LiveTask, LiveTool, World

_FEWEST_TO_HOLD_OUT = 5  # and one task in so many is held out


class FileWorld(World):
    """A user's own tools, each episode in a process of its own on a fresh copy of their files.

    Making one reads the files and starts nothing.

    Args:
        path: The world file. docs/own-world.md describes it.

    Raises:
        WorkflowBenchError: The world file, or a file that it names, cannot be used.
    """

    blocks = shares_tools = True

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._file = file = read_world(self.path)
        folder = self.path.absolute().parent
        self.name = file.name or (folder.name if self.path.stem == "world" else self.path.stem)
        self.ignore, self.ignore_patterns = frozenset(file.ignore), tuple(file.ignore_patterns)
        self._checks: dict[str, str] = {}
        try:
            self._fixture = Fixture(folder, file.files)
            self._specs = [self._fixture.adopt(spec) for spec in file.tools]
            self._paths = [self._within(part.path) for part in file.state if part.path]
        except WorkflowBenchError as error:
            raise WorkflowBenchError(f"{self.path}: {error}") from error
        if isinstance(file.tasks, str):
            tasks = read_tasks(self.path.parent / file.tasks, self._checker)
        else:
            tasks = tasks_from({"tasks": file.tasks}, str(self.path), self._checker)
        self._splits = _splits(tasks)
        self.notes = tuple(
            f"the state {each} is not among the files; it counts only once a tool makes it"
            for each in self._paths
            if not (file.files and (self._fixture.home / each).exists())
        )

    def _within(self, path: str) -> Path:
        """A path of `state`, from the top of the fixture."""
        home = self._fixture.home
        found = Path(os.path.normpath(self._fixture.relocated(str(home / path), "")))
        beside = (self._fixture.folder / path).resolve()
        if not found.exists() and beside.is_relative_to(home):
            found = beside
        if not found.is_relative_to(home):
            raise WorkflowBenchError(
                f"the state {path} is not in `files`, so it would not be reset"
            )
        return found.relative_to(home)

    def _checker(self, spec: str) -> Check:
        if ":" not in spec or spec.startswith(("mcp:", "plugin:")):
            raise WorkflowBenchError(
                f"{self.path}: the check {spec!r} is not module:function or file.py:function"
            )
        self._checks[spec] = self._fixture.adopt(spec)
        return partial(self._check, spec)

    def _worker_for_check(self, spec: str) -> WorkerProcess:
        worker = WorkerProcess(self._fixture, self.name, needs_mcp=False)
        worker.start(f"loading the check {spec}", "load_check", self._checks[spec])
        return worker

    def _check(self, spec: str, rows: dict[str, list[dict[str, Any]]], answer: str | None) -> Any:
        worker = self._worker_for_check(spec)
        try:
            return worker.ask(f"the check {spec}", self._file.timeout, "check", rows, answer)
        finally:
            worker.close()

    def task_count(self, split: str) -> int:
        check_choice("split", split, self._splits)
        return len(self._splits[split])

    def task_at(self, split: str, index: int) -> LiveTask:
        check_choice("split", split, self._splits)
        return self._splits[split][index]

    def tools(self, task: LiveTask) -> Mapping[str, LiveTool]:
        return self._tools

    def open(self, task: LiveTask) -> Instance:
        tools = self._tools
        return _Copy(self._started(), self._file, self._fixture, self._paths, tools)

    def fingerprint(self) -> str:
        tasks = [
            [task.id, task.requests, task.answer, task.task_type, task.domain]
            + [task.check.args if isinstance(task.check, partial) else None]
            + [[str(step), step.pages, step.turn] for step in task.reference]
            for task in self._splits["test"]
        ]
        parts = [self._file.model_dump(exclude_defaults=True), tasks, self._fixture.digest()]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    def _started(self) -> WorkerProcess:
        self._fixture.check_untouched()
        needs_mcp = any(spec.startswith("mcp:") for spec in self._specs)
        worker = WorkerProcess(self._fixture, self.name, needs_mcp)
        worker.start("starting its tools", "start", self._specs)
        return worker

    @cached_property
    def _tools(self) -> dict[str, LiveTool]:
        worker = self._started()
        try:
            declared = {each["name"]: each for each in worker.start("listing", "declarations")}
        finally:
            worker.close()
        for spec in self._checks:  # now, and not at the end of a paid episode
            self._worker_for_check(spec).close()
        try:
            return _described(declared, self._file)
        except WorkflowBenchError as error:
            raise WorkflowBenchError(f"{self.path}: {error}") from error


def _splits(tasks: list[LiveTask]) -> dict[str, list[LiveTask]]:
    if len(tasks) < _FEWEST_TO_HOLD_OUT:
        return {"train": tasks, "validation": tasks, "test": tasks}
    ids = sorted((task.id for task in tasks), key=lambda id: hashlib.sha256(id.encode()).digest())
    held_out = set(ids[: len(tasks) // _FEWEST_TO_HOLD_OUT])
    return {
        "train": [task for task in tasks if task.id not in held_out],
        "validation": [task for task in tasks if task.id in held_out],
        "test": tasks,
    }


def _described(declared: dict[str, dict[str, Any]], file: WorldFile) -> dict[str, LiveTool]:
    """The tools as they declare themselves, with what the world file adds."""
    calls = [part.tool for part in file.state if part.tool]
    named = {
        "read_only": file.read_only,
        "idempotent": file.idempotent,
        "shown_by": [*file.shown_by, *file.shown_by.values()],
        "alternatives": [*file.alternatives, *file.alternatives.values()],
        "sign_in": [file.sign_in] if file.sign_in else [],
        "state": calls,
    }
    for key, names in named.items():
        for name in names:
            if name not in declared:
                raise WorkflowBenchError(f"{key}: {unknown_name('tool', name, declared)}")
    reads = {*file.read_only, *calls, *file.shown_by.values()}
    for name in sorted(reads):
        if declared[name]["side_effect"]:
            raise WorkflowBenchError(
                f"{name} is used as a read, but says that it has a side effect"
            )
    alternatives = {other: one for one, other in file.alternatives.items()} | file.alternatives
    tools = {
        name: LiveTool(
            name=name,
            description=each["description"],
            parameters=each["schema"],
            side_effect=each["side_effect"] is not False and name not in reads,
            idempotent=each["idempotent"] or name in file.idempotent,
            shown_by=file.shown_by.get(name),
            alternative=alternatives.get(name),
            signs_in=name == file.sign_in,
        )
        for name, each in declared.items()
    }
    for tool in tools.values():
        if tool.signs_in and tool.required:
            raise WorkflowBenchError(f"sign_in: {tool.name} must need no arguments")
        if tool.shown_by and not tool.side_effect:
            raise WorkflowBenchError(f"shown_by: {tool.name} is a read; give WRITE: READ")
        for key, other in (("shown_by", tool.shown_by), ("alternatives", tool.alternative)):
            if other and (lacking := set(tools[other].required) - set(tool.properties)):
                raise WorkflowBenchError(
                    f"{key}: {other} needs {min(lacking)!r}, which {tool.name} does not take"
                )
    return tools


class _Copy(Instance):
    def __init__(
        self,
        worker: WorkerProcess,
        file: WorldFile,
        fixture: Fixture,
        paths: list[Path],
        tools: Mapping[str, LiveTool],
    ) -> None:
        self._worker, self._file, self._fixture = worker, file, fixture
        self._paths, self._tools = paths, tools

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        if name not in self._tools:
            raise ToolError("bad_arguments", f"404 Not Found: there is no tool {name}")
        try:
            text = json.dumps(dict(arguments), ensure_ascii=False).encode()
        except (TypeError, ValueError, RecursionError):
            raise ToolError(
                "bad_arguments", "400 Bad Request: the arguments are not JSON"
            ) from None
        located = with_texts(json.loads(text), self._worker.located)
        return self._worker.ask(f"the tool {name}", self._file.timeout, "call", name, located)

    def snapshot(self) -> State:
        self._fixture.check_untouched()
        file, worker = self._file, self._worker
        snapshot = Snapshot(worker.home, file.ignore, file.ignore_patterns, worker.shown)
        for path in self._paths if file.state else [Path()]:
            snapshot.add_path(worker.home / path)
        calls = [part for part in file.state if part.tool]
        for part in calls:
            is_only = sum(other.tool == part.tool for other in calls) == 1
            name = str(part.tool) if is_only else f"{part.tool} {json.dumps(part.arguments)}"
            snapshot.add_value(name, self._read(part))
        return snapshot.state()

    def _read(self, part: StatePart) -> Any:
        try:
            return self.call(str(part.tool), part.arguments)
        except ToolError as error:  # such as for what is not there yet
            return {"error": str(error)}

    def close(self) -> None:
        self._worker.close()
