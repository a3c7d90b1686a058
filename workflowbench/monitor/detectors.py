"""The detectors: each is a function of a run's history and its settings."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workflowbench.monitor import metrics, trends
from workflowbench.monitor.anomalies import Anomaly, AnomalyType, Severity, rank
from workflowbench.monitor.history import BLOCK, History, Track
from workflowbench.monitor.remedies import REMEDIES
from workflowbench.monitor.settings import MonitorSettings

_MUST_BE_FINITE = (
    metrics.POLICY_LOSS,
    metrics.VALUE_LOSS,
    metrics.REWARD,
    metrics.KL,
    metrics.KL_REFERENCE,
    metrics.GRAD_NORM,
)
_KL_WINDOW = 5
_REFERENCE_JUMP = 5.0
_CRITICAL_DROP = 0.7
_PLATEAU_SEVERITIES: tuple[tuple[int, Severity], ...] = ((100, "high"), (50, "medium"), (0, "low"))
_SOLVED = 0.9
_STILL_KL = 1e-7  # what 32-bit rounding leaves of a KL of zero
_MOVING_KL = 1e-5


@dataclass(frozen=True)
class _Finding:
    severity: Severity
    step: float
    message: str


def detect(history: History, settings: MonitorSettings) -> list[Anomaly] | None:
    """The run's present anomalies, worst first; None if it has no metric to judge it by."""
    anomalies = []
    with np.errstate(all="ignore"):  # a diverging run's values overflow when squared
        for kind, detector in _DETECTORS.items():
            finding = None if kind in settings.disabled else detector(history, settings)
            if finding:
                anomalies.append(
                    Anomaly(
                        anomaly_type=kind,
                        severity=finding.severity,
                        message=finding.message,
                        step=int(finding.step),
                        metrics_snapshot=_snapshot(history, finding.step),
                        suggestion=REMEDIES[kind].advice,
                    )
                )
    usable = (name for name in history.tracks if name != metrics.EXPLORATION)
    if not anomalies and not any(len(history[name]) for name in usable):
        return None
    return sorted(anomalies, key=lambda anomaly: -rank(anomaly.severity))


def _snapshot(history: History, step: float) -> dict[str, metrics.JsonValue]:
    return metrics.to_json(
        {
            name: float(value)
            for name, track in sorted(history.tracks.items())
            for value in track.values[track.steps == step]
        }
    )


def _nan_inf(history: History, settings: MonitorSettings) -> _Finding | None:
    began = {}
    for name in _MUST_BE_FINITE:
        track = history.tracks.get(name)
        if track and not np.isfinite(track.values).all():
            broken = ~np.isfinite(track.values)
            recent = np.flatnonzero(broken & (track.steps >= history.recent_steps[0]))
            if len(recent):
                sound = np.flatnonzero(~broken[: recent[0]])
                began[name] = track.steps[sound[-1] + 1 if len(sound) else 0]
    if not began:
        return None
    return _Finding("critical", min(began.values()), f"NaN or infinity in {', '.join(began)}")


def _kl_explosion(history: History, settings: MonitorSettings) -> _Finding | None:
    findings = [
        _kl_above(history[metrics.KL], settings.kl_threshold, "the last policy"),
        _reference_kl(history, settings),
    ]
    return max(filter(None, findings), key=lambda found: rank(found.severity), default=None)


def _kl_above(track: Track, threshold: float, other: str) -> _Finding | None:
    latest = track.values[-_KL_WINDOW:]
    peak = latest.max(initial=-math.inf)
    if peak <= threshold:
        return None
    step = track.steps[-_KL_WINDOW:][np.argmax(latest > threshold)]
    message = f"KL to {other} reached {peak:.3g}, over the threshold of {threshold:g}"
    return _Finding(_kl_severity(peak / threshold), step, message)


def _reference_kl(history: History, settings: MonitorSettings) -> _Finding | None:
    """Learning moves a policy away from its reference, so only a fruitless leap counts."""
    track = history[metrics.KL_REFERENCE]
    if settings.kl_reference_threshold is not None:
        return _kl_above(track, settings.kl_reference_threshold, "the reference")
    if len(track) < BLOCK + 3:
        return None
    held = track.values[-3:].min()  # its estimator has a heavy tail: one spike means little
    if held <= settings.kl_threshold:
        return None
    usual = float(np.median(track.values[-2 * trends.FALL_WINDOW : -3]))
    reward = _reward(history).values[-2 * trends.FALL_WINDOW :]
    if held <= _REFERENCE_JUMP * usual or trends.is_rising(reward):
        return None
    lower = np.flatnonzero(track.values <= max(settings.kl_threshold, _REFERENCE_JUMP * usual))
    message = f"KL to the reference leapt from {usual:.3g} to {held:.3g}, with no gain in reward"
    step = track.steps[lower[-1] + 1 if len(lower) else 0]
    return _Finding(_kl_severity(held / settings.kl_threshold), step, message)


def _kl_severity(ratio: float) -> Severity:
    return "critical" if ratio > 2 else "high" if ratio > 1.5 else "medium"


def _loss_plateau(history: History, settings: MonitorSettings) -> _Finding | None:
    loss, patience = history[metrics.POLICY_LOSS], settings.loss_patience
    reward = _reward(history)
    if len(loss) < patience or _is_solved(history) or trends.has_risen(reward):
        return None
    stalled = 0
    for length in sorted({patience, max(patience, 50), max(patience, 100)}):
        if len(loss) < length or trends.is_rising(reward.values[-length:]):
            break
        line = trends.fit(loss.values[-length:])
        start = abs(loss.values[-length:].mean() - line.change / 2)
        if -line.change > max(0.01 * start, 2 * line.error_of_change):
            break
        stalled = length
    if not stalled or trends.is_rising(reward.values):
        return None
    if trends.find_fall(reward, settings.reward_drop_threshold):
        return None  # a collapse is no plateau, and their remedies pull opposite ways
    severity = next(name for least, name in _PLATEAU_SEVERITIES if stalled >= least)
    message = f"the policy loss is under 1% better after {stalled} logged steps"
    if len(reward):
        message += ", and the reward has not risen"
    return _Finding(severity, loss.steps[-stalled], message)


