"""The jobs that a server watches: finding and diagnosing them, with incidents, alerts and stops."""

import collections
import logging
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sqlmodel import Session, col, select

from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor import signals
from workflowbench.monitor.anomalies import Anomaly, Health, MonitorSettings, health_of, rank
from workflowbench.monitor.diagnosis import MetricHistory, read_rows
from workflowbench.monitor.findings import detect
from workflowbench.monitor.server import following, rows, schemas
from workflowbench.monitor.server.alerts import Channel
from workflowbench.monitor.server.database import (
    Alert,
    Diagnosis,
    Incident,
    Job,
    MonitorDatabase,
    audit,
)

_JOBS_A_TURN = 50
_SECONDS_A_TURN = 0.25  # after which a scan lets other writers in
_SCAN = "(scan)"
_log = logging.getLogger("workflowbench.monitor")

_Which = Literal["asked", "running", "changed"]


class NoSuchJob(WorkflowBenchError):
    """No job has the id."""


def get_job(session: Session, job_id: str) -> Job:
    job = session.exec(select(Job).where(Job.job_id == job_id)).first()
    if job is None:
        raise NoSuchJob(f"there is no job {job_id!r}")
    return job


@dataclass(frozen=True)
class Monitor:
    """The jobs of one database, whose logs lie under the resolved folder `root`."""

    root: Path
    database: MonitorDatabase
    channels: Mapping[str, Channel] = field(default_factory=dict)

    def scan_changed(self) -> None:
        """The server's own scan, which judges only what has changed, and so can come often."""
        self.diagnose_each(self.find_jobs(_SCAN), True, _SCAN, "changed")

    def find_jobs(self, actor: str) -> Iterable[int]:
        """Make a job for each new run, and return the keys of all the jobs."""
        with self.database.reading() as session:
            known = {self.root / path for path in session.exec(select(Job.path)) if path}
        if found := following.new_runs(self.root, known):
            with self.database.writing() as session:
                followed = dict(session.exec(select(Job.job_id, Job.path)).all())
                for path in sorted(set(found) - set(followed.values())):
                    job = following.job_for(self.root, path, followed)
                    followed[job.job_id] = path
                    session.add(job)
                    audit(session, actor, "discover", job.job_id, path=path)
        with self.database.reading() as session:
            return session.exec(select(Job.id).order_by(col(Job.id))).all()

    def diagnose_each(
        self, keys: Iterable[int], mark_failed: bool, actor: str, which: _Which
    ) -> list[schemas.Diagnosed]:
        """Many jobs share a commit, and a long log is taken in over several."""
        waiting, results, asked = collections.deque(keys), [], which == "asked"
        while waiting:
            turn = [waiting.popleft() for _ in range(min(_JOBS_A_TURN, len(waiting)))]
            with self.database.writing() as session:
                jobs = session.exec(select(Job).where(col(Job.id).in_(turn))).all()
                deadline = time.monotonic() + _SECONDS_A_TURN
                for job in jobs:
                    if time.monotonic() > deadline:
                        waiting.append(job.id)
                        continue
                    update = following.read_update(self.root, job)
                    following.ingest(session, job, update)
                    if update.reading.more:
                        waiting.append(job.id)
                    elif asked or _is_due(job, which):
                        results.append(self._judge(session, job, mark_failed, actor, asked))
        return sorted(results, key=lambda result: result.job_id)

    def _judge(
        self, session: Session, job: Job, mark_failed: bool, actor: str, asked: bool
    ) -> schemas.Diagnosed:
        health = rescore(session, job)
        failed = mark_failed and fail_if_critical(session, self.root, job, health, actor)
        health.job_status = job.status
        record(session, job, health, actor, self.channels, always=asked)
        outcome = {
            "success": health.health_score is not None,
            "job_uuid": job.job_uuid,
            "status": job.status,
            "critical_count": sum(found.severity == "critical" for found in health.anomalies),
            "auto_marked_failed": failed,
        }
        return schemas.Diagnosed.model_validate(dict(health) | outcome)


def _is_due(job: Job, which: _Which) -> bool:
    # A critical job that an earlier diagnosis spared must still be stopped.
    is_wanted = which == "running" or job.health_status == "critical"
    return not job.judged or (job.status == "running" and is_wanted)


def present_health(session: Session, root: Path, job: Job) -> Health:
    """The job's health with what its log has gained since it was last read; nothing is stored."""
    update = following.read_update(root, job)
    if update.problem:
        return _unreadable(job.job_id, update.status, update.problem)
    settings = MonitorSettings.model_validate(update.run_settings | job.overrides)
    if job.path and (update.reading.more or update.reading.undoes_from is not None):
        try:
            logged = read_rows(following.locate(root, job.path), growing=True)
        except WorkflowBenchError as error:
            return _unreadable(job.job_id, update.status, following.describe(root, error))
        history = MetricHistory().extended(logged, settings)
    else:
        same = update.run_settings == job.run_settings
        history = rows.history_of(session, job) if same else rows.replay(session, job, settings)
        history = history.extended(update.reading.rows, settings)
    return history.health(job.job_id, update.status, settings)


