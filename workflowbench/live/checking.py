"""Checking a world before any agent runs in it."""

import contextlib
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.faults import LIVE_FAULTS, can_spoil, faults_for
from workflowbench.live.flaws import FlawedPlans
from workflowbench.live.grading import State, StateChange, changes_between, without_keys
from workflowbench.live.loading import WorldSource, load_world
from workflowbench.live.plan import LiveStep, PlanRun
from workflowbench.live.reference import Reference
from workflowbench.live.world import Instance, LiveTask, World, WorldError
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, SEVERITIES, Condition

_MOST_SHOWN = 3
_CLOCK_TICK = 1.0  # between a plan's runs, so that times kept to the second differ
_UNPROVEN = "it has no `steps`, so nothing has shown that its check can pass"
_FLAW_NEEDS = {
    "missing_middle": "a step between its first and last that changes the outcome",
    "order_flaw_swap": "two steps whose order changes the outcome",
    "semantic_mismatch": "a step whose arguments fit another tool of its kind, with a like name",
    "semantic_drift": "a write, and another task's plan must write with a tool that it lacks",
    "tool_misuse": "a step that has all the required arguments of two other tools",
    "parameter_error": "a step that fails without an argument, or with one of the wrong type",
    "wrong_wiring": "an argument for which another value, such as another id, changes the outcome",
    "redundant_steps": "a step whose repeat costs a call or does harm",
    "missing_validation": (
        "`validate: true` on a write that has a `shown_by` read, or on a read whose rows or "
        "numbers decide the outcome"
    ),
}


@dataclass(frozen=True)
class TaskCheck:
    """What checking one task showed.

    Attributes:
        problems: Why the task cannot be scored. A sound task has none.
        calls: How many calls its reference plan makes.
        changes: How many graded changes that makes.
        flaws: For each flaw that applies, the severities at which it does.
        faults: For each fault that can strike, the plan's tools that it can strike.
        notes: What may make the task unfair, and does not stop it from being scored.
    """

    id: str
    problems: tuple[str, ...] = ()
    calls: int = 0
    changes: int = 0
    flaws: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    faults: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class WorldReport:
    """What `check_world` found.

    Attributes:
        world: The world's name.
        tasks: Each task's findings.
        notes: What is worth knowing, and is no fault.
    """

    world: str
    tasks: tuple[TaskCheck, ...]
    notes: tuple[str, ...] = ()

    @property
    def problems(self) -> list[str]:
        """Every task's problems."""
        return [f"task {task.id}: {problem}" for task in self.tasks for problem in task.problems]

    @property
    def ok(self) -> bool:
        """Whether every task can be scored."""
        return not self.problems


def check_world(
    world: WorldSource,
    *,
    tasks: Iterable[str] = (),
    flaws: bool = True,
    watch: Callable[[TaskCheck], None] | None = None,
) -> WorldReport:
    """Check that a world's tasks can be scored, by running their plans. No model is called.

    Args:
        world: A `World`, a world file's path, "office", "bfcl:PATH" or "module:attribute".
        tasks: The ids of the tasks to check. By default, those of the test split.
        flaws: Whether to also find the flaws that apply, which runs each plan dozens of times.
        watch: A callback that receives each task's findings as soon as they are known.

    Returns:
        A report with `ok`, a list of `problems`, each task's findings in `tasks`, and `notes`.
        A broken task is listed in `problems`, and raises no exception.

    Raises:
        WorkflowBenchError: The world's files cannot be read.
    """
    loaded = load_world(world)
    ids = dict.fromkeys([tasks] if isinstance(tasks, str) else tasks)
    chosen = [loaded.find_task(each) for each in ids]
    chosen = chosen or [loaded.task_at("test", n) for n in range(loaded.task_count("test"))]
    if not chosen:
        raise WorkflowBenchError(f"{loaded.name} has no tasks in its test split")
    first_runs = _first_runs(loaded, chosen)
    time.sleep(_CLOCK_TICK)
    checks = []
    for first in first_runs:
        checks.append(_check_task(first, flaws) if isinstance(first, Reference) else first)
        if watch:
            watch(checks[-1])
    unread = {
        name
        for first in first_runs
        if isinstance(first, Reference)
        for name, _ in first.calls
        if (tool := first.tools[name]).side_effect and not (tool.shown_by or tool.signs_in)
    }
    note = f"`shown_by` names no read for {', '.join(sorted(unread))}, so fewer faults apply"
    notes = [*loaded.notes, *[note] * bool(unread)]
    if flaws and not ids:  # a few chosen tasks say nothing of the whole world
        notes += _absent_flaws(chosen, checks)
    return WorldReport(loaded.name, tuple(checks), tuple(notes))


