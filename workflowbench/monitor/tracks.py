"""A bounded window on a run's curves, and telling a real change in one from its noise.

A function that returns `Each` works along the last axis. It takes one track, or many of one length
stacked in rows, and gives each row the result that it would have alone.
"""

import functools
import math
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from workflowbench.monitor.anomalies import AnomalyType, Detection

Floats = NDArray[np.float64]
Each: TypeAlias = Any  # a number or a flag, or an array of one for each stacked track

BLOCK = 10  # a metric's level is the mean of this many values
REVIEW_ROWS = 50
_nothing = functools.partial(np.empty, 0)

FALL_WINDOW = 20
FALL_WIDTHS = (3, 5, BLOCK)  # short ones see a deep fall early, long ones a fall in a noisy curve
NOISE_WINDOW = 50

_FALSE_ALARM_RATE = 1e-5  # for one look at one curve; a run is looked at after every row
_CLEAR = 3.0  # standard errors


@dataclass(frozen=True)
class Track:
    """One metric's latest values, and an outline of those that came before them."""

    steps: Floats = field(default_factory=_nothing)
    values: Floats = field(default_factory=_nothing)
    first: Floats = field(default_factory=_nothing)  # the opening block, once it has left `values`
    lowest: Each = math.inf  # the extreme levels among the blocks that have left
    highest: Each = -math.inf

    def __len__(self) -> int:
        return int(self.values.shape[-1])

    @property
    def opening(self) -> Floats:
        return self.first if self.first.size else self.values[:BLOCK]

    @functools.cached_property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.values).all())

    def finite(self) -> "Track":
        if self.is_finite:
            return self
        keep = np.isfinite(self.values)
        return Track(self.steps[keep], self.values[keep], self.first, self.lowest, self.highest)

    def until(self, step: int) -> "Track":
        end = self.steps.searchsorted(step, side="right")
        return Track(self.steps[:end], self.values[:end], self.first, self.lowest, self.highest)

    def extended(self, steps: Floats, values: Floats) -> "Track":
        """Return it with later points added. One at the last step replaces the value there."""
        if len(self):
            end = -1 if self.steps[-1] == steps[0] else None
            steps = np.concatenate([self.steps[:end], steps])
            values = np.concatenate([self.values[:end], values])
        return Track(steps, values, self.first, self.lowest, self.highest)


EMPTY = Track()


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
        return self.tracks[name].finite() if name in self.tracks else EMPTY

    def before(self, rows: int) -> "Window":
        """Return the window as it was `rows` rows ago, which is no earlier than the last review."""
        steps = self.recent_steps[: len(self.recent_steps) - rows]
        tracks = {name: track.until(steps[-1]) for name, track in self.tracks.items()}
        return Window(tracks, steps, self.since_review - rows, self.reviewed, self.harms)


@dataclass(frozen=True)
class Fit:
    """A straight line through some values, and how they scatter about it."""

    change: Each  # along the line, from the first value to the last
    scatter: Each
    memory: Each  # how many successive values carry the information of one
    count: int

    def error_of_mean(self, count: int) -> Each:
        return self.scatter * np.sqrt(np.fmin(1.0, self.memory / count))

    @property
    def error_of_change(self) -> Each:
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
    count = values.shape[-1]
    if count < 3:
        return Fit(0.0, math.inf, 1.0, max(count, 1))
    position, spread = _positions(count)
    centred = values - values.sum(axis=-1, keepdims=True) / count
    slope = np.vecdot(position, centred) / spread
    residuals = centred - slope[..., None] * position
    energy = np.vecdot(residuals, residuals)
    # Loggers often report a running mean, whose successive values are far from independent.
    lagged = np.vecdot(residuals[..., 1:], residuals[..., :-1])
    correlation = np.minimum(np.maximum(lagged / (energy + (energy == 0)), 0.0), 0.99)
    memory = (1 + correlation) / (1 - correlation)
    return Fit(slope * (count - 1), np.sqrt(energy / (count - 2)), memory, count)


@functools.lru_cache(maxsize=512)
def _positions(count: int) -> tuple[Floats, float]:
    position = np.arange(count, dtype=np.float64) - (count - 1) / 2
    return position, float(position @ position)


def mean(values: Floats) -> Each:
    return values.sum(axis=-1) / values.shape[-1]  # on so few values, quicker than NumPy's


