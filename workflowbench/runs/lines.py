"""JSON Lines files that are appended to, and may end in a line that a kill cut short."""

import codecs
import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from workflowbench.errors import WorkflowBenchError

METRICS_FILE = "metrics.jsonl"

Record = TypeVar("Record")

_BLOCK = 2**16


def as_lines(rows: Iterable[Mapping[str, Any]]) -> str:
    """A line of strict JSON for each row."""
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


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    """Stream the rows. A cut-short last line is passed over; damage elsewhere is an error."""
    for number, line in _numbered_lines(path):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            if not line.endswith(b"\n"):
                return
            raise WorkflowBenchError(f"{path}, line {number}: not valid JSON") from error
        if not isinstance(row, dict):
            raise WorkflowBenchError(f"{path}, line {number}: not a JSON object")
        yield row


def read_records(path: Path, kind: type[Record]) -> Iterator[Record]:
    """As `read_lines`, but each row is checked against the dataclass `kind`, and becomes one."""
    parse = TypeAdapter(kind).validator.validate_json
    for number, line in _numbered_lines(path):
        try:
            yield parse(line)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "json_invalid" and not line.endswith(b"\n"):
                return
            cause = "not valid JSON" if problem["type"] == "json_invalid" else problem["msg"]
            where = [f"{path}, line {number}", *map(str, problem["loc"][:1])]
            raise WorkflowBenchError(": ".join([*where, cause])) from error


def _numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise WorkflowBenchError(f"cannot read {path}: {error.strerror}") from error
    with file:
        mark = file.read(len(codecs.BOM_UTF8))
        if mark.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise WorkflowBenchError(f"{path} is not UTF-8; save it as UTF-8")
        if mark != codecs.BOM_UTF8:
            file.seek(0)
        for number, line in enumerate(file, start=1):
            if not line.isspace():
                yield number, line


def append_metrics(folder: Path, step: int, metrics: Mapping[str, float | None]) -> None:
    """Add a row to metrics.jsonl."""
    spelled = {name: json_number(value) for name, value in metrics.items()}
    append_lines(folder / METRICS_FILE, [{"step": step, **spelled}])


def json_number(value: float | None) -> Any:
    """A number as strict JSON can hold it: one that is not finite is "nan", "inf" or "-inf"."""
    number = None if value is None else float(value)
    return number if number is None or math.isfinite(number) else str(number)