def _absent_flaws(tasks: list[LiveTask], checks: list[TaskCheck]) -> Iterator[str]:
    sound = [task for task, check in zip(tasks, checks, strict=True) if not check.problems]
    absent = [flaw for flaw in BUILTIN_FLAWS if not any(flaw in check.flaws for check in checks)]
    if absent and any(task.check for task in sound):
        yield "a task with a `check` gets no flaws, whatever its plan"
    if not all(task.check for task in sound):
        for flaw in absent:
            yield f"{flaw} applies to no task: a plan needs {_FLAW_NEEDS[flaw]}"


def _first_runs(world: World, tasks: list[LiveTask]) -> list[Reference | TaskCheck]:
    if world.shares_tools:  # a server that hangs as it starts takes minutes to give up on
        try:
            world.tools(tasks[0])
        except WorldError as error:
            return [_faulty(world, task, error) for task in tasks]
    return [_first_run(world, task) for task in tasks]


def _first_run(world: World, task: LiveTask) -> Reference | TaskCheck:
    try:
        return Reference(world, task)
    except WorldError as error:
        return _faulty(world, task, error)


def _faulty(world: World, task: LiveTask, error: WorldError) -> TaskCheck:
    cause = str(error).removeprefix(f"{world.name}, task {task.id}: ")
    return TaskCheck(task.id, (cause.removeprefix(f"{world.name}: "),))


def _check_task(reference: Reference, with_flaws: bool) -> TaskCheck:
    world, task = reference.world, reference.task
    audit = _Audit(reference)
    try:
        # A read that writes also spoils a second run; it is named first, as the cause.
        problems = audit.problems() or list(_second_run(reference))
        found = _flaws(reference) if with_flaws and not problems else {}
    except WorldError as error:
        return _faulty(world, task, error)
    tools = reference.tools
    used = [tools[name] for name in dict.fromkeys(name for name, _ in reference.calls) or tools]
    struck = {
        fault: tuple(
            tool.name
            for tool in used
            if fault in faults_for(tool, tools)
            and (not task.reference or can_spoil(fault, audit.results[tool.name]))
        )
        for fault in LIVE_FAULTS
    }
    return TaskCheck(
        id=task.id,
        problems=tuple(problems),
        calls=len(reference.calls),
        changes=reference.changes.total(),
        flaws=found,
        faults={fault: names for fault, names in struck.items() if names},
        notes=tuple(_untold_texts(reference, audit.known)) if task.reference else (_UNPROVEN,),
    )


def _untold_texts(reference: Reference, known: list[Any]) -> Iterator[str]:
    """The plan's own wording is lost with the plan, so an agent must find it somewhere else."""
    if reference.task.check:
        return
    declared = [[tool.description, tool.parameters] for tool in reference.tools.values()]
    told = _written([reference.request, reference.world.introduction, declared, known])
    literals = [step.arguments for step in reference.task.reference]
    for text in dict.fromkeys(_texts_in(literals)):
        written = _written(text)[1:-1]
        graded = [change for change in reference.changes if written in str(change)]
        if len(text.split()) > 1 and graded and written not in told:
            yield (
                f"the text {text!r:.100} is graded, in {min(graded).table}, but neither the "
                "request nor a tool states it. Put it in the request, or its column under `ignore`"
            )


def _written(value: Any) -> str:
    """As a `StateChange` writes its cells."""
    return json.dumps(value, ensure_ascii=False, default=repr)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _texts_in(part)


def _flaws(reference: Reference) -> dict[str, tuple[str, ...]]:
    plans = FlawedPlans(reference)
    found = {
        flaw: tuple(each for each in SEVERITIES if plans.draft(Condition(flaw, each)) is not None)
        for flaw in BUILTIN_FLAWS
    }
    return {flaw: severities for flaw, severities in found.items() if severities}


def _second_run(first: Reference) -> Iterator[str]:
    """Doing nothing must fail, and the plan must end as it did the first time."""
    task, run = first.task, PlanRun()
    with first.world.open(task) as instance:
        start = instance.snapshot()
        if first.grade(start, instance, None).right:
            yield "doing nothing succeeds"
        if not task.reference:
            return
        run.run(task.reference, lambda step, arguments: instance.call(step.tool, arguments))
        answer = run.value(task.answer) if task.answer else None
        changes = first.changes_since(start, instance)
        if run.problems:
            yield f"on a second run, its reference plan fails at {run.problems[0]}"
        elif task.check:
            if not first.grade(start, instance, answer).right:
                yield "on a second run, its reference plan does not pass its check"
        elif changes != first.changes:
            yield _unrepeatable(first.changes - changes, changes - first.changes)
        elif answer != first.answer:
            yield f"two runs give the answers {first.answer!r:.100} and {answer!r:.100}"


