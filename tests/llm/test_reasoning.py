"""Room to think, what servers refuse or want back, hidden tokens, and contexts that are full."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.llm.loopback import Response, completion, refusal
from tests.llm.providers import counted, hello, limit_in, ollama, prompt_tokens, thinker, vllm
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import (
    PromptTooLong,
    ProviderError,
    Reply,
    SpendingCap,
    SpendingCapReached,
    ToolCall,
    Usage,
    load_model,
    run_sync,
    scripted_model,
)
from workflowbench.llm.providers.completions import PromptCounts

PRICE = {"price": {"input": 1, "output": 10}}


def ask(model, prompt="hi", **options):
    return run_sync(model.complete(prompt, **options))


def test_a_served_model_has_room_to_think_in_the_probe_too(serve, monkeypatch):
    server = serve(thinker(thinks=20_000))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    model = load_model("openai:m")
    assert (model.probe(), ask(model).text) == ([], "hello")
    assert [limit_in(sent.body) for sent in server.received] == [32_768] * 2
    assert ask(load_model("openai:m", sampling={"max_tokens": 100, "temperature": None})).cut_off
    assert server.received[-1].body["temperature"] == 0


def test_a_resumed_run_keeps_the_sampling_that_the_user_has_not_changed(serve, model_at):
    file = {"sampling": {"top_p": 0.5}}
    model = model_at(serve(hello), model=file, sampling={"temperature": 1})
    model.resume_sampling({"temperature": 0.0, "top_p": None, "max_tokens": 512})
    assert dict(model.settings.sampling) == {"temperature": 1, "top_p": 0.5, "max_tokens": 512}
    with pytest.raises(WorkflowBenchError, match="max_tokens"):
        model.set_sampling({"max_tokens": 0})


def test_settings_that_a_model_refuses_are_left_out_and_recorded(serve, model_at, caplog):
    def o3(body):
        for name in ("max_tokens", "top_p", "stop"):
            if name in body:
                return refusal(400, f"Unsupported parameter: '{name}' is not supported.")
        if "temperature" in body:
            return refusal(400, "Unsupported value: 'temperature' does not support 0.0.")
        return completion("one END two")

    server = serve(o3)
    model = model_at(server)
    assert ask(model, top_p=0.9, stop="END").text == "one "
    del server.received[:]
    ask(model, "again", temperature=0.7)
    assert [set(sent.body) for sent in server.received] == [
        {"model", "messages", "max_completion_tokens"}
    ]
    assert model.describe()["left_out"] == ["stop", "temperature", "top_p"]
    assert caplog.text.count("a refuses `temperature`") == 1


def test_a_refusal_that_quotes_the_request_loses_no_setting(serve, model_at):
    def fastapi(body):
        if "top_p" in body:
            return Response({"detail": [{"loc": ["top_p"], "msg": "no", "input": body}]}, 422)
        return hello(body)

    model = model_at(serve(fastapi))
    ask(model, top_p=0.5)
    assert model.describe()["left_out"] == ["top_p"]


def test_a_temperature_out_of_range_is_the_users_to_mend(serve, model_at):
    wrong = refusal(400, "temperature: range: 0..1")
    model = model_at(serve(lambda body: wrong if "temperature" in body else hello(body)))
    with pytest.raises(ProviderError, match="range"):
        ask(model, temperature=1.5)


@pytest.mark.parametrize(
    ("status", "words", "accepted"),
    [
        (400, "max_tokens is too large: {}. This model supports at most 8192 tokens", 8192),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        (400, "max_tokens: {} > 8192, the maximum for claude-3-5-haiku-20241022", 8192),
        (400, "`max_tokens` must be at most `8192`, which is less than the `context_window`", 8192),
        (402, "Use fewer max_tokens. You requested {} tokens, but can only afford 8000.", 8000),
        (400, "maxOutputTokens is out of range", 8192),
        (429, "Request too large for m on tokens per min (TPM): Limit 9000, Requested {}", 4500),
    ],
)
def test_the_limit_comes_down_to_what_the_model_allows(serve, model_at, status, words, accepted):
    def capped(body):
        limit = body["max_tokens"]
        return refusal(status, words.format(limit)) if limit > 8192 else hello(body)

    server = serve(capped)
    model = model_at(server)
    assert ask(model).text == "hello"
    del server.received[:]
    ask(model, "again")
    assert [sent.body["max_tokens"] for sent in server.received] == [accepted]


def test_a_small_context_gives_all_the_room_that_it_has(serve, model_at):
    server = serve(vllm(thinks=3000))
    model = model_at(server)
    model.probe()
    assert ask(model, "word " * 100).text == "hello"
    assert len(server.received) == 3  # only the probe was refused
    crowded = ask(model, "word " * 3000)
    assert (crowded.cut_off, crowded.context_full) == (True, True)
    assert not ask(model, max_tokens=50).context_full
    with pytest.raises(PromptTooLong):
        ask(model, "word " * 4000)


@pytest.mark.parametrize(
    "words",
    [
        "The decoder prompt (length 5000) is longer than the maximum model length of 4096.",
        "max_tokens=32768 cannot be greater than max_model_len=max_total_tokens=4096.",
        "Input prompt (5000 tokens) is too long and exceeds limit of 4096",
        "The input token count (1594712) exceeds the maximum number of tokens allowed (1048576).",
        "the request exceeds the available context size, try increasing it",
        "prompt is too long: 210000 tokens > 200000 maximum",
        "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 5000 `inputs` tokens",
    ],
)
def test_each_wording_of_a_full_context_is_known(serve, model_at, words):
    as_gemini = Response([{"error": {"code": 400, "message": words}}], 400)
    for response in (refusal(400, words), as_gemini):
        with pytest.raises(PromptTooLong) as raised:
            ask(model_at(serve(response)))
        assert str(raised.value) == f"a: HTTP 400: {words}"


def test_a_prompt_that_the_server_cuts_in_silence_is_too_long_and_is_paid_for(serve, model_at):
    model = model_at(serve(ollama()), endpoint=PRICE)
    with pytest.raises(PromptTooLong, match="cut the prompt to 2,048 tokens"):
        ask(model, "some word " * 2000)
    assert model.usage.input_tokens == 2048
    model.probe()
    assert ask(model, "longish " * 1000).text == "hello"
    with pytest.raises(PromptTooLong):
        ask(model, "longish " * 1200)


@settings(max_examples=50)
@given(st.integers(600, 5000), st.lists(st.integers(5, 200), min_size=2, max_size=60))
def test_whole_prompts_pass_and_the_loss_of_the_opening_is_noticed_at_once(context, lengths):
    counts, server = PromptCounts(), ollama(context=context)
    counts.shows_a_cut([{"role": "user", "content": "Say OK."}], 5)
    messages = [{"role": "user", "content": "the task " * 240}]
    for words in lengths:
        read = server({"messages": messages}).body["usage"]["prompt_tokens"]
        was_cut = read < prompt_tokens(messages)
        assert counts.shows_a_cut(messages, read) == was_cut
        if was_cut:
            break
        said = [{"role": "assistant", "content": "go"}, {"role": "user", "content": "ab " * words}]
        messages = [*messages, *said]


@pytest.mark.parametrize(
    ("count", "is_cut"),
    [
        (lambda turn: 1500 + 60 * turn + 90 * (turn % 2), False),  # two servers' templates
        (lambda turn: 1000, False),  # a made-up count
        (lambda turn: min(1500 + 60 * turn, 1700), True),  # cut to the context's size
        (lambda turn: min(1500 + 60 * turn, 1700 - turn), True),  # old turns are dropped
    ],
)
def test_counts_that_stop_growing_show_a_cut_and_uneven_ones_do_not(count, is_cut):
    turn = [{"role": "assistant", "content": "go"}, {"role": "user", "content": "result " * 40}]
    counts, opening = PromptCounts(), {"role": "user", "content": "the task " * 400}
    assert any(counts.shows_a_cut([opening, *turn * n], count(n)) for n in range(10)) == is_cut


def test_what_a_provider_wants_back_goes_back_and_no_other_gets_it(serve, model_at):
    signature = {"google": {"thought_signature": "c2ln"}}
    function = {"name": "f", "arguments": "{}"}
    call = {"id": "c", "type": "function", "function": function, "extra_content": signature}
    model = model_at(serve(completion("", tool_calls=[call], reasoning_content="Hm.", other=1)))
    said = {"role": "assistant", "content": "", "reasoning_content": "Hm.", "tool_calls": [call]}
    fresh, cached = ask(model), ask(model)
    assert (fresh.as_message(), cached.as_message(), cached.cached) == (said, said, True)

    def strict(body):
        names = [name for name in ("reasoning_content", "extra_content") if name in str(body)]
        return refusal(400, f"property '{names[0]}' is unsupported") if names else hello(body)

    assert ask(model_at(serve(strict)), [said]).text == "hello"


@given(
    st.text(), st.text() | st.sampled_from(['{"a": NaN}', "[1]", '{"a": "\\ud83d"}', "[" * 9999])
)
def test_any_call_goes_back_as_a_json_object_under_a_plain_name(name, arguments):
    function = ToolCall(name, arguments).for_history()["function"]
    parsed = json.loads(function["arguments"])
    assert json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode().startswith(b"{")
    assert function["name"].replace("_", "a").replace("-", "a").encode().isalnum()


@pytest.mark.parametrize(
    "response",
    [
        Response({"error": {"code": "tool_use_failed", "failed_generation": "max_tokens"}}, 400),
        refusal(500, "error parsing tool call: raw='{', err=unexpected end of JSON input"),
        completion(None, "function_call_filter: MALFORMED_FUNCTION_CALL"),
        completion(None, reasoning_content="I have nothing to add."),
    ],
)
def test_a_call_that_the_server_cannot_parse_is_the_models_empty_answer(serve, model_at, response):
    assert ask(model_at(serve(response))).text == ""


@pytest.mark.parametrize(
    ("counts", "written"),
    [
        ({"total_tokens": 510}, 410),
        ({"total_tokens": None, "completion_tokens_details": {"reasoning_tokens": 400}}, 410),
        ({"completion_tokens": None, "total_tokens": 500}, 400),
        ({"completion_tokens_details": {"reasoning_tokens": 8}}, 10),
    ],
)
def test_reasoning_tokens_are_counted_once_wherever_they_show(serve, model_at, counts, written):
    reply = ask(model_at(serve(counted(completion("x"), 100, 10, **counts))))
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (100, written)


def until_the_cap(model, calls=40):
    async def together():
        asked = (model.complete("hi", sample=sample) for sample in range(calls))
        return await asyncio.gather(*asked, return_exceptions=True)

    results = asyncio.run(together())
    assert all(isinstance(result, Reply | SpendingCapReached) for result in results)
    return [result for result in results if isinstance(result, Reply)]


def test_a_small_cap_is_nearly_used_up_by_a_model_whose_thinking_is_hidden(serve, model_at):
    server = serve(thinker(hidden=True))
    replies = until_the_cap(model_at(server, endpoint=PRICE, cap=SpendingCap(0.06)))
    assert [reply.text for reply in replies] == ["hello"] * 14  # each costs $0.0041
    assert len(server.received) == 14


def test_a_server_with_no_counts_gets_room_as_it_needs_it_under_a_cap(serve, model_at):
    def uncounted(body):
        return Response(thinker(thinks=700)(body).body | {"usage": None})

    server = serve(uncounted)
    model = model_at(server, endpoint=PRICE, cap=SpendingCap(0.1))
    model.probe()
    assert [ask(model, sample=n).text for n in range(5)] == ["hello"] * 5
    assert [limit_in(sent.body) for sent in server.received] == [1024, 512] + [1024] * 5


@settings(max_examples=50)
@given(st.floats(0, 1), st.lists(st.integers(1, 40_000), min_size=1, max_size=12))
def test_the_cap_is_never_passed_and_never_cuts_a_reply_that_is_returned(limit, needs):
    bill = []

    async def think(request):
        await asyncio.sleep(0)
        written = min(needs[request.sample], request.max_tokens)
        bill.append((5 + 10 * written) / 1e6)
        ending = "length" if written < needs[request.sample] else "stop"
        return Reply("", finish_reason=ending, usage=Usage(1, 5, written))

    model = scripted_model(think, price=(1, 10), cap=SpendingCap(limit))
    model.set_sampling({"max_tokens": 32_768})
    replies = until_the_cap(model, len(needs))
    assert sum(bill) <= limit
    assert all(reply.usage.output_tokens == 32_768 for reply in replies if reply.cut_off)
    assert replies or limit < (100 + 10 * max(512, *needs)) / 1e6
