"""A column of text as offsets into one array of UTF-8 bytes, with its cells grouped by shape.

A cell's shape is its text with each ASCII digit replaced by 1, except that a zero stays where it
follows neither a digit nor a colon, or ends the cell. So `$1,234.50` and `$9,876.20` both have the
shape `$1,111.10`. The patterns for numbers, dates and codes match a cell exactly when they match
its shape, and a million amounts have a few dozen shapes. Every cell is therefore checked, while
each pattern runs only once for each shape.
"""

import itertools
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workflowbench.errors import import_extra
from workflowbench.tables.cells import is_placeholder

Bytes = NDArray[np.uint8]
Indexes = NDArray[np.signedinteger[Any]]

WIDEST = 64  # a row of a matrix of cells, in bytes; the array must go on this far past any cell

_FIRST_BLOCK_ROWS = 2**8  # few, as the first cells of most text rule out every other type
_BLOCK_ROWS = 2**16  # the most whose labels fit the 16 bits that NumPy sorts in linear time
_FILLER = 0xFF  # no byte of UTF-8
_FILLERS = np.triu(np.full((WIDEST, WIDEST), _FILLER, np.uint8))  # row n pads a cell of n bytes


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")  # JSON can spell half of a surrogate pair


def decoded(data: Bytes | bytes) -> str:
    return bytes(data).rstrip(b"\xff").decode(errors="surrogatepass")


@dataclass(frozen=True, slots=True)
class ShapeGroup:
    """Cells of one shape, as their rows in ascending order and a matrix of their bytes.

    A shape may have several groups.
    """

    shape: str
    rows: Indexes
    cells: Bytes


