"""What a server can do to the client, and how each case ends."""

import anyio
import pytest

from tests.llm.loopback import DRIP, DROP, HANG, Response, completion, refusal
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import PromptTooLong, ProviderError, ToolCall, Usage, load_model, run_sync

KEY = "sk-test-0123456789abcdef"
OK = completion("hello")
PRICE = {"price": {"input": 1, "output": 10}}


def ask(model, prompt="hi", **options):
    return run_sync(model.complete(prompt, **options))


@pytest.fixture
def waits(monkeypatch):
    """The SDK's pauses between tries, recorded and not slept."""
    seconds = []

    async def record(delay):
        seconds.append(delay)

    monkeypatch.setattr(anyio, "sleep", record)
    return seconds


def test_a_spec_takes_its_address_and_key_from_the_environment(serve, monkeypatch):
    server = serve(OK)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    model = load_model("openai:gpt-4o-mini")
    reply = ask(model, temperature=0.5, max_tokens=7)
    (sent,) = server.received
    assert (sent.path, sent.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert sent.body == {
        "model": "gpt-4o-mini",
        "messages": [{"role": "user", "content": "hi"}],
        "temperature": 0.5,
        "max_tokens": 7,
    }
    assert reply.text == "hello"
    assert reply.endpoint == f"openai:gpt-4o-mini at 127.0.0.1:{server.server_port}"
    assert reply.usage == Usage(1, 100, 10, None)  # OpenAI's price does not hold elsewhere
    assert "cost unknown" in str(model.usage)
    assert KEY not in str(model.describe())


def test_azure_addresses_the_deployment(serve, monkeypatch):
    server = serve(OK)
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url.removesuffix("/v1"))
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    assert ask(load_model("azure:prod")).text == "hello"
    (sent,) = server.received
    assert sent.path.startswith("/openai/deployments/prod/chat/completions?api-version=")
    assert (sent.headers["api-key"], sent.body["max_completion_tokens"]) == (KEY, 32_768)


