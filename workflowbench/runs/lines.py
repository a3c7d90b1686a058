"""JSON Lines files that are appended to, and may end in a line that a kill cut short."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from workflowbench.documents import parse_lines
from workflowbench.errors import WorkflowBenchError

METRICS_FILE = "metrics.jsonl"
EVALUATIONS_FILE = "evaluations.jsonl"  # of a language model, on held-out problems

Record = TypeVar("Record")

_BLOCK = 2**16


def as_lines(rows: Iterable[Mapping[str, Any]]) -> str:
    """Return a line of strict JSON for each row."""
    encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode
    return "".join(f"{encode(row)}\n" for row in rows)


def append_lines(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Append rows as strict JSON, after dropping a cut-short last line."""
    append_text(path, as_lines(rows))


def append_text(path: Path, text: str) -> None:
    """Append lines that are already encoded, after dropping a cut-short last line."""
    with path.open("a+b") as file:
        end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - _BLOCK))
            newline = file.read(end - start).rfind(b"\n")
            end = start + newline + 1
            if newline >= 0:
                break
        file.seek(end)
        if _is_whole(file.read()):
            file.write(b"\n")  # only its newline was missing, and readers have counted it
        else:
            file.truncate(end)
        file.write(text.encode())


def _is_whole(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except ValueError:
        return False


def read_lines(path: Path, *, missing_ok: bool = False) -> Iterator[dict[str, Any]]:
    """Stream the rows. A cut-short last line is passed over; damage elsewhere is an error."""
    for number, row in () if missing_ok and not path.exists() else _read(path, json.loads):
        if not isinstance(row, dict):
            raise WorkflowBenchError(f"{path}, line {number}: not a JSON object")
        yield row


def read_records(path: Path, kind: type[Record]) -> Iterator[Record]:
    """As `read_lines`, but each row is checked against the dataclass `kind`, and becomes one."""
    validate = TypeAdapter(kind).validator.validate_json

    def parse(line: bytes) -> Any:
        try:
            return validate(line)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "json_invalid":
                raise
            parts = (*problem["loc"][:1], problem["msg"])
            raise WorkflowBenchError("".join(f": {part}" for part in parts)) from error

    return (record for _, record in _read(path, parse))


def _read(path: Path, parse: Callable[[bytes], Any]) -> Iterator[tuple[int, Any]]:
    try:
        with path.open("rb") as file:
            yield from parse_lines(file, path, parse)
    except OSError as error:
        raise WorkflowBenchError(f"cannot read {path}: {error.strerror}") from error


def append_metrics(folder: Path, step: int, metrics: Mapping[str, float | None]) -> None:
    """Add a row to metrics.jsonl."""
    spelled = {name: json_number(value) for name, value in metrics.items()}
    append_lines(folder / METRICS_FILE, [{"step": step, **spelled}])


def json_number(value: float | None) -> Any:
    """Return a number as strict JSON can hold it, or else "nan", "inf" or "-inf"."""
    number = None if value is None else float(value)
    return number if number is None or math.isfinite(number) else str(number)
