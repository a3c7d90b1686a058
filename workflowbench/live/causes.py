"""Why a live episode was lost, from what its calls really did and what the reference's do."""

import functools
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from workflowbench.executor.definition.values import split_reference
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.executor.toolset.tools import KEY_PARAMETER
from workflowbench.live.episode import WAIT, LiveEpisode
from workflowbench.live.faults import LIVE_FAULTS, SILENT_FAULTS
from workflowbench.live.plan import LiveStep, PlanRun
from workflowbench.live.reference import Reference
from workflowbench.live.world import WorldError
from workflowbench.tools.tool import in_words

Call = tuple[str, str]  # a tool, and the arguments that matter
Blame = tuple[int, str]  # a step, counted from 0, and a cause

_LOST_WRITE = "lost_write"


def find_cause(episode: LiveEpisode, flaw: str) -> tuple[str, int]:
    """Return why an ended episode was lost, and the step that first went wrong, counted from 1.

    A flaw's edit changes the outcome whenever it is run as written, so it comes first. Then come
    the faults and the calls that explain a difference of the end state, and the earliest stands.
    """
    calls = _Calls(episode)
    last = len(episode.history)
    if not episode.handed_in and episode.calls_left <= 0 and not calls.has_harmed:
        errors = (at for at, call in enumerate(episode.history, start=1) if call.error)
        return "out_of_budget", next(errors, last)
    for blames in (calls.of_the_plan(flaw), calls.of_faults_and_writes(), calls.of_omissions()):
        if found := min(blames, key=lambda blame: blame[0], default=None):
            return found[1], found[0] + 1
    return "other", last + 1


