"""Judging a run with no server: from its files, or from rows as they arrive in any batches."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import TypeAdapter

from workflowbench.monitor import log_columns, logs, signals
from workflowbench.monitor.anomalies import (
    AnomalyType,
    Detection,
    Health,
    MonitorSettings,
    health_of,
)
from workflowbench.monitor.curves import Curves
from workflowbench.monitor.findings import cleared, detect
from workflowbench.monitor.metrics import WATCHED, Points, Row, settle, to_points
from workflowbench.monitor.reviews import review
from workflowbench.monitor.tracks import Track, Window
from workflowbench.printable import one_line
from workflowbench.runs.lines import METRICS_FILE

_FINDINGS = TypeAdapter(
    list[dict[AnomalyType, Detection]], config={"ser_json_inf_nan": "constants"}
)


class MetricHistory(Window):
    """A run's latest metrics, reviewed regularly so that no anomaly's start is forgotten."""

    def accepts(self, step: int) -> bool:
        """Whether a row at `step` continues this history, and does not rewrite it."""
        return not self.recent_steps or step >= self.recent_steps[-1]

    def extended(self, rows: Sequence[Row], settings: MonitorSettings) -> "MetricHistory":
        """Return a copy with these ordered rows added, the first of which it `accepts`."""
        return self.with_points(to_points(rows), settings)

    def with_points(
        self, points: Mapping[str, Points], settings: MonitorSettings
    ) -> "MetricHistory":
        """Return a copy with these points added. How points are batched makes no difference."""
        if not points:
            return self
        curves = Curves(self, points, settings)
        return MetricHistory(**vars(curves.window(len(curves.steps), *review(curves, settings))))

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
    """Check a training run's log for anomalies, such as NaN, a KL explosion or a reward collapse.

    Args:
        path: A run folder or a log file.
        settings: The detectors' thresholds. By default, those that the run was started with.

    Returns:
        The run's health, with its anomalies.

    Raises:
        WorkflowBenchError: The path holds no log, several logs, or one that cannot be read.
    """
    run = logs.find_log(Path(path))
    state = state_of(run)
    settings = settings or (state.settings if state else MonitorSettings())
    points, finished = read_points(run)
    folder = folder_of(run) or run
    by_log = "finished" if finished else "unknown"
    status = signals.status_of(folder, state) if state else by_log
    history = MetricHistory().with_points(points, settings)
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
    return _read_to_end(logs.log_in(run), growing)[0]


def read_points(run: Path) -> tuple[dict[str, Points], bool]:
    """Read a run's watched metrics by column, and whether its log says that training has ended."""
    files = logs.log_in(run)
    if files and (plain := log_columns.read_plain(files[0])):
        return plain
    rows, cursor = _read_to_end(files, growing=False)
    return to_points(rows), cursor.finished


def _read_to_end(files: list[Path], growing: bool) -> tuple[list[Row], logs.Cursor]:
    rows = []
    reading = logs.Reading([], logs.Cursor(), more=True)
    while reading.more:
        reading = logs.read_log(files, reading.cursor, growing=growing)
        for step, logged in reading.rows:
            rows.append(Row(step, {name: logged[name] for name in WATCHED if name in logged}))
    return settle(rows), reading.cursor
