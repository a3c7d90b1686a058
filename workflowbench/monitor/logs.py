"""Finding a run's log, ours or another trainer's, and reading on from where a reading ended."""

import functools
import hashlib
import io
import itertools
import json
import math
import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import pydantic_core
import webencodings

from workflowbench.documents import parse_lines, read_text
from workflowbench.errors import WorkflowBenchError
from workflowbench.monitor import log_formats
from workflowbench.monitor.log_formats import console_records
from workflowbench.monitor.metrics import Row, settle, to_metrics, to_step
from workflowbench.runs.lines import METRICS_FILE
from workflowbench.runs.manifest import MANIFEST_FILE

TRAINER_STATE_FILE = "trainer_state.json"
MAX_DEPTH = 4
CSV_SUFFIXES = (".csv", ".tsv")

_NAMED_LOGS = (METRICS_FILE, "progress.json", "progress.csv")
_CONSOLE_SUFFIXES = (".log", ".out", ".txt")
_CONSOLE_HEAD_BYTES = 4 * 2**20  # verl prints its config and its start-up before the first row
_CHECKPOINT = re.compile(r"checkpoint-(\d+)")
_VERL_LINE = re.compile(rb'\s*\{\s*"step"\s*:\s*\d+\s*,\s*"data"\s*:')

MAX_LINE_BYTES = 2**20

STEP_NAMES = ("step", "time/total_timesteps", "global_step", "_step", "Step")
CHUNK_BYTES = 4 * 2**20
_FINGERPRINT_BYTES = 512
HEAD_BYTES = 2**16
SUMMARY = "train_runtime"  # Transformers logs it once, when training ends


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


@dataclass(frozen=True)
class Cursor:
    """How much of a log has been read, and enough of it to notice that it was replaced."""

    stamp: str = ""  # names, sizes and times of the files
    position: int = 0  # bytes of a JSON Lines file; rows of any other
    fingerprint: str = ""
    lines: int = 0
    last_step: int = -1
    counts_rows: bool = False  # the log names no steps, so its rows are numbered
    finished: bool = False  # the log says that training has ended


@dataclass(frozen=True)
class Reading:
    """New rows, in order. They replace the rows read before from step `undoes_from`, if set."""

    rows: list[Row]
    cursor: Cursor
    undoes_from: int | None = None
    more: bool = False


def read_log(files: Sequence[Path], cursor: Cursor, *, growing: bool = False) -> Reading:
    """The next rows of a log. With `growing`, a row that may be half-written has to wait."""
    if not files:
        return Reading([], cursor)
    path = files[0]
    try:
        stamp = "/".join(f"{f.name}:{(s := f.stat()).st_size}:{s.st_mtime_ns}" for f in files)
        if stamp == cursor.stamp:
            return Reading([], cursor)
        if is_event_file(path):
            return _whole(path, log_formats.event_records(files), cursor, stamp)
        if path.suffix.lower() in CSV_SUFFIXES:
            return _whole(path, log_formats.csv_records(path, growing), cursor, stamp)
        with path.open("rb") as file:
            head, encoding = webencodings.decode(file.read(HEAD_BYTES), "utf-8")
            head = head.lstrip()
            if is_document(path, head):
                found, finished = log_formats.document_records(path)
                return _whole(path, found, cursor, stamp, finished)
            # Only UTF-8 can be followed by its bytes.
            source = file if encoding.name == "utf-8" else io.BytesIO(read_text(path).encode())
            return _lines(path, source, cursor, stamp, not is_json(path, head), growing)
    except OSError as error:
        raise WorkflowBenchError(f"cannot read {path}: {error.strerror}") from error


def is_json(path: Path, head: str) -> bool:
    return path.suffix.lower() in (".json", ".jsonl") or head.startswith('{"')


def is_document(path: Path, head: str) -> bool:
    """Stable-Baselines3's progress.json is JSON Lines, whatever its name says."""
    if path.suffix.lower() != ".json":
        return False
    opens_document = head.startswith("[") or head.partition("\n")[0].strip() == "{"
    return path.name == TRAINER_STATE_FILE or opens_document or '"log_history"' in head


