"""What `workflowbench execute` does around a run: its options' text, and signals."""

import asyncio
import contextlib
import json
import signal
import sys
from collections.abc import Callable, Coroutine, Iterable, Iterator
from typing import Any, TypeVar

from workflowbench.cli.output.execution import ask
from workflowbench.errors import WorkflowBenchError
from workflowbench.executor.definition.values import is_json
from workflowbench.executor.redacting import redact
from workflowbench.executor.runtime.faults import Faults
from workflowbench.executor.runtime.run import Decision, Proposal

Value = TypeVar("Value")

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def named_values(option: str, pairs: Iterable[str], optional: bool = False) -> dict[str, Any]:
    """NAME=VALUE pairs. A value is JSON if it reads as JSON, and else text."""
    values: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (equals or optional):
            raise WorkflowBenchError(f"{option} takes NAME=VALUE, got {redact(pair)!r}")
        if name in values:
            raise WorkflowBenchError(f"{option} names {name!r} twice")
        values[name] = text if equals else ...
        with contextlib.suppress(ValueError, RecursionError):
            values[name] = parsed if is_json(parsed := json.loads(text)) else text
    return values


def faults_from(options: Iterable[str], seed: int) -> Faults:
    pairs = [pair.strip() for option in options for pair in option.split(",")]
    rates = named_values("--inject", (pair for pair in pairs if pair != "none"))
    for key, rate in rates.items():
        if isinstance(rate, str):  # .3 is a number, though not in JSON
            with contextlib.suppress(ValueError):
                rates[key] = float(rate)
    return Faults(rates, seed)


def run_interruptibly(work: Coroutine[Any, Any, Value]) -> Value:
    """Each Ctrl-C or SIGTERM cancels the work once more; it then ends as `KeyboardInterrupt`."""

    async def main() -> Value:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()

        def cancel() -> None:
            if not task.cancelling():
                print("Stopping once side effects in flight are over.", file=sys.stderr)
            task.cancel()

        with _handling_signals(lambda *_: loop.call_soon_threadsafe(cancel)):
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
def _handling_signals(handler: Callable[..., Any]) -> Iterator[None]:
    before = [signal.signal(number, handler) for number in _SIGNALS]
    try:
        yield
    finally:
        for number, old in zip(_SIGNALS, before, strict=True):
            signal.signal(number, old)
