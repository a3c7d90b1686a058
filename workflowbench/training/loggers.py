"""Logging a run's metrics to TensorBoard and Weights & Biases."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.runs.manifest import Manifest
from workflowbench.training.settings import TrainingConfig

MetricLogger = Callable[[int, Mapping[str, float]], None]


def check_loggers(config: TrainingConfig) -> None:
    for extra, wanted in (("tensorboard", config.tensorboard), ("wandb", config.wandb)):
        if wanted:
            import_extra(extra, extra)


@contextlib.contextmanager
def open_loggers(
    folder: Path, manifest: Manifest, step: int, config: TrainingConfig
) -> Iterator[list[MetricLogger]]:
    """Yield the loggers that the config asks for. `step` is where training starts."""
    with contextlib.ExitStack() as stack:
        opened = []
        if config.tensorboard:
            opened.append(_tensorboard(stack, folder, step))
        if config.wandb:
            opened.append(_wandb(stack, folder, manifest, config.wandb))
        yield opened


def _tensorboard(stack: contextlib.ExitStack, folder: Path, resumed_at: int) -> MetricLogger:
    writer_type: Any = import_extra("torch.utils.tensorboard", "tensorboard").SummaryWriter
    writer = stack.enter_context(writer_type(folder / "tensorboard", purge_step=resumed_at + 1))

    def write(step: int, metrics: Mapping[str, float]) -> None:
        for name, value in metrics.items():
            writer.add_scalar(name, value, step)

    return write


def _wandb(
    stack: contextlib.ExitStack, folder: Path, manifest: Manifest, project: str
) -> MetricLogger:
    wandb = import_extra("wandb", "wandb")
    identity = hashlib.sha256(f"{folder.resolve()}{manifest.created}".encode()).hexdigest()[:12]
    try:
        run = wandb.init(
            project=project,
            name=folder.name,
            id=identity,
            resume="allow",
            dir=folder,
            config=manifest.config,
            allow_val_change=True,
        )
    except wandb.Error as error:
        raise WorkflowBenchError(f"wandb: {error}; log in, or set WANDB_MODE=offline") from error
    stack.enter_context(run)
    return lambda step, metrics: run.log(dict(metrics), step=step)
