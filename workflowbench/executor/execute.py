"""`execute_workflow`: from a workflow and tools to a report."""

import asyncio
import contextlib
import json
import os
import shlex
import time
import uuid
from collections.abc import Callable, Collection, Coroutine, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.definition.checking import check_workflow
from workflowbench.executor.definition.spec import WorkflowSource, WorkflowSpec, load_workflow
from workflowbench.executor.redacting import keeping_secrets
from workflowbench.executor.report import REPORT_FILE, ExecutionReport, StepReport
from workflowbench.executor.runtime.accounting import run_report, step_report
from workflowbench.executor.runtime.faults import Faults, Injector
from workflowbench.executor.runtime.journal import CallJournal, Entry
from workflowbench.executor.runtime.resuming import signatures_of, take_up
from workflowbench.executor.runtime.rules import follow_rules
from workflowbench.executor.runtime.run import Decision, Proposal, StoppedByUser, WorkflowRun
from workflowbench.executor.runtime.validating import has_validator
from workflowbench.executor.settings import DEFAULT_CONCURRENCY, ExecuteSettings
from workflowbench.executor.toolset.loading import Toolset, open_tools
from workflowbench.runs.details import ExecutionDetails
from workflowbench.runs.folder import open_run
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, RunStatus, write_manifest
from workflowbench.simulator.agent import Agent
from workflowbench.storage import write_atomically

if TYPE_CHECKING:
    from workflowbench.executor.runtime.steering import Steering

_RUN_STATUS: dict[str, RunStatus] = {"succeeded": "finished", "stopped": "stopped"}


async def execute_workflow(
    workflow: WorkflowSource,
    tools: Any,
    *,
    given: Mapping[str, Any] | None = None,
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
    """Run a workflow on real tools. If they do not fit it, raise before anything is called.

    Args:
        workflow: A file, a mapping of the same form, or a `Workflow`.
        tools: A function, a `Plugin`, a module, a spec as for ``--tools``, a mapping from names to
            functions, or a list of these.
        given: The values of the workflow's given artifacts.
        agent: An agent that chooses the calls, in place of the workflow's own rules.
        faults: Faults to inject.
        concurrency: The most calls at a time.
        out: A folder for the journal of calls and the report.
        resume: Go on from the journal in `out`.
        redo: On resuming, the steps to call again.
        assume_done: On resuming, the steps that did happen, each with its output or ``...``.
        approve: Asked before each call, one at a time. It returns `run`, `skip` or `stop`.
        watch: Called with every change to a step.
        settings: The command line's options, which the manifest keeps for a resume.

    Returns:
        The report. A step that fails is reported there, and raises nothing.
    """
    folder = None if out is None else Path(out)
    redo = [redo] if isinstance(redo, str) else redo
    _check_options(concurrency, folder, resume, bool(redo or assume_done))
    late_notes: list[str] = []
    unrecorded: list[Entry] = []
    with keeping_secrets(), _explaining_writes(folder, unrecorded), contextlib.ExitStack() as claim:
        spec = load_workflow(workflow, given)
        signatures = signatures_of(spec) if folder else {}
        async with open_tools(tools, late_notes) as toolset:
            check_workflow(spec, toolset)
            used = {tool: None for step in spec.steps.values() for tool in step.tools}
            injector = Injector(faults or Faults({}), used)
            steering = None if agent is None else _steering(spec, agent)
            identity, manifest = uuid.uuid4().hex, None
            if folder:
                fresh = Manifest(kind="execution", config={}, details={"id": identity})
                kept: ExecutionDetails = {"settings": settings.stored()} if settings else {}
                fresh.execution_details.update(kept)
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
                manifest.execution_details.update(kept)
                write_manifest(folder, manifest)
            if watch:
                _report_changes(run, watch)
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
    workflow: WorkflowSource, tools: Any, given: Mapping[str, Any], agent: Agent | None = None
) -> WorkflowSpec:
    """Start the plugins and check the workflow against them, calling no tool."""
    with keeping_secrets():
        spec = load_workflow(workflow, given)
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
            f"Once it can be written, run the same command with {shlex.join(again)}"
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


def _report_changes(run: WorkflowRun, watch: Callable[[StepReport], None]) -> None:
    run.changed = lambda name: watch(step_report(run, name))
    for name in run.spec.steps:
        run.changed(name)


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
