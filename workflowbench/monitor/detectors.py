"""The detectors: each is a function of a run's window and its settings."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from workflowbench.monitor import metrics, tracks
from workflowbench.monitor.anomalies import (
    HARM_TO_WEIGHTS,
    Anomaly,
    AnomalyType,
    Detection,
    MonitorSettings,
    Severity,
    rank,
)
from workflowbench.monitor.remedies import REMEDIES
from workflowbench.monitor.tracks import BLOCK, REVIEW_ROWS, Track, Window

_MUST_BE_FINITE = (
    metrics.POLICY_LOSS,
    metrics.VALUE_LOSS,
    metrics.REWARD,
    metrics.KL,
    metrics.KL_REFERENCE,
)
_NAN_WINDOW = 10
_OVERFLOWS = 5
_OPENING_OVERFLOWS = 16  # PyTorch's loss scale starts at 2^16, and each overflow halves it
_KL_WINDOW = 5
_STRIDE = _KL_WINDOW  # rows between looks at the past: the briefest spike is still seen
_REFERENCE_JUMP = 5.0
_CRITICAL_DROP = 0.7
_PLATEAU_SEVERITIES: tuple[tuple[int, Severity], ...] = ((100, "high"), (50, "medium"), (0, "low"))
_SOLVED = 0.9
_STILL_KL = 1e-7  # what 32-bit rounding leaves of a KL of zero
_MOVING_KL = 1e-5
_ENTROPY_GROWTH = 1.5
_ENTROPY_RISE = 1.0  # nats


def detect(window: Window, settings: MonitorSettings) -> list[Anomaly] | None:
    """The run's present anomalies, worst first; None if it has no metric to judge it by."""
    anomalies = [_anomaly(*found) for found in present_findings(window, settings).items()]
    usable = (name for name in window.tracks if name != metrics.EXPLORATION)
    if not anomalies and not any(len(window[name]) for name in usable):
        return None
    return sorted(anomalies, key=lambda anomaly: -rank(anomaly.severity))


def cleared(
    window: Window, settings: MonitorSettings, present: list[Anomaly] | None
) -> list[Anomaly]:
    """Return the worst harm of each type that the run has suffered, but for those still present."""
    began = {anomaly.anomaly_type: anomaly.step for anomaly in present or ()}
    harms = worst_harms(window, settings).items()
    past = (_anomaly(kind, got) for kind, got in harms if got.last_seen < began.get(kind, math.inf))
    return sorted(past, key=lambda anomaly: anomaly.step)


def _anomaly(kind: AnomalyType, finding: Detection) -> Anomaly:
    return Anomaly(
        anomaly_type=kind,
        severity=finding.severity,
        message=finding.message,
        step=finding.step,
        metrics_snapshot=finding.snapshot or {},
        suggestion=REMEDIES[kind].advice,
    )


@np.errstate(all="ignore")  # a diverging run's values overflow when squared
def present_findings(window: Window, settings: MonitorSettings) -> dict[AnomalyType, Detection]:
    """Return what is wrong now, each with the step at which it began and its worst severity."""
    kinds = (kind for kind in _DETECTORS if kind not in settings.disabled)
    return {kind: found for kind in kinds if (found := _traced(kind, window, settings))}


@np.errstate(all="ignore")
def worst_harms(window: Window, settings: MonitorSettings) -> dict[AnomalyType, Detection]:
    """Return the window's `harms`, with those of the rows since its last review."""
    harms = dict(window.harms)
    for rows in reversed(range(window.since_review % _STRIDE, window.since_review, _STRIDE)):
        then = window.before(rows)
        for kind in HARM_TO_WEIGHTS:
            worst = harms[kind].severity if kind in harms else "medium"
            if worst == "critical" or kind in settings.disabled:
                continue
            found = _DETECTORS[kind](then, settings)
            if found and rank(found.severity) > rank(worst):
                harms[kind] = _traced(kind, then, settings) or found
    return harms


def _traced(kind: AnomalyType, window: Window, settings: MonitorSettings) -> Detection | None:
    """Follow a present finding back through the rows to the last review, and join it to that."""
    detector, earlier = _DETECTORS[kind], window.reviewed.get(kind)
    to_review = min(window.since_review, len(window.recent_steps) - 1)
    was_present = earlier and earlier.last_seen == window.recent_steps[-to_review - 1]
    lasting = earlier if earlier and was_present and _lasts(earlier, window) else None
    found = detector(window, settings) or lasting
    if found is None:
        return None
    stride = _STRIDE if was_present else 1
    for rows in reversed(range(to_review, 0, -stride)):
        if before := detector(window.before(rows), settings):
            found = _joined(before, found)
        elif not lasting:
            break
    if earlier and (lasting or found.step <= earlier.last_seen):
        found = _joined(earlier, found)
    snapshot = found.snapshot or _snapshot(window, found.step)
    return replace(found, snapshot=snapshot, last_seen=window.recent_steps[-1])


