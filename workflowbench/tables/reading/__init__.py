"""Tables as people save them: CSV, TSV, Excel, Parquet and JSON."""

from pathlib import Path
from typing import get_args

import pandas as pd

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.tables.cells import DateOrder, DecimalMark
from workflowbench.tables.reading.columns import typed_frame
from workflowbench.tables.reading.delimited import read_delimited
from workflowbench.tables.reading.formats import read_excel, read_json, read_parquet
from workflowbench.tables.reading.headers import split_header


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
    first_year: int | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table, with numbers as numbers, dates as dates and codes as text.

    The options are needed only where the file is ambiguous, and then the error names the one to
    give. Rows that are left out, such as a title, are logged as warnings.

    Args:
        path: A CSV, TSV, Excel, Parquet, JSON or JSON Lines file.
        sheet: The sheet of a workbook.
        header_row: The header's row, counted from 1; 0 if there is none.
        decimal: The decimal mark.
        dates: The order of day and month in dates such as 01/02/2024.
        first_year: The earliest year that a year of two digits can stand for.
        encoding: The encoding of text that is not UTF-8 and has no byte-order mark.

    Returns:
        The table, with a unique name for each column.

    Raises:
        WorkflowBenchError: If the file is unreadable, ambiguous or over the size limits.
    """
    path = Path(path)
    if decimal is not None:
        check_choice("decimal mark", decimal, get_args(DecimalMark))
    if dates is not None:
        check_choice("date order", dates, get_args(DateOrder))
    if first_year is not None and not 1500 <= first_year <= 2100:
        raise WorkflowBenchError(f"the first year must be from 1500 to 2100, got {first_year}")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise WorkflowBenchError(f"{path}: {suffix} files cannot be read; save it as .xlsx or .csv")
    if suffix in (".gz", ".zip", ".bz2", ".xz", ".zst"):
        raise WorkflowBenchError(f"{path} is compressed; unpack it first")
    if sheet is not None and suffix not in (".xlsx", ".xlsm"):
        raise WorkflowBenchError(f"{path} is not an Excel workbook, so it has no sheet {sheet!r}")
    if suffix in (".parquet", ".pq"):
        return read_parquet(path)
    if suffix in (".xlsx", ".xlsm"):
        grid = read_excel(path, sheet, decimal or ".")
    elif suffix in (".json", ".jsonl", ".ndjson"):
        grid, header_row = read_json(path, encoding, decimal or "."), 1
    else:
        grid = read_delimited(path, encoding)
    columns, body = split_header(grid, header_row)
    return typed_frame(columns, body, decimal, dates, first_year)
