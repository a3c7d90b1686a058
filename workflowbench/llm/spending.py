"""What models have spent, and a cap on it that holds while many calls are in flight."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator

from pydantic import BaseModel

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.failures import SpendingCapReached
from workflowbench.llm.messages import Usage


class Spending(BaseModel, frozen=True):
    """What was `paid`, the dollars `spent` against a cap, and the replies taken from other runs."""

    paid: Usage = Usage()
    spent: float = 0.0
    shared_replies: int = 0

    def __add__(self, other: "Spending") -> "Spending":
        return Spending(**{name: value + getattr(other, name) for name, value in self})

    def __sub__(self, other: "Spending") -> "Spending":
        return Spending(**{name: value - getattr(other, name) for name, value in self})


class SpendingCap:
    """A limit on the spending of all the models that share it.

    Each call first reserves its highest possible cost, so concurrent calls stay under the limit.

    Args:
        limit: The most to spend, in US dollars.
        spent: The dollars spent so far. A resumed run starts with its earlier spending.
    """

    def __init__(self, limit: float, spent: float = 0.0) -> None:
        if math.isnan(limit) or limit < 0:
            raise WorkflowBenchError(f"the spending cap must be 0 dollars or more, not {limit}")
        self.limit = limit
        self.spent = spent
        self._set_aside: list[float] = []
        self._released = asyncio.Event()

    @contextlib.asynccontextmanager
    async def setting_aside(self, most: float, least: float) -> AsyncIterator[float]:
        """Reserve `most` dollars, or else all that is left, and yield the amount.

        It waits for the calls in flight to leave room. With less than `least` left, it raises
        SpendingCapReached, but only once they have ended, so that none is abandoned uncounted.
        """
        while True:
            left = max(self.limit - self.spent, 0.0)
            if least > left and not self._set_aside:
                raise self.reached(f"the next call could cost ${least:.4f}")
            granted = min(most, left)
            if least <= left and sum(self._set_aside) + granted <= left:
                break
            await self._released.wait()
        self._set_aside.append(granted)
        try:
            yield granted
        finally:
            self._set_aside.remove(granted)
            self._released.set()
            self._released = asyncio.Event()  # an event belongs to the first loop that waits on it

    def reached(self, why: str) -> SpendingCapReached:
        """Return the error that says that the cap is reached, and `why`."""
        return SpendingCapReached(
            f"the spending cap of ${self.limit:g} is reached: ${self.spent:.4f} is spent, and {why}"
        )
