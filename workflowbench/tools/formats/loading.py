"""From a file, or a folder of files, to a catalog."""

import dataclasses
import functools
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from workflowbench.documents import read_document
from workflowbench.errors import WorkflowBenchError
from workflowbench.tools import BUILTIN_FOLDER
from workflowbench.tools.catalog import Catalog
from workflowbench.tools.formats.declared import Assumption, Declared, LoadedCatalog, SkippedTool
from workflowbench.tools.formats.detect import (
    NATIVE,
    catalog_format,
    files_at,
    read_declared,
    read_records,
    tool_entries,
)
from workflowbench.tools.formats.guesses import guess_tools, signature_of
from workflowbench.tools.formats.native import apply_overlay, defaults_taken, read_native
from workflowbench.tools.tool import Tool, ToolSignature

FilePath = str | os.PathLike[str]


@dataclass
class _Contents:
    """What one file holds: finished tools in our own format, declared ones in any other."""

    path: Path
    format: str
    tools: list[Tool] = field(default_factory=list)
    artifacts: dict[str, str] = field(default_factory=dict)
    declared: dict[str, Declared] = field(default_factory=dict)
    skipped: list[SkippedTool] = field(default_factory=list)
    assumptions: list[Assumption] = field(default_factory=list)


def load_catalog(
    source: FilePath | Catalog | None = None, overlay: FilePath | None = None
) -> LoadedCatalog:
    """Read a catalog of tools.

    The formats are WorkflowBench's own, an MCP `tools/list` dump, OpenAI functions, OpenAPI 3,
    TaskBench and NESTFUL. The format is detected from the content.

    Args:
        source: A file, a folder of files, a `Catalog`, or None for the built-in catalog.
        overlay: A file that corrects or completes the tools, as `workflowbench tools scaffold`
            writes it.

    Returns:
        An object with the `catalog`, the entries that were `skipped`, and the `assumptions` made
        where a file was silent.

    Raises:
        WorkflowBenchError: If the source cannot be read, or holds no usable tool.
    """
    if source is None or isinstance(source, Catalog):
        catalog = builtin_catalog() if source is None else source
        loaded = LoadedCatalog(NATIVE, (), (), catalog, {})
    else:
        loaded = _load(Path(source))
    return loaded if overlay is None else apply_overlay(loaded, Path(overlay))


def _load(path: Path) -> LoadedCatalog:
    files, skipped = [], []
    for file in files_at(path):
        try:
            files.append(_read(file))
        except WorkflowBenchError as error:
            if file == path:
                raise
            skipped.append(SkippedTool(file.name, str(error).replace(str(file), "it")))
    return _assemble(files, skipped, str(path))


def catalog_of(entries: Iterable[Declared | SkippedTool], source: str) -> LoadedCatalog:
    """The catalog of tools that come from no file. `source` names them in an error."""
    contents = _Contents(Path(Tool.domain), "running tools")
    _add(entries, contents)
    return _assemble([contents], [], source)


def _assemble(files: list[_Contents], skipped: list[SkippedTool], source: str) -> LoadedCatalog:
    uses = Counter(name for f in files for name in [*f.declared, *(t.name for t in f.tools)])
    tools, assumptions = [], []
    artifacts: dict[str, str] = {}
    declared: dict[str, Declared] = {}
    signatures: dict[str, ToolSignature] = {}
    for contents in files:
        entries = [_unique(entry, contents.path, uses) for entry in contents.declared.values()]
        guessed, guesses = guess_tools(entries, domain=contents.path.stem)
        tools += contents.tools + guessed
        artifacts |= contents.artifacts
        assumptions += contents.assumptions + guesses
        skipped += contents.skipped
        declared |= {entry.name: entry for entry in entries}
        signatures |= {
            entry.name: signature_of(original)
            for entry, original in zip(entries, contents.declared.values(), strict=True)
            if entry.needs is None  # a file that states needs has no other names for them
        }
    if not tools:
        first = "".join(f"; {entry.name}: {entry.reason}" for entry in skipped[:3])
        raise WorkflowBenchError(f"{source} holds no usable tools{first}")
    try:
        catalog = Catalog(tools, artifacts, signatures)
    except WorkflowBenchError as error:
        raise WorkflowBenchError(f"{source}: {error}") from error
    formats = ", ".join(sorted({contents.format for contents in files}))
    return LoadedCatalog(formats, tuple(skipped), tuple(assumptions), catalog, declared)


def _read(path: Path) -> _Contents:
    document = read_records(path)
    contents = _Contents(path, catalog_format(document, str(path)))
    if contents.format == NATIVE:
        if isinstance(document, list) or "name" in document:
            document = {"tools": tool_entries(document)}
        contents.tools, contents.artifacts = read_native(document, str(path))
        contents.assumptions = defaults_taken(document)
        return contents
    _add(read_declared(document, contents.format), contents)
    return contents


def _add(entries: Iterable[Declared | SkippedTool], contents: _Contents) -> None:
    for entry in entries:
        if isinstance(entry, SkippedTool):
            contents.skipped.append(entry)
        elif entry.name in contents.declared:
            reason = "duplicate name: an earlier tool in the file has it, and was kept"
            contents.skipped.append(SkippedTool(entry.name, reason))
        else:
            contents.declared[entry.name] = entry


def _unique(entry: Declared, path: Path, uses: Counter[str]) -> Declared:
    """Servers are written apart, so several in one folder may each have a `search`."""
    if uses[entry.name] == 1:
        return entry
    note = ("name", "another file has the same name, so its file's name was put in front")
    return dataclasses.replace(entry, name=f"{path.stem}.{entry.name}", notes=(*entry.notes, note))


def builtin_catalog() -> Catalog:
    """Return the tools that come with the package, in a new catalog that the caller may add to."""
    return Catalog(*_builtin_contents())


@functools.cache
def _builtin_contents() -> tuple[list[Tool], dict[str, str]]:
    tools: list[Tool] = []
    artifacts: dict[str, str] = {}
    for path in sorted(BUILTIN_FOLDER.glob("*.yaml")):
        domain_tools, domain_artifacts = read_native(read_document(path), path.name)
        tools += domain_tools
        artifacts |= domain_artifacts
    return tools, artifacts
