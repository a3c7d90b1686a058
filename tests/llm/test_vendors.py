"""Anthropic, Gemini and the Responses API, against loopback servers that enforce their rules."""

import json
import sys

import pytest

from tests.evaluation.text import players
from tests.llm.loopback import DROP, HANG, Response, completion, refusal
from tests.llm.vendors import KEY, THINKING, VENDORS, WRITTEN, Anthropic, Gemini, OpenAIResponses
from tests.simulator.text import player
from workflowbench import RunStopped, TextOptions, load_results, load_suite, run_suite
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import PromptTooLong, ProviderError, SpendingCap, load_model, run_sync
from workflowbench.llm.ledger import paid_in, spent_in
from workflowbench.runs.manifest import read_manifest
from workflowbench.simulator.text.calls import read_call

PRICE = {"input": 2, "output": 10, "cached_input": 0.2, "cache_write": 2.5}
TOOLS = [{"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}}]
HELLO = {"role": "user", "content": "Hello."}


@pytest.fixture(params=VENDORS)
def vendor(request, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    with request.param() as server:
        yield server


def only(*kinds):
    return pytest.mark.parametrize("vendor", kinds, indirect=True)


def endpoint_at(vendor, **more):
    found = {"model": vendor.spec, "base_url": vendor.base_url, "key_variable": "TEST_KEY"}
    return found | {"price": PRICE, "retries": 0, **more}


@pytest.fixture
def file_for(tmp_path):
    def write(*endpoints, **model):
        entry = {"endpoints": endpoints, "tool_calls": "native", **model}
        (tmp_path / "models.json").write_text(json.dumps({"models": {"m": entry}}))
        return tmp_path / "models.json"

    return write


@pytest.fixture
def load(file_for):
    made = []

    def load(*endpoints, cap=None, **model):
        made.append(load_model("m", file_for(*endpoints, **model), cap=cap, cache=False))
        return made[-1]

    yield load
    for model in made:
        model.close()


def ask(model, messages="hi", **options):
    return run_sync(model.complete(messages, **options))


def after(reply):
    """The conversation that a reply to HELLO continues."""
    results = [{"role": "tool", "tool_call_id": c.id, "content": "ok"} for c in reply.tool_calls]
    return [HELLO, reply.as_message(), *(results or [HELLO])]


def follow_the_plan(heard):
    if heard == ["Say OK."]:
        return "OK"
    call = read_call(player.next_call([{"role": "user", "content": text} for text in heard]), ())
    return [(call.name, dict(call.arguments))]


def dollars(vendor):
    writes = 2 if isinstance(vendor, Gemini) else 2.5
    return sum(
        (cached * 0.2 + (read - cached) * writes + written * 10) / 1e6
        for read, cached, written in vendor.billed
    )


def is_learnt_once(refusals):
    return all("temperature" in each or "v1/responses" in each for each in refusals)


@pytest.fixture(scope="module")
def two_tasks():
    return load_suite("llm", counts={"data_pipeline": 2}, conditions=["clean"])


def test_whole_text_episodes_with_native_calls(vendor, file_for, two_tasks, tmp_path):
    vendor.policy = follow_the_plan
    (tmp_path / "prompt.md").write_text("Be careful.")
    file = file_for(endpoint_at(vendor), system_prompt="prompt.md")
    run_suite(two_tasks, ["m"], tmp_path / "run", text=TextOptions(models=file))
    run_suite(two_tasks, [players.run], tmp_path / "direct")
    assert players.outcomes(tmp_path / "run") == players.outcomes(tmp_path / "direct")
    results = load_results(tmp_path / "run")
    assert results["success"].any()
    assert len(vendor.refusals) <= 2
    assert is_learnt_once(vendor.refusals)
    bodies = [request.body for request in vendor.received]
    assert max(map(vendor.reasoning_in, bodies)) == results["steps"].max() - 1
    assert "Be careful." in json.dumps(bodies[-1])
    paid = paid_in(read_manifest(tmp_path / "run"))["m"]
    read, cached, _ = map(sum, zip(*vendor.billed, strict=True))
    assert (paid.input_tokens, paid.cached_tokens) == (read, cached)
    assert paid.output_tokens == (THINKING + WRITTEN) * len(vendor.billed)
    assert paid.reasoning_tokens == THINKING * len(vendor.billed)
    del vendor.billed[0]  # the probe
    assert results["cost"].sum() == pytest.approx(dollars(vendor))
    assert not any(KEY.encode() in path.read_bytes() for path in (tmp_path / "run").iterdir())


def test_a_whole_live_episode_with_parallel_native_calls(vendor, file_for, tmp_path):
    suite = load_suite("live-llm", max_tasks=1, conditions=["clean"], trials=1)
    schedule = suite.schedule(0)
    with schedule.open_dialogue(0, "text", False) as dialogue:
        schedule.demonstrate(0, dialogue)
    calls = [read_call(turn.text, ()) for turn in dialogue.turns[1::2]]
    script = [(call.name, dict(call.arguments)) for call in calls]
    vendor.policy = lambda heard: script[len(heard) - 1 : len(heard) + 1]
    run_suite(
        suite, ["m"], tmp_path / "run", text=TextOptions(models=file_for(endpoint_at(vendor)))
    )
    (row,) = load_results(tmp_path / "run").itertuples()
    assert (row.success, row.claimed, row.calls) == (True, True, dialogue.episode.calls)
    assert is_learnt_once(vendor.refusals)
    assert vendor.reasoning_in(vendor.received[-1].body) == (len(script) - 1) // 2 > 0


def test_the_cap_holds_and_a_resumed_run_pays_for_nothing_twice(
    vendor, file_for, two_tasks, tmp_path
):
    vendor.policy = follow_the_plan
    file, out = file_for(endpoint_at(vendor)), tmp_path / "run"
    with pytest.raises(RunStopped, match="higher --max-cost"):
        run_suite(two_tasks, ["m"], out, text=TextOptions(models=file, max_cost=0.06))
    assert len(vendor.billed) > 2
    assert spent_in(read_manifest(out)) == pytest.approx(dollars(vendor), abs=1e-5)
    assert dollars(vendor) <= 0.06
    run_suite(two_tasks, ["m"], out, text=TextOptions(max_cost=5))
    assert len(vendor.billed) == load_results(out)["steps"].sum() + 2  # and two probes
    assert is_learnt_once(vendor.refusals)


def test_a_spec_takes_the_vendors_variables(vendor, monkeypatch):
    monkeypatch.setenv(vendor.url_variable, vendor.base_url)
    monkeypatch.setenv(vendor.key_variable, KEY)
    model = load_model(vendor.spec)
    reply = ask(model)
    model.close()
    assert (reply.text, reply.usage.cost) == ("OK", None)  # no list price at another address
    assert "32768" in json.dumps(vendor.received[-1].body)
    assert "temperature" not in json.dumps(vendor.received[-1].body)
    assert KEY not in str(model.describe())


@pytest.mark.parametrize("kind", VENDORS)
def test_a_missing_key_is_named(kind):
    with pytest.raises(WorkflowBenchError, match=f"set {kind.key_variable}"):
        load_model(kind.spec)


@pytest.mark.parametrize(
    ("spec", "module"), [("anthropic", "anthropic"), ("gemini", "google.genai")]
)
def test_a_missing_sdk_is_named(spec, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(WorkflowBenchError, match=rf"pip install .*\[{spec}\]"):
        load_model(f"{spec}:x")


def test_a_server_named_in_a_file_is_not_sent_the_vendors_key(vendor, load, monkeypatch):
    for name in (vendor.key_variable, "GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, KEY)
    with pytest.raises(ProviderError, match="it wants a key"):
        ask(load(endpoint_at(vendor, key_variable=None)))
    assert KEY not in str(vendor.received)


def test_a_redirect_does_not_take_the_key_elsewhere(vendor, load, serve):
    elsewhere = serve(refusal(400))
    moved = serve(Response({}, 307, {"Location": elsewhere.url}))
    with pytest.raises(ProviderError):
        ask(load(endpoint_at(vendor, base_url=moved.url)))
    assert KEY in str(moved.received)
    assert KEY not in str(elsewhere.received)


def test_a_refused_key_is_named_and_not_quoted(vendor, load, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "another-key-0123456789")
    with pytest.raises(ProviderError, match="the key in TEST_KEY was refused"):
        ask(load(endpoint_at(vendor)))


def test_only_the_sdk_retries(vendor, load):
    vendor.script = [(429, "Slow down.")] * 3
    with pytest.raises(ProviderError, match="HTTP 429: Slow down"):
        ask(load(endpoint_at(vendor, retries=1)))
    assert len(vendor.received) == 2


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (HANG, "no reply within"),
        (DROP, "the connection failed"),
        (Response("<html>Log in</html>"), "an HTML page"),
        (Response("<html>Bad gateway</html>", 502), "HTTP 502: an HTML page"),
        (Response({}), "the reply"),
        (Response("[1]"), "check the base URL"),
    ],
)
def test_a_broken_server_is_the_providers_failure(vendor, load, serve, response, said):
    more = {"api": "responses"} if isinstance(vendor, OpenAIResponses) else {}
    timeout = 0.2 if response == HANG else 60
    with pytest.raises(ProviderError, match=said):
        ask(load(endpoint_at(vendor, base_url=serve(response).url, timeout=timeout, **more)))


def test_the_limit_comes_down_to_the_models(vendor, load):
    vendor.most_tokens = 8192
    assert ask(load(endpoint_at(vendor))).text == "OK"
    assert "8192" in json.dumps(vendor.received[-1].body)


def test_a_reply_that_only_thinks_is_cut_off_and_the_conversation_goes_on(vendor, load):
    model = load(endpoint_at(vendor))
    reply = ask(model, [HELLO], max_tokens=100)
    assert (reply.cut_off, reply.answer.strip(), reply.usage.reasoning_tokens) == (True, "", 100)
    assert ask(model, after(reply)).text == "OK"
    assert is_learnt_once(vendor.refusals)


def test_a_full_context_is_told_apart(vendor, load):
    vendor.context = 2000
    model = load(endpoint_at(vendor))
    assert ask(model, "word " * 800).text == "OK"
    with pytest.raises(PromptTooLong):
        ask(model, "word " * 2000)
    assert ask(model).text == "OK"


FILTERED = {
    Anthropic: [{"stop_reason": "refusal"}],
    Gemini: [
        {"candidates": [{"finishReason": "SAFETY"}]},
        {"candidates": [{"finishReason": "RECITATION"}]},
        {"candidates": [], "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}},
    ],
    OpenAIResponses: [
        {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
        {"status": "failed", "error": {"code": "server_error", "message": "Sorry."}},
    ],
}


def test_a_filtered_reply_is_no_answer_and_is_charged(vendor, load):
    model = load(endpoint_at(vendor))
    for change in FILTERED[type(vendor)]:
        vendor.edit = lambda body, change=change: body | change
        with pytest.raises(ProviderError, match=r"cut the reply short|blocked the prompt"):
            ask(model, tools=TOOLS)
    assert model.spent == pytest.approx(dollars(vendor))


def test_reasoning_that_is_refused_is_left_out_of_that_request_alone(vendor, load):
    vendor.policy = lambda heard: [("f", {"n": 1}), ("f", {"n": 2})]
    model = load(endpoint_at(vendor))
    messages = after(ask(model, [HELLO], tools=TOOLS))
    spoilt = json.loads(json.dumps(messages).replace('="', 'A"'))
    assert len(ask(model, spoilt, tools=TOOLS).tool_calls) == 2
    assert vendor.reasoning_in(vendor.received[-1].body) == 0
    ask(model, messages, tools=TOOLS)
    assert vendor.reasoning_in(vendor.received[-1].body) == 1


def test_a_conversation_can_move_between_providers(vendor, load, serve):
    broken = {"id": "call:0", "function": {"name": "f", "arguments": "{oops"}}
    chat = serve(completion(None, tool_calls=[broken], reasoning_content="Hm."))
    first, second = load({"model": "openai:m", "base_url": chat.url}), load(endpoint_at(vendor))
    messages = after(ask(first, [HELLO], tools=TOOLS))
    messages += messages[1:]  # with the same id again
    vendor.policy = lambda heard: [("f", {})]
    messages += after(ask(second, messages, tools=TOOLS))[1:]
    assert is_learnt_once(vendor.refusals)
    ask(first, messages, tools=TOOLS)
    assert chat.received[-1].body["messages"][-2].keys() == {"role", "content", "tool_calls"}


def test_stop_strings_end_the_text_and_the_history(vendor, load):
    vendor.policy = lambda heard: "one\ntwo END three"
    model = load(endpoint_at(vendor))
    reply = ask(model, [HELLO], stop=["\n", "END"])
    assert reply.text == "one"
    ask(model, after(reply))
    assert "three" not in json.dumps(vendor.received[-1].body)


@only(Anthropic)
def test_a_call_that_was_cut_off_does_not_run(vendor, load):
    vendor.policy = lambda heard: [("f", {"n": 1}), ("f", {})]
    vendor.edit = lambda body: body | {"stop_reason": "max_tokens"}
    reply = ask(load(endpoint_at(vendor)), tools=TOOLS)
    assert [call.arguments for call in reply.tool_calls] == ['{"n": 1}']


@only(Anthropic)
def test_a_capped_probe_leaves_room_for_a_thinking_budget(vendor, load):
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 4000}}
    assert load(endpoint_at(vendor, extra_body=thinking), cap=SpendingCap(1)).probe() == []


@only(Gemini)
def test_gemini_merges_extra_fields_and_scores_a_malformed_call(vendor, load):
    extra = {"generationConfig": {"thinkingConfig": {"thinkingLevel": "LOW"}}}
    vendor.edit = lambda body: body | {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}
    reply = ask(load(endpoint_at(vendor, extra_body=extra)), temperature=0.5)
    assert (reply.text, reply.finish_reason) == ("", "malformed_call")
    sent = {"maxOutputTokens": 32_768, "temperature": 0.5, **extra["generationConfig"]}
    assert vendor.received[-1].body["generationConfig"] == sent


@only(OpenAIResponses)
def test_the_switch_to_responses_is_recorded_and_can_be_forbidden(vendor, load):
    model = load(endpoint_at(vendor, extra_body={"reasoning_effort": "high"}))
    ask(model)
    body = vendor.received[-1].body
    assert (body["reasoning"], body["store"]) == ({"effort": "high"}, False)
    assert model.describe()["endpoints"][0]["api"] == "responses"
    with pytest.raises(ProviderError, match="only supported in v1/responses"):
        ask(load(endpoint_at(vendor, api="chat")))


@only(OpenAIResponses)
@pytest.mark.parametrize("ending", ["", "/openai/v1/"])
def test_azure_has_responses_too(ending, vendor, load):
    url = vendor.url.removesuffix("/v1") + ending
    assert ask(load(endpoint_at(vendor, model="azure:prod", base_url=url))).text == "OK"
    assert vendor.received[-1].path == "/openai/v1/responses"


def test_a_server_that_wants_a_key_says_where_it_goes(vendor, load, monkeypatch):
    for variable in (vendor.key_variable, "GOOGLE_API_KEY"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(ProviderError, match=r"wants a key .*; give a key_variable"):
        ask(load(endpoint_at(vendor, key_variable=None)))
    monkeypatch.setenv(vendor.url_variable, vendor.base_url)
    with pytest.raises(ProviderError, match=f"wants a key .*; set {vendor.key_variable}"):
        ask(load({"model": vendor.spec}))


@only(Anthropic, OpenAIResponses)
def test_a_gateways_headers_do_not_go_to_a_server_that_only_a_file_names(vendor, load, monkeypatch):
    variable = vendor.key_variable.replace("API_KEY", "CUSTOM_HEADERS")
    monkeypatch.setenv(variable, "X-Gateway: secret\nAuthorization: secret\nx-api-key: secret")
    with pytest.raises(ProviderError, match="wants a key"):
        ask(load(endpoint_at(vendor, key_variable=None)))
    assert "secret" not in str(vendor.received[-1].headers)
    monkeypatch.setenv(variable, "X-Gateway: secret")
    ask(load(endpoint_at(vendor)))
    assert vendor.received[-1].headers["x-gateway"] == "secret"
