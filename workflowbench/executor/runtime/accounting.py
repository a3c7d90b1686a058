"""Putting a run's state into its report."""

from typing import TYPE_CHECKING

from workflowbench.executor.report import ExecutionReport, RunStatus, StepReport, StepStatus
from workflowbench.executor.runtime.journal import INTERRUPTED
from workflowbench.executor.runtime.run import WorkflowRun

if TYPE_CHECKING:
    from workflowbench.simulator.state import TaskState


def step_report(run: WorkflowRun, name: str, is_over: bool = False) -> StepReport:
    history, efforts = run.journal[name], run.efforts[name]
    tool = history.calls[-1].tool if history.calls else run.spec.steps[name].tool
    if history.settled and history.tool:
        tool = history.tool
    status, detail = _status_of(run, name, is_over)
    return StepReport(
        name=name,
        tool=tool,
        status=status,
        side_effect=history.is_irreversible
        or (tool in run.toolset.tools and run.is_effect(name, tool)),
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
    status: RunStatus = "stopped" if run.stopping else "failed"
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
        outputs={goal: run.value(goal) for goal in made},
        steps=steps,
        notes=(*run.notes, *lost),
        state=state,
    )