def _lasts(finding: Detection, window: Window) -> bool:
    return bool(finding.lasts_while) and all(
        len(window[name]) and low < np.median(window[name].values[-BLOCK:]) < high
        for name, low, high in finding.lasts_while
    )


def _joined(earlier: Detection, later: Detection) -> Detection:
    worst = earlier if rank(earlier.severity) > rank(later.severity) else later
    lasts_while = earlier.lasts_while or later.lasts_while
    return Detection(worst.severity, earlier.step, worst.message, lasts_while, earlier.snapshot)


def _snapshot(window: Window, step: float) -> dict[str, metrics.JsonValue]:
    return metrics.to_json(
        {
            name: float(value)
            for name, track in sorted(window.tracks.items())
            for value in track.values[track.steps == step]
        }
    )


def _nan_inf(window: Window, settings: MonitorSettings) -> Detection | None:
    began, is_broken = {}, False
    for name in (*_MUST_BE_FINITE, metrics.GRAD_NORM):
        track = window.tracks.get(name)
        if not track or np.isfinite(track.values).all():
            continue
        broken = ~np.isfinite(track.values)
        recent = np.flatnonzero(broken & (track.steps >= window.recent_steps[-_NAN_WINDOW:][0]))
        if not len(recent):
            continue
        # Of the gradient norm only the last stretch counts: earlier ones may be mere overflows.
        last = recent[-1] if name == metrics.GRAD_NORM else recent[0]
        first = _after_last(~broken[:last])
        # A loss scaler skips an update that overflows, and recovers within a few steps.
        allowed = _OVERFLOWS if first else _OPENING_OVERFLOWS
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
    latest = track.values[-_KL_WINDOW:]
    peak = latest.max(initial=-math.inf)
    if peak <= threshold:
        return None
    step = int(track.steps[-_KL_WINDOW:][np.argmax(latest > threshold)])
    message = f"KL to {other} reached {peak:.3g}, over the threshold of {threshold:g}"
    return Detection(_kl_severity(peak / threshold), step, message)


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
        usual = float(np.median(track.values[start : end - 3]))
        limit = max(settings.kl_threshold, _REFERENCE_JUMP * usual)
        if min(held, track.values[end - 3 : end].min()) <= limit:
            continue
        if tracks.is_rising(reward.values[start - len(track) :]):
            return None
        return Detection(
            _kl_severity(held / settings.kl_threshold),
            int(track.steps[_after_last(track.values[:end] <= limit)]),
            f"KL to the reference leapt from {usual:.3g} to {held:.3g}, with no gain in reward",
            ((metrics.KL_REFERENCE, limit, math.inf),),
        )
    return None


def _kl_severity(ratio: float) -> Severity:
    return "critical" if ratio > 2 else "high" if ratio > 1.5 else "medium"


def _loss_plateau(window: Window, settings: MonitorSettings) -> Detection | None:
    loss, patience = window[metrics.POLICY_LOSS], settings.loss_patience
    reward = _reward(window)
    if len(loss) < patience or _is_solved(window) or tracks.has_risen(reward):
        return None
    stalled = 0
    for length in sorted({patience, max(patience, 50), max(patience, 100)}):
        if len(loss) < length or tracks.is_rising(reward.values[-length:]):
            break
        line = tracks.fit(loss.values[-length:])
        start = abs(loss.values[-length:].mean() - line.change / 2)
        if -line.change > max(0.01 * start, 2 * line.error_of_change):
            break
        stalled = length
    if not stalled or tracks.is_rising(reward.values):
        return None
    if tracks.find_fall(reward, settings.reward_drop_threshold):
        return None  # a collapse is no plateau, and their remedies pull opposite ways
    severity = next(name for least, name in _PLATEAU_SEVERITIES if stalled >= least)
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
    elif (length := _length_at_most(kl, _STILL_KL)) >= patience:
        # Some trainers log a KL of zero from the start, and a decaying rate takes it there slowly.
        before = kl.values[:-length][-BLOCK:]
        usual = np.median(before if len(before) else kl.opening)
        if usual <= _MOVING_KL:
            return None
        if usual < 0.005 and usual == usual.round(4) and (kl.values == kl.values.round(3)).all():
            return None  # a console log's three decimals hide a small KL
        severity = "high" if len(before) else "medium"
        step, message = kl.steps[-length], "the policy has not moved (its KL is zero)"
    else:
        return None
    nothing_to_compare = _tied_share(window, patience) >= settings.tie_threshold
    settled = nothing_to_compare or _entropy_is_spent(window[metrics.ENTROPY], settings)
    if settled and _has_converged(window):
        return None
    return Detection(severity, int(step), f"{message} since that step")


def _after_last(flags: NDArray[np.bool_]) -> int:
    """Return the index after the last true flag, or 0 if there is none."""
    return int(np.flatnonzero(flags).max(initial=-1)) + 1


def _length_at_most(track: Track, limit: float) -> int:
    """How many of the latest values in a row are no further than `limit` from zero."""
    return len(track) - _after_last(np.abs(track.values) > limit)


