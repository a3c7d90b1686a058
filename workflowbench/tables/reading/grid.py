"""A file's cells as text, and which of its rows are the title, header, data and footnotes."""

import itertools
import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.cells import DecimalMark, any_number, cell_text, is_placeholder

MAX_CELLS = 5_000_000

_log = logging.getLogger(__name__)
_ROWS_EXAMINED = 50
_NOTE = re.compile(r"(source|note)s?: ", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class SheetRow:
    number: int  # where a person would look for it: the line, or the sheet's row
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@dataclass(frozen=True)
class Grid:
    path: Path
    rows: list[SheetRow]
    separator: str | None = None

    def at(self, row: SheetRow) -> str:
        return f"{self.path}, {'line' if self.separator else 'row'} {row.number}"


def check_size(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise WorkflowBenchError(f"{path} is over the limit of {MAX_CELLS:,} cells")


def typed_text(value: Any, mark: DecimalMark) -> str:
    """A typed cell as text that reads back as the same value under the decimal mark."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    text = cell_text(value).strip()
    return text.replace(".", mark) if isinstance(value, float) else text


def unique_names(headers: Sequence[str]) -> list[str]:
    """Headers on one line each; an empty one is `column_3`, and a repeated one `name_2`."""
    given = [" ".join(unicodedata.normalize("NFC", header).split()) for header in headers]
    reserved = set(given)
    names: dict[str, None] = {}
    for position, header in enumerate(given, start=1):
        name = stem = header or f"column_{position}"
        for repeat in itertools.count(2):
            if name not in names and (name == header or name not in reserved):
                break
            name = f"{stem}_{repeat}"
        names[name] = None
    return list(names)


def split_header(grid: Grid, header_row: int | None) -> tuple[list[str], Grid]:
    """The column names, and the rows of data, each with one cell a name."""
    rows = [row for row in grid.rows if row.filled]
    if not rows:
        raise WorkflowBenchError(f"{grid.path} is empty")
    width = max(len(row.cells) for row in rows)
    check_size(grid.path, width * len(rows))
    if header_row == 0:
        header, body = SheetRow(0, [""] * width), rows
    else:
        start = _find_header(grid, rows) if header_row is None else _given(grid, rows, header_row)
        header, body = rows[start], rows[start + 1 :]
        if header_row is None:
            for row in rows[:start]:
                _log.warning("%s: left out, as it stands above the header", grid.at(row))
            header, body = _join_second_header(grid, header, body)
    body = _without_footnotes(grid, header, body)
    if header.filled > 1:  # the header of each printed page; a lone cell may well be a value
        body = [row for row in body if row.cells != header.cells]
    if not body:
        raise WorkflowBenchError(f"{grid.path} has a header and no rows of data")
    for row in body:
        if any(row.cells[len(header.cells) :]):
            raise WorkflowBenchError(
                f"{grid.at(row)}: {len(row.cells)} cells under a header of {len(header.cells)}; "
                "put quotes around cells that hold the separator, or give the --header-row"
            )
    kept = [
        column
        for column, name in enumerate(header.cells)
        if name or any(_cell(row, column) for row in body)
    ]
    data = [SheetRow(row.number, [_cell(row, column) for column in kept]) for row in body]
    return unique_names([header.cells[c] for c in kept]), Grid(grid.path, data, grid.separator)


def _cell(row: SheetRow, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _given(grid: Grid, rows: list[SheetRow], number: int) -> int:
    for position, row in enumerate(rows):
        if row.number == number:
            return position
    raise WorkflowBenchError(f"{grid.path}: row {number} is empty or absent, so it is no header")


def _number_columns(rows: list[SheetRow]) -> list[int]:
    sample = rows[:_ROWS_EXAMINED]
    columns = []
    for column in range(max((len(row.cells) for row in sample), default=0)):
        cells = [cell for row in sample if not is_placeholder(cell := _cell(row, column))]
        if cells and all(any_number(cell) is not None for cell in cells):
            columns.append(column)
    return columns


def _is_data(row: SheetRow, below: list[SheetRow]) -> bool:
    """Numbers above every column of numbers, and not years or a count such as 1, 2, 3."""
    tops = [any_number(cell) for c in _number_columns(below) if (cell := _cell(row, c))]
    numbers = [top for top in tops if top is not None]
    if not numbers or len(numbers) < len(tops):
        return False
    years = all(isinstance(number, int) and 1800 <= number <= 2200 for number in numbers)
    counted = len(numbers) > 2 and all(b - a == 1 for a, b in itertools.pairwise(numbers))
    return not (years or counted)


def _find_header(grid: Grid, rows: list[SheetRow]) -> int:
    sample = rows[:_ROWS_EXAMINED]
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
        start = int(any_number(rows[1].cells[0]) is None and bool(_number_columns(rows[2:])))
    if not _is_data(rows[start], rows[start + 1 :]):
        return start
    if start and len(rows[start - 1].cells) >= len(rows[start].cells):
        return start - 1  # not a title after all, but a header with most names missing
    raise WorkflowBenchError(
        f"{grid.at(rows[start])}: this looks like data, not a header; "
        f"pass --header-row 0 if there is none, or --header-row {rows[start].number}"
    )


def _join_second_header(
    grid: Grid, header: SheetRow, body: list[SheetRow]
) -> tuple[SheetRow, list[SheetRow]]:
    """Deal with a row of units below the names, or of group names above them."""
    numeric = _number_columns(body[1:])
    if len(body) < 3 or not numeric:
        return header, body
    second = body[0]
    if all(map(is_placeholder, second.cells)):
        _log.warning("%s: left out, as it holds no values", grid.at(second))
        return header, body[1:]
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
        _log.warning("%s: read as group names above the header", grid.at(header))
        return SheetRow(second.number, names), body[1:]
    units = [cell for cell in second.cells if cell not in ("", "-")]
    if len(units) == len(words) or all(cell[0] in "([" for cell in units):
        _log.warning("%s: left out, as it holds units", grid.at(second))
        return header, body[1:]
    if grouped or len(words) == len(numeric) > 1:
        raise WorkflowBenchError(
            f"{grid.at(second)}: this looks like a second header; "
            f"pass --header-row {header.number} or --header-row {second.number}"
        )
    return header, body


def _without_footnotes(grid: Grid, header: SheetRow, body: list[SheetRow]) -> list[SheetRow]:
    """Drop closing lines of prose that a blank row, or a label, sets apart from a wider table."""
    end = len(body)
    while end > 1 and body[end - 1].filled == 1 and " " in body[end - 1].cells[0]:
        end -= 1
    if header.filled < 2 or end == len(body):
        return body
    if body[end].number == body[end - 1].number + 1:
        end = next(
            (at for at in range(end, len(body)) if _NOTE.match(body[at].cells[0])), len(body)
        )
    for row in body[end:]:
        _log.warning("%s: left out, as it is a note below the table", grid.at(row))
    return body[:end]
