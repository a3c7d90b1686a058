"""What `bench` needs for language models and other text agents."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workflowbench.errors import WorkflowBenchError

if TYPE_CHECKING:
    from workflowbench.evaluation.run.text.estimate import Estimate

_MANY_EPISODES = 10_000

Strategy = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAMES", help="For text agents: baseline, optimal (the default) or cot, by commas."
    ),
]
Models = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Names models, with endpoints and prices.")
]
Concurrency = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Text episodes in flight; 32 by default.")
]
MaxTokens = Annotated[
    int | None,
    typer.Option(
        min=1,
        help="A model's longest reply, reasoning included. By default as in --models, or else "
        "32,768 (512 for hf:).",
    ),
]
Temperature = Annotated[
    float | None,
    typer.Option(min=0, help="A model's temperature. By default as in --models, or 0."),
]
ShareReplies = Annotated[
    bool | None,
    typer.Option(
        "--share-replies/--no-share-replies", help="Reuse, and add to, the replies of other runs."
    ),
]
MaxCost = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="Stop before spending more than this.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Start a paid run without asking.")]


def confirm_spending(estimates: Sequence["Estimate"], yes: bool) -> None:
    """An agent with its own loop may be free, so only a person at a terminal is asked."""
    for estimate in estimates:
        print(estimate, file=sys.stderr)
    paid = [estimate.paid for estimate in estimates]
    if yes or not (True in paid or (None in paid and sys.stdin.isatty())):
        return
    if any(estimate.episodes > _MANY_EPISODES for estimate in estimates):
        print("--suite llm is far smaller.", file=sys.stderr)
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
