"""A snapshot of databases, files, folders and the results of calls, as tables."""

import contextlib
import csv
import hashlib
import io
import json
import re
import sqlite3
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from workflowbench.live.grading import State, StateTable, json_tables, sqlite_layout, sqlite_table
from workflowbench.live.own.process import with_texts
from workflowbench.live.world import WorldError

FILES = "files"

_SQLITE_HEADER = b"SQLite format 3\0"
_SQLITE_COMPANION = re.compile(r"-(wal|shm|journal)$")
_LONGEST_TEXT = 10_000
_NOT_STATE = (".git", "__pycache__")


class Snapshot:
    """Gathers the parts of a state.

    Args:
        home: The folder that paths start from.
        ignore: The world's `ignore`, which may also name files and folders.
        patterns: What is cut out of every text.
        shown: Takes the copy's own path out of a text.
    """

    def __init__(
        self,
        home: Path,
        ignore: Collection[str],
        patterns: Sequence[str],
        shown: Callable[[str], str],
    ) -> None:
        self._home, self._ignore, self._patterns, self._shown = home, ignore, patterns, shown
        self._tables: dict[str, StateTable] = {}
        self._files: dict[str, str] = {}

    def state(self) -> State:
        """The tables of all that was added."""
        if self._files:
            listing = StateTable(("path", "content"), list(self._files.items()), ("path",))
            return {**self._tables, "(files)" if FILES in self._tables else FILES: listing}
        return self._tables

    def add_value(self, name: str, value: Any) -> None:
        """Add a JSON value."""
        self._tables |= json_tables(name, with_texts(value, self._masked), self._ignore)

    def add_path(self, path: Path) -> None:
        """Add a database, a file, or all that a folder holds. One that is absent adds nothing."""
        name = path.relative_to(self._home).as_posix()
        if name in self._ignore or name in self._files:
            return
        if path.is_dir():
            self._files[name] = "a folder"
            for child in sorted(path.iterdir()):
                owner = child.with_name(_SQLITE_COMPANION.sub("", child.name) or child.name)
                if child.is_symlink():
                    link = child.relative_to(self._home).as_posix()
                    self._files[link] = self._masked(f"a link to {child.readlink()}")
                elif child.name not in _NOT_STATE and (owner == child or not owner.is_file()):
                    self.add_path(child)
        elif path.is_file():
            try:
                self._files[name] = self._content(name, path)
            except (OSError, sqlite3.Error) as error:
                raise WorldError(f"cannot read the state in {name}: {error}") from error

    def _masked(self, text: str) -> str:
        text = self._shown(text)
        for pattern in self._patterns:
            text = re.sub(pattern, "…", text)
        return text

    def _content(self, name: str, path: Path) -> str:
        """A file's text or its hash. One that holds records becomes tables of its own."""
        with path.open("rb") as file:
            if (raw := file.read(len(_SQLITE_HEADER))) == _SQLITE_HEADER:
                self._add_database(name, path)
                return "a database"
            raw += file.read()
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            return f"sha256 {hashlib.sha256(raw).hexdigest()}"
        if read := _READERS.get(path.suffix.lower()):
            with contextlib.suppress(ValueError, RecursionError, csv.Error):
                self.add_value(name, read(text))
                return "records"
        text = self._masked(text)
        if len(text) <= _LONGEST_TEXT:
            return text
        return f"{text[:_LONGEST_TEXT]}… sha256 {hashlib.sha256(text.encode()).hexdigest()}"

    def _add_database(self, name: str, path: Path) -> None:
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda raw: raw.decode(errors="backslashreplace")
            layout = sqlite_layout(database)
            names = {each: f"{name}:{each}" if each in self._tables else each for each in layout}
            for table, empty in layout.items():
                found = sqlite_table(database, table, empty)
                is_id = [c in found.key or c in found.references for c in found.columns]
                rows = [
                    tuple(
                        self._masked(cell) if isinstance(cell, str) and not kept else cell
                        for cell, kept in zip(row, is_id, strict=True)
                    )
                    for row in found.rows
                ]
                links = {c: names.get(other, other) for c, other in found.references.items()}
                self._tables[names[table]] = replace(found, rows=rows, references=links)


def _csv_records(text: str) -> list[dict[str, str]]:
    header, *rows = filter(None, csv.reader(io.StringIO(text)))
    if not rows or len(set(header)) < len(header):
        raise ValueError("it has no header")
    return [dict(zip(header, row, strict=True)) for row in rows]


_READERS: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".jsonl": lambda text: [json.loads(line) for line in text.split("\n") if line.strip()],
    ".csv": _csv_records,
}
