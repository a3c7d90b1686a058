"""The rows of a JSON Lines or JSON file, gzipped or not, each with the line where it starts."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workflowbench.documents import MAX_BYTES, decode_text, parse_json, read_text
from workflowbench.errors import WorkflowBenchError

_SEPARATORS = re.compile(r"[\s,\ufeff]*")


def read_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of the file, after the words that name its place in errors."""
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise WorkflowBenchError(
            f"{path} is a table; save it as JSON Lines, as pandas does with "
            "to_json(PATH, orient='records', lines=True)"
        )
    text = _unzip(path) if path.suffix.lower() == ".gz" else read_text(path)
    start, end = 0, len(text)
    if text.lstrip().startswith("[") and text.rstrip().endswith("]"):
        start, end = text.index("[") + 1, text.rindex("]")
    decoder = json.JSONDecoder()
    line, counted = 1, 0
    while (gap := _SEPARATORS.match(text, start)) and (start := gap.end()) < end:
        line, counted = line + text.count("\n", counted, start), start
        where = f"{path}, line {line}"
        if text[start] == "[":
            raise WorkflowBenchError(f"{where}: a row is a list, or the file's list is not closed")
        try:
            _, stop = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = "nested too deeply" if isinstance(error, RecursionError) else error
            raise WorkflowBenchError(f"{where}: the row is not valid JSON ({cause})") from None
        row = parse_json(text[start:stop], where)
        if not isinstance(row, dict):
            raise WorkflowBenchError(f"{where}: the row is not a JSON object")
        yield where, row
        start = stop


def _unzip(path: Path) -> str:
    try:
        with gzip.open(path) as file:
            raw = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise WorkflowBenchError(f"cannot read {path} as gzip: {error}") from error
    if len(raw) > MAX_BYTES:
        raise WorkflowBenchError(f"{path} unpacks to over the limit of {MAX_BYTES / 2**20:g} MiB")
    return decode_text(raw, str(path))
