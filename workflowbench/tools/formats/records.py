"""Catalog and task files as they are found: JSON, YAML or JSON Lines, whatever the suffix says."""

import json
from pathlib import Path
from typing import Any

from workflowbench.documents import json_lines, parse_json, parse_yaml, read_text
from workflowbench.errors import WorkflowBenchError

SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")


def files_at(path: Path) -> list[Path]:
    """The file itself, or the data files directly in a folder."""
    if not path.is_dir():
        return [path]
    files = sorted(
        (file for file in path.iterdir() if file.suffix.lower() in SUFFIXES),
        key=lambda file: file.name,
    )
    if files := [file for file in files if file.is_file() and not file.name.startswith(".")]:
        return files
    raise WorkflowBenchError(f"{path} holds no {', '.join(SUFFIXES)} file")


def read_records(path: Path) -> Any:
    """Parse a file. JSON Lines give the list of their values."""
    text, source = read_text(path), str(path)
    if not text.strip():
        raise WorkflowBenchError(f"{path} is empty")
    if _is_json_lines(text):
        return [value for _, value in json_lines(text, path)]
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl") or (suffix not in SUFFIXES and text.lstrip()[0] in "[{"):
        return parse_json(text, source)
    return parse_yaml(text, source)


def _is_json_lines(text: str) -> bool:
    first, _, rest = text.strip().partition("\n")
    if not rest or not first.startswith("{"):
        return False
    try:
        json.loads(first)
    except (ValueError, RecursionError):
        return False
    return True
