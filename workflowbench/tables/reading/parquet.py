"""Parquet files, whose columns have their types already."""

import datetime
import decimal
from pathlib import Path

import pandas as pd

from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.tables.cells import fits_float
from workflowbench.tables.reading.grid import check_size, unique_names


def read_parquet(path: Path) -> pd.DataFrame:
    arrow = import_extra("pyarrow", "tables")
    try:
        with path.open("rb") as file:
            parquet = import_extra("pyarrow.parquet", "tables").ParquetFile(file)
            check_size(path, parquet.metadata.num_rows * parquet.metadata.num_columns)
            frame = parquet.read().to_pandas(integer_object_nulls=True)
    except arrow.ArrowException as error:
        raise WorkflowBenchError(f"{path} is not a readable Parquet file: {error}") from error
    except OSError as error:
        raise WorkflowBenchError(f"cannot read {path}: {error.strerror or error}") from error
    if frame.empty:
        raise WorkflowBenchError(f"{path} has no rows of data")
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    frame.columns = unique_names([str(name) for name in frame.columns])
    for name in frame.columns[frame.dtypes == "object"]:
        first = next(iter(frame[name].dropna()), None)
        if type(first) in (decimal.Decimal, int):
            exact = all(fits_float(decimal.Decimal(n)) for n in frame[name].dropna().unique())
            frame[name] = frame[name].map(float if exact else str, na_action="ignore")
        elif isinstance(first, datetime.date):
            frame[name] = pd.to_datetime(frame[name]).dt.as_unit("us")
    return frame
