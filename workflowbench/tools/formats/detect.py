"""Parsing a file of tools or tasks, whatever its suffix says, and telling which format it is in."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from workflowbench.documents import json_lines, parse_json, parse_yaml, read_text
from workflowbench.errors import WorkflowBenchError
from workflowbench.tools.formats.declared import (
    Declared,
    SkippedTool,
    Unusable,
    mapping_of,
    text_of,
)
from workflowbench.tools.formats.foreign import (
    MCP_INPUT_KEYS,
    read_function,
    read_nestful_tool,
    read_openapi,
    read_taskbench_tool,
)

NATIVE = "workflowbench"

_READERS: dict[str, Callable[[dict[str, Any]], Declared]] = {
    "mcp": read_function,
    "openai": read_function,
    "nestful": read_nestful_tool,
    "taskbench": read_taskbench_tool,
}
_LIST_KEYS = ("tools", "functions", "nodes")

SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")


def catalog_format(document: Any, source: str) -> str:
    """The name of the document's format. One that is no catalog is refused, saying what it is."""
    top = mapping_of(document)
    if "swagger" in top:
        raise WorkflowBenchError(f"{source} is Swagger 2; convert it to OpenAPI 3")
    if "openapi" in top:
        if not str(top["openapi"]).startswith("3"):
            raise WorkflowBenchError(f"{source} is OpenAPI {top['openapi']!s:.20}, not OpenAPI 3")
        return "openapi"
    if task_format(document):
        raise WorkflowBenchError(f"{source} holds tasks, not tools; give it as --tasks")
    if "overlay" in top:
        raise WorkflowBenchError(f"{source} is an overlay, not a catalog; give it as --overlay")
    keys = {key for entry in tool_entries(document) for key in mapping_of(entry)}
    if keys.intersection(MCP_INPUT_KEYS):
        return "mcp"
    if "format_version" in top or keys & {"gives", "needs", "alternative_to"}:
        return NATIVE
    if keys & {"output_parameters", "query_parameters", "path_parameters"}:
        return "nestful"
    if "id" in keys and keys & {"desc", "input-type"}:
        return "taskbench"
    if keys & {"function", "parameters"} or {"name", "description"} <= keys:
        return "openai"
    if document == [] or any(top.get(key) == [] for key in _LIST_KEYS):
        raise WorkflowBenchError(f"{source} holds no tools")
    raise WorkflowBenchError(
        f"{source} is not a catalog in a known format: WorkflowBench's own, an MCP tools/list "
        "dump, OpenAI functions, OpenAPI 3, TaskBench or NESTFUL"
    )


def task_format(document: Any) -> str | None:
    """The name of the format if the document holds tasks."""
    if "tasks" in mapping_of(document):
        return NATIVE
    for entry in map(mapping_of, document if isinstance(document, list) else [document]):
        if {"input", "output"} <= entry.keys():
            return "nestful"
        if {"query", "solution"} <= entry.keys():
            return "restbench"
        if {"request", "steps"} <= entry.keys():
            return NATIVE
    return None


def tool_entries(document: Any) -> list[Any]:
    """The entries of a list of tools, of a reply that holds one, or of several pages of replies."""
    entries: list[Any] = []
    for page in _pages(document):
        lists = (mapping_of(page).get(key) for key in _LIST_KEYS)
        entries += next((found for found in lists if isinstance(found, list)), [page])
    return entries


def read_declared(document: Any, format_name: str) -> Iterator[Declared | SkippedTool]:
    """Every entry of a catalog in another format than ours, read or skipped."""
    if format_name == "openapi":
        yield from read_openapi(document)
        return
    for number, entry in enumerate(tool_entries(document), 1):
        fields = mapping_of(mapping_of(entry).get("function")) or mapping_of(entry)
        label = text_of(fields, "name", "id") or f"entry {number}"
        try:
            if not isinstance(entry, dict):
                raise Unusable(f"expected keys and values, got {entry!r:.60}")
            declared = _READERS[format_name](entry)
            yield declared if declared.name else SkippedTool(label, "it has no name")
        except Unusable as problem:
            yield SkippedTool(label, str(problem))
    if mapping_of(_pages(document)[-1]).get("nextCursor"):
        yield SkippedTool("later pages", "the dump ends with a nextCursor, so the server has more")


def _pages(document: Any) -> list[Any]:
    pages = document if isinstance(document, list) else [document]
    return [mapping_of(mapping_of(page).get("result")) or page for page in pages]


def files_at(path: Path) -> list[Path]:
    """The file itself, or the data files directly in a folder."""
    if not path.is_dir():
        return [path]
    named = (file for file in path.iterdir() if file.suffix.lower() in SUFFIXES)
    if files := [file for file in named if file.is_file() and not file.name.startswith(".")]:
        return sorted(files, key=lambda file: file.name)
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
