"""A run's window joined to any number of new rows, from which its later windows are cut."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from workflowbench.monitor.anomalies import AnomalyType, Detection, MonitorSettings
from workflowbench.monitor.findings import STRIDE
from workflowbench.monitor.metrics import Points
from workflowbench.monitor.tracks import (
    BLOCK,
    EMPTY,
    REVIEW_ROWS,
    Each,
    Floats,
    Track,
    Window,
    levels,
)

Findings = dict[AnomalyType, Detection]
Integers = NDArray[np.intp]

# How many rows before its own a review checks the run. The first is the row of the last review.
CHECKED_ROWS = range(REVIEW_ROWS, -1, -STRIDE)

_LEAST_KEPT = 200
_STACKED_VALUES = 2**16  # at a time, so that they stay in the processor's cache


class Curve:
    """All of one metric's values, with the outline of those before each block."""

    def __init__(self, track: Track, kept: int) -> None:
        self.track, self._kept = track, kept
        self.first, self.first_after = track.first, 0 if len(track.first) else math.inf
        self.lowest, self.highest = np.array([[track.lowest], [track.highest]])
        if left := self.blocks_left(len(track)):
            blocks = track.values[: left * BLOCK].reshape(-1, BLOCK)
            is_whole = np.asarray(np.isfinite(blocks).all(axis=1))
            means = (np.where(is_whole[:, None], blocks, np.nan) / BLOCK).sum(axis=1)
            self.lowest = np.fmin.accumulate(np.append(self.lowest, means))
            self.highest = np.fmax.accumulate(np.append(self.highest, means))
            if self.first_after and is_whole.any():
                index = int(is_whole.argmax())
                self.first, self.first_after = blocks[index].copy(), index + 1

    @functools.cached_property
    def finite(self) -> tuple[Floats, Integers]:
        """The finite values followed by `first`, and how many of them precede each point."""
        values = np.append(self.track.finite().values, self.first)
        if len(values) == len(self.track) + len(self.first):
            return values, np.arange(len(self.track) + 1)
        is_finite = np.isfinite(self.track.values)
        return values, np.append(0, is_finite.cumsum())

    def blocks_left(self, count: Each) -> Each:
        """Whole blocks leave a window, so that it does not depend on how rows were batched."""
        return (count > self._kept) * (count - self._kept) // BLOCK

    def at(self, step: float) -> Track:
        """Return the track that a window holds at `step`."""
        end = int(self.track.steps.searchsorted(step, side="right"))
        left = self.blocks_left(end)
        held = slice(left * BLOCK, end)
        first = self.first if left >= self.first_after else EMPTY.first
        steps, values = self.track.steps[held].copy(), self.track.values[held].copy()
        return Track(steps, values, first, self.lowest.item(left), self.highest.item(left))


class Curves:
    """The rows of a window and those that follow it.

    Attributes:
        start: The window.
        steps: The step of each row.
        by_name: Each metric's curve.
        reviews: For each review that is due, the number of rows up to it.
    """

    def __init__(
        self, start: Window, points: Mapping[str, Points], settings: MonitorSettings
    ) -> None:
        patience = max(settings.loss_patience, settings.stall_patience + BLOCK)
        kept = max(_LEAST_KEPT, patience + REVIEW_ROWS)
        joined = {name: start.tracks.get(name, EMPTY).extended(*points[name]) for name in points}
        self.start = start
        self.by_name = {name: Curve(track, kept) for name, track in (start.tracks | joined).items()}
        distinct = {id(steps): steps for steps, _ in points.values()}  # dense columns share theirs
        steps = np.concatenate([start.recent_steps, *distinct.values()])
        steps.sort(kind="stable")  # which merges sorted runs
        self.steps = steps[np.append(True, steps[1:] > steps[:-1])]
        self._reviewed_rows = len(start.recent_steps) - start.since_review
        # A review waits for the next step, since more may be logged at the last one.
        self.reviews = range(self._reviewed_rows + REVIEW_ROWS, len(self.steps), REVIEW_ROWS)

    def window(self, rows: int, reviewed: Findings, harms: Findings) -> Window:
        """Return the window after so many `rows`, given what the reviews before it found."""
        recent = self.steps[max(0, rows - REVIEW_ROWS - BLOCK) : rows]
        tracks = {name: curve.at(recent[-1]) for name, curve in self.by_name.items()}
        since_review = (rows - self._reviewed_rows - 1) % REVIEW_ROWS + 1
        return Window(tracks, tuple(recent.astype(int).tolist()), since_review, reviewed, harms)


@dataclass(frozen=True)
class _Spans:
    """Where in a metric's finite values the track of each check lies."""

    values: Floats  # followed by the curve's first block
    ends: Integers
    counts: Integers
    openings: Integers  # where each opening block starts
    opening_counts: Integers
    lowest: Floats
    highest: Floats


