"""One run's state, and the actions that are safe in it. Rules or an agent choose among them."""

import asyncio
import datetime
import hashlib
import json
import os
import random
import time
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Generator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from workflowbench.errors import check_choice
from workflowbench.executor.definition.checking import objection
from workflowbench.executor.definition.loops import NO_RESULT, Skipped, join_pages, next_page
from workflowbench.executor.definition.spec import WorkflowSpec
from workflowbench.executor.definition.values import Absent, is_same, own_copy
from workflowbench.executor.redacting import redact
from workflowbench.executor.runtime.faults import Injector
from workflowbench.executor.runtime.files import (
    ABSENT,
    digests,
    overlapping,
    path_objects_in,
    paths_in,
)
from workflowbench.executor.runtime.inputs import StepInputs
from workflowbench.executor.runtime.journal import CallJournal, Entry
from workflowbench.executor.runtime.resuming import forget
from workflowbench.executor.toolset.failures import Failure
from workflowbench.executor.toolset.loading import Toolset
from workflowbench.executor.toolset.tools import KEY_PARAMETER, CallResult, call_function, within
from workflowbench.simulator.kernel.codes import Outcome

LONGEST_BACKOFF = 30
LONGEST_RETRY_AFTER = 300
MOST_PAGES = 1000

Decision = Literal["run", "skip", "stop"]

_JITTER = random.Random()


class StoppedByUser(Exception):
    """The user declined to go on."""


@dataclass(frozen=True)
class Proposal:
    """A call that is about to be made. `last_error` is why the step's previous call failed."""

    step: str
    tool: str
    arguments: Mapping[str, Any]
    side_effect: bool
    last_error: str


@dataclass
class Efforts:
    """What this run has tried for a step. A resumed run starts these afresh."""

    spent: Counter[str] = field(default_factory=Counter)  # each tool's calls that came to nothing
    outages: Counter[str] = field(default_factory=Counter)
    expired: set[str] = field(default_factory=set)
    hopeless: set[str] = field(default_factory=set)
    declined: set[str] = field(default_factory=set)  # a loop's calls that the user skipped
    not_before: dict[str, float] = field(default_factory=dict)
    error: str = ""
    started: bool = False
    running: str | None = None


