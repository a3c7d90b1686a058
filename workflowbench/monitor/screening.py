"""Bounds on what each detector finds at each review of a long log, worked out for all at once.

The bounds only let `reviews` skip work: every finding still comes from a detector. A loose bound
costs time, and a wrong one changes a verdict, so tests compare them with the detectors.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from workflowbench.monitor import detectors, metrics, tracks
from workflowbench.monitor.anomalies import AnomalyType, MonitorSettings, Ranges, rank
from workflowbench.monitor.curves import Checks, Integers
from workflowbench.monitor.findings import STRIDE
from workflowbench.monitor.tracks import BLOCK, NOISE_WINDOW, REVIEW_ROWS, Each, Track

Flags = NDArray[np.bool_]

SILENT = -1  # the rank of no finding

_MEDIUM, _HIGH, _CRITICAL = map(rank, ("medium", "high", "critical"))
_WIDTHS = len(tracks.FALL_WIDTHS)
_REWARD = (metrics.REWARD, metrics.SUCCESS)
_STALLS_DATED_AT_ONCE = 200


@dataclass(frozen=True)
class Bounds:
    """What one detector can find.

    Attributes:
        worst: For each review and each of its checks, a rank that the severity does not exceed.
        continues: For each review, whether it surely finds the last review's anomaly again.
        can_last: Whether a finding may have `lasts_while`, and so outlast its detector's firing.
    """

    worst: Integers
    continues: Flags
    can_last: bool = False


def _bounds(may_fire: Flags, worst: Each, fires: Flags, can_last: bool = False) -> Bounds:
    return Bounds(np.where(may_fire, worst, SILENT), np.asarray(fires.all(axis=1)), can_last)


class Screen:
    """The bounds of each detector, from the method that is named after it."""

    def __init__(self, checks: Checks, settings: MonitorSettings) -> None:
        self.checks, self.settings = checks, settings
        self.measure = checks.measure
        self.lasts = functools.lru_cache(maxsize=1)(self._lasts)
        self._median_of = functools.cache(self._medians)
        self._at_review = np.arange(checks.rows.shape[1])[::-1] == 0
        self._stall_starts: dict[int, tuple[float, float]] = {}

    def bounds(self, kind: AnomalyType) -> Bounds:
        found: Bounds = getattr(self, f"_{kind}")()
        return found

    def _medians(self, name: str) -> tracks.Floats:
        """Return the level that `lasts_while` is compared with at each review; NaN for none."""
        found = self.measure(
            name,
            lambda got: tracks.median(got.values),
            self._at_review,
            last=BLOCK,
            otherwise=math.nan,
        )
        return found[:, -1].copy()

    def _lasts(self, ranges: Ranges) -> Flags:
        """Return at which reviews the metrics' levels are all within these ranges."""
        lasts = np.full(len(self.checks.rows), bool(ranges))
        for name, low, high in ranges:
            lasts &= (low < self._median_of(name)) & (self._median_of(name) < high)
        return lasts

    def _nan_inf(self) -> Bounds:
        curves, steps = self.checks.curves, self.checks.steps
        since = curves.steps[np.maximum(self.checks.rows - detectors.NAN_WINDOW + 1, 0)]
        may_fire, fires = np.zeros((2, *steps.shape), dtype=bool)
        for name in curves.by_name.keys() & {*detectors.MUST_BE_FINITE, metrics.GRAD_NORM}:
            track = curves.by_name[name].track
            if track.is_finite:
                continue
            broken = np.append(0, np.cumsum(~np.isfinite(track.values)))
            end = self.checks.logged(track.steps)
            is_recent = broken[end] > broken[track.steps.searchsorted(since)]
            if name == metrics.GRAD_NORM:
                enough = detectors.OPENING_OVERFLOWS
                overflows = broken[end] - broken[np.maximum(end - enough, 0)]
                may_fire |= is_recent & (overflows >= detectors.OVERFLOWS)
                is_recent &= overflows == enough
            fires |= is_recent
        return _bounds(may_fire | fires, _CRITICAL, fires)

    def _kl_explosion(self) -> Bounds:
        worst = self._kl_above(metrics.KL, self.settings.kl_threshold)
        if (threshold := self.settings.kl_reference_threshold) is not None:
            worst = np.maximum(worst, self._kl_above(metrics.KL_REFERENCE, threshold))
            return _bounds(worst > SILENT, worst, worst > SILENT)

        def may_leap(kl: Track) -> Each:
            least = np.maximum(detectors.REFERENCE_JUMP * kl.values.min(axis=1), limit)
            return kl.values[:, -REVIEW_ROWS - 1 :].max(axis=1) > least

        def held(kl: Track) -> Each:
            level = kl.values[:, -3:].min(axis=1)
            return np.where(level > detectors.REFERENCE_JUMP * kl.values.min(axis=1), level, 0)

        name, limit = metrics.KL_REFERENCE, self.settings.kl_threshold
        reach = REVIEW_ROWS + 2 * tracks.FALL_WINDOW
        near = self.measure(name, may_leap, self._at_review, last=reach + REVIEW_ROWS)
        level = self.measure(name, held, near[:, -1:], last=reach, otherwise=0.0)
        leap = level > limit
        of_leap = np.where(leap, detectors.kl_rank(level / limit), SILENT)
        fires = worst > SILENT
        return _bounds(fires | leap, np.maximum(worst, of_leap), fires & ~leap, bool(leap.any()))

    def _kl_above(self, name: str, threshold: float) -> Integers:
        ever, last = (self.checks.values(name) > threshold).any(), detectors.KL_WINDOW
        peak = self.measure(name, lambda kl: kl.values.max(axis=1), ever, last=last, otherwise=0.0)
        return np.where(peak > threshold, detectors.kl_rank(peak / threshold), SILENT)

    def _reward_collapse(self) -> Bounds:
        may_be_recent = self._may_have_fallen_recently
        may_fall, falls = self._falls(self._at_review)
        # Whether the reward has sunk from an earlier best is known only at the reviews themselves.
        worst = np.where(may_be_recent, _CRITICAL, _MEDIUM)
        return _bounds(may_fall | ~self._at_review, worst, np.zeros_like(falls), can_last=True)

    @functools.cached_property
    def _may_have_fallen_recently(self) -> Flags:
        """Whether the reward may have fallen from a level that is still in the window."""
        # A review's own window bounds those of its checks, if they judge by the same metric.
        has_reward = self.checks.counts(metrics.REWARD) > 0
        may_fall = has_reward != has_reward[:, -1:]
        near = self._has_dipped_lately
        limits_of = functools.partial(_fall_limits, threshold=self.settings.reward_drop_threshold)
        limits = self.measure(_REWARD, limits_of, near, otherwise=np.full(_WIDTHS, -math.inf))
        last = BLOCK + max(tracks.FALL_WIDTHS)
        unknown = np.full(_WIDTHS, math.inf)
        now = self.measure(_REWARD, _present_levels, near[:, -1:], last=last, otherwise=unknown)
        return np.asarray(may_fall | ~(now >= limits[:, -1:]).all(axis=2))

    def _falls(self, where: Flags) -> tuple[Flags, Flags]:
        """Whether the reward may have fallen, and whether it surely has."""
        threshold = self.settings.reward_drop_threshold
        is_low = functools.partial(_is_far_below_best, threshold=threshold)
        nowhere = np.zeros(_WIDTHS, dtype=bool)
        where = where & self._has_dipped_lately[:, -1:]
        low = self.measure(_REWARD, is_low, where, last=NOISE_WINDOW, otherwise=nowhere)
        # What rounding explains depends on the whole window.
        low = self.measure(_REWARD, is_low, low.any(axis=2), otherwise=nowhere)
        has_sunk = np.zeros(low.shape[:2], dtype=bool)
        for column, width in reversed(list(enumerate(tracks.FALL_WIDTHS))):
            is_level = functools.partial(_is_level, threshold=threshold, width=width)
            has_sunk |= self.measure(_REWARD, is_level, low[..., column] & ~has_sunk)
        return has_sunk | self._may_have_fallen_recently, self._has_dipped(has_sunk, BLOCK)

    @functools.cached_property
    def _has_dipped_lately(self) -> Flags:
        """In the last column, whether the reward may have dipped at one of a review's checks."""
        return self._has_dipped(self._at_review, REVIEW_ROWS + BLOCK)

    def _has_dipped(self, where: Flags, last: int) -> Flags:
        threshold = self.settings.reward_drop_threshold
        return self.measure(_REWARD, lambda got: tracks.has_dipped(got, threshold, last), where)

    def _loss_plateau(self) -> Bounds:
        """A plateau is slow to come and go, so only the reviews themselves are screened."""
        stalled, fires = self._stalls_at_reviews
        counts, patience = self.checks.counts(metrics.POLICY_LOSS), self.settings.loss_patience
        longest = np.where(self._at_review, stalled, counts)
        worst = np.full(longest.shape, SILENT)
        for least, severity in detectors.PLATEAU_SEVERITIES[::-1]:
            worst[longest >= max(least, patience)] = rank(severity)
        # Whichever check dates the stall, it must date it no later than the last review.
        new = counts - counts[:, :1]
        reaches_back = (new[:, -1] < stalled[:, -1]) & (new[:, -2] < patience)
        return Bounds(worst, fires[:, -1] & reaches_back, can_last=True)

    @functools.cached_property
    def _stalls_at_reviews(self) -> tuple[Integers, Flags]:
        return self._stalls(self._at_review)

    def _stalls(self, where: Flags) -> tuple[Integers, Flags]:
        """Return the length of the plateau that may be found, or 0, and whether it surely is."""
        counts = self.checks.counts(metrics.POLICY_LOSS)
        flat = where & (counts >= self.settings.loss_patience)
        flat &= ~self._has_risen(flat)
        flat &= ~self._is_solved(flat)
        flat &= ~self._is_rising(flat)
        stalled = np.zeros_like(counts)
        for length in detectors.plateau_lengths(self.settings):
            flat &= counts >= length
            flat &= ~self._is_rising(flat, length)
            flat = self.measure(
                metrics.POLICY_LOSS, lambda loss: tracks.has_stalled(loss.values), flat, last=length
            )
            stalled[flat] = length
        may_fall, falls = self._falls(stalled > 0)
        return np.where(falls, 0, stalled), (stalled > 0) & ~may_fall

    def stall_start(self, review: int, was_present: bool, ranges: Ranges) -> float:
        """Return the step that a review dates a plateau to, by its checks alone; inf if unknown.

        A noisy plateau is often missed for one review, and the next one then checks every row.
        The later reviews that a plateau with these `ranges` would need are dated along with it.
        """
        if review not in self._stall_starts:
            stalled, fires = (each[:, -1] for each in self._stalls_at_reviews)
            is_short = stalled < detectors.plateau_lengths(self.settings)[-1]
            lasts = self.lasts(ranges)
            later = np.flatnonzero(fires & ((is_short & ~lasts) | ~np.roll(fires | lasts, 1)))
            self._date_stalls([review, *later[later > review][:_STALLS_DATED_AT_ONCE].tolist()])
        return self._stall_starts[review][was_present]

    def _date_stalls(self, reviews: list[int]) -> None:
        curves = self.checks.curves
        every_row = Checks(
            curves, [curves.reviews[at] for at in reviews], range(REVIEW_ROWS, -1, -1)
        )
        stalled, fires = Screen(every_row, self.settings)._stalls(np.array(True))
        steps = every_row.steps_back(metrics.POLICY_LOSS, stalled)
        # Going back from the review, the last check that fires gives the date.
        dates = np.where(fires, steps, math.inf)[:, ::-1]
        starts = []
        for stride in (1, STRIDE):
            firing = np.logical_and.accumulate(fires[:, ::-stride], axis=1).sum(axis=1)
            each = np.arange(len(reviews))
            after = np.pad(stalled[:, ::-stride], ((0, 0), (0, 1)))[each, firing]
            is_known = (firing > 0) & (after == 0)
            starts.append(
                np.where(is_known, dates[:, ::stride][each, firing - 1], math.inf).tolist()
            )
        self._stall_starts.update(zip(reviews, zip(*starts, strict=True), strict=True))

    def _entropy_collapse(self) -> Bounds:
        fires = self._is_spent & ~self._has_converged(self._is_spent)
        fires &= ~self._is_rising(fires, tracks.FALL_WINDOW)
        has_reward = self.measure(_REWARD, lambda _: True, fires, last=1)
        return _bounds(fires, np.where(has_reward, _HIGH, _MEDIUM), fires, bool(has_reward.any()))

    def _entropy_explosion(self) -> Bounds:
        has_grown = functools.partial(
            self.measure,
            metrics.ENTROPY,
            detectors.entropy_has_grown,
            last=2 * BLOCK,
            outlined=True,
        )
        fires = has_grown(has_grown(self._at_review)[:, -1:])
        fires &= ~self._is_rising(fires, 2 * tracks.FALL_WINDOW)
        return _bounds(fires | ~self._at_review, _MEDIUM, fires)

    def _tied_groups(self) -> Bounds:
        fires = self._tied_share >= self.settings.tie_threshold

        def may_be_abrupt(tied: Track) -> Each:
            is_all_tied = (tied.values[:, -self.settings.stall_patience :] >= 1).all(axis=1)
            return is_all_tied & (tied.values.min(axis=1) <= detectors.FEW_TIED)

        abrupt = self.measure(metrics.TIED_GROUPS, may_be_abrupt, fires)
        abrupt &= ~self._is_solved(abrupt) & ~self._is_spent
        worst = np.where(self._tied_share >= detectors.ALL_TIED, _HIGH, _MEDIUM)
        worst[self._has_converged(fires & ~abrupt)] = rank("low")
        return _bounds(fires, worst, fires)

    def _zero_gradient(self) -> Bounds:
        def is_zero(name: str, limit: float, where: Each, last: int | None) -> Flags:
            return self.measure(
                name, lambda got: np.abs(got.values).max(axis=1) <= limit, where, last=last
            )

        def has_been_zero(name: str, limit: float) -> Flags:
            patience = self.settings.stall_patience
            if not (abs(self.checks.values(name)) <= limit).any():
                return np.zeros(self.checks.rows.shape, dtype=bool)
            is_long = self.checks.counts(name) >= patience
            return is_zero(name, limit, is_zero(name, limit, is_long, 1), patience)

        dead = has_been_zero(metrics.GRAD_NORM, self.settings.gradient_threshold)
        still = has_been_zero(metrics.KL, detectors.STILL_KL) & ~dead
        long_still = is_zero(metrics.KL, detectors.STILL_KL, still, None)
        frozen = self.measure(
            metrics.KL, lambda kl: detectors.was_moving(kl.opening, kl.values), long_still
        )
        may_fire = dead | frozen | (still & ~long_still)
        settled = (self._tied_share >= self.settings.tie_threshold) | self._is_spent
        may_fire &= ~self._has_converged(may_fire & settled)
        return _bounds(may_fire, np.where(frozen, _MEDIUM, _HIGH), may_fire & (dead | frozen))

    @functools.cached_property
    def _is_spent(self) -> Flags:
        is_spent = functools.partial(detectors.entropy_is_spent, settings=self.settings)
        return self.measure(metrics.ENTROPY, is_spent, last=BLOCK)

    @functools.cached_property
    def _tied_share(self) -> tracks.Floats:
        patience = self.settings.stall_patience
        share = functools.partial(detectors.tied_share, length=patience)
        return self.measure(metrics.TIED_GROUPS, share, last=patience, otherwise=0.0)

    def _is_rising(self, where: Flags, last: int | None = None) -> Flags:
        return self.measure(
            _REWARD, lambda reward: tracks.is_rising(reward.values), where, last=last
        )

    def _is_solved(self, where: Flags) -> Flags:
        names = metrics.SUCCESS, metrics.REWARD
        lately = self.measure(names, detectors.is_near_ceiling, where, last=BLOCK)
        return self.measure(names, detectors.is_near_ceiling, lately)

    def _has_risen(self, where: Flags) -> Flags:
        return self.measure(_REWARD, tracks.has_risen, where, last=NOISE_WINDOW, outlined=True)

    def _has_converged(self, where: Flags) -> Flags:
        solved = self._is_solved(where)
        risen = self._has_risen(where & ~solved)
        best = self.measure(_REWARD, tracks.is_near_best, risen, last=NOISE_WINDOW, outlined=True)
        return np.asarray(solved | best)


