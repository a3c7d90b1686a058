"""A file's cells as text, before anything is known about its header or types."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.tables.cells import DecimalMark, cell_text

MAX_CELLS = 5_000_000


@dataclass(frozen=True, slots=True)
class GridRow:
    number: int  # where a person would look for it: the line, or the sheet's row
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@dataclass(frozen=True)
class Grid:
    path: Path
    rows: list[GridRow]
    separator: str | None = None

    def at(self, row: GridRow) -> str:
        return f"{self.path}, {'line' if self.separator else 'row'} {row.number}"


def check_size(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise WorkflowBenchError(f"{path} is over the limit of {MAX_CELLS:,} cells")


def typed_text(value: Any, mark: DecimalMark) -> str:
    """A typed cell as text that reads back as the same value under the decimal mark."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    text = cell_text(value).strip()
    return text.replace(".", mark) if isinstance(value, float) else text