def _unreadable(job_id: str, status: str, problem: str) -> Health:
    """Return an unknown health: rows from before the damage say nothing of the run now."""
    advice = [f"The log cannot be read: {problem}"]
    return health_of(job_id, status, None).model_copy(update={"suggestions": advice})


def rescore(session: Session, job: Job) -> Health:
    """Judge the stored rows, and keep the outline that the list of jobs shows."""
    if job.problem:
        health = _unreadable(job.job_id, job.status, job.problem)
    else:
        anomalies = detect(rows.history_of(session, job), rows.settings_of(job))
        health = health_of(job.job_id, job.status, anomalies)
    job.health_score, job.health_status = health.health_score, health.health_status
    job.findings = [found.anomaly_type for found in health.anomalies if found.severity != "low"]
    return health


def stop(root: Path, job: Job, status: signals.StopStatus, reason: str) -> bool:
    """Mark the job, and ask its trainer to stop. Returns whether a trainer listens for that."""
    if folder := following.trainer_folder(root, job):
        request = signals.StopRequest(status=status, reason=reason)
        try:
            signals.write_signal(folder / signals.STOP_FILE, request)
        except OSError as error:
            raise WorkflowBenchError(f"cannot write to {job.path}: {error.strerror}") from error
    job.status = status
    return folder is not None


def fail_if_critical(session: Session, root: Path, job: Job, health: Health, actor: str) -> bool:
    worst = next((found for found in health.anomalies if found.severity == "critical"), None)
    if worst is None or job.status != "running" or not rows.settings_of(job).stop_on_critical:
        return False
    reason = worst.describe()
    try:
        # A job that posts its rows reads its status in the replies; a mere log cannot be told.
        if job.path and not following.trainer_folder(root, job):
            return False
        told = stop(root, job, "failed", reason)
    except WorkflowBenchError as error:
        _log.error("%s could not be stopped: %s", job.job_id, error)
        return False
    audit(session, actor, "mark_failed", job.job_id, reason=reason, trainer_told=told)
    return True


def record(
    session: Session, job: Job, health: Health, actor: str, channels: Collection[str], always: bool
) -> None:
    """Keep the diagnosis if it says something new, and raise the alerts that are due."""
    found = sorted(f"{anomaly.anomaly_type}:{anomaly.severity}" for anomaly in health.anomalies)
    outcome = " ".join([health.job_status, health.health_status, *found])
    changed = outcome != job.outcome
    if changed or always:
        document = health.model_dump(mode="json")
        session.add(Diagnosis(job=job.id, actor=actor, last_step=job.last_step, health=document))
    if not job.problem and (changed or (found and not job.judged)):
        # Runs that ended long before the server first saw them wake nobody.
        is_news = (job.last_logged or 0) > job.created - following.IDLE_SECONDS
        for anomaly in _update_incidents(session, job, health.anomalies):
            _alert(session, job, anomaly, channels if is_news else ())
    job.outcome, job.judged = outcome, True


def _update_incidents(session: Session, job: Job, anomalies: list[Anomaly]) -> list[Anomaly]:
    """Returns the anomalies that are new, or worse than they have been."""
    incidents = select(Incident).where(Incident.job == job.id).order_by(col(Incident.id))
    latest = {incident.anomaly_type: incident for incident in session.exec(incidents)}
    now, due = job.last_step or 0, []
    for anomaly in anomalies:
        incident = latest.pop(anomaly.anomaly_type, None)
        # One that flickers about its threshold returns with a start from before it last cleared.
        if incident and (not incident.resolved or anomaly.step <= incident.last_seen_step <= now):
            incident.resolved, incident.last_seen_step = None, now
            if rank(anomaly.severity) <= rank(incident.severity):
                continue
            incident.severity, incident.message = anomaly.severity, anomaly.message
        else:
            fields = anomaly.model_dump(include={"anomaly_type", "severity", "message", "step"})
            session.add(Incident(job=job.id, last_seen_step=now, **fields))
        due.append(anomaly)
    for incident in latest.values():
        if not incident.resolved:
            incident.resolved = time.time()
            if incident.last_seen_step > now:  # the run went back, so a repeat is a new anomaly
                incident.last_seen_step = -1
    return due


def _alert(session: Session, job: Job, anomaly: Anomaly, channels: Collection[str]) -> None:
    level = logging.INFO if anomaly.severity == "low" else logging.WARNING
    _log.log(level, "%s, %s: %s", job.job_id, anomaly.severity, anomaly.message)
    if rank(anomaly.severity) >= rank("high"):
        about = {"job_id": job.job_id, "job_name": job.name, "job_status": job.status}
        content = about | {"anomaly": anomaly.model_dump(mode="json")}
        session.add_all(Alert(job=job.id, channel=name, content=content) for name in channels)
