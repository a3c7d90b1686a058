"""What long commands show before they start, while they run, and when they are stopped."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from workflowbench.command_lines import command_line
from workflowbench.errors import WorkflowBenchError

if TYPE_CHECKING:
    from workflowbench.evaluation.run.text.estimate import Estimate

_MANY_EPISODES = 10_000


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total). Nothing is left on the screen by an early refusal."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Preparing (slow the first time)", total=None)
        tenths = -1

        def show(done: int, total: int) -> None:
            nonlocal tenths
            bar.update(task, description=label, completed=done, total=total)
            if bar.disable and 10 * done // total > tenths and done:
                tenths = 10 * done // total
                print(f"{label}: {done:,} of {total:,}", file=sys.stderr)

        yield show


@contextlib.contextmanager
def resume_hint(folder: Path, *flags: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        again = command_line(*flags, folder)
        print(f"Interrupted. To go on, run the same command with {again}", file=sys.stderr)
        raise


def confirm_spending(estimates: Sequence["Estimate"], yes: bool) -> None:
    """Print the estimates, and ask before a paid run. An unknown cost is put only to a person."""
    for estimate in estimates:
        print(estimate, file=sys.stderr)
    paid = [estimate.paid for estimate in estimates]
    if yes or not (True in paid or (None in paid and sys.stdin.isatty())):
        return
    if any(estimate.episodes > _MANY_EPISODES for estimate in estimates):
        print("--suite llm and --suite live-llm are far smaller.", file=sys.stderr)
    print("Start the run? [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty() or not answer:
        print(file=sys.stderr)
    if answer.strip().lower() not in ("y", "yes"):
        raise WorkflowBenchError("the run was not confirmed; answer y, or pass --yes")


@contextlib.contextmanager
def report_if_stopped(out: Path) -> Iterator[None]:
    """A run that meets its cap or an outage still gets a report of what it played."""
    from workflowbench.evaluation.report.files import write_report
    from workflowbench.evaluation.run.episode import EPISODES_FILE
    from workflowbench.evaluation.run.text.runner import RunStopped

    try:
        yield
    except RunStopped:
        if (out / EPISODES_FILE).exists():
            print(f"Report of the part played: {write_report([out], out).page}")
        raise
