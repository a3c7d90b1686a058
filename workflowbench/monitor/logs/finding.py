"""Which files of a folder are its log, and which folders are runs."""

import functools
import os
import re
from collections.abc import Container, Iterator
from pathlib import Path

from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor.logs.records import console_records
from workflowbench.runs.lines import METRICS_FILE
from workflowbench.runs.manifest import MANIFEST_FILE

TRAINER_STATE_FILE = "trainer_state.json"
MAX_DEPTH = 4

_NAMED_LOGS = (METRICS_FILE, "progress.json", "progress.csv")
_CONSOLE_SUFFIXES = (".log", ".out", ".txt")
_CONSOLE_HEAD_BYTES = 4 * 2**20  # verl prints its config and its start-up before the first row
_CHECKPOINT = re.compile(r"checkpoint-(\d+)")
_VERL_LINE = re.compile(rb'\s*\{\s*"step"\s*:\s*\d+\s*,\s*"data"\s*:')


def is_event_file(path: Path) -> bool:
    return "tfevents" in path.name


def log_in(path: Path) -> list[Path]:
    """The log that `path` is or holds: one file, several event files, or none yet."""
    if path.is_file():
        return [path]
    for name in _NAMED_LOGS:
        if (path / name).is_file():
            return [path / name]
    entries = sorted(path.iterdir())
    checkpoints = {
        int(match[1]): entry / TRAINER_STATE_FILE
        for entry in entries
        if (match := _CHECKPOINT.fullmatch(entry.name)) and (entry / TRAINER_STATE_FILE).is_file()
    }
    # Transformers writes the state beside the checkpoints only at the end, if at all.
    states = [path / TRAINER_STATE_FILE, *([checkpoints[max(checkpoints)]] if checkpoints else [])]
    if states := [state for state in states if state.is_file()]:
        return [max(states, key=lambda state: state.stat().st_mtime_ns)]
    return [entry for entry in entries if is_event_file(entry) and entry.is_file()]


def find_runs(root: Path, known: Container[Path] = (), depth: int = MAX_DEPTH) -> Iterator[Path]:
    """The runs below `root`, but for `known` ones: folders with a log, and verl's files.

    Links are not followed, and a folder that cannot be read is passed over.
    """
    try:
        with os.scandir(root) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        path = Path(entry.path)
        if path in known or entry.name.startswith(".") or entry.is_symlink():
            continue
        try:
            if entry.is_file():
                if _is_verl_log(path):
                    yield path
            elif log_in(path):
                yield path
            elif depth > 1 and not (path / MANIFEST_FILE).exists():
                yield from find_runs(path, known, depth - 1)
        except OSError:
            continue


def find_log(path: Path) -> Path:
    """The one run that a user means by `path`: itself, or the only one below it."""
    if not path.exists():
        raise WorkflowBenchError(f"{path} does not exist")
    if not (path.is_file() or path.is_dir()):
        raise WorkflowBenchError(f"{path} is neither a file nor a folder")
    if log_in(path) or (path / MANIFEST_FILE).is_file():
        return path
    runs = list(find_runs(path)) or sorted(path.glob("*.jsonl"))
    if not runs:
        raise WorkflowBenchError(
            f"{path} holds no training log: no {', '.join(_NAMED_LOGS)}, {TRAINER_STATE_FILE}, "
            "TensorBoard event file or verl log"
        )
    if len(runs) > 1:
        some = ", ".join(str(run.relative_to(path)) for run in runs[:5])
        raise WorkflowBenchError(f"{path} holds {len(runs)} runs; name one, such as {some}")
    return runs[0]


def _is_verl_log(path: Path) -> bool:
    if path.suffix in _CONSOLE_SUFFIXES:
        return _holds_console_rows(path, min(path.stat().st_size, _CONSOLE_HEAD_BYTES))
    if path.suffix != ".jsonl":
        return False
    with path.open("rb") as file:
        return bool(_VERL_LINE.match(file.read(100)))


@functools.lru_cache(maxsize=4096)  # every scan meets the other programs' logs again
def _holds_console_rows(path: Path, size: int) -> bool:
    with path.open("rb") as file:
        return any(console_records(file.read(size)))
