"""An episode as a reader is shown it: its plan and its steps, marked with the world's truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from workflowbench.printable import visible
from workflowbench.workflows.plan import PlanDraft, Step

DROPPED = "dropped by the flaw"


@dataclass(frozen=True)
class TraceLine:
    """A step of a plan, or of an episode.

    Attributes:
        number: Its place, from 1. The calls of a parallel step share one; a dropped step has none.
        mark: What a flaw did to it or what was wrong with its output, of which no agent is told.
        failed: Whether it gave an error.
    """

    number: int | None
    text: str
    mark: str = ""
    failed: bool = False


@dataclass(frozen=True)
class Trace:
    """What was asked, the plan that came with it, and what the agent did."""

    request: str
    plan: tuple[TraceLine, ...]
    steps: tuple[TraceLine, ...]

    def rewritten(self, change: Callable[[str], str]) -> "Trace":
        """Return the trace with each of its texts changed, as to cut or to mask them."""

        def lines(own: Sequence[TraceLine]) -> tuple[TraceLine, ...]:
            return tuple(replace(e, text=change(e.text), mark=change(e.mark)) for e in own)

        return Trace(change(self.request), lines(self.plan), lines(self.steps))

    def in_words(self, first_wrong: int | None) -> list[str]:
        """Return lines for a terminal, with the step `first_wrong` pointed out."""
        lines = [*f"Request: {self.request}".split("\n"), "Plan:" if self.plan else "Plan: none"]
        for line in self.plan:
            number = f"{line.number}." if line.number else "--"
            lines.append(f"  {number} {line.text}" + f"  [{line.mark}]" * bool(line.mark))
        lines.append("Steps:" if self.steps else "Steps: none")
        for line in self.steps:
            marks = f"  [wrong: {line.mark}]" * bool(line.mark)
            marks += "  <-- first went wrong here" * (line.number == first_wrong)
            lines.append(f"  {line.number}. {line.text}{marks}")
        return list(map(visible, lines))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]} [{len(text) - most:,} more characters]"


def marked_plan(steps: Sequence[Step]) -> tuple[TraceLine, ...]:
    """Return the lines of a plan that no flaw has edited."""
    return tuple(TraceLine(number, str(step)) for number, step in enumerate(steps, start=1))


def marked_draft(draft: PlanDraft, clean: Sequence[Step]) -> tuple[TraceLine, ...]:
    """Return the lines of a flawed plan, with each dropped step where it used to stand."""
    moved = {edit.at for edit in draft.edits if edit.kind == "move"}
    dropped = [at for at in range(len(clean)) if at not in draft.origins]
    lines = []
    for number, (step, at) in enumerate(zip(draft.steps, draft.origins, strict=True), start=1):
        while dropped and at is not None and dropped[0] < at:
            lines.append(TraceLine(None, str(clean[dropped.pop(0)]), DROPPED))
        if at is None:
            mark = "added by the flaw"
        elif step != clean[at]:
            mark = f"changed by the flaw, from {clean[at]}"
        else:
            mark = f"moved by the flaw, from step {at + 1}" * (at in moved)
        lines.append(TraceLine(number, str(step), mark))
    return (*lines, *(TraceLine(None, str(clean[at]), DROPPED) for at in dropped))
