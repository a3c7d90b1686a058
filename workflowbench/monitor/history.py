"""What the detectors remember of a run: a bounded amount, however long the run is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from workflowbench.monitor.metrics import WATCHED, Row
from workflowbench.monitor.settings import MonitorSettings

Floats = NDArray[np.float64]

BLOCK = 10  # a metric's level is the mean of this many values
RECENT_ROWS = 10
_LEAST_KEPT = 200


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
class History:
    """The tracks of the watched metrics, and the last few steps at which any was logged."""

    tracks: dict[str, Track] = field(default_factory=dict)
    recent_steps: tuple[int, ...] = ()

    def __getitem__(self, name: str) -> Track:
        """A metric's finite values; empty if it has none."""
        return self.tracks[name].finite() if name in self.tracks else Track()

    def accepts(self, step: int) -> bool:
        """Whether a row at `step` continues this history, and does not rewrite it."""
        return not self.recent_steps or step >= self.recent_steps[-1]

    def extended(self, rows: Sequence[Row], settings: MonitorSettings) -> "History":
        """With settled rows added, the first of which it `accepts`. Nulls leave no trace."""
        kept = max(_LEAST_KEPT, settings.loss_patience, settings.stall_patience + BLOCK)
        tracks, steps = dict(self.tracks), set(self.recent_steps)
        for name in WATCHED:
            points = [(step, got) for step, row in rows if (got := row.get(name)) is not None]
            if points:
                tracks[name] = tracks.get(name, Track()).extended(points, kept)
                steps.update(step for step, _ in points[-RECENT_ROWS:])
        return History(tracks, tuple(sorted(steps)[-RECENT_ROWS:]))

    def to_bytes(self) -> bytes:
        arrays = {"recent_steps": np.array(self.recent_steps, dtype=np.float64)}
        for name, track in self.tracks.items():
            head = [len(track), track.lowest, track.highest]
            arrays[name] = np.concatenate([head, track.steps, track.values, track.first])
        return safetensors.numpy.save(arrays)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "History":
        arrays = safetensors.numpy.load(stored)
        recent_steps = tuple(map(int, arrays.pop("recent_steps")))
        tracks = {}
        for name, array in arrays.items():
            count, rest = int(array[0]), array[3:]
            steps, values, first = rest[:count], rest[count : 2 * count], rest[2 * count :]
            tracks[name] = Track(steps, values, first, float(array[1]), float(array[2]))
        return cls(tracks, recent_steps)