class TextColumn:
    """The cells of one column. Cell `i` is `lengths[i]` bytes of `data`, from `starts[i]`."""

    def __init__(self, data: Bytes, starts: Indexes, lengths: Indexes) -> None:
        self._data, self._starts, self.lengths = data, starts, lengths
        self._groups: list[ShapeGroup] = []
        self._ungrouped = _blocks(len(lengths))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: int) -> str:
        return decoded(self._bytes(row))

    def __iter__(self) -> Iterator[str]:
        """Yield the cells that are not placeholders, in no order and with few repeats."""
        for group in self.filled_groups():
            yield from map(decoded, dict.fromkeys(rows_of(group.cells)))

    def groups(self) -> Iterator[ShapeGroup]:
        """Yield every row's group. They are found on demand, as one cell can rule out a type."""
        for place in itertools.count():
            if place == len(self._groups):
                if (block := next(self._ungrouped, None)) is None:
                    return
                self._groups += self._grouped(block)
            yield self._groups[place]

    def filled_groups(self) -> Iterator[ShapeGroup]:
        return (group for group in self.groups() if not is_placeholder(group.shape))

    def shapes(self) -> Iterator[str]:
        """Yield each distinct shape once, those of placeholders included."""
        seen = set()
        for group in self.groups():
            if group.shape not in seen:
                seen.add(group.shape)
                yield group.shape

    def rows_equal_to(self, text: str) -> Indexes:
        wanted = encoded(text)
        rows = np.flatnonzero(self.lengths == len(wanted))
        for offset, byte in enumerate(wanted):
            rows = rows[self._data[self._starts[rows] + offset] == byte]
        return rows

    def texts(self, rows: slice | Indexes = slice(None)) -> list[str]:
        starts, lengths = self._starts[rows].tolist(), self.lengths[rows].tolist()
        data = self._data.data
        spans = zip(starts, lengths, strict=True)
        return [str(data[at : at + length], "utf-8", "surrogatepass") for at, length in spans]

    def series(self) -> pd.Series:
        """Return the cells as pandas' text, in Unicode's composed form. Empty ones are missing."""
        dtype = pd.Series([""]).dtype
        if not self.lengths.any():
            dtype = object
        elif getattr(dtype, "storage", None) == "pyarrow":
            array = self._arrow()
            try:
                if unicodedata.is_normalized("NFC", str(array.buffers()[2], "utf-8")):
                    return pd.Series(array, dtype=dtype)
            except UnicodeDecodeError:  # Arrow cannot hold half of a surrogate pair
                dtype = pd.StringDtype("python", na_value=dtype.na_value)
        cells = np.empty(len(self), object)
        for block in _blocks(len(self)):
            rows = labels = np.arange(block.stop - block.start)
            if self.lengths[block].max() < WIDEST:  # a category's cells share one string
                labels = _labels(self._matrix(block))
                rows = np.flatnonzero(np.diff(np.maximum.accumulate(labels), prepend=-1))
            texts = [
                unicodedata.normalize("NFC", t) or None for t in self.texts(rows + block.start)
            ]
            cells[block] = np.array(texts, object)[labels]
        return pd.Series(cells, dtype=dtype, copy=False)

    def _arrow(self) -> Any:
        """Copy the cells into an Arrow array, without making a Python string of each."""
        arrow = import_extra("pyarrow", "tables")
        edges = np.empty(2 * len(self), np.int64)
        edges[::2], edges[1::2] = self._starts, self._starts + self.lengths
        buffers = arrow.py_buffer(edges), arrow.py_buffer(self._data)
        cells_and_gaps = arrow.LargeStringArray.from_buffers(len(edges) - 1, *buffers)
        cells = np.arange(0, len(edges), 2, np.int32)
        return cells_and_gaps.take(arrow.array(cells, mask=self.lengths == 0))

    def _bytes(self, row: int) -> Bytes:
        return self._data[self._starts[row] :][: self.lengths[row]]

    def _matrix(self, rows: slice | Indexes) -> Bytes:
        """Return short cells as rows of whole 8-byte words, each ending in at least one filler."""
        lengths = self.lengths[rows]
        width = int(lengths.max()) // 8 * 8 + 8
        windows: NDArray[Any] = np.ndarray(
            len(self._data) - width + 1, f"V{width}", self._data, 0, 1
        )
        matrix: Bytes = windows[self._starts[rows]].view(np.uint8).reshape(-1, width)
        matrix |= _FILLERS[:, :width].take(lengths, axis=0)
        return matrix

    def _grouped(self, block: slice) -> Iterator[ShapeGroup]:
        rows = np.arange(block.start, block.stop, dtype=np.int32)
        is_long = self.lengths[block] >= WIDEST
        for row in rows[is_long]:  # such a cell serves as its own shape
            yield ShapeGroup(self[row], np.array([row]), self._bytes(row)[None])
        if is_long.all():
            return
        rows = rows[~is_long]
        cells = self._matrix(rows if is_long.any() else block)
        shapes = _shapes(cells)
        labels = _labels(shapes)
        order = np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")
        rows, cells = rows.take(order), cells.take(order, axis=0)
        for start, end in itertools.pairwise([0, *np.bincount(labels).cumsum().tolist()]):
            yield ShapeGroup(decoded(shapes[order[start]]), rows[start:end], cells[start:end])


def rows_of(matrix: Bytes) -> list[bytes]:
    return list(matrix.view(f"V{matrix.shape[1]}")[:, 0].tolist())


def _blocks(count: int) -> Iterator[slice]:
    edges = [0, *range(_FIRST_BLOCK_ROWS, count, _BLOCK_ROWS), count] if count else []
    return itertools.starmap(slice, itertools.pairwise(edges))


def _shapes(cells: Bytes) -> Bytes:
    flat = cells.ravel()
    values = flat - ord("0")  # of the digits; a colon is 10, and any other byte is more
    keeps_zero = np.ones(len(flat), bool)
    keeps_zero[1:-1] = (values[:-2] > 10) | (flat[2:] == _FILLER)
    becomes_one = (values < 10) & ~(keeps_zero & (values == 0))
    shapes: Bytes = flat - becomes_one.view(np.uint8) * (values - 1)
    return shapes.reshape(cells.shape)


def _labels(matrix: Bytes) -> Indexes:
    """Number the distinct rows from 0, in order of their first appearance."""
    labels = None
    for words in matrix.view(np.uint64).T.copy():
        if (words != words[0]).any():
            own = pd.factorize(words, size_hint=256)[0]
            labels = own if labels is None else pd.factorize(labels << 16 | own, size_hint=256)[0]
    return np.zeros(len(matrix), np.intp) if labels is None else labels
