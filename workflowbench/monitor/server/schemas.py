"""The API's requests and replies."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictFloat, StringConstraints

from workflowbench.monitor.anomalies import (
    Anomaly,
    AnomalyType,
    Health,
    HealthStatus,
    MonitorSettings,
    Severity,
)
from workflowbench.monitor.metrics import MAX_STEP, JsonValue

JOB_ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$"
MAX_ROWS = 10_000

JobStatus = Literal["running", "idle", "finished", "stopped", "failed", "killed"]
Text = Annotated[str, StringConstraints(min_length=1, max_length=500, pattern=r"^[^\x00-\x1f]*$")]
Step = Annotated[int, Field(ge=0, le=MAX_STEP, strict=True)]
_Spelled = Literal["nan", "inf", "-inf", "NaN", "Infinity", "-Infinity"]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Stored(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class NewJob(_Request):
    """With a `path` in the runs folder, the job's log is read; without, it posts its metrics."""

    job_id: str = Field(pattern=JOB_ID_PATTERN)
    name: Text | None = None
    path: Text | None = None
    settings: MonitorSettings = MonitorSettings()


class JobChange(_Request):
    """The settings that are named change, and the others stay."""

    name: Text | None = None
    settings: MonitorSettings | None = None
    status: Literal["running", "finished"] | None = None


class PostedRow(BaseModel):
    """A step and its metrics, as on a line of metrics.jsonl."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, StrictFloat | _Spelled | None] = Field(init=False)

    step: Step


class PostedRows(_Request):
    """`restart_from` first drops the rows from that step on, for a run that went back."""

    rows: list[PostedRow] = Field(max_length=MAX_ROWS)
    restart_from: Step | None = None


class StopOrder(_Request):
    status: Literal["stopped", "failed"] = "stopped"
    reason: Text = "stopped on request"


class ErrorReply(BaseModel):
    detail: str


class Caller(BaseModel):
    name: str
    role: str


class JobSummary(_Stored):
    job_id: str
    job_uuid: str
    name: str
    path: str | None
    status: JobStatus
    problem: str | None
    rows: int
    last_step: int | None
    health_score: int | None
    health_status: HealthStatus
    findings: list[AnomalyType] = Field(description="Its anomalies of medium severity and above.")
    created: datetime
    last_logged: datetime | None


class JobDetail(JobSummary):
    settings: MonitorSettings
    deleted: bool = Field(description="Whether its files are gone from the runs folder.")
    applicable_suggestions: list[AnomalyType] = Field(
        description="The anomaly types whose suggestion can be applied to this job's config."
    )


class JobList(BaseModel):
    total: int
    jobs: list[JobSummary]


class Stopped(BaseModel):
    job_id: str
    status: JobStatus
    trainer_told: bool = Field(description="Whether a stop file was left for a trainer to read.")


class Ingested(BaseModel):
    job_id: str
    job_status: JobStatus
    added: int
    rows: int
    last_step: int | None


class MetricPage(BaseModel):
    job_id: str
    rows: list[dict[str, int | JsonValue]]
    next_step: int | None = Field(description="The `from_step` of the next page, if there is one.")


class Curves(BaseModel):
    job_id: str
    curves: dict[str, list[list[int | JsonValue]]]


class Detected(BaseModel):
    job_id: str
    anomalies_count: int
    anomalies: list[Anomaly]


class Diagnosed(Detected):
    """`status` is the job's. `success` is false when it has no usable metrics to be judged by."""

    success: bool
    job_uuid: str
    status: JobStatus
    health_score: int | None
    health_status: HealthStatus
    critical_count: int
    auto_marked_failed: bool


class Scanned(BaseModel):
    scanned_jobs: int
    total_anomalies: int
    auto_failed_count: int
    results: list[Diagnosed]
    skipped: dict[str, JobStatus] = Field(
        description="The status of each job that is not running, and is as it was last diagnosed."
    )


class PastDiagnosis(_Stored):
    id: int
    at: datetime
    actor: str
    last_step: int | None
    health: Health


class PastAnomaly(_Stored):
    id: int
    anomaly_type: AnomalyType
    severity: Severity
    message: str
    step: int
    detected: datetime
    resolved: datetime | None


class PastAlert(_Stored):
    id: int
    at: datetime
    channel: str
    content: dict[str, Any]
    state: Literal["pending", "sent", "abandoned"]
    attempts: int
    error: str | None


class PastChange(_Stored):
    id: int
    at: datetime
    actor: str
    action: str
    job_id: str | None
    detail: dict[str, Any]