class Checks:
    """Every window that the reviews of some curves look at, for testing many of them at once.

    Arrays have a row for each of `reviews`, and a column for each number of `rows` before it.
    """

    def __init__(self, curves: Curves, reviews: Sequence[int], rows: range = CHECKED_ROWS) -> None:
        self.curves = curves
        self.rows = np.maximum(np.subtract.outer(np.array(reviews), rows) - 1, 0)
        self.steps = curves.steps[self.rows]
        self._spans = functools.cache(self._find_spans)

    def counts(self, name: str) -> Integers:
        """Return how many finite values of a metric each window holds."""
        return self._spans(name).counts

    def values(self, name: str) -> Floats:
        """Return all that the windows hold of a metric."""
        return (
            self.curves.by_name[name].track.values if name in self.curves.by_name else EMPTY.values
        )

    def steps_back(self, name: str, count: Integers) -> Floats:
        """Return the step of the finite value that is `count` from the end of each window."""
        curve = self.curves.by_name[name]
        points = curve.finite[1].searchsorted(self._spans(name).ends - count, side="right") - 1
        return curve.track.steps.take(points, mode="clip")

    def measure(
        self,
        names: str | tuple[str, str],
        function: Callable[[Track], Each],
        where: Each = True,
        *,
        last: int | None = None,
        outlined: bool = False,
        otherwise: Each = False,
    ) -> NDArray[Any]:
        """Apply a function of stacked tracks to a metric's finite values in each window.

        Args:
            names: The metric. Of two, the second stands in where the first has no values.
            function: Gives a result for each row of a stack of tracks, which have no steps.
            where: Which windows to measure.
            last: The function needs only so many of the latest values.
            outlined: Whether `lowest` and `highest` must cover the values that `last` leaves out.
            otherwise: The result for other windows, and for those without values. It sets the type.
        """
        results = np.full((self.rows.size, *np.shape(otherwise)), otherwise)
        wanted = np.broadcast_to(where, self.rows.shape)
        for name in (names,) if isinstance(names, str) else names:
            if name in self.curves.by_name and wanted.any():
                spans = self._spans(name)
                for chosen, stack in _stacks(spans, wanted & (spans.counts > 0), last, outlined):
                    results[chosen] = function(stack)
                wanted = wanted & (spans.counts == 0)
        return results.reshape(*self.rows.shape, *np.shape(otherwise))

    def logged(self, steps: Floats) -> Integers:
        """Return how many of a metric's steps come no later than each check."""
        if np.array_equal(steps, self.curves.steps):
            return np.asarray(self.rows + 1)
        return np.asarray(steps.searchsorted(self.steps, side="right"))

    def _find_spans(self, name: str) -> _Spans:
        curve = self.curves.by_name.get(name) or Curve(EMPTY, _LEAST_KEPT)
        values, finite_before = curve.finite
        logged = self.logged(curve.track.steps)
        # Blocks leave as of the review's own row, as in `Window.before`.
        left = curve.blocks_left(logged[:, -1:])
        starts, ends = finite_before[left * BLOCK], finite_before[logged]
        has_first = left >= curve.first_after
        return _Spans(
            values,
            ends,
            ends - starts,
            np.where(has_first, finite_before[-1], starts).ravel(),
            np.where(has_first, BLOCK, np.minimum(ends - starts, BLOCK)),
            curve.lowest[left.ravel()],
            curve.highest[left.ravel()],
        )


def _stacks(
    spans: _Spans, wanted: NDArray[np.bool_], last: int | None, outlined: bool
) -> Iterator[tuple[Integers, Track]]:
    """Yield the flat indices of windows whose tracks have one length, with those tracks stacked."""
    indices = np.flatnonzero(wanted)
    ends, counts = spans.ends.ravel()[indices], spans.counts.ravel()[indices]
    reviews = indices // wanted.shape[1]
    lowest, highest = spans.lowest[reviews], spans.highest[reviews]
    if outlined and (long := counts >= BLOCK).any():
        edges = np.stack([ends - counts, ends - BLOCK + 1], axis=1)[long].ravel()
        reached = np.append(levels(spans.values[edges.min() : edges.max() + BLOCK - 1]), 0)
        for extreme, so_far in ((np.minimum, lowest), (np.maximum, highest)):
            so_far[long] = extreme(
                so_far[long], extreme.reduceat(reached, edges - edges.min())[::2]
            )
    shapes = counts.clip(max=last or len(spans.values)) * (BLOCK + 1)
    shapes += spans.opening_counts.ravel()[indices]
    for shape in np.flatnonzero(np.bincount(shapes)).tolist():
        length, opening_length = divmod(shape, BLOCK + 1)
        runs = sliding_window_view(spans.values, length)
        openings = sliding_window_view(spans.values, opening_length)
        group, size = np.flatnonzero(shapes == shape), _STACKED_VALUES // max(length, BLOCK) + 1
        for start in range(0, len(group), size):
            some = group[start : start + size]
            values, opening = runs[ends[some] - length], openings[spans.openings[reviews[some]]]
            yield indices[some], Track(EMPTY.steps, values, opening, lowest[some], highest[some])
