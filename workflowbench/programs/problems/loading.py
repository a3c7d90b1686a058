"""Reading problem sets."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.programs.problems.native import own_rows
from workflowbench.programs.problems.problem import Problem
from workflowbench.programs.problems.public_tests import with_public_tests
from workflowbench.programs.problems.rows import read_rows

ProblemSource = Path | str | Iterable[Path | str | Problem | Mapping[str, Any]] | None

_log = logging.getLogger(__name__)

_BUILT_IN = Path(__file__).with_name("built_in.jsonl")


def load_problems(
    source: ProblemSource = None, *, public_tests: Path | str | None = None
) -> list[Problem]:
    """Read problems in our own format, or that of GSM8K, MATH, HumanEval, MBPP, HotpotQA or DROP.

    Args:
        source: A file, a folder of .json files (as MATH comes), or a list of these, of rows or of
            problems. By default, the built-in set.
        public_tests: A file of AFlow's that replaces the tests that `Test` runs.

    Returns:
        The problems, in the order read.
    """
    source = _BUILT_IN if source is None else source
    problems: list[Problem] = []
    parts = [source] if isinstance(source, str | os.PathLike) else source
    for index, part in enumerate(parts):
        if isinstance(part, Mapping):
            found = _problems_in(dict(part), f"problems[{index}]")
        else:
            found = [part] if isinstance(part, Problem) else list(_read(Path(part)))
        if not found:
            raise WorkflowBenchError(f"{part} holds no problems")
        problems += found
    if not problems:
        raise WorkflowBenchError("the list of problems is empty")
    if repeats := len(problems) - len({(problem.text, problem.test) for problem in problems}):
        _log.warning("%d of the problems repeat an earlier one, and each will count again", repeats)
    return with_public_tests(problems, Path(public_tests)) if public_tests else problems


def _read(path: Path) -> Iterator[Problem]:
    files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
    if not files:
        raise WorkflowBenchError(f"{path} is a folder without .json files; name a problem file")
    for file in files:
        for where, row in read_rows(file):
            yield from _problems_in(row, where)


def _problems_in(row: dict[str, Any], where: str) -> list[Problem]:
    try:
        return [Problem.from_row(each) for each in own_rows(row)]
    except WorkflowBenchError as error:
        raise WorkflowBenchError(f"{where}: {error}") from error
