"""A cap on spending that holds while many calls are in flight."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.failures import SpendingCapReached


class SpendingCap:
    """At most `limit` US dollars, over all the models that share it; `spent` carries a resumed run.

    A call first sets aside the most that it could cost, so the cap is approached from below.
    """

    def __init__(self, limit: float, spent: float = 0.0) -> None:
        if not (math.isfinite(limit) and limit >= 0):
            raise WorkflowBenchError(f"the spending cap must be 0 dollars or more, not {limit}")
        self.limit = limit
        self.spent = spent
        self._set_aside: list[float] = []
        self._released = asyncio.Event()

    @contextlib.asynccontextmanager
    async def setting_aside(self, most: float) -> AsyncIterator[None]:
        """Wait until the calls in flight leave room for one that may cost `most`."""
        while most and self.spent + sum(self._set_aside) + most > self.limit:
            if self.spent + most > self.limit:
                raise SpendingCapReached(
                    f"the spending cap of ${self.limit:g} is reached: ${self.spent:.4f} is spent, "
                    f"and the next call could cost ${most:.4f}"
                )
            self._released.clear()
            await self._released.wait()
        self._set_aside.append(most)
        try:
            yield
        finally:
            self._set_aside.remove(most)
            self._released.set()
