"""Rebuild the shipped tasks: ``python -m workflowbench.simulator.tasks.rebuild``."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from workflowbench.simulator.tasks import shipped
from workflowbench.simulator.tasks.cache import as_columns, generate
from workflowbench.storage import write_atomically
from workflowbench.workflows.source import TaskSource


def main() -> None:
    # The old stamp must not vouch for new files if this is interrupted.
    shipped.STAMP.unlink(missing_ok=True)
    stamp = shipped.current_stamp()
    for split in shipped.SPLITS:
        path, columns = shipped.path_of(split), as_columns(generate(TaskSource(split)))
        # Another zlib would give other bytes for the same arrays.
        is_current = _holds(path, columns)
        if not is_current:
            _write(path, columns)
        print(f"{path}: {'unchanged' if is_current else 'rewritten'}")  # noqa: T201
    write_atomically(shipped.STAMP, json.dumps(stamp) + "\n")


def _holds(path: Path, columns: Mapping[str, Any]) -> bool:
    if not path.exists():
        return False
    with np.load(path) as stored:
        return stored.keys() == columns.keys() and all(
            np.array_equal(stored[name], column) for name, column in columns.items()
        )


def _write(path: Path, columns: Mapping[str, Any]) -> None:
    content = io.BytesIO()
    np.savez_compressed(content, **columns)
    write_atomically(path, content.getvalue())


if __name__ == "__main__":
    main()
