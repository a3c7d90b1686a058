"""The formats of logs, each read as a stream of (place in the file, what was logged there)."""

import csv
import io
import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from workflowbench.documents import find_separator, parse_json, read_text
from workflowbench.errors import WorkflowBenchError, import_extra

Record = tuple[str, Any]

SNIFFED_CHARACTERS = 2**16  # within the csv module's limit on a cell

_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_CONSOLE_ROW = re.compile(rb"step:(?<![_/]step:)(\d+)( - [^\r\n]*)")
_CONSOLE_PAIR = re.compile(
    rb" - (\S+):(?:np\.\w+\()?(-?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|nan|inf))", re.IGNORECASE
)
_EVENT_HEADER = struct.Struct("<QI")
_EVENT_FOOTER_BYTES = 4
_LARGEST_SCALAR_EVENT = 2**16  # larger ones are pictures, graphs and histograms


def csv_records(path: Path, growing: bool) -> Iterator[Record]:
    """Read the rows of a CSV log, in which an empty cell is an absent metric."""
    text = read_text(path)
    if growing:  # cut short, 2.5e-05 would read as 2.5
        text = text[: text.rfind("\n") + 1]
    delimiter = delimiter_of(text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    last_line = text.count("\n") + 1
    header: list[str] = []
    try:
        for row in reader:
            cells, place = [cell.strip().lower() for cell in row], f"line {reader.line_num}"
            names = column_names(row)
            if not any(cells) or cells[0].startswith(("#", "sep=")) or names == header:
                continue
            if not header:
                header = names if sum(map(bool, cells)) > 1 or "/" in cells[0] else []
                if repeated := {name for name in header if name and header.count(name) > 1}:
                    raise WorkflowBenchError(f"{path}: the column {min(repeated)!r} is repeated")
            elif any(cells[len(header) :]):
                raise WorkflowBenchError(f"{path}, {place}: more cells than the header has")
            elif len(cells) >= len(header) or reader.line_num < last_line:
                if delimiter != ",":
                    cells = [_with_decimal_point(cell) for cell in cells]
                yield place, {name: cell for name, cell in zip(header, cells, strict=False) if cell}
    except csv.Error as error:
        raise WorkflowBenchError(f"{path}, line {reader.line_num}: {error}") from error


def delimiter_of(text: str) -> str:
    uncommented = re.sub(r"(?m)^#.*", "", text)[:SNIFFED_CHARACTERS]
    return find_separator(uncommented, ragged=True) or ","


def column_names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().lower().replace(" ", "_") for cell in cells]


def _with_decimal_point(cell: str) -> str:
    return cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell


def document_records(path: Path) -> tuple[list[Record], bool]:
    """The `log_history` of a trainer_state.json or a list of rows, and whether training ended."""
    document = parse_json(read_text(path), str(path))
    state = document if isinstance(document, dict) else {"log_history": document}
    entries, step, last = map(state.get, ("log_history", "global_step", "max_steps"))
    if not isinstance(entries, list):
        raise WorkflowBenchError(f"{path} is not a training log: it has no log_history list")
    finished = isinstance(step, int) and isinstance(last, int) and 0 < last <= step
    return [(f"entry {number}", entry) for number, entry in enumerate(entries, start=1)], finished


def console_records(output: bytes) -> Iterator[dict[str, str]]:
    """The rows that verl prints, "step:1 - name:0.5 - ...", among whatever else is printed."""
    for row in _CONSOLE_ROW.finditer(output):
        if pairs := _CONSOLE_PAIR.findall(row[2]):
            logged = {name.decode(errors="replace"): value.decode() for name, value in pairs}
            yield logged | {"step": row[1].decode()}


def event_records(paths: Sequence[Path]) -> Iterator[Record]:
    """The scalars of TensorBoard event files, gathered by step."""
    curves: dict[str, list[tuple[int, float]]] = {}
    for path in paths:
        for tag, step, value in _scalars(path):
            curve = curves.setdefault(tag, [])
            # Tags may count different things as steps, so each restarts by itself.
            while curve and curve[-1][0] >= step:
                curve.pop()
            curve.append((step, value))
    # Transformers puts "train/" before every name, and its "train/kl" is to the reference.
    prefix = "train/" if "train/epoch" in curves and "train/learning_rate" in curves else ""
    rows: dict[int, dict[str, float]] = {}
    for tag, curve in curves.items():
        for step, value in curve:
            rows.setdefault(step, {})[tag.removeprefix(prefix)] = value
    for step in sorted(rows):
        yield f"step {step}", rows[step] | {"step": step}


def _scalars(path: Path) -> Iterator[tuple[str, int, float]]:
    event_type = import_extra("tensorboard.compat.proto.event_pb2", "tensorboard").Event
    to_array = import_extra("tensorboard.util.tensor_util", "tensorboard").make_ndarray
    damaged = import_extra("google.protobuf.message", "tensorboard").DecodeError
    for payload in _event_payloads(path):
        try:
            event = event_type.FromString(payload)
        except damaged as error:
            raise WorkflowBenchError(f"{path} holds a damaged event") from error
        for value in event.summary.value:
            if value.HasField("simple_value"):
                yield value.tag, event.step, value.simple_value
            elif value.HasField("tensor") and not value.tensor.tensor_shape.dim:
                number = to_array(value.tensor)
                if number.dtype.kind in "fiu":
                    yield value.tag, event.step, float(number)


def _event_payloads(path: Path) -> Iterator[bytes]:
    """Yield the whole records of an event file that may still be growing.

    TensorBoard's reader does not serve: without TensorFlow it cannot start at an offset or skip a
    picture, sums every byte in Python, and raises one error for both damage and a half-written end.
    """
    stub = import_extra("tensorboard.compat.tensorflow_stub.pywrap_tensorflow", "tensorboard")
    checksums: dict[int, int] = {}
    with path.open("rb") as file:
        while len(header := file.read(_EVENT_HEADER.size)) == _EVENT_HEADER.size:
            length, checksum = _EVENT_HEADER.unpack(header)
            if length not in checksums:
                checksums[length] = stub.masked_crc32c(header[:8])
            if checksum != checksums[length]:
                raise WorkflowBenchError(f"{path} is damaged, or is no TensorBoard event file")
            if length > _LARGEST_SCALAR_EVENT:
                file.seek(min(length, 2**40) + _EVENT_FOOTER_BYTES, io.SEEK_CUR)
                continue
            payload = file.read(length + _EVENT_FOOTER_BYTES)
            if len(payload) == length + _EVENT_FOOTER_BYTES:
                yield payload[:length]
