"""A file's rows of text cells, stored as arrays so that a cell is not a Python object."""

import itertools
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.reading.text_column import Bytes, Indexes, TextColumn, encoded

MAX_CELLS = 5_000_000

_BLOCK_ROWS = 2**12


@dataclass(frozen=True, slots=True)
class SheetRow:
    number: int  # where a person would look for it: the line, or the sheet's row
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows of cells, which may differ in width. A selection of rows shares the cells' arrays."""

    path: Path
    separator: str | None
    data: Bytes
    starts: Indexes  # of each cell, in `data`
    lengths: Indexes
    firsts: Indexes  # of each row, in `starts` and `lengths`
    widths: Indexes
    numbers: Indexes  # as in `SheetRow`

    @classmethod
    def of_rows(cls, path: Path, rows: Iterable[list[str]]) -> Self:
        data, lengths, widths, remaining = bytearray(), array("i"), array("i"), iter(rows)
        while block := list(itertools.islice(remaining, _BLOCK_ROWS)):
            cells = list(itertools.chain.from_iterable(block))
            text = "".join(cells)
            data += encoded(text)
            lengths.extend(map(len, cells) if text.isascii() else map(len, map(encoded, cells)))
            widths.extend(map(len, block))
        sizes, counts = np.array(lengths, np.int32), np.array(widths, np.int32)
        cells_at = np.frombuffer(data, np.uint8), starts_of(sizes), sizes
        return cls(path, None, *cells_at, starts_of(counts), counts, np.arange(len(counts)) + 1)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, row: int) -> SheetRow:
        cells = slice(self.firsts[row], self.firsts[row] + self.widths[row])
        texts = TextColumn(self.data, self.starts[cells], self.lengths[cells]).texts()
        return SheetRow(int(self.numbers[row]), texts)

    def head(self, count: int) -> list[SheetRow]:
        return [self[row] for row in range(min(count, len(self)))]

    def take(self, rows: slice | Indexes | NDArray[np.bool_]) -> Self:
        firsts, widths, numbers = self.firsts[rows], self.widths[rows], self.numbers[rows]
        return replace(self, firsts=firsts, widths=widths, numbers=numbers)

    def after(self, row: int) -> Self:
        return self.take(slice(row + 1, None))

    def column(self, place: int) -> TextColumn:
        """Return the cells at this place in each row. A row too short for it has an empty one."""
        if place < (width := self._common_width):
            column = slice(self.firsts[0] + place, self.firsts[-1] + width, width)
            return TextColumn(self.data, self.starts[column], self.lengths[column])
        cells = self.firsts + np.minimum(place, self.widths - 1, dtype=np.intp)
        lengths = self.lengths.take(cells) * (place < self.widths)
        return TextColumn(self.data, self.starts.take(cells), lengths)

    @cached_property
    def _common_width(self) -> int:
        """The rows' width if they are alike and adjacent, which makes a column a view; else 0."""
        if not len(self) or (self.widths != (width := int(self.widths[0]))).any():
            return 0
        return width if self.firsts[-1] - self.firsts[0] == (len(self) - 1) * width else 0

    def without_empty_rows(self) -> Self:
        filled = np.zeros(len(self), bool)
        for place in range(min(self._common_width, 4)):  # these nearly always settle it
            filled |= self.column(place).lengths > 0
        return self if filled.all() else self.take(self.filled() > 0)

    def filled(self, skipped: int = 0) -> Indexes:
        """Count the cells of each row that are not empty, leaving out its first `skipped`."""
        counts = np.zeros(len(self.lengths) + 1, np.int32)
        np.cumsum(self.lengths > 0, dtype=np.int32, out=counts[1:])
        ends = self.firsts + self.widths
        return np.asarray(counts[ends] - counts[np.minimum(self.firsts + skipped, ends)])

    def rows_with(self, text: str) -> list[int]:
        """Return the rows of a delimited file in which the text occurs."""
        places = occurrences(self.data, encoded(text))
        rows = np.searchsorted(self.starts[self.firsts], places, side="right") - 1
        return list(np.unique(rows).tolist())

    def at(self, row: int) -> str:
        """Name a row, given by its position, for a message."""
        return self.place(int(self.numbers[row]))

    def place(self, number: int) -> str:
        return f"{self.path}, {'line' if self.separator else 'row'} {number}"


def starts_of(sizes: Indexes) -> Indexes:
    """Return where each of these consecutive spans starts."""
    starts: Indexes = sizes.cumsum(dtype=np.int32)
    starts -= sizes
    return starts


def occurrences(data: Bytes, text: bytes) -> Indexes:
    """Return the positions at which the text starts."""
    places = np.flatnonzero(data[: max(0, len(data) - len(text) + 1)] == text[0])
    for offset, byte in enumerate(text[1:], start=1):
        places = places[data[places + offset] == byte]
    return places


def check_size(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise WorkflowBenchError(f"{path} is over the limit of {MAX_CELLS:,} cells")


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
