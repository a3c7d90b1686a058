"""What the configs of all the trainers share."""

from abc import abstractmethod
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field

from workflowbench.monitor.settings import MonitorSettings

Weight = Annotated[float, Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TrainingConfig(Section):
    """`wandb` is the name of a project."""

    algorithm: str
    env: str
    env_options: dict[str, Any] = {}
    seed: int = Field(default=0, ge=0, lt=2**31)
    max_grad_norm: float = Field(default=1.0, gt=0)
    monitor: MonitorSettings = MonitorSettings()
    tensorboard: bool = False
    wandb: str | None = None
    _source_hash: str | None = None

    @property
    def source_hash(self) -> str | None:
        """Of the preset or file as it was read, before any changes."""
        return self._source_hash

    def read_from(self, source_hash: str) -> Self:
        marked = self.model_copy()
        marked._source_hash = source_hash
        return marked

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """What a resumed run must share with the run it continues, with a part of `evaluation`."""
