"""What the `tools` commands print. A file's text is shown as text, never as terminal codes."""

import dataclasses
import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len, set_cell_size

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.printable import one_line
from workflowbench.storage import write_atomically
from workflowbench.tools.formats import LoadedCatalog, scaffold
from workflowbench.tools.formats.declared import Accounted, account
from workflowbench.tools.retrieval.index import Match, OperationMatch


def print_tools(loaded: LoadedCatalog, domain: str | None, as_json: bool) -> None:
    if domain is not None:
        check_choice("domain", domain, loaded.catalog.domains)
    tools = [tool for tool in loaded.catalog if domain in (None, tool.domain)]
    if as_json:
        _print_json([dataclasses.asdict(tool) for tool in tools])
    else:
        tools.sort(key=lambda tool: tool.domain)
        rows = [(t.domain, t.name, f"{', '.join(t.needs)} -> {t.gives}".strip()) for t in tools]
        _print_table([("domain", "tool", "needs -> gives"), *rows])
    _mention_account(loaded)


def print_matches(loaded: LoadedCatalog, matches: Sequence[Match], as_json: bool) -> None:
    if as_json:
        _print_json([{"score": m.score, **dataclasses.asdict(m.tool)} for m in matches])
    else:
        rows = [(str(m.score), m.tool.name, m.tool.description) for m in matches]
        _print_table([("score", "tool", "description"), *rows])
    _mention_account(loaded)


def print_operations(matches: Sequence[OperationMatch], as_json: bool) -> None:
    found = [(m.score, m.operation, [tool.name for tool in m.tools]) for m in matches]
    heading = ("score", "operation", "tools")
    if as_json:
        _print_json([dict(zip(heading, row, strict=True)) for row in found])
    else:
        _print_table([heading, *((str(s), name, ", ".join(tools)) for s, name, tools in found)])


def print_check(read: Mapping[str, tuple[int, Accounted]], as_json: bool) -> None:
    """`read` has the count and the account of "tool", and perhaps of "task"."""
    document: dict[str, Any] = {}
    for noun, (count, found) in read.items():
        prefix = "" if noun == "tool" else f"{noun}_"
        document |= {
            f"{noun}s": count,
            f"{prefix}format": found.format,
            f"{prefix}skipped": [dataclasses.asdict(entry) for entry in found.skipped],
            f"{prefix}assumptions": [dataclasses.asdict(entry) for entry in found.assumptions],
        }
        if not as_json:
            print(*account(noun, count, found), sep="\n")
    if as_json:
        _print_json(document)


def write_scaffold(loaded: LoadedCatalog, out: Path | None) -> None:
    if out is None:
        print(scaffold(loaded), end="")
    elif out.exists():
        raise WorkflowBenchError(
            f"{out} exists and may hold your corrections; choose another --out"
        )
    else:
        write_atomically(out, scaffold(loaded))
        print(f"wrote {out}: correct its guesses, then pass it as --overlay")
    for skipped in loaded.skipped:
        print(one_line(f"skipped {skipped.name}: {skipped.reason}"), file=sys.stderr)


def _mention_account(loaded: LoadedCatalog) -> None:
    if loaded.skipped or loaded.assumptions:
        print(
            f"note: {len(loaded.skipped)} skipped, {len(loaded.assumptions)} values inferred or "
            "defaulted; `workflowbench tools check` lists them",
            file=sys.stderr,
        )


def _print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    """Aligned columns. On a terminal, a line that is too long is cut; in a pipe it is whole."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    limit = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for row in cells:
        line = "  ".join([*map(set_cell_size, row[:-1], widths), row[-1]])
        print(line if cell_len(line) <= limit else set_cell_size(line, limit - 3) + "...")
