"""Where caches live, and how a file is replaced without ever being seen half-written."""

import os
import uuid
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    """The folder of one kind of cache, under WORKFLOWBENCH_CACHE or the user's cache folder."""
    root = os.environ.get("WORKFLOWBENCH_CACHE")
    return (Path(root) if root else user_cache_path("workflowbench")) / name


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path`, making its folder if need be. A kill leaves the old file or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
