"""The cases of one split, and a cache of every program that has been run on them."""

import functools
import logging
from collections.abc import Sequence
from pathlib import Path

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.sandbox import Limits
from workflowbench.tables.cases import SPLITS, RepairCase
from workflowbench.tables.cases.built_in import SIZES, built_in_case
from workflowbench.tables.cases.files import read_cases
from workflowbench.tables.repair.session import Attempt, RepairSession, diagnose
from workflowbench.tables.running import run_built_in, run_confined

_CACHED_RUNS = 200_000
_log = logging.getLogger(__name__)


class CasePool:
    """The built-in cases of a split, or those of a case file, which also has the split `all`."""

    def __init__(self, split: str = "train", path: str | Path | None = None, seconds: float = 5):
        check_choice("split", split, SPLITS if path is None else (*SPLITS, "all"))
        self._split = split
        self._limits = Limits(seconds=seconds)
        self._from_file: list[RepairCase] | None = None
        if path is not None:
            cases = _read(Path(path).resolve(), _stamp(Path(path)))
            self._from_file = cases if split == "all" else _split_by_table(cases, split)

    def __len__(self) -> int:
        return SIZES[self._split] if self._from_file is None else len(self._from_file)

    def __getitem__(self, number: int) -> RepairCase:
        if not 0 <= number < len(self):
            raise WorkflowBenchError(f"there is no case {number}; this split has {len(self):,}")
        if self._from_file is None:
            return built_in_case(self._split, number)
        return self._from_file[number]

    def start(self, case: RepairCase, *, has_model: bool = False) -> RepairSession:
        first = self.attempt(case, case.code, from_model=False)
        return RepairSession(case.table, case.question, (first,), has_model=has_model)

    def attempt(self, case: RepairCase, code: str, *, from_model: bool) -> Attempt:
        """Only built-in programs and their rewrites run outside the sandbox."""
        ours = self._from_file is None and not from_model
        return _attempt(case, code, None if ours else self._limits)


def _split_by_table(cases: Sequence[RepairCase], split: str) -> list[RepairCase]:
    """The last tenth of the tables is for test, and the tenth before it for validation."""
    tables = list(dict.fromkeys(case.table for case in cases))
    if len(tables) < 3:
        _log.warning("the cases have fewer than three tables, so every split holds them all")
        return list(cases)
    held = max(1, len(tables) // 10)
    parts = {"train": tables[: -2 * held], "validation": tables[-2 * held : -held]}
    chosen = set(parts.get(split, tables[-held:]))
    return [case for case in cases if case.table in chosen]


@functools.lru_cache(maxsize=_CACHED_RUNS)
def _attempt(case: RepairCase, code: str, limits: Limits | None) -> Attempt:
    frame = case.table.frame
    outcome = run_built_in(code, frame) if limits is None else run_confined(code, frame, limits)
    return diagnose(case.table, case.question, code, outcome)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


@functools.lru_cache(maxsize=4)
def _read(path: Path, stamp: object) -> list[RepairCase]:
    """A trainer's many environments share one copy, and so one cache of runs."""
    return read_cases(path)
