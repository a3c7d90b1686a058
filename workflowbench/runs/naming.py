"""Where a run goes when the user names no folder."""

import itertools
import re
from pathlib import Path


def new_folder(name: str) -> Path:
    """results/NAME, or the first of results/NAME-2, results/NAME-3, ... that is not there."""
    stem = re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "run"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for path in (Path("results", name) for name in names) if not path.exists())
