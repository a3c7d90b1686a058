"""Resuming `program run --out FILE` from FILE.unfinished/, which holds the replies so far."""

import contextlib
import dataclasses
import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import SpendingCap
from workflowbench.llm.ledger import Ledger
from workflowbench.programs.problems.problem import Problem
from workflowbench.programs.program import Program
from workflowbench.programs.results import ProgramResult
from workflowbench.programs.runner import ProgramRunner
from workflowbench.runs.folder import open_run
from workflowbench.runs.lines import append_lines, read_lines
from workflowbench.runs.manifest import Manifest, read_manifest
from workflowbench.storage import json_digest


def unfinished_run(out: Path | None) -> Manifest | None:
    """Return the manifest of the run that began `out`. Any other file there is refused."""
    if out is None or not out.exists():
        return None
    if not _folder_of(out).exists():
        raise WorkflowBenchError(f"{out} exists already; choose another --out")
    return read_manifest(_folder_of(out), "program")


@contextlib.contextmanager
def storing(
    out: Path,
    runner: ProgramRunner,
    program: Program,
    problems: Sequence[Problem],
    cap: SpendingCap | None,
) -> Iterator[Callable[[ProgramResult], None]]:
    """Yield a function that stores a result.

    A resumed run runs every problem again from its cached replies, and then replaces `out`.
    """
    folder, is_resumed = _folder_of(out), out.exists()
    if folder.exists() and not is_resumed:  # its file was deleted, so this is another run
        read_manifest(folder, "program")
        shutil.rmtree(folder)
    target, outcomes = folder / "episodes.jsonl" if is_resumed else out, []
    with open_run(folder, _manifest_for(runner, program, problems), resume=True) as manifest:
        manifest.program_details["max_cost"] = cap.limit if cap and cap.limit < math.inf else None
        target.write_bytes(b"")
        ledger = Ledger(folder, manifest, {str(n): model for n, model in enumerate(runner.models)})

        def store(result: ProgramResult) -> None:
            append_lines(target, [result.to_row()])
            outcomes.append(result.outcome)
            ledger.save()

        try:
            yield store
        finally:
            ledger.save()
            for model in runner.models:
                model.close()
            if is_resumed and len(outcomes) >= sum(1 for _ in read_lines(out)):
                target.replace(out)
    if "provider_error" not in outcomes:
        shutil.rmtree(folder)


def _folder_of(out: Path) -> Path:
    return out.with_name(f"{out.name}.unfinished")


def _manifest_for(runner: ProgramRunner, program: Program, problems: Sequence[Problem]) -> Manifest:
    config = {
        "program": json_digest(vars(program)),
        "problems": json_digest([problem.to_row() for problem in problems]),
        "models": [model.name for model in runner.models],
        "sampling": runner.model.settings.sampling.model_dump(),
        "limits": dataclasses.asdict(runner.grader.execution.limits),
    }
    return Manifest(kind="program", config=config)
