"""A callback that watches any Stable-Baselines3 algorithm."""

import os
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter

from workflowbench.monitor import metrics
from workflowbench.monitor.anomalies import MonitorSettings
from workflowbench.monitor.watcher import Watcher

__all__ = ["MonitorCallback"]

_CALLS_BETWEEN_POLLS = 100


class MonitorCallback(BaseCallback):
    """Records what the model logs, and ends `learn` on a critical anomaly or on request.

    Afterwards, `watcher.verdict` says whether the run was stopped, and why.

    Args:
        folder: Where the metrics are written.
        settings: The detectors' thresholds.
    """

    watcher: Watcher

    def __init__(
        self, folder: str | os.PathLike[str], settings: MonitorSettings | None = None
    ) -> None:
        super().__init__()
        self._folder, self._settings = folder, settings

    def _on_training_start(self) -> None:
        self.watcher = Watcher(self._folder, self._settings, step=self.model.num_timesteps)
        self._detach()  # an earlier `learn` may have ended in an exception
        self.logger.output_formats.append(_Writer(self.watcher, self.model.policy))

    def _on_step(self) -> bool:
        # The update on such a reward would wreck the weights before anything was logged.
        rewards = self.locals["rewards"]
        if not np.isfinite(rewards).all():
            self.watcher.log(self.num_timesteps, {metrics.REWARD: np.sum(rewards)})
        elif self.n_calls % _CALLS_BETWEEN_POLLS == 0:
            self.watcher.poll()
        return not self.watcher.verdict.stop

    def _on_training_end(self) -> None:
        self._detach()
        self.watcher.close()

    def _detach(self) -> None:
        formats = self.logger.output_formats
        formats[:] = [writer for writer in formats if not isinstance(writer, _Writer)]


class _Writer(KVWriter):
    def __init__(self, watcher: Watcher, policy: torch.nn.Module) -> None:
        self._watcher, self._policy = watcher, policy

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0
    ) -> None:
        row = dict(key_values)
        # The library logs no gradient; that of its last batch, clipped, is still on the weights.
        norms = [part.grad.norm() for part in self._policy.parameters() if part.grad is not None]
        if norms:
            row.setdefault(metrics.GRAD_NORM, torch.stack(norms).norm().item())
        self._watcher.log(step, row)

    def close(self) -> None:
        """The watcher holds no file open."""
