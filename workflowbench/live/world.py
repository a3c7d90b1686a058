"""What a world is: tools that really run, state that starts afresh, and tasks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.live.grading import State
from workflowbench.live.plan import LiveStep

MAX_TOOLS = 120  # with the actions, within the 128 functions that providers take
MAX_STEPS = 200

Check = Callable[[dict[str, list[dict[str, Any]]], str | None], bool]


class WorldError(WorkflowBenchError):
    """The world is at fault: a tool hung or died, or a reference failed. It is never scored."""


@dataclass(frozen=True)
class LiveTool:
    """What an agent is told of a tool.

    Attributes:
        parameters: The JSON schema of its arguments.
        side_effect: It may change the state. So it is taken, unless it says otherwise.
        idempotent: A second call with the same arguments changes nothing more.
        shown_by: A read whose result shows what this write did, when it is called with those of
            the write's arguments that it takes.
        alternative: A tool that does the same with the same arguments.
        signs_in: It takes no arguments, and renews an expired session.
    """

    name: str
    description: str
    parameters: Mapping[str, Any]
    side_effect: bool = True
    idempotent: bool = False
    shown_by: str | None = None
    alternative: str | None = None
    signs_in: bool = False

    @property
    def properties(self) -> Mapping[str, Any]:
        """The schema of each argument, by name."""
        return self.parameters.get("properties") or {}

    @property
    def required(self) -> Collection[str]:
        """The names of the arguments that a call must have."""
        return self.parameters.get("required") or ()

    def own_arguments(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `arguments` that this tool takes."""
        return {name: value for name, value in arguments.items() if name in self.properties}


@dataclass(frozen=True)
class LiveTask:
    """A request, with the truth about it. An agent sees the requests and a plan, never this.

    Attributes:
        requests: What is asked, in turns. Most tasks have one.
        reference: The plan that, run with no faults, leaves the right state.
        answer: If the request asks for a value, a reference to it in the plan's results.
        check: Grades in place of the reference, given the rows of each table and the answer.
        detour: Steps to a neighbouring goal, for `semantic_drift`. They may read the reference's
            results. Without them, another task's last write serves.
        unseen: No training task is of its `domain`.
    """

    id: str
    requests: tuple[str, ...]
    reference: tuple[LiveStep, ...] = ()
    answer: str | None = None
    check: Check | None = None
    detour: tuple[LiveStep, ...] = ()
    task_type: str = "custom"
    domain: str = "custom"
    unseen: bool = False


class Instance(ABC):
    """One episode's own copy of a world. Several may be open at once, and share nothing."""

    @abstractmethod
    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Call a tool and return its result as JSON values, which the instance does not keep.

        Raises:
            ToolError: The tool refused the call, or failed as the real service would.
            WorldError: The tool hung or died.
        """

    @abstractmethod
    def snapshot(self) -> State:
        """The state that is graded, as tables by name. Later calls must not change it."""

    def close(self) -> None:  # noqa: B027
        """Release all that the instance holds. It may be called twice."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class World(ABC):
    """Tools, the state that they act on, and tasks.

    Attributes:
        name: What reports call it.
        introduction: What every agent is told of the world, before the request.
        ignore: Tables, columns and arguments whose values are not graded, such as times and free
            text, each as ``name`` or ``table.column``.
        ignore_patterns: Regular expressions for the parts of a result's text that vary from run to
            run, such as hashes. A fault does not strike where only they would show it.
        strict: Agents are shown the schemas in the form that strict function calling asks for.
            Otherwise they see them unchanged.
        blocks: Its calls wait on other processes. Text agents' episodes then run in threads, so
            `open` must be safe to call from several at once.
        shares_tools: Every task has the same tools, so if they cannot start for one, they cannot
            for any.
        notes: What a user should know, such as tasks that were left out.
    """

    name: str = "world"
    introduction: str = ""
    ignore: frozenset[str] = frozenset()
    ignore_patterns: tuple[str, ...] = ()
    strict: bool = False
    blocks: bool = False
    shares_tools: bool = False
    notes: tuple[str, ...] = ()

    @abstractmethod
    def task_count(self, split: str) -> int:
        """How many tasks the split (train, validation or test) has."""

    @abstractmethod
    def task_at(self, split: str, index: int) -> LiveTask:
        """The task at `index` of the split. It is the same in every process."""

    @abstractmethod
    def tools(self, task: LiveTask) -> Mapping[str, LiveTool]:
        """The task's tools by name."""

    @abstractmethod
    def open(self, task: LiveTask) -> Instance:
        """Fresh state for an episode of the task."""

    def fingerprint(self) -> str:
        """What changes whenever the tools' behaviour or the starting state does, if known."""
        return ""

    def find_task(self, task_id: str) -> LiveTask:
        """The task with this id, from any split."""
        tasks = (
            self.task_at(split, index)
            for split in ("test", "validation", "train")
            for index in range(self.task_count(split))
        )
        seen = []
        for task in tasks:
            if task.id == task_id:
                return task
            seen.append(task.id)
        raise unknown_name("task", task_id, dict.fromkeys(seen))
