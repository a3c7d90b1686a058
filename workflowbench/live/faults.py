"""Faults around real calls. One strikes only where the world's tools give a way to survive it."""

import contextlib
import hashlib
import json
import re
import struct
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from random import Random
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.executor.toolset.tools import KEY_PARAMETER
from workflowbench.live.world import Instance, LiveTool

# Each fault's default chance on a call that it can strike; an outage's is for a whole episode.
# A fault's place here names its random stream, so a new one goes last.
DEFAULT_RATES = {
    "timeout": 0.06,
    "rate_limited": 0.03,
    "unavailable": 0.08,
    "credentials_expired": 0.01,
    "stale_read": 0.08,
    "short_result": 0.08,
    "wrong_value": 0.04,
    "lost_write": 0.05,
}
LIVE_FAULTS = tuple(DEFAULT_RATES)
SILENT_FAULTS = ("stale_read", "short_result", "wrong_value", "lost_write")

MOST_ERRORS_IN_A_ROW = 2

_DRAWS = struct.Struct(f"<{len(LIVE_FAULTS)}I")
_WORD = 2**32
_as_json = json.JSONEncoder(sort_keys=True, default=repr).encode
_UNHARMED = object()


def fault_rates(
    every: float | None = None, named: Mapping[str, float] | None = None
) -> dict[str, float]:
    """Each fault's chance: as `named`, or else `every`, or else its default."""
    if named is not None and not isinstance(named, Mapping):
        raise WorkflowBenchError(f"fault_rates must map faults to rates: {named!r:.60}")
    rates = dict(DEFAULT_RATES) if every is None else dict.fromkeys(LIVE_FAULTS, every)
    for name, rate in (rates := rates | dict(named or {})).items():
        check_choice("fault", name, LIVE_FAULTS)
        if isinstance(rate, bool) or not isinstance(rate, int | float) or not 0 <= rate <= 1:
            raise WorkflowBenchError(f"the rate of {name} must be from 0 to 1, got {rate!r}")
    return rates


def is_repeatable(tool: LiveTool) -> bool:
    """Whether a write can be sent twice and still happen once."""
    return tool.idempotent or KEY_PARAMETER in tool.properties


def faults_for(tool: LiveTool, tools: Mapping[str, LiveTool]) -> tuple[str, ...]:
    """The faults that the tool's declaration leaves a way to survive."""
    if tool.signs_in:
        return ()
    possible = {
        "timeout": not tool.side_effect or is_repeatable(tool) or tool.shown_by,
        "rate_limited": True,
        "unavailable": tool.alternative,
        "credentials_expired": any(other.signs_in for other in tools.values()),
        "stale_read": not tool.side_effect,
        "short_result": not tool.side_effect,
        "wrong_value": not tool.side_effect,
        "lost_write": tool.side_effect and tool.shown_by,
    }
    return tuple(fault for fault in LIVE_FAULTS if possible[fault])


def can_spoil(fault: str, results: Iterable[Any]) -> bool:
    """Whether any of a tool's results holds what the fault needs: rows, or a number to change."""
    if fault == "short_result":
        return any(len(rows_of(result) or ()) > 1 for result in results)
    if fault == "wrong_value":
        return any(any(_numbers_in(result)) for result in results)
    return True


