"""What `execute` shows and asks: the live view, the report, --interactive and Ctrl-C."""

import asyncio
import contextlib
import json
import signal
import socket
import sys
from collections.abc import Callable, Coroutine, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from workflowbench.command_lines import command_line
from workflowbench.executor.redacting import redact
from workflowbench.executor.report import REPORT_FILE, ExecutionReport, StepReport
from workflowbench.executor.runtime.run import Decision, Proposal
from workflowbench.printable import one_line

Value = TypeVar("Value")

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_STYLES = {"done": "green", "running": "cyan", "retrying": "yellow", "failed": "red"}
_STYLES |= {"in_doubt": "bold red", "skipped": "dim", "not_run": "dim"}
_LONGEST_VALUE = 300
_ANSWERS: dict[str, Decision] = {
    **dict.fromkeys(("", "r", "run", "y", "yes"), "run"),
    **dict.fromkeys(("s", "skip"), "skip"),
    **dict.fromkeys(("q", "quit"), "stop"),
}


def steps_table(steps: Iterable[StepReport]) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in ("Step", "Tool", "Status", "Calls", "Seconds", "Note"):
        is_number = heading in ("Calls", "Seconds")
        table.add_column(heading, justify="right" if is_number else "left", overflow="fold")
    for step in steps:
        table.add_row(
            Text(one_line(step.name)),
            Text(one_line(step.tool)),
            Text(step.status.replace("_", " "), _STYLES[step.status]),
            str(len(step.calls)),
            f"{sum(call.seconds for call in step.calls):.2f}",
            Text(one_line(_note(step))),
        )
    return table


def _note(step: StepReport) -> str:
    if step.status != "done" or step.detail:
        return step.detail
    if step.resumed:
        return "from the checkpoint"
    setbacks = dict.fromkeys(call.outcome for call in step.calls if call.outcome != "delivered")
    return f"after {', '.join(setbacks)}" if setbacks else ""


@contextlib.contextmanager
def live_view(redraw: bool) -> Iterator[Callable[[StepReport], None]]:
    """On stderr: a table that is redrawn on a terminal, and elsewhere a line for each change."""
    console = Console(stderr=True)
    steps: dict[str, StepReport] = {}

    def log(step: StepReport) -> None:
        if step.status != "not_run":
            line = f"{step.name}: {step.status.replace('_', ' ')} {step.detail or step.tool}"
            print(one_line(line), file=sys.stderr, flush=True)

    def draw() -> Table:
        shown = list(steps.values())
        if len(shown) >= console.height:
            shown.sort(key=lambda step: step.status in ("done", "skipped", "not_run"))
        return steps_table(shown[: console.height])

    if not (redraw and console.is_terminal):
        yield log
        return
    with Live(console=console, get_renderable=draw, transient=True, refresh_per_second=10):
        yield lambda step: steps.update({step.name: step})


def ask(proposal: Proposal) -> Decision:
    """The end of the input stops the run: silence is not consent to a side effect."""
    shown = (redact(f"{name}={value!r:.2000}")[:120] for name, value in proposal.arguments.items())
    arguments = ", ".join(shown)
    effect = "  [side effect]" if proposal.side_effect else ""
    print(
        one_line(f"next: {proposal.step} = {proposal.tool}({arguments}){effect}"), file=sys.stderr
    )
    while True:
        print("[r]un, [s]kip or [q]uit? [r] ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline()
        if not answer:
            return "stop"
        if answer.strip().lower() in _ANSWERS:
            return _ANSWERS[answer.strip().lower()]


def print_report(report: ExecutionReport, folder: Path) -> None:
    Console().print(steps_table(report.steps.values()))
    for name, value in report.to_json()["outputs"].items():
        text = json.dumps(value, ensure_ascii=False)
        print(one_line(f"{name} = {text[:_LONGEST_VALUE]}{'...' * (len(text) > _LONGEST_VALUE)}"))
    for note in report.notes:
        print(one_line(f"note: {note}"))
    status, path = report.status.replace("_", " "), folder / REPORT_FILE
    print(one_line(f"{report.workflow}: {status}, in {report.seconds:.2f} s. Report: {path}"))
    if not report.success:
        print(f"To go on, run the same command with --resume --out {command_line(folder)}")
    for step in report.steps.values():
        if step.status == "in_doubt":
            name = one_line(command_line(step.name))
            print(f"  and --assume-done {name} if that side effect happened, or else --redo {name}")


def run_interruptibly(work: Coroutine[Any, Any, Value]) -> Value:
    """Each Ctrl-C or SIGTERM cancels the work once more; it then ends as `KeyboardInterrupt`."""

    async def main() -> Value:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()

        def cancel() -> None:
            if not task.cancelling():
                print("Stopping once side effects in flight are over.", file=sys.stderr)
            task.cancel()

        with (
            _woken_by_signals(loop),
            _handling_signals(lambda *_: loop.call_soon_threadsafe(cancel)),
        ):
            return await task

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def ask_interruptibly(proposal: Proposal) -> Decision:
    """A question holds up the event loop, so a signal has to break in on it."""
    try:
        with _handling_signals(signal.default_int_handler):
            return ask(proposal)
    except KeyboardInterrupt:
        return "stop"


@contextlib.contextmanager
def _woken_by_signals(loop: asyncio.AbstractEventLoop) -> Iterator[None]:
    """Have a signal end the loop's wait, since a handler runs only once the main thread does.

    One that came just before the wait, or to a tool's thread, would go unheard until a time-out.
    """
    if not isinstance(loop, asyncio.SelectorEventLoop):  # Windows' loop sees to this itself
        yield
        return
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        loop.add_reader(reader, reader.recv, 4096)
        before = signal.set_wakeup_fd(writer.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)
            loop.remove_reader(reader)


@contextlib.contextmanager
def _handling_signals(handler: Callable[..., Any]) -> Iterator[None]:
    before = [signal.signal(number, handler) for number in _SIGNALS]
    try:
        yield
    finally:
        for number, old in zip(_SIGNALS, before, strict=True):
            signal.signal(number, old)