def _entropy_collapse(window: Window, settings: MonitorSettings) -> Detection | None:
    entropy, reward = window[metrics.ENTROPY], _reward(window)
    if not _entropy_is_spent(entropy, settings):
        return None
    if _has_converged(window) or tracks.is_rising(reward.values[-tracks.FALL_WINDOW :]):
        return None
    limit = _entropy_limit(entropy, settings)
    step = int(entropy.steps[min(_after_last(entropy.values > limit), len(entropy) - 1)])
    message = f"the entropy fell from {entropy.opening.max():.3g} to {entropy.values[-1]:.3g}"
    if not len(reward):
        return Detection("medium", step, message)
    spent = (metrics.ENTROPY, -math.inf, limit)
    no_gain = (_reward_name(window), -math.inf, tracks.usual_range(reward)[1])
    return Detection("high", step, f"{message}, with no lasting gain in reward", (spent, no_gain))


def _entropy_limit(entropy: Track, settings: MonitorSettings) -> float:
    start = float(entropy.opening.max())
    if start <= 0 or entropy.values[-_KL_WINDOW:].min() < -1e-6:
        # Only continuous actions have negative entropy, and it is the log of their spread.
        return start + math.log(settings.entropy_threshold)
    return start * settings.entropy_threshold


def _entropy_is_spent(entropy: Track, settings: MonitorSettings) -> bool:
    if len(entropy) < BLOCK:
        return False
    return bool(entropy.values[-_KL_WINDOW:].max() < _entropy_limit(entropy, settings))


def _entropy_explosion(window: Window, settings: MonitorSettings) -> Detection | None:
    entropy = window[metrics.ENTROPY]
    if len(entropy) < BLOCK + _KL_WINDOW:
        return None
    lowest = min(entropy.lowest, float(tracks.levels(entropy.values).min()))
    start = float(entropy.opening.mean())
    limit = max(start + (_ENTROPY_GROWTH - 1) * abs(start), lowest + _ENTROPY_RISE)
    if entropy.values[-_KL_WINDOW:].min() <= limit:
        return None
    if tracks.is_rising(_reward(window).values[-2 * tracks.FALL_WINDOW :]):
        return None
    step = int(entropy.steps[_after_last(entropy.values[:-1] <= lowest + (limit - lowest) / 4)])
    message = f"the entropy climbed from {lowest:.3g} to {entropy.values[-1]:.3g}"
    return Detection("medium", step, message)


def _tied_groups(window: Window, settings: MonitorSettings) -> Detection | None:
    patience = settings.stall_patience
    share = _tied_share(window, patience)
    if share < settings.tie_threshold:
        return None
    step = int(window[metrics.TIED_GROUPS].steps[-patience])
    message = f"{share:.0%} of groups tied in the last {patience} logged steps"
    if _has_converged(window) and not _grader_went_flat(window, settings):
        return Detection("low", step, f"{message}: little is left to learn from these problems")
    severity: Severity = "high" if share >= 0.99 else "medium"
    return Detection(severity, step, f"{message}, and a tied group teaches nothing")


def _grader_went_flat(window: Window, settings: MonitorSettings) -> bool:
    """Learning brings ties on by degrees. Here they came at once, with the answers still varied."""
    tied = window[metrics.TIED_GROUPS].values
    untied = np.flatnonzero(tied < 1)
    if not len(untied) or len(tied) - untied[-1] <= settings.stall_patience:
        return False
    if _is_solved(window) or _entropy_is_spent(window[metrics.ENTROPY], settings):
        return False
    return bool(tied[: untied[-1] + 1][-BLOCK:].mean() < 0.5)


def _tied_share(window: Window, length: int) -> float:
    tied = window[metrics.TIED_GROUPS]
    return float(tied.values[-length:].mean()) if len(tied) >= length else 0.0


def _reward_name(window: Window) -> str:
    return metrics.REWARD if window[metrics.REWARD] else metrics.SUCCESS


def _reward(window: Window) -> Track:
    return window[metrics.REWARD] or window[metrics.SUCCESS]


def _is_solved(window: Window) -> bool:
    """Whether the success rate, or a reward that looks like one, is near its ceiling."""
    values = (window[metrics.SUCCESS] or window[metrics.REWARD]).values
    if not len(values) or values[-BLOCK:].mean() < _SOLVED:
        return False
    return bool(values.min() >= 0 and values.max() <= 1)


def _has_converged(window: Window) -> bool:
    reward = _reward(window)
    return _is_solved(window) or (tracks.has_risen(reward) and tracks.is_near_best(reward))


_DETECTORS: dict[AnomalyType, Callable[[Window, MonitorSettings], Detection | None]] = {
    "nan_inf": _nan_inf,
    "kl_explosion": _kl_explosion,
    "reward_collapse": _reward_collapse,
    "entropy_collapse": _entropy_collapse,
    "entropy_explosion": _entropy_explosion,
    "tied_groups": _tied_groups,
    "zero_gradient": _zero_gradient,
    "loss_plateau": _loss_plateau,
}
