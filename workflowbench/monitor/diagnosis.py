"""Judging a run with no server: from its files, or from rows as they arrive in any batches."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import TypeAdapter

from workflowbench.monitor import logs, signals
from workflowbench.monitor.anomalies import (
    AnomalyType,
    Detection,
    Health,
    MonitorSettings,
    health_of,
)
from workflowbench.monitor.detectors import cleared, detect, present_findings, worst_harms
from workflowbench.monitor.metrics import WATCHED, Row, settle
from workflowbench.monitor.tracks import BLOCK, REVIEW_ROWS, Track, Window
from workflowbench.printable import one_line
from workflowbench.runs.lines import METRICS_FILE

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


def diagnose(path: str | os.PathLike[str], settings: MonitorSettings | None = None) -> Health:
    """Judge a training run from its log.

    Args:
        path: A run folder or a log file.
        settings: The thresholds; by default, the run's own.

    Returns:
        The run's health, with its anomalies.
    """
    run = logs.find_log(Path(path))
    state = state_of(run)
    settings = settings or (state.settings if state else MonitorSettings())
    rows, cursor = _read_to_end(run, growing=False)
    folder = folder_of(run) or run
    by_log = "finished" if cursor.finished else "unknown"
    status = signals.status_of(folder, state) if state else by_log
    history = MetricHistory().extended(rows, settings)
    return history.health(one_line(folder.resolve().name, "?"), status, settings)


def folder_of(run: Path) -> Path | None:
    """Return the run's own folder, or None for a log that may share its folder with other runs."""
    if run.is_dir():
        return run
    return run.parent if run.name == METRICS_FILE else None


def state_of(run: Path) -> signals.RunState | None:
    folder = folder_of(run)
    return signals.read_state(folder) if folder else None


def read_rows(run: Path, *, growing: bool = False) -> list[Row]:
    """Read a run's watched metrics, from its first step to its last."""
    return _read_to_end(run, growing)[0]


def _read_to_end(run: Path, growing: bool) -> tuple[list[Row], logs.Cursor]:
    files, rows = logs.log_in(run), []
    reading = logs.Reading([], logs.Cursor(), more=True)
    while reading.more:
        reading = logs.read_log(files, reading.cursor, growing=growing)
        for step, logged in reading.rows:
            rows.append(Row(step, {name: logged[name] for name in WATCHED if name in logged}))
    return settle(rows), reading.cursor
