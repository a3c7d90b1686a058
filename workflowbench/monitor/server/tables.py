"""The schema as it stands. A change here needs a revision in migrations/. Times are Unix times."""

import time
import uuid
from typing import Any

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, SQLModel


def _of_job(**options: Any) -> Any:
    return Field(foreign_key="monitor_job.id", ondelete="CASCADE", **options)


class Job(SQLModel, table=True):
    """A run that is watched: through its log at `path`, or through the rows that it posts."""

    __tablename__ = "monitor_job"

    id: int = Field(default=None, primary_key=True)
    job_uuid: str = Field(default_factory=lambda: str(uuid.uuid4()))
    job_id: str = Field(unique=True)
    name: str
    path: str | None = Field(default=None, unique=True)  # within the runs folder
    discovered: bool = False
    status: str = "running"
    run_settings: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    overrides: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    cursor: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    problem: str | None = None  # why its log cannot be read
    history: bytes | None = None  # all that the detectors need, so that judging reads no rows
    rows: int = Field(default=0, sa_type=BigInteger)
    last_step: int | None = Field(default=None, sa_type=BigInteger)
    judged: bool = False  # whether it was diagnosed since it last changed
    outcome: str = ""  # a digest of the last diagnosis that was recorded
    health_score: int | None = None
    health_status: str = "unknown"
    findings: list[str] = Field(default_factory=list, sa_type=JSON)
    created: float = Field(default_factory=time.time)
    last_logged: float | None = None
    longest_pause: float | None = None  # in seconds, between two writes that the server saw


class MetricRow(SQLModel, table=True):
    __tablename__ = "monitor_metric"
    __table_args__ = ({"sqlite_with_rowid": False},)

    job: int = _of_job(primary_key=True)
    step: int = Field(primary_key=True, sa_type=BigInteger)
    metrics: str  # a JSON object, spelled as in metrics.jsonl


class Incident(SQLModel, table=True):
    """One anomaly, from the diagnosis that first found it to the first that no longer did."""

    __tablename__ = "monitor_incident"

    id: int = Field(default=None, primary_key=True)
    job: int = _of_job(index=True)
    anomaly_type: str
    severity: str  # the worst that it has been
    message: str
    step: int = Field(sa_type=BigInteger)
    last_seen_step: int = Field(sa_type=BigInteger)
    detected: float = Field(default_factory=time.time)
    resolved: float | None = None


class Diagnosis(SQLModel, table=True):
    __tablename__ = "monitor_diagnosis"

    id: int = Field(default=None, primary_key=True)
    job: int = _of_job(index=True)
    at: float = Field(default_factory=time.time)
    actor: str
    last_step: int | None = Field(sa_type=BigInteger)
    health: dict[str, Any] = Field(sa_type=JSON)


class Alert(SQLModel, table=True):
    """An alert waits here until its channel has taken it, so that a restart loses none."""

    __tablename__ = "monitor_alert"

    id: int = Field(default=None, primary_key=True)
    job: int = _of_job(index=True)
    at: float = Field(default_factory=time.time)
    channel: str
    content: dict[str, Any] = Field(sa_type=JSON)
    state: str = Field(default="pending", index=True)
    attempts: int = 0
    error: str | None = None


class AuditEntry(SQLModel, table=True):
    __tablename__ = "monitor_audit"

    id: int = Field(default=None, primary_key=True)
    at: float = Field(default_factory=time.time)
    actor: str
    action: str
    job_id: str | None = Field(default=None, index=True)
    detail: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)


class Token(SQLModel, table=True):
    __tablename__ = "monitor_token"

    id: int = Field(default=None, primary_key=True)
    name: str = Field(unique=True)
    role: str
    digest: str = Field(unique=True)
    created: float = Field(default_factory=time.time)
    revoked: float | None = None
