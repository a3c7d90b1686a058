"""A callback that watches a TRL trainer, or any other built on Transformers' Trainer."""

import os
from typing import Any

import torch.distributed
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from workflowbench.monitor.anomalies import MonitorSettings
from workflowbench.monitor.watcher import Verdict, Watcher

__all__ = ["MonitorCallback"]


class MonitorCallback(TrainerCallback):
    """Records what the trainer logs, and ends `train` on a critical anomaly or on request.

    No checkpoint is saved while `verdict.sound` is false, so the newest one stays a good one. Only
    the main process has a `watcher`. Every process has the same `verdict`.

    Args:
        folder: Where the metrics are written.
        settings: The detectors' thresholds.
    """

    def __init__(
        self, folder: str | os.PathLike[str], settings: MonitorSettings | None = None
    ) -> None:
        self._folder, self._settings = folder, settings
        self.watcher: Watcher | None = None
        self.verdict = Verdict()

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        args.logging_nan_inf_filter = False  # it would log the running mean in place of a NaN loss
        self.verdict = Verdict()
        if state.is_world_process_zero:
            self.watcher = Watcher(
                self._folder, self._settings, state.global_step, loss_scaling=args.fp16
            )

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        if self.watcher:
            self.watcher.poll()
        if control.should_save:
            control.should_log = True  # judge these weights before they replace good ones
        self._steer(control)

    def on_log(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **given: Any
    ) -> None:
        if self.watcher:
            self.watcher.log(state.global_step, given["logs"])
        self._steer(control)

    def on_epoch_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        control.should_log |= control.should_save
        self._steer(control)

    def on_train_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        if self.watcher:
            self.watcher.close()

    def _steer(self, control: TrainerControl) -> None:
        # Processes that disagreed on stopping or saving would wait for each other for ever.
        verdicts = [self.watcher.verdict if self.watcher else self.verdict]
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            torch.distributed.broadcast_object_list(verdicts, src=0)
        self.verdict = verdicts[0]
        control.should_training_stop |= self.verdict.stop
        control.should_save &= self.verdict.sound
