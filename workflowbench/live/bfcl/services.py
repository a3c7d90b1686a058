"""Running BFCL's tool classes for one episode, and reading their state as tables."""

import contextlib
import copy
import decimal
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.functions import Signature
from workflowbench.live.grading import State, StateTable
from workflowbench.live.world import Instance, LiveTool

_RECORDS = ("tweets", "orders", "ticket_queue", "booking_record", "credit_card_list")
# Counters, and what only says who is signed in: signing in to look at something is no change.
_UNGRADED = re.compile(
    r"_.*|.*_count(er)?|.*token.*|user_(first|last)_name|current_user|authenticated|generated_ids"
    r"|remainingUnlockedDoors"
)
_SIGNED_OUT = {
    "logout": ("TicketAPI", "current_user"),
    "trading_logout": ("TradingBot", "authenticated"),
}
_MOST_DIGITS = 1000  # its arithmetic takes any precision, and as long as that needs


@dataclass
class Scenario:
    """A task's starting state and tools, with what its gold calls showed.

    Attributes:
        draws: The random state in which each tool's first, second... gold call was made.
        free_files: The files whose text the gold calls made up, so that any text will do.
    """

    classes: Mapping[str, type]
    config: Mapping[str, Any]
    tools: dict[str, LiveTool]
    methods: Mapping[str, tuple[str, Signature]]
    gold_tools: set[str] = field(default_factory=set)
    draws: dict[tuple[str, int], Any] = field(default_factory=dict)
    free_files: set[str] = field(default_factory=set)


class Services(Instance):
    """BFCL's classes. A tool draws the random numbers that it drew in the gold calls, whatever
    else was called, and a call that fails changes nothing."""

    def __init__(self, scenario: Scenario, is_gold: bool = False) -> None:
        self._scenario, self._is_gold = scenario, is_gold
        self._writes: list[tuple[str, Mapping[str, Any]]] = []
        self._rebuild()

    def _rebuild(self) -> None:
        self._made: Counter[str] = Counter()
        self._objects = {name: service() for name, service in self._scenario.classes.items()}
        for name, service in self._objects.items():
            if hasattr(service, "_load_scenario"):
                service._load_scenario(copy.deepcopy(self._scenario.config.get(name, {})))
        for write in self._writes:
            self._dispatch(*write)

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        if name not in self._scenario.tools:
            raise ToolError("bad_arguments", f"404 Not Found: there is no tool {name}")
        tool, checked = (
            self._scenario.tools[name],
            self._scenario.methods[name][1].checked(arguments),
        )
        try:
            json.dumps(checked, allow_nan=False, ensure_ascii=False).encode()
            if checked.get("precision", 0) > _MOST_DIGITS:
                raise ValueError(f"the precision is at most {_MOST_DIGITS}")
            result = self._dispatch(name, checked)
        except Exception as error:  # its tools refuse by raising, too
            if tool.side_effect:
                self._rebuild()
            why = str(error) if type(error) in (ToolError, ValueError) else repr(error)
            raise ToolError("bad_arguments", why) from None
        if tool.side_effect:
            self._writes.append((name, checked))
        return result

    def _dispatch(self, name: str, arguments: Mapping[str, Any]) -> Any:
        tool, draws = self._scenario.tools[name], self._scenario.draws
        service = self._objects[self._scenario.methods[name][0]]
        draw = name, self._made[name]
        if (random := getattr(service, "_random", None)) is not None:
            if self._is_gold:
                draws.setdefault(draw, random.getstate())
            elif draw in draws:
                random.setstate(draws[draw])
            else:
                random.seed(str(draw))
        with decimal.localcontext():  # square_root sets the precision for the whole thread
            returned = getattr(service, name)(**copy.deepcopy(arguments))
        result = json.loads(json.dumps(returned, default=float, allow_nan=False))
        first = result[0] if isinstance(result, list) and len(result) == 1 else result
        if isinstance(first, dict) and "error" in first:
            raise ToolError("bad_arguments", str(first["error"]))
        if isinstance(first, str) and first.startswith("Error: "):
            raise ToolError("bad_arguments", first.removeprefix("Error: "))
        self._made[name] += tool.side_effect and not tool.idempotent
        return {} if result is None else result

    def shown(self, tool: LiveTool, arguments: Mapping[str, Any]) -> Any:
        """What reading this write back gives now, or None if it cannot be read."""
        read = self._scenario.tools.get(tool.shown_by or "")
        with contextlib.suppress(ToolError):
            return read and self.call(read.name, read.own_arguments(arguments))
        return None

    def files(self) -> Iterator[tuple[str, str | None]]:
        """Each file's path and text, and each folder's path with None."""
        system = self._objects.get("GorillaFileSystem")
        pending: list[Any] = [("", system.root, (system.root.contents,))] if system else []
        while pending:
            path, folder, above = pending.pop()
            for name, item in folder.contents.items():
                yield f"{path}/{name}", getattr(item, "content", None)
                # Its cp shares folders, so that one can come to hold itself.
                if hasattr(item, "contents") and not any(item.contents is c for c in above):
                    pending.append((f"{path}/{name}", item, (*above, item.contents)))

    def snapshot(self) -> State:
        scenario = self._scenario
        files = [
            (path, text and (path in scenario.free_files or text.strip()))
            for path, text in self.files()
        ]
        tables = {"files": StateTable(("path", "text"), files, ("path",))}
        values = [
            (f"{owner}.signed_in", bool(getattr(self._objects[owner], attribute)))
            for tool, (owner, attribute) in _SIGNED_OUT.items()
            if tool in scenario.gold_tools
        ]
        # The pedal must be down to start the engine, and may be let go afterwards.
        passing = {"root", "brakePedalStatus" if "startEngine" in scenario.gold_tools else ""}
        for owner, service in self._objects.items():
            for name, value in vars(service).items():
                if _UNGRADED.fullmatch(name) or name in passing:
                    continue
                if (rows := _rows(name, value, scenario.config.get(owner, {}))) is None:
                    values.append((f"{owner}.{name}", _cell(value)))
                else:
                    tables[name] = _table(name, rows)
        return tables | {"settings": StateTable(("name", "value"), values, ("name",))}


