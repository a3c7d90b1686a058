"""What the configs of all the trainers share."""

from abc import abstractmethod
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from workflowbench.monitor.anomalies import MonitorSettings

Weight = Annotated[float, Field(ge=0)]


class ConfigSection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TrainingConfig(ConfigSection):
    """`wandb` is the name of a project."""

    algorithm: str
    env: str
    env_options: dict[str, Any] = {}
    seed: int = Field(default=0, ge=0, lt=2**31)
    max_grad_norm: float = Field(default=1.0, gt=0)
    monitor: MonitorSettings = MonitorSettings()
    tensorboard: bool = False
    wandb: str | None = None
    _origin: dict[str, Any] = PrivateAttr(default_factory=dict)

    @property
    def origin(self) -> dict[str, Any]:
        """What resuming needs besides: the `source` as read, its hash, `preset` and `seeds`."""
        return self._origin

    def with_origin(self, **origin: Any) -> Self:
        marked = self.model_copy()
        marked._origin = self._origin | origin
        return marked

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """What a resumed run must share with the run it continues, with a part of `evaluation`."""
