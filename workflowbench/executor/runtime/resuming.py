"""Resuming from a journal: which results still hold, and which steps run again."""

import contextlib
import datetime
import hashlib
import json
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any

from workflowbench.command_lines import command_line
from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.executor.definition.spec import WorkflowSpec
from workflowbench.executor.definition.values import Absent, is_same, part_of, split_reference
from workflowbench.executor.runtime.files import (
    ABSENT,
    digests,
    modified_since,
    overlapping,
    paths_in,
)
from workflowbench.executor.runtime.journal import INTERRUPTED, CallJournal, Entry, StepHistory


def signatures_of(spec: WorkflowSpec) -> dict[str, str]:
    """A hash of what each step is asked to do. Time-outs, retries and fallbacks may change."""
    signatures = {}
    for name, step in spec.steps.items():
        given = {each: spec.given[each] for each in spec.reads(name) if each in spec.given}
        asked: list[Any] = [step.tool, step.inputs, step.arguments, [*map(str, step.when)], given]
        asked += [step.for_each, step.pages] * step.is_loop
        asked += [
            [parameter, pick.model_dump(), spec.choices.get(pick.source)]
            for parameter, pick in sorted(step.picks.items())
        ]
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


def forget(spec: WorkflowSpec, journal: CallJournal, name: str) -> None:
    """Drop a step's result, and all that was made from it and can be made again."""
    _forget_downstream(spec, journal, name)
    journal.write(Entry(event="forget", step=name))


def _forget_downstream(spec: WorkflowSpec, journal: CallJournal, name: str) -> None:
    # From the far end, so that a kill here never leaves a result whose inputs are gone.
    for step in reversed(spec.downstream(name)):
        if (journal[step].settled or journal[step].parts) and not journal[step].is_irreversible:
            journal.write(Entry(event="forget", step=step))


def take_up(
    spec: WorkflowSpec,
    journal: CallJournal,
    signatures: Mapping[str, str],
    redo: Collection[str],
    assume_done: Mapping[str, Any],
    can_call: Callable[[str], object],
) -> list[str]:
    """Bring the journal into line with this run, and return notes for the report.

    `can_call` tells whether a step in doubt may safely be called again.
    """
    _check_decisions(spec, journal, redo, assume_done)
    changes = {
        name: f"step {name} has been changed or removed"
        for name, history in journal.steps.items()
        if (history.settled or history.doubt or history.parts)
        and history.signature != signatures.get(name)
    }
    files, stale = _compare_files(spec, journal)
    notes = [
        f"{name} was in flight when the last run ended"
        for name in spec.steps
        if [call.outcome for call in journal[name].calls[-1:]] == [INTERRUPTED]
        and not journal[name].settled
    ]
    # A side effect that was cut off may have written to what it was given. --redo says it did not.
    cut_off = {
        name: _given_paths(spec, journal, name)
        for name in spec.steps
        if journal[name].doubt
        and journal[name].calls[-1].outcome in (INTERRUPTED, "timeout")
        and name not in redo
    }
    undecided = [name for name in cut_off if name not in assume_done and not can_call(name)]
    for name, paths in stale.items():
        unexplained = paths - _own_doing(journal[name], paths, cut_off, assume_done)
        if unexplained and not journal[name].doubt:
            changes.setdefault(name, f"{min(unexplained)}, which {name} was given, has changed")
        elif paths and name not in (*changes, *redo, *assume_done):
            why = "" if journal[name].doubt else ", which stands: the run itself writes there"
            notes.append(f"{min(paths)} has changed since the call of {name}{why}")
    for name, change in changes.items():
        _check_change(spec, journal, name, change, {*redo, *assume_done})
    for name in spec.steps:
        history = journal[name]
        if name in assume_done:
            _assume(spec, journal, name, signatures[name], files.get(name, {}), assume_done[name])
        elif name in redo or name in changes:
            forget(spec, journal, name)
            if name not in redo:
                notes.append(f"{changes[name]}, so the step runs again")
            notes += [
                f"{effect} followed from the earlier {name}, and its side effect is not repeated"
                for effect in spec.downstream(name)
                if journal[effect].is_irreversible and effect not in redo
            ]
        elif history.settled and name in stale:
            if any(overlapping(stale[name], cut_off[other]) for other in undecided):
                continue  # to be judged again once the user has decided
            journal.write(Entry(event="seen", step=name, files=files[name]))
    _forget_lost_values(spec, journal)
    return notes


