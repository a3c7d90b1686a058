"""A file's cells as text, before anything is known about its header or types."""

from dataclasses import dataclass
from pathlib import Path

from workflowbench.errors import WorkflowBenchError

MAX_CELLS = 5_000_000


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # where a person would look for it: the line, or the sheet's row
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@dataclass(frozen=True)
class Grid:
    path: Path
    rows: list[Row]
    separator: str | None = None

    def at(self, row: Row) -> str:
        return f"{self.path}, {'line' if self.separator else 'row'} {row.number}"


def check_size(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise WorkflowBenchError(f"{path} is over the limit of {MAX_CELLS:,} cells")