def _unrepeatable(one: Counter[StateChange], other: Counter[StateChange]) -> str:
    def cells(changes: Counter[StateChange]) -> set[tuple[str, ...]]:
        pattern = r'([^\s=,(][^=,(]*)=("(?:[^"\\]|\\.)*"|[^,()]*)'
        return {
            (change.table, *cell)
            for change in changes
            for cell in re.findall(pattern, change.cell or change.row)
        }

    columns = sorted({f"{table}.{column}" for table, column, _ in cells(one) ^ cells(other)})
    examples = " against ".join(f"{min(each)!s:.300}" for each in (one, other) if each)
    return (
        f"two runs of its reference plan end in different states, in {', '.join(columns) or 'rows'}"
        f" ({examples}). List generated columns under `ignore`, and generated parts of a text "
        "under `ignore_patterns`"
    )


class _Audit:
    """Runs the plan, and holds each call to what its tool's declaration promises.

    Attributes:
        results: What each tool gave the plan's reads.
        known: What reads gave before any write could have put it there, and so an agent can learn.
    """

    def __init__(self, reference: Reference) -> None:
        self._reference, self._tools = reference, reference.tools
        self.results: defaultdict[str, list[Any]] = defaultdict(list)
        self.known: list[Any] = []
        self._sent: set[str] = set()
        self._found: dict[str, str] = {}
        self._shown: set[str] = set()
        self._hidden: set[str] = set()

    def problems(self) -> list[str]:
        reference = self._reference
        with reference.world.open(reference.task) as self._instance:
            PlanRun().run(reference.task.reference, self._perform)
            for tool in self._tools.values():  # reads that an agent may make, and the plan did not
                sent = (tool.own_arguments(each) for _, each in [*reference.calls, ("", {})])
                arguments = next((each for each in sent if set(each) >= set(tool.required)), None)
                if not tool.side_effect and arguments is not None:
                    self._outcome(tool.name, arguments)
        return [*self._found.values()] + [
            f"{self._tools[name].shown_by} is said to show {name}, but its result does not change"
            for name in sorted(self._hidden - self._shown)
        ]

    def _changes(self, before: State, instance: Instance) -> Counter[StateChange]:
        return changes_between(before, instance.snapshot(), self._reference.world.ignore)

    def _read(self, name: str, arguments: Mapping[str, Any]) -> Any:
        before = self._instance.snapshot()
        try:
            return self._instance.call(name, arguments)
        finally:
            if changes := self._changes(before, self._instance):
                what = "; ".join(f"{each!s:.200}" for each in list(changes)[:_MOST_SHOWN])
                self._found[name] = f"{name} is said to be read-only, but it changes {what}"

    def _outcome(self, name: str, arguments: Mapping[str, Any]) -> Any:
        try:
            return without_keys(self._read(name, arguments), self._reference.world.ignore)
        except ToolError as error:
            return str(error)

    def _learn(self, result: Any) -> None:
        self.known += [t for t in _texts_in(result) if not any(sent in t for sent in self._sent)]

    def _perform(self, step: LiveStep, arguments: dict[str, Any]) -> Any:
        tool = self._tools[step.tool]
        if not tool.side_effect:
            result = self._read(tool.name, arguments)
            self.results[tool.name].append(result)
            self._learn(result)
            return result
        read = self._tools[tool.shown_by] if tool.shown_by else None
        earlier = read and self._outcome(read.name, read.own_arguments(arguments))
        self._learn(earlier)
        self._sent.update(text for text in _texts_in(arguments) if len(text.split()) > 1)
        before = self._instance.snapshot()
        result = self._instance.call(tool.name, arguments)
        if read and self._changes(before, self._instance):
            later = self._outcome(read.name, read.own_arguments(arguments))
            (self._hidden if later == earlier else self._shown).add(tool.name)
        if tool.idempotent:
            before = self._instance.snapshot()
            with contextlib.suppress(ToolError):
                self._instance.call(tool.name, arguments)
            if changes := self._changes(before, self._instance):
                self._found[tool.name] = (
                    f"{tool.name} is said to be idempotent, but a second call changes "
                    f"{min(changes)!s:.200}"
                )
        return result