def _whole(
    path: Path,
    found: Iterable[log_formats.Record],
    cursor: Cursor,
    stamp: str,
    finished: bool = False,
) -> Reading:
    """These formats are rewritten as they grow, so all is read, and what is new is handed on."""
    rows, _ = _to_rows(path, found, Cursor())
    known = cursor.position
    continues = _digest(rows[:known]) == cursor.fingerprint
    finished |= bool(rows) and SUMMARY in rows[-1].metrics
    moved = Cursor(stamp, len(rows), _digest(rows), finished=finished)
    return Reading(rows[known:], moved) if continues else Reading(rows, moved, undoes_from=0)


def _digest(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:32]


def _lines(
    path: Path, file: BinaryIO, cursor: Cursor, stamp: str, is_console: bool, growing: bool
) -> Reading:
    replaced = _fingerprint(file, cursor.position) != cursor.fingerprint
    start = Cursor() if replaced else cursor
    position, lines = file.seek(start.position), start.lines
    found: list[log_formats.Record] = []
    while position - start.position < CHUNK_BYTES and (line := file.readline(MAX_LINE_BYTES + 1)):
        place = f"line {lines + 1}"
        if is_console:
            # Progress bars make long lines, and cut short, 2.5e-05 would read as 2.5.
            if growing and not line.endswith(b"\n") and len(line) <= MAX_LINE_BYTES:
                break
            found += [(place, record) for record in log_formats.console_records(line)]
        elif len(line) > MAX_LINE_BYTES:
            raise WorkflowBenchError(f"{path}, {place}: over the limit of 1 MiB a line")
        elif parsed := next(parse_lines([line], path, parse_line, lines + 1), None):
            found.append((place, parsed[1]))
        elif line.strip() and not line.endswith(b"\n"):
            break  # it is still being written
        position += len(line)
        lines += line.endswith(b"\n")
    rows, moved = _to_rows(path, found, start)
    more = position - start.position >= CHUNK_BYTES
    if is_console and not (growing or more) and moved.last_step < 0:
        raise WorkflowBenchError(
            f"{path} is not a training log: it is not JSON Lines, and no line has verl's "
            '"step:1 - name:value"'
        )
    moved = replace(
        moved,
        stamp="" if more else stamp,
        position=position,
        fingerprint=_fingerprint(file, position),
        lines=lines,
    )
    restarted = bool(rows) and rows[0].step < start.last_step
    return Reading(rows, moved, 0 if replaced else rows[0].step + 1 if restarted else None, more)


def parse_line(line: bytes) -> Any:
    try:
        return pydantic_core.from_json(line)
    except ValueError:
        return json.loads(line)  # slower, but takes half a surrogate pair


def _fingerprint(file: BinaryIO, end: int) -> str:
    size = min(end, _FINGERPRINT_BYTES)
    file.seek(0)
    head = file.read(size)
    file.seek(end - size)
    return _digest(head + file.read(size))


def _to_rows(
    path: Path, found: Iterable[log_formats.Record], cursor: Cursor
) -> tuple[list[Row], Cursor]:
    rows, step, counts_rows = [], cursor.last_step, cursor.counts_rows
    for place, record in found:
        try:
            logged = flattened(record)
            name = next((name for name in STEP_NAMES if name in logged), None)
            counts_rows |= name is None and step < 0
            if counts_rows:
                step = max(step, 0) + 1
            elif name is None:
                raise WorkflowBenchError("no step, though earlier rows have one")
            else:
                step = to_step(logged.pop(name))
            rows.append(Row(step, to_metrics(logged)))
        except WorkflowBenchError as error:
            raise WorkflowBenchError(f"{path}, {place}: {error}") from None
    restarts = sum(later.step < row.step for row, later in itertools.pairwise(rows))
    if is_unsorted(restarts, len(rows)):
        raise WorkflowBenchError(
            f"{path}: the step goes back {restarts} times in {len(rows)} rows; sort them by step"
        )
    return settle(rows), replace(cursor, last_step=step, counts_rows=counts_rows)


def is_unsorted(restarts: int, rows: int) -> bool:
    """Whether the step goes back too often to be explained by restarts of training."""
    return restarts > 2 and restarts > rows / 4


def flattened(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise WorkflowBenchError("not a JSON object")
    data = record.get("data")  # verl nests its metrics
    if not isinstance(data, dict):
        return record
    # Its logger leaves out a metric that it lacks, and writes NaN and infinity as null.
    return {name: math.nan if value is None else value for name, value in data.items()} | record
