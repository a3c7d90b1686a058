"""Taking up a journal: what still stands, what is made again, and what the user has decided."""

import datetime
import hashlib
import json
import os
from collections.abc import Collection, Mapping
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.executor.journal import INTERRUPTED, Entry, Journal
from workflowbench.executor.spec import WorkflowSpec


def signatures_of(spec: WorkflowSpec) -> dict[str, str]:
    """A hash of what each step is asked to do. Time-outs, retries and fallbacks may change."""
    signatures = {}
    for name, step in spec.steps.items():
        given = {each: spec.given[each] for each in spec.reads(name) if each in spec.given}
        asked = [step.tool, step.inputs, step.arguments, list(map(str, step.when)), given]
        try:
            text = json.dumps([*asked, step.otherwise], sort_keys=True, default=_as_text)
        except (TypeError, ValueError, RecursionError) as error:
            raise WorkflowBenchError(
                f"step {name}: to keep checkpoints, its arguments and given values must be JSON, "
                f"paths or dates: {error}"
            ) from error
        signatures[name] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return signatures


def _as_text(value: Any) -> str:
    if isinstance(value, os.PathLike | datetime.date):
        return str(value)
    raise TypeError(f"one is of type {type(value).__name__}")


def forget(spec: WorkflowSpec, journal: Journal, name: str) -> None:
    """Drop a step's result, and all that was made from it and can be made again."""
    # From the far end, so that a kill here never leaves a result whose inputs are gone.
    for step in [*reversed(spec.downstream(name)), name]:
        history = journal[step]
        if step == name or (history.settled and not history.is_irreversible):
            journal.write(Entry(event="forget", step=step))


def take_up(
    spec: WorkflowSpec,
    journal: Journal,
    signatures: Mapping[str, str],
    redo: Collection[str],
    assume_done: Mapping[str, Any],
) -> list[str]:
    """Bring the journal into line with this run, and return notes for the report."""
    _check_decisions(spec, journal, redo, assume_done)
    changed = [
        name
        for name, history in journal.steps.items()
        if (history.settled or history.doubt) and history.signature != signatures.get(name)
    ]
    for name in changed:
        if name not in (*redo, *assume_done):
            _check_change(spec, journal, name)
    notes = [
        f"{name} was in flight when the last run ended"
        for name in spec.steps
        if [call.outcome for call in journal[name].calls[-1:]] == [INTERRUPTED]
        and not journal[name].settled
    ]
    for name, step in spec.steps.items():
        history = journal[name]
        if name in assume_done:
            journal.write(
                Entry(
                    event="assume",
                    step=name,
                    tool=history.doubt or step.tool,
                    signature=signatures[name],
                    side_effect=True,
                    message="taken as done on your word",
                    value=None if assume_done[name] is ... else assume_done[name],
                    has_value=assume_done[name] is not ...,
                )
            )
        elif name in redo or name in changed:
            forget(spec, journal, name)
            notes += [f"{name} has changed, so it runs again"] * (name not in redo)
    _forget_lost_values(spec, journal)
    return notes


def _check_change(spec: WorkflowSpec, journal: Journal, name: str) -> None:
    """A run must not end well with a side effect that was made from something else."""
    for effect in [name, *spec.downstream(name)]:
        if journal[effect].is_irreversible:
            remedy = f"pass --redo {name}, " * (name in spec.steps)
            raise WorkflowBenchError(
                f"step {name} has been changed or removed since the side effect of {effect} was "
                f"called; put it back, {remedy}or start afresh with another --out"
            )


def _check_decisions(
    spec: WorkflowSpec, journal: Journal, redo: Collection[str], assume_done: Mapping[str, Any]
) -> None:
    for name in (*redo, *assume_done):
        check_choice("step", name, spec.steps)
        if name in redo and name in assume_done:
            raise WorkflowBenchError(f"step {name} cannot be both done again and assumed done")
        if name in assume_done and not journal[name].is_irreversible:
            raise WorkflowBenchError(
                f"step {name} has begun no side effect, so there is nothing to assume done"
            )


def _forget_lost_values(spec: WorkflowSpec, journal: Journal) -> None:
    """An output that could not be saved is made again, if it is still wanted and that is safe."""
    wanted = set(spec.goals)
    for name in reversed(list(spec.steps)):
        history = journal[name]
        is_lost = history.settled == "done" and not history.has_value
        if is_lost and name in wanted and not history.is_irreversible:
            journal.write(Entry(event="forget", step=name))
        if not history.settled:
            wanted.update(spec.reads(name))
