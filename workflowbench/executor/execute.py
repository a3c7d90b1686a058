"""`execute_workflow`: from a workflow and tools to a report."""

import asyncio
import contextlib
import json
import os
import time
import uuid
from collections.abc import Callable, Collection, Coroutine, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workflowbench.command_lines import command_line
from workflowbench.concurrency import together
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.definition.checking import check_workflow, has_validator
from workflowbench.executor.definition.spec import WorkflowSource, WorkflowSpec, load_workflow
from workflowbench.executor.definition.supplying import Supplied
from workflowbench.executor.redacting import keeping_secrets
from workflowbench.executor.report import (
    REPORT_FILE,
    ExecutionReport,
    ExecutionStatus,
    StepReport,
    StepStatus,
)
from workflowbench.executor.runtime.faults import Faults, Injector
from workflowbench.executor.runtime.journal import INTERRUPTED, CallJournal, Entry
from workflowbench.executor.runtime.resuming import signatures_of, take_up
from workflowbench.executor.runtime.run import Decision, Proposal, StoppedByUser, WorkflowRun
from workflowbench.executor.settings import DEFAULT_CONCURRENCY, ExecuteSettings
from workflowbench.executor.toolset.loading import Toolset, open_tools
from workflowbench.runs.folder import open_run
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, RunStatus, write_manifest
from workflowbench.simulator.agent import Agent
from workflowbench.storage import write_atomically

if TYPE_CHECKING:
    from workflowbench.executor.runtime.steering import Steering
    from workflowbench.simulator.state import TaskState


_RUN_STATUS: dict[str, RunStatus] = {"succeeded": "finished", "stopped": "stopped"}


async def execute_workflow(
    workflow: WorkflowSource,
    tools: Any,
    *,
    given: Mapping[str, Any] | None = None,
    arguments: Mapping[str, Any] | None = None,
    picks: Mapping[str, str] | None = None,
    choose: Mapping[str, Any] | None = None,
    agent: Agent | None = None,
    faults: Faults | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    redo: Collection[str] = (),
    assume_done: Mapping[str, Any] | None = None,
    approve: Callable[[Proposal], Decision] | None = None,
    watch: Callable[[StepReport], None] | None = None,
    settings: ExecuteSettings | None = None,
) -> ExecutionReport:
    """Run a workflow on real tools. It is checked against them before any is called.

    Args:
        workflow: A file, a mapping of the same form, or a `Workflow`.
        tools: A function, a `Plugin`, a module, a spec as for ``--tools``, a mapping from names to
            functions, or a list of these.
        given: The workflow's inputs, by name.
        arguments: Values for the steps' arguments, by ``ARGUMENT`` or ``STEP.ARGUMENT``.
        picks: The part of a result to pass as an argument, such as ``{"id": "base.*.id"}``.
        choose: For a result with several items, `first`, `each`, or the fields of the one to use.
        agent: An agent that chooses the calls, in place of the workflow's own rules.
        faults: Faults to inject.
        concurrency: The maximum number of concurrent calls.
        out: A folder for the journal of calls and the report. Without it, nothing is written.
        resume: Whether to resume from the journal in `out`.
        redo: On resuming, the steps to call again.
        assume_done: On resuming, the steps whose side effects did happen, each with its output,
            or with ``...`` if that is unknown.
        approve: Called before each call, with its `step`, `tool`, `arguments`, `side_effect` and
            `last_error`. It returns `run`, `skip` or `stop`. Calls are then made one at a time.
        watch: Called with a step's report whenever its status changes.
        settings: The command line's options, which the manifest keeps for a resume.

    Returns:
        The report. A step that fails is reported there, and raises nothing.

    Raises:
        WorkflowBenchError: The workflow is invalid, does not fit the tools, or cannot be resumed.
    """
    folder = None if out is None else Path(out)
    redo = [redo] if isinstance(redo, str) else redo
    _check_options(concurrency, folder, resume, bool(redo or assume_done))
    late_notes: list[str] = []
    unrecorded: list[Entry] = []
    with keeping_secrets(), _explaining_writes(folder, unrecorded), contextlib.ExitStack() as claim:
        supplied = Supplied(arguments or {}, picks or {}, choose or {})
        spec = load_workflow(workflow, given, supplied=supplied)
        signatures = signatures_of(spec) if folder else {}
        async with open_tools(tools, late_notes) as toolset:
            check_workflow(spec, toolset)
            used = {tool: None for step in spec.steps.values() for tool in step.tools}
            injector = Injector(faults or Faults({}), used)
            steering = None if agent is None else _steering(spec, agent)
            identity, manifest = uuid.uuid4().hex, None
            if folder:
                fresh = Manifest(kind="execution", config={}, details={"id": identity})
                if settings:
                    fresh.execution_details["settings"] = settings.stored()
                manifest = claim.enter_context(open_run(folder, fresh, resume=resume))
                identity = str(manifest.execution_details.get("id"))
            journal = CallJournal(folder)
            journal.unrecorded = unrecorded
            run = WorkflowRun(
                spec=spec,
                toolset=toolset,
                journal=journal,
                signatures=signatures,
                identity=identity,
                injector=injector,
                places=asyncio.Semaphore(1 if approve else concurrency),
                approve=approve,
            )
            notes = take_up(spec, journal, signatures, redo, assume_done or {}, run.usable_tools)
            run.notes += notes + _missing_validators(spec, toolset)
            if folder and manifest and resume and settings:  # not before the resume is accepted
                manifest.execution_details["settings"] = fresh.execution_details["settings"]
                write_manifest(folder, manifest)
            if watch:
                run.changed = lambda name: watch(step_report(run, name))
                for name in spec.steps:
                    run.changed(name)
            began = time.monotonic()
            try:
                await _drive(run, steering.steer(run) if steering else follow_rules(run))
            finally:
                journal.sync()
                state = steering.state() if steering else None
                report = run_report(run, time.monotonic() - began, state)
                if manifest:
                    manifest.status = _RUN_STATUS.get(report.status, "failed")
                _save(report, folder)
        if late_notes:
            report = replace(report, notes=(*report.notes, *late_notes))
            _save(report, folder)
    return report


