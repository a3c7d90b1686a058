"""BFCL's multi-turn base tasks as a world, read from the unpacked ``bfcl-eval`` wheel.

The Berkeley Function Calling Leaderboard is the Gorilla project's, under Apache-2.0.
"""

import ast
import contextlib
import copy
import decimal
import hashlib
import importlib.util
import inspect
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.functions import Signature
from workflowbench.live.grading import State, StateTable
from workflowbench.live.plan import LiveStep
from workflowbench.live.reference import Reference
from workflowbench.live.world import Instance, LiveTask, LiveTool, World, WorldError

_SOURCE = "eval_checker/multi_turn_eval/func_source_code"
_MODULES = {
    "GorillaFileSystem": "gorilla_file_system",
    "MathAPI": "math_api",
    "MessageAPI": "message_api",
    "TwitterAPI": "posting_api",
    "TicketAPI": "ticket_api",
    "TradingBot": "trading_bot",
    "TravelAPI": "travel_booking",
    "VehicleControlAPI": "vehicle_control",
}

# The tools that change something, by the read that shows it. Every other tool only reads.
_IDEMPOTENT = {
    "cat": "echo",
    "get_order_details": "cancel_order",
    "get_ticket": "edit_ticket",
    "get_watchlist": "add_to_watchlist",
    "list_all_following": "follow_user unfollow_user",
    "message_get_login_status": "message_login",
    "posting_get_login_status": "authenticate_twitter",
    "ticket_get_login_status": "ticket_login logout",
    "trading_get_login_status": "trading_login trading_logout",
    None: "retweet authenticate_travel set_budget_limit startEngine lockDoors setHeadlights "
    "adjustClimateControl activateParkingBrake pressBrakePedal releaseBrakePedal "
    "setCruiseControl set_navigation",
}
_NOT_IDEMPOTENT = {
    "pwd": "cd",
    "find": "mkdir touch mv cp rm rmdir",
    "get_account_info": "fund_account withdraw_funds",
    "get_all_credit_cards": "register_credit_card purchase_insurance",
    "get_booking_history": "book_flight cancel_booking",
    "get_order_history": "place_order",
    "get_ticket": "close_ticket resolve_ticket",
    "get_tweet": "mention",
    "get_tweet_comments": "comment",
    "get_user_tickets": "create_ticket",
    "get_watchlist": "remove_stock_from_watchlist",
    "list_users": "add_contact",
    "view_messages_sent": "send_message delete_message",
    None: "post_tweet fillFuelTank",
}
_WRITES = {
    name: (idempotent, read)
    for idempotent, table in ((True, _IDEMPOTENT), (False, _NOT_IDEMPOTENT))
    for read, names in table.items()
    for name in names.split()
}

_FREE_TEXT = ("content", "comment_content", "message", "title", "description", "resolution")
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
class _Scenario:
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


