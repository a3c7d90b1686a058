"""Where caches live, how files are keyed by content, and how one is replaced all at once."""

import contextlib
import functools
import hashlib
import json
import multiprocessing
import os
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_cache_path


def mapped_folder(name: str) -> Path:
    """Where envs, agents or configs lies: in the package or, in a checkout with no links, above."""
    inside = Path(__file__).with_name(name)
    return inside if inside.is_dir() else inside.parents[1] / name


def cache_folder(name: str) -> Path:
    """The folder of one kind of cache, under WORKFLOWBENCH_CACHE or the user's cache folder."""
    root = os.environ.get("WORKFLOWBENCH_CACHE")
    return (Path(root) if root else user_cache_path("workflowbench")) / name


@functools.cache
def announce(work: str) -> None:
    """Say, once and only on a terminal, what slow work is being done because no cache holds it."""
    is_worker = multiprocessing.parent_process() is not None  # each would say the same
    with contextlib.suppress(AttributeError, OSError, ValueError):  # stderr is missing or closed
        if sys.stderr.isatty() and not is_worker:
            print(f"workflowbench: {work}...", file=sys.stderr, flush=True)  # noqa: T201


def json_digest(data: object, *, sort_keys: bool = False) -> str:
    """Return a short hash of the data as JSON, in which any other object counts as its text."""
    text = json.dumps(data, sort_keys=sort_keys, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def folder_digest(folder: Path, pattern: str) -> str:
    """Return a hash of the names and contents of the matching files that are not hidden."""
    digest = hashlib.sha256()
    for path in sorted(folder.glob(pattern)):
        name = path.relative_to(folder)
        if path.is_file() and not any(part.startswith(".") for part in name.parts):
            found = path.stat()
            stamp = (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
            digest.update(os.fsencode(name.as_posix()) + _file_digest(path.resolve(), stamp))
    return digest.hexdigest()


@functools.lru_cache(maxsize=4096)
def _file_digest(path: Path, stamp: tuple[int, ...]) -> bytes:
    """Weights are large, so a file is read again only once its `stamp` has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@contextlib.contextmanager
def naming_errors(path: Path) -> Iterator[None]:
    """Have an `OSError` name `path`. One from a write to a full disk names no file by itself."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path`, making its folder if need be. A kill leaves the old file or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with naming_errors(path):
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@functools.cache
def source_digest(*names: str) -> str:
    """Return a hash of these files and whole folders of the package, as the key of a cache.

    Hidden files, such as those that a file manager or an editor leaves, do not count.
    """
    package, digest = Path(__file__).parent, hashlib.sha256()
    roots = [package / name for name in names]
    for path in sorted(path for root in roots for path in (root, *root.rglob("*"))):
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith("."):
            digest.update(path.relative_to(package).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()
