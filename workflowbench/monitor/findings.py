"""Turning the detectors' results into anomalies, each with its first step and worst severity."""

import math
from dataclasses import replace

import numpy as np

from workflowbench.monitor import metrics, tracks
from workflowbench.monitor.anomalies import (
    HARM_TO_WEIGHTS,
    Anomaly,
    AnomalyType,
    Detection,
    MonitorSettings,
    rank,
)
from workflowbench.monitor.detectors import DETECTORS, KL_WINDOW
from workflowbench.monitor.remedies import REMEDIES
from workflowbench.monitor.tracks import BLOCK, Window

STRIDE = KL_WINDOW  # rows between checks of the past: the briefest spike is still seen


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
    kinds = (kind for kind in DETECTORS if kind not in settings.disabled)
    return {kind: found for kind in kinds if (found := traced(kind, window, settings))}


@np.errstate(all="ignore")
def worst_harms(window: Window, settings: MonitorSettings) -> dict[AnomalyType, Detection]:
    """Return the window's `harms`, with those of the rows since its last review."""
    harms = dict(window.harms)
    for rows in reversed(range(window.since_review % STRIDE, window.since_review, STRIDE)):
        then = window.before(rows)
        for kind in HARM_TO_WEIGHTS:
            worst = harms[kind].severity if kind in harms else "medium"
            if worst == "critical" or kind in settings.disabled:
                continue
            found = DETECTORS[kind](then, settings)
            if found and rank(found.severity) > rank(worst):
                harms[kind] = traced(kind, then, settings) or found
    return harms


def traced(kind: AnomalyType, window: Window, settings: MonitorSettings) -> Detection | None:
    """Follow a present finding back through the rows to the last review, and join it to that."""
    detector, earlier = DETECTORS[kind], window.reviewed.get(kind)
    to_review = min(window.since_review, len(window.recent_steps) - 1)
    was_present = earlier and earlier.last_seen == window.recent_steps[-to_review - 1]
    lasting = earlier if earlier and was_present and _lasts(earlier, window) else None
    found = detector(window, settings) or lasting
    if found is None:
        return None
    stride = STRIDE if was_present else 1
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
        len(window[name]) and low < tracks.median(window[name].values[-BLOCK:]) < high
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
