"""The small files through which a trainer and the server speak, in the run's folder."""

from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel

from workflowbench.documents import read_document, validate
from workflowbench.errors import WorkflowBenchError, check_version
from workflowbench.monitor.settings import MonitorSettings
from workflowbench.runs.manifest import MANIFEST_FILE, RunStatus, read_manifest
from workflowbench.storage import write_atomically

STOP_FILE = "stop.json"
STATE_FILE = "monitor.json"
FORMAT_VERSION = 1

StopStatus = Literal["stopped", "failed"]


class _Versioned(BaseModel):
    format_version: int = FORMAT_VERSION


class StopRequest(_Versioned):
    status: StopStatus = "stopped"
    reason: str = f"{STOP_FILE} was left in the run's folder"


class RunState(_Versioned):
    """What a trainer says of itself. A run of ours says it in its manifest."""

    status: RunStatus = "running"
    settings: MonitorSettings = MonitorSettings()


Signal = TypeVar("Signal", bound=_Versioned)


def write_signal(path: Path, signal: _Versioned) -> None:
    write_atomically(path, signal.model_dump_json(indent=2) + "\n")


def read_stop_request(folder: Path) -> StopRequest | None:
    """The pending request. A file that cannot be read, such as an empty one, still asks to stop."""
    path = folder / STOP_FILE
    if not path.exists():
        return None
    try:
        return _read(StopRequest, path)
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
    return _read(RunState, path) if path.is_file() else None


def _read(model: type[Signal], path: Path) -> Signal:
    document = read_document(path)
    check_version(document, FORMAT_VERSION, path)
    return validate(model, document, str(path))
