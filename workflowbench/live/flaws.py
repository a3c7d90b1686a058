"""The nine flaws, for plans whose tools really run.

Each flaw proposes edits, and an edit counts only if the plan, run as written, ends worse with it
than without. The severities make one, two and three such edits, so they nest.
"""

import contextlib
import functools
import hashlib
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any, cast

from workflowbench.executor.definition.loops import EACH
from workflowbench.executor.definition.values import split_reference
from workflowbench.live.faults import SILENT_FAULTS
from workflowbench.live.plan import LiveStep, PlanRun
from workflowbench.live.reference import Reference
from workflowbench.live.world import LiveTool, WorldError
from workflowbench.storage import cache_folder, source_digest, write_atomically
from workflowbench.tools.tool import in_words
from workflowbench.workflows.flaw_registry import (
    BUILTIN_FLAWS,
    CLEAN,
    SEVERITIES,
    Condition,
    inject_flaw,
)
from workflowbench.workflows.plan import PlanDraft, Workflow

# The clean plan's step that an edit is about, and the edit. No two edits of a plan share a step.
Edit = tuple[int, Callable[[PlanDraft], PlanDraft]]

_MOST_TRIED = 8
_OTHER_TASKS = 20
_A_CALL = 1e-3  # beside a change that is missing or unwanted, which counts 1


class FlawedPlans:
    """A task's plan under each condition. Each flaw's plans are worked out when first asked for.

    A flaw of the user's own is handed this object as its task.

    Attributes:
        id: The task's id.
        request: Its requests, joined.
        plan: Its clean plan.
        slots: Its tools, by name.
        chosen: For each flaw worked out so far, which of its proposed edits count.
    """

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self.id, self.request, self.slots = reference.task.id, reference.request, reference.tools
        self.steps = reference.task.reference
        self.plan = Workflow(self.steps)
        self.chosen: dict[str, list[int]] = {}
        self._drafts: dict[str, list[PlanDraft]] = {}

    def steps_for(self, condition: Condition) -> tuple[LiveStep, ...] | None:
        """The plan that an agent is handed, or None if the condition does not apply."""
        if condition.severity is None:
            return (self.steps or None) if condition.name == CLEAN else ()
        draft = self.draft(condition)
        return None if draft is None else _steps_of(draft)

    def draft(self, condition: Condition) -> PlanDraft | None:
        """The flawed plan with its edits, or None if the flaw does not apply."""
        name, severity = condition
        if severity is None or self.reference.task.check is not None:
            return None
        if name not in BUILTIN_FLAWS:
            return inject_flaw(cast(Any, self), name, severity)
        if name not in self._drafts:
            edits = self._proposed(name)
            if name not in self.chosen:
                self.chosen[name] = self._ever_worse(name, edits)
            drafts = [PlanDraft.of(self.plan)]
            for number in self.chosen[name]:
                drafts.append(edits[number][1](drafts[-1]))
            self._drafts[name] = drafts[1:]
        drafts, level = self._drafts[name], SEVERITIES.index(severity)
        return drafts[level] if level < len(drafts) else None

    def _proposed(self, flaw: str) -> list[Edit]:
        rng = Random(f"{self.id}/{flaw}")
        edits = list(_PROPOSALS[flaw](self, rng))
        if flaw != "semantic_drift":
            rng.shuffle(edits)
        # Each step gets a turn before any gets a second.
        turns = [sum(at == other for other, _ in edits[:n]) for n, (at, _) in enumerate(edits)]
        return [edits[n] for n in sorted(range(len(edits)), key=turns.__getitem__)][:_MOST_TRIED]

    def _ever_worse(self, flaw: str, edits: Sequence[Edit]) -> list[int]:
        """Choose up to three edits, each of which makes the plan end worse than it did."""

        @functools.cache
        def loss(chosen: tuple[int, ...], struck: str | None) -> float:
            draft = PlanDraft.of(self.plan)
            for number in chosen:
                draft = edits[number][1](draft)
            return self._loss(draft, struck, counts_calls=flaw == "redundant_steps")

        def added_loss(chosen: tuple[int, ...], number: int) -> float:
            # A dropped check costs something only when a fault strikes its step.
            struck = self.steps[edits[number][0]].tool if flaw == "missing_validation" else None
            return loss((*chosen, number), struck) - loss(chosen, struck)

        def chain(order: Iterable[int]) -> list[int]:
            chosen: tuple[int, ...] = ()
            for number in order:
                is_free = all(edits[number][0] != edits[other][0] for other in chosen)
                if is_free and len(chosen) < len(SEVERITIES) and added_loss(chosen, number) > 0:
                    chosen += (number,)
            return list(chosen)

        found = chain(range(len(edits)))
        if flaw == "semantic_drift":  # the rest only abandon steps for the first one's detour
            return found if 0 in found else []
        if found and len(found) < len(SEVERITIES):
            # One edit may have ruined everything; milder ones first leave room to get worse.
            mildest = sorted(range(len(edits)), key=lambda number: added_loss((), number))
            found = max(found, chain(mildest), key=len)
        return found

    def _loss(self, draft: PlanDraft, struck: str | None, counts_calls: bool) -> float:
        rates = {f"{struck}:{fault}": 1.0 for fault in SILENT_FAULTS} if struck else None
        try:
            grade, calls, _ = self.reference.rehearse(_steps_of(draft), rates)
        except WorldError:  # an edit that makes a tool hang or die would leave nothing to score
            return math.nan
        wanted = self.reference.changes.total() + (self.reference.task.answer is not None)
        missing = round((1 - grade.progress) * wanted)
        return missing + (grade.harm or 0) + _A_CALL * calls * counts_calls

    def running(self) -> Iterator[tuple[int, LiveStep]]:
        """The clean plan's steps that make a call, with their places."""
        made = self.reference.calls_by_step
        return ((at, step) for at, step in enumerate(self.steps) if made[step.gives])

    @functools.cached_property
    def results(self) -> Mapping[str, Any]:
        """What each step of the clean plan gives."""
        run, reference = PlanRun(), self.reference
        with reference.world.open(reference.task) as instance:
            run.run(self.steps, lambda step, arguments: instance.call(step.tool, arguments))
        return {name: run.value(name) for name in run.results}


