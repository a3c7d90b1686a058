"""Where cases are kept: case files, and the pool of one split with its cache of runs.

A case file is JSON Lines, in which each table stands once, before the cases that use it.
"""

import functools
import json
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from workflowbench.documents import json_lines, read_text, validate
from workflowbench.errors import WorkflowBenchError, check_choice, check_version
from workflowbench.sandbox import Limits
from workflowbench.storage import json_digest, write_atomically
from workflowbench.tables.cases import SPLITS, RepairCase
from workflowbench.tables.cases.built_in import SIZES, built_in_case
from workflowbench.tables.diagnosis.symptoms import Kind
from workflowbench.tables.matching import Gold
from workflowbench.tables.question import Question
from workflowbench.tables.repair.session import Attempt, RepairSession, diagnose
from workflowbench.tables.running import run_built_in, run_confined
from workflowbench.tables.table import DataTable

FORMAT_VERSION = 1
MAX_BYTES = 2**30

_CACHED_RUNS = 200_000
_log = logging.getLogger(__name__)


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _ColumnRecord(_Record):
    type: Literal["plain", "date"] = "plain"
    cells: list[bool | int | float | str | None]


class _TableRecord(_Record):
    table: str
    columns: dict[str, _ColumnRecord]


class _CaseRecord(_Record):
    id: str
    table: str
    question: str
    code: str
    gold: list[str] = Field(min_length=1)
    canonical: list[str] | None = None
    kind: Kind | None = None
    cause: str = ""


def write_cases(path: Path, cases: Iterable[RepairCase], source: dict[str, Any]) -> None:
    """Write a case file. `source` says where the cases came from, for people to read."""
    rows: list[dict[str, Any]] = [{"format_version": FORMAT_VERSION, "source": source}]
    written = set()
    for case in cases:
        columns = {name: _stored(series) for name, series in case.table.frame.items()}
        name = json_digest(columns)
        if name not in written:
            written.add(name)
            rows.append({"table": name, "columns": columns})
        about = {"id": case.id, "table": name, "question": case.question.text, "code": case.code}
        gold = {"gold": case.gold.items, "canonical": case.gold.canonical}
        rows.append(about | gold | {"kind": case.kind, "cause": case.cause})
    write_atomically(path, "".join(json.dumps(row) + "\n" for row in rows))


def _stored(series: pd.Series) -> dict[str, Any]:
    cells = [
        None if missing else cell if isinstance(cell, int | float) else str(cell)
        for cell, missing in zip(series.tolist(), series.isna(), strict=True)
    ]
    return {"type": "date" if series.dtype.kind == "M" else "plain", "cells": cells}


def read_cases(path: Path) -> list[RepairCase]:
    rows = ((f"{path}, line {n}", row) for n, row in json_lines(read_text(path, MAX_BYTES), path))
    _, head = next(rows, ("", None))
    if check_version(head, FORMAT_VERSION, path) is None:
        raise WorkflowBenchError(f"{path} is not a case file; `workflowbench collect` writes them")
    tables: dict[str, DataTable] = {}
    cases = []
    for where, row in rows:
        if isinstance(row, dict) and "columns" in row:
            record = validate(_TableRecord, row, where)
            tables[record.table] = _table(record, where)
        else:
            cases.append(_case(validate(_CaseRecord, row, where), tables, where))
    if not cases:
        raise WorkflowBenchError(f"{path} holds no cases")
    return cases


def _table(record: _TableRecord, where: str) -> DataTable:
    try:
        columns = {
            name: pd.to_datetime(c.cells, format="ISO8601") if c.type == "date" else c.cells
            for name, c in record.columns.items()
        }
        return DataTable(pd.DataFrame(columns))
    except ValueError as error:
        raise WorkflowBenchError(f"{where}: {str(error).splitlines()[0]}") from error


def _case(record: _CaseRecord, tables: dict[str, DataTable], where: str) -> RepairCase:
    if record.table not in tables:
        raise WorkflowBenchError(f"{where}: no earlier line holds the table {record.table!r}")
    gold = Gold.of(record.gold)
    if record.canonical is not None:
        if len(record.canonical) != len(record.gold):
            raise WorkflowBenchError(f"{where}: canonical and gold differ in length")
        gold = Gold(gold.items, tuple(record.canonical))
    table, question = tables[record.table], Question(record.question)
    return RepairCase(record.id, table, question, record.code, gold, record.kind, record.cause)


class CasePool:
    """The built-in cases of a split, or those of a case file, which also has the split `all`."""

    def __init__(self, split: str = "train", path: str | Path | None = None, seconds: float = 5):
        check_choice("split", split, SPLITS if path is None else (*SPLITS, "all"))
        self._split = split
        self._limits = Limits(seconds=seconds)
        self._from_file: list[RepairCase] | None = None
        if path is not None:
            status = Path(path).stat() if Path(path).exists() else None
            cases = _read(Path(path).resolve(), status and (status.st_mtime_ns, status.st_size))
            self._from_file = cases if split == "all" else _split_by_table(cases, split)

    def __len__(self) -> int:
        return SIZES[self._split] if self._from_file is None else len(self._from_file)

    def __getitem__(self, number: int) -> RepairCase:
        if not 0 <= number < len(self):
            raise WorkflowBenchError(f"there is no case {number}; this split has {len(self):,}")
        if self._from_file is None:
            return built_in_case(self._split, number)
        return self._from_file[number]

    def start(self, case: RepairCase, *, has_model: bool = False) -> RepairSession:
        first = self.attempt(case, case.code, from_model=False)
        return RepairSession(case.table, case.question, (first,), has_model=has_model)

    def attempt(self, case: RepairCase, code: str, *, from_model: bool) -> Attempt:
        """Only built-in programs and their rewrites run outside the sandbox."""
        ours = self._from_file is None and not from_model
        return _attempt(case, code, None if ours else self._limits)


def _split_by_table(cases: Sequence[RepairCase], split: str) -> list[RepairCase]:
    """The last tenth of the tables is for test, and the tenth before it for validation."""
    tables = list(dict.fromkeys(case.table for case in cases))
    if len(tables) < 3:
        _log.warning("the cases have fewer than three tables, so every split holds them all")
        return list(cases)
    held = max(1, len(tables) // 10)
    parts = {"train": tables[: -2 * held], "validation": tables[-2 * held : -held]}
    chosen = set(parts.get(split, tables[-held:]))
    return [case for case in cases if case.table in chosen]


@functools.lru_cache(maxsize=_CACHED_RUNS)
def _attempt(case: RepairCase, code: str, limits: Limits | None) -> Attempt:
    frame = case.table.frame
    outcome = run_built_in(code, frame) if limits is None else run_confined(code, frame, limits)
    return diagnose(case.table, case.question, code, outcome)


@functools.lru_cache(maxsize=4)
def _read(path: Path, stamp: object) -> list[RepairCase]:
    """A trainer's many environments share one copy, and so one cache of runs."""
    return read_cases(path)
