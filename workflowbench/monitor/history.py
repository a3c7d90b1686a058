"""The window of a run's recent metrics, as rows arrive in any batches, and as it is stored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import TypeAdapter

from workflowbench.monitor.anomalies import AnomalyType, Detection, Health, health_of
from workflowbench.monitor.detectors import cleared, detect, present_findings, worst_harms
from workflowbench.monitor.metrics import WATCHED, Row
from workflowbench.monitor.settings import MonitorSettings
from workflowbench.monitor.tracks import BLOCK, REVIEW_ROWS, Track, Window

_LEAST_KEPT = 200
_FINDINGS = TypeAdapter(
    list[dict[AnomalyType, Detection]], config={"ser_json_inf_nan": "constants"}
)


class MetricHistory(Window):
    """A window that takes in rows, and is reviewed before an anomaly's start can leave it."""

    def accepts(self, step: int) -> bool:
        """Whether a row at `step` continues this history, and does not rewrite it."""
        return not self.recent_steps or step >= self.recent_steps[-1]

    def extended(self, rows: Sequence[Row], settings: MonitorSettings) -> "MetricHistory":
        """Return a copy with these ordered rows added, the first of which it `accepts`."""
        rows = [row for row in rows if any(row.metrics.get(name) is not None for name in WATCHED)]
        history, start = self, 0
        while start < len(rows):
            # A review waits for the next step, since more may be logged at the last one.
            repeats = rows[start].step in history.recent_steps[-1:]
            if history.since_review == REVIEW_ROWS and not repeats:
                reviewed = history.reviewed | present_findings(history, settings)
                harms = worst_harms(history, settings)
                history = replace(history, since_review=0, reviewed=reviewed, harms=harms)
            end = start + repeats + REVIEW_ROWS - history.since_review
            history, start = history._with(rows[start:end], settings), end
        return history

    def _with(self, rows: Sequence[Row], settings: MonitorSettings) -> "MetricHistory":
        patience = max(settings.loss_patience, settings.stall_patience + BLOCK)
        kept, tracks = max(_LEAST_KEPT, patience + REVIEW_ROWS), dict(self.tracks)
        for name in WATCHED:
            points = [(step, got) for step, row in rows if (got := row.get(name)) is not None]
            if points:
                tracks[name] = tracks.get(name, Track()).extended(points, kept)
        new = [step for step, _ in rows if step not in self.recent_steps[-1:]]
        steps = (*self.recent_steps, *new)[-REVIEW_ROWS - BLOCK :]
        return MetricHistory(tracks, steps, self.since_review + len(new), self.reviewed, self.harms)

    def health(self, job_id: str, job_status: str, settings: MonitorSettings) -> Health:
        anomalies = detect(self, settings)
        return health_of(job_id, job_status, anomalies, cleared(self, settings, anomalies))

    def to_bytes(self) -> bytes:
        arrays: dict[str, NDArray[Any]] = {
            "steps": np.array([self.since_review, *self.recent_steps], dtype=np.float64),
            "findings": np.frombuffer(_FINDINGS.dump_json([self.reviewed, self.harms]), np.uint8),
        }
        for name, track in self.tracks.items():
            head = [len(track), track.lowest, track.highest]
            arrays[name] = np.concatenate([head, track.steps, track.values, track.first])
        return safetensors.numpy.save(arrays)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "MetricHistory":
        arrays = safetensors.numpy.load(stored)
        since_review, *recent_steps = map(int, arrays.pop("steps"))
        reviewed, harms = _FINDINGS.validate_json(arrays.pop("findings").tobytes())
        tracks = {}
        for name, array in arrays.items():
            count, rest = int(array[0]), array[3:]
            steps, values, first = rest[:count], rest[count : 2 * count], rest[2 * count :]
            tracks[name] = Track(steps, values, first, float(array[1]), float(array[2]))
        return cls(tracks, tuple(recent_steps), since_review, reviewed, harms)
