"""Opening a training folder. A run may resume with other tuning, such as more steps."""

import contextlib
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from workflowbench.runs.folder import open_run
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest
from workflowbench.training.settings import TrainingConfig


@contextlib.contextmanager
def open_training(
    out: Path,
    config: TrainingConfig,
    resume: bool,
    suite_hash: str | None = None,
    packages: Iterable[str] = (),
) -> Iterator[Manifest]:
    """As `open_run`, except that of the config only a change in its identity is refused."""
    settings = config.model_dump(mode="json")
    wanted = Manifest(kind="training", config=settings, suite_hash=suite_hash)
    wanted.packages |= {name: metadata.version(name) for name in packages}
    if (out / MANIFEST_FILE).exists():
        stored, identity = read_manifest(out, "training").config, config.identity()
        evaluation = stored.get("evaluation", {}) | identity["evaluation"]
        wanted.config = stored | identity | {"evaluation": evaluation}
    with open_run(out, wanted, resume=resume) as manifest:
        manifest.config = settings
        yield manifest