def median(values: Floats) -> Each:
    count = values.shape[-1]
    return mean(np.sort(values)[..., (count - 1) // 2 : count // 2 + 1])


def is_rising(values: Floats) -> Each:
    line = fit(values)
    return line.change > _CLEAR * line.error_of_change + _rounding(values)


def has_stalled(loss: Floats) -> Each:
    """Whether a loss has improved by under 1%, or by no more than its noise explains."""
    line = fit(loss)
    start = abs(mean(loss) - line.change / 2)
    return ~((-line.change > 0.01 * start) & ~(-line.change <= 2 * line.error_of_change))


def has_risen(track: Track) -> Each:
    """Whether the curve stands clearly above where it began, or above its lowest level."""
    if len(track) < 2 * BLOCK:
        return is_rising(track.values)
    latest = track.values[..., -BLOCK:]
    noise = _jitter(track.values[..., -NOISE_WINDOW:]) * math.sqrt(2 / BLOCK)
    start = mean(track.opening[..., : BLOCK // 2])
    margin = _CLEAR * noise + _rounding(latest)
    # The lowest of many levels is low by luck as well, so it takes a wider margin.
    return mean(latest) > np.minimum(start + 1.25 * margin, lowest_level(track) + 2 * margin)


def is_near_best(track: Track) -> Each:
    """Whether the curve keeps three quarters of its climb, give or take its noise."""
    if len(track) < BLOCK:
        return True
    reached = levels(track.values)
    best = np.maximum(track.highest, reached.max(axis=-1))
    lowest = np.minimum(np.minimum(track.lowest, reached.min(axis=-1)), track.opening[..., 0])
    noise = _jitter(track.values[..., -NOISE_WINDOW:]) / math.sqrt(BLOCK)
    return reached[..., -1] >= best - 0.25 * (best - lowest) - _CLEAR * noise


def levels(values: Floats, width: int = BLOCK) -> Floats:
    """Return the mean of every run of `width` successive values."""
    means = np.convolve(values.ravel(), np.full(width, 1 / width))[width - 1 :]
    return means.reshape(values.shape)[..., : values.shape[-1] - width + 1]


def lowest_level(track: Track) -> Each:
    return np.minimum(track.lowest, levels(track.values).min(axis=-1))


def has_dipped(track: Track, threshold: float, last: int = BLOCK) -> Each:
    """Whether one of the `last` values lies over `threshold` below the best, as in any fall."""
    if not len(track):
        return False
    best = np.maximum(track.highest, track.values.max(axis=-1))
    return ~(track.values[..., -last:].min(axis=-1) >= best - threshold * abs(best))


def present_level(values: Floats, width: int) -> Each:
    """Return the mean of the last values, or of three the median: one bad batch is no collapse."""
    latest = values[..., -width:]
    return np.sort(latest, kind="stable")[..., 1] if width == 3 else mean(latest)


def error_of_fall(noise: Fit, width: int) -> Each:
    return np.hypot(noise.error_of_mean(2 if width == 3 else width), noise.error_of_mean(BLOCK))


def errors_needed(noise: Fit) -> float:
    """Return how many standard errors make a fall real."""
    return float(-stdtrit(noise.count - 2, _FALSE_ALARM_RATE))


def is_real_fall(drop: Each, least: Each, noise: Fit, width: int, values: Floats) -> Each:
    """Whether `drop` is more than the noise explains, and over `least` by a standard error."""
    error = error_of_fall(noise, width)
    return (drop > errors_needed(noise) * error + _rounding(values)) & ~(drop - error <= least)


def find_fall(track: Track, threshold: float) -> Fall | None:
    """Return the fall of over `threshold` from which the curve has not recovered, if it is real."""
    if not has_dipped(track, threshold):
        return None  # most checks end here, which is quick
    falls = [_fall_to_latest(track, threshold, width) for width in FALL_WIDTHS]
    return max(filter(None, falls), key=lambda fall: (fall.sudden, fall.share), default=None)


def earlier_levels(track: Track, width: int) -> tuple[Floats, Floats]:
    """Return the levels before the last `width` values, and what a fall from each is a share of."""
    before = levels(track.values[..., :-width])
    start = np.minimum(track.lowest, mean(track.opening[..., :3]))
    floor = np.minimum(np.minimum.accumulate(before, axis=-1), start[..., None])
    return before, np.maximum(np.abs(before), before - floor)


def _fall_to_latest(track: Track, threshold: float, width: int) -> Fall | None:
    values = track.values
    if len(values) < BLOCK + width:
        return None
    now = present_level(values, width)
    before, scale = earlier_levels(track, width)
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
    noise = fit(values[max(0, end - NOISE_WINDOW) : end] if end else values[-NOISE_WINDOW:])
    drop = level - float(now)
    if not is_real_fall(drop, threshold * size, noise, width, values):
        return None
    share = drop / size if size else math.inf
    # The fall is dated where the values pass from mostly above its midpoint to mostly below.
    lead = np.cumsum(values[end:-1] - (level + now) / 2)
    step = track.steps[end + np.append(0, lead).argmax()]
    return Fall(share, level, float(now), int(step), is_sudden, level - threshold * size / 2)


def usual_range(track: Track) -> tuple[float, float]:
    """Return the range that the curve's level stays in unless it really moves."""
    latest = track.values[-NOISE_WINDOW:]
    level = float(median(latest[-2 * BLOCK :]))
    margin = max(1.5 * float(_jitter(latest)) if len(latest) > 1 else 0, 0.01 * abs(level), 1e-12)
    return level - margin, level + margin


def _jitter(values: Floats) -> Each:
    """Return the noise of one value, from successive differences, which a trend hardly touches."""
    changes = values[..., 1:] - values[..., :-1]
    changes -= mean(changes)[..., None]
    return np.sqrt(mean(changes * changes)) / math.sqrt(2)


def _rounding(values: Floats) -> Each:
    return 1e-9 * np.abs(values).max(axis=-1, initial=0)
