"""A language model: endpoints behind one call, with a cache, a meter and an audit log."""

import asyncio
import contextlib
import dataclasses
import hashlib
import json
import logging
import math
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.cache import ReplyStore
from workflowbench.llm.failures import PromptTooLong, ProviderError, UnusableReply
from workflowbench.llm.loop import on_shared_loop, run_sync
from workflowbench.llm.messages import ORIGINAL, Message, Reply, Request, Usage, well_formed
from workflowbench.llm.prices import ListPrice, Price, priced
from workflowbench.llm.privacy import AuditLog, Masker
from workflowbench.llm.provider import Provider
from workflowbench.llm.settings import ModelSettings, Sampling
from workflowbench.llm.spending import Spending, SpendingCap

# A failed endpoint is tried last for this long, or every call would wait out its retries first.
REST_SECONDS = 30.0
_LOCAL_PROBE_TOKENS = 16
# Near a spending cap, a call that could afford no more than this is not worth making.
_LEAST_ROOM = 512
# Until a server has shown that it counts tokens, all of a call's room may be charged to the cap.
_CAPPED_PROBE_TOKENS = 1024
_log = logging.getLogger(__name__)


class ModelEndpoint:
    """One provider with its limits, its price and its recent health."""

    def __init__(
        self,
        name: str,
        provider: Provider,
        price: Price | ListPrice | None,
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
    def least_room(self) -> int:
        return max(_LEAST_ROOM, self.provider.least_tokens)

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
        return dataclasses.replace(usage, cost=priced(usage, self.price))


class Model:
    """A language model client. Make one with `load_model` or `scripted_model`.

    It can be shared between threads and event loops.

    Attributes:
        name: The spec or name that it was loaded by.
        settings: Its endpoints, routing and sampling.
        providers: The provider of each endpoint.
        usage: The calls, tokens and cost so far, excluding cache hits.
        spent: The dollars that count against a cap. A call without token counts is charged
            at its token limit.
        cache_hits: The number of replies that came from the cache.
        shared_hits: How many cache hits came from other runs.
        mask: A function that masks API keys, and the models file's patterns, in a text.
    """

    def __init__(
        self,
        name: str,
        settings: ModelSettings,
        endpoints: Sequence[ModelEndpoint],
        *,
        mask: Masker,
        cap: SpendingCap | None = None,
        cache: ReplyStore | None = None,
        audit_log: AuditLog | None = None,
    ) -> None:
        self.name = name
        self.settings = settings
        self.mask = mask
        self.usage = Usage()
        self.spent = 0.0
        self.cache_hits = 0
        self.shared_hits = 0
        self._endpoints = list(endpoints)
        self.providers: list[Provider] = [endpoint.provider for endpoint in endpoints]
        self.set_cap(cap)
        self._cache = cache
        self._audit_log = audit_log
        self._asking: dict[str, asyncio.Event] = {}
        self._routed = 0

    @property
    def spending(self) -> Spending:
        """The model's `usage`, `spent` and `shared_hits` as they stand now."""
        return Spending(paid=self.usage, spent=self.spent, shared_replies=self.shared_hits)

    async def complete(
        self,
        messages: str | Sequence[Message],
        *,
        temperature: float | None = None,
        top_p: float | None = None,
        max_tokens: int | None = None,
        stop: str | Sequence[str] = (),
        tools: Sequence[Mapping[str, Any]] = (),
        sample: int = 0,
    ) -> Reply:
        """Request one reply. Omitted sampling arguments default to the model's settings.

        Args:
            messages: A prompt, or a conversation in the form of OpenAI's chat API.
            temperature: The sampling temperature.
            top_p: The probability mass to sample from.
            max_tokens: The token limit for the reply, including reasoning.
            stop: Stop sequences, which are not included in the reply.
            tools: The functions that the model may call, in OpenAI's form.
            sample: An index for each independent sample. A repeated one comes from the cache.

        Returns:
            The reply.

        Raises:
            ProviderError: No endpoint gave a usable reply.
            SpendingCapReached: The call could exceed the spending cap.
        """
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        if not messages:
            raise WorkflowBenchError("a call to a model needs at least one message")
        if prompt := self.settings.system_prompt:
            messages = _with_system_prompt(prompt, messages)
        given = {"temperature": temperature, "top_p": top_p, "max_tokens": max_tokens}
        request = Request(
            messages=tuple(well_formed(list(messages))),
            stop=tuple(filter(None, [stop] if isinstance(stop, str) else stop)),
            tools=tuple(well_formed(list(tools))),
            sample=int(sample),
            **dict(self.settings.sampling.with_choices(given)),
        )
        return await on_shared_loop(self._complete(request))

    def set_cap(self, cap: SpendingCap | None) -> None:
        """Apply the spending cap `cap` to later calls. None or an infinite cap removes it."""
        cap = None if cap is None or cap.limit == math.inf else cap
        unpriced = [endpoint.name for endpoint in self._endpoints if endpoint.price is None]
        if cap is not None and unpriced:
            raise WorkflowBenchError(
                f"a spending cap needs the price of {unpriced[0]}; give it in a models file"
            )
        self._cap = cap

    def set_sampling(self, choices: Mapping[str, Any]) -> None:
        """Set the `temperature`, `top_p` or `max_tokens` in `choices`. None values are ignored."""
        self._use(self.settings.sampling.with_choices(choices))

    def set_system_prompt(self, text: str) -> None:
        """Use `text` as the system prompt of every conversation, instead of the models file's."""
        self.settings = self.settings.model_copy(update={"system_prompt": text})

    def resume_sampling(self, stored: Mapping[str, Any]) -> None:
        """Restore a run's `stored` sampling settings, except those that the user has set."""
        self._use(self.settings.sampling.with_defaults(stored))

    def _use(self, sampling: Sampling) -> None:
        self.settings = self.settings.model_copy(update={"sampling": sampling})

    def keep_replies_in(self, folder: Path) -> None:
        """Cache replies in `folder` until `close`, so that a resumed run does not pay twice."""
        if self._cache is not None:
            self._cache.start_run(folder)

    def probe(self) -> list[str]:
        """Check key, endpoint and model with one short, uncached call to each endpoint.

        Returns:
            An error message for each endpoint that failed.

        Raises:
            ProviderError: Every endpoint failed.
        """
        return run_sync(self._probe())

    def describe(self) -> dict[str, Any]:
        """Return the settings, for a manifest. They never include an API key."""
        described: dict[str, Any] = {"name": self.name, **self.settings.model_dump(mode="json")}
        for entry, endpoint in zip(described["endpoints"], self._endpoints, strict=True):
            entry["price"] = endpoint.price and endpoint.price.describe()
            entry["api"] = endpoint.provider.switched_api or entry["api"]
        left_out = {name for provider in self.providers for name in provider.left_out}
        return described | ({"left_out": sorted(left_out)} if left_out else {})

    def estimate_cost(self, input_tokens: float, output_tokens: float) -> float | None:
        """Return these tokens' cost at the most expensive endpoint, or None if it is unknown."""
        prices = [endpoint.price for endpoint in self._endpoints if endpoint.price is not None]
        if len(prices) < len(self._endpoints):
            return None
        return max(price.at(0).of(input_tokens, output_tokens) for price in prices)

    def close(self) -> None:
        """Release connections, weights and the cache. A later call opens them again."""
        run_sync(self._close())

    async def _close(self) -> None:
        for provider in self.providers:
            await provider.close()
        if self._cache is not None:
            self._cache.close()

    async def _probe(self) -> list[str]:
        # A server is asked as the run will ask it, so that it shows now what it refuses.
        sampling, greeting = self.settings.sampling, {"role": "user", "content": "Say OK."}
        tokens = _LOCAL_PROBE_TOKENS if self._is_local() else sampling.max_tokens
        if self._cap is not None:
            least = max(provider.least_tokens for provider in self.providers)
            tokens = min(tokens, max(_CAPPED_PROBE_TOKENS, least))
        request = Request((greeting,), sampling.temperature, sampling.top_p, tokens)
        faults = []
        for endpoint in self._endpoints:
            try:
                await self._ask(endpoint, request)
            except ProviderError as error:
                faults.append(str(error))
        if len(faults) == len(self._endpoints):
            raise ProviderError("; ".join(faults))
        return faults

    async def _complete(self, request: Request) -> Reply:
        if self._cache is None:
            return await self._route(request)
        key = self._key(request)
        while key in self._asking:  # the same draw is on its way; pay for it once
            await self._asking[key].wait()
        reply = self._cache.get(key)
        if reply is not None:
            self.cache_hits += 1
            self.shared_hits += reply.shared
            if reply.shared and self.shared_hits == 1:
                _log.warning(
                    "%s is reusing replies from other runs, as asked. If the model behind that "
                    "name has changed, they are the old model's.",
                    self.name,
                )
            self._audit(request, reply.endpoint, 0.0, reply=dataclasses.asdict(reply))
            return reply
        self._asking[key] = asyncio.Event()
        try:
            reply = await self._route(request)
            self._cache.put(key, reply)
            return reply
        finally:
            self._asking.pop(key).set()

    def _is_local(self) -> bool:
        return all(provider.in_process for provider in self.providers)

    def _key(self, request: Request) -> str:
        if self._is_local() and request.temperature == 0:  # greedy decoding has only one sample
            request = dataclasses.replace(request, sample=0)
        identities = [provider.identity() for provider in self.providers]
        text = json.dumps([identities, vars(request)], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    async def _route(self, request: Request) -> Reply:
        order = list(self._endpoints)
        if self.settings.routing == "balance":
            first = self._routed % len(order)
            self._routed += 1
            order = sorted(order[first:] + order[:first], key=lambda endpoint: endpoint.load)
        failures: list[ProviderError] = []
        for endpoint in sorted(order, key=lambda endpoint: endpoint.resting):
            try:
                return await self._ask(endpoint, request)
            except ProviderError as error:
                failures.append(error)
        too_long = all(isinstance(failure, PromptTooLong) for failure in failures)
        raise (PromptTooLong if too_long else ProviderError)("; ".join(map(str, failures)))

    async def _ask(self, endpoint: ModelEndpoint, request: Request) -> Reply:
        async with endpoint.turn(), self._affordable(endpoint, request) as (sent, most):
            started = time.monotonic()
            try:
                reply = await endpoint.provider.answer(sent)
            except ProviderError as error:
                if isinstance(error, UnusableReply):
                    self._charge(endpoint.priced(error.usage), most)
                too_long = isinstance(error, PromptTooLong)
                endpoint.note_health(answered=too_long)
                message = self.mask(f"{endpoint.name}: {error}")
                self._audit(request, endpoint.name, time.monotonic() - started, error=message)
                # The cause is dropped: the SDK's exception may quote the key.
                raise (PromptTooLong if too_long else ProviderError)(message) from None
            reply = self._finished(reply, request, endpoint)
            self._charge(reply.usage, most)
            endpoint.longest_reply = max(endpoint.longest_reply, reply.usage.output_tokens)
        endpoint.note_health(answered=True)
        seconds = time.monotonic() - started
        self._audit(sent, endpoint.name, seconds, reply=dataclasses.asdict(reply))
        if reply.usage.unmetered_calls:
            endpoint.unmetered_room = endpoint.unmetered_room or endpoint.least_room
        if self._cap and reply.cut_off and sent.max_tokens < request.max_tokens:
            # With its due room the model might have finished, so this is not its answer.
            if endpoint.unmetered_room:
                endpoint.unmetered_room = max(endpoint.unmetered_room, 2 * sent.max_tokens)
                return await self._ask(endpoint, request)
            if 2 * reply.usage.output_tokens > sent.max_tokens:  # or a server's own limit cut it
                raise self._cap.reached(f"a reply needs more than {sent.max_tokens:,} tokens")
        return reply

    @contextlib.asynccontextmanager
    async def _affordable(
        self, endpoint: ModelEndpoint, request: Request
    ) -> AsyncIterator[tuple[Request, float]]:
        """Yield the request, with only the room that the cap can pay for, and its dearest cost."""
        if self._cap is None or endpoint.price is None or not endpoint.price.at(0).of(1, 1):
            yield request, 0.0
            return
        size, longest = request.size(), endpoint.longest_reply
        price = endpoint.price.at(size).dearest()
        room = min(request.max_tokens, endpoint.unmetered_room or request.max_tokens)
        # Some servers bill reasoning beyond the limit, so what has been seen counts too.
        most = price.of(size, max(room, longest))
        least = price.of(size, max(min(room, endpoint.least_room), longest))
        async with self._cap.setting_aside(most, least) as granted:
            if granted < most:
                room = min(room, int((granted - price.of(size, 0)) / price.of(0, 1)))
            yield dataclasses.replace(request, max_tokens=room), granted

    def _finished(self, reply: Reply, request: Request, endpoint: ModelEndpoint) -> Reply:
        # Some servers leave the stop string in, and some ignore it.
        ends = [reply.text.index(stop) for stop in request.stop if stop in reply.text]
        fields = {k: v for k, v in reply.provider_fields.items() if not (ends and k == ORIGINAL)}
        return dataclasses.replace(
            reply,
            text=self.mask.keys(reply.text[: min(ends, default=None)]),
            tool_calls=tuple(
                dataclasses.replace(call, arguments=self.mask.keys(call.arguments))
                for call in reply.tool_calls
            ),
            finish_reason="stop" if ends else reply.finish_reason,
            usage=endpoint.priced(reply.usage),
            endpoint=endpoint.name,
            context_full=reply.context_full and not ends,
            provider_fields=json.loads(self.mask.keys(json.dumps(fields))),
        )

    def _charge(self, usage: Usage, most: float) -> None:
        self.usage += usage
        dollars = most if usage.cost is None else usage.cost
        self.spent += dollars
        if self._cap is not None:
            self._cap.spent += dollars

    def _audit(self, request: Request, endpoint: str, seconds: float, **outcome: object) -> None:
        if self._audit_log is not None:
            call = {"model": self.name, "endpoint": endpoint, "seconds": round(seconds, 3)}
            self._audit_log.write({**call, "request": vars(request), **outcome})


def _with_system_prompt(prompt: str, messages: Sequence[Message]) -> list[Message]:
    """Many chat templates take one system message only, so the caller's own is joined to it."""
    first, *rest = messages
    if first.get("role") == "system" and isinstance(first.get("content"), str):
        return [{**first, "content": f"{prompt}\n\n{first['content']}"}, *rest]
    return [{"role": "system", "content": prompt}, *messages]
