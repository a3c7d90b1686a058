"""A bounded window on a run's curves, and telling a real change in one from its noise."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from workflowbench.monitor.anomalies import AnomalyType, Detection

Floats = NDArray[np.float64]

BLOCK = 10  # a metric's level is the mean of this many values
REVIEW_ROWS = 50
_nothing = functools.partial(np.empty, 0)

FALL_WINDOW = 20

_FALSE_ALARM_RATE = 1e-5  # for one look at one curve; a run is looked at after every row
_NOISE_WINDOW = 50
_CLEAR = 3.0  # standard errors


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


@dataclass(frozen=True)
class Fit:
    """A straight line through some values, and how they scatter about it."""

    change: float  # along the line, from the first value to the last
    scatter: float
    memory: float  # how many successive values carry the information of one
    count: int

    def error_of_mean(self, count: int) -> float:
        return self.scatter * math.sqrt(min(1.0, self.memory / count))

    @property
    def error_of_change(self) -> float:
        return math.sqrt(12) * self.error_of_mean(self.count)


@dataclass(frozen=True)
class Fall:
    """A curve's loss of level, as a share of the larger of that level and the climb to it."""

    share: float
    before: float
    after: float
    step: int
    sudden: bool
    recovered_at: float  # halfway back from the threshold to the level before


def fit(values: Floats) -> Fit:
    count = len(values)
    if count < 3:
        return Fit(0.0, math.inf, 1.0, max(count, 1))
    position = np.arange(count) - (count - 1) / 2
    centred = values - values.sum() / count
    slope = float(position @ centred / (position @ position))
    residuals = centred - slope * position
    energy = float(residuals @ residuals)
    # Loggers often report a running mean, whose successive values are far from independent.
    correlation = min(max(residuals[1:] @ residuals[:-1] / energy, 0), 0.99) if energy else 0
    memory = float((1 + correlation) / (1 - correlation))
    return Fit(slope * (count - 1), math.sqrt(energy / (count - 2)), memory, count)


def is_rising(values: Floats) -> bool:
    line = fit(values)
    return line.change > _CLEAR * line.error_of_change + _rounding(values)


def has_risen(track: Track) -> bool:
    """Whether the curve stands clearly above where it began, or above its lowest level."""
    if len(track) < 2 * BLOCK:
        return is_rising(track.values)
    latest = track.values[-BLOCK:]
    noise = _jitter(track.values[-_NOISE_WINDOW:]) * math.sqrt(2 / BLOCK)
    start = float(track.opening[: BLOCK // 2].mean())
    lowest = min(track.lowest, float(levels(track.values).min()))
    margin = _CLEAR * noise + _rounding(latest)
    # The lowest of many levels is low by luck as well, so it takes a wider margin.
    return bool(latest.mean() > min(start + 1.25 * margin, lowest + 2 * margin))


def is_near_best(track: Track) -> bool:
    """Whether the curve keeps three quarters of its climb, give or take its noise."""
    if len(track) < BLOCK:
        return True
    reached = levels(track.values)
    best = max(track.highest, float(reached.max()))
    lowest = min(track.lowest, float(reached.min()), float(track.opening[0]))
    noise = _jitter(track.values[-_NOISE_WINDOW:]) / math.sqrt(BLOCK)
    return bool(reached[-1] >= best - 0.25 * (best - lowest) - _CLEAR * noise)


def levels(values: Floats, width: int = BLOCK) -> Floats:
    """The mean of every run of `width` successive values."""
    return np.convolve(values, np.full(width, 1 / width), mode="valid")


def find_fall(track: Track, threshold: float) -> Fall | None:
    """The fall of over `threshold` from which the curve has not recovered, if it is real."""
    best = max(track.highest, track.values.max(initial=-math.inf))
    if not len(track) or track.values[-BLOCK:].min() >= best - threshold * abs(best):
        return None  # most looks end here, which is quick
    falls = [_fall_to_latest(track, threshold, width) for width in (3, 5, BLOCK)]
    return max(filter(None, falls), key=lambda fall: (fall.sudden, fall.share), default=None)


def _fall_to_latest(track: Track, threshold: float, width: int) -> Fall | None:
    """Short widths see a deep fall early; long ones see a fall in a noisy curve."""
    values = track.values
    if len(values) < BLOCK + width:
        return None
    # A median for the shortest width, so that one bad batch is not a collapse.
    now = sorted(values[-3:])[1] if width == 3 else values[-width:].sum() / width
    before = levels(values[:-width])
    floor = np.minimum(np.minimum.accumulate(before), min(track.lowest, track.opening[:3].mean()))
    scale = np.maximum(np.abs(before), before - floor)
    fallen = before - now > threshold * scale
    if fallen.any():
        later = np.append(levels(values, width)[BLOCK:-1], now)
        ahead = np.minimum(np.arange(len(before)) + FALL_WINDOW - width, len(later) - 1)
        sudden = fallen & (before - later[ahead] > threshold * scale)
        candidates = np.flatnonzero(sudden if sudden.any() else fallen)
        # Of equally high levels take the last, which the fall follows.
        index = int(candidates[::-1][before[candidates[::-1]].round(12).argmax()])
        level, size, end = float(before[index]), float(scale[index]), index + BLOCK
        is_sudden = bool(sudden.any())
    else:
        level, end, is_sudden = track.highest, 0, False
        size = max(abs(level), level - track.lowest)
        if not level - now > threshold * size:
            return None
    noise = fit(values[max(0, end - _NOISE_WINDOW) : end] if end else values[-_NOISE_WINDOW:])
    error = math.hypot(noise.error_of_mean(2 if width == 3 else width), noise.error_of_mean(BLOCK))
    drop = level - float(now)
    if not drop > -stdtrit(noise.count - 2, _FALSE_ALARM_RATE) * error + _rounding(values):
        return None
    if drop - error <= threshold * size:
        return None
    share = drop / size if size else math.inf
    # The fall is dated where the values pass from mostly above its midpoint to mostly below.
    lead = np.cumsum(values[end:-1] - (level + now) / 2)
    step = track.steps[end + np.append(0, lead).argmax()]
    return Fall(share, level, float(now), int(step), is_sudden, level - threshold * size / 2)


def usual_range(track: Track) -> tuple[float, float]:
    """Return the range that the curve's level stays in unless it really moves."""
    latest = track.values[-_NOISE_WINDOW:]
    level = float(np.median(latest[-2 * BLOCK :]))
    margin = max(1.5 * _jitter(latest) if len(latest) > 1 else 0, 0.01 * abs(level), 1e-12)
    return level - margin, level + margin


def _jitter(values: Floats) -> float:
    """The noise of one value, from successive differences, which a trend hardly touches."""
    return float(np.diff(values).std()) / math.sqrt(2)


def _rounding(values: Floats) -> float:
    return 1e-9 * float(np.abs(values).max(initial=0))
