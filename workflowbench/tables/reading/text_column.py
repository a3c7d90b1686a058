"""A column of text as offsets into one array of UTF-8 bytes."""

import itertools
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workflowbench.errors import import_extra

Bytes = NDArray[np.uint8]
Indexes = NDArray[np.signedinteger[Any]]

WIDEST = 64  # row of a matrix of cells, in bytes
FILLER = 0xFF  # pads the rows of such a matrix, and is no byte of UTF-8

_FIRST_BLOCK_ROWS = 2**8  # few, as the first cells of most text rule out every other type
_BLOCK_ROWS = 2**15  # a block's labels fit the 16 bits that NumPy sorts in linear time
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_FILLERS = np.triu(np.full((WIDEST, WIDEST), FILLER, np.uint8))  # row n pads a cell of n bytes


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")  # JSON can spell half of a surrogate pair


def decoded(data: Bytes | bytes) -> str:
    return bytes(data).rstrip(b"\xff").decode(errors="surrogatepass")


class TextColumn:
    """The cells of one column. Cell `i` is `lengths[i]` bytes of `data`, from `starts[i]`."""

    def __init__(self, data: Bytes, starts: Indexes, lengths: Indexes) -> None:
        self._data, self._starts, self.lengths = data, starts, lengths

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: int) -> str:
        return decoded(self.bytes_of(row))

    def blocks(self) -> Iterator[slice]:
        edges = [0, *range(_FIRST_BLOCK_ROWS, len(self), _BLOCK_ROWS), len(self)]
        return itertools.starmap(slice, itertools.pairwise(edges))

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
        for block in self.blocks():
            rows = labels = np.arange(block.stop - block.start)
            if self.lengths[block].max() < WIDEST:  # a category's cells share one string
                labels, rows = row_labels(self.matrix(block))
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
        cells, empty = np.arange(0, len(edges), 2, dtype=np.int32), self.lengths == 0
        return cells_and_gaps.take(arrow.array(cells, mask=empty if empty.any() else None))

    def bytes_of(self, row: int) -> Bytes:
        return self._data[self._starts[row] :][: self.lengths[row]]

    def matrix(self, rows: slice | Indexes) -> Bytes:
        """Return short cells as rows of whole 8-byte words, each ending in at least one filler."""
        data, starts = self._data, self._starts[rows].astype(np.intp)
        lengths = self.lengths[rows].astype(np.intp)
        width = int(lengths.max()) // 8 * 8 + 8
        if starts[-1] + width > len(data):
            data, starts = np.append(data[starts[0] :], _FILLERS[0]), starts - starts[0]
        windows: NDArray[Any] = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=1)
        matrix: Bytes = windows[starts].view(np.uint8).reshape(-1, width)
        matrix |= _FILLERS[:, :width].take(lengths, axis=0)
        return matrix


def rows_of(matrix: Bytes) -> list[bytes]:
    return list(matrix.view(f"V{matrix.shape[1]}")[:, 0].tolist())


def row_labels(matrix: Bytes) -> tuple[Indexes, Indexes]:
    """Give equal rows one label, from 0 up, and return the labels and a row that has each."""
    words, rows = matrix.view(np.uint64), np.arange(len(matrix))
    hashes = words[:, 0].copy()
    for word in words.T[1:]:
        hashes ^= hashes >> 29
        hashes *= _HASH_FACTOR
        hashes += word
    labels, distinct = pd.factorize(hashes, size_hint=256)
    examples = np.empty(len(distinct), np.intp)
    examples[labels] = rows
    if words.shape[1] > 1 and (words.take(examples, axis=0).take(labels, axis=0) != words).any():
        return rows, rows  # two hashes collided; a label for each row is slower, and as right
    return labels, examples
