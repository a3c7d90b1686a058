"""Opening a training folder. A run may resume with other tuning, such as more steps."""

import contextlib
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from workflowbench.runs.folder import note_changes, open_run
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest, write_manifest
from workflowbench.training.settings import TrainingConfig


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
    note_changes(out, manifest, step, manifest.config, settings)
    manifest.config, changes = settings, manifest.training_details["changes"]
    manifest.details = {**config.origin, "changes": changes, **details}
    write_manifest(out, manifest)
