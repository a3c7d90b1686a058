"""An episode as a reader is shown it: its plan and its steps, marked with the world's truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from workflowbench.printable import visible
from workflowbench.workflows.plan import PlanDraft, Step

DROPPED = "dropped by the flaw"
_STOPPED = "(it stopped, without calling finish)"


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

    def pointing_at(self, step: int | None) -> tuple["Trace", list[int]]:
        """Return the trace, with a line for `step` if it is the end, and the places to point at.

        Of a parallel step, those are the calls that failed or gave a wrong output.
        """
        if step is None:
            return self, []
        own = [at for at, line in enumerate(self.steps) if line.number == step]
        if not own:
            return replace(self, steps=(*self.steps, TraceLine(step, _STOPPED))), [len(self.steps)]
        return self, [at for at in own if self.steps[at].mark or self.steps[at].failed] or own[-1:]

    def in_words(self, cause: str | None, cause_step: int | None) -> list[str]:
        """Return lines for a terminal, with the step of the cause pointed out."""
        trace, pointed = self.pointing_at(cause_step)
        lines = [*f"Request: {self.request}".split("\n"), "Plan:" if self.plan else "Plan: none"]
        for line in self.plan:
            number = f"{line.number}." if line.number else "--"
            lines.append(f"  {number} {line.text}" + f"  [{line.mark}]" * bool(line.mark))
        lines.append("Steps:" if trace.steps else "Steps: none")
        for at, line in enumerate(trace.steps):
            marks = f"  [wrong: {line.mark}]" * bool(line.mark)
            marks += f"  <-- {pointer(cause)}" * (at in pointed)
            lines.append(f"  {line.number}. {line.text}{marks}")
        return list(map(visible, lines))


def pointer(cause: str | None) -> str:
    """Return the words for a cause's step. No one step is to blame for a spent budget."""
    is_gradual = cause in ("out_of_budget", "invalid_actions")
    return "first setback" if is_gradual else "first went wrong here"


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
            mark = f"changed by the flaw{_change(clean[at], step)}"
        else:
            mark = f"moved by the flaw, from step {at + 1}" * (at in moved)
        lines.append(TraceLine(number, str(step), mark))
    return (*lines, *(TraceLine(None, str(clean[at]), DROPPED) for at in dropped))


def _change(sound: Step, edited: Step) -> str:
    """Name only what differs, if that is the arguments or the check; else quote the sound step."""
    but_for_those = replace(
        edited, inputs=sound.inputs, arguments=sound.arguments, validate=sound.validate
    )
    before, after = (
        {name: f"<{source}>" for name, source in step.inputs.items()}
        | {name: repr(value) for name, value in step.arguments.items()}
        for step in (sound, edited)
    )
    changes = [f"{name} was {was}" for name, was in before.items() if after.get(name) != was]
    changes += [f"{name} was added" for name in after if name not in before]
    if edited.validate != sound.validate:
        changes.append(f"its check was {'added' if edited.validate else 'dropped'}")
    return f": {'; '.join(changes)}" if changes and but_for_those == sound else f", from {sound}"
