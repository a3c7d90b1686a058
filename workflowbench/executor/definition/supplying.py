"""Completing a workflow's arguments from outside, so that its file needs no editing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from workflowbench.command_lines import command_line
from workflowbench.errors import WorkflowBenchError, unknown_name
from workflowbench.executor.definition.picks import Pick
from workflowbench.executor.definition.values import split_reference

if TYPE_CHECKING:
    from workflowbench.executor.definition.spec import StepSpec


@dataclass(frozen=True)
class Supplied:
    """What ``--set``, ``--pick`` and ``--choose`` say."""

    arguments: Mapping[str, Any] = field(default_factory=dict)
    picks: Mapping[str, str] = field(default_factory=dict)
    choose: Mapping[str, Any] = field(default_factory=dict)


def supply(
    steps: Sequence["StepSpec"], supplied: Supplied, given: Sequence[str], source: str
) -> list["StepSpec"]:
    """Return the steps with what was supplied. A stand-in that is left is an error."""
    if twice := supplied.arguments.keys() & supplied.picks.keys():
        raise WorkflowBenchError(f"{source}: {min(twice)} is both set and picked")
    done, artifacts = list(steps), {*given, *(step.gives for step in steps)}
    # A name with its step comes last, and so overrules one without.
    for key in sorted([*supplied.arguments, *supplied.picks], key=lambda key: key.count(".")):
        for at, name in _targets(key, steps, source):
            step = done[at]
            update: dict[str, Any] = {
                kind: {other: each for other, each in getattr(step, kind).items() if other != name}
                for kind in ("inputs", "picks", "arguments")
            }
            if key in supplied.arguments:
                update["arguments"][name] = supplied.arguments[key]
            else:
                artifact, path = split_reference(str(supplied.picks[key]), artifacts)
                if artifact not in artifacts:
                    problem = unknown_name("artifact", artifact, sorted(artifacts))
                    raise WorkflowBenchError(f"{source}: {key}: {problem}")
                kind = step.picks[name].type if name in step.picks else None
                kind = "array" if isinstance(step.arguments.get(name), list) else kind
                pick = {"from": artifact, "path": ".".join(path), "type": kind}
                update["picks"][name] = Pick.model_validate(pick)
            # It no longer reads that result, but may still rely on the step's side effect.
            update["after"] = step.after + [p.source for n, p in step.picks.items() if n == name]
            update["stand_ins"] = [other for other in step.stand_ins if other != name]
            done[at] = step.model_copy(update=update)
    _refuse_stand_ins(done, steps, source)
    return done


def _targets(key: str, steps: Sequence["StepSpec"], source: str) -> list[tuple[int, str]]:
    """The steps and argument that ``ARGUMENT``, ``STEP.ARGUMENT`` or ``TOOL.ARGUMENT`` names."""
    if made_up := [(at, key) for at, step in enumerate(steps) if key in step.stand_ins]:
        return made_up
    names = [[*step.inputs, *step.picks, *step.arguments, *step.stand_ins] for step in steps]
    found = [(at, key) for at in range(len(steps)) if key in names[at]]
    for label in ("gives", "tool"):
        labels = [getattr(step, label) for step in steps]
        head, rest = split_reference(key, labels)
        if rest and not found:
            found = [(at, ".".join(rest)) for at, each in enumerate(labels) if each == head]
    if len(found) > 1:
        options = " or ".join(f"{steps[at].gives}.{name}" for at, name in found[:5])
        raise WorkflowBenchError(f"{source}: several steps take {key}; name one, as {options}")
    if not found:
        problem = unknown_name("argument", key, sorted({name for each in names for name in each}))
        raise WorkflowBenchError(f"{source}: {problem}; name any other as STEP.ARGUMENT")
    return found


def _refuse_stand_ins(
    steps: Sequence["StepSpec"], written: Sequence["StepSpec"], source: str
) -> None:
    if not (lacking := [step for step in steps if step.stand_ins]):
        return
    uses = Counter(name for step in written for name in step.stand_ins)
    made_up = " and ".join(f"{', '.join(step.stand_ins)} for {step.tool}" for step in lacking)
    keys = [
        f"{s.gives}.{name}" if uses[name] > 1 else name for s in lacking for name in s.stand_ins
    ]
    options = command_line(*(word for key in keys for word in ("--set", f"{key}=VALUE")))
    shared = next((name for step in lacking for name in step.stand_ins if uses[name] > 1), None)
    hint = f" (--set {shared}=VALUE sets it for them all)" if shared else ""
    raise WorkflowBenchError(f"{source}: the planner made up {made_up}; pass {options}{hint}")
