"""Every change that the server can make to a job, each audited in its own transaction."""

import collections
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sqlmodel import Session, col, select

from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor import metrics, remedies
from workflowbench.monitor.anomalies import MonitorSettings
from workflowbench.monitor.server import following, judging, rows, schemas
from workflowbench.monitor.server.alerts import Channel
from workflowbench.monitor.server.database import Database, Job, audit

_JOBS_A_TURN = 50
_SECONDS_A_TURN = 0.25  # after which a scan lets other writers in
_SCAN = "(scan)"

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
    database: Database
    channels: Mapping[str, Channel] = field(default_factory=dict)

    def detail_of(self, job: Job) -> schemas.JobDetail:
        try:
            applicable = remedies.applicable(following.trainer_folder(self.root, job))
        except (OSError, WorkflowBenchError):  # its health says what is wrong with its files
            applicable = []
        more = {
            "settings": rows.settings_of(job),
            "applicable_suggestions": applicable,
            "deleted": bool(job.path and not following.exists(self.root / job.path)),
        }
        return schemas.JobDetail.model_validate(dict(schemas.JobSummary.model_validate(job)) | more)

    def register(self, new: schemas.NewJob, actor: str) -> schemas.JobDetail:
        """A run that a scan had already found takes the new id, and keeps its past."""
        if new.job_id == following.RESERVED_ID:
            raise WorkflowBenchError(f"the id {new.job_id!r} is reserved")
        path = None
        if new.path is not None:
            run = following.locate(self.root, new.path)
            if not following.exists(run):
                raise WorkflowBenchError(f"there is no {new.path!r} in the runs folder")
            path = run.relative_to(self.root).as_posix()
        with self.database.writing() as session:
            job = session.exec(select(Job).where(Job.path == path)).first() if path else None
            if job and not job.discovered:
                raise WorkflowBenchError(f"the job {job.job_id!r} already follows that path")
            if session.exec(select(Job).where(Job.job_id == new.job_id)).first() not in (None, job):
                raise WorkflowBenchError(f"there is already a job {new.job_id!r}")
            job = job or Job(job_id=new.job_id, name="", path=path)
            job.job_id, job.name, job.discovered = new.job_id, new.name or new.job_id, False
            session.add(job)
            session.flush()
            _override(session, job, new.settings)
            audit(session, actor, "register", job.job_id, **_given(new))
        return self.detail_of(job)

    def change(self, job_id: str, change: schemas.JobChange, actor: str) -> schemas.JobDetail:
        with self.database.writing() as session:
            job = get_job(session, job_id)
            if change.status and following.trainer_folder(self.root, job):
                raise WorkflowBenchError("this job's status is the one that its trainer writes")
            if change.status:
                following.note_write(job, following.read_update(self.root, job).last_logged)
            job.name, job.status = change.name or job.name, change.status or job.status
            if change.settings:
                _override(session, job, change.settings)
            audit(session, actor, "change", job_id, **_given(change))
        return self.detail_of(job)

    def forget(self, job_id: str, actor: str) -> None:
        with self.database.writing() as session:
            session.delete(get_job(session, job_id))
            audit(session, actor, "forget", job_id)

    def stop(self, job_id: str, order: schemas.StopOrder, actor: str) -> schemas.Stopped:
        with self.database.writing() as session:
            job = get_job(session, job_id)
            update = following.read_update(self.root, job)
            if update.status not in ("running", "idle"):
                ending = "been killed" if update.status == "killed" else update.status
                raise WorkflowBenchError(f"the job has already {ending}")
            following.note_write(job, update.last_logged)  # only a later write undoes the mark
            told = judging.stop(self.root, job, order.status, order.reason)
            audit(session, actor, "stop", job_id, **order.model_dump(), trainer_told=told)
        return schemas.Stopped(job_id=job_id, status=order.status, trainer_told=told)

    def post(self, job_id: str, posted: schemas.PostedRows, actor: str) -> schemas.Ingested:
        """Rows may come late or twice, so only `restart_from` ever removes any."""
        given = (metrics.Row(r.step, metrics.to_metrics(r.model_extra or {})) for r in posted.rows)
        ordered = metrics.settle(sorted(given, key=lambda row: row.step))
        with self.database.writing() as session:
            job = get_job(session, job_id)
            if job.path:
                raise WorkflowBenchError("this job's metrics are read from its log")
            added = rows.put(session, job, ordered, posted.restart_from)
            following.note_write(job, time.time())
            was_critical = job.health_status == "critical"
            is_critical = judging.rescore(session, job).health_status == "critical"
            recovered = job.status == "failed" and was_critical and not is_critical
            if recovered or job.status == "idle" or posted.restart_from is not None:
                job.status = "running"
            detail = {"rows": len(ordered), "restart_from": posted.restart_from}
            audit(session, actor, "post_metrics", job_id, **detail)
        return _ingested(job, added)

    def sync(self, job_id: str, actor: str) -> schemas.Ingested:
        added, more = 0, True
        while more:
            with self.database.writing() as session:
                job = get_job(session, job_id)
                update = following.read_update(self.root, job)
                taken, more = following.ingest(session, job, update), update.reading.more
                added += taken
                judging.rescore(session, job)
                audit(session, actor, "sync", job_id, added=taken)
        if job.problem:
            raise WorkflowBenchError(job.problem)
        return _ingested(job, added)

    def apply(self, job_id: str, anomaly_type: str, actor: str) -> remedies.AppliedSuggestion:
        with self.database.reading() as session:
            job = get_job(session, job_id)
            folder = following.trainer_folder(self.root, job)
            anomalies = judging.present_health(session, self.root, job).anomalies
        applied = remedies.apply_suggestion(folder, anomaly_type, anomalies)
        with self.database.writing() as session:
            audit(session, actor, "apply_suggestion", job_id, **applied.model_dump())
        return applied

    def diagnose(self, job_id: str, mark_failed: bool, actor: str) -> schemas.Diagnosed:
        with self.database.writing() as session:
            key = get_job(session, job_id).id
            audit(session, actor, "diagnose", job_id, auto_mark_failed=mark_failed)
        for result in self._diagnose_each([key], mark_failed, actor, "asked"):
            return result
        raise NoSuchJob(f"the job {job_id!r} was removed meanwhile")

    def scan(self, mark_failed: bool, actor: str) -> schemas.Scanned:
        """Find new runs, then diagnose the jobs that run, or have changed since they last were."""
        results = self._diagnose_each(self._find_jobs(actor), mark_failed, actor, "running")
        with self.database.reading() as session:
            statuses: dict[str, Any] = dict(session.exec(select(Job.job_id, Job.status)).all())
        for result in results:
            statuses.pop(result.job_id, None)
        return schemas.Scanned(
            scanned_jobs=len(results),
            total_anomalies=sum(result.anomalies_count for result in results),
            auto_failed_count=sum(result.auto_marked_failed for result in results),
            results=results,
            skipped=statuses,
        )

    def scan_changed(self) -> None:
        """The server's own scan, which judges only what has changed, and so can come often."""
        self._diagnose_each(self._find_jobs(_SCAN), True, _SCAN, "changed")

    def _find_jobs(self, actor: str) -> Iterable[int]:
        self._discover(actor)
        with self.database.reading() as session:
            return session.exec(select(Job.id).order_by(col(Job.id))).all()

    def _discover(self, actor: str) -> None:
        with self.database.reading() as session:
            known = {self.root / path for path in session.exec(select(Job.path)) if path}
        if not (found := following.new_runs(self.root, known)):
            return
        with self.database.writing() as session:
            followed = dict(session.exec(select(Job.job_id, Job.path)).all())
            for path in sorted(set(found) - set(followed.values())):
                job = following.job_for(self.root, path, followed)
                followed[job.job_id] = path
                session.add(job)
                audit(session, actor, "discover", job.job_id, path=path)

    def _diagnose_each(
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
        health = judging.rescore(session, job)
        failed = mark_failed and judging.fail_if_critical(session, self.root, job, health, actor)
        health.job_status = job.status
        judging.record(session, job, health, actor, self.channels, always=asked)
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


def _override(session: Session, job: Job, settings: MonitorSettings) -> None:
    if given := _given(settings):
        job.overrides = job.overrides | given
        rows.rebuild_history(session, job)
        judging.rescore(session, job)


def _given(request: schemas.NewJob | schemas.JobChange | MonitorSettings) -> dict[str, Any]:
    return request.model_dump(mode="json", exclude_unset=True)


def _ingested(job: Job, added: int) -> schemas.Ingested:
    counts = {"added": added, "rows": job.rows, "last_step": job.last_step}
    return schemas.Ingested.model_validate(
        {"job_id": job.job_id, "job_status": job.status} | counts
    )
