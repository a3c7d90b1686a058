"""One provider with its limits, its price and its recent health."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import AsyncIterator

from workflowbench.llm.messages import Usage
from workflowbench.llm.provider import Provider
from workflowbench.llm.settings import Price

# A failed endpoint is tried last for this long, or every call would wait out its retries first.
REST_SECONDS = 30.0


class ModelEndpoint:
    def __init__(
        self,
        name: str,
        provider: Provider,
        price: Price | None,
        concurrency: int,
        requests_per_minute: float | None = None,
    ) -> None:
        self.name = name
        self.provider = provider
        self.price = price
        self.longest_reply = 0  # in tokens, reasoning included
        # Under a cap, a call with no counts is charged for all its room, so it gets only this much.
        self.unmetered_room: int | None = None
        self._concurrency = concurrency
        self._slots = asyncio.Semaphore(concurrency)
        self._interval = 60 / requests_per_minute if requests_per_minute else 0.0
        self._next_start = 0.0
        self._rests_until = 0.0
        self._in_flight = 0

    @property
    def load(self) -> float:
        return self._in_flight / self._concurrency

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._rests_until

    def note_health(self, answered: bool) -> None:
        self._rests_until = 0.0 if answered else time.monotonic() + REST_SECONDS

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait for a free slot, then for this call's evenly spaced start."""
        self._in_flight += 1
        try:
            async with self._slots:
                now = time.monotonic()
                start = max(now, self._next_start)
                self._next_start = start + self._interval
                if start > now:
                    await asyncio.sleep(start - now)
                yield
        finally:
            self._in_flight -= 1

    def priced(self, usage: Usage) -> Usage:
        if self.price is None or (usage.unmetered_calls and self.price.of(1, 1)):
            return dataclasses.replace(usage, cost=None)
        cost = self.price.of(usage.input_tokens, usage.output_tokens)
        return dataclasses.replace(usage, cost=cost)
