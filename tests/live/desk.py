"""A small world in memory, and agents for it."""

import asyncio
import os
import signal

from workflowbench import load_suite
from workflowbench.executor import ToolError
from workflowbench.live import Instance, LiveStep, LiveTask, LiveTool, StateTable, World

SPEC = "tests.live.desk:Desk"
_ONE = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
TOOLS = {
    "show": LiveTool("show", "Shows a ticket.", _ONE, side_effect=False),
    "close": LiveTool("close", "Closes a ticket.", _ONE, idempotent=True, shown_by="show"),
}
EXTRA = LiveTool("next_episode", "Names the next episode of a series.", _ONE, side_effect=False)


class Tickets(Instance):
    def __init__(self):
        self.status = dict.fromkeys(range(1, 4), "open")

    def call(self, name, arguments):
        if (number := arguments.get("id")) not in self.status:
            raise ToolError("bad_arguments", "404 Not Found")
        if name == "close":
            self.status[number] = "closed"
        return {"id": number, "status": self.status[number]}

    def snapshot(self):
        rows = tuple(self.status.items())
        return {"tickets": StateTable(("id", "status"), rows, key=("id",))}


class Desk(World):
    """Tickets 1 and 2 are to be closed, and the state of 3 told. The last task has a tool more."""

    name = "desk"

    def task_count(self, split):
        return 2

    def task_at(self, split, index):
        steps = (
            *(LiveStep("close", f"closed{n}", arguments={"id": n}) for n in (1, 2)),
            LiveStep("show", "third", arguments={"id": 3}),
        )
        request = "Close tickets 1 and 2, and tell the status of 3."
        return LiveTask(f"desk{index}", (request,), steps, answer="third.status")

    def tools(self, task):
        return TOOLS | ({EXTRA.name: EXTRA} if task.id == "desk1" else {})

    def open(self, task):
        return Tickets()


def suite(**changes):
    plain = {"world": SPEC, "conditions": ["clean"], "trials": 1, "fault_rate": 0}
    return load_suite("live", **plain | changes)


async def right(request, tools):
    await asyncio.gather(tools["close"](id=1), tools["close"](id=2))
    return "open"


async def failing(request, tools):
    await tools["finish"](success=False)


async def boasting(request, tools):
    await tools["finish"](success=True)


async def harmful(request, tools):
    await tools["close"](id=3)
    await tools["finish"](success=False)


class Crashing:
    def act(self, observation, mask):
        raise ZeroDivisionError("my own fault")


def die_past(episodes):
    """A `progress` callback that kills its own process."""
    return lambda done, total: done > episodes and os.kill(os.getpid(), signal.SIGKILL)