def _rows(name: str, value: Any, config: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """An attribute of one of BFCL's classes as rows, or None if it is a single value."""
    if name == "ticket_queue":
        first = {ticket.get("id"): ticket for ticket in config.get(name, ())}
        return [
            ticket
            | {
                f"new_{text}": ticket.get(text) != first.get(ticket.get("id"), ticket).get(text)
                for text in ("title", "description")
            }
            for ticket in value
        ]
    if name in _RECORDS:
        return [row | {"id": key} for key, row in value.items() if isinstance(row, dict)]
    if name == "user_map":
        return [{"id": key, "name": user} for user, key in value.items()]
    if name == "inbox":
        return [{"receiver_id": next(iter(message), None)} for message in value]
    if name == "comments":
        return [{"tweet_id": key} for key, comments in value.items() for _ in comments]
    if name == "retweets" and isinstance(value, dict):
        return [{"tweet_id": key} for keys in value.values() for key in keys]
    if isinstance(value, dict):
        return [{"key": key, "value": part} for key, part in value.items()]
    if isinstance(value, list):
        return [item if isinstance(item, dict) else {"item": item} for item in value]
    return None


def _table(name: str, rows: Sequence[Mapping[str, Any]]) -> StateTable:
    columns = tuple(sorted({column for row in rows for column in row}))
    cells = [tuple(_cell(row.get(column)) for column in columns) for row in rows]
    has_ids = name in (*_RECORDS, "user_map")
    key = ("id",) if has_ids else ("key",) if "key" in columns else ()
    return StateTable(columns, cells, key if rows else (), has_ids)


def _cell(value: Any) -> Any:
    """A value without what a request leaves open: case, a tag's sign, order, fractions of cents."""
    if isinstance(value, str):
        return value.strip().lstrip("#@").casefold()
    if isinstance(value, dict):
        return json.dumps({str(key): _cell(part) for key, part in value.items()}, sort_keys=True)
    if isinstance(value, list):
        return ", ".join(sorted(str(_cell(item)) for item in value))
    return round(value, 2) if isinstance(value, float) else value