async def check_only(
    workflow: WorkflowSource,
    tools: Any,
    given: Mapping[str, Any],
    agent: Agent | None = None,
    supplied: Supplied | None = None,
) -> WorkflowSpec:
    """Start the plugins and check the workflow against them, calling no tool."""
    with keeping_secrets():
        spec = load_workflow(workflow, given, supplied=supplied)
        async with open_tools(tools, []) as toolset:
            check_workflow(spec, toolset)
    if agent is not None:
        _steering(spec, agent)
    return spec


@contextlib.contextmanager
def _explaining_writes(folder: Path | None, unrecorded: list[Entry]) -> Iterator[None]:
    """Turn a failure to write in the run's folder, as on a full disk, into how to go on."""
    try:
        yield
    except OSError as error:
        if folder is None or Path(str(error.filename)).parent != folder:
            raise
        again = ["--resume"] * (folder / MANIFEST_FILE).exists() + ["--out", str(folder)]
        done = [e.step for e in unrecorded if e.side_effect and e.outcome == "delivered"]
        again += [word for step in done for word in ("--assume-done", step)]
        lost = f"The side effect of {', '.join(done)} happened, but is not in the journal. "
        raise WorkflowBenchError(
            f"cannot write {error.filename}: {error.strerror}. {lost * bool(done)}"
            f"Once it can be written, run the same command with {command_line(*again)}"
        ) from error


def _check_options(concurrency: int, folder: Path | None, resume: bool, decides: bool) -> None:
    if not isinstance(concurrency, int) or concurrency < 1:
        raise WorkflowBenchError(f"concurrency must be 1 or more, got {concurrency!r}")
    if decides and not resume:
        raise WorkflowBenchError("--redo and --assume-done go with --resume")
    if resume and folder is None:
        raise WorkflowBenchError("--resume needs the earlier run's folder as --out")
    # Starting afresh on a mistyped folder would repeat every side effect.
    if resume and folder and not (folder / MANIFEST_FILE).exists():
        raise WorkflowBenchError(f"{folder} holds no run to resume; to start one, drop --resume")


def _steering(spec: WorkflowSpec, agent: Agent) -> "Steering":
    from workflowbench.executor.runtime.steering import Steering  # only an agent needs Numba

    return Steering(spec, agent)


def _missing_validators(spec: WorkflowSpec, toolset: Toolset) -> list[str]:
    return [
        f"{name} is to be validated, but {tool} has no validator; only a null output is refused"
        for name, step in spec.steps.items()
        for tool in step.tools
        if step.validator and not has_validator(step, toolset.tools[tool])
    ]


