"""BFCL's multi-turn base tasks as a world, read from the unpacked ``bfcl-eval`` wheel.

The Berkeley Function Calling Leaderboard is the Gorilla project's, under Apache-2.0.
"""

import hashlib
import importlib.util
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.live.bfcl.gold import plan_from_gold
from workflowbench.live.bfcl.services import Scenario, Services
from workflowbench.live.functions import Signature
from workflowbench.live.reference import Reference
from workflowbench.live.world import Instance, LiveTask, LiveTool, World, WorldError
from workflowbench.workflows.task import SPLITS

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
        self._scenarios: dict[str, Scenario] = {}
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
        check_choice("split", split, SPLITS)
        return len(self._tasks) if split == "test" else 0

    def task_at(self, split: str, index: int) -> LiveTask:
        if not self.task_count(split):
            raise WorkflowBenchError(f"bfcl has no {split} tasks; use the test split")
        return self._tasks[index]

    def tools(self, task: LiveTask) -> Mapping[str, LiveTool]:
        return self._scenarios[task.id].tools

    def open(self, task: LiveTask) -> Instance:
        return Services(self._scenarios[task.id])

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
        scenario = self._scenarios[entry["id"]] = Scenario(
            classes={name: service for name, (service, _) in services.items()},
            config=entry["initial_config"],
            tools={tool.name: tool for _, tool, _ in offered},
            methods={tool.name: (owner, signature) for owner, tool, signature in offered},
        )
        requests = tuple("\n".join(m["content"] for m in turn) for turn in entry["question"])
        try:
            steps = plan_from_gold(scenario, requests, gold)
        except ToolError as error:
            raise WorldError(f"bfcl, task {entry['id']}: a gold call fails: {error}") from error
        kind = "+".join(sorted(_MODULES[name] for name in services))
        task = LiveTask(entry["id"], requests, steps, task_type=kind, domain="bfcl")
        Reference(self, task)  # it rejects a task at which doing nothing would succeed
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
