"""`TaskState`: the agent state, for people and prompts to read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from workflowbench.simulator.kernel.codes import LAST_ERROR, ActionType, Outcome, action_parts
from workflowbench.simulator.kernel.layout import NONE, RIGHT, WRONG, AgentState
from workflowbench.simulator.tasks.packed_tasks import kinds_of
from workflowbench.workflows.plan import Workflow
from workflowbench.workflows.task import Task

Verdict = Literal["right", "wrong", "unvalidated"]
ToolStatus = Literal["unused", "succeeded", "failed", "refused", "throttled", "expired", "down"]
Phase = Literal["start", "execution", "recovery", "ready", "ended"]

_VERDICTS: dict[int, Verdict] = {RIGHT: "right", WRONG: "wrong"}


@dataclass(frozen=True)
class ToolState:
    """A tool as the agent knows it. `needs` are those learnt so far."""

    name: str
    description: str
    gives: str
    side_effect: bool
    reliability: float
    status: ToolStatus
    needs: tuple[str, ...]
    needs_known: bool  # whether those are all of them
    checked: bool


@dataclass(frozen=True)
class Artifact:
    made_by: str | None  # None if the task gave it
    verdict: Verdict


@dataclass(frozen=True)
class Event:
    """One outcome. A parallel step or a branch has one for each call."""

    step: int
    action: ActionType
    tool: str | None
    outcome: Outcome
    missing: str | None = None  # the input that a call lacked

    def __str__(self) -> str:
        action = " ".join(filter(None, [self.action.name.lower(), self.tool]))
        cause = f" <{self.missing}>" if self.missing else ""
        return f"{self.step}. {action}: {self.outcome.name.lower()}{cause}"


@dataclass(frozen=True)
class TaskState:
    """Everything that the agent has been told in an episode, in readable form.

    `env.unwrapped.task_state` returns one, and `str` formats it. It holds no hidden state.

    Attributes:
        task_id: The task's id.
        request: The task in words.
        goals: The artifacts that the agent must hold when it finishes.
        toolbox: What is known of each tool, in the order of the slots.
        plan: The plan that the agent was given, which may be flawed or empty.
        pending: The indexes of the plan's steps that are still to be done.
        budget: The number of steps allowed.
        step: The number of steps taken.
        phase: "start", "execution", "recovery" (after an error or a failed validation), "ready"
            (every goal is held) or "ended".
        context: The artifacts held, by name. Each has the tool that it was `made_by`, and a
            `verdict` of "right", "wrong" or "unvalidated".
        trace: Every event so far. Each has a `step`, an `action`, a `tool` and an `outcome`.
    """

    task_id: str
    request: str
    goals: tuple[str, ...]
    toolbox: tuple[ToolState, ...]
    plan: Workflow
    pending: tuple[int, ...]
    budget: int
    step: int
    phase: Phase
    context: Mapping[str, Artifact]
    trace: tuple[Event, ...]

    @property
    def errors(self) -> tuple[Event, ...]:
        """The events of the trace that were errors."""
        return tuple(event for event in self.trace if event.outcome <= LAST_ERROR)

    @property
    def dependencies(self) -> dict[str, tuple[str, ...]]:
        """The artifacts that each tool is known to need, for the tools with anything known."""
        return {tool.name: tool.needs for tool in self.toolbox if tool.needs or tool.needs_known}

    def __str__(self) -> str:
        plan = [
            f"  [{' ' if index in self.pending else 'x'}] {index + 1}. {step}"
            for index, step in enumerate(self.plan.steps)
        ]
        held = [f"<{name}> {artifact.verdict}" for name, artifact in self.context.items()]
        return "\n".join(
            [
                f"{self.task_id}: step {self.step} of {self.budget}, {self.phase}",
                f"Request: {self.request}",
                f"Goals: {', '.join(f'<{goal}>' for goal in self.goals)}",
                "Plan:" if plan else "Plan: none",
                *plan,
                f"Holding: {', '.join(held) or 'nothing'}",
                *(["Trace:"] if self.trace else []),
                *(f"  {event}" for event in self.trace),
            ]
        )


def read_events(task: Task, width: int, step: int, action: int, table: bytes) -> list[Event]:
    """One step's events, from the bytes of the agent state's `events` after it."""
    rows = np.frombuffer(table, np.int16).reshape(-1, 3).tolist()
    action_type, _ = action_parts(action, width)
    events = []
    for slot, outcome, place in rows[1 : rows[0][0] + 1]:
        tool = task.toolbox[slot] if 0 <= slot < len(task.toolbox) else None
        missing = tool.needs[place] if tool and place != NONE else None
        name = tool.name if tool else None
        events.append(Event(step, action_type, name, Outcome(outcome), missing))
    return events


def read_state(
    task: Task, plan: Workflow, agent_state: AgentState, trace: Sequence[Event]
) -> TaskState:
    """Put the agent state into words. `task` gives only names and what the agent was told."""
    context = dict.fromkeys(task.given, Artifact(None, "right"))
    for name, kind in kinds_of(task).items():
        if agent_state["held"][kind] and name not in context:
            verdict = _VERDICTS.get(int(agent_state["verdict"][kind]), "unvalidated")
            context[name] = Artifact(task.toolbox[agent_state["maker"][kind]].name, verdict)
    delivered = {event.tool for event in trace if event.outcome == Outcome.DELIVERED}
    toolbox = tuple(
        ToolState(
            name=tool.name,
            description=tool.description,
            gives=tool.gives,
            side_effect=tool.side_effect,
            reliability=tool.reliability,
            status=_trouble(agent_state, slot)
            or ("succeeded" if tool.name in delivered else "unused"),
            needs=tuple(
                n for at, n in enumerate(tool.needs) if agent_state["needs"][slot, at] != NONE
            ),
            needs_known=bool(agent_state["needs_complete"][slot]),
            checked=bool(agent_state["checked"][slot]),
        )
        for slot, tool in enumerate(task.toolbox)
    )
    return TaskState(
        task_id=task.id,
        request=task.request,
        goals=task.goals,
        toolbox=toolbox,
        plan=plan,
        pending=tuple(at for at in range(len(plan.steps)) if int(agent_state["pending"]) >> at & 1),
        budget=int(agent_state["budget"]),
        step=int(agent_state["steps"]),
        phase=_phase(agent_state, trace, all(goal in context for goal in task.goals)),
        context=context,
        trace=tuple(trace),
    )


def _trouble(agent_state: AgentState, slot: int) -> ToolStatus | None:
    if agent_state["down"][slot]:
        return "down"
    if agent_state["expired_at"][slot]:
        return "expired"
    if agent_state["throttled_until"][slot] > agent_state["steps"]:
        return "throttled"
    if agent_state["refused"][slot]:
        return "refused"
    return "failed" if agent_state["failed_at"][slot] else None


def _phase(agent_state: AgentState, trace: Sequence[Event], has_goals: bool) -> Phase:
    if not trace:
        return "start"
    last = trace[-1]
    finished = last.action == ActionType.FINISH and last.outcome == Outcome.DONE
    if (
        finished
        or last.outcome == Outcome.REPEATED_EFFECT
        or agent_state["steps"] >= agent_state["budget"]
    ):
        return "ended"
    if last.outcome <= LAST_ERROR or last.outcome == Outcome.INVALID:
        return "recovery"
    return "ready" if has_goals else "execution"
