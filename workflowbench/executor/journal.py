"""The checkpoint: a line before each call and a line after it, from which a run's state follows."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from workflowbench.documents import validate
from workflowbench.executor.report import Call
from workflowbench.executor.values import is_json
from workflowbench.runs.lines import append_lines, read_lines

JOURNAL_FILE = "journal.jsonl"
INTERRUPTED = "interrupted"


class Entry(BaseModel):
    """`start` and `end` bracket a call. `value` is left out if JSON could not give it back."""

    event: Literal["start", "end", "skip", "assume", "forget"]
    step: str
    tool: str = ""
    signature: str = ""
    side_effect: bool = False
    outcome: str = ""
    message: str = ""
    seconds: float = 0
    may_have_landed: bool = False
    value: Any = None
    has_value: bool = False


@dataclass
class History:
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
    calls: list[Call] = field(default_factory=list)
    _doubt_before: str | None = None

    @property
    def is_irreversible(self) -> bool:
        return self.doubt is not None or (self.settled == "done" and self.side_effect)

    def apply(self, entry: Entry) -> None:
        if entry.event == "start":
            # Written as if the process were about to die; `end` corrects it.
            self.calls.append(Call(entry.tool, INTERRUPTED))
            self.signature, self._doubt_before = entry.signature, self.doubt
            if entry.side_effect:
                self.doubt = entry.tool
        elif entry.event == "end":
            self.calls[-1:] = [Call(entry.tool, entry.outcome, entry.message, entry.seconds)]
            if entry.outcome == "delivered":
                self._settle("done", entry)
            elif not entry.may_have_landed:
                self.doubt = self._doubt_before
        elif entry.event == "forget":
            self.generation += self.settled == "done" and self.side_effect
            self.settled, self.doubt, self.value, self.has_value = None, None, None, False
            self.detail = ""
        else:
            self.signature = entry.signature
            self._settle("skipped" if entry.event == "skip" else "done", entry)

    def _settle(self, how: Literal["done", "skipped"], entry: Entry) -> None:
        self.settled, self.tool, self.detail, self.doubt = how, entry.tool, entry.message, None
        self.value, self.has_value = entry.value, entry.has_value
        self.side_effect = entry.side_effect


class Journal:
    """Without a folder, it is kept in memory only."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / JOURNAL_FILE
        self._is_synced, self._is_listed = True, False
        self.steps: dict[str, History] = {}
        if self._path and self._path.exists():
            for number, row in enumerate(read_lines(self._path), start=1):
                entry = validate(Entry, row, f"{self._path}, entry {number}")
                self[entry.step].apply(entry)

    def __getitem__(self, step: str) -> History:
        return self.steps.setdefault(step, History())

    def write(self, entry: Entry) -> None:
        """A line outlives a kill at once, and a power cut once it is synced."""
        if self._path:
            row = {key: value for key, value in entry if key in entry.model_fields_set}
            if not is_json(entry.value):
                del row["value"], row["has_value"]
            append_lines(self._path, [row])
            self._is_synced = False
        self[entry.step].apply(entry)

    def sync(self) -> None:
        if self._path and not self._is_synced:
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