def _present_levels(reward: Track) -> Each:
    levels = np.full((len(reward.values), _WIDTHS), math.inf)
    for column, width in enumerate(tracks.FALL_WIDTHS):
        if len(reward) >= BLOCK + width:
            levels[:, column] = tracks.present_level(reward.values, width)
    return levels


def _is_far_below_best(reward: Track, threshold: float) -> Each:
    """Whether, for each width, it is really far below the best level that has left its window."""
    drops = reward.highest[:, None] - _present_levels(reward)
    least = threshold * np.maximum(abs(reward.highest), reward.highest - reward.lowest)
    if (is_low := drops > least[:, None]).any():
        noise = tracks.fit(reward.values[:, -NOISE_WINDOW:])
        for column, width in enumerate(tracks.FALL_WIDTHS):
            is_low[:, column] &= tracks.is_real_fall(
                drops[:, column], least, noise, width, reward.values
            )
    return is_low


def _is_level(reward: Track, threshold: float, width: int) -> Each:
    """Whether the reward is within `threshold` of every level in its window."""
    before, scale = tracks.earlier_levels(reward, width)
    now = tracks.present_level(reward.values, width)[:, None]
    return ~(before - now > threshold * scale).any(axis=1)


def _fall_limits(reward: Track, threshold: float) -> Each:
    """Return, for each width, a present level from which on no fall within the window is real."""
    values, fitted = reward.values, NOISE_WINDOW - BLOCK
    limits = np.full((len(values), _WIDTHS), -math.inf)
    if len(reward) < BLOCK:
        return limits
    # For each block, the best level that starts in it, and the level that a fall must pass.
    tops = np.maximum.reduceat(tracks.levels(values), range(0, len(reward) - BLOCK + 1, BLOCK), 1)
    floor = np.minimum(reward.lowest, tracks.mean(reward.opening[:, :3]))[:, None]
    fallen = tops - threshold * np.maximum(abs(tops), tops - floor)
    # The noise before such a level has a lower bound: a line fits some of the values no worse than
    # it fits them all.
    parts = [values[:, None, :end] for end in range(BLOCK, min(len(reward), fitted) + 1, BLOCK)]
    if len(reward) >= NOISE_WINDOW:
        parts.append(sliding_window_view(values, fitted, axis=1)[:, BLOCK::BLOCK])
    for block, part in enumerate(parts):
        blocks = slice(block, block + part.shape[1])
        some, count = tracks.fit(part), min((block + 2) * BLOCK - 1, NOISE_WINDOW)
        noise = tracks.Fit(0, some.scatter * math.sqrt((some.count - 2) / (count - 2)), 1, count)
        for column, width in enumerate(tracks.FALL_WIDTHS):
            error = tracks.error_of_fall(noise, width)
            real = tops[:, blocks] - tracks.errors_needed(noise) * error
            limit = np.minimum(real, fallen[:, blocks] - error).max(axis=1)
            limits[:, column] = np.maximum(limits[:, column], limit)
    return limits + 1e-12 * (abs(values).max(axis=1, keepdims=True) + abs(floor))  # for rounding
