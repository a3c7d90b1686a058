"""The files in a run's folder that hold its trainer's status, and any request to stop."""

import contextlib
import hashlib
import platform
import sys
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock
from pydantic import BaseModel

from workflowbench.documents import read_document, validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor.anomalies import MonitorSettings
from workflowbench.runs.folder import LOCK_FILE
from workflowbench.runs.manifest import MANIFEST_FILE, RunStatus, read_manifest
from workflowbench.storage import write_atomically

STOP_FILE = "stop.json"
STATE_FILE = "monitor.json"
FORMAT_VERSION = 1

# A lock need not be seen from another machine, so each machine's has its own name.
_TRAINER_LOCK = f".trainer-{hashlib.sha256(platform.node().encode()).hexdigest()[:8]}.lock"

StopStatus = Literal["stopped", "failed"]


class _Versioned(BaseModel):
    format_version: int = FORMAT_VERSION


class StopRequest(_Versioned):
    status: StopStatus = "stopped"
    reason: str = f"{STOP_FILE} was left in the run's folder"


class RunState(_Versioned):
    """A trainer's status and settings. A run of `workflowbench train` has them in its manifest."""

    status: RunStatus = "running"
    settings: MonitorSettings = MonitorSettings()


def write_signal(path: Path, signal: _Versioned) -> None:
    write_atomically(path, signal.model_dump_json(indent=2) + "\n")


def read_stop_request(folder: Path) -> StopRequest | None:
    """The pending request. A file that cannot be read, such as an empty one, still asks to stop."""
    path = folder / STOP_FILE
    if not path.exists():
        return None
    try:
        return validate(StopRequest, read_document(path), str(path))
    except WorkflowBenchError:
        return StopRequest()


def read_state(folder: Path) -> RunState | None:
    """The run's status and settings; None for a log that some other trainer wrote."""
    if (folder / MANIFEST_FILE).is_file():
        manifest = read_manifest(folder, "training")
        source = f"{folder / MANIFEST_FILE}: config.monitor"
        settings = validate(MonitorSettings, manifest.config.get("monitor") or {}, source)
        return RunState(status=manifest.status, settings=settings)
    path = folder / STATE_FILE
    return validate(RunState, read_document(path), str(path)) if path.is_file() else None


def announce_trainer(folder: Path) -> BaseFileLock:
    """Take a lock that the system frees when this process dies, which is how a kill is seen."""
    path = folder / _TRAINER_LOCK
    for other in set(folder.glob(".trainer-*.lock")) - {path}:
        with contextlib.suppress(OSError):  # Windows removes no file that is held
            other.unlink()
    lock = FileLock(path, thread_local=False, is_singleton=True)
    with contextlib.suppress(OSError, NotImplementedError):  # training goes on without it
        lock.acquire(timeout=1)
    return lock


def has_trainer(folder: Path) -> bool | None:
    """Whether a process is training in the folder; None if this machine cannot tell."""
    return _is_held(folder / LOCK_FILE) or _is_held(folder / _TRAINER_LOCK)


def status_of(folder: Path, state: RunState) -> str:
    """The status that the trainer wrote, or "killed" if it is gone and never wrote an ending."""
    if state.status != "running" or has_trainer(folder) is not False:
        return state.status
    latest = read_state(folder) or state  # it may have ended just now
    return "killed" if latest.status == "running" else latest.status


def _is_held(path: Path) -> bool | None:
    """Taking the lock through filelock would write to the folder, and could remove the file."""
    if sys.platform == "win32" or not path.is_file():
        return None
    import fcntl

    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return True if isinstance(error, BlockingIOError) else None
    return False
