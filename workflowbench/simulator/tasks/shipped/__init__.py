"""The default splits, packed in advance so that a first step need not wait for their generation.

They are used only while the source that made them is unchanged, so an edit to the catalog, the
generator or a flaw always takes effect. ``python -m workflowbench.simulator.tasks.rebuild`` brings
them up to date.
"""

import contextlib
import json
from pathlib import Path

from workflowbench.storage import source_digest
from workflowbench.workflows.source import TaskSource

FOLDER = Path(__file__).parent
SPLITS = ("train", "validation", "test")
# Apart from the arrays, so that an edit that changes no task changes one line of text.
STAMP = FOLDER / "made_from.json"

_SOURCES = (
    *("tools", "workflows", "simulator/tasks/cache.py", "simulator/tasks/packed_tasks.py"),
    *("simulator/kernel/codes.py", "simulator/kernel/draws.py", "simulator/kernel/layout.py"),
)


def current_stamp() -> dict[str, str]:
    """Return what `STAMP` holds when the files are up to date."""
    return {"source_digest": source_digest(*_SOURCES)}


def path_of(split: str) -> Path:
    return FOLDER / f"{split}.npz"


def file_for(source: TaskSource) -> Path | None:
    """Return the file that holds exactly these built-in tasks, or None if none is up to date."""
    default = TaskSource(source.split)
    is_whole = source.sizes() == default.sizes() and source.toolbox_size == default.toolbox_size
    with contextlib.suppress(OSError, ValueError):
        if (
            is_whole
            and source.split in SPLITS
            and json.loads(STAMP.read_bytes()) == current_stamp()
        ):
            return path_of(source.split)
    return None
