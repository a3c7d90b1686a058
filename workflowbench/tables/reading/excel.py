"""Excel workbooks."""

import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from workflowbench.documents import MAX_BYTES
from workflowbench.errors import WorkflowBenchError, check_choice, import_extra
from workflowbench.tables.cells import DecimalMark
from workflowbench.tables.reading.grid import Grid, GridRow, check_size, typed_text


def read_excel(path: Path, name: str | None, mark: DecimalMark) -> Grid:
    values = _chosen_sheet(path, _workbook(path, data_only=True), name)
    check_size(path, values.max_row * values.max_column)
    rows = [
        GridRow(number, [_excel_text(cell, mark) for cell in cells])
        for number, cells in enumerate(values.iter_rows(min_row=1, min_col=1), start=1)
    ]
    if any("" in row.cells for row in rows):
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
            row.cells[merged.min_col - 1] = rows[merged.min_row - 1].cells[merged.min_col - 1]
    return Grid(path, rows)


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
    text = typed_text(cell.value, mark)
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return text.zfill(len(cell.number_format))  # a code, shown with its leading zeros
    return text
