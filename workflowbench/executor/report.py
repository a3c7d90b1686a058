"""The execution report: what became of each step, and of the run."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from workflowbench.executor.definition.values import is_json
from workflowbench.executor.redacting import redact_value

if TYPE_CHECKING:
    from workflowbench.simulator.state import TaskState

REPORT_FILE = "report.json"
FORMAT_VERSION = 1

StepStatus = Literal["not_run", "running", "retrying", "done", "skipped", "failed", "in_doubt"]
ExecutionStatus = Literal["succeeded", "failed", "in_doubt", "stopped"]


@dataclass(frozen=True)
class CallReport:
    """One call. `outcome` is an `Outcome` in lower case, or `interrupted` if it never ended."""

    tool: str
    outcome: str
    error: str = ""
    seconds: float = 0


@dataclass(frozen=True)
class StepReport:
    """One step. `resumed` means that an earlier run finished it, and this one did not call it."""

    name: str
    tool: str
    status: StepStatus
    side_effect: bool
    calls: tuple[CallReport, ...]
    detail: str
    resumed: bool


@dataclass(frozen=True)
class ExecutionReport:
    """The result of `execute_workflow`.

    Attributes:
        workflow: The workflow's name.
        status: `succeeded`, `failed`, `in_doubt` or `stopped`.
        seconds: How long it took.
        outputs: The value of each of the workflow's goals that was reached, by name.
        steps: Each step's status and calls, by name.
        notes: Warnings, and what a resume decided.
        state: The agent's last `TaskState`, if an agent chose the calls.
    """

    workflow: str
    status: ExecutionStatus
    seconds: float
    outputs: Mapping[str, Any]
    steps: Mapping[str, StepReport]
    notes: tuple[str, ...]
    state: "TaskState | None" = field(default=None, repr=False)
    _redacted: Mapping[str, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        # Made now, while the run's secrets are known.
        shown = {name: each if is_json(each) else repr(each) for name, each in self.outputs.items()}
        object.__setattr__(self, "_redacted", redact_value(shown))

    @property
    def success(self) -> bool:
        """Whether every step is done or skipped."""
        return self.status == "succeeded"

    def to_json(self) -> dict[str, Any]:
        """Return the content of report.json. An output that is not JSON appears as its `repr`."""
        return {
            "format_version": FORMAT_VERSION,
            "workflow": self.workflow,
            "status": self.status,
            "seconds": self.seconds,
            "outputs": dict(self._redacted),
            "steps": [asdict(step) for step in self.steps.values()],
            "notes": list(self.notes),
            "trace": [str(event) for event in self.state.trace] if self.state else [],
        }