class FaultInjector:
    """An instance behind an unreliable network.

    Each draw is a hash of the seed, the tool, its arguments and the attempt, so every agent and
    plan meets the same fault at the same call. A call fails at most twice in a row, and a wrong
    result is followed by two true ones, so that reading until two agree finds the truth.

    An earlier state, or one in which a lost write happened, is made by repeating the episode's
    writes on another instance. So a world needs no way to roll back.

    Attributes:
        struck: The faults that have struck, in order.
    """

    def __init__(
        self,
        instance: Instance,
        reopen: Callable[[], Instance],
        tools: Mapping[str, LiveTool],
        rates: Mapping[str, float],
        seed: str,
        ignore: Collection[str] = (),
        ignore_patterns: Collection[str] = (),
    ) -> None:
        self.struck: list[str] = []
        self._instance, self._reopen, self._tools = instance, reopen, tools
        self._rates, self._seed, self._patterns = rates, seed, ignore_patterns
        # A result does not say which table a field is from.
        self._ignore = {*ignore, *(name.rpartition(".")[2] for name in ignore)}
        self._signing_in = {name: tool for name, tool in tools.items() if tool.signs_in}
        self._left_out = {KEY_PARAMETER, *ignore}
        self._limits: dict[str, list[tuple[int, float]]] = {}
        self._outages: dict[str, float] = {}
        self._attempts: Counter[str] = Counter()
        self._errors: Counter[str] = Counter()
        self._truths_owed: dict[str, int] = {}
        self._writes: list[tuple[str, Mapping[str, Any]]] = []
        self._late: tuple[str, Mapping[str, Any]] | None = None
        self._last_result: dict[str, Any] = {}
        self._clock = 0.0
        self._throttled_until: dict[str, float] = {}
        self._expired = False

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Call a tool, which takes a second of the episode's clock. It raises `ToolError`."""
        self._clock += 1
        late, self._late = self._late, None
        try:
            return self._call(self._tools[name], arguments)
        finally:
            self._land(late)

    def wait(self, seconds: float) -> None:
        """Let time pass, in which any write that is on its way lands."""
        self._clock += seconds
        late, self._late = self._late, None
        self._land(late)

    def _land(self, late: tuple[str, Mapping[str, Any]] | None) -> None:
        if late is not None:
            with contextlib.suppress(ToolError):
                self._real(self._tools[late[0]], late[1])

    def _real(self, tool: LiveTool, arguments: Mapping[str, Any]) -> Any:
        result = self._instance.call(tool.name, arguments)
        if tool.side_effect:
            self._writes.append((tool.name, arguments))
        return result

    def _call(self, tool: LiveTool, arguments: Mapping[str, Any]) -> Any:
        if tool.signs_in:
            result, self._expired = self._real(tool, arguments), False
            return result
        self._refuse_if_blocked(tool)
        told = {n: v for n, v in arguments.items() if v is not None and n not in self._left_out}
        call = f"{tool.name} {_as_json(told)}"
        draw = f"{call} {self._attempts[call]}"
        self._attempts[call] += 1
        for fault in self._drawn(tool, draw):
            chance = Random(f"{self._seed} {draw} {fault}".encode(errors="replace"))
            if fault in SILENT_FAULTS and not self._truths_owed.get(call):
                result = self._mislead(fault, tool, arguments, chance)
                if result is not _UNHARMED:
                    self.struck.append(fault)
                    self._truths_owed[call] = 2
                    self._errors[call] = 0
                    return result
            may_fail = fault not in SILENT_FAULTS and self._errors[call] < MOST_ERRORS_IN_A_ROW
            if may_fail and (error := self._fail(fault, tool, arguments, chance)):
                self.struck.append(fault)
                self._errors[call] += 1
                raise error
        if self._truths_owed.get(call):
            self._truths_owed[call] -= 1
        self._errors[call] = 0
        result = self._last_result[tool.name] = self._real(tool, arguments)
        return result

    def _words(self, about: str) -> tuple[int, ...]:
        """A uniform draw below `_WORD` for each fault."""
        digest = hashlib.blake2b(f"{self._seed} {about}".encode(errors="replace")).digest()
        return _DRAWS.unpack_from(digest)

    def _rate(self, tool: str, fault: str) -> float:
        return self._rates.get(f"{tool}:{fault}", self._rates.get(fault, 0))

    def _drawn(self, tool: LiveTool, draw: str) -> list[str]:
        """Those that strike at the lowest rate come first, so a higher rate never swaps a fault."""
        if tool.name not in self._limits:
            self._limits[tool.name] = [
                (LIVE_FAULTS.index(fault), rate * _WORD)
                for fault in (faults_for(tool, self._signing_in))
                if fault != "unavailable" and (rate := self._rate(tool.name, fault))
            ]
        if not (limits := self._limits[tool.name]):
            return []
        words = self._words(draw)
        onsets = [(words[at] / limit, LIVE_FAULTS[at]) for at, limit in limits if words[at] < limit]
        return [fault for _, fault in sorted(onsets)]

    def _outage_onset(self, tool: LiveTool) -> float:
        if tool.name not in self._outages:
            limit = self._rate(tool.name, "unavailable") * _WORD if tool.alternative else 0
            word = self._words(tool.name)[LIVE_FAULTS.index("unavailable")]
            self._outages[tool.name] = word / limit if limit else 1
        return self._outages[tool.name]

    def _refuse_if_blocked(self, tool: LiveTool) -> None:
        if self._expired:
            raise _expired()
        if (wait := self._throttled_until.get(tool.name, 0) - self._clock) > 0:
            raise _throttled(wait)
        other = self._tools[tool.alternative] if tool.alternative else None
        if other and self._outage_onset(tool) < min(1, self._outage_onset(other)):
            self.struck.append("unavailable")
            raise ToolError("unavailable", "503 Service Unavailable")

    def _fail(
        self, fault: str, tool: LiveTool, arguments: Mapping[str, Any], chance: Random
    ) -> ToolError | None:
        if fault == "credentials_expired":
            self._expired = True
            return _expired()
        if fault == "rate_limited":
            wait = chance.randint(5, 30)
            self._throttled_until[tool.name] = self._clock + wait
            return _throttled(wait)
        if tool.side_effect:
            if not is_repeatable(tool) and self._unlanded(tool, arguments) is _UNHARMED:
                return None
            fate = chance.choice(["lost", "landed", "late"][: 2 + is_repeatable(tool)])
            if fate == "landed":
                self._land((tool.name, arguments))
            elif fate == "late":
                self._late = tool.name, arguments
        return ToolError("timeout", "504 Gateway Timeout: the upstream server did not answer")

    def _mislead(
        self, fault: str, tool: LiveTool, arguments: Mapping[str, Any], chance: Random
    ) -> Any:
        if fault == "stale_read":
            return self._earlier_result(tool, arguments)
        if fault == "lost_write":
            return self._lose(tool, arguments, chance)
        result = _outcome(self._instance, tool.name, arguments)
        if fault == "wrong_value":
            return result if _change_a_number(result, chance) else _UNHARMED
        previous = self._last_result.get(tool.name)
        return result if _spoil_rows(result, previous, arguments, chance) else _UNHARMED

    def _earlier_result(self, tool: LiveTool, arguments: Mapping[str, Any]) -> Any:
        """As the read was before the latest write that changed it."""
        if not self._writes:
            return _UNHARMED
        with self._reopen() as shadow:
            results = [_outcome(shadow, tool.name, arguments)]
            for write in self._writes:
                if isinstance(_outcome(shadow, *write), ToolError):
                    return _UNHARMED
                results.append(_outcome(shadow, tool.name, arguments))
        now = self._essence(results[-1])
        # A replica that lags would say "not found"; an agent cannot tell that from the truth.
        earlier = [each for each in results if not isinstance(each, ToolError)]
        return next((e for e in reversed(earlier) if self._essence(e) != now), _UNHARMED)

    def _lose(self, tool: LiveTool, arguments: Mapping[str, Any], chance: Random) -> Any:
        """Acknowledge the whole write, and make none of it, or the first part of a list."""
        receipt = self._unlanded(tool, arguments)
        lists = [n for n, v in arguments.items() if isinstance(v, list) and len(v) > 1]
        if receipt is not _UNHARMED and lists and tool.idempotent and chance.random() < 0.5:
            part = arguments[lists[0]][: chance.randrange(1, len(arguments[lists[0]]))]
            self._land((tool.name, {**arguments, lists[0]: part}))
        return receipt

    def _unlanded(self, tool: LiveTool, arguments: Mapping[str, Any]) -> Any:
        """What the write would return, if reading back would show whether it happened."""
        assert tool.shown_by is not None
        read = tool.shown_by, self._tools[tool.shown_by].own_arguments(arguments)
        with self._reopen() as shadow:
            if any(isinstance(_outcome(shadow, *write), ToolError) for write in self._writes):
                return _UNHARMED
            before = self._essence(_outcome(shadow, *read))
            receipt = _outcome(shadow, tool.name, arguments)
            is_shown = self._essence(_outcome(shadow, *read)) != before
        return receipt if is_shown and not isinstance(receipt, ToolError) else _UNHARMED

    def _essence(self, result: Any) -> Any:
        """A result without its times, and whatever else the world does not grade."""
        if isinstance(result, dict):
            return {k: self._essence(v) for k, v in result.items() if k not in self._ignore}
        if isinstance(result, list):
            return [self._essence(item) for item in result]
        if isinstance(result, ToolError):
            result = str(result)
        for pattern in self._patterns if isinstance(result, str) else ():
            result = re.sub(pattern, "", result)
        return result


