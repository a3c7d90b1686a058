"""What `program run` shows: its progress and its summary."""

import contextlib
import dataclasses
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from workflowbench.llm import SpendingCap
from workflowbench.printable import one_line
from workflowbench.programs.problems.problem import Problem
from workflowbench.programs.program import Program
from workflowbench.programs.results import FORMAT_VERSION, ProgramResult, score
from workflowbench.programs.resuming import storing
from workflowbench.programs.runner import ProgramRunner
from workflowbench.programs.validation.validate import validate_program

_MOST_NOTES = 5


def run_and_store(
    runner: ProgramRunner,
    program: Program,
    problems: Sequence[Problem],
    concurrency: int,
    out: Path | None,
    cap: SpendingCap | None,
) -> list[ProgramResult]:
    """Probe the models, then run. Each result is appended to `out` as it ends."""
    if any(validate_program(program, domain).ok for domain in {each.domain for each in problems}):
        for model in runner.models:
            model.probe()
    console = Console(stderr=True)
    with (
        storing(out, runner, program, problems, cap) if out else contextlib.nullcontext() as store,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        task = progress.add_task("Running", total=len(problems))

        def record(result: ProgramResult) -> None:
            progress.advance(task)
            if store:
                store(result)

        return runner.run_all(program, problems, concurrency=concurrency, on_result=record)


def summary_as_json(results: Sequence[ProgramResult], shared_replies: int) -> str:
    summary: dict[str, Any] = {"format_version": FORMAT_VERSION}
    summary |= dataclasses.asdict(score(results))
    summary["domains"] = {
        domain: dataclasses.asdict(score(found)) for domain, found in _by_domain(results).items()
    }
    summary |= {"shared_replies": shared_replies, "notes": dict(_notes(results))}
    return json.dumps(summary, indent=2)


def summary_as_text(results: Sequence[ProgramResult], shared_replies: int) -> str:
    scores, domains = score(results), _by_domain(results)
    lines = [str(scores)]
    if len(domains) > 1:
        lines += [f"  {domain}: {score(found)}" for domain, found in domains.items()]
    lines.append(f"the program's usage: {scores.usage}")
    if shared_replies:
        lines.append(f"{shared_replies:,} replies came from other runs")
    lines += [f"{count:,} × {note}" for note, count in _notes(results)]
    # A program chooses the words of its errors, so control characters are removed.
    return "\n".join(map(one_line, lines))


def _by_domain(results: Sequence[ProgramResult]) -> dict[str, list[ProgramResult]]:
    domains = sorted({result.domain for result in results})
    return {domain: [each for each in results if each.domain == domain] for domain in domains}


def _notes(results: Sequence[ProgramResult]) -> list[tuple[str, int]]:
    """The commonest errors and repairs, and the replies that were cut off."""
    errors = Counter(
        f"{result.outcome}: {line}" for result in results for line in result.error.splitlines()
    )
    repairs = Counter(f"repaired: {repair}" for result in results for repair in result.repairs)
    notes = errors.most_common(_MOST_NOTES) + repairs.most_common(_MOST_NOTES)
    if cut_off := sum(result.cut_off for result in results):
        notes.append(("a reply was cut off at the model's limit; raise --max-tokens", cut_off))
    return notes
