"""Following the runs folder: finding runs, and taking in what their logs gain."""

import hashlib
import itertools
import os
import re
import time
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import Session

from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor import logs, signals
from workflowbench.monitor.diagnosis import folder_of
from workflowbench.monitor.server import rows
from workflowbench.monitor.server.database import Job
from workflowbench.printable import one_line
from workflowbench.runs.manifest import MANIFEST_FILE, read_manifest

IDLE_SECONDS = 3600
DELETED = "its files were deleted"
RESERVED_ID = "jobs"

_LEAST_IDLE_SECONDS = 120
_UNSEEN_PAUSE = 200  # seconds, until the server has seen a job write twice
_PAUSES_TO_IDLE = 3


@dataclass(frozen=True)
class LogUpdate:
    """What a job's files say that the store does not know yet."""

    status: str
    run_settings: dict[str, object]
    reading: logs.Reading
    last_logged: float | None
    problem: str | None = None


def locate(root: Path, path: str | Path) -> Path:
    """`path` below the resolved `root`. It is checked at every use, since links can change."""
    found = Path(os.path.realpath(root / path))
    if not found.is_relative_to(root):
        raise WorkflowBenchError("the path is not inside the runs folder")
    return found


def exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110, Path.exists raises when a name is too long


def trainer_folder(root: Path, job: Job) -> Path | None:
    """The folder in which the job's trainer looks for a request to stop, if it does."""
    folder = folder_of(locate(root, job.path)) if job.path else None
    return folder if folder and _state_in(root, folder) else None


def _state_in(root: Path, folder: Path) -> signals.RunState | None:
    _check_inside(root, [folder / MANIFEST_FILE, folder / signals.STATE_FILE])
    return signals.read_state(folder)


def _check_inside(root: Path, files: list[Path]) -> None:
    for file in files:
        if file.is_symlink():
            locate(root, file)


def new_runs(root: Path, known: set[Path]) -> list[str]:
    """The paths of the training runs below `root` that no job follows yet."""
    itself = [root] if root not in known and logs.log_in(root) else []
    paths = (run.relative_to(root).as_posix() for run in [*itself, *logs.find_runs(root, known)])
    storable = (path for path in paths if not re.search("[\ud800-\udfff]", path))
    return [path for path in storable if _may_be_training(root / path)]


def _may_be_training(run: Path) -> bool:
    try:
        return read_manifest(run).kind == "training"
    except WorkflowBenchError:
        return True


def job_for(root: Path, path: str, taken: Container[str]) -> Job:
    """Make a job. Its id is the path if that can stand in a URL, and else a slug with a digest."""
    name = one_line(root.name if path == "." else path, "?")
    job_id = re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("_.-")[:100]
    if job_id != name or job_id == RESERVED_ID:
        job_id = f"{job_id or 'run'}-{hashlib.sha256(path.encode()).hexdigest()[:6]}"
    numbered = (f"{job_id}-{number}" for number in itertools.count(2))
    job_id = next(name for name in itertools.chain([job_id], numbered) if name not in taken)
    return Job(job_id=job_id, name=name, path=path, discovered=True)


def read_update(root: Path, job: Job) -> LogUpdate:
    """Read on from the job's cursor, changing nothing."""
    cursor = logs.Cursor(**job.cursor)
    status, nothing = _by_silence(job, job.status, job.last_logged), logs.Reading([], cursor)
    if job.path is None:
        return LogUpdate(status, job.run_settings, nothing, job.last_logged)
    written = job.last_logged
    try:
        run = locate(root, job.path)
        folder, files = folder_of(run), logs.log_in(run)
        _check_inside(root, [*files, *{file.parent for file in files} - {run}])
        state = _state_in(root, folder) if folder else None
        written = max((file.stat().st_mtime for file in files), default=None)
        if folder and state:
            status = _status_of_trainer(job, folder, state, written)
        else:  # a log that grows is running, whatever it was marked as
            marked = job.status if job.last_logged in (None, written) else "running"
            status = _by_silence(job, marked, written)
        settings = state.settings.model_dump(mode="json", exclude_defaults=True) if state else {}
        reading = logs.read_log(files, cursor, growing=True)
        if not state and reading.cursor.finished:
            status = "finished"
        return LogUpdate(status, settings, reading, written)
    except (OSError, WorkflowBenchError) as error:
        if exists(root / job.path):
            return LogUpdate(status, job.run_settings, nothing, written, describe(root, error))
        status = "idle" if status == "running" else status
        return LogUpdate(status, job.run_settings, nothing, written, DELETED)


def _status_of_trainer(
    job: Job, folder: Path, state: signals.RunState, written: float | None
) -> str:
    status = signals.status_of(folder, state)
    if status in ("running", "killed") and (request := signals.read_stop_request(folder)):
        return request.status
    is_alive = status == "running" and bool(signals.has_trainer(folder))
    return _by_silence(job, status, written, is_alive)


def _by_silence(job: Job, status: str, written: float | None, is_alive: bool = False) -> str:
    """A job that has not ended is idle once it has been silent for far longer than it used to."""
    if status not in ("running", "idle"):
        return status
    usual = _PAUSES_TO_IDLE * (_longest_pause(job, written) or _UNSEEN_PAUSE)
    patience = IDLE_SECONDS if is_alive else min(max(usual, _LEAST_IDLE_SECONDS), IDLE_SECONDS)
    return "idle" if time.time() - (written or job.created) > patience else "running"


def _longest_pause(job: Job, written: float | None) -> float | None:
    if written and job.last_logged and written > job.last_logged:
        return max(job.longest_pause or 0, written - job.last_logged)
    return job.longest_pause


def note_write(job: Job, written: float | None) -> None:
    """Keep when the job last logged, and the longest that it has paused."""
    job.longest_pause, job.last_logged = _longest_pause(job, written), written


def describe(root: Path, error: Exception) -> str:
    return one_line(str(error).replace(f"{root}{os.sep}", ""), "?")


def ingest(session: Session, job: Job, update: LogUpdate) -> int:
    """Store the update together with the cursor that follows it, and count the new rows."""
    if (update.status, update.problem) != (job.status, job.problem):
        job.status, job.problem, job.judged = update.status, update.problem, False
    if update.run_settings != job.run_settings:
        job.run_settings = update.run_settings
        rows.rebuild_history(session, job)
    job.cursor = vars(update.reading.cursor)
    note_write(job, update.last_logged)
    return rows.put(session, job, update.reading.rows, update.reading.undoes_from)