class _Calls:
    """An episode's calls, set against the reference's."""

    def __init__(self, episode: LiveEpisode) -> None:
        self._episode, self._reference = episode, episode.reference
        self._tools, self._history = episode.tools, episode.history
        self._end = len(self._history)
        self._made = [_call_of(self._reference, c.name, c.arguments) for c in self._history]
        self._wanted = Counter(_call_of(self._reference, *call) for call in self._reference.calls)
        self._wanted_tools = {tool for tool, _ in self._wanted}
        self._writes = [
            (self._sender(at, call), call, arguments.get(KEY_PARAMETER))
            for at, name, arguments in episode.landed
            for call in [_call_of(self._reference, name, arguments)]
        ]
        differences = episode.grade.differences if episode.grade else ()
        kinds = {line.partition(":")[0] for line in differences}
        self._is_checked = self._reference.task.check is not None
        self._has_unwanted = "unwanted" in kinds or self._is_checked
        self.has_harmed = bool(episode.grade and episode.grade.harm)
        self._is_answer_alone = kinds == {"answer"}
        landed = {call for _, call, _ in self._writes}
        answered = zip(self._made, self._history, strict=True)
        read = {call for call, c in answered if not (c.error or self._is_write(call))}
        self._unmade = [call for call in self._wanted if call not in landed and call not in read]
        self._lacking_tools = {tool for tool, _ in self._unmade}
        if self._is_answer_alone and (where := self._reference.task.answer):
            steps = {step.gives: step for step in self._reference.task.reference}
            source = steps[split_reference(where, steps)[0]]
            self._lacking_tools.add(_usual_name(self._reference, source.tool))

    def _sender(self, at: int, call: Call) -> int:
        """A write that lands late does so during a later step."""
        return next((n for n in range(min(at, self._end - 1), -1, -1) if self._made[n] == call), at)

    def _is_write(self, call: Call) -> bool:
        return call[0] in self._tools and self._tools[call[0]].side_effect

    def _steps_with(self, tool: str) -> list[int]:
        own = _usual_name(self._reference, tool)
        return [at for at, call in enumerate(self._made) if call[0] == own]

    def _lacks(self, tool: str) -> bool:
        """Whether a call that the reference makes to this tool is missing, or gives the answer."""
        return _usual_name(self._reference, tool) in self._lacking_tools

    def _ran_as_written(self) -> bool:
        """Whether the agent made the plan's calls and no other write, and lacks what they omit.

        A read may be made again after a write has changed its result, so the agent may have acted
        on its last result or on its first sound one.
        """
        answered = [at for at, record in enumerate(self._history) if not record.error]
        sound = [at for at in answered if self._episode.faults.get(at) not in SILENT_FAULTS]
        return any(
            self._follows_from({self._made[at]: self._history[at].result for at in steps})
            for steps in (answered, [*answered, *reversed(sound)])
        )

    def _follows_from(self, results: Mapping[Call, Any]) -> bool:
        calls, answer = _outline(self._reference, self._episode.plan, results)
        is_same = set(calls).issubset(self._made) and all(w[1] in calls for w in self._writes)
        omits = any(call not in calls for call in self._unmade)
        return is_same and (omits or (self._is_answer_alone and answer != self._reference.answer))

    def of_the_plan(self, flaw: str) -> Iterator[Blame]:
        """The edits of a flawed plan that were run as written, and not put right."""
        plan, clean = self._episode.plan, self._reference.task.reference
        if not (plan and self._history) or plan == clean:
            return
        ran_as_written = self._ran_as_written()
        given = {step.gives: step for step in reversed(plan)}
        order = [step.gives for step in plan]
        for place, sound in enumerate(clean):
            step = given.get(sound.gives)
            earlier = [each for each in clean[:place] if each.gives in given]
            if step is None:
                if ran_as_written or self._lacks(sound.tool):
                    yield self._after(earlier), "skipped_step"
            elif replace(step, validate=sound.validate) != sound:
                if step.tool == sound.tool:
                    cause = "plan_arguments"
                elif flaw == "semantic_mismatch":  # it chose the tool for its similarity
                    cause = "look_alike"
                else:
                    cause = self._kind_of_tool(step.tool, sound.tool)
                yield from ((at, cause) for at in self._astray(step.tool, sound.tool))
                # The edit may have made a call that is right elsewhere, or no call at all.
                if ran_as_written and not any(True for _ in self._astray(step.tool, sound.tool)):
                    yield self._after(earlier), cause
            elif later := [e for e in earlier if order.index(e.gives) > order.index(step.gives)]:
                own = self._steps_with(step.tool)
                others = [at for each in later for at in self._steps_with(each.tool)]
                if own and others and own[-1] < min(others):
                    yield own[0], "wrong_order"
                elif ran_as_written:
                    yield min(others, default=0), "wrong_order"
        clean_names = {step.gives for step in clean}
        added = {_usual_name(self._reference, s.tool) for s in plan if s.gives not in clean_names}
        for at, call, _ in self._writes:
            if self._has_unwanted and call[0] in added and call not in self._wanted:
                yield at, "wrong_tool"

    def _astray(self, tool: str, sound_tool: str) -> Iterator[int]:
        """The calls to an edited step's tool that the reference does not make, if they mattered."""
        written = {call for _, call, _ in self._writes} if self._has_unwanted else ()
        for at in self._steps_with(tool):
            call = self._made[at]
            is_other = call not in self._wanted or tool != sound_tool
            if is_other and (self._lacks(sound_tool) or call in written):
                yield at

    def _after(self, steps: Sequence[LiveStep]) -> int:
        """The step at which one that follows these was due: where the agent went on, or stopped.

        Their own retries, loops and checks come before that.
        """
        firsts = (own[0] + 1 for step in steps if (own := self._steps_with(step.tool)))
        begun = max(firsts, default=0)
        later = {step.tool for step in self._episode.plan} - {step.tool for step in steps}
        went_on = (at for tool in later for at in self._steps_with(tool) if at >= begun)
        return min(went_on, default=self._end)

    def _kind_of_tool(self, name: str, needed: str) -> str:
        """A look-alike is of the same kind, takes the same subject and has a like name."""
        if name not in self._tools:
            return "wrong_tool"
        tool, sound = self._tools[name], self._tools[needed]
        words, sound_words = in_words(name).split(), in_words(needed).split()
        # Tools that need no subject, as all listings, must share more than their verb.
        subject = sound.required or words[1:]
        shares = not set(subject).isdisjoint([*tool.properties, *sound_words])
        is_alike = shares and not set(words).isdisjoint(sound_words)
        return "look_alike" if is_alike and tool.side_effect == sound.side_effect else "wrong_tool"

    def of_faults_and_writes(self) -> Iterator[Blame]:
        """Faults that were never made good, and writes that should not have been made."""
        last = {call: at for at, call in enumerate(self._made)}
        landed = {call for _, call, _ in self._writes}
        answered = (
            at
            for at, record in enumerate(self._history)
            if record.name != WAIT and not (record.error and record.error.code in LIVE_FAULTS)
        )
        stuck_from, checks = max(answered, default=-1), set(self._checks_of_unmade_writes())
        for at, (call, record) in enumerate(zip(self._made, self._history, strict=True)):
            is_final = last[call] == at
            is_needed = call in self._unmade or (self._is_checked and call not in landed)
            fault = self._episode.faults.get(at)
            if fault == _LOST_WRITE:
                if is_needed and is_final:
                    yield at, _LOST_WRITE
            elif fault in SILENT_FAULTS:
                if is_final and self._misleads(call, record.result):
                    yield at, "corrupted_output"
            elif record.error and record.error.code in LIVE_FAULTS:
                is_stuck = at > stuck_from and bool(self._unmade)
                if is_stuck or (is_final and (is_needed or call in checks)):
                    yield at, "unrecovered_fault"
        if self._has_unwanted:
            yield from self._unwanted_writes()

    def _checks_of_unmade_writes(self) -> Iterator[Call]:
        """A careful agent does not make a write that it cannot read back."""
        for name, arguments in self._reference.calls:
            read = self._tools[name].shown_by
            if read and _call_of(self._reference, name, arguments) in self._unmade:
                yield _call_of(self._reference, read, self._tools[read].own_arguments(arguments))

    def _unwanted_writes(self) -> Iterator[Blame]:
        counts: Counter[Call] = Counter()
        keys = set()
        for at, call, key in self._writes:
            tool = self._tools[call[0]]
            is_partial = self._episode.faults.get(at) == _LOST_WRITE
            if tool.signs_in or is_partial or (key is not None and (call, str(key)) in keys):
                continue
            keys.add((call, str(key)))
            counts[call] += 1
            if counts[call] > max(self._wanted[call], 1) and not tool.idempotent:
                yield at, "repeated_effect"
            elif call not in self._wanted and not self._is_checked:
                kinds = {self._kind_of_tool(tool.name, needed) for needed, _ in self._unmade}
                astray = "look_alike" if "look_alike" in kinds else "wrong_tool"
                yield at, "own_arguments" if tool.name in self._wanted_tools else astray

    def _misleads(self, call: Call, result: Any) -> bool:
        """Whether the reference, had it been given this result, would have acted otherwise."""
        if call not in self._wanted:
            is_for_want_of_one = any(tool == call[0] for tool, _ in self._unmade)
            return is_for_want_of_one or self._is_checked
        results, plan = _reference_results(self._reference), self._reference.task.reference
        misled = _outline(self._reference, plan, results | {call: result})
        return misled != _outline(self._reference, plan, results)

    def _spoils_ungraded(self, call: Call, arguments: Mapping[str, Any]) -> bool:
        """Whether a needed argument, such as a reason, is missing or not the reference's type."""
        reference = self._reference
        return any(
            type(arguments.get(key)) is not type(sound.get(key))
            for name, sound in reference.calls
            if _usual_name(reference, name) == call[0]
            for key in reference.world.ignore.intersection(self._tools[name].required)
        )

    def of_omissions(self) -> Iterator[Blame]:
        """What is left to explain a loss when nothing that was done went wrong."""
        for at, (call, record) in enumerate(zip(self._made, self._history, strict=True)):
            is_refused = record.error is not None and record.error.code not in LIVE_FAULTS
            if not is_refused or call[0] not in self._lacking_tools:
                continue
            if call not in self._wanted or self._spoils_ungraded(call, record.arguments):
                yield at, "own_arguments"
                return
        writes = [call for call in self._wanted if self._is_write(call)]
        unwritten = [place for place, call in enumerate(writes) if call in self._unmade]
        if self._is_answer_alone and any(record.name != WAIT for record in self._history):
            yield self._end, "wrong_answer"
        elif unwritten and len(unwritten) < len(writes) - unwritten[0]:
            went_on = (at for at, call, _ in self._writes if call in writes[unwritten[0] :])
            yield next(went_on, self._end), "skipped_step"
        elif unwritten or not self._episode.handed_in or not self._episode.calls:
            yield self._end, "finished_early"


