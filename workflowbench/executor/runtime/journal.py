"""The checkpoint: a line before each call and a line after it, from which a run's state follows."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from workflowbench.documents import validate
from workflowbench.executor.definition.values import is_json
from workflowbench.executor.redacting import redact_value
from workflowbench.executor.report import CallReport
from workflowbench.executor.runtime.files import ABSENT
from workflowbench.runs.lines import append_lines, read_lines
from workflowbench.storage import naming_errors

JOURNAL_FILE = "journal.jsonl"
INTERRUPTED = "interrupted"


class Entry(BaseModel):
    """`start` and `end` bracket a call. `value` is left out if JSON could not give it back.

    `files` has the digests of what a step was given, and `wrote` of what its call changed. A `seen`
    entry accepts a step's files as they are now.

    In a loop, `part` names the call. A `join` ends the loop, with the items that were `left_out`.
    """

    event: Literal["start", "end", "skip", "assume", "forget", "seen", "join"]
    step: str
    part: str = ""
    left_out: list[int] = []
    tool: str = ""
    signature: str = ""
    side_effect: bool = False
    outcome: str = ""
    message: str = ""
    seconds: float = 0
    may_have_landed: bool = False
    value: Any = None
    has_value: bool = False
    files: dict[str, str] | None = None
    wrote: dict[str, str] = {}


@dataclass
class StepHistory:
    """All that is known of a step. `doubt` names a tool whose side effect may have happened."""

    settled: Literal["done", "skipped"] | None = None
    tool: str = ""
    value: Any = None
    has_value: bool = False
    side_effect: bool = False
    signature: str = ""
    detail: str = ""
    doubt: str | None = None
    generation: int = 0  # how often a side effect was ordered done again, for a new key
    calls: list[CallReport] = field(default_factory=list)
    files: dict[str, str] | None = None  # None in a journal of release 0.1
    files_at: int = 0  # the number of the entry that holds `files`
    created: set[str] = field(default_factory=set)
    parts: dict[str, Entry] = field(default_factory=dict)  # an unfinished loop's finished calls
    last_part: str = ""
    left_out: list[int] = field(default_factory=list)
    _doubt_before: str | None = None

    @property
    def has_partial_effect(self) -> bool:
        """Whether it is an unfinished loop that has made a side effect."""
        return any(part.side_effect for part in self.parts.values())

    @property
    def is_irreversible(self) -> bool:
        is_done = self.settled == "done" and self.side_effect
        return self.doubt is not None or is_done or self.has_partial_effect

    def apply(self, entry: Entry) -> None:
        if entry.event == "start":
            # Written as if the process were about to die; `end` corrects it.
            self.calls.append(CallReport(entry.tool, INTERRUPTED))
            self.signature, self._doubt_before = entry.signature, self.doubt
            self.last_part = entry.part
            if entry.side_effect:
                self.doubt = entry.tool
        elif entry.event == "end":
            self.created.update(path for path in entry.wrote if not (self.files or {}).get(path))
            self.calls[-1:] = [CallReport(entry.tool, entry.outcome, entry.message, entry.seconds)]
            if entry.outcome == "delivered":
                self._settle("done", entry)
            elif not entry.may_have_landed:
                self.doubt = self._doubt_before
        elif entry.event == "forget":
            self.generation += self.settled == "done" and self.side_effect
            self.settled, self.doubt, self.value, self.has_value = None, None, None, False
            self.detail, self.created = "", set()
            self.parts = {name: part for name, part in self.parts.items() if part.side_effect}
        elif entry.event != "seen":
            self.signature = entry.signature
            self._settle("skipped" if entry.event == "skip" else "done", entry)

    def _settle(self, how: Literal["done", "skipped"], entry: Entry) -> None:
        if entry.part:
            self.doubt = None
            if entry.has_value or entry.side_effect:
                self.parts[entry.part] = entry
            return
        self.parts, self.left_out = {}, entry.left_out
        self.settled, self.tool, self.detail, self.doubt = how, entry.tool, entry.message, None
        self.value, self.has_value = entry.value, entry.has_value
        self.side_effect = entry.side_effect


class CallJournal:
    """Without a folder, it is kept in memory only."""

    def __init__(self, folder: Path | None) -> None:
        self.folder, self._path = folder, folder and folder / JOURNAL_FILE
        self._is_synced, self._is_listed = True, False
        self.steps: dict[str, StepHistory] = {}
        self.watched: set[str] = set()  # every file and folder that a step was given
        self.unrecorded: list[Entry] = []  # what could not be written
        self.modified_ns = 0
        self._entries = 0
        self._written: dict[str, tuple[int, str]] = {}
        if self._path and self._path.exists():
            self.modified_ns = self._path.stat().st_mtime_ns
            for number, row in enumerate(read_lines(self._path), start=1):
                self._apply(validate(Entry, row, f"{self._path}, entry {number}"))

    def __getitem__(self, step: str) -> StepHistory:
        return self.steps.setdefault(step, StepHistory())

    def expected_digest(self, step: str, path: str) -> str:
        """Return a path's digest as the step found it, or as the run's own calls left it since."""
        history = self[step]
        at, digest = self._written.get(path, (0, ABSENT))
        return digest if at > history.files_at else (history.files or {}).get(path, ABSENT)

    def write(self, entry: Entry) -> None:
        """A line outlives a kill at once, and a power cut once it is synced."""
        if self._path:
            row = {key: value for key, value in entry if key in entry.model_fields_set}
            if not is_json(entry.value) or redact_value(entry.value) != entry.value:
                del row["value"], row["has_value"]
            try:
                with naming_errors(self._path):
                    append_lines(self._path, [row])
            except OSError:
                self.unrecorded.append(entry)
                raise
            self._is_synced = False
        self._apply(entry)

    def _apply(self, entry: Entry) -> None:
        self._entries += 1
        history = self[entry.step]
        history.apply(entry)
        if entry.files is not None:
            earlier = history.files or () if entry.part and history.parts else ()
            kept = {path: self.expected_digest(entry.step, path) for path in earlier}
            history.files, history.files_at = entry.files | kept, self._entries
        self.watched.update(entry.files or (), entry.wrote)
        self._written |= {path: (self._entries, digest) for path, digest in entry.wrote.items()}

    def sync(self) -> None:
        if self._path and not self._is_synced:
            with naming_errors(self._path):
                _sync(self._path)
                if not self._is_listed:
                    _sync(self._path.parent)
            self._is_synced = self._is_listed = True


def _sync(path: Path) -> None:
    if path.is_dir() and os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
