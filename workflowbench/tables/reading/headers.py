"""Which rows of a file are its title, header, data and footnotes."""

import itertools
import logging
import re
from collections import Counter

import numpy as np

from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.cells import any_number, is_placeholder
from workflowbench.tables.reading.grid import Grid, SheetRow, check_size, unique_names
from workflowbench.tables.reading.text_column import TextColumn

_log = logging.getLogger(__name__)
_ROWS_EXAMINED = 50
_NOTE = re.compile(r"(source|note)s?: ", re.IGNORECASE)


def split_header(grid: Grid, header_row: int | None) -> tuple[dict[str, TextColumn], Grid]:
    """Return the columns by name, and the rows of data that they cover."""
    rows = grid.without_empty_rows()
    if not rows:
        raise WorkflowBenchError(f"{grid.path} is empty")
    width = int(rows.widths.max())
    check_size(grid.path, width * len(rows))
    if header_row == 0:
        header, body = SheetRow(0, [""] * width), rows
    else:
        start = _find_header(rows) if header_row is None else _given(rows, header_row)
        header, body = rows[start], rows.after(start)
        if header_row is None:
            for position in range(start):
                _log.warning("%s: left out, as it stands above the header", rows.at(position))
            header, body = _join_second_header(header, body)
    body = _without_repeats(header, _without_footnotes(header, body))
    if not body:
        raise WorkflowBenchError(f"{grid.path} has a header and no rows of data")
    if width > len(header.cells) and (beyond := body.filled(len(header.cells))).any():
        row = int(np.flatnonzero(beyond)[0])
        raise WorkflowBenchError(
            f"{body.at(row)}: {body.widths[row]} cells under a header of {len(header.cells)}; "
            "put quotes around cells that hold the separator, or give the --header-row"
        )
    named = ((name, body.column(place)) for place, name in enumerate(header.cells))
    kept = [(name, column) for name, column in named if name or column.lengths.any()]
    names = unique_names([name for name, _ in kept])
    return {name: column for name, (_, column) in zip(names, kept, strict=True)}, body


def _without_repeats(header: SheetRow, body: Grid) -> Grid:
    """Drop the header of each printed page. A lone cell that repeats it may well be a value."""
    if header.filled < 2:
        return body
    repeats = body.column(0).rows_equal_to(header.cells[0])
    repeats = repeats[body.widths[repeats] == len(header.cells)]
    for place, name in enumerate(header.cells):
        if not len(repeats):
            return body
        repeats = repeats[body.take(repeats).column(place).rows_equal_to(name)]
    return body.take(np.delete(np.arange(len(body)), repeats))


def _cell(row: SheetRow, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _given(rows: Grid, number: int) -> int:
    if number not in rows.numbers:
        raise WorkflowBenchError(
            f"{rows.path}: row {number} is empty or absent, so it is no header"
        )
    return int(np.searchsorted(rows.numbers, number))


def _number_columns(rows: Grid) -> list[int]:
    sample = rows.head(_ROWS_EXAMINED)
    columns = []
    for column in range(max((len(row.cells) for row in sample), default=0)):
        cells = [cell for row in sample if not is_placeholder(cell := _cell(row, column))]
        if cells and all(any_number(cell) is not None for cell in cells):
            columns.append(column)
    return columns


def _is_data(row: SheetRow, below: Grid) -> bool:
    """Numbers above every column of numbers, and not years or a count such as 1, 2, 3."""
    tops = [any_number(cell) for c in _number_columns(below) if (cell := _cell(row, c))]
    numbers = [top for top in tops if top is not None]
    if not numbers or len(numbers) < len(tops):
        return False
    years = all(isinstance(number, int) and 1800 <= number <= 2200 for number in numbers)
    counted = len(numbers) > 2 and all(b - a == 1 for a, b in itertools.pairwise(numbers))
    return not (years or counted)


def _find_header(rows: Grid) -> int:
    sample = rows.head(_ROWS_EXAMINED)
    fullest = max(row.filled for row in sample)
    usual_length = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]

    def is_preamble(position: int) -> bool:
        row = rows[position]
        first = next(cell for cell in row.cells if cell)
        if row.filled == 1:
            return fullest > 2 or (fullest == 2 and row.cells[-1] != first) or len(row.cells) == 1
        gap_follows = any(
            b.number > a.number + 1 for a, b in itertools.pairwise(sample[position:8])
        )
        narrow = row.filled < fullest and (row.filled == 2 or len(row.cells) < usual_length)
        return first.startswith("# ") or first.endswith(":") or (narrow and gap_follows)

    start = 0
    if fullest > 1:
        start = next((at for at in range(len(sample) - 1) if not is_preamble(at)), 0)
    elif len(rows) > 2 and rows[1].number > rows[0].number + 1:
        start = int(any_number(rows[1].cells[0]) is None and bool(_number_columns(rows.after(1))))
    if not _is_data(rows[start], rows.after(start)):
        return start
    if start and len(rows[start - 1].cells) >= len(rows[start].cells):
        return start - 1  # not a title after all, but a header with most names missing
    raise WorkflowBenchError(
        f"{rows.at(start)}: this looks like data, not a header; "
        f"pass --header-row 0 if there is none, or --header-row {rows[start].number}"
    )


