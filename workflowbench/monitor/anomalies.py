"""What the detectors report, their thresholds, and the health score that follows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from workflowbench.monitor.metrics import JsonValue

AnomalyType = Literal[
    "nan_inf",
    "kl_explosion",
    "loss_plateau",
    "reward_collapse",
    "zero_gradient",
    "entropy_collapse",
    "entropy_explosion",
    "tied_groups",
]
Severity = Literal["low", "medium", "high", "critical"]
SEVERITIES = get_args(Severity)
Ranges = tuple[tuple[str, float, float], ...]
HealthStatus = Literal["healthy", "warning", "critical", "unknown"]

# The worst anomaly picks the band, and each further one costs a few points within it.
_SCORE_BANDS = {"low": (90, 80), "medium": (70, 50), "high": (40, 25), "critical": (20, 0)}
_POINTS_FOR_ANOTHER = 5
HARM_TO_WEIGHTS: tuple[AnomalyType, ...] = (
    "nan_inf",
    "kl_explosion",
    "reward_collapse",
    "entropy_collapse",
)


@dataclass(frozen=True)
class Detection:
    """A detector's result, and what must be remembered to follow it through a long run.

    `lasts_while` holds metrics, each with a range. The anomaly lasts while their levels stay in
    them, even when the values that it was compared with are forgotten.
    """

    severity: Severity
    step: int
    message: str
    lasts_while: Ranges = ()
    snapshot: dict[str, JsonValue] | None = None
    last_seen: int = -1


class Anomaly(BaseModel):
    """Something wrong with a run.

    Attributes:
        anomaly_type: The detector that found it.
        severity: The highest so far: `low`, `medium`, `high` or `critical`.
        message: What was seen.
        step: The step at which it first shows.
        metrics_snapshot: The watched metrics at that step.
        suggestion: What to do about it.
    """

    model_config = ConfigDict(frozen=True)

    anomaly_type: AnomalyType
    severity: Severity
    message: str
    step: int
    metrics_snapshot: dict[str, JsonValue]
    suggestion: str

    def describe(self) -> str:
        """Return its type, step and message on one line."""
        return f"{self.anomaly_type} at step {self.step}: {self.message}"


class Health(BaseModel):
    """A run's present health.

    Attributes:
        job_id: The run's name.
        job_status: Whether it is running, or how it ended.
        health_score: From 0 to 100; None without usable metrics.
        health_status: `healthy`, `warning`, `critical`, or `unknown` if there is no score.
        anomalies_count: The number of `anomalies`.
        anomalies: The present anomalies, worst first.
        suggestions: What to do about each.
        past_anomalies: Anomalies that may have damaged the weights, but are no longer present.
    """

    job_id: str
    job_status: str
    health_score: int | None
    health_status: HealthStatus
    anomalies_count: int
    anomalies: list[Anomaly]
    suggestions: list[str]
    past_anomalies: list[Anomaly] = Field(
        default=[],
        exclude_if=lambda past: not past,
        description="Serious anomalies that have cleared, and do not count in the score.",
    )


def rank(severity: str) -> int:
    return SEVERITIES.index(severity)


def harmed_from(anomalies: Iterable[Anomaly]) -> int | None:
    """Return the step at which harm to the weights first shows, or None if there is none."""
    harms = (
        anomaly.step
        for anomaly in anomalies
        if anomaly.anomaly_type in HARM_TO_WEIGHTS and rank(anomaly.severity) >= rank("high")
    )
    return min(harms, default=None)


def health_of(
    job_id: str, job_status: str, anomalies: Sequence[Anomaly] | None, past: Iterable[Anomaly] = ()
) -> Health:
    """Score a job's anomalies; None stands for a job that could not be judged."""
    score = None if anomalies is None else _score(anomalies)
    found = list(anomalies or ())
    return Health(
        job_id=job_id,
        job_status=job_status,
        health_score=score,
        health_status=_status(score),
        anomalies_count=len(found),
        anomalies=found,
        suggestions=[anomaly.suggestion for anomaly in found],
        past_anomalies=list(past),
    )


def _score(anomalies: Sequence[Anomaly]) -> int:
    if not anomalies:
        return 100
    top, bottom = _SCORE_BANDS[max((anomaly.severity for anomaly in anomalies), key=rank)]
    return max(bottom, top - _POINTS_FOR_ANOTHER * (len(anomalies) - 1))


def _status(score: int | None) -> HealthStatus:
    if score is None:
        return "unknown"
    return "healthy" if score >= 80 else "warning" if score >= 50 else "critical"


class MonitorSettings(BaseModel):
    """The detectors' thresholds and switches. Lengths count logged rows, not training steps.

    Attributes:
        kl_threshold: The KL to the previous policy above which `kl_explosion` is reported.
        kl_reference_threshold: The same for the KL to the reference policy. If None, only a sudden
            rise without a gain in reward is reported.
        loss_patience: For how many rows the policy loss may fail to improve.
        reward_drop_threshold: The fraction by which the reward must fall to count as a collapse.
        gradient_threshold: The gradient norm at or below which it counts as zero.
        entropy_threshold: The fraction of the initial entropy below which it has collapsed.
        tie_threshold: The fraction of groups with equal rewards from which `tied_groups` is
            reported.
        stall_patience: For how many rows a zero gradient or tied groups are tolerated.
        disabled: The anomaly types that are not looked for.
        stop_on_critical: Whether a critical anomaly stops the run.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    kl_threshold: float = Field(default=1.0, gt=0)
    kl_reference_threshold: float | None = Field(default=None, gt=0)
    loss_patience: int = Field(default=50, ge=5, le=5000)
    reward_drop_threshold: float = Field(default=0.5, gt=0, le=1)
    gradient_threshold: float = Field(default=1e-8, ge=0)
    entropy_threshold: float = Field(default=0.1, gt=0, lt=1)
    tie_threshold: float = Field(default=0.9, gt=0, le=1)
    stall_patience: int = Field(default=15, ge=2, le=5000)
    disabled: tuple[AnomalyType, ...] = Field(default=(), max_length=20)
    stop_on_critical: bool = True
