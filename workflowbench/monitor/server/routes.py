"""The API under /api/monitoring. Each change is audited in the transaction that makes it."""

import itertools
import json
import math
import time
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from sqlalchemy.orm import defer
from sqlmodel import Session, col, func, select

from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor import remedies
from workflowbench.monitor.anomalies import AnomalyType, Health, MonitorSettings
from workflowbench.monitor.metrics import MAX_STEP, WATCHED, Row, settle, to_metrics
from workflowbench.monitor.server import following, guard, rows, schemas, service
from workflowbench.monitor.server.database import Alert, AuditEntry, Diagnosis, Incident, Job, audit
from workflowbench.monitor.server.service import Monitor, NoSuchJob, get_job
from workflowbench.runs.lines import json_number

Point = tuple[int, float]

_EVALUATIONS = ("eval/success", "eval/reward", "eval/success_rate", "eval/mean_reward")
_BUCKETS = 300
_MOST_ROWS_READ = 20_000

router = APIRouter(
    prefix="/api/monitoring",
    dependencies=[Depends(guard.viewer)],
    responses={
        status: {"model": schemas.ErrorReply} for status in (400, 401, 403, 404, 409, 413, 422, 503)
    },
)


async def _monitor(request: Request) -> Monitor:
    monitor: Monitor = request.app.state.monitor
    return monitor


Served = Annotated[Monitor, Depends(_monitor)]
Actor = Annotated[str, Depends(guard.operator)]
JobId = Annotated[str, Path(pattern=schemas.JOB_ID_PATTERN)]
Limit = Annotated[int, Query(ge=1, le=schemas.MAX_ROWS)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]


@router.get("/whoami")
def whoami(caller: Annotated[schemas.Caller, Depends(guard.viewer)]) -> schemas.Caller:
    return caller


@router.get("/jobs")
def list_jobs(
    monitor: Served,
    status: schemas.JobStatus | None = None,
    limit: Limit = 1000,
    offset: Offset = 0,
) -> schemas.JobList:
    """The jobs as they were last judged, least healthy first."""
    chosen = [col(Job.status) == status] if status else []
    order = func.coalesce(Job.health_score, 99), col(Job.job_id)
    query = select(Job).options(defer(Job.history)).where(*chosen)  # type: ignore[arg-type]
    with monitor.database.reading() as session:
        total = session.exec(select(func.count()).select_from(Job).where(*chosen)).one()
        page = session.exec(query.order_by(*order).limit(limit).offset(offset))
        jobs = [schemas.JobSummary.model_validate(job) for job in page]
    return schemas.JobList(total=total, jobs=jobs)


@router.post("/jobs", status_code=201)
def register_job(monitor: Served, actor: Actor, new: schemas.NewJob) -> schemas.JobDetail:
    """A run that a scan had already found takes the new id, and keeps its past."""
    if new.job_id == following.RESERVED_ID:
        raise WorkflowBenchError(f"the id {new.job_id!r} is reserved")
    path = None
    if new.path is not None:
        run = following.locate(monitor.root, new.path)
        if not following.exists(run):
            raise WorkflowBenchError(f"there is no {new.path!r} in the runs folder")
        path = run.relative_to(monitor.root).as_posix()
    with monitor.database.writing() as session:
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
    return _detail_of(monitor, job)


@router.get("/jobs/{job_id}")
def read_job(monitor: Served, job_id: JobId) -> schemas.JobDetail:
    with monitor.database.reading() as session:
        return _detail_of(monitor, get_job(session, job_id))


@router.patch("/jobs/{job_id}")
def change_job(
    monitor: Served, actor: Actor, job_id: JobId, change: schemas.JobChange
) -> schemas.JobDetail:
    with monitor.database.writing() as session:
        job = get_job(session, job_id)
        if change.status and following.trainer_folder(monitor.root, job):
            raise WorkflowBenchError("this job's status is the one that its trainer writes")
        if change.status:
            following.note_write(job, following.read_update(monitor.root, job).last_logged)
        job.name, job.status = change.name or job.name, change.status or job.status
        if change.settings:
            _override(session, job, change.settings)
        audit(session, actor, "change", job_id, **_given(change))
    return _detail_of(monitor, job)


@router.delete("/jobs/{job_id}", status_code=204)
def forget_job(monitor: Served, actor: Actor, job_id: JobId) -> None:
    """Drop the job from the database. Its files stay, and a scan finds them again."""
    with monitor.database.writing() as session:
        session.delete(get_job(session, job_id))
        audit(session, actor, "forget", job_id)


@router.get("/audit")
def read_audit(monitor: Served, limit: Limit = 100, offset: Offset = 0) -> list[schemas.PastChange]:
    """Every change, newest first."""
    newest = select(AuditEntry).order_by(col(AuditEntry.id).desc()).limit(limit).offset(offset)
    with monitor.database.reading() as session:
        return [schemas.PastChange.model_validate(entry) for entry in session.exec(newest)]


