"""What `workflowbench program run` does around the runner: progress, the file and the summary."""

import contextlib
import dataclasses
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.llm import SpendingCap
from workflowbench.plugins import import_attribute
from workflowbench.printable import one_line
from workflowbench.programs.examples import SOURCES
from workflowbench.programs.problems.problem import Problem
from workflowbench.programs.problems.sampling import sample_problems
from workflowbench.programs.program import Program, example_program, read_program
from workflowbench.programs.results import FORMAT_VERSION, ProgramResult, score
from workflowbench.programs.resuming import storing
from workflowbench.programs.runner import ProgramRunner
from workflowbench.programs.validation.validate import validate_program

_MOST_NOTES = 5


def find_program(name: str) -> Program:
    """A path, or where there is no such path, an example's name."""
    if Path(name).exists() or Path(name).suffix or "/" in name:
        return read_program(name)
    check_choice("file, folder or example", name, SOURCES)
    return example_program(name)


def register_operators(specs: Iterable[str]) -> None:
    for spec in specs:
        register = import_attribute(spec)
        if not callable(register):
            raise WorkflowBenchError(f"{spec} is not a function")
        try:
            register()
        except WorkflowBenchError:
            raise
        except Exception as error:
            raise WorkflowBenchError(
                f"{spec}() failed ({type(error).__name__}: {error}); name a function that takes "
                "no arguments and calls register_operator"
            ) from error


def choose_problems(
    problems: list[Problem], limit: int | None, assignments: Iterable[str], seed: int
) -> list[Problem]:
    """No problem is drawn twice: a repeat would narrow the interval and add nothing."""
    ratios = _parse_ratios(assignments)
    if limit is None:
        if ratios:
            raise WorkflowBenchError("--ratio needs --limit, the number of problems to draw")
        return problems
    drawn = sample_problems(problems, limit if ratios else min(limit, len(problems)), ratios, seed)
    if len(set(map(id, drawn))) < len(drawn):
        raise WorkflowBenchError(f"there are too few problems to draw {limit} at these ratios")
    return drawn


def _parse_ratios(assignments: Iterable[str]) -> dict[str, float] | None:
    """From ``math=2`` and the like."""
    ratios = {}
    for assignment in (part for each in assignments for part in each.split(",")):
        domain, _, weight = assignment.partition("=")
        try:
            ratios[domain.strip()] = float(weight)
        except ValueError:
            raise WorkflowBenchError(f"a ratio is like math=2, not {assignment!r}") from None
    return ratios or None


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
    # A program chooses the words of its errors, and must not steer the terminal with them.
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
