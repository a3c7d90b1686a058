"""Readers for Excel, JSON and Parquet.

The first two give a grid of text, as a CSV file does. Parquet's columns have their types already.
"""

import datetime
import decimal
import itertools
import json
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from workflowbench.documents import MAX_BYTES, json_lines, parse_json, read_text
from workflowbench.errors import WorkflowBenchError, check_choice, import_extra
from workflowbench.tables.cells import DecimalMark, cell_text, fits_float
from workflowbench.tables.reading.grid import Grid, check_size, unique_names


def _typed_text(value: Any, mark: DecimalMark) -> str:
    """A typed cell as text that reads back as the same value under the decimal mark."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return cell_text(value).replace(".", mark)
    if isinstance(value, (list, dict)):
        return json.dumps(value, ensure_ascii=False)
    return cell_text(value)


def read_excel(path: Path, name: str | None, mark: DecimalMark) -> Grid:
    values = _chosen_sheet(path, _workbook(path, data_only=True), name)
    check_size(path, values.max_row * values.max_column)
    rows = [[_excel_text(c, mark) for c in row] for row in values.iter_rows(min_row=1, min_col=1)]
    if any("" in row for row in rows):
        for cells in _workbook(path, data_only=False)[values.title].iter_rows():
            for cell in cells:
                saved = values[cell.coordinate] if cell.data_type == "f" else None
                if saved is not None and saved.value is None and saved.data_type == "n":
                    raise WorkflowBenchError(
                        f"{path}, cell {cell.coordinate}: the formula has no saved value; "
                        "open the workbook in a spreadsheet program and save it"
                    )
    for merged in values.merged_cells.ranges:  # a cell merged downwards belongs to each row
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return Grid.of_rows(path, rows)


def _workbook(path: Path, *, data_only: bool) -> Any:
    openpyxl = import_extra("openpyxl", "tables")
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
        if unpacked <= MAX_BYTES:
            with warnings.catch_warnings(action="ignore"):  # about styles that it cannot keep
                return openpyxl.load_workbook(path, data_only=data_only)
    except OSError as error:
        raise WorkflowBenchError(f"cannot read {path}: {error.strerror or error}") from error
    except Exception as error:  # openpyxl lets the errors of its XML and ZIP readers through
        raise WorkflowBenchError(
            f"{path} is not a readable Excel workbook (damaged, encrypted or misnamed): {error}"
        ) from error
    raise WorkflowBenchError(f"{path} is over the limit of {MAX_BYTES // 2**20} MiB unpacked")


def _chosen_sheet(path: Path, workbook: Any, name: str | None) -> Any:
    if name is not None:
        check_choice("sheet", name, [sheet.title for sheet in workbook.worksheets])
        return workbook[name]
    used = [s for s in workbook.worksheets if s.sheet_state == "visible" and s.max_row > 1]
    if len(used) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in used)
        raise WorkflowBenchError(f"{path} has several sheets ({titles}); choose one with --sheet")
    return (used or workbook.worksheets)[0]


def _excel_text(cell: Any, mark: DecimalMark) -> str:
    text = _typed_text(cell.value, mark)
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return text.zfill(len(cell.number_format))  # a code, shown with its leading zeros
    return text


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
    return Grid.of_rows(path, ([_typed_text(value, mark) for value in row] for row in rows))


def _json_rows(path: Path, document: Any) -> list[list[Any]]:
    """The header and the rows of records, lists of cells, or columns."""
    if isinstance(document, list) and all(isinstance(row, list) for row in document):
        return document
    if isinstance(document, list) and all(isinstance(row, dict) for row in document):
        records = [_flattened(record) for record in document]
        names = list(dict.fromkeys(itertools.chain.from_iterable(records)))
        check_size(path, len(names) * len(records))
        return [names, *(list(map(record.get, names)) for record in records)]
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
            present = ([v for v in column.values() if v is not None] for column in columns)
            kinds = {frozenset(isinstance(v, str) for v in values) for values in present}
            if all(map(str.isdigit, labels)) or kinds == {frozenset([True]), frozenset([False])}:
                body = [[column.get(label) for column in columns] for label in labels]
                return _labelled([list(document), *body], labels)
            return _json_rows(path, [{"key": key} | row for key, row in document.items()])
    raise WorkflowBenchError(
        f"{path} is not a table: expected a list of records, or columns of equal length"
    )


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
    if not prefix and dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        nested = isinstance(value, dict)
        flat |= _flattened(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def read_parquet(path: Path) -> pd.DataFrame:
    arrow = import_extra("pyarrow", "tables")
    try:
        with path.open("rb") as file:
            parquet = import_extra("pyarrow.parquet", "tables").ParquetFile(file)
            check_size(path, parquet.metadata.num_rows * parquet.metadata.num_columns)
            table = parquet.read()
            frame = table.to_pandas(integer_object_nulls=any(map(_needs_objects, table.columns)))
    except arrow.ArrowException as error:
        raise WorkflowBenchError(f"{path} is not a readable Parquet file: {error}") from error
    except OSError as error:
        raise WorkflowBenchError(f"cannot read {path}: {error.strerror or error}") from error
    if frame.empty:
        raise WorkflowBenchError(f"{path} has no rows of data")
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    frame.columns = unique_names([str(name) for name in frame.columns])
    for name in frame.columns[frame.dtypes == "object"]:
        first = next((cell for cell in frame[name] if pd.isna(cell) is not True), None)
        if type(first) in (decimal.Decimal, int):
            texts = frame[name].map(str, na_action="ignore")
            exact = all(map(fits_float, texts.dropna().tolist()))
            frame[name] = texts.to_numpy(object, na_value=None).astype(float) if exact else texts
        elif isinstance(first, datetime.date):
            frame[name] = pd.to_datetime(frame[name]).dt.as_unit("us")
    return frame


def _needs_objects(column: Any) -> bool:
    """Whether an Arrow column may have integers with gaps that should not become floats."""
    if not import_extra("pyarrow", "tables").types.is_integer(column.type):
        return bool(column.type.num_fields)  # lists and records may hold any
    if not column.null_count:
        return False
    ends = import_extra("pyarrow.compute", "tables").min_max(column).as_py().values()
    return any(end is None or abs(end) > 2**53 for end in ends)
