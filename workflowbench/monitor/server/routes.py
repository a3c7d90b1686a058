"""The API under /api/monitoring."""

import itertools
import json
import math
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from sqlalchemy.orm import defer
from sqlmodel import Session, col, func, select

from workflowbench.monitor.anomalies import AnomalyType, Health
from workflowbench.monitor.metrics import MAX_STEP, WATCHED, JsonValue, Row, settle
from workflowbench.monitor.remedies import AppliedSuggestion
from workflowbench.monitor.server import following, guard, judging, rows, schemas
from workflowbench.monitor.server.database import Alert, AuditEntry, Diagnosis, Incident, Job, audit
from workflowbench.monitor.server.service import Monitor, get_job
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
    return monitor.register(new, actor)


@router.get("/jobs/{job_id}")
def read_job(monitor: Served, job_id: JobId) -> schemas.JobDetail:
    with monitor.database.reading() as session:
        return monitor.detail_of(get_job(session, job_id))


@router.patch("/jobs/{job_id}")
def change_job(
    monitor: Served, actor: Actor, job_id: JobId, change: schemas.JobChange
) -> schemas.JobDetail:
    return monitor.change(job_id, change, actor)


@router.delete("/jobs/{job_id}", status_code=204)
def forget_job(monitor: Served, actor: Actor, job_id: JobId) -> None:
    """Drop the job from the database. Its files stay, and a scan finds them again."""
    monitor.forget(job_id, actor)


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
    return monitor.scan(auto_mark_failed, actor)


@router.post("/{job_id}/diagnose")
def diagnose_job(
    monitor: Served, actor: Actor, job_id: JobId, auto_mark_failed: bool = True
) -> schemas.Diagnosed:
    return monitor.diagnose(job_id, auto_mark_failed, actor)


@router.get("/{job_id}/health")
def read_health(monitor: Served, job_id: JobId) -> Health:
    with monitor.database.reading() as session:
        return judging.present_health(session, monitor.root, get_job(session, job_id))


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
    return monitor.post(job_id, posted, actor)


@router.post("/{job_id}/metrics/sync")
def sync_metrics(monitor: Served, actor: Actor, job_id: JobId) -> schemas.Ingested:
    """Take in what the job's log has gained. A half-written last line waits for the next time."""
    return monitor.sync(job_id, actor)


@router.get("/{job_id}/curves")
def read_curves(monitor: Served, job_id: JobId) -> schemas.Curves:
    """The watched metrics as (step, value) pairs, thinned for drawing."""
    with monitor.database.reading() as session:
        curves = _curves_of(session, monitor, get_job(session, job_id))
    return schemas.Curves(job_id=job_id, curves=curves)


@router.post("/{job_id}/stop")
def stop_job(
    monitor: Served, actor: Actor, job_id: JobId, order: schemas.StopOrder | None = None
) -> schemas.Stopped:
    return monitor.stop(job_id, order or schemas.StopOrder(), actor)


@router.post("/{job_id}/suggestions/{anomaly_type}/apply")
def apply_suggestion(
    monitor: Served, actor: Actor, job_id: JobId, anomaly_type: AnomalyType
) -> AppliedSuggestion:
    """Write the changed config into the run's folder, and give the command that trains it."""
    return monitor.apply(job_id, anomaly_type, actor)


def _curves_of(
    session: Session, monitor: Monitor, job: Job
) -> dict[str, list[list[int | JsonValue]]]:
    """The stored rows, and those that the log has gained since; nothing is stored."""
    reading = following.read_update(monitor.root, job).reading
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
    return curves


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
