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
    """The world itself is broken: a tool hung or died, or a reference plan failed.

    An episode that meets this error is unscored.
    """


@dataclass(frozen=True)
class LiveTool:
    """The declaration of a tool in a live world. It also determines which faults can be injected.

    Attributes:
        name: The name that agents call it by.
        description: The description that agents read.
        parameters: The JSON schema of its arguments.
        side_effect: Whether it may change the state. Set it to False for a read.
        idempotent: Whether a second call with the same arguments changes nothing more.
        shown_by: The name of a read that shows this write's effect. The read is called with the
            write's arguments that it accepts.
        alternative: The name of a tool that does the same thing with the same arguments.
        signs_in: Whether it renews an expired session. Such a tool takes no arguments.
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
        """Return the subset of `arguments` that this tool accepts."""
        return {name: value for name, value in arguments.items() if name in self.properties}


@dataclass(frozen=True)
class LiveTask:
    """A task in a live world: a request and how to grade it. Agents never see this object.

    Attributes:
        id: A name that is unique in the world.
        requests: The user's request for each turn. Most tasks have one.
        reference: The reference plan. Run without faults, it leaves the expected state.
        answer: Where the plan's results hold the requested value, such as ``ticket.title``.
        check: A function `check(rows, answer)` that grades instead of the reference plan. It gets
            each table's rows as dictionaries, and returns True or False.
        detour: Steps towards a related but wrong goal, for the `semantic_drift` flaw. They may read
            the reference plan's results. By default, another task's last write is used.
        task_type: A label for reports.
        domain: A label for reports.
        unseen: Whether its `domain` is absent from the training split.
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
    """One episode's copy of a world's state, as returned by `World.open`.

    Several instances may be open at once, so they must share no mutable state.
    """

    @abstractmethod
    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Call a tool.

        Args:
            name: The tool's name.
            arguments: Its arguments, by name.

        Returns:
            The result as JSON data. Return a fresh copy, because fault injection modifies it.

        Raises:
            ToolError: The tool rejected the call, or failed as the real service would.
            WorldError: The tool hung or died.
        """

    @abstractmethod
    def snapshot(self) -> State:
        """Return the graded state as a `StateTable` by name. Later calls must not change it."""

    def close(self) -> None:  # noqa: B027
        """Release the instance's resources. It may be called more than once."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class World(ABC):
    """The base class of live worlds: tools, the state that they act on, and tasks.

    Implement `task_count`, `task_at`, `tools` and `open`. The attributes are optional.

    Attributes:
        name: The world's name in messages.
        introduction: Text that starts every prompt.
        ignore: Tables, columns and arguments that are not graded, such as timestamps and free
            text, each as ``name`` or ``table.column``.
        ignore_patterns: Regular expressions for text in results that varies between runs, such as
            hashes. A fault is not injected if only such text would reveal it.
        strict: Whether to convert the tools' schemas for strict function calling.
        blocks: Whether calls wait on other processes. Text agents' episodes then run in threads,
            so `open` must be thread-safe.
        shares_tools: Whether all tasks have the same tools, so that `check_world` need try a
            failing start-up only once.
        notes: Messages for the user, such as which tasks were left out.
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
        """Return the number of tasks in `split`, which is "train", "validation" or "test"."""

    @abstractmethod
    def task_at(self, split: str, index: int) -> LiveTask:
        """Return the task at `index` in `split`. It must be the same in every process."""

    @abstractmethod
    def tools(self, task: LiveTask) -> Mapping[str, LiveTool]:
        """Return the tools that are available in `task`, by name."""

    @abstractmethod
    def open(self, task: LiveTask) -> Instance:
        """Return fresh state for one episode of `task`."""

    def fingerprint(self) -> str:
        """Return a version string that changes whenever the tools or the starting state do.

        It is part of the suite's hash. If it is empty, as by default, flawed plans are not cached.
        """
        return ""

    def find_task(self, task_id: str) -> LiveTask:
        """Return the task with the id `task_id`, from any split."""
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
