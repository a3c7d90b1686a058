"""The detectors: each is a function of a run's window and its settings.

`screening` says where in a long log each of them can fire, so a change to a rule is made there too.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from workflowbench.monitor import metrics, tracks
from workflowbench.monitor.anomalies import (
    SEVERITIES,
    AnomalyType,
    Detection,
    MonitorSettings,
    Severity,
    rank,
)
from workflowbench.monitor.tracks import BLOCK, REVIEW_ROWS, Each, Floats, Track, Window

MUST_BE_FINITE = (
    metrics.POLICY_LOSS,
    metrics.VALUE_LOSS,
    metrics.REWARD,
    metrics.KL,
    metrics.KL_REFERENCE,
)
NAN_WINDOW = 10
OVERFLOWS = 5
OPENING_OVERFLOWS = 16  # PyTorch's loss scale starts at 2^16, and each overflow halves it
KL_WINDOW = 5
REFERENCE_JUMP = 5.0
_CRITICAL_DROP = 0.7
PLATEAU_SEVERITIES: tuple[tuple[int, Severity], ...] = ((100, "high"), (50, "medium"), (0, "low"))
_SOLVED = 0.9
ALL_TIED = 0.99
FEW_TIED = 0.5
STILL_KL = 1e-7  # what 32-bit rounding leaves of a KL of zero
_MOVING_KL = 1e-5
_ENTROPY_GROWTH = 1.5
_ENTROPY_RISE = 1.0  # nats


def _nan_inf(window: Window, settings: MonitorSettings) -> Detection | None:
    began, is_broken = {}, False
    for name in (*MUST_BE_FINITE, metrics.GRAD_NORM):
        track = window.tracks.get(name)
        if not track or track.is_finite:
            continue
        broken = ~np.isfinite(track.values)
        recent = np.flatnonzero(broken & (track.steps >= window.recent_steps[-NAN_WINDOW:][0]))
        if not len(recent):
            continue
        # Of the gradient norm only the last stretch counts: earlier ones may be mere overflows.
        last = recent[-1] if name == metrics.GRAD_NORM else recent[0]
        first = _after_last(~broken[:last])
        # A loss scaler skips an update that overflows, and recovers within a few steps.
        allowed = OVERFLOWS if first else OPENING_OVERFLOWS
        counts = name != metrics.GRAD_NORM or last - first + 1 >= allowed
        is_broken |= bool(counts)
        if counts or broken[-1]:
            began[name] = int(track.steps[first])
    if not is_broken:
        return None
    return Detection("critical", min(began.values()), f"NaN or infinity in {', '.join(began)}")


def _kl_explosion(window: Window, settings: MonitorSettings) -> Detection | None:
    findings = [
        _kl_above(window[metrics.KL], settings.kl_threshold, "the last policy"),
        _reference_kl(window, settings),
    ]
    return max(filter(None, findings), key=lambda found: rank(found.severity), default=None)


def _kl_above(track: Track, threshold: float, other: str) -> Detection | None:
    latest = track.values[-KL_WINDOW:]
    peak = latest.max(initial=-math.inf)
    if peak <= threshold:
        return None
    step = int(track.steps[-KL_WINDOW:][np.argmax(latest > threshold)])
    message = f"KL to {other} reached {peak:.3g}, over the threshold of {threshold:g}"
    return Detection(SEVERITIES[kl_rank(peak / threshold)], step, message)


def _reference_kl(window: Window, settings: MonitorSettings) -> Detection | None:
    """Learning moves a policy away from its reference, so only a fruitless leap counts."""
    track = window[metrics.KL_REFERENCE]
    if settings.kl_reference_threshold is not None:
        return _kl_above(track, settings.kl_reference_threshold, "the reference")
    if len(track) < BLOCK + 3 or track.values[-3:].min() <= settings.kl_threshold:
        return None  # its estimator has a heavy tail: one spike means little
    held, reward = track.values[-3:].min(), _reward(window)
    # A leap soon becomes the usual value, so it is also sought further back, up to a review ago.
    for end in range(len(track), max(BLOCK + 2, len(track) - REVIEW_ROWS - 1), -BLOCK):
        start = max(0, end - 2 * tracks.FALL_WINDOW)
        usual = float(tracks.median(track.values[start : end - 3]))
        limit = max(settings.kl_threshold, REFERENCE_JUMP * usual)
        if min(held, track.values[end - 3 : end].min()) <= limit:
            continue
        if tracks.is_rising(reward.values[start - len(track) :]):
            return None
        return Detection(
            SEVERITIES[kl_rank(held / settings.kl_threshold)],
            int(track.steps[_after_last(track.values[:end] <= limit)]),
            f"KL to the reference leapt from {usual:.3g} to {held:.3g}, with no gain in reward",
            ((metrics.KL_REFERENCE, limit, math.inf),),
        )
    return None


def kl_rank(ratio: Each) -> Each:
    """Return the rank of the severity of a KL that is `ratio` times its threshold."""
    return rank("medium") + (ratio > 1.5) + (ratio > 2)


def plateau_lengths(settings: MonitorSettings) -> list[int]:
    return sorted({max(settings.loss_patience, least) for least, _ in PLATEAU_SEVERITIES})


def _loss_plateau(window: Window, settings: MonitorSettings) -> Detection | None:
    loss, patience = window[metrics.POLICY_LOSS], settings.loss_patience
    reward = _reward(window)
    if len(loss) < patience or _is_solved(window) or tracks.has_risen(reward):
        return None
    stalled = 0
    for length in plateau_lengths(settings):
        if len(loss) < length or tracks.is_rising(reward.values[-length:]):
            break
        if not tracks.has_stalled(loss.values[-length:]):
            break
        stalled = length
    if not stalled or tracks.is_rising(reward.values):
        return None
    if tracks.find_fall(reward, settings.reward_drop_threshold):
        return None  # a collapse is no plateau, and their remedies pull opposite ways
    severity = next(name for least, name in PLATEAU_SEVERITIES if stalled >= least)
    message = f"the policy loss is under 1% better after {stalled} logged steps"
    flat = [(metrics.POLICY_LOSS, tracks.usual_range(loss)[0], math.inf)]
    if len(reward):
        message += ", and the reward has not risen"
        flat.append((_reward_name(window), *tracks.usual_range(reward)))
    return Detection(severity, int(loss.steps[-stalled]), message, tuple(flat))


def _reward_collapse(window: Window, settings: MonitorSettings) -> Detection | None:
    fall = tracks.find_fall(_reward(window), settings.reward_drop_threshold)
    if fall is None:
        return None
    change = f"from {fall.before:.4g} to {fall.after:.4g}"
    low = ((_reward_name(window), -math.inf, fall.recovered_at),)
    if not fall.sudden:
        return Detection("medium", fall.step, f"the reward has sunk {change} since its best", low)
    severity: Severity = "critical" if fall.share > _CRITICAL_DROP else "high"
    size = f"{fall.share:.0%}" if fall.share <= 1 else "over 100%"
    return Detection(severity, fall.step, f"the reward fell by {size}, {change}", low)


def _zero_gradient(window: Window, settings: MonitorSettings) -> Detection | None:
    patience = settings.stall_patience
    gradient, kl = window[metrics.GRAD_NORM], window[metrics.KL]
    severity: Severity = "high"
    if (length := _length_at_most(gradient, settings.gradient_threshold)) >= patience:
        step, message = gradient.steps[-length], "the gradient has been zero"
    elif (length := _length_at_most(kl, STILL_KL)) >= patience:
        # Some trainers log a KL of zero from the start, and a decaying rate takes it there slowly.
        before = kl.values[:-length][-BLOCK:]
        if not was_moving(before if len(before) else kl.opening, kl.values):
            return None
        severity = "high" if len(before) else "medium"
        step, message = kl.steps[-length], "the policy has not moved (its KL is zero)"
    else:
        return None
    nothing_to_compare = tied_share(window[metrics.TIED_GROUPS], patience) >= settings.tie_threshold
    settled = nothing_to_compare or entropy_is_spent(window[metrics.ENTROPY], settings)
    if settled and _has_converged(window):
        return None
    return Detection(severity, int(step), f"{message} since that step")


def was_moving(before: Floats, kl: Floats) -> Each:
    """Whether the KL of `before` was clearly above the zeros that `kl` ends with."""
    usual = tracks.median(before)
    # A console log's three decimals hide a small KL.
    is_rounded = (usual < 0.005) & (usual == usual.round(4)) & (kl == kl.round(3)).all(axis=-1)
    return (usual > _MOVING_KL) & ~is_rounded


def _after_last(flags: NDArray[np.bool_]) -> int:
    """Return the index after the last true flag, or 0 if there is none."""
    return int(np.flatnonzero(flags).max(initial=-1)) + 1


def _length_at_most(track: Track, limit: float) -> int:
    """How many of the latest values in a row are no further than `limit` from zero."""
    return len(track) - _after_last(np.abs(track.values) > limit)


def _entropy_collapse(window: Window, settings: MonitorSettings) -> Detection | None:
    entropy, reward = window[metrics.ENTROPY], _reward(window)
    if not entropy_is_spent(entropy, settings):
        return None
    if _has_converged(window) or tracks.is_rising(reward.values[-tracks.FALL_WINDOW :]):
        return None
    limit = float(_entropy_limit(entropy, settings))
    step = int(entropy.steps[min(_after_last(entropy.values > limit), len(entropy) - 1)])
    message = f"the entropy fell from {entropy.opening.max():.3g} to {entropy.values[-1]:.3g}"
    if not len(reward):
        return Detection("medium", step, message)
    spent = (metrics.ENTROPY, -math.inf, limit)
    no_gain = (_reward_name(window), -math.inf, tracks.usual_range(reward)[1])
    return Detection("high", step, f"{message}, with no lasting gain in reward", (spent, no_gain))


def _entropy_limit(entropy: Track, settings: MonitorSettings) -> Each:
    start, share = entropy.opening.max(axis=-1), settings.entropy_threshold
    # Only continuous actions have negative entropy, and it is the log of their spread.
    is_continuous = (start <= 0) | (entropy.values[..., -KL_WINDOW:].min(axis=-1) < -1e-6)
    return np.where(is_continuous, start + math.log(share), start * share)


def entropy_is_spent(entropy: Track, settings: MonitorSettings) -> Each:
    if len(entropy) < BLOCK:
        return False
    return entropy.values[..., -KL_WINDOW:].max(axis=-1) < _entropy_limit(entropy, settings)


def entropy_has_grown(entropy: Track) -> Each:
    """Whether the latest values are all well above the first ones, and above the lowest level."""
    if len(entropy) < BLOCK + KL_WINDOW:
        return False
    return entropy.values[..., -KL_WINDOW:].min(axis=-1) > _entropy_ceiling(entropy)


def _entropy_ceiling(entropy: Track) -> Each:
    start = tracks.mean(entropy.opening)
    grown = start + (_ENTROPY_GROWTH - 1) * abs(start)
    return np.maximum(grown, tracks.lowest_level(entropy) + _ENTROPY_RISE)


def _entropy_explosion(window: Window, settings: MonitorSettings) -> Detection | None:
    entropy = window[metrics.ENTROPY]
    if not entropy_has_grown(entropy):
        return None
    if tracks.is_rising(_reward(window).values[-2 * tracks.FALL_WINDOW :]):
        return None
    lowest, limit = tracks.lowest_level(entropy), _entropy_ceiling(entropy)
    step = int(entropy.steps[_after_last(entropy.values[:-1] <= lowest + (limit - lowest) / 4)])
    message = f"the entropy climbed from {lowest:.3g} to {entropy.values[-1]:.3g}"
    return Detection("medium", step, message)


def _tied_groups(window: Window, settings: MonitorSettings) -> Detection | None:
    patience = settings.stall_patience
    share = tied_share(window[metrics.TIED_GROUPS], patience)
    if share < settings.tie_threshold:
        return None
    step = int(window[metrics.TIED_GROUPS].steps[-patience])
    message = f"{share:.0%} of groups tied in the last {patience} logged steps"
    if _has_converged(window) and not _grader_went_flat(window, settings):
        return Detection("low", step, f"{message}: little is left to learn from these problems")
    severity: Severity = "high" if share >= ALL_TIED else "medium"
    return Detection(severity, step, f"{message}, and a tied group teaches nothing")


def _grader_went_flat(window: Window, settings: MonitorSettings) -> bool:
    """Learning brings ties on by degrees. Here they came at once, with the answers still varied."""
    tied = window[metrics.TIED_GROUPS].values
    untied = np.flatnonzero(tied < 1)
    if not len(untied) or len(tied) - untied[-1] <= settings.stall_patience:
        return False
    if _is_solved(window) or entropy_is_spent(window[metrics.ENTROPY], settings):
        return False
    return bool(tied[: untied[-1] + 1][-BLOCK:].mean() < FEW_TIED)


def tied_share(tied: Track, length: int) -> Each:
    return tracks.mean(tied.values[..., -length:]) if len(tied) >= length else 0.0


def _reward_name(window: Window) -> str:
    return metrics.REWARD if window[metrics.REWARD] else metrics.SUCCESS


def _reward(window: Window) -> Track:
    return window[metrics.REWARD] or window[metrics.SUCCESS]


def _is_solved(window: Window) -> bool:
    return bool(is_near_ceiling(window[metrics.SUCCESS] or window[metrics.REWARD]))


def is_near_ceiling(track: Track) -> Each:
    """Whether a success rate, or a reward that looks like one, is near 1."""
    if not len(track):
        return False
    is_rate = (track.values.min(axis=-1) >= 0) & (track.values.max(axis=-1) <= 1)
    return is_rate & (tracks.mean(track.values[..., -BLOCK:]) >= _SOLVED)


def _has_converged(window: Window) -> bool:
    reward = _reward(window)
    return _is_solved(window) or bool(tracks.has_risen(reward) and tracks.is_near_best(reward))


DETECTORS: dict[AnomalyType, Callable[[Window, MonitorSettings], Detection | None]] = {
    "nan_inf": _nan_inf,
    "kl_explosion": _kl_explosion,
    "reward_collapse": _reward_collapse,
    "entropy_collapse": _entropy_collapse,
    "entropy_explosion": _entropy_explosion,
    "tied_groups": _tied_groups,
    "zero_gradient": _zero_gradient,
    "loss_plateau": _loss_plateau,
}
