"""The meter of an agent that calls a model by itself, and reports what it used."""

import asyncio
import contextlib
import dataclasses
import math
import threading
from collections.abc import AsyncIterator, Mapping
from typing import Any, Self

from pydantic import BaseModel, NonNegativeFloat, NonNegativeInt, model_validator

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.loading import price_of
from workflowbench.llm.messages import Usage
from workflowbench.llm.prices import ListPrice, Price, priced
from workflowbench.llm.settings import ModelsFile
from workflowbench.llm.spending import Spending, SpendingCap

# An episode sets aside this many times the cost of the dearest one so far.
_MARGIN = 2
_ANY_MONEY = 1e-9


class _ReportedUsage(BaseModel, allow_inf_nan=False):
    calls: NonNegativeInt
    input_tokens: NonNegativeInt | None
    output_tokens: NonNegativeInt | None
    cached_tokens: NonNegativeInt
    cache_write_tokens: NonNegativeInt
    reasoning_tokens: NonNegativeInt
    cost: NonNegativeFloat | None
    model: str | None

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if (self.input_tokens is None) != (self.output_tokens is None):
            raise ValueError("give both input_tokens and output_tokens, or neither")
        if self.cached_tokens + self.cache_write_tokens > (self.input_tokens or 0):
            raise ValueError("input_tokens must include the cached and the cache-write tokens")
        if self.reasoning_tokens > (self.output_tokens or 0):
            raise ValueError("output_tokens must include the reasoning tokens")
        return self

    def usage(self) -> Usage:
        counts = self.model_dump(exclude={"cost", "model"}, exclude_none=True)
        unmetered = max(self.calls, 1) if self.input_tokens is None else 0
        return Usage(**counts, cost=self.cost, unmetered_calls=unmetered)


class Meter:
    """Prices an agent's usage reports, adds them up and counts them against a spending cap.

    A report comes after the money is spent, so the cap is enforced between episodes. The first runs
    alone, and each later one reserves twice the highest episode cost so far.

    Attributes:
        spending: All that has been reported.
        fault: Why the cap cannot be enforced for this agent, once that is known.
    """

    def __init__(self, models: ModelsFile | None = None, cap: SpendingCap | None = None) -> None:
        self.spending = Spending()
        self.fault: str | None = None
        self._models, self._cap = models or ModelsFile(), cap
        self._prices: dict[str, Price | ListPrice | None] = {}
        self._dearest_episode: float | None = None
        self._alone = asyncio.Lock()
        self._adding = threading.Lock()  # an agent may report from a thread of its own

    def record(self, report: Mapping[str, Any]) -> Usage:
        """Check and charge one report, and return it with its cost, if that can be known."""
        try:
            checked = validate(_ReportedUsage, dict(report), "report_usage")
            usage, model = checked.usage(), checked.model
            if usage.cost is None and model:
                if model not in self._prices:
                    self._prices[model] = price_of(model, self._models)
                usage = dataclasses.replace(usage, cost=priced(usage, self._prices[model]))
        except WorkflowBenchError as error:
            if self._cap:  # the call was paid for, and every later episode would pay as much unseen
                self.fault = f"the spending cap cannot be enforced: {error}"
            raise
        self._charge(usage, usage.cost or 0.0)
        if usage.cost is None and self._cap:
            what = f"the price of {model} is not known" if model else "it reports no cost or model"
            self.fault = f"the spending cap cannot be enforced: {what}"
        return usage

    def check(self, reports: list[Usage]) -> None:
        """Raise SpendingCapReached unless an episode with these reports can afford one more."""
        most = max((each.cost or 0.0 for each in reports), default=0.0)
        if self._cap and (self.fault or (most and self._cap.spent + most > self._cap.limit)):
            raise self._cap.reached(f"the next call could cost ${most:.4f}")

    @contextlib.asynccontextmanager
    async def episode(self) -> AsyncIterator[None]:
        """Wait until the cap has room for an episode, or raise SpendingCapReached."""
        async with contextlib.AsyncExitStack() as stack:
            if self._cap:
                await stack.enter_async_context(self._alone)
                most, least = math.inf, _ANY_MONEY
                if self._dearest_episode is not None:
                    most, least = _MARGIN * self._dearest_episode, self._dearest_episode
                    await stack.aclose()
                await stack.enter_async_context(self._cap.setting_aside(most, least))
            yield

    def end_episode(self, reports: list[Usage]) -> None:
        """Learn from an episode that was played. One with no report is charged as the dearest."""
        if reports:
            cost = sum(each.cost or 0.0 for each in reports)
            self._dearest_episode = max(self._dearest_episode or 0.0, cost)
        elif self._cap and self._dearest_episode is not None:
            self._charge(Usage(), self._dearest_episode)
        elif self._cap:
            self.fault = "the spending cap cannot be enforced: it never called tools.report_usage"

    def _charge(self, usage: Usage, dollars: float) -> None:
        with self._adding:
            self.spending += Spending(paid=usage, spent=dollars)
            if self._cap:
                self._cap.spent += dollars