def _outcome(instance: Instance, name: str, arguments: Mapping[str, Any]) -> Any:
    try:
        return instance.call(name, arguments)
    except ToolError as error:
        return error


def _expired() -> ToolError:
    return ToolError("credentials_expired", "401 Unauthorized: the session has expired")


def _throttled(seconds: float) -> ToolError:
    return ToolError("rate_limited", f"429 Too Many Requests (Retry-After: {seconds:g})", seconds)


def rows_of(result: Any) -> list[Any] | None:
    """The rows of a result that is a listing: a list, or an object with a list at its top."""
    parts = result.values() if isinstance(result, dict) else [result]
    return max((part for part in parts if isinstance(part, list)), key=len, default=None)


def _spoil_rows(result: Any, previous: Any, arguments: Mapping[str, Any], chance: Random) -> bool:
    """Drop a row. On a later page, perhaps repeat the last row of the page before in its place."""
    rows, earlier = rows_of(result), rows_of(previous)
    if not rows or len(rows) < 2:
        return False
    fields = previous.items() if isinstance(previous, dict) else ()
    cursors = [value for key, value in fields if "next" in key.casefold() and value]
    if earlier and any(value in cursors for value in arguments.values()) and chance.random() < 0.5:
        rows[0] = earlier[-1]
    else:
        del rows[chance.randrange(len(rows))]
    return True


def _change_a_number(result: Any, chance: Random) -> bool:
    """An amount, never an id: a wrong id leaves an agent nothing to doubt."""
    places = list(_numbers_in(result))
    if not places:
        return False
    holder, key = chance.choice(places)
    value = holder[key]
    wrong = value * 10 if value and chance.random() < 0.3 else value + chance.randint(1, 9)
    holder[key] = round(wrong, 6)
    return True


def _numbers_in(value: Any) -> Iterator[tuple[dict[str, Any], str]]:
    for item in value if isinstance(value, list) else ():
        yield from _numbers_in(item)
    for key, part in value.items() if isinstance(value, dict) else ():
        is_name = key.casefold().endswith(("id", "number", "cursor", "page", "offset"))
        if type(part) in (int, float) and not is_name:
            yield value, key
        else:
            yield from _numbers_in(part)