@contextlib.contextmanager
def remembering_choices(tasks: Sequence[FlawedPlans]) -> Iterator[None]:
    """Keep on disk which edits count, since finding out runs each plan dozens of times.

    A world without a fingerprint could change unnoticed, so nothing is kept of it.
    """
    fingerprint = tasks[0].reference.world.fingerprint()
    about = [fingerprint, source_digest("live"), *(task.reference.identity for task in tasks)]
    path = cache_folder("flaws") / f"{hashlib.sha256(repr(about).encode()).hexdigest()[:24]}.json"
    kept = None
    with contextlib.suppress(OSError, ValueError):
        kept = json.loads(path.read_bytes())
        for task, chosen in zip(tasks, kept, strict=True):
            task.chosen |= chosen
    yield
    if fingerprint and (found := [task.chosen for task in tasks]) != kept:
        with contextlib.suppress(OSError):  # without a cache, it is only slower
            write_atomically(path, json.dumps(found))


def _steps_of(draft: PlanDraft) -> tuple[LiveStep, ...]:
    steps, turn = [], 0
    for step in draft.steps:  # a user's flaw may add a plain Step
        steps.append(step if isinstance(step, LiveStep) else LiveStep(**vars(step), turn=turn))
        turn = steps[-1].turn
    return tuple(steps)


def _replacing(at: int, step: LiveStep) -> Edit:
    return at, lambda draft: draft.replace(at, step)


def _dropping(at: int) -> Edit:
    return at, lambda draft: draft.drop(at)


def _missing_middle(task: FlawedPlans, rng: Random) -> Iterator[Edit]:
    return (_dropping(at) for at, _ in task.running() if 0 < at < len(task.steps) - 1)


