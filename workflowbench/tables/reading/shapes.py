"""The cells of a column, grouped by shape.

A cell's shape is its text with each ASCII digit replaced by 1, except that a zero stays where it
follows neither a digit nor a colon, or ends the cell. So `$1,234.50` and `$9,876.20` both have the
shape `$1,111.10`. The patterns for numbers, dates and codes match a cell exactly when they match
its shape, and a million amounts have a few dozen shapes. Every cell is therefore checked, while
each pattern runs only once for each shape.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workflowbench.tables.cells import is_placeholder
from workflowbench.tables.reading.text_column import (
    FILLER,
    WIDEST,
    Bytes,
    Indexes,
    TextColumn,
    decoded,
    encoded,
    row_labels,
    rows_of,
)

# Arrays of these sizes stay in the processor's cache from one operation to the next.
_BATCH_ROWS = 2**14
_CACHED_BYTES = 2**16


@dataclass(frozen=True, slots=True)
class ShapeGroup:
    """Cells of one shape: their rows in ascending order, and a matrix of their bytes."""

    shape: str
    rows: Indexes
    cells: Bytes


class ShapedColumn:
    """A column's groups. They are found on demand, as one cell is enough to rule out a type."""

    def __init__(self, column: TextColumn) -> None:
        self._column = column
        self._groups: list[ShapeGroup] = []
        self._ungrouped = column.blocks()

    def __len__(self) -> int:
        return len(self._column)

    def __iter__(self) -> Iterator[str]:
        """Yield the cells that are not placeholders, in no order and with few repeats."""
        for group in self.batches():
            yield from map(decoded, dict.fromkeys(rows_of(group.cells)))

    def groups(self) -> Iterator[ShapeGroup]:
        """Yield groups that hold each row once. A shape may have several."""
        for place in itertools.count():
            if place == len(self._groups):
                if (block := next(self._ungrouped, None)) is None:
                    return
                self._groups += _grouped(self._column, block)
            yield self._groups[place]

    def batches(self) -> Iterator[ShapeGroup]:
        """Yield the groups that are not placeholders, joined or split to suit array operations."""
        waiting: dict[str, list[ShapeGroup]] = {}
        for group in self.groups():
            if not is_placeholder(group.shape):
                alike = waiting.setdefault(group.shape, [])
                alike.append(group)
                if len(alike) > 64 or sum(len(each.rows) for each in alike) >= _BATCH_ROWS // 2:
                    yield from _batches(waiting.pop(group.shape))
        for alike in waiting.values():
            yield from _batches(alike)

    def shapes(self) -> Iterator[str]:
        """Yield each distinct shape once, those of placeholders included."""
        seen = set()
        for group in self.groups():
            if group.shape not in seen:
                seen.add(group.shape)
                yield group.shape


def _batches(alike: list[ShapeGroup]) -> Iterator[ShapeGroup]:
    shape, rows, cells = alike[0].shape, alike[0].rows, alike[0].cells
    if len(alike) > 1:
        rows = np.concatenate([group.rows for group in alike])
        cells = np.concatenate([group.cells[:, : len(encoded(shape))] for group in alike])
    for start in range(0, len(rows), _BATCH_ROWS):
        batch = slice(start, start + _BATCH_ROWS)
        yield ShapeGroup(shape, rows[batch], cells[batch])


def _grouped(column: TextColumn, block: slice) -> Iterator[ShapeGroup]:
    rows = np.arange(block.start, block.stop, dtype=np.int32)
    if (is_long := column.lengths[block] >= WIDEST).any():
        for row in rows[is_long]:  # such a cell serves as its own shape
            yield ShapeGroup(column[row], np.array([row]), column.bytes_of(row)[None])
        if not len(rows := rows[~is_long]):
            return
    cells = column.matrix(rows if is_long.any() else block)
    shapes = _shapes(cells)
    labels, examples = row_labels(shapes)
    order = np.argsort(labels.astype(np.min_scalar_type(len(examples) - 1)), kind="stable")
    rows, cells = rows.take(order), cells.take(order, axis=0)
    edges = itertools.pairwise([0, *np.bincount(labels).cumsum().tolist()])
    for shape, (start, end) in zip(rows_of(shapes[examples]), edges, strict=True):
        yield ShapeGroup(decoded(shape), rows[start:end], cells[start:end])


def _shapes(cells: Bytes) -> Bytes:
    shapes, step = np.empty_like(cells), _CACHED_BYTES // cells.shape[1]
    for start in range(0, len(cells), step):
        flat = cells[start : start + step].ravel()
        values = flat - ord("0")  # of the digits; a colon is 10, and any other byte is more
        becomes_one = values != 0
        becomes_one[1:-1] |= (values[:-2] <= 10) & (flat[2:] != FILLER)
        becomes_one &= values < 10
        values -= 1
        values *= becomes_one.view(np.uint8)
        np.subtract(flat, values, out=shapes[start : start + step].ravel())
    return shapes
