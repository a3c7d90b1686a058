"""A column of text as offsets into one array of code points, with its cells grouped by shape.

A cell's shape is its text with each ASCII digit replaced by 1, except that a zero stays where it is
the first digit, follows a point, or ends the cell. So `$1,234.50` and `$9,876.20` both have the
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
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from workflowbench.tables.cells import is_placeholder

CodePoints = NDArray[np.unsignedinteger[Any]]
Indexes = NDArray[np.signedinteger[Any]]

_BLOCK_ROWS = 2**16  # the most whose labels fit the 16 bits that NumPy sorts in linear time
_LONGEST_SHAPE = 64
_FIRST_COMBINING = 0x300  # text below this code point is already in Unicode's composed form


def code_points(text: str) -> CodePoints:
    """Return the characters as numbers, in the narrowest type that holds them."""
    if text.isascii():
        return np.frombuffer(text.encode(), np.uint8)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    return codes.astype(np.min_scalar_type(codes.max()))


def text_of(codes: CodePoints) -> str:
    return codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


@dataclass(frozen=True, slots=True)
class ShapeGroup:
    """Rows, in ascending order, whose cells have one shape. A shape may have several groups."""

    shape: str
    rows: Indexes


class TextColumn:
    """The cells of one column. Cell `i` is `lengths[i]` code points from `starts[i]`."""

    def __init__(self, codes: CodePoints, starts: Indexes, lengths: Indexes) -> None:
        self._codes, self._starts, self.lengths = codes, starts, lengths
        self._groups: list[ShapeGroup] = []
        self._ungrouped = _by_length(lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: int) -> str:
        start = self._starts[row]
        return text_of(self._codes[start : start + self.lengths[row]])

    def __iter__(self) -> Iterator[str]:
        """Yield the cells that are not placeholders, in no order and with few repeats."""
        for group in self.filled_groups():
            yield from dict.fromkeys(strings(self.characters(group.rows)))

    def characters(self, rows: Indexes) -> CodePoints:
        """Return a matrix with the code points of these cells, which must have one length."""
        length, step = int(self.lengths[rows[0]]), self._codes.itemsize
        windows = as_strided(self._codes, (len(self._codes) - length + 1, length), (step, step))
        return windows[self._starts[rows]]

    def groups(self) -> Iterator[ShapeGroup]:
        """Yield every row's group. They are found on demand, as one cell can rule out a type."""
        for place in itertools.count():
            if place == len(self._groups):
                if (rows := next(self._ungrouped, None)) is None:
                    return
                self._groups += _by_shape(self.characters(rows), rows)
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

    def equals(self, text: str) -> NDArray[np.bool_]:
        same: NDArray[np.bool_] = self.lengths == len(text)
        if len(rows := np.flatnonzero(same)):
            same[rows] = (self.characters(rows) == code_points(text)).all(axis=1)
        return same

    def texts(self) -> list[str | None]:
        """Return the cells in Unicode's composed form, with None for an empty one."""
        cells = np.full(len(self), None)
        for rows in _by_length(self.lengths):
            if (characters := self.characters(rows)).size:
                texts = strings(characters)
                if characters.max() >= _FIRST_COMBINING:
                    texts = [unicodedata.normalize("NFC", text) for text in texts]
                shared: dict[str, str] = {}  # a category's cells are one object
                cells[rows] = np.fromiter(map(shared.setdefault, texts, texts), object, len(rows))
        return list(cells.tolist())


def strings(characters: CodePoints) -> list[str]:
    """Return each row of a matrix of code points as a string."""
    count, length = characters.shape
    if not 0 < length < 2**16 or not characters[:, -1].all():  # NumPy drops trailing NULs
        text = text_of(characters)
        return [text[row * length : (row + 1) * length] for row in range(count)]
    return list(characters.astype(np.uint32, order="C").view(f"U{length}")[:, 0].tolist())


def _by_length(lengths: Indexes) -> Iterator[Indexes]:
    for start in range(0, len(lengths), _BLOCK_ROWS):
        for rows in _by_label(pd.factorize(lengths[start : start + _BLOCK_ROWS])[0]):
            yield (rows + start).astype(np.int32)


def _by_label(labels: Indexes) -> list[Indexes]:
    order = np.argsort(labels.astype(np.uint16), kind="stable")
    edges = [0, *np.bincount(labels).cumsum().tolist()]
    return [order[start:end] for start, end in itertools.pairwise(edges)]


def _by_shape(characters: CodePoints, rows: Indexes) -> list[ShapeGroup]:
    count, length = characters.shape
    if not length:
        return [ShapeGroup("", rows)]
    if length > _LONGEST_SHAPE:  # such a cell is prose, and serves as its own shape
        return list(map(ShapeGroup, strings(characters), rows[:, None]))
    digits = (characters >= ord("0")) & (characters <= ord("9"))
    kept = np.roll(characters == ord("."), 1)
    kept[:, -1] = kept[np.arange(count), digits.argmax(axis=1)] = True
    shapes = np.zeros((count, -(-length // 8) * 8), characters.dtype)
    shapes[:, :length] = (
        characters - digits * (characters - ord("1")) - (kept & (characters == ord("0")))
    )
    labels = np.zeros(count, np.int64)
    for word in shapes.view(np.uint64).T:
        if (word != word[0]).any():
            labels = pd.factorize(labels * count + pd.factorize(word)[0])[0]
    alike = _by_label(labels)
    texts = strings(shapes[[members[0] for members in alike], :length])
    return [ShapeGroup(text, rows[members]) for text, members in zip(texts, alike, strict=True)]