def _order_flaw_swap(task: FlawedPlans, rng: Random) -> Iterator[Edit]:
    """Moves a step before one whose result it reads, or before a write."""

    def moving(at: int, other: int) -> Edit:
        return at, lambda draft: draft.move_before(at, other)

    for at, step in task.running():
        read = {split_reference(each, task.reference.calls_by_step)[0] for each in step.references}
        for other, earlier in task.running():
            matters = earlier.gives in read or task.slots[earlier.tool].side_effect
            if other < at and earlier.turn == step.turn and matters:
                yield moving(at, other)


def _substitutes(task: FlawedPlans, step: LiveStep) -> list[LiveTool]:
    """The other tools that the step's arguments are enough for, the most similar first."""
    own, given = task.slots[step.tool], {*step.inputs, *step.arguments}

    def similarity(tool: LiveTool) -> float:
        pairs = zip(*(_words(each.name, each.description) for each in (own, tool)), strict=True)
        return sum(len(one & other) / (len(one | other) or 1) for one, other in pairs)

    fitting = [
        tool
        for tool in task.slots.values()
        if given.issuperset(tool.required)
        and tool.name not in (own.name, own.alternative)
        and own.name != tool.alternative
        and not tool.signs_in
    ]
    return sorted(fitting, key=lambda tool: (-similarity(tool), tool.name))


@functools.lru_cache(maxsize=1024)
def _words(name: str, description: str) -> tuple[frozenset[str], frozenset[str]]:
    """The words of a tool's name, and those of its description too."""
    named = frozenset(in_words(name).split())
    return named, named.union(re.findall(r"\w+", description.casefold()))


def _calling(tool: LiveTool, step: LiveStep) -> LiveStep:
    own = tool.own_arguments
    return replace(
        step,
        tool=tool.name,
        inputs=own(step.inputs),
        arguments=own(step.arguments),
        pages=own(step.pages),
    )


def _semantic_mismatch(task: FlawedPlans, rng: Random) -> Iterator[Edit]:
    """Swaps in the nearest look-alike: a tool of the same kind that takes the same subject."""
    for at, step in task.running():
        own = task.slots[step.tool]
        for tool in _substitutes(task, step):
            shares = not own.required or not set(own.required).isdisjoint(tool.properties)
            is_alike = not set(in_words(own.name).split()).isdisjoint(in_words(tool.name).split())
            if tool.side_effect == own.side_effect and shares and is_alike:
                yield _replacing(at, _calling(tool, step))
                break


def _tool_misuse(task: FlawedPlans, rng: Random) -> Iterator[Edit]:
    """Swaps in one of the tools least like the right one."""
    for at, step in task.running():
        if unrelated := _substitutes(task, step)[1:][-3:]:
            yield _replacing(at, _calling(rng.choice(unrelated), step))


def _semantic_drift(task: FlawedPlans, rng: Random) -> Iterator[Edit]:
    """Leaves the route ever earlier, for the steps that lead to a neighbouring goal."""
    writes = [at for at, step in task.running() if task.slots[step.tool].side_effect][::-1]
    detour = task.reference.task.detour or _borrowed_detour(task)
    if not (writes and detour):
        return
    last = len(task.steps) - 1

    def leaving(draft: PlanDraft) -> PlanDraft:
        for step in detour:
            draft = draft.insert_after(last, replace(step, turn=task.steps[last].turn))
        return draft.drop(writes[0])

    yield writes[0], leaving
    yield from map(_dropping, writes[1:])


def _borrowed_detour(task: FlawedPlans) -> tuple[LiveStep, ...]:
    """The last write of another task that this plan lacks, with the steps that feed it."""
    world, used = task.reference.world, {step.tool for step in task.steps}
    for index in range(min(world.task_count("test"), _OTHER_TASKS)):
        steps = world.task_at("test", index).reference
        known = [step for step in steps if step.tool in task.slots]
        writes = [s for s in known if task.slots[s.tool].side_effect and s.tool not in used]
        if writes:
            kept, names = [writes[-1]], {step.gives for step in steps}
            for step in reversed(known[: known.index(writes[-1])]):
                read = {split_reference(r, names)[0] for each in kept for r in each.references}
                kept[:0] = [step] * (step.gives in read)
            return tuple(kept)
    return ()


