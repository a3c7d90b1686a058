"""The jobs that a server watches: finding new ones, and diagnosing them in turns."""

import collections
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sqlmodel import Session, col, select

from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor.server import following, judging, schemas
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
