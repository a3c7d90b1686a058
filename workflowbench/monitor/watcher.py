"""The check that a trainer runs on itself, row by row."""

import logging
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workflowbench.monitor import signals
from workflowbench.monitor.anomalies import Anomaly, MonitorSettings, harmed_from, rank
from workflowbench.monitor.diagnosis import MetricHistory
from workflowbench.monitor.findings import detect
from workflowbench.monitor.metrics import GRAD_NORM, Row, settle, to_metrics, to_step
from workflowbench.runs.lines import (
    METRICS_FILE,
    append_lines,
    append_metrics,
    as_lines,
    read_lines,
)
from workflowbench.runs.manifest import MANIFEST_FILE, RunStatus
from workflowbench.storage import write_atomically

UNDONE_FILE = "metrics.undone.jsonl"

_log = logging.getLogger("workflowbench.monitor")


@dataclass(frozen=True)
class Verdict:
    """What a trainer should do after a row.

    Attributes:
        status: "running" to carry on, "failed" after a critical anomaly, or "stopped" on request.
        reason: Why it should stop.
        anomalies: The present anomalies, worst first.
        in_doubt: Whether the last gradient was not finite and may have reached the weights.
    """

    status: RunStatus = "running"
    reason: str | None = None
    anomalies: tuple[Anomaly, ...] = ()
    in_doubt: bool = False

    @property
    def stop(self) -> bool:
        """Whether training should end."""
        return self.status != "running"

    @property
    def sound(self) -> bool:
        """Whether the present weights may replace the last good checkpoint."""
        return self.status != "failed" and self.harmed_from is None and not self.in_doubt

    @property
    def harmed_from(self) -> int | None:
        """The step from which the weights may be damaged, or None. Resume from before it."""
        return harmed_from(self.anomalies)


class Watcher:
    """Writes a run's metrics.jsonl, checks each row, and notices a request to stop.

    Args:
        folder: The run's folder. An earlier request to stop is withdrawn.
        settings: The detectors' thresholds.
        step: Where training starts or resumes. Later rows move to metrics.undone.jsonl.
        loss_scaling: Whether the trainer skips an update whose gradient overflows.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        settings: MonitorSettings | None = None,
        step: int = 0,
        *,
        loss_scaling: bool = False,
    ) -> None:
        self.folder = Path(folder)
        self.settings = settings or MonitorSettings()
        self.verdict = Verdict()
        self._loss_scaling = loss_scaling
        self._reported: dict[str, int] = {}
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = signals.announce_trainer(self.folder)
        self._set_aside_rows_after(step)
        self._history = self._replay()
        (self.folder / signals.STOP_FILE).unlink(missing_ok=True)
        self._publish("running")

    def log(self, step: int, metrics: Mapping[str, Any]) -> Verdict:
        """Append one row to metrics.jsonl, and run the detectors.

        Args:
            step: The training step.
            metrics: What the trainer logged there, by name.

        Returns:
            The verdict. After one that says to stop, every later one says so too.
        """
        row = Row(to_step(step), to_metrics(metrics))
        row.metrics.pop("step", None)
        append_metrics(self.folder, row.step, row.metrics)
        if self._history.accepts(row.step):
            self._history = self._history.extended([row], self.settings)
        else:
            self._history = self._replay()
        anomalies = tuple(detect(self._history, self.settings) or ())
        self._report(anomalies)
        if self.verdict.stop:
            return self.verdict
        if anomalies and anomalies[0].severity == "critical" and self.settings.stop_on_critical:
            self.verdict = Verdict("failed", anomalies[0].describe(), anomalies)
        else:
            gradient = self._history.tracks.get(GRAD_NORM)
            overflowed = gradient is not None and not math.isfinite(gradient.values[-1])
            in_doubt = overflowed and not self._loss_scaling
            self.verdict = Verdict(anomalies=anomalies, in_doubt=in_doubt)
        return self.poll()

    def poll(self) -> Verdict:
        """Look for a request to stop and return the verdict. It is cheap to call between rows."""
        if not self.verdict.stop and (request := signals.read_stop_request(self.folder)):
            self.verdict = replace(self.verdict, status=request.status, reason=request.reason)
        return self.verdict

    def close(self) -> None:
        """Record how the run ended. A folder with a manifest has that recorded there."""
        self._publish(self.verdict.status if self.verdict.stop else "finished")
        self._lock.release(force=True)

    def _publish(self, status: RunStatus) -> None:
        if not (self.folder / MANIFEST_FILE).exists():
            state = signals.RunState(status=status, settings=self.settings)
            signals.write_signal(self.folder / signals.STATE_FILE, state)

    def _replay(self) -> MetricHistory:
        lines = read_lines(self.folder / METRICS_FILE, missing_ok=True)
        rows = (Row(to_step(line.get("step")), to_metrics(line)) for line in lines)
        return MetricHistory().extended(settle(rows), self.settings)

    def _set_aside_rows_after(self, step: int) -> None:
        kept: list[dict[str, Any]] = []
        undone: list[dict[str, Any]] = []
        for line in read_lines(self.folder / METRICS_FILE, missing_ok=True):
            (kept if step and to_step(line.get("step")) <= step else undone).append(line)
        if undone:
            append_lines(self.folder / UNDONE_FILE, undone)
            write_atomically(self.folder / METRICS_FILE, as_lines(kept))

    def _report(self, anomalies: tuple[Anomaly, ...]) -> None:
        """Log each kind of anomaly once, and again if it worsens."""
        for anomaly in anomalies:
            if rank(anomaly.severity) > self._reported.get(anomaly.anomaly_type, -1):
                self._reported[anomaly.anomaly_type] = rank(anomaly.severity)
                level = logging.INFO if anomaly.severity == "low" else logging.WARNING
                _log.log(level, "step %d, %s: %s", anomaly.step, anomaly.severity, anomaly.message)
