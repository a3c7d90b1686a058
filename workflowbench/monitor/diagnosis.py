"""Judging a run from its files, with no server."""

import os
import textwrap
from collections.abc import Sequence
from pathlib import Path

from workflowbench.documents import parse_yaml, validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor import logs, signals
from workflowbench.monitor.anomalies import Health, health_of
from workflowbench.monitor.detectors import cleared, detect
from workflowbench.monitor.history import MetricHistory
from workflowbench.monitor.metrics import WATCHED, Row, settle
from workflowbench.monitor.settings import MonitorSettings
from workflowbench.printable import one_line
from workflowbench.runs.lines import METRICS_FILE


def diagnose(path: str | os.PathLike[str], settings: MonitorSettings | None = None) -> Health:
    """The health of the run in a folder or log file, under its own settings unless given others."""
    run = logs.find_log(Path(path))
    state = state_of(run)
    settings = settings or (state.settings if state else MonitorSettings())
    rows, cursor = _read_to_end(run, growing=False)
    history = MetricHistory().extended(rows, settings)
    anomalies = detect(history, settings)
    past = cleared(history, settings, anomalies)
    folder = folder_of(run) or run
    by_log = "finished" if cursor.finished else "unknown"
    status = signals.status_of(folder, state) if state else by_log
    return health_of(one_line(folder.resolve().name, "?"), status, anomalies, past)


def folder_of(run: Path) -> Path | None:
    """The folder that speaks for a run. A log file may share its folder with other runs."""
    if run.is_dir():
        return run
    return run.parent if run.name == METRICS_FILE else None


def state_of(run: Path) -> signals.RunState | None:
    folder = folder_of(run)
    return signals.read_state(folder) if folder else None


def read_rows(run: Path, *, growing: bool = False) -> list[Row]:
    """A run's watched metrics, from its first step to its last."""
    return _read_to_end(run, growing)[0]


def _read_to_end(run: Path, growing: bool) -> tuple[list[Row], logs.Cursor]:
    files, rows = logs.log_in(run), []
    reading = logs.Reading([], logs.Cursor(), more=True)
    while reading.more:
        reading = logs.read_log(files, reading.cursor, growing=growing)
        for step, logged in reading.rows:
            rows.append(Row(step, {name: logged[name] for name in WATCHED if name in logged}))
    return settle(rows), reading.cursor


def settings_with(run: Path, assignments: Sequence[str]) -> MonitorSettings:
    """The run's own settings, with each KEY=VALUE laid over them."""
    state = state_of(run)
    given = state.settings.model_dump() if state else {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise WorkflowBenchError(f"--set {assignment!r} is not of the form KEY=VALUE")
        value = parse_yaml(text, f"--set {key}")
        if key == "disabled" and isinstance(value, str | None):
            value = (value or "").replace(",", " ").split()
        given[key] = value
    return validate(MonitorSettings, given, "--set")


def describe(health: Health) -> str:
    """A health reply, for a terminal."""
    name = health.job_id
    if health.health_score is None:
        return (
            f"{name}: unknown. The log has no reward, loss, KL, entropy or gradient norm under a "
            f"name that is read, such as {', '.join(WATCHED)}."
        )
    lines = [f"{name}: {health.health_status} ({health.health_score}/100)"]
    if health.job_status == "killed":
        lines.append("  Its trainer is gone, and did not finish.")
    for anomaly in health.anomalies:
        lines.append(f"  {anomaly.severity}: {anomaly.describe()}")
        lines.append(textwrap.indent(textwrap.fill(anomaly.suggestion, 90), "    "))
    lines += [f"  cleared, was {got.severity}: {got.describe()}" for got in health.past_anomalies]
    return "\n".join(lines)