@dataclass
class WorkflowRun:
    spec: WorkflowSpec
    toolset: Toolset
    journal: CallJournal
    signatures: Mapping[str, str]
    identity: str
    injector: Injector
    places: asyncio.Semaphore
    approve: Callable[[Proposal], Decision] | None
    changed: Callable[[str], None] = lambda step: None
    notes: list[str] = field(default_factory=list)
    stopping: bool = False

    def __post_init__(self) -> None:
        self.inputs = StepInputs(self.spec, self.journal)
        self.efforts = {name: Efforts() for name in self.spec.steps}
        self.effects_in_flight: set[asyncio.Task[Outcome]] = set()
        self._digesting = asyncio.Lock()

    def is_effect(self, name: str, tool: str) -> bool:
        """Whether the call has a side effect: the step or the tool says so, or neither says."""
        stated = {self.spec.steps[name].side_effect, self.toolset.tools[tool].side_effect}
        return True in stated or False not in stated

    def is_repeatable(self, name: str, tool: str) -> bool:
        stated, real = self.spec.steps[name].idempotent, self.toolset.tools[tool]
        return real.idempotent or real.takes_key if stated is None else stated

    def is_ready(self, name: str) -> bool:
        needs = self.spec.needs[name]
        return not self.journal[name].settled and all(self.journal[n].settled for n in needs)

    def has_tries(self, name: str, tool: str) -> bool:
        """After a side effect that may have happened, only an idempotent repeat of it is safe."""
        efforts, doubt = self.efforts[name], self.journal[name].doubt
        if doubt is not None and not (doubt == tool and self.is_repeatable(name, tool)):
            return False
        return tool not in efforts.hopeless and efforts.spent[tool] <= self.spec.steps[name].retries

    def usable_tools(self, name: str) -> list[str]:
        return [tool for tool in self.spec.steps[name].tools if self.has_tries(name, tool)]

    def admit(self, name: str) -> bool:
        """Whether a ready step is to be called. If not, it is skipped or has failed."""
        step = self.spec.steps[name]
        try:
            if step.for_each:
                self.inputs.items(name)
                return True
            reason = self.inputs.reason_to_skip(name)
            if reason is None:
                self.inputs.arguments(name)
                return True
        except Skipped:
            self._skip(name, "it reads the output of a call that was skipped")
        except Absent as absent:
            self._give_up(name, str(absent))
        except Exception as error:  # values that cannot be compared
            self._give_up(name, f"cannot test {' and '.join(map(str, step.when))}: {error}")
        else:
            self._skip(name, reason)
        return False

    def _skip(self, name: str, reason: str) -> None:
        if self.journal[name].doubt or self.journal[name].has_partial_effect:
            self._give_up(name, reason)
            return
        step = self.spec.steps[name]
        self.efforts[name].started = True
        self.journal.write(
            Entry(
                event="skip",
                step=name,
                signature=self.signatures.get(name, ""),
                message=redact(reason),
                value=step.otherwise,
                has_value=step.has_default,
            )
        )
        self.changed(name)

    def _give_up(self, name: str, reason: str) -> None:
        self.efforts[name].hopeless.update(self.spec.steps[name].tools)
        self.efforts[name].error = redact(reason)
        self.changed(name)

    async def attempt(self, name: str, tool: str) -> Outcome | None:
        """Back off if need be, call the tool and validate its output. None if the user skips it."""
        if self.spec.steps[name].is_loop:
            return await self._loop(name, tool)
        return await self._attempt(name, tool, self.inputs.arguments(name))

    async def _loop(self, name: str, tool: str) -> Outcome | None:
        """Make the calls that a loop still lacks, in order, until one fails."""
        efforts, calls = self.efforts[name], self._calls_due(name)
        try:
            for part, arguments in calls:
                outcome = await self._attempt(name, tool, arguments, part)
                if outcome != Outcome.DELIVERED:
                    return outcome
                efforts.spent[tool], efforts.error = 0, ""  # each call has its own retries
        except Absent as absent:
            self._give_up(name, str(absent))
            return None
        return Outcome.DELIVERED if self.journal[name].settled == "done" else None

    def _calls_due(self, name: str) -> Generator[tuple[str, dict[str, Any]], None, None]:
        """Yield the name and arguments of each call that is not in the journal, then join them."""
        step, history = self.spec.steps[name], self.journal[name]
        seen: Counter[str] = Counter()
        results, is_whole = [], True
        for item in self.inputs.items(name):
            result, arguments = NO_RESULT, item
            for _ in range(MOST_PAGES):
                if arguments is None:
                    break
                # By its arguments, so that a list that is read again may come in another order.
                digest = _digest(arguments)
                seen[digest] += 1
                part = f"{digest}-{seen[digest]}"
                if part in self.efforts[name].declined:
                    result, arguments = NO_RESULT, None
                    break
                if part not in history.parts:
                    yield part, arguments
                made = history.parts[part]
                if step.pages and not made.has_value:
                    raise Absent("no output of one of its pages was saved")
                is_whole &= made.has_value
                result = made.value if result is NO_RESULT else join_pages(result, made.value)
                onward = next_page(step.pages, made.value)
                arguments = onward and arguments | onward
            if arguments is not None:
                raise Absent(f"it is over the limit of {MOST_PAGES:,} pages")
            results.append(result)
        if history.doubt:
            raise Absent("the call that is in doubt is no longer among its items")
        if not step.for_each and results[0] is NO_RESULT:
            self._skip(name, "you skipped it")
            return
        values = [step.otherwise if each is NO_RESULT else each for each in results]
        left_out = [at for at, each in enumerate(results) if each is NO_RESULT]
        entry = Entry(
            event="join",
            step=name,
            tool=history.calls[-1].tool if history.calls else step.tool,
            signature=self.signatures.get(name, ""),
            side_effect=history.has_partial_effect,
            value=(values if step.for_each else values[0]) if is_whole else None,
            has_value=is_whole,
            left_out=[] if step.has_default else left_out,
        )
        if history.settled and not is_same(history.value, entry.value):
            forget(self.spec, self.journal, name)
        self.efforts[name].started = True
        self.journal.write(entry)
        self.changed(name)

    async def _attempt(
        self, name: str, tool: str, asked: dict[str, Any], part: str = ""
    ) -> Outcome | None:
        efforts, effect = self.efforts[name], self.is_effect(name, tool)
        await asyncio.sleep(efforts.not_before.get(tool, 0) - time.monotonic())
        async with self.places:
            arguments = self._prepared(name, tool, own_copy(asked), part)
            if not self._approved(Proposal(name, tool, arguments, effect, efforts.error)):
                if part and not self.journal[name].doubt:
                    efforts.declined.add(part)
                elif not self.journal[name].settled:
                    self._skip(name, "you skipped it")
                return None
            if not effect:
                return await self._call(name, tool, arguments, part)
            # Cancelling it halfway would leave it in doubt, so it is seen through.
            call = asyncio.create_task(self._call(name, tool, arguments, part))
            self.effects_in_flight.add(call)
            call.add_done_callback(self.effects_in_flight.discard)
            return await asyncio.shield(call)

    def _approved(self, proposal: Proposal) -> bool:
        decision = "run"
        if self.stopping:
            decision = "stop"
        elif self.approve:
            decision = self.approve(proposal)
            check_choice("decision", decision, ("run", "skip", "stop"))
        if decision == "stop":
            self.stopping = True
            raise StoppedByUser
        return decision == "run"

    def _prepared(
        self, name: str, tool: str, arguments: dict[str, Any], part: str
    ) -> dict[str, Any]:
        real = self.toolset.tools[tool]
        for parameter in real.parameters or ():
            value = arguments.get(parameter.name)
            # JSON Schema counts 2.0 as an integer, and Python does not.
            if parameter.type == "integer" and type(value) is float and value.is_integer():
                arguments[parameter.name] = int(value)
        if real.takes_key:
            generation = self.journal[name].generation
            about = f"{self.identity} {name} {generation} {part}".rstrip()
            key = uuid.uuid5(uuid.NAMESPACE_OID, about)
            arguments.setdefault(KEY_PARAMETER, str(key))
        return arguments

    async def _call(self, name: str, tool: str, arguments: dict[str, Any], part: str) -> Outcome:
        step, efforts = self.spec.steps[name], self.efforts[name]
        real, effect = self.toolset.tools[tool], self.is_effect(name, tool)
        attempt = sum(call.tool == tool for call in self.journal[name].calls)
        about = partial(Entry, step=name, tool=tool, side_effect=effect)
        about = partial(about, part=part) if part else about
        efforts.started, efforts.running, began = True, tool, time.monotonic()
        try:
            self.changed(name)
            given = paths_in(arguments) if self.journal.folder else set()
            # A side effect may change what other steps were given, by another name or in part.
            reach, watched = set(given), list(self.journal.watched)
            if effect and given and watched:
                reach |= await call_function(overlapping, watched, given)
            before = await self._digests(reach)
            files = dict.fromkeys(path_objects_in(arguments) if given else (), ABSENT)
            files |= {path: digest for path, digest in before.items() if path in given}
            signature = self.signatures.get(name, "")
            self.journal.write(about(event="start", signature=signature, files=files))
            if effect:
                await asyncio.sleep(0)  # so that side effects that start together share one sync
                self.journal.sync()
            call = partial(call_function, self.toolset.owners[tool].execute, real, arguments)
            result = await within(
                step.timeout, partial(self.injector.call, name, tool, attempt, effect, call)
            )
            if not result.failure and (
                complaint := await objection(step, real, self.toolset, result.value)
            ):
                result = CallResult(failure=Failure(Outcome.INVALID, redact(complaint)))
            seconds = round(time.monotonic() - began, 4)
            # If a file changes under a step that only reads, that is not the step's doing.
            writable = reach if effect else reach - before.keys()
            after = await self._digests(writable)
        finally:
            efforts.running = None
        wrote = {p: after.get(p, ABSENT) for p in writable if after.get(p) != before.get(p)}
        ending = partial(about, event="end", seconds=seconds, wrote=wrote)
        if failure := result.failure:
            self._note_failure(name, tool, failure)
            outcome, landed = failure.outcome.name.lower(), failure.may_have_landed
            entry = ending(outcome=outcome, message=failure.message, may_have_landed=landed)
        else:
            history = self.journal[name]
            if history.settled and not part and not is_same(history.value, result.value):
                forget(self.spec, self.journal, name)  # a second call has overturned the first
            entry = ending(outcome="delivered", value=result.value, has_value=True)
        self.journal.write(entry)
        self.changed(name)
        return failure.outcome if failure else Outcome.DELIVERED

    async def _digests(self, paths: Collection[str]) -> dict[str, str]:
        if not (paths and self.journal.folder):
            return {}
        async with self._digesting:  # so that the journal has them in the order they were taken
            found: dict[str, str] = await call_function(digests, paths, self.journal.folder)
        return found

    def _note_failure(self, name: str, tool: str, failure: Failure) -> None:
        efforts = self.efforts[name]
        efforts.error = f"{tool}: {failure.outcome.name.lower()}: {failure.message}"
        efforts.spent[tool] += 1
        efforts.outages[tool] += failure.outcome == Outcome.UNAVAILABLE
        if failure.outcome == Outcome.CREDENTIALS_EXPIRED:
            efforts.expired.add(tool)
        if failure.outcome == Outcome.BAD_ARGUMENTS:
            efforts.hopeless.add(tool)
        if failure.retry_after > LONGEST_RETRY_AFTER:
            efforts.hopeless.add(tool)
            efforts.error += f" (it asks for a wait of {failure.retry_after:g} s)"
        backoff = self.spec.steps[name].backoff * 2 ** (efforts.spent[tool] - 1)
        jittered = min(backoff * _JITTER.uniform(1, 1.25), LONGEST_BACKOFF)
        efforts.not_before[tool] = time.monotonic() + max(jittered, failure.retry_after)

    async def renew(self, name: str, tool: str) -> None:
        """Renew a tool's credentials. If that fails, the tool is given up for this step."""
        efforts, renew = self.efforts[name], self.toolset.owners[tool].renew
        result = await within(self.spec.steps[name].timeout, partial(call_function, renew))
        efforts.expired.discard(tool)
        if result.failure:
            efforts.hopeless.add(tool)
            efforts.error += f" (not renewed: {result.failure.message})"
            self.changed(name)
        else:
            self.injector.note_renewal(tool)


def _digest(arguments: dict[str, Any]) -> str:
    """A hash that is the same in every process. An object that is not data counts by its type."""

    def as_text(value: Any) -> str:
        is_data = isinstance(value, os.PathLike | datetime.date)
        return str(value) if is_data else type(value).__name__

    text = json.dumps(sorted(arguments.items()), default=as_text, skipkeys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
