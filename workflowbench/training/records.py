"""What a training run records: its folder, its metrics in other loggers, and how it ended."""

import contextlib
import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.runs.folder import note_changes, open_run
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest, write_manifest
from workflowbench.training.settings import TrainingConfig

MetricLogger = Callable[[int, Mapping[str, float]], None]


@contextlib.contextmanager
def open_training(
    out: Path,
    config: TrainingConfig,
    resume: bool,
    suite_hash: str | None = None,
    packages: Iterable[str] = (),
) -> Iterator[Manifest]:
    """As `open_run`, except that of the config only a change in its identity is refused.

    The manifest has a resumed run's old config until `record_start`.
    """
    wanted = Manifest(
        kind="training",
        config=config.model_dump(mode="json"),
        suite_hash=suite_hash,
        details=config.origin,
    )
    wanted.packages |= {name: metadata.version(name) for name in packages}
    if (out / MANIFEST_FILE).exists():
        stored, identity = read_manifest(out, "training").config, config.identity()
        evaluation = stored.get("evaluation", {}) | identity["evaluation"]
        wanted.config = stored | identity | {"evaluation": evaluation}
    with open_run(out, wanted, resume=resume) as manifest:
        yield manifest


def record_start(
    out: Path, manifest: Manifest, config: TrainingConfig, step: int, details: dict[str, Any]
) -> None:
    """Save the config that holds from `step` on, and tell and record how it differs."""
    settings = config.model_dump(mode="json")
    # A setting that is newer than the run had its default.
    fields = type(config).model_fields
    defaults = {name: fields[name].default for name in settings.keys() - manifest.config.keys()}
    note_changes(out, manifest, step, to_jsonable_python(defaults) | manifest.config, settings)
    manifest.config, changes = settings, manifest.training_details["changes"]
    manifest.details = {**config.origin, "changes": changes, **details}
    write_manifest(out, manifest)


def describe_run(folder: Path) -> str:
    """Return how the run ended, in a line."""
    manifest = read_manifest(folder, "training")
    details, line = manifest.training_details, f"{folder}: {manifest.status}"
    if "time/elapsed" in details:
        line += f" after {details['step']:,} steps and {details['time/elapsed']:.0f} s of RL"
    if details.get("reason"):
        line += f" ({details['reason']})"
    if best := details.get("best"):
        line += f"; best validation success {best['eval/success']:.1%}, at step {best['step']:,}"
    if scores := details.get("held_out"):
        line += (
            f"; held-out reward {scores['eval/reward']:.3f} with {scores['eval/valid']:.0%} valid, "
            f"at step {scores['step']:,}"
        )
    if changed := dict.fromkeys(change["setting"] for change in details.get("changes", [])):
        line += f"; changed on resuming: {', '.join(changed)}"
    return line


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