def _parameter_error(task: FlawedPlans, rng: Random) -> Iterator[Edit]:
    """Drops a required argument, or gives one the wrong type."""
    for at, step in task.running():
        for name in task.slots[step.tool].required:
            inputs = {other: each for other, each in step.inputs.items() if other != name}
            literals = {other: each for other, each in step.arguments.items() if other != name}
            yield _replacing(at, replace(step, inputs=inputs, arguments=literals))
        for name, value in step.arguments.items():
            mistyped = [value] if isinstance(value, str) else json.dumps(value)
            yield _replacing(at, replace(step, arguments={**step.arguments, name: mistyped}))


def _wrong_wiring(task: FlawedPlans, rng: Random) -> Iterator[Edit]:
    """Feeds a step another value of the same form, from the results at hand or from its schema."""
    for at, step in task.running():
        at_hand = {
            reference: value
            for earlier in task.steps[:at]
            for reference, value in _leaves(earlier.gives, task.results.get(earlier.gives))
        }
        for name, wired in step.inputs.items():
            value = at_hand.get(wired.replace(f".{EACH}", ".0"))
            others = [r for r, v in at_hand.items() if v != value and _form(v) == _form(value)]
            if others and value is not None:
                crossed = {**step.inputs, name: rng.choice(others)}
                yield _replacing(at, replace(step, inputs=crossed))
        for name, value in step.arguments.items():
            schema = task.slots[step.tool].properties.get(name, {})
            if others := _other_values(value, schema, list(at_hand.values())):
                changed = {**step.arguments, name: rng.choice(others)}
                yield _replacing(at, replace(step, arguments=changed))


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else enumerate(value[:3])
        for key, part in parts:
            yield from _leaves(f"{path}.{key}", part)
    elif value is not None:
        yield path, value


def _form(value: Any) -> object:
    """Ids of one kind share a form, as do numbers. Other text is like nothing else."""
    if isinstance(value, str):
        return "@" if "@" in value else re.sub(r"\d+", "0", value)
    return "number" if type(value) in (int, float) else type(value)


def _other_values(value: Any, schema: Any, at_hand: Sequence[Any]) -> list[Any]:
    forms = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    choices = [
        choice for form in forms if isinstance(form, dict) for choice in form.get("enum", ())
    ]
    if isinstance(value, bool):
        choices = [not value]
    elif isinstance(value, int | float) and not choices:
        choices = [value * 2 if value else 1]
    elif isinstance(value, list):
        choices = [value[:-1]] * (len(value) > 1)
    elif isinstance(value, str) and not choices:
        choices = [each for each in at_hand if each != value and _form(each) == _form(value)]
        if not choices and " " not in value:
            renumbered = re.sub(r"\d(?=\D*$)", lambda digit: str((int(digit[0]) + 1) % 10), value)
            choices = [renumbered if renumbered != value else f"{value}_old"]
    return [choice for choice in choices if choice != value and choice is not None]


def _redundant_steps(task: FlawedPlans, rng: Random) -> Iterator[Edit]:
    """Repeats steps."""

    def repeating(at: int, step: LiveStep) -> Edit:
        return at, lambda draft: draft.insert_after(at, step)

    return (repeating(at, step) for at, step in task.running())


def _missing_validation(task: FlawedPlans, rng: Random) -> Iterator[Edit]:
    return (_replacing(at, replace(s, validate=False)) for at, s in task.running() if s.validate)


_PROPOSALS: dict[str, Callable[[FlawedPlans, Random], Iterator[Edit]]] = {
    propose.__name__.removeprefix("_"): propose
    for propose in (
        _missing_middle,
        _order_flaw_swap,
        _semantic_mismatch,
        _semantic_drift,
        _tool_misuse,
        _parameter_error,
        _wrong_wiring,
        _redundant_steps,
        _missing_validation,
    )
}
