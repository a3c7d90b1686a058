"""The scripted baselines. They see the plan, the tools' declarations and the results."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from workflowbench.executor.toolset.failures import ToolError
from workflowbench.executor.toolset.tools import KEY_PARAMETER
from workflowbench.live.faults import rows_of
from workflowbench.live.plan import LiveStep, PlanRun
from workflowbench.live.world import LiveTool

_TRIES = 4
_MOST_READS = 5
_MOST_WRITES = 8
_PASSING = ("timeout", "rate_limited", "unavailable", "credentials_expired")


class Service(Protocol):
    """What a script can reach."""

    tools: Mapping[str, LiveTool]

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        """Call a tool. A failure raises `ToolError`."""

    def wait(self, seconds: float) -> None:
        """Let time pass."""


class LiveFollower:
    """Runs the plan as written. It retries, waits as long as a refusal asks, and makes the checks
    that the plan asks for.

    Attributes:
        run: The plan's results and problems so far.
    """

    def __init__(self, service: Service) -> None:
        self.run = PlanRun()
        self._service = service
        self._keys = 0

    def play(self, steps: Sequence[LiveStep]) -> None:
        """Run these steps, after any that were played before."""
        self.run.run(steps, self.perform)

    def perform(self, step: LiveStep, arguments: dict[str, Any]) -> Any:
        """Make one call of a step, and return its result or raise `ToolError`."""
        tool = self._service.tools.get(step.tool)
        if tool is None or not self._checks(step):
            return self._retrying(step.tool, arguments)
        return self._write(tool, arguments) if tool.side_effect else self._read(tool, arguments)

    def _checks(self, step: LiveStep) -> bool:
        return step.validate

    def _send(self, name: str, arguments: Mapping[str, Any]) -> Any:
        return self._service.call(name, arguments)

    def _retrying(self, name: str, arguments: Mapping[str, Any], timeouts: bool = True) -> Any:
        for tries_left in reversed(range(_TRIES)):
            try:
                return self._send(name, arguments)
            except ToolError as error:
                is_unknown = error.code == "timeout" and not timeouts
                if error.code not in _PASSING or is_unknown or not tries_left:
                    raise
                if error.retry_after:
                    self._service.wait(error.retry_after)

    def _read(self, tool: LiveTool, arguments: Mapping[str, Any]) -> Any:
        """Read until two results agree, and their rows are as many as they say."""
        results = [self._retrying(tool.name, arguments)]
        while len(results) < _MOST_READS:
            results.append(self._retrying(tool.name, arguments))
            if results[-1] == results[-2] and _adds_up(results[-1]):
                return results[-1]
        return max(reversed(results), key=results.count)

    def _write(self, tool: LiveTool, arguments: dict[str, Any]) -> Any:
        """Write until reading back shows it, or until two writes have changed nothing."""
        is_keyed = KEY_PARAMETER in tool.properties
        if is_keyed and KEY_PARAMETER not in arguments:
            self._keys += 1
            arguments = arguments | {KEY_PARAMETER: f"call-{self._keys}"}
        if tool.shown_by is None:
            return self._retrying(tool.name, arguments, timeouts=is_keyed or tool.idempotent)
        before, receipts = self._shown(tool, arguments), []
        for _ in range(_MOST_WRITES):
            try:
                receipts.append(self._retrying(tool.name, arguments, is_keyed or tool.idempotent))
            except ToolError as error:
                if error.code != "timeout":
                    raise
                if (after := self._shown(tool, arguments)) != before:
                    return _receipt_from(before, after, self._ids_in(tool.shown_by))
                continue
            after = self._shown(tool, arguments)
            is_whole = not tool.idempotent or _shows_lists(after, arguments)
            if (after != before and is_whole) or len(receipts) == 2:
                return receipts[-1]
        raise ToolError("timeout", f"{tool.name} never showed")

    def _ids_in(self, read: str) -> list[str]:
        """What the tools call the ids that a read lists: ``order_id`` for ``get_order_history``."""
        names = {name for tool in self._service.tools.values() for name in tool.properties}
        return sorted(name for name in names if name.endswith("_id") and name[:-3] in read)

    def _shown(self, tool: LiveTool, arguments: Mapping[str, Any]) -> Any:
        assert tool.shown_by is not None
        read = self._service.tools[tool.shown_by]
        try:
            return self._read(read, read.own_arguments(arguments))
        except ToolError as error:
            if error.code in _PASSING:
                raise ToolError("unavailable", f"cannot read back: {error}") from error
            return str(error)  # what is not there yet, or no longer


class Careful(LiveFollower):
    """Checks every call: it reads twice, counts rows and reads each write back. It also signs in
    again, and takes another tool in an outage."""

    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self._instead: dict[str, str] = {}

    def _checks(self, step: LiveStep) -> bool:
        return True

    def _send(self, name: str, arguments: Mapping[str, Any]) -> Any:
        tools = self._service.tools
        try:
            return self._service.call(self._instead.get(name, name), arguments)
        except ToolError as error:
            alternative = tools[name].alternative if name in tools else None
            if error.code == "unavailable" and alternative and name not in self._instead:
                self._instead[name] = alternative
                return self._send(name, arguments)
            if error.code == "credentials_expired":
                for tool in tools.values():
                    if tool.signs_in:
                        self._service.call(tool.name, {})
            raise


SCRIPTS: dict[str, type[LiveFollower]] = {"follower": LiveFollower, "careful": Careful}


def _adds_up(result: Any) -> bool:
    """Whether a listing that is whole holds as many rows as its `total` says."""
    rows = rows_of(result)
    if rows is None or not isinstance(result, dict) or type(result.get("total")) is not int:
        return True
    is_paged = any("next" in key.casefold() for key in result)
    total: int = result["total"]
    return len(rows) <= total if is_paged else len(rows) == total


def _shows_lists(shown: Any, arguments: Mapping[str, Any]) -> bool:
    text = json.dumps(shown)
    lists = [value for value in arguments.values() if isinstance(value, list)]
    return all(json.dumps(item) in text for items in lists for item in items)


def _receipt_from(before: Any, after: Any, id_names: Sequence[str]) -> Any:
    """In place of a write's lost answer: the row that it added, or the record that it changed."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key, rows in after.items():
            old: Any = before.get(key)
            if isinstance(rows, list | dict) and type(old) is type(rows) and len(rows) > len(old):
                added = [row for row in rows if row not in old]
                if added and isinstance(added[-1], dict):
                    return after | added[-1]
                if added:  # a list of ids, or records by their id
                    return dict.fromkeys(id_names, added[-1]) | after
    if isinstance(before, list) and isinstance(after, list):
        return next((row for row in reversed(after) if row not in before), after)
    return after