def _reward_collapse(history: History, settings: MonitorSettings) -> _Finding | None:
    fall = trends.find_fall(_reward(history), settings.reward_drop_threshold)
    if fall is None:
        return None
    change = f"from {fall.before:.4g} to {fall.after:.4g}"
    if not fall.sudden:
        return _Finding("medium", fall.step, f"the reward has sunk {change} since its best")
    severity: Severity = "critical" if fall.share > _CRITICAL_DROP else "high"
    size = f"{fall.share:.0%}" if fall.share <= 1 else "over 100%"
    return _Finding(severity, fall.step, f"the reward fell by {size}, {change}")


def _zero_gradient(history: History, settings: MonitorSettings) -> _Finding | None:
    patience = settings.stall_patience
    gradient, kl = history[metrics.GRAD_NORM], history[metrics.KL]
    severity: Severity = "high"
    if (length := _length_at_most(gradient, settings.gradient_threshold)) >= patience:
        step, message = gradient.steps[-length], "the gradient has been zero"
    elif (length := _length_at_most(kl, _STILL_KL)) >= patience:
        # Some trainers log a KL of zero from the start, and a decaying rate takes it there slowly.
        before = kl.values[:-length][-BLOCK:]
        if np.median(before if len(before) else kl.opening) <= _MOVING_KL:
            return None
        severity = "high" if len(before) else "medium"
        step, message = kl.steps[-length], "the policy has not moved (its KL is zero)"
    else:
        return None
    nothing_to_compare = _tied_share(history, patience) >= settings.tie_threshold
    settled = nothing_to_compare or _entropy_is_spent(history[metrics.ENTROPY], settings)
    if settled and _has_converged(history):
        return None
    return _Finding(severity, step, f"{message} for {length} logged steps")


def _length_at_most(track: Track, limit: float) -> int:
    """How many of the latest values in a row are no further than `limit` from zero."""
    above = np.flatnonzero(np.abs(track.values) > limit)
    return len(track) - 1 - int(above[-1]) if len(above) else len(track)


def _entropy_collapse(history: History, settings: MonitorSettings) -> _Finding | None:
    entropy, reward = history[metrics.ENTROPY], _reward(history)
    if not _entropy_is_spent(entropy, settings):
        return None
    if _has_converged(history) or trends.is_rising(reward.values[-trends.FALL_WINDOW :]):
        return None
    higher = np.flatnonzero(entropy.values > _entropy_limit(entropy, settings))
    step = entropy.steps[min(higher[-1] + 1, len(entropy) - 1) if len(higher) else 0]
    message = f"the entropy fell from {entropy.opening.max():.3g} to {entropy.values[-1]:.3g}"
    if not len(reward):
        return _Finding("medium", step, message)
    return _Finding("high", step, f"{message}, with no lasting gain in reward")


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


def _tied_groups(history: History, settings: MonitorSettings) -> _Finding | None:
    patience = settings.stall_patience
    share = _tied_share(history, patience)
    if share < settings.tie_threshold:
        return None
    step = history[metrics.TIED_GROUPS].steps[-patience]
    message = f"{share:.0%} of groups tied in the last {patience} logged steps"
    if _has_converged(history) and not _grader_went_flat(history, settings):
        return _Finding("low", step, f"{message}: little is left to learn from these problems")
    severity: Severity = "high" if share >= 0.99 else "medium"
    return _Finding(severity, step, f"{message}, and a tied group teaches nothing")


def _grader_went_flat(history: History, settings: MonitorSettings) -> bool:
    """Learning brings ties on by degrees. Here they came at once, with the answers still varied."""
    tied = history[metrics.TIED_GROUPS].values
    untied = np.flatnonzero(tied < 1)
    if not len(untied) or len(tied) - untied[-1] <= settings.stall_patience:
        return False
    if _is_solved(history) or _entropy_is_spent(history[metrics.ENTROPY], settings):
        return False
    return bool(tied[: untied[-1] + 1][-BLOCK:].mean() < 0.5)


def _tied_share(history: History, length: int) -> float:
    tied = history[metrics.TIED_GROUPS]
    return float(tied.values[-length:].mean()) if len(tied) >= length else 0.0


def _reward(history: History) -> Track:
    return history[metrics.REWARD] or history[metrics.SUCCESS]


def _is_solved(history: History) -> bool:
    """Whether the success rate, or a reward that looks like one, is near its ceiling."""
    values = (history[metrics.SUCCESS] or history[metrics.REWARD]).values
    if not len(values) or values[-BLOCK:].mean() < _SOLVED:
        return False
    return bool(values.min() >= 0 and values.max() <= 1)


def _has_converged(history: History) -> bool:
    reward = _reward(history)
    return _is_solved(history) or (trends.has_risen(reward) and trends.is_near_best(reward))


_DETECTORS: dict[AnomalyType, Callable[[History, MonitorSettings], _Finding | None]] = {
    "nan_inf": _nan_inf,
    "kl_explosion": _kl_explosion,
    "reward_collapse": _reward_collapse,
    "entropy_collapse": _entropy_collapse,
    "tied_groups": _tied_groups,
    "zero_gradient": _zero_gradient,
    "loss_plateau": _loss_plateau,
}