@router.post("/diagnose-all")
def diagnose_all(monitor: Served, actor: Actor, auto_mark_failed: bool = True) -> schemas.Scanned:
    """Find new runs, then diagnose the jobs that run, or have changed since they last were."""
    with monitor.database.writing() as session:
        audit(session, actor, "diagnose_all", auto_mark_failed=auto_mark_failed)
    results = monitor.diagnose_each(monitor.find_jobs(actor), auto_mark_failed, actor, "running")
    with monitor.database.reading() as session:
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


@router.post("/{job_id}/diagnose")
def diagnose_job(
    monitor: Served, actor: Actor, job_id: JobId, auto_mark_failed: bool = True
) -> schemas.Diagnosed:
    with monitor.database.writing() as session:
        key = get_job(session, job_id).id
        audit(session, actor, "diagnose", job_id, auto_mark_failed=auto_mark_failed)
    for result in monitor.diagnose_each([key], auto_mark_failed, actor, "asked"):
        return result
    raise NoSuchJob(f"the job {job_id!r} was removed meanwhile")


@router.get("/{job_id}/health")
def read_health(monitor: Served, job_id: JobId) -> Health:
    with monitor.database.reading() as session:
        return service.present_health(session, monitor.root, get_job(session, job_id))


@router.get("/{job_id}/anomalies/detected")
def detect_anomalies(monitor: Served, job_id: JobId) -> schemas.Detected:
    """The job's present anomalies. Nothing is stored, sent or stopped."""
    return schemas.Detected.model_validate(dict(read_health(monitor, job_id)))


@router.get("/{job_id}/anomalies")
def list_anomalies(
    monitor: Served, job_id: JobId, limit: Limit = 100, offset: Offset = 0
) -> list[schemas.PastAnomaly]:
    """Every anomaly that a diagnosis has found, newest first."""
    return _past(monitor, Incident, job_id, limit, offset)


@router.get("/{job_id}/diagnoses")
def list_diagnoses(
    monitor: Served, job_id: JobId, limit: Limit = 100, offset: Offset = 0
) -> list[schemas.PastDiagnosis]:
    """The diagnoses that were asked for, and those of scans that found a change, newest first."""
    return _past(monitor, Diagnosis, job_id, limit, offset)


@router.get("/{job_id}/alerts")
def list_alerts(
    monitor: Served, job_id: JobId, limit: Limit = 100, offset: Offset = 0
) -> list[schemas.PastAlert]:
    return _past(monitor, Alert, job_id, limit, offset)


def _past(monitor: Monitor, table: Any, job_id: str, limit: int, offset: int) -> list[Any]:
    """Return a page of the job's rows, which FastAPI converts to the route's reply type."""
    with monitor.database.reading() as session:
        query = select(table).where(table.job == get_job(session, job_id).id)
        return list(session.exec(query.order_by(table.id.desc()).limit(limit).offset(offset)))


@router.get("/{job_id}/metrics", response_model=schemas.MetricPage)
def read_metrics(
    monitor: Served,
    job_id: JobId,
    from_step: Annotated[int, Query(ge=0, le=MAX_STEP)] = 0,
    limit: Limit = 1000,
) -> Response:
    """The stored rows in order of step. Non-finite values are "nan", "inf" and "-inf"."""
    with monitor.database.reading() as session:
        job = get_job(session, job_id)
        found = list(itertools.islice(rows.stored(session, job, from_step), limit + 1))
    page = {
        "job_id": job_id,
        "rows": [json.loads(text) | {"step": step} for step, text in found[:limit]],
        "next_step": found[limit][0] if len(found) > limit else None,
    }
    return Response(json.dumps(page, allow_nan=False), media_type="application/json")


@router.post("/{job_id}/metrics")
def post_metrics(
    monitor: Served, actor: Actor, job_id: JobId, posted: schemas.PostedRows
) -> schemas.Ingested:
    """The rows are on disk when this answers. Sending them again changes nothing."""
    # Rows may come late or twice, so only `restart_from` ever removes any.
    given = (Row(r.step, to_metrics(r.model_extra or {})) for r in posted.rows)
    ordered = settle(sorted(given, key=lambda row: row.step))
    with monitor.database.writing() as session:
        job = get_job(session, job_id)
        if job.path:
            raise WorkflowBenchError("this job's metrics are read from its log")
        added = rows.put(session, job, ordered, posted.restart_from)
        following.note_write(job, time.time())
        was_critical = job.health_status == "critical"
        is_critical = service.rescore(session, job).health_status == "critical"
        recovered = job.status == "failed" and was_critical and not is_critical
        if recovered or job.status == "idle" or posted.restart_from is not None:
            job.status = "running"
        detail = {"rows": len(ordered), "restart_from": posted.restart_from}
        audit(session, actor, "post_metrics", job_id, **detail)
    return _ingested(job, added)


