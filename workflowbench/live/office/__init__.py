"""The built-in world: a small company on in-memory SQLite."""

import functools
import itertools
import marshal
import re
from collections.abc import Mapping
from random import Random
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.executor.toolset.tools import KEY_PARAMETER
from workflowbench.live.grading import State
from workflowbench.live.office.company import Company
from workflowbench.live.office.database import Database, Row, StartingData, conflict
from workflowbench.live.office.tasks import TEMPLATES
from workflowbench.live.office.tools import TOOLS
from workflowbench.live.world import Instance, LiveTask, LiveTool, World

_TASKS_OF_A_TEMPLATE = {"train": 10**7, "validation": 8, "test": 8}
_INSTANCES_SHARING_READS = 2000
_OPENED = itertools.count()
# The departments take turns, so that the first few tasks are a fair sample.
_BY_DEPARTMENT = itertools.groupby(TEMPLATES, key=lambda name: TEMPLATES[name].department)
_TURNS = {name: turn for _, names in _BY_DEPARTMENT for turn, name in enumerate(names)}
_IN_TURN = sorted(TEMPLATES, key=_TURNS.__getitem__)
_DECLARED = {name: tool.declared for name, tool in TOOLS.items()}


class Office(World):
    """Orders and refunds, stock and purchasing, support tickets, and accounts and access.

    A task is a function of its id, ``office-SPLIT-TEMPLATE-NUMBER``, and has a company of its own.
    """

    name = "office"
    introduction = (
        "You work for a small company. Its handbook, which search_handbook searches, says what "
        "each kind of request calls for. A result's as_of is the time of the latest write that it "
        "reflects."
    )
    ignore = frozenset({"as_of", "reason", "note", "ticket_notes"})
    strict = True

    def task_count(self, split: str) -> int:
        return len(_templates_of(split)) * _TASKS_OF_A_TEMPLATE[split]

    def task_at(self, split: str, index: int) -> LiveTask:
        names = _templates_of(split)
        number, place = divmod(index, len(names))
        return self.find_task(f"office-{split}-{names[place]}-{number}")

    def find_task(self, task_id: str) -> LiveTask:
        return _generated(task_id)[0]

    def tools(self, task: LiveTask) -> Mapping[str, LiveTool]:
        return _DECLARED

    def fingerprint(self) -> str:
        return "1"  # to be raised whenever a tool's behaviour or the starting data changes

    def open(self, task: LiveTask) -> Instance:
        results = _read_results(task.id, next(_OPENED) // _INSTANCES_SHARING_READS)
        return _Services(Database(_generated(task.id)[1]), results)


@functools.lru_cache(maxsize=4)
def _read_results(task_id: str, generation: int) -> dict[str, Any]:
    """A tree in which each write leads to the results of the reads that were made after it.

    The same writes leave the same state, so a task's episodes share it. A new generation now and
    then bounds its size.
    """
    return {}


def _templates_of(split: str) -> list[str]:
    check_choice("split", split, _TASKS_OF_A_TEMPLATE)
    return [name for name in _IN_TURN if split == "test" or not TEMPLATES[name].held_out]


@functools.lru_cache(maxsize=256)
def _generated(task_id: str) -> tuple[LiveTask, StartingData]:
    parts = re.fullmatch(r"office-(\w+)-(\w+)-\d+", str(task_id))
    if not parts:
        raise WorkflowBenchError(f"{task_id!r} is not of the form office-SPLIT-TEMPLATE-NUMBER")
    check_choice(f"template of the {parts[1]} split", parts[2], _templates_of(parts[1]))
    template, company = TEMPLATES[parts[2]], Company(Random(task_id))
    situation = template.build(company)
    task = LiveTask(
        id=task_id,
        requests=(company.rng.choice(situation.requests),),
        reference=tuple(situation.plan),
        answer=situation.answer,
        detour=tuple(situation.detour),
        task_type=template.department,
        domain=parts[2],
        unseen=template.held_out,
    )
    return task, StartingData(company.rows)


class _Services(Instance):
    """Every result says `as_of`: the time of the latest write that it reflects."""

    def __init__(self, database: Database, results: dict[str, Any]) -> None:
        self._database, self._results = database, results
        self._writes = 0
        self._by_key: dict[str, tuple[object, Row]] = {}

    def call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        call = f"{name} {dict(arguments)}"
        if TOOLS[name].declared.side_effect:
            self._results = self._results.setdefault(call, {})
            return self._call(name, arguments)
        if call in self._results:
            return marshal.loads(self._results[call])
        result = self._call(name, arguments)
        self._results[call] = marshal.dumps(result)  # as bytes, to copy it fast
        return result

    def _call(self, name: str, arguments: Mapping[str, Any]) -> Any:
        tool = TOOLS[name]
        checked = tool.signature.checked(arguments)
        key, request = checked.get(KEY_PARAMETER), (tool.function, checked)
        if key and key in self._by_key:
            earlier, result = self._by_key[key]
            if earlier != request:
                raise conflict(f"the idempotency key {key:.80} was used for another request")
            return dict(result)
        try:
            result = tool.function(self._database, **checked)
        except UnicodeEncodeError:  # half of a surrogate pair, which JSON can spell
            raise ToolError("bad_arguments", "400 Bad Request: the text is not Unicode") from None
        self._writes += tool.declared.side_effect
        minutes, seconds = divmod(self._writes, 60)
        result["as_of"] = f"09:{minutes:02d}:{seconds:02d}"
        if key:
            self._by_key[key] = request, dict(result)
        return result

    def snapshot(self) -> State:
        return self._database.snapshot()

    def close(self) -> None:
        self._database.close()
