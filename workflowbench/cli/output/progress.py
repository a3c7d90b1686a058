"""What long commands show while they run, and when they are interrupted."""

import contextlib
import shlex
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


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
        again = shlex.join([*flags, str(folder)])
        print(f"Interrupted. To go on, run the same command with {again}", file=sys.stderr)
        raise