def _join_second_header(header: SheetRow, body: Grid) -> tuple[SheetRow, Grid]:
    """Deal with a row of units below the names, or of group names above them."""
    numeric = _number_columns(body.after(0))
    if len(body) < 3 or not numeric:
        return header, body
    second = body[0]
    if all(map(is_placeholder, second.cells)):
        _log.warning("%s: left out, as it holds no values", body.at(0))
        return header, body.after(0)
    words = [c for c in numeric if not is_placeholder(_cell(second, c))]
    if not words or any(any_number(_cell(second, c)) is not None for c in words):
        return header, body
    if any(letter.isdigit() for c in words for letter in _cell(second, c)) and len(words) < 2:
        return header, body  # one dirty cell
    grouped = header.filled < second.filled and len(words) == len(numeric)
    if grouped and len(numeric) > 1:  # a single word may be a value, such as "absent"
        groups = itertools.accumulate(header.cells, lambda last, cell: str(cell or last))
        repeats = Counter(second.cells)
        names = [
            f"{group} {name}".strip() if repeats[name] > 1 or not name else name
            for group, name in itertools.zip_longest(groups, second.cells, fillvalue="")
        ]
        _log.warning("%s: read as group names above the header", body.place(header.number))
        return SheetRow(second.number, names), body.after(0)
    units = [cell for cell in second.cells if cell not in ("", "-")]
    if len(units) == len(words) or all(cell[0] in "([" for cell in units):
        _log.warning("%s: left out, as it holds units", body.at(0))
        return header, body.after(0)
    if grouped or len(words) == len(numeric) > 1:
        raise WorkflowBenchError(
            f"{body.at(0)}: this looks like a second header; "
            f"pass --header-row {header.number} or --header-row {second.number}"
        )
    return header, body


def _without_footnotes(header: SheetRow, body: Grid) -> Grid:
    """Drop closing lines of prose that a blank row, or a label, sets apart from a wider table."""
    if header.filled < 2 or len(body) < 2 or body[-1].filled > 1:
        return body
    start = int(np.flatnonzero(body.filled() > 1).max(initial=0)) + 1
    lone = body.after(start - 1).column(0).texts()
    prose = list(itertools.takewhile(lambda cell: " " in cell, reversed(lone)))[::-1]
    end = len(body) - len(prose)
    if prose and body.numbers[end] == body.numbers[end - 1] + 1:
        end += next((at for at, cell in enumerate(prose) if _NOTE.match(cell)), len(prose))
    for position in range(end, len(body)):
        _log.warning("%s: left out, as it is a note below the table", body.at(position))
    return body.take(slice(end))
