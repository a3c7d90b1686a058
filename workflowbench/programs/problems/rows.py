"""The rows of a JSON Lines or JSON file, gzipped or not, each with the line where it starts."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workflowbench.documents import MAX_BYTES, decode_text, json_objects, read_text
from workflowbench.errors import WorkflowBenchError


def read_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of the file, after the words that name its place in errors."""
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise WorkflowBenchError(
            f"{path} is a table; save it as JSON Lines, as pandas does with "
            "to_json(PATH, orient='records', lines=True)"
        )
    text = _unzip(path) if path.suffix.lower() == ".gz" else read_text(path)
    return json_objects(text, path)


def _unzip(path: Path) -> str:
    try:
        with gzip.open(path) as file:
            raw = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise WorkflowBenchError(f"cannot read {path} as gzip: {error}") from error
    if len(raw) > MAX_BYTES:
        raise WorkflowBenchError(f"{path} unpacks to over the limit of {MAX_BYTES / 2**20:g} MiB")
    return decode_text(raw, str(path))
