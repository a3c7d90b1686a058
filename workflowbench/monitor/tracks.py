"""What the detectors see of a run: a bounded amount, however long the run is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from workflowbench.monitor.anomalies import AnomalyType, Detection

Floats = NDArray[np.float64]

BLOCK = 10  # a metric's level is the mean of this many values
REVIEW_ROWS = 50


def _nothing() -> Floats:
    return np.empty(0)


@dataclass(frozen=True)
class Track:
    """One metric's latest values, and an outline of those that came before them."""

    steps: Floats = field(default_factory=_nothing)
    values: Floats = field(default_factory=_nothing)
    first: Floats = field(default_factory=_nothing)  # the opening block, once it has left `values`
    lowest: float = math.inf  # the extreme levels among the blocks that have left
    highest: float = -math.inf

    def __len__(self) -> int:
        return len(self.values)

    @property
    def opening(self) -> Floats:
        return self.first if len(self.first) else self.values[:BLOCK]

    def finite(self) -> "Track":
        keep = np.isfinite(self.values)
        if keep.all():
            return self
        return Track(self.steps[keep], self.values[keep], self.first, self.lowest, self.highest)

    def until(self, step: int) -> "Track":
        end = self.steps.searchsorted(step, side="right")
        return Track(self.steps[:end], self.values[:end], self.first, self.lowest, self.highest)

    def extended(self, points: Sequence[tuple[int, float]], kept: int) -> "Track":
        """With later points added. One at the last step replaces the value there."""
        added = np.array(points, dtype=np.float64)
        end = -1 if len(self) and self.steps[-1] == added[0, 0] else None
        steps = np.concatenate([self.steps[:end], added[:, 0]])
        values = np.concatenate([self.values[:end], added[:, 1]])
        # Whole blocks leave, so the result does not depend on how the rows were batched.
        leaving = max(0, len(values) - kept) // BLOCK * BLOCK
        first, lowest, highest = self.first, self.lowest, self.highest
        if leaving:
            blocks = values[:leaving].reshape(-1, BLOCK)
            blocks = blocks[np.isfinite(blocks).all(axis=1)]
            if len(blocks):
                levels = (blocks / BLOCK).sum(axis=1)
                first = first if len(first) else blocks[0].copy()
                lowest, highest = min(lowest, levels.min()), max(highest, levels.max())
        return Track(steps[leaving:].copy(), values[leaving:].copy(), first, lowest, highest)


@dataclass(frozen=True)
class Window:
    """The tracks of the watched metrics, and the anomalies that began before them.

    A run is reviewed every `REVIEW_ROWS` rows, and `reviewed` keeps the last finding of each type.
    `harms` keeps, of each type that harms the weights, the first at the worst severity so far.
    `recent_steps` are those of the last rows, and `since_review` counts the rows after the review.
    """

    tracks: dict[str, Track] = field(default_factory=dict)
    recent_steps: tuple[int, ...] = ()
    since_review: int = 0
    reviewed: dict[AnomalyType, Detection] = field(default_factory=dict)
    harms: dict[AnomalyType, Detection] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Track:
        """A metric's finite values; empty if it has none."""
        return self.tracks[name].finite() if name in self.tracks else Track()

    def before(self, rows: int) -> "Window":
        """Return the window as it was `rows` rows ago, which is no earlier than the last review."""
        steps = self.recent_steps[: len(self.recent_steps) - rows]
        tracks = {name: track.until(steps[-1]) for name, track in self.tracks.items()}
        return Window(tracks, steps, self.since_review - rows, self.reviewed, self.harms)
