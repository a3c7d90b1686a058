"""Reading a plain CSV or JSON Lines log by column, which is far quicker than `logs.read_log`.

Whatever is unusual or wrong in a file is left to `read_log`, which also words the errors.
"""

import csv
import functools
import io
import itertools
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from workflowbench.documents import MAX_BYTES, decode_text, parse_lines
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor import log_formats, logs
from workflowbench.monitor.metrics import MAX_STEP, READ_NAMES, WATCHED, Points, to_metrics
from workflowbench.monitor.tracks import Floats

Flags = NDArray[np.bool_]

_NAMES = READ_NAMES | {*logs.STEP_NAMES, logs.SUMMARY}
_KEPT = (*WATCHED, logs.SUMMARY)
_CSV_CHUNK_BYTES = 2**22
_NAN = 1.2345678987654321e307  # stands for "nan" while parsing


class _NotPlain(ValueError):
    """The file needs the reader that takes one row at a time."""


@dataclass(frozen=True)
class _Table:
    """Some rows of a log. The arrays have a row for each of them, and a column for each name."""

    names: tuple[str, ...]
    values: Floats
    is_logged: Flags
    is_null: Flags


def read_plain(path: Path) -> tuple[dict[str, Points], bool] | None:
    """Return the watched metrics and whether training has ended, or None for a log not plain."""
    is_csv = path.suffix.lower() in logs.CSV_SUFFIXES
    if logs.is_event_file(path):
        return None
    try:
        with path.open("rb") as file:
            return _gathered(_csv_tables(file) if is_csv else _json_tables(file, path), is_csv)
    except OSError:
        return None
    except (ValueError, TypeError, OverflowError, csv.Error) as error:
        if is_csv and path.stat().st_size > MAX_BYTES:
            raise WorkflowBenchError(
                f"{path} is over the limit of {MAX_BYTES // 2**20} MiB for a CSV log that is not "
                f"a header followed by rows of plain numbers ({error})"
            ) from error
        return None