@router.post("/{job_id}/metrics/sync")
def sync_metrics(monitor: Served, actor: Actor, job_id: JobId) -> schemas.Ingested:
    """Take in what the job's log has gained. A half-written last line waits for the next time."""
    added, more = 0, True
    while more:
        with monitor.database.writing() as session:
            job = get_job(session, job_id)
            update = following.read_update(monitor.root, job)
            taken, more = following.ingest(session, job, update), update.reading.more
            added += taken
            service.rescore(session, job)
            audit(session, actor, "sync", job_id, added=taken)
    if job.problem:
        raise WorkflowBenchError(job.problem)
    return _ingested(job, added)


@router.get("/{job_id}/curves")
def read_curves(monitor: Served, job_id: JobId) -> schemas.Curves:
    """The watched metrics as (step, value) pairs, thinned for drawing."""
    with monitor.database.reading() as session:
        job = get_job(session, job_id)
        reading = following.read_update(monitor.root, job).reading  # rows that are not stored yet
        end = MAX_STEP if reading.undoes_from is None else reading.undoes_from - 1
        stride, latest = job.rows // _MOST_ROWS_READ + 1, job.rows - _MOST_ROWS_READ // 10
        old = (
            Row(step, rows.decode(text))
            for index, (step, text) in enumerate(rows.stored(session, job, end=end))
            if index % stride == 0 or index >= latest or '"eval/' in text
        )
        every = settle(itertools.chain(old, reading.rows))
    curves = {}
    for name in (*_EVALUATIONS, *WATCHED):
        if points := [(step, got) for step, row in every if (got := row.get(name)) is not None]:
            curves[name] = [[step, json_number(got)] for step, got in _thinned(points)]
    return schemas.Curves(job_id=job_id, curves=curves)


@router.post("/{job_id}/stop")
def stop_job(
    monitor: Served, actor: Actor, job_id: JobId, order: schemas.StopOrder | None = None
) -> schemas.Stopped:
    order = order or schemas.StopOrder()
    with monitor.database.writing() as session:
        job = get_job(session, job_id)
        update = following.read_update(monitor.root, job)
        if update.status not in ("running", "idle"):
            ending = "been killed" if update.status == "killed" else update.status
            raise WorkflowBenchError(f"the job has already {ending}")
        following.note_write(job, update.last_logged)  # only a later write undoes the mark
        told = service.stop(monitor.root, job, order.status, order.reason)
        audit(session, actor, "stop", job_id, **order.model_dump(), trainer_told=told)
    return schemas.Stopped(job_id=job_id, status=order.status, trainer_told=told)


@router.post("/{job_id}/suggestions/{anomaly_type}/apply")
def apply_suggestion(
    monitor: Served, actor: Actor, job_id: JobId, anomaly_type: AnomalyType
) -> remedies.AppliedSuggestion:
    """Write the changed config into the run's folder, and give the command that trains it."""
    with monitor.database.reading() as session:
        job = get_job(session, job_id)
        folder = following.trainer_folder(monitor.root, job)
        anomalies = service.present_health(session, monitor.root, job).anomalies
    applied = remedies.apply_suggestion(folder, anomaly_type, anomalies)
    with monitor.database.writing() as session:
        audit(session, actor, "apply_suggestion", job_id, **applied.model_dump())
    return applied


def _thinned(points: list[Point]) -> list[Point]:
    """Each bucket keeps its extremes and a non-finite value, so that no spike is smoothed away."""
    size = math.ceil(len(points) / _BUCKETS)
    kept = dict([points[0], points[-1]])
    for start in range(0, len(points), size):
        bucket = points[start : start + size]
        finite = sorted((p for p in bucket if math.isfinite(p[1])), key=lambda point: point[1])
        broken = [point for point in bucket if not math.isfinite(point[1])]
        kept.update(finite[:1] + finite[-1:] + broken[:1])
    return sorted(kept.items())


def _detail_of(monitor: Monitor, job: Job) -> schemas.JobDetail:
    try:
        applicable = remedies.applicable(following.trainer_folder(monitor.root, job))
    except (OSError, WorkflowBenchError):  # its health says what is wrong with its files
        applicable = []
    more = {
        "settings": rows.settings_of(job),
        "applicable_suggestions": applicable,
        "deleted": bool(job.path and not following.exists(monitor.root / job.path)),
    }
    return schemas.JobDetail.model_validate(dict(schemas.JobSummary.model_validate(job)) | more)


def _override(session: Session, job: Job, settings: MonitorSettings) -> None:
    if given := _given(settings):
        job.overrides = job.overrides | given
        rows.rebuild_history(session, job)
        service.rescore(session, job)


def _given(request: schemas.NewJob | schemas.JobChange | MonitorSettings) -> dict[str, Any]:
    return request.model_dump(mode="json", exclude_unset=True)


def _ingested(job: Job, added: int) -> schemas.Ingested:
    counts = {"added": added, "rows": job.rows, "last_step": job.last_step}
    return schemas.Ingested.model_validate(
        {"job_id": job.job_id, "job_status": job.status} | counts
    )
