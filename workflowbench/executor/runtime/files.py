"""Digests of the files and folders that a step's arguments name, by which a resume sees changes."""

import hashlib
import itertools
import os
import re
import stat
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.request import url2pathname

from workflowbench.executor.definition.values import leaves

MOST_BYTES = 256 * 2**20
MOST_ENTRIES = 100_000
ABSENT = ""

_LONGEST_PATH = 4096


def paths_in(arguments: Mapping[str, Any]) -> set[str]:
    """Return each text among the arguments, at any depth, that could name a file or a folder."""
    paths = {each for each in arguments.values() if type(each) is str and each == "."}
    texts = {_without_scheme(value) for _, value in leaves(arguments) if isinstance(value, str)}
    return (
        paths
        | path_objects_in(arguments)
        | set(map(os.path.normpath, filter(_could_be_path, texts)))
    )


def path_objects_in(arguments: Mapping[str, Any]) -> set[str]:
    """Return the paths that are not passed as text, and so cannot be read back from a journal."""
    found = (value for _, value in leaves(arguments) if isinstance(value, os.PathLike))
    return {os.path.normpath(os.fsdecode(value)) for value in found}


def _without_scheme(text: str) -> str:
    """The path in a `file:` URL, or in a database's URL with no host, as SQLAlchemy writes it."""
    if found := re.match(r"(?i)(?:[\w+]+:///)?file:(?://(?:localhost)?(?=/))?([^?#]*)", text):
        return url2pathname(found[1])
    return found[1] if (found := re.match(r"[\w+]+:///([^?]*)", text)) else text


def _could_be_path(text: str) -> bool:
    """Within data, dots or slashes alone are likelier a separator or a missing value."""
    return len(text) < _LONGEST_PATH and bool(text.strip("./\\")) and text.isprintable()


def overlapping(paths: Iterable[str], others: Collection[str]) -> set[str]:
    """Return those of `paths` that are one of `others`, lie inside one, or hold one."""
    places = {path: _place(path) for path in paths}
    # Most texts name nothing. Those matter only by their folder, which is resolved once.
    known = {each if _exists(each) else f"{Path(each).parent}/*" for each in others if places}
    theirs = set(map(_place, known))
    above = {parent for place in theirs for parent in place.parents}
    return {
        path
        for path, place in places.items()
        if path in others
        or place in theirs
        or place in above
        or not theirs.isdisjoint(place.parents)
    }


def digests(paths: Iterable[str], run_folder: Path) -> dict[str, str]:
    """Return a digest for each path that exists. The run's own folder is no part of any."""
    return {path: _digest(found) for path in paths if (found := _entries(path, run_folder))}


def modified_since(path: str, time_ns: int, run_folder: Path) -> bool:
    """Return whether the file, or anything in the folder, was modified after that time."""
    return any(status.st_mtime_ns > time_ns for *_, status in _entries(path, run_folder))


def _place(path: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - pathlib's raises


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 - these never raise


def _entries(path: str, run_folder: Path) -> list[tuple[str, Path, os.stat_result]]:
    if not _exists(path):
        return []
    walk = _walk("", _place(path), frozenset([run_folder.resolve()]))
    return list(itertools.islice(walk, MOST_ENTRIES + 1))


def _walk(
    name: str, path: Path, skipped: frozenset[Path]
) -> Iterator[tuple[str, Path, os.stat_result]]:
    """Links are followed, but not in a circle. Pipes and devices are left alone."""
    try:
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            yield name, path, status
        elif stat.S_ISDIR(status.st_mode) and (place := path.resolve()) not in skipped:
            yield name, path, status
            for child in sorted(path.iterdir()):
                yield from _walk(f"{name}/{child.name}", child, skipped | {place})
    except OSError:  # what cannot be reached here, no tool has read
        return


def _digest(entries: list[tuple[str, Path, os.stat_result]]) -> str:
    if len(entries) > MOST_ENTRIES:
        return uuid.uuid4().hex  # too many to compare, so it always counts as changed
    is_small = sum(status.st_size for *_, status in entries) <= MOST_BYTES
    whole = hashlib.sha256()
    for name, path, status in entries:
        content = ""
        if stat.S_ISREG(status.st_mode):
            content = f"{status.st_size} {status.st_mtime_ns}"
            if is_small:
                content = _content(path) if status.st_size else "empty"
        whole.update(ascii((name, content)).encode())
    return whole.hexdigest()[:16]


def _content(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"