class Bfcl(World):
    """BFCL's multi-turn base tasks, graded on the state at the end. They are all test tasks.

    Args:
        path: The folder into which the ``bfcl-eval`` wheel was unpacked. Its code is run.
    """

    name = "bfcl"
    ignore = frozenset({*_FREE_TEXT, "timestamp", "transaction_id"})
    strict = True

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path).expanduser().resolve()
        self._root = self._path if self._path.name == "bfcl_eval" else self._path / "bfcl_eval"
        self._digest = hashlib.sha256()
        self._services: dict[str, tuple[type, dict[str, tuple[LiveTool, Signature]]]] = {}
        self._scenarios: dict[str, _Scenario] = {}
        self._tasks: list[LiveTask] = []
        entries = self._lines("data/BFCL_v*_multi_turn_base.json")
        answers = self._lines("data/possible_answer/BFCL_v*_multi_turn_base.json")
        notes = []
        try:
            gold = {answer["id"]: answer["ground_truth"] for answer in answers}
            for entry in entries:
                try:
                    self._tasks.append(self._task(entry, gold[entry["id"]]))
                except WorldError as error:
                    notes.append(f"Left out: {error}")
        except (KeyError, TypeError, AttributeError) as error:
            raise self._not_bfcl(f"its tasks are not laid out as expected ({error!r})") from error
        self.notes = tuple(notes)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._path,)

    def task_count(self, split: str) -> int:
        check_choice("split", split, ("train", "validation", "test"))
        return len(self._tasks) if split == "test" else 0

    def task_at(self, split: str, index: int) -> LiveTask:
        if not self.task_count(split):
            raise WorkflowBenchError(f"bfcl has no {split} tasks; use the test split")
        return self._tasks[index]

    def tools(self, task: LiveTask) -> Mapping[str, LiveTool]:
        return self._scenarios[task.id].tools

    def open(self, task: LiveTask) -> Instance:
        return _Services(self._scenarios[task.id])

    def fingerprint(self) -> str:
        return self._digest.hexdigest()

    def _not_bfcl(self, why: str) -> WorkflowBenchError:
        return WorkflowBenchError(
            f"{self._path} is not an unpacked bfcl-eval wheel: {why}. Get one with `pip download "
            "--no-deps bfcl-eval` and `python -m zipfile -e bfcl_eval-*.whl FOLDER`"
        )

    def _file(self, pattern: str) -> Path:
        found = max(self._root.glob(pattern), default=None)
        if found is None:
            raise self._not_bfcl(f"it has no bfcl_eval/{pattern}")
        self._digest.update(found.read_bytes())
        return found

    def _lines(self, pattern: str) -> list[Any]:
        file = self._file(pattern)
        try:
            return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
        except ValueError as error:
            raise self._not_bfcl(f"{file.name} is not JSON lines ({error})") from error

    def _module(self, name: str) -> ModuleType:
        spec = importlib.util.spec_from_file_location(name, self._file(f"{_SOURCE}/{name}.py"))
        assert spec is not None
        assert spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except ModuleNotFoundError as error:
            raise WorkflowBenchError(
                f"BFCL's {name}.py needs the module {error.name}: pip install {error.name}"
            ) from error
        return module

    def _service(self, name: str) -> tuple[type, dict[str, tuple[LiveTool, Signature]]]:
        if name not in self._services:
            # The one module of their package that they import; the rest needs its dependencies.
            shared = f"bfcl_eval.{_SOURCE.replace('/', '.')}.long_context"
            is_imported = shared in sys.modules
            sys.modules.setdefault(shared, self._module("long_context"))
            try:
                service = getattr(self._module(_MODULES[name]), name)
            finally:
                if not is_imported:
                    del sys.modules[shared]
            tools = {
                doc["name"]: (_declared(doc), Signature(getattr(service, doc["name"]), skip=1))
                for doc in self._lines(f"data/multi_turn_func_doc/{_MODULES[name]}.json")
            }
            self._services[name] = service, tools
        return self._services[name]

    def _task(self, entry: Mapping[str, Any], gold: Sequence[Sequence[str]]) -> LiveTask:
        services = {name: self._service(name) for name in entry["involved_classes"]}
        offered = [
            (owner, tool, signature)
            for owner, (_, tools) in services.items()
            for tool, signature in tools.values()
            if tool.name not in entry.get("excluded_function", ())
        ]
        scenario = self._scenarios[entry["id"]] = _Scenario(
            classes={name: service for name, (service, _) in services.items()},
            config=entry["initial_config"],
            tools={tool.name: tool for _, tool, _ in offered},
            methods={tool.name: (owner, signature) for owner, tool, signature in offered},
        )
        requests = tuple("\n".join(m["content"] for m in turn) for turn in entry["question"])
        try:
            steps = _replayed(scenario, requests, gold)
        except ToolError as error:
            raise WorldError(f"bfcl, task {entry['id']}: a gold call fails: {error}") from error
        kind = "+".join(sorted(_MODULES[name] for name in services))
        task = LiveTask(entry["id"], requests, steps, task_type=kind, domain="bfcl")
        Reference(self, task)  # which refuses a task that doing nothing would win
        return task


def _declared(doc: Mapping[str, Any]) -> LiveTool:
    idempotent, read = _WRITES.get(doc["name"], (False, None))
    schema = _json_schema(doc["parameters"])
    return LiveTool(
        doc["name"], doc["description"], schema, doc["name"] in _WRITES, idempotent, read
    )


def _json_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """BFCL writes Python's names for types, and "None" where there is no default."""
    valid = {key: part for key, part in schema.items() if (key, part) != ("default", "None")}
    valid["type"] = {"dict": "object", "float": "number"}.get(schema["type"], schema["type"])
    if "items" in schema:
        valid["items"] = _json_schema(schema["items"])
    if "properties" in schema:
        valid["properties"] = {n: _json_schema(p) for n, p in schema["properties"].items()}
    return valid


