"""manifest.json: what a run folder is, and what made it."""

import platform
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import BaseModel, Field

from workflowbench import __version__
from workflowbench.documents import read_document, validate
from workflowbench.errors import WorkflowBenchError, check_version
from workflowbench.runs.details import (
    BenchmarkDetails,
    ExecutionDetails,
    ProgramDetails,
    SearchDetails,
    TrainingDetails,
)
from workflowbench.storage import write_atomically

MANIFEST_FILE = "manifest.json"
FORMAT_VERSION = 1

RunKind = Literal["benchmark", "training", "search", "execution", "program"]
RunStatus = Literal["running", "finished", "stopped", "failed"]

_RECORDED_PACKAGES = ("gymnasium", "numba", "numpy", "stable-baselines3", "torch")


def _installed_versions() -> dict[str, str]:
    own = {"workflowbench-gym": __version__, "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in _RECORDED_PACKAGES}


class Manifest(BaseModel):
    """`config` decides the result, and a resumed run must match it; `details` is what was found.

    Use the typed view of `details` for the kind of run, such as `benchmark_details`.
    """

    format_version: int = FORMAT_VERSION
    kind: RunKind
    status: RunStatus = "running"
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    config: dict[str, Any]
    suite_hash: str | None = None
    packages: dict[str, str] = Field(default_factory=_installed_versions)
    details: dict[str, Any] = {}

    @property
    def benchmark_details(self) -> BenchmarkDetails:
        return cast(BenchmarkDetails, self.details)

    @property
    def training_details(self) -> TrainingDetails:
        return cast(TrainingDetails, self.details)

    @property
    def search_details(self) -> SearchDetails:
        return cast(SearchDetails, self.details)

    @property
    def execution_details(self) -> ExecutionDetails:
        return cast(ExecutionDetails, self.details)

    @property
    def program_details(self) -> ProgramDetails:
        return cast(ProgramDetails, self.details)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST_FILE, manifest.model_dump_json(indent=2) + "\n")


def read_manifest(folder: Path, kind: RunKind | None = None) -> Manifest:
    """Read a folder's manifest, refusing a newer format or another kind of run than `kind`."""
    path = folder / MANIFEST_FILE
    if not folder.is_dir():
        raise WorkflowBenchError(f"{folder} is not a folder")
    if not path.is_file():
        raise WorkflowBenchError(f"{folder} is not a run folder: it has no {MANIFEST_FILE}")
    document = read_document(path)
    if check_version(document, FORMAT_VERSION, path) is None:
        raise WorkflowBenchError(f"{path} is not a WorkflowBench manifest: no format_version")
    manifest = validate(Manifest, document, str(path))
    if kind is not None and manifest.kind != kind:
        raise WorkflowBenchError(f"{folder} holds a {manifest.kind} run, not a {kind} run")
    return manifest
