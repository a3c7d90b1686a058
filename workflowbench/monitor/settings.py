"""One job's thresholds."""

from pydantic import BaseModel, ConfigDict, Field

from workflowbench.monitor.anomalies import AnomalyType


class MonitorSettings(BaseModel):
    """Thresholds and switches of one job. Lengths count logged steps, not environment steps.

    Attributes:
        kl_threshold: The KL to the last policy above which it has exploded.
        kl_reference_threshold: The same for the reference policy; if None, only a leap counts.
        loss_patience: How long the policy loss may go without improving.
        reward_drop_threshold: The share of the reward whose loss is a collapse.
        gradient_threshold: The gradient norm that counts as zero.
        entropy_threshold: The share of the first entropy below which it has collapsed.
        tie_threshold: The share of groups with equal rewards that is an anomaly.
        stall_patience: How long a zero gradient or tied groups may last.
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
