"""List prices. Nothing is sent: a model is only loaded."""

import itertools
from random import Random

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from tests.llm.loopback import Response, completion
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import SpendingCap, Usage, load_model, run_sync
from workflowbench.llm.prices import Price, find_list_price, priced

ADDRESSES = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com",
    "deepseek": "https://api.deepseek.com",
    "openrouter": "https://openrouter.ai/api/v1",
}


@pytest.fixture(autouse=True)
def _keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "AZURE_OPENAI_API_KEY"):
        monkeypatch.setenv(name, "unused")


def test_costs_agree_with_the_package_and_never_pass_what_is_set_aside():
    random, compared = Random(0), 0
    for provider in (each for each in get_snapshot().providers if each.id in ADDRESSES):
        url = ADDRESSES[provider.id]
        for model, read in itertools.product(provider.models, (3000, 900_000)):
            if (price := find_list_price(url, model.id, {})) is None:
                continue
            cached, stored, thought = (random.randrange(read // 3) for _ in range(3))
            usage = Usage(1, read, read, None, 0, cached, stored, thought)
            theirs = genai_prices.Usage(
                input_tokens=read,
                output_tokens=read,
                cache_read_tokens=cached,
                cache_write_tokens=stored,
                output_reasoning_tokens=thought,
            )
            right = genai_prices.calc_price(theirs, model.id, provider_api_url=url).total_price
            assert priced(usage, price) == pytest.approx(float(right)), model.id
            assert float(right) <= price.at(4 * read).dearest().of(read, read) * (1 + 1e-9)
            compared += 1
    assert compared > 400


@pytest.mark.parametrize(
    ("spec", "listed"),
    [
        ("openai:gpt-4o-mini", "gpt-4o-mini"),
        ("anthropic:claude-sonnet-4-5", "claude-sonnet-4-5"),
        ("gemini:gemini-3.1-pro-preview", "gemini-3.1-pro-preview"),
        ("gemini:models/gemini-3.1-pro-preview", "gemini-3.1-pro-preview"),
    ],
)
def test_a_runs_total_is_not_taken_for_one_long_prompt(spec, listed):
    short = genai_prices.calc_price(genai_prices.Usage(input_tokens=900, output_tokens=100), listed)
    model = load_model(spec, cap=SpendingCap(1))
    assert model.estimate_cost(9e6, 1e6) == pytest.approx(1e4 * float(short.total_price))
    assert model.describe()["endpoints"][0]["price"]["source"].startswith("genai-prices ")


@pytest.mark.parametrize(
    "spec", ["openai:unheard-of", "anthropic:unheard-of", "gemini:unheard-of", "azure:gpt-4o"]
)
def test_a_model_with_no_price_cannot_be_capped(spec, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://example.openai.azure.com")
    assert load_model(spec).estimate_cost(1, 1) is None
    with pytest.raises(WorkflowBenchError, match="needs the price"):
        load_model(spec, cap=SpendingCap(1))


def test_what_a_request_asks_for_changes_the_price():
    def rates(vendor, model, **extra):
        price = find_list_price(ADDRESSES[vendor], model, extra)
        return price and price.at(0)

    assert rates("openai", "gpt-5", service_tier="auto").input == 1.25
    assert rates("openai", "gpt-5", service_tier="priority").input == 2.5
    assert rates("openai", "gpt-5", service_tier="unheard-of") is None
    assert rates("openai", "whisper-1") is None
    assert rates("anthropic", "claude-haiku-4-5").cache_write == 1.25
    assert rates("anthropic", "claude-haiku-4-5", cache_control={"ttl": "1h"}).cache_write == 2


def test_chat_completions_count_cached_and_reasoning_tokens(serve, model_at):
    counts = {
        "prompt_tokens": 1000,
        "completion_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300},
        "completion_tokens_details": {"reasoning_tokens": 90},
    }
    server = serve(Response(completion("hi").body | {"usage": counts}))
    price = {"input": 4, "output": 10, "cached_input": 1, "reasoning": 20}
    usage = run_sync(model_at(server, endpoint={"price": price}).complete("hi")).usage
    assert usage.cost == pytest.approx((100 * 4 + 600 * 1 + 300 * 5 + 10 * 10 + 90 * 20) / 1e6)
    assert "1,000 tokens in (600 cached), 100 out (90 reasoning)" in str(usage)
    assert Price(**price).dearest() == Price(input=5, output=20)