def _usual_name(reference: Reference, name: str) -> str:
    """One name for a tool and its alternative."""
    tools = reference.tools
    stand_ins = (other.name for other in tools.values() if other.alternative == name)
    return min([name, *stand_ins, (name in tools and tools[name].alternative) or name])


def _call_of(reference: Reference, name: str, arguments: Mapping[str, Any]) -> Call:
    ignored = {KEY_PARAMETER, *reference.world.ignore}
    kept = {
        key: int(value) if isinstance(value, float) and value.is_integer() else value
        for key, value in arguments.items()
        if value is not None and key not in ignored
    }
    return _usual_name(reference, name), json.dumps(kept, sort_keys=True, default=repr)


@functools.lru_cache(maxsize=64)
def _reference_results(reference: Reference) -> dict[Call, Any]:
    """What each of the reference's calls gives. The world is opened for it once."""
    results: dict[Call, Any] = {}
    try:
        with reference.world.open(reference.task) as instance:

            def perform(step: LiveStep, arguments: dict[str, Any]) -> Any:
                result = instance.call(step.tool, arguments)
                results.setdefault(_call_of(reference, step.tool, arguments), result)
                return result

            PlanRun().run(reference.task.reference, perform)
    except WorldError:  # it ran before; a cause is not worth the loss of the episode's score
        pass
    return results


def _outline(
    reference: Reference, plan: Sequence[LiveStep], results: Mapping[Call, Any]
) -> tuple[list[Call], Any]:
    """The calls and the answer of a plan, if its calls gave these results."""
    calls, run = [], PlanRun()

    def perform(step: LiveStep, arguments: dict[str, Any]) -> Any:
        calls.append(_call_of(reference, step.tool, arguments))
        if calls[-1] not in results:
            raise ToolError("bad_arguments", "the call has no result")
        return results[calls[-1]]

    run.run(plan, perform)
    return calls, run.value(reference.task.answer) if reference.task.answer else None
