"""Case files: JSON Lines, in which each table stands once, before the cases that use it."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from workflowbench.documents import json_lines, read_text, validate
from workflowbench.errors import WorkflowBenchError, check_version
from workflowbench.storage import write_atomically
from workflowbench.tables.cases import RepairCase
from workflowbench.tables.diagnosis.symptoms import Kind
from workflowbench.tables.matching import Gold
from workflowbench.tables.question import Question
from workflowbench.tables.table import DataTable

FORMAT_VERSION = 1
MAX_BYTES = 2**30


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
        name = hashlib.sha256(json.dumps(columns).encode()).hexdigest()[:16]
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