def _chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Yield whole lines, until they reach `size` bytes each time."""
    while start := file.read(size - 1):
        if len(rest := file.readline(logs.MAX_LINE_BYTES + 1)) > logs.MAX_LINE_BYTES:
            raise _NotPlain("a line is too long")
        yield start + rest


def _json_tables(file: BinaryIO, path: Path) -> Iterator[_Table]:
    head = file.read(logs.HEAD_BYTES).decode("utf-8-sig", errors="replace").lstrip()
    if not head.startswith("{") or logs.is_document(path, head) or not logs.is_json(path, head):
        raise _NotPlain("it is not JSON Lines")
    file.seek(0)
    for chunk in _chunks(file, logs.CHUNK_BYTES):
        lines = io.BytesIO(chunk).readlines()
        if max(map(len, lines)) > logs.MAX_LINE_BYTES:
            raise _NotPlain("a line is too long")
        rows = [logs.flattened(row) for _, row in parse_lines(lines, path, logs.parse_line)]
        names = tuple(sorted(_NAMES & set().union(*rows)))
        values = np.empty((len(rows), len(names)))
        is_logged, is_null = np.ones(values.shape, dtype=bool), np.zeros(values.shape, dtype=bool)
        for column, name in enumerate(names):
            cells = list(map(dict.get, rows, itertools.repeat(name)))
            types = set(map(type, cells))
            if not types <= {float, int, str, type(None)}:
                raise _NotPlain(f"{name} is not a number")
            values[:, column] = np.fromiter(cells, np.float64, len(cells))
            if type(None) in types:
                is_logged[:, column] = _each(operator.contains, rows, name)
                is_null[:, column] = _each(operator.is_, cells, None)
        yield _Table(names, values, is_logged, is_null)


def _each(test: Callable[[Any, Any], bool], items: list[Any], other: object) -> Flags:
    return np.fromiter(map(test, items, itertools.repeat(other)), bool, len(items))


def _csv_tables(file: BinaryIO) -> Iterator[_Table]:
    # A character takes up to four bytes, so this holds all that the delimiter is found from.
    head = file.read(4 * log_formats.SNIFFED_CHARACTERS) + file.readline(logs.MAX_LINE_BYTES)
    delimiter = log_formats.delimiter_of(decode_text(head, "it"))
    file.seek(0)
    line = file.readline(logs.MAX_LINE_BYTES).decode("utf-8-sig")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True), [])
    header = log_formats.column_names(cells)
    named = [name for name in header if name]
    if len(set(named)) < max(2, len(named)) or header[0].startswith(("#", "sep=")):
        raise _NotPlain("its first line is not a header")
    comment = re.compile(rb"(?im)^[^%b\n]*(#|sep=)" % delimiter.encode())
    for chunk in _chunks(file, _CSV_CHUNK_BYTES):
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not chunk.isascii():
            chunk.decode()  # it must be UTF-8
        if b"\0" in chunk or ((b"#" in chunk or b"=" in chunk) and comment.search(chunk)):
            raise _NotPlain("it holds a comment or a NUL byte")
        if not chunk.endswith(b"\n"):  # a last row that lacks cells is still being written
            whole, _, last = chunk.rpartition(b"\n")
            cells = next(csv.reader([last.decode()], delimiter=delimiter, skipinitialspace=True))
            chunk = (whole if len(cells) < len(header) else chunk) + b"\n"
        if chunk.lstrip(b"\n"):
            yield _csv_table(chunk, header, delimiter)


def _csv_table(lines: bytes, header: list[str], delimiter: str) -> _Table:
    import pandas as pd  # a training process or the server may never need it

    has_spaces = b" " in lines  # pandas takes a third longer when it looks for them
    # pandas would read both an empty cell and "nan" as NaN, but only the second was logged. The
    # sign and the space keep a longer word from becoming a number.
    for nan in (b"nan", b"NaN"):
        if nan[:1] in lines:
            lines = re.sub(nan, b"+%r " % _NAN, lines)  # several times faster than `replace`
    is_exact = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
    frame = pd.read_csv(
        io.BytesIO(lines),
        sep=delimiter,
        header=None,
        quoting=csv.QUOTE_NONE,
        skipinitialspace=has_spaces,
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
        **({} if is_exact else {"float_precision": "round_trip"}),
    )
    # It would also fill in the cells that a row lacks.
    separators = np.count_nonzero(np.frombuffer(lines, np.uint8) == ord(delimiter))
    if frame.shape[1] != len(header) or separators != len(frame) * (len(header) - 1):
        raise _NotPlain("a row has more or fewer cells than the header")
    is_number = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
    is_read = np.array([name in _NAMES for name in header])
    if (is_text := is_read & ~is_number).any():
        raise _NotPlain(f"{header[is_text.argmax()]} is not always a number")
    texts = (frame[at].astype(str) for at in frame.columns[~is_number])
    if b'"' in lines and any((cells.str.count('"') % 2).any() for cells in texts):
        raise _NotPlain("a quoted cell holds a separator")
    values = frame.loc[:, is_read].to_numpy(np.float64, copy=True)
    is_logged = ~np.isnan(values)
    values[values == _NAN] = np.nan
    if not (is_row := is_logged.any(axis=1)).all():
        is_row = frame.loc[:, is_number].notna().any(axis=1).to_numpy()
        if frame[~is_row].notna().any(axis=None):
            raise _NotPlain("a row may be blank")
        values, is_logged = values[is_row], is_logged[is_row]
    names = tuple(itertools.compress(header, is_read))
    return _Table(names, values, is_logged, np.zeros_like(is_logged))


def _gathered(tables: Iterable[_Table], is_csv: bool) -> tuple[dict[str, Points], bool]:
    """Number, rename and settle the rows, as `logs.read_log` and `metrics.settle` do."""
    numbered: list[Floats] = []
    cells: dict[str, list[tuple[NDArray[np.intp], Floats, Flags]]] = {}
    count, counts_rows = 0, False
    for table in (table for table in tables if len(table.values)):
        columns = [table.names.index(name) for name in logs.STEP_NAMES if name in table.names]
        counts_rows |= not count and not table.is_logged[0, columns].any()
        rows = np.arange(count, count := count + len(table.values))
        numbered.append(rows.astype(np.float64) + 1 if counts_rows else _steps(table, columns))
        if not is_csv:  # JSON Lines is checked a chunk at a time
            _check_order(numbered[-1])
        for name, logged, values, is_null in _renamed(table):
            cells.setdefault(name, []).append((rows[logged], values, is_null))
    steps = np.concatenate([[], *numbered])
    if is_csv:
        _check_order(steps)
    is_settled = (steps[1:] > steps[:-1]).all()
    # A step that goes back undoes the rows after it.
    stands = steps <= np.minimum.accumulate(steps[::-1])[::-1]
    points, finished = {}, False
    for name in list(cells):
        rows, values, is_null = map(np.concatenate, zip(*cells.pop(name), strict=True))
        if not is_settled or is_null.any():
            kept = np.flatnonzero(stands[rows])
            kept = kept[np.diff(steps[rows[kept]], append=np.inf) > 0]  # each step's last value
            kept = kept[~is_null[kept]]
            rows, values = rows[kept], values[kept]
        if name == logs.SUMMARY:
            finished = is_csv and steps[-1] in steps[rows]
        elif len(rows):
            points[name] = Points(steps if len(rows) == count else steps[rows], values)
    return points, finished


def _steps(table: _Table, columns: list[int]) -> Floats:
    steps = np.full(len(table.values), np.nan)
    for column in reversed(columns):
        steps = np.where(table.is_logged[:, column], table.values[:, column], steps)
    if not ((steps >= 0) & (steps <= MAX_STEP) & (steps == np.floor(steps))).all():
        raise _NotPlain("a step is missing, or is not a whole number from 0 to 2^53")
    return np.asarray(np.abs(steps))  # of -0


def _check_order(steps: Floats) -> None:
    if logs.is_unsorted(int((steps[1:] < steps[:-1]).sum()), len(steps)):
        raise _NotPlain("its rows are not sorted by step")


def _renamed(table: _Table) -> Iterator[tuple[str, Any, Floats, Flags]]:
    """Yield each kept name, an index of the rows that log it, their values and which are null."""
    is_dense = table.is_logged.all()
    of_row = table.is_logged[: 1 if is_dense else None] @ 2 ** np.arange(len(table.names))
    patterns, of_row = np.unique(of_row, return_inverse=True)
    sources = np.array([_sources(table.names, pattern) for pattern in patterns.tolist()])
    for name, source in zip(_KEPT, sources.T, strict=True):
        if not source.any():
            continue
        rows: Any = slice(None)
        if (source == source[0]).all():
            source = source[0]
        else:
            rows = np.flatnonzero(source[of_row])
            source = source[of_row[rows]]
        at = rows, abs(source) - 1
        yield name, rows, table.values[at] * np.sign(source), table.is_null[at]


@functools.lru_cache(maxsize=2**14)
def _sources(names: tuple[str, ...], pattern: int) -> tuple[int, ...]:
    """Return the column, counted from 1, that gives each kept name; negative if it is negated.

    Bit i of `pattern` says whether a row logs `names[i]`. Renaming a row of column numbers shows
    where each value goes.
    """
    renamed = to_metrics({name: i + 1.0 for i, name in enumerate(names) if pattern >> i & 1})
    return tuple(int(renamed.get(name) or 0) for name in _KEPT)
