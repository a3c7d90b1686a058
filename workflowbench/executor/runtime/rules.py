"""Running a workflow by its own rules: each step as soon as it can, with retries and fallbacks."""

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

from workflowbench.executor.runtime.run import WorkflowRun

Value = TypeVar("Value")


async def follow_rules(run: WorkflowRun) -> None:
    """A step that fails holds back those that need it, and no others."""
    over = {name: asyncio.Event() for name in run.spec.steps}

    async def in_turn(name: str) -> None:
        for need in run.spec.needs[name]:
            await over[need].wait()
        if run.is_ready(name) and run.admit(name):
            await _persist(run, name)
        over[name].set()

    await together(map(in_turn, run.spec.steps))


async def _persist(run: WorkflowRun, name: str) -> None:
    efforts = run.efforts[name]
    while not run.journal[name].settled and (usable := run.usable_tools(name)):
        # In the order written, except that an outage sends a tool behind the others.
        tool = min(usable, key=efforts.outages.__getitem__)
        if tool in efforts.expired:
            await run.renew(name, tool)
        else:
            await run.attempt(name, tool)


async def together(work: Iterable[Coroutine[Any, Any, Value]]) -> list[Value]:
    """As `asyncio.gather`, but an error ends the rest, and none of them outlives this call."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
