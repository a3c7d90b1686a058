"""What tokens cost: the price that a models file gives, or the vendor's list price.

List prices are those that the installed `genai-prices` ships. Nothing is fetched.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, NonNegativeFloat

from workflowbench.llm.messages import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

# What Anthropic and OpenAI add for writing to their cache of prompts.
_CACHE_WRITE_FACTOR = 1.25
# Fields of a request that choose another price, and their values that do not.
_PRICED_FIELDS = ("service_tier", "speed")
_STANDARD = ("auto", "default", "standard", "standard_only")
# Charges that no count of ours measures.
_UNCOUNTED = ("requests_kcount", "output_citation_mtok")


class Price(BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    """US dollars for a million tokens.

    Attributes:
        cached_input: For input read from the provider's cache; by default, as `input`.
        cache_write: For input written to it; by default, a quarter more than `input`.
        reasoning: By default, as `output`.
    """

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None
    reasoning: NonNegativeFloat | None = None

    def at(self, prompt_tokens: float) -> "Price":
        """Return the rates for a prompt of this length."""
        return self

    def of(self, input_tokens: float, output_tokens: float) -> float:
        """Return the dollars for tokens that are neither cached nor reasoning."""
        return (input_tokens * self.input + output_tokens * self.output) / 1e6

    def cost(self, usage: Usage) -> float:
        """Return the dollars for `usage`, with each kind of token at its own rate."""
        cached, written, reasoning = self._special_rates()
        plain = self.of(
            usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens,
            usage.output_tokens - usage.reasoning_tokens,
        )
        special = usage.cached_tokens * cached + usage.cache_write_tokens * written
        return plain + (special + usage.reasoning_tokens * reasoning) / 1e6

    def dearest(self) -> "Price":
        """Return the most that a token in, and a token out, can cost."""
        cached, written, reasoning = self._special_rates()
        return Price(input=max(self.input, cached, written), output=max(self.output, reasoning))

    def describe(self) -> dict[str, Any]:
        """Return the rates, for a manifest."""
        return self.model_dump(exclude_none=True)

    def _special_rates(self) -> tuple[float, float, float]:
        return (
            self.input if self.cached_input is None else self.cached_input,
            self.input * _CACHE_WRITE_FACTOR if self.cache_write is None else self.cache_write,
            self.output if self.reasoning is None else self.reasoning,
        )


@dataclass(frozen=True)
class ListPrice:
    """A vendor's price, which may depend on the date, the hour and the length of the prompt."""

    _entry: "ModelInfo"
    _choices: dict[str, str]
    _cache_write_key: str

    def at(self, prompt_tokens: float) -> Price:
        """Return the rates that hold now for a prompt of this length."""
        listed = self._entry.get_prices(datetime.now(UTC), self._choices)

        def rate(key: str) -> float | None:
            found: Any = getattr(listed, key)
            if hasattr(found, "tiers"):  # past a threshold, all of a call's tokens cost more
                passed = [tier.price for tier in found.tiers if prompt_tokens > tier.start]
                found = [found.base, *passed][-1]
            return None if found is None else float(found)

        writes = map(rate, (self._cache_write_key, "cache_write_mtok", "input_mtok"))
        return Price(
            input=rate("input_mtok") or 0.0,
            output=rate("output_mtok") or 0.0,
            cached_input=rate("cache_read_mtok"),
            cache_write=next((each for each in writes if each is not None), None),
            reasoning=rate("output_reasoning_mtok"),
        )

    def describe(self) -> dict[str, Any]:
        """Return the rates for a short prompt and where they come from, for a manifest."""
        source = f"genai-prices {version('genai-prices')}: {self._entry.id}"
        return self.at(0).describe() | {"source": source}


def find_list_price(url: str, model: str, extra_body: Mapping[str, Any]) -> ListPrice | None:
    """Return the list price of `model` at the address `url`, or None if it is not known in full."""
    if not url.startswith("https://"):  # no vendor's, so the list need not be loaded
        return None
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, entry = get_snapshot().find_provider_model(model, None, None, url)
    except LookupError:
        return None
    listed = entry.get_prices(datetime.now(UTC))
    if listed.input_mtok is None or listed.output_mtok is None:
        return None
    if any(getattr(listed, key) for key in _UNCOUNTED):
        return None
    asked = {"service_tier": extra_body.get("serviceTier"), **extra_body}
    choices = {key: str(asked[key]).lower() for key in _PRICED_FIELDS if asked.get(key)}
    choices = {key: value for key, value in choices.items() if value not in _STANDARD}
    if choices and not any(variant.when == choices for variant in entry.price_variants or ()):
        return None
    cache = extra_body.get("cache_control")
    is_for_an_hour = isinstance(cache, Mapping) and cache.get("ttl") == "1h"
    return ListPrice(entry, choices, f"cache_write{'_1h' * is_for_an_hour}_mtok")


def priced(usage: Usage, price: Price | ListPrice | None) -> float | None:
    """Return the dollars for `usage`, or None if the price or the counts are unknown."""
    if price is None:
        return None
    rates = price.at(usage.input_tokens / max(usage.calls, 1))
    return None if usage.unmetered_calls and rates.of(1, 1) else rates.cost(usage)
