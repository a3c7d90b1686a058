"""Claiming a folder for a run: nothing is overwritten, and one process writes at a time."""

import contextlib
import itertools
import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from workflowbench.errors import WorkflowBenchError
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest, write_manifest

LOCK_FILE = ".lock"
_log = logging.getLogger(__name__)


def new_folder(name: str) -> Path:
    """Return the first of results/NAME, results/NAME-2, ... that does not exist."""
    stem = re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "run"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for path in (Path("results", name) for name in names) if not path.exists())


@contextlib.contextmanager
def open_run(folder: Path, wanted: Manifest, *, resume: bool) -> Iterator[Manifest]:
    """Start the run in an empty folder or, with `resume`, continue the same run there.

    Yields the folder's manifest and saves it on the way out. Unless the caller has set another
    status, the run is then finished, or stopped by Ctrl-C, or failed by an exception.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        holds_files = any(not entry.name.startswith(".") for entry in folder.iterdir())
        if holds_files and not (folder / MANIFEST_FILE).exists():
            raise WorkflowBenchError(f"{folder} already holds other files; choose another --out")
        lock = FileLock(folder / LOCK_FILE).acquire(timeout=0)
    except Timeout:
        raise WorkflowBenchError(f"another process is writing to {folder}") from None
    except OSError as error:
        raise WorkflowBenchError(f"cannot write to {folder}: {error.strerror}") from error
    with lock:
        # Looked for under the lock: another process may have run here since the check above.
        started = (folder / MANIFEST_FILE).exists()
        manifest = _continued(folder, wanted, resume) if started else wanted
        manifest.status = "running"
        write_manifest(folder, manifest)
        ending: Any = "failed"
        try:
            yield manifest
            ending = "finished"
        except KeyboardInterrupt:
            ending = "stopped"
            raise
        finally:
            if manifest.status == "running":
                manifest.status = ending
            write_manifest(folder, manifest)


def _continued(folder: Path, wanted: Manifest, resume: bool) -> Manifest:
    found = read_manifest(folder, wanted.kind)
    if not resume:
        raise WorkflowBenchError(
            f"{folder} already holds a run; pass --resume to continue it, or choose another --out"
        )
    check_same_run(folder, found, wanted)
    return found


def check_same_run(folder: Path, found: Manifest, wanted: Manifest) -> None:
    """Refuse to resume the run `found` in a folder as the run `wanted`, unless they are one."""
    # Sources are among the details, because a folder that does not record them resumes too.
    sources = wanted.benchmark_details.get("sources", {})
    edits = (
        f"the agent {agent} has changed, in {key}"
        for agent, old in found.benchmark_details.get("sources", {}).items()
        for key, _, _ in _differences(old, sources.get(agent, {}))
    )
    if difference := describe_difference(found, wanted) or next(edits, None):
        raise WorkflowBenchError(
            f"{folder} holds a different run ({difference}); choose another --out"
        )


def describe_difference(found: Manifest, wanted: Manifest) -> str | None:
    """Name the first thing that makes two manifests different runs, if anything does."""
    for key, old, new in _differences(found.config, wanted.model_dump(mode="json")["config"]):
        return f"{key} was {old!r:.80}, not {new!r:.80}"
    return "its tasks differ" if found.suite_hash != wanted.suite_hash else None


def note_changes(folder: Path, manifest: Manifest, step: int, old: Any, new: Any) -> None:
    """Tell of each setting that resuming at `step` changes, and add it to the manifest."""
    changes = manifest.details.setdefault("changes", [])
    for key, was, value in _differences(old, new):
        _log.warning("%s: from step %s, %s is %r; it was %r", folder, f"{step:,}", key, value, was)
        changes.append({"step": step, "setting": key, "old": was, "new": value})


def _differences(old: Any, new: Any, where: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The dotted key and both values, wherever two configs differ."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), f"{where}.{key}".lstrip("."))
    elif old != new:
        yield where, old, new