def test_a_server_named_in_a_file_is_not_sent_openais_key(serve, model_at, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server = serve(OK)
    ask(model_at(server))
    assert KEY not in str(server.received)


def test_a_missing_key_is_named_before_any_call(serve, model_at):
    with pytest.raises(WorkflowBenchError, match="needs a key: set NOT_SET_ANYWHERE"):
        model_at(serve(OK), endpoint={"key_variable": "NOT_SET_ANYWHERE"})


def test_429_waits_as_long_as_retry_after_says(serve, model_at, waits):
    server = serve(refusal(429, **{"Retry-After": "7"}), OK)
    assert ask(model_at(server)).text == "hello"
    assert (len(server.received), waits) == (2, [pytest.approx(7, abs=1)])


@pytest.mark.parametrize("fault", [refusal(500), DROP])
def test_a_passing_fault_is_retried(serve, model_at, waits, fault):
    assert ask(model_at(serve(fault, fault, OK))).text == "hello"


FAULTS = {
    "429": (refusal(429, "slow down"), 3, "HTTP 429: slow down"),
    "500": (refusal(500, "oops"), 3, "HTTP 500: oops"),
    "gateway page": (Response("<html>Bad gateway</html>", 502), 3, "HTTP 502: an HTML page"),
    "dropped": (DROP, 3, "the connection failed"),
    "no choices": (Response({"choices": []}), 1, "no choices"),
    "error in a 200": (Response({"error": {"message": "x"}}), 1, "no choices"),
    "null content": (completion(None), 1, "no content"),
    "filtered": (completion("", "content_filter"), 1, "content_filter"),
    "page": (Response("<html>Log in</html>"), 1, "an HTML page"),
    "other JSON": (Response({"choices": "yes"}), 1, "not a chat completion"),
    "bad key": (refusal(401), 1, "wants a key"),
    "bad model": (refusal(404), 1, "no such model"),
}


@pytest.mark.parametrize(("fault", "tries", "message"), FAULTS.values(), ids=FAULTS)
def test_a_lasting_fault_fails_over_or_is_a_provider_error(
    serve, model_at, waits, fault, tries, message
):
    broken = serve(fault)
    with pytest.raises(ProviderError, match=f"^a: .*{message}"):
        ask(model_at(broken))
    assert len(broken.received) == tries
    assert ask(model_at(broken, serve(OK))).endpoint == "b"


@pytest.mark.parametrize("fault", [HANG, DRIP])
def test_a_reply_that_never_ends_times_out(serve, model_at, fault):
    with pytest.raises(ProviderError, match=r"no reply within 0\.2 s"):
        ask(model_at(serve(fault), endpoint={"timeout": 0.2, "retries": 0}))


def test_a_refused_key_is_named_by_its_variable_and_never_quoted(serve, model_at, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server = serve(refusal(401, "x" * 280 + f" key={KEY} is wrong"))
    with pytest.raises(ProviderError, match="the key in MY_KEY was refused") as raised:
        model_at(server, endpoint={"key_variable": "MY_KEY"}).probe()
    assert KEY[:7] not in str(raised.value)
    assert raised.value.__cause__ is None


def test_a_failed_endpoint_is_passed_over_until_it_is_needed(serve, model_at):
    first, second = serve(refusal(404), OK), serve(OK, OK, refusal(404))
    model = model_at(first, second)
    assert [ask(model, sample=n).endpoint for n in range(4)] == ["b", "b", "a", "a"]
    assert len(first.received) == 3


def test_balancing_shares_the_calls(serve, model_at):
    model = model_at(serve(OK), serve(OK), model={"routing": "balance"})
    assert [ask(model, sample=n).endpoint for n in range(4)] == ["a", "b", "a", "b"]


def test_the_probe_tries_every_endpoint_and_skips_the_cache(serve, model_at):
    good = serve(OK)
    model = model_at(good, serve(refusal(404)))
    assert model.probe() == model.probe() == ["b: no such model or address (HTTP 404: no)"]
    assert len(good.received) == 2


def test_the_token_limit_takes_the_name_that_the_server_knows(serve, model_at):
    complaint = refusal(400, "Unsupported parameter: 'max_tokens'")
    server = serve(lambda body: complaint if "max_tokens" in body else OK)
    model = model_at(server)
    assert [ask(model, sample=n).text for n in range(2)] == ["hello"] * 2
    assert ["max_completion_tokens" in sent.body for sent in server.received] == [False, True, True]


def test_an_overflowing_prompt_is_told_from_an_outage(serve, model_at):
    with pytest.raises(PromptTooLong):
        ask(model_at(serve(refusal(400, "This model's maximum context length is 8192 tokens"))))


def test_what_the_model_itself_said_is_a_reply_however_empty(serve, model_at):
    lines = [completion(""), completion(None, "length"), completion(None, refusal="I cannot.")]
    model = model_at(serve(*lines))
    assert [ask(model, sample=n).text for n in range(3)] == ["", "", "I cannot."]


def test_native_calls_come_back_and_continue_the_conversation(serve, model_at):
    call = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
    server = serve(completion(None, "tool_calls", tool_calls=[call]))
    tools = [{"type": "function", "function": {"name": "f"}}]
    model = model_at(server)
    ask(model, tools=tools)
    cached = ask(model, tools=tools)
    assert cached.tool_calls == (ToolCall("f", '{"a": 1}', "c1"),)
    assert cached.as_message()["tool_calls"] == [call]
    assert [sent.body["tools"] for sent in server.received] == [tools]


def test_missing_counts_make_the_cost_unknown(serve, model_at):
    model = model_at(serve(OK, completion("x", usage=None)), endpoint=PRICE)
    assert ask(model).usage.cost == pytest.approx(0.0002)
    ask(model, sample=1)
    assert model.usage == Usage(2, 100, 10, None, unmetered_calls=1)


def test_an_unusable_reply_is_still_paid_for(serve, model_at):
    model = model_at(serve(completion(None)), endpoint=PRICE)
    with pytest.raises(ProviderError):
        ask(model)
    assert model.usage.cost == pytest.approx(0.0002)


def test_text_that_is_not_valid_unicode_passes_both_ways(serve, model_at):
    model = model_at(serve(completion("half \ud83d")))
    assert ask(model, "half \ud83d").text.startswith("half ")