async def _drive(run: WorkflowRun, driver: Coroutine[Any, Any, None]) -> None:
    """However it ends, side effects in flight are seen through, unless cancelled a second time."""
    try:
        await driver
    except StoppedByUser:
        pass
    except asyncio.CancelledError:
        run.stopping = True
        raise
    finally:
        await asyncio.gather(*run.effects_in_flight, return_exceptions=True)


def _save(report: ExecutionReport, folder: Path | None) -> None:
    if folder:
        write_atomically(folder / REPORT_FILE, json.dumps(report.to_json(), indent=2) + "\n")


async def follow_rules(run: WorkflowRun) -> None:
    """Run each step as soon as it can run. One that fails holds back only those that need it."""
    over = {name: asyncio.Event() for name in run.spec.steps}

    async def in_turn(name: str) -> None:
        for need in run.spec.needs[name]:
            await over[need].wait()
        if run.is_ready(name) and run.admit(name):
            await _persist(run, name)
        over[name].set()

    await together(map(in_turn, run.spec.steps))


async def _persist(run: WorkflowRun, name: str) -> None:
    efforts = run.efforts[name]
    while not run.journal[name].settled and (usable := run.usable_tools(name)):
        # In the order written, except that an outage sends a tool behind the others.
        tool = min(usable, key=efforts.outages.__getitem__)
        if tool in efforts.expired:
            await run.renew(name, tool)
        else:
            await run.attempt(name, tool)


def step_report(run: WorkflowRun, name: str, is_over: bool = False) -> StepReport:
    history, efforts = run.journal[name], run.efforts[name]
    tool = history.calls[-1].tool if history.calls else run.spec.steps[name].tool
    if history.settled and history.tool:
        tool = history.tool
    status, detail = _status_of(run, name, is_over)
    is_effect = tool in run.toolset.tools and run.is_effect(name, tool)
    return StepReport(
        name=name,
        tool=tool,
        status=status,
        side_effect=history.is_irreversible or is_effect,
        calls=tuple(history.calls),
        detail=detail,
        resumed=bool(history.settled) and not efforts.started,
    )


def _status_of(run: WorkflowRun, name: str, is_over: bool) -> tuple[StepStatus, str]:
    history, efforts = run.journal[name], run.efforts[name]
    if efforts.running:
        return "running", ""
    if history.settled:
        return history.settled, history.detail
    can_go_on = bool(run.usable_tools(name))
    if efforts.error and can_go_on and not is_over:
        return "retrying", efforts.error
    if history.doubt and (is_over or not can_go_on):
        return "in_doubt", _explain_doubt(run, name, history.doubt)
    if efforts.error:
        return "not_run" if can_go_on else "failed", efforts.error
    if efforts.started and history.calls and history.calls[-1].outcome == INTERRUPTED:
        return "not_run", "its call was cancelled"
    unmet = [need for need in run.spec.needs[name] if not run.journal[need].settled]
    return "not_run", f"needs {', '.join(unmet)}" if unmet else ""


def _explain_doubt(run: WorkflowRun, name: str, tool: str) -> str:
    last = run.journal[name].calls[-1]
    cause = run.efforts[name].error or f"{tool}: {last.outcome}: {last.error}"
    if last.outcome == INTERRUPTED:
        cause = f"{tool} was in flight when its run ended"
    real = run.toolset.tools.get(tool)
    if real and real.side_effect is None and run.spec.steps[name].side_effect is None:
        return f"{cause}; it is not declared free of side effects, so it was not called again"
    return f"{cause}; its side effect may or may not have happened"


def run_report(run: WorkflowRun, seconds: float, state: "TaskState | None") -> ExecutionReport:
    steps = {name: step_report(run, name, is_over=True) for name in run.spec.steps}
    found = {step.status for step in steps.values()}
    status: ExecutionStatus = "stopped" if run.stopping else "failed"
    if found <= {"done", "skipped"}:
        status = "succeeded"
    elif "in_doubt" in found:
        status = "in_doubt"
    made = [goal for goal in run.spec.goals if goal not in steps or run.journal[goal].has_value]
    lost = [
        f"{goal} is done, but no output of it was saved"
        for goal in run.spec.goals
        if goal not in made and steps[goal].status == "done"
    ]
    return ExecutionReport(
        workflow=run.spec.name,
        status=status,
        seconds=round(seconds, 4),
        outputs={goal: run.inputs.value(goal) for goal in made},
        steps=steps,
        notes=(*run.notes, *lost),
        state=state,
    )