def _given_paths(spec: WorkflowSpec, journal: CallJournal, name: str) -> set[str]:
    step = spec.steps[name]
    arguments = dict(step.arguments)
    for parameter, reference in step.inputs.items():
        artifact, path = split_reference(reference, spec.artifacts)
        whole = spec.given[artifact] if artifact in spec.given else journal[artifact].value
        with contextlib.suppress(Absent):
            arguments[parameter] = part_of(whole, path, artifact)
    return paths_in(arguments) | set(journal[name].files or ())


def _compare_files(
    spec: WorkflowSpec, journal: CallJournal
) -> tuple[dict[str, dict[str, str]], dict[str, set[str]]]:
    """The digests of each called step's files now, and which of them others have changed."""
    files: dict[str, dict[str, str]] = {}
    stale: dict[str, set[str]] = {}
    if journal.folder is None:
        return files, stale
    called = [
        name
        for name in spec.steps
        if journal[name].settled == "done" or journal[name].doubt or journal[name].parts
    ]
    given = {name: _given_paths(spec, journal, name) for name in called}
    now = digests(set().union(*given.values()), journal.folder)
    for name, paths in given.items():
        files[name] = {path: now[path] for path in paths if path in now}
        if journal[name].files is None:  # no digests were kept, so times must do
            since = journal.modified_ns
            stale[name] = {p for p in files[name] if modified_since(p, since, journal.folder)}
        elif found := {p for p in paths if now.get(p, ABSENT) != journal.expected_digest(name, p)}:
            stale[name] = found
    return files, stale


def _own_doing(
    history: StepHistory, paths: set[str], cut_off: Mapping[str, set[str]], assumed: Collection[str]
) -> set[str]:
    """Those of a step's changed paths that are no reason to doubt its result.

    What a side effect created was not its input. A call that was cut off explains a change to other
    side effects on that path, and to steps that read it once the user says that the call happened.
    """
    own = paths & history.created if history.side_effect else set()
    for other, given in cut_off.items():
        if history.side_effect or other in assumed:
            own |= overlapping(paths, given)
    return own


def _check_change(
    spec: WorkflowSpec, journal: CallJournal, name: str, change: str, decided: Collection[str]
) -> None:
    """A run must not end well, unasked, with a side effect that was made from something else."""
    if name in decided:
        return
    affected = [name, *spec.downstream(name)]
    effects = [each for each in affected if journal[each].is_irreversible and each not in decided]
    if effects:
        again, keep = (
            command_line(*(word for each in effects for word in (option, each)))
            for option in ("--redo", "--assume-done")
        )
        remedy = f"pass {again} to do it again, pass {keep} to keep what was done, "
        raise WorkflowBenchError(
            f"{change} since the side effect of {', '.join(effects)} was called; put it back, "
            f"{remedy * (name in spec.steps)}or start afresh with another --out"
        )


def _assume(
    spec: WorkflowSpec,
    journal: CallJournal,
    name: str,
    signature: str,
    files: dict[str, str],
    output: Any,
) -> None:
    history = journal[name]
    if spec.steps[name].is_loop and history.parts and not history.doubt:
        journal.write(Entry(event="seen", step=name, files=files))  # its other calls are still due
        return
    if output is ... and history.has_value:
        output = history.value
    elif history.has_value and not is_same(output, history.value):
        _forget_downstream(spec, journal, name)
    journal.write(
        Entry(
            event="assume",
            step=name,
            part=history.last_part if history.doubt else "",
            tool=history.doubt or history.tool or spec.steps[name].tool,
            signature=signature,
            side_effect=True,
            message="taken as done on your word",
            value=None if output is ... else output,
            has_value=output is not ...,
            files=files,
        )
    )


def _check_decisions(
    spec: WorkflowSpec, journal: CallJournal, redo: Collection[str], assume_done: Mapping[str, Any]
) -> None:
    for name in (*redo, *assume_done):
        check_choice("step", name, spec.steps)
        if name in redo and name in assume_done:
            raise WorkflowBenchError(f"step {name} cannot be both done again and assumed done")
        if name in assume_done and not journal[name].is_irreversible:
            raise WorkflowBenchError(
                f"step {name} has begun no side effect, so there is nothing to assume done"
            )


def _forget_lost_values(spec: WorkflowSpec, journal: CallJournal) -> None:
    """An output that could not be saved is made again, if it is still wanted and that is safe."""
    wanted = set(spec.goals)
    for name in reversed(list(spec.steps)):
        history = journal[name]
        is_lost = history.settled == "done" and not history.has_value
        if is_lost and name in wanted and not history.is_irreversible:
            journal.write(Entry(event="forget", step=name))
        if not history.settled:
            wanted.update(spec.reads(name))
