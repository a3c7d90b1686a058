"""Judging a run from its files, with no server."""

import os
from pathlib import Path

from workflowbench.monitor import logs, signals
from workflowbench.monitor.anomalies import Health
from workflowbench.monitor.history import MetricHistory
from workflowbench.monitor.metrics import WATCHED, Row, settle
from workflowbench.monitor.settings import MonitorSettings
from workflowbench.printable import one_line
from workflowbench.runs.lines import METRICS_FILE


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
