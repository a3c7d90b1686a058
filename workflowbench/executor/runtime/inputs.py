"""What a step is called with, as read from the given values and the results so far."""

from dataclasses import dataclass
from typing import Any

from workflowbench.executor.definition.loops import NO_RESULT, Skipped, follow
from workflowbench.executor.definition.spec import WorkflowSpec
from workflowbench.executor.definition.values import Absent, split_reference
from workflowbench.executor.runtime.journal import CallJournal
from workflowbench.executor.runtime.picking import Picker


@dataclass(frozen=True)
class StepInputs:
    """It raises `Absent` for a value that is not there, and `Skipped` for one that was not made."""

    spec: WorkflowSpec
    journal: CallJournal

    def value(self, reference: str, position: int | None = None) -> Any:
        """Return an artifact or a part of one. In a loop, `*` stands for `position`."""
        artifact, path = split_reference(reference, self.spec.artifacts)
        if artifact in self.spec.given:
            return follow(self.spec.given[artifact], path, artifact, position)
        history = self.journal[artifact]
        if history.settled == "skipped" and not history.has_value:
            raise Skipped
        if not history.has_value:
            raise Absent(
                f"no output of {artifact} was saved; resume with --assume-done {artifact}=VALUE"
            )
        value = list(history.value) if history.left_out else history.value
        for place in history.left_out:
            value[place] = NO_RESULT
        return follow(value, path, artifact, position)

    def arguments(
        self, name: str, position: int | None = None, picker: Picker | None = None
    ) -> dict[str, Any]:
        """Return the arguments of a step's call; in a loop, for the item at `position`."""
        step = self.spec.steps[name]
        inputs = {parameter: self.value(each, position) for parameter, each in step.inputs.items()}
        picked = (picker or Picker(self.spec, self.value)).arguments(step, position)
        return step.arguments | inputs | picked

    def items(self, name: str) -> list[dict[str, Any] | None]:
        """The arguments for each item of a loop, or None for an item that is skipped."""
        step = self.spec.steps[name]
        if not step.for_each:
            return [self.arguments(name)]
        picker = Picker(self.spec, self.value)
        items = picker.items(step.for_each) if step.picks else self.value(step.for_each)
        if not isinstance(items, list | tuple):
            raise Absent(f"{step.for_each} is not a list")
        found: list[dict[str, Any] | None] = []
        for at in range(len(items)):
            try:
                holds = all(each.holds(self.value(each.value, at)) for each in step.when)
                found.append(self.arguments(name, at, picker) if holds else None)
            except Skipped:
                found.append(None)
        return found

    def reason_to_skip(self, name: str) -> str | None:
        """Return why a step that is no loop is to be skipped, if it is."""

        def skipped(reference: str) -> str | None:
            artifact = split_reference(reference, self.spec.artifacts)[0]
            history = self.journal.steps.get(artifact) if artifact in self.spec.steps else None
            lacks = history and history.settled == "skipped" and not history.has_value
            return f"{artifact} was skipped" if lacks else None

        step = self.spec.steps[name]
        for condition in step.when:
            if reason := skipped(condition.value):
                return reason
            if not condition.holds(self.value(condition.value)):
                return f"its condition does not hold: {condition}"
        return next(filter(None, map(skipped, step.sources)), None)
