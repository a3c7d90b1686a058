"""manifest.json: what a run folder is, what made it, and the details of each kind of run."""

import platform
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, TypedDict, cast

from pydantic import BaseModel, Field

from workflowbench import __version__
from workflowbench.documents import read_document, validate
from workflowbench.errors import WorkflowBenchError, check_version
from workflowbench.storage import write_atomically

_Times = TypedDict("_Times", {"time/elapsed": float, "time/cpu": float}, total=False)
MANIFEST_FILE = "manifest.json"
FORMAT_VERSION = 1
RunKind = Literal["benchmark", "training", "search", "execution", "program"]
RunStatus = Literal["running", "finished", "stopped", "failed"]
_RECORDED_PACKAGES = ("gymnasium", "numba", "numpy", "stable-baselines3", "torch")


class BenchmarkDetails(TypedDict, total=False):
    """What a benchmark records. Each mapping is by agent, unless its comment says otherwise."""

    planned_episodes: int
    not_applicable: dict[str, int]  # by condition, the tasks that are left out
    agents: dict[str, dict[str, Any]]  # a family and a training seed, or a strategy
    specs: dict[str, str | None]
    sources: dict[str, dict[str, str]]  # hashes of a user's code
    flaw_modules: dict[str, str]  # by flaw
    source_notes: list[str]
    plans_format: int  # the version of plans.jsonl
    text_options: dict[str, Any]  # by option
    models: dict[str, dict[str, Any]]  # settings and spending
    in_play: list[str]  # the agent and the episode id that an MCP client is playing
    stopped: str


class ResumableDetails(TypedDict, total=False):
    """What training runs and searches both record."""

    changes: list[dict[str, Any]]  # the step, setting, old and new value of each change on resuming
    reason: str | None  # why it ended


class TrainingDetails(ResumableDetails, _Times, total=False):
    """What a training run records. The keys from `task` on are for language models."""

    source: dict[str, Any]  # the config as it was written
    source_hash: str
    preset: str | None  # the source's name, if it is a built-in one
    seeds: int
    device: str
    step: int
    best: dict[str, Any]  # the step and the metrics of the best checkpoint
    task: dict[str, Any]
    processes: int
    training_cases: int
    held_out_cases: int
    cases_too_long: int
    micro_batch_size: int
    held_out: dict[str, Any] | None  # the step and the metrics of the last evaluation


class SearchDetails(ResumableDetails, total=False):
    """What a program search records."""

    settings: dict[str, Any]
    options: dict[str, Any]  # of the command line
    models: dict[str, dict[str, Any]]  # by role
    validation_problems: list[str]
    test_problems: list[str]
    paid: dict[str, Any]
    best: int


class ExecutionDetails(TypedDict, total=False):
    """What the execution of a workflow records."""

    id: str
    settings: dict[str, Any]  # of the command line


class ProgramDetails(TypedDict, total=False):
    """What the run of a program on problems records, in dollars."""

    max_cost: float | None
    spent: float


def _installed_versions() -> dict[str, str]:
    own = {"workflowbench-gym": __version__, "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in _RECORDED_PACKAGES}


class Manifest(BaseModel):
    """`config` decides the result, and a resumed run must match it; `details` is what was found.

    Use the typed view of `details` for the kind of run, such as `benchmark_details`. An older
    run may lack any of its keys.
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