def _parsed(call: str, scenario: _Scenario) -> tuple[str, dict[str, Any]]:
    """A gold call's tool and arguments. Only literals are read, and nothing is evaluated."""
    with contextlib.suppress(SyntaxError, ValueError):
        match ast.parse(call.strip(), mode="eval").body:
            case ast.Call(ast.Name(name), given, keywords) if name in scenario.tools:
                method = getattr(scenario.classes[scenario.methods[name][0]], name)
                names = list(inspect.signature(method).parameters)[1 : len(given) + 1]
                nodes = [*zip(names, given, strict=True), *((k.arg, k.value) for k in keywords)]
                values = {str(key): ast.literal_eval(node) for key, node in nodes}
                return name, {key: value for key, value in values.items() if value is not None}
    raise ToolError("bad_arguments", f"{call:.80} is not a call of one of its tools on literals")


def _replayed(
    scenario: _Scenario, requests: Sequence[str], gold: Sequence[Sequence[str]]
) -> tuple[LiveStep, ...]:
    """Run the gold calls, note in the scenario what they show, and return them as a plan."""
    services = _Services(scenario, is_gold=True)
    steps: list[LiveStep] = []
    # Each value that a result was the first to tell: its reference, and the tool that gave it.
    told: dict[Any, list[tuple[str, LiveTool]]] = {}
    made_up = set()
    for turn, calls in enumerate(gold):
        said = "\n".join(requests[: turn + 1])
        for call in calls:
            name, arguments = _parsed(call, scenario)
            tool, gives = scenario.tools[name], f"step{len(steps) + 1}"
            before = services.shown(tool, arguments)
            result = services.call(name, arguments)
            if not tool.idempotent and services.shown(tool, arguments) == before:
                scenario.tools[name] = replace(tool, shown_by=None)
            sources = {
                n: _source(n, value, tool, told.get(value, ()), said)
                for n, value in arguments.items()
                if type(value) in (str, int, float)
            }
            inputs = {n: source for n, source in sources.items() if source}
            literals = {n: value for n, value in arguments.items() if n not in inputs}
            steps.append(LiveStep(name, gives, inputs, literals, turn=turn))
            text = literals.get("content", "") if name == "echo" else ""
            if text.strip() not in said and text not in map(str, told):
                made_up.add(text)
            for reference, value in _leaves(gives, result):
                if value not in arguments.values() or _is_id(reference):
                    told.setdefault(value, []).append((reference, tool))
    scenario.gold_tools = {step.tool for step in steps}
    scenario.free_files = {path for path, text in services.files() if text in made_up}
    return tuple(steps)


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            if "." not in str(key):
                yield from _leaves(f"{path}.{key}", part)
    elif type(value) in (str, int, float):
        yield path, value


def _is_id(name: str) -> bool:
    return re.search(r"(^|[._])(id|access_token)$", name) is not None


def _source(
    name: str, value: Any, tool: LiveTool, places: Sequence[tuple[str, LiveTool]], said: str
) -> str | None:
    """The earlier result from which an argument was taken, unless that could be chance."""
    if _is_id(name):
        made = [r for r, giver in places if giver.side_effect and _is_id(r)]
        if made and not tool.name.endswith("_login"):
            return made[0]
    spelled = re.escape(f"{value:.12g}" if isinstance(value, float) else str(value))
    known = f"{said} {tool.properties.get(name)}".replace(",", "")
    if re.search(rf"(?<!\w){spelled}(?!\w)", f"{said} {known}", re.IGNORECASE):
        return None
    if not isinstance(value, str) and value == int(value) and abs(value) < 100:
        places = [place for place in places if _is_id(name) and _is_id(place[0])]
    fields = {(giver.name, reference.partition(".")[2]) for reference, giver in places}
    return places[-1][0] if len(fields) == 1 else None


class _Services(Instance):
    """BFCL's classes. A tool draws the random numbers that it drew in the gold calls, whatever
    else was called, and a call that fails changes nothing."""

    def __init__(self, scenario: _Scenario, is_gold: bool = False) -> None:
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
