"""A task's reference run: the right end state, and the grading of any other against it."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from workflowbench.errors import unknown_name
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.faults import FaultInjector
from workflowbench.live.grading import (
    State,
    StateChange,
    StateGrade,
    changes_between,
    is_right_answer,
)
from workflowbench.live.plan import LiveStep, PlanRun
from workflowbench.live.scripts import LiveFollower
from workflowbench.live.world import MAX_STEPS, MAX_TOOLS, Instance, LiveTask, World, WorldError

_BUDGET_PER_CALL, _SPARE_CALLS = 8, 30
_CALLS_WITHOUT_A_PLAN = 10


class Reference:
    """A task with what running its reference plan shows. Making one runs the plan.

    Attributes:
        calls: The name and the arguments of each call that the plan made.
        changes: What it changed.
        answer: The value that the request asks for, if the task has an `answer`.
        calls_by_step: How many calls each step made.

    Raises:
        WorldError: The plan fails, or doing nothing would succeed.
    """

    def __init__(self, world: World, task: LiveTask) -> None:
        self.world, self.task, self.tools = world, task, world.tools(task)
        self.request = "\n".join(task.requests)
        self.calls: list[tuple[str, dict[str, Any]]] = []
        self.calls_by_step: Counter[str] = Counter()
        self._check_limits()
        # An agent that stops halfway leaves these, and has done no harm.
        self._on_the_way: Counter[StateChange] = Counter()
        run = PlanRun()
        with world.open(task) as instance:
            start = instance.snapshot()

            def perform(step: LiveStep, arguments: dict[str, Any]) -> Any:
                if step.tool not in self.tools:
                    raise ToolError(
                        "bad_arguments", str(unknown_name("tool", step.tool, self.tools))
                    )
                self.calls.append((step.tool, arguments))
                self.calls_by_step[step.gives] += 1
                result = instance.call(step.tool, arguments)
                if self.tools[step.tool].side_effect:
                    self._on_the_way |= self.changes_since(start, instance)
                return result

            run.run(task.reference, perform)
            self.changes = self.changes_since(start, instance)
            self.answer = run.value(task.answer) if task.answer else None
            if run.problems:
                raise self._fault(f"its reference plan fails at {run.problems[0]}")
            if task.answer and self.answer is None:
                why = run.why_absent(task.answer)
                raise self._fault(f"its reference plan's results have no {task.answer}: {why}")
            if task.reference and not self.grade(start, instance, self.answer).right:
                raise self._fault("its reference plan does not pass its check")
        if not (task.check or self.changes or task.answer):
            raise self._fault(
                "its reference plan changes nothing that is graded and it asks for no answer, "
                "so doing nothing would succeed"
            )

    def _check_limits(self) -> None:
        if len(self.tools) > MAX_TOOLS or len(self.task.reference) > MAX_STEPS:
            raise self._fault(
                f"it has {len(self.tools)} tools and {len(self.task.reference)} steps, and the "
                f"limits are {MAX_TOOLS} and {MAX_STEPS}"
            )

    def _fault(self, what: str) -> WorldError:
        return WorldError(f"{self.world.name}, task {self.task.id}: {what}")

    @cached_property
    def budget(self) -> int:
        """The most calls of an episode. It is rounded, so that it does not tell the plan's size."""
        calls = len(self.calls) if self.task.reference else _CALLS_WITHOUT_A_PLAN
        return -(-(_BUDGET_PER_CALL * calls + _SPARE_CALLS) // 50) * 50

    @cached_property
    def identity(self) -> str:
        """A hash of the task as an agent meets it, and of the state that is asked of it."""
        task, changes = self.task, sorted(self.changes.elements())
        told = [task.id, task.requests, task.answer, list(map(str, task.reference + task.detour))]
        tools = [vars(tool) for tool in self.tools.values()]
        return hashlib.sha256(json.dumps([told, tools, changes], default=repr).encode()).hexdigest()

    def changes_since(self, start: State, instance: Instance) -> Counter[StateChange]:
        """What has been done to the instance since the snapshot `start`."""
        return changes_between(start, instance.snapshot(), self.world.ignore, self.request)

    def grade(self, start: State, instance: Instance, answer: object) -> StateGrade:
        """Grade the instance's present state, and the agent's answer."""
        if self.task.check is not None:
            return self._checked(instance.snapshot(), answer)
        made = self.changes_since(start, instance)
        missing, extra = self.changes - made, made - self.changes
        differences = [f"missing: {change}" for change in missing.elements()]
        differences += [f"unwanted: {change}" for change in extra.elements()]
        asked = self.task.answer is not None
        is_wrong = asked and not is_right_answer(answer, self.answer, self.request)
        if is_wrong:
            differences.append(
                f"answer: {answer!r:.200}, and the right one is {self.answer!r:.200}"
            )
        return StateGrade(
            right=not differences,
            progress=1 - (missing.total() + is_wrong) / max(self.changes.total() + asked, 1),
            harm=(made - (self.changes | self._on_the_way)).total(),
            differences=tuple(differences),
        )

    def _checked(self, state: State, answer: object) -> StateGrade:
        assert self.task.check is not None
        rows = {name: table.records() for name, table in state.items()}
        try:
            right = self.task.check(rows, None if answer is None else str(answer))
        except Exception as error:
            raise self._fault(f"its check raised {type(error).__name__}: {error}") from error
        if not isinstance(right, bool):
            raise self._fault(f"its check returned {right!r:.60}, not True or False")
        return StateGrade(right, float(right), None, () if right else ("the task's check fails",))

    def injector(self, instance: Instance, rates: Mapping[str, float], seed: str) -> FaultInjector:
        """Put an instance of this task behind faults."""
        return FaultInjector(
            instance,
            lambda: self.world.open(self.task),
            self.tools,
            rates,
            f"{seed} {self.task.id}",
            self.world.ignore,
            self.world.ignore_patterns,
        )

    def rehearse(
        self, steps: Sequence[LiveStep], rates: Mapping[str, float] | None = None, seed: str = ""
    ) -> tuple[StateGrade, int, list[str]]:
        """Run a plan as written: with no faults and no checks, or by the follower under `rates`.

        Returns:
            Its grade, the number of calls that it made, and the faults that struck.
        """
        with self.world.open(self.task) as instance:
            start = instance.snapshot()
            service = _Rehearsal(self, self.injector(instance, rates or {}, seed))
            follower = LiveFollower(service)
            if rates is None:
                follower.run.run(steps, lambda step, arguments: service.call(step.tool, arguments))
            else:
                follower.play(steps)
            service.wait(0)
            answer = follower.run.value(self.task.answer) if self.task.answer else None
            return self.grade(start, instance, answer), service.calls, service.injector.struck


class _Rehearsal:
    def __init__(self, reference: Reference, injector: FaultInjector) -> None:
        self.tools, self.injector, self.calls = reference.tools, injector, 0
        self.wait = injector.wait

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        if name not in self.tools:
            raise ToolError("bad_arguments", f"there is no tool {name}")
        self.calls += 1
        return self.injector.call(name, arguments)
