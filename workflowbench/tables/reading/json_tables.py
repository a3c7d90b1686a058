"""Tables in JSON: records, lists of cells, or columns."""

import re
from pathlib import Path
from typing import Any

from workflowbench.documents import json_lines, parse_json, read_text
from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.cells import DecimalMark
from workflowbench.tables.reading.grid import Grid, GridRow, check_size, typed_text


def read_json(path: Path, encoding: str | None, mark: DecimalMark) -> Grid:
    text = read_text(path, encoding=encoding, has_option=True)
    if not text.strip():
        raise WorkflowBenchError(f"{path} is empty")
    named_lines = path.suffix.lower() != ".json" and not re.match(r"\s*\[\s*\{", text)
    if named_lines or re.match(r"\s*\{.*\} *\n\s*\{", text):
        document = [record for _, record in json_lines(text, path)]
    else:
        document = parse_json(text, str(path))
    rows = _json_rows(path, document)
    return Grid(
        path, [GridRow(n, [typed_text(v, mark) for v in row]) for n, row in enumerate(rows, 1)]
    )


def _json_rows(path: Path, document: Any) -> list[list[Any]]:
    """The header and the rows of records, lists of cells, or columns."""
    if isinstance(document, list) and all(isinstance(row, list) for row in document):
        return document
    if isinstance(document, list) and all(isinstance(row, dict) for row in document):
        records = [_flattened(record) for record in document]
        names = list({name: None for record in records for name in record})
        check_size(path, len(names) * len(records))
        return [names, *([record.get(name) for name in names] for record in records)]
    if isinstance(document, dict) and document:
        if all(isinstance(document.get(key), list) for key in ("columns", "data")):
            rows = _json_rows(path, [document["columns"], *document["data"]])
            return _labelled(rows, document.get("index"))
        inner = [key for key, value in document.items() if _holds_rows(value)]
        if len(inner) == 1:
            return _json_rows(path, document[inner[0]])
        if inner:
            raise WorkflowBenchError(f"{path} holds several tables ({', '.join(inner)}); keep one")
        columns = list(document.values())
        if all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
            return [list(document), *map(list, zip(*columns, strict=True))]
        if all(isinstance(column, dict) for column in columns):
            labels = list({label: None for column in columns for label in column})
            # Pandas writes columns by default, and it is columns that hold one type each.
            kinds = {frozenset(isinstance(v, str) for v in _present(c)) for c in columns}
            if all(map(str.isdigit, labels)) or kinds == {frozenset([True]), frozenset([False])}:
                body = [[column.get(label) for column in columns] for label in labels]
                return _labelled([list(document), *body], labels)
            return _json_rows(path, [{"key": key} | row for key, row in document.items()])
    raise WorkflowBenchError(
        f"{path} is not a table: expected a list of records, or columns of equal length"
    )


def _present(column: dict[str, Any]) -> list[Any]:
    return [value for value in column.values() if value is not None]


def _labelled(rows: list[list[Any]], labels: Any) -> list[list[Any]]:
    """With the rows' labels, such as years, as a first column, unless they only number the rows."""
    if not isinstance(labels, list) or len(labels) != len(rows) - 1:
        return rows
    if set(map(str, labels)) == set(map(str, range(len(labels)))):
        return rows
    return [[label, *row] for label, row in zip(["key", *labels], rows, strict=True)]


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        nested = isinstance(value, dict)
        flat |= _flattened(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat
