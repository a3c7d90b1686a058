"""A job's stored rows, and the history that is kept in step with them."""

import itertools
import json
from collections.abc import Iterator, Sequence

import pydantic_core
import sqlalchemy as sa
from sqlmodel import Session, col

from workflowbench.monitor.anomalies import MonitorSettings
from workflowbench.monitor.diagnosis import MetricHistory
from workflowbench.monitor.metrics import MAX_STEP, Metrics, Row, to_json
from workflowbench.monitor.server.database import Job, MetricRow

_PAGE = 2000
_STEP, _METRICS = col(MetricRow.step), col(MetricRow.metrics)


def settings_of(job: Job) -> MonitorSettings:
    """The run's own settings, under those that were set through the API."""
    return MonitorSettings.model_validate(job.run_settings | job.overrides)


def history_of(session: Session, job: Job) -> MetricHistory:
    """The job's stored history. A migration drops it, and it is then made again from the rows."""
    if job.history:
        return MetricHistory.from_bytes(job.history)
    return replay(session, job, settings_of(job))


def stored(
    session: Session, job: Job, start: int = 0, end: int = MAX_STEP
) -> Iterator[tuple[int, str]]:
    """The steps from `start` to `end` inclusive, each with its metrics as JSON."""
    while True:
        query = sa.select(_STEP, _METRICS).where(_of(job), _STEP.between(start, end))
        page = session.connection().execute(query.order_by(_STEP).limit(_PAGE)).all()
        yield from ((step, text) for step, text in page)
        if len(page) < _PAGE:
            return
        start = page[-1][0] + 1


def decode(text: str) -> Metrics:
    spelled = json.loads(text)
    return {name: float(got) if isinstance(got, str) else got for name, got in spelled.items()}


def put(session: Session, job: Job, rows: Sequence[Row], undoes_from: int | None = None) -> int:
    """Store rows of rising steps, after dropping those from `undoes_from` on.

    A row at a step that is already there is merged into it. Returns how many steps are new.
    """
    undone = undoes_from is not None and _drop_from(session, job, undoes_from)
    if not rows and not undone and (job.history or not job.rows):
        return 0
    last = -1 if job.last_step is None else job.last_step
    rewrites = undone or (not job.history and job.rows > 0)
    merged = {}
    if rows and rows[0].step <= last:
        given = dict(rows)
        for step, text in stored(session, job, rows[0].step, rows[-1].step):
            if step in given:
                merged[step] = decode(text) | given[step]
        rewrites |= rows[0].step < last or None in rows[0].metrics.values()
        session.connection().execute(sa.delete(MetricRow).where(_of(job), _STEP.in_(merged)))
    if rows:
        # Straight to the driver: SQLAlchemy's handling of parameters would double the time.
        marks = "?, ?, ?" if session.get_bind().dialect.name == "sqlite" else "%s, %s, %s"
        session.connection().exec_driver_sql(
            f"INSERT INTO monitor_metric (job, step, metrics) VALUES ({marks})",
            [(job.id, step, _encode(merged.get(step, metrics))) for step, metrics in rows],
        )
        job.rows += len(rows) - len(merged)
        job.last_step = max(last, rows[-1].step)
    if rewrites:
        rebuild_history(session, job)
    else:
        history = MetricHistory.from_bytes(job.history) if job.history else MetricHistory()
        job.history = history.extended(rows, settings_of(job)).to_bytes()
    job.judged = False
    return len(rows) - len(merged)


def replay(session: Session, job: Job, settings: MonitorSettings) -> MetricHistory:
    history = MetricHistory()
    rows = (Row(step, decode(text)) for step, text in stored(session, job))
    while page := list(itertools.islice(rows, _PAGE)):
        history = history.extended(page, settings)
    return history


def rebuild_history(session: Session, job: Job) -> None:
    """Replay the stored rows, as is needed when old rows or the settings change."""
    job.history = replay(session, job, settings_of(job)).to_bytes()
    job.judged = False


def _of(job: Job) -> sa.ColumnElement[bool]:
    return col(MetricRow.job) == job.id


def _drop_from(session: Session, job: Job, step: int) -> bool:
    if job.last_step is None or job.last_step < step:
        return False
    connection = session.connection()
    doomed = sa.delete(MetricRow).where(_of(job), col(MetricRow.step) >= step)
    job.rows -= connection.execute(doomed).rowcount
    job.last_step = connection.execute(sa.select(sa.func.max(_STEP)).where(_of(job))).scalar()
    return True


def _encode(metrics: Metrics) -> str:
    try:
        text = pydantic_core.to_json(metrics, inf_nan_mode="constants").decode()
        if "NaN" not in text and "Infinity" not in text:
            return text
    except pydantic_core.PydanticSerializationError:
        pass  # a name with half a surrogate pair, which only an escape can spell
    return json.dumps(to_json(metrics), separators=(",", ":"))
