"""The cache, the limits, the cap, the audit log and the models file."""

import asyncio
import contextlib
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.llm.loopback import completion, refusal
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import (
    ProviderError,
    SpendingCap,
    SpendingCapReached,
    load_model,
    read_audit_log,
    run_sync,
    scripted_model,
)
from workflowbench.llm.model import ModelEndpoint

KEY = "sk-test-0123456789abcdef"


def ask(model, prompt="hi", **options):
    return run_sync(model.complete(prompt, **options))


def ask_at_once(model, samples):
    async def together():
        calls = (model.complete("hi", sample=sample, max_tokens=10) for sample in samples)
        return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(together())


def counting():
    numbers = iter(range(1000))
    return lambda _: completion(str(next(numbers)))


def test_the_shared_cache_keeps_samples_settings_and_servers_apart(serve, model_at, caplog):
    server = serve(counting())
    calls = [{}, {"sample": 1}, {"temperature": 1}, {"max_tokens": 9}, {"prompt": "ho"}]
    assert [ask(model_at(server, cache=True), **call).text for call in calls] == list("01234")
    again = model_at(server, file={"cache": True})
    replies = [ask(again, **call) for call in calls]
    assert [(reply.text, reply.shared) for reply in replies] == [(n, True) for n in "01234"]
    assert (again.usage.calls, again.cache_hits, replies[0].usage.input_tokens) == (0, 5, 100)
    assert (again.shared_hits, caplog.text.count("reusing replies from other runs")) == (5, 1)
    assert not ask(model_at(serve(counting()), cache=True)).cached
    assert not ask(model_at(server)).cached


def test_replies_belong_to_the_run_that_paid_for_them(serve, model_at, tmp_path):
    server = serve(counting())
    model = model_at(server)
    assert [ask(model).text, ask(model).text, ask(model_at(server)).text] == ["0", "0", "1"]
    said = []
    for folder in ("first", "second", "first"):
        model.keep_replies_in(tmp_path / folder)
        said.append(ask(model).text)
        model.close()
    assert (said, ask(model).text, model.shared_hits) == (["2", "3", "2"], "4", 0)


def test_a_run_folder_holds_no_reply_that_is_to_be_masked(serve, model_at, tmp_path):
    server = serve(completion("ann@example.org"), completion("x", reasoning_content="ann@x.org"))
    model = model_at(server, file={"privacy": {"mask_emails": True}})
    model.keep_replies_in(tmp_path / "run")
    assert [ask(model, sample=n).cached for n in (0, 1, 0, 1)] == [False, False, True, True]
    assert not any(b"ann@" in path.read_bytes() for path in (tmp_path / "run").iterdir())


def test_one_draw_asked_for_many_times_at_once_is_paid_once(serve, model_at):
    server = serve(counting())
    assert {reply.text for reply in ask_at_once(model_at(server), [0] * 5)} == {"0"}
    assert len(server.received) == 1


def test_a_failure_is_not_cached(serve, model_at):
    model = model_at(serve(refusal(404), completion("late")))
    with pytest.raises(ProviderError):
        ask(model)
    assert ask(model).text == "late"


def test_a_newer_cache_is_refused(serve, model_at, tmp_path):
    database = sqlite3.connect(tmp_path / "replies.sqlite")
    database.execute("PRAGMA user_version = 2")
    database.close()
    with pytest.raises(WorkflowBenchError, match="format version 2"):
        ask(model_at(serve(counting()), cache=tmp_path))


@pytest.mark.parametrize("fault", ["damaged", "a file", "full"])
def test_a_cache_that_cannot_be_written_costs_only_a_warning(
    serve, model_at, tmp_path, caplog, fault
):
    folder = tmp_path / "replies"
    if fault == "a file":
        folder.touch()
    elif fault == "damaged":
        folder.mkdir()
        (folder / "replies.sqlite").write_text("not a database " * 20)
    else:
        ask(model_at(serve(counting()), cache=folder))
        with contextlib.closing(sqlite3.connect(folder / "replies.sqlite")) as database:
            database.execute(
                "CREATE TRIGGER no BEFORE INSERT ON replies BEGIN SELECT RAISE(FAIL, 'full'); END"
            )
    shared, own = model_at(serve(counting()), cache=folder), model_at(serve(counting()))
    own.keep_replies_in(folder)
    for model in (shared, own):
        assert [ask(model, sample=n).text for n in (1, 2, 1)] == ["0", "1", "0"]
    assert caplog.text.count("Going on without saving replies") == 2


def test_concurrency_is_reached_and_not_passed(serve, model_at):
    trio, inside, most = threading.Barrier(3), [], []

    def meet(_):
        inside.append(1)
        most.append(len(inside))
        trio.wait(60)
        inside.pop()
        return completion("x")

    replies = ask_at_once(model_at(serve(meet), endpoint={"concurrency": 3}), range(9))
    assert ([reply.text for reply in replies], max(most)) == (["x"] * 9, 3)


def test_requests_a_minute_spaces_the_starts(monkeypatch):
    endpoint = ModelEndpoint("a", None, None, concurrency=9, requests_per_minute=0.1)
    delays = []

    async def record(delay):
        delays.append(delay)

    async def take_turns():
        for _ in range(3):
            async with endpoint.turn():
                pass

    monkeypatch.setattr(asyncio, "sleep", record)
    asyncio.run(take_turns())
    assert delays == pytest.approx([600, 1200], abs=60)


def test_the_cap_holds_over_two_models_with_many_calls_in_flight():
    async def slowly(_):
        await asyncio.sleep(0.001)
        return "x" * 36

    cap = SpendingCap(1.0, spent=0.25)
    models = [scripted_model(slowly, price=(0, 10_000), cap=cap) for _ in range(2)]
    results = ask_at_once(models[0], range(4)) + ask_at_once(models[1], range(50))
    assert sum(isinstance(result, SpendingCapReached) for result in results) == 54 - 7
    assert cap.spent == pytest.approx(0.95)


def test_a_cap_needs_a_price(serve, model_at):
    with pytest.raises(WorkflowBenchError, match="a spending cap needs the price of a"):
        model_at(serve(counting()), cap=SpendingCap(1))
    assert ask(model_at(serve(counting()), cap=SpendingCap(float("inf")))).text == "0"


def test_any_thread_and_any_loop_can_share_a_model():
    model = scripted_model(lambda request: request.prompt.upper())

    async def in_a_notebook():
        return ask(model, "c").text, (await model.complete("d")).text

    with ThreadPoolExecutor(2) as threads:
        assert [reply.text for reply in threads.map(lambda p: ask(model, p), "ab")] == ["A", "B"]
    assert asyncio.run(in_a_notebook()) == ("C", "D")
    assert model.usage.calls == 4


def test_the_audit_log_has_every_attempt_masked(serve, model_at, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    privacy = {"mask_emails": True, "mask_patterns": [r"ACCT-\d+"]}
    model = model_at(
        serve(refusal(401, f"{KEY} of ann@example.com")),
        serve(completion(f"{KEY} ACCT-12")),
        endpoint={"key_variable": "MY_KEY"},
        file={"audit_log": "logs/audit.jsonl", "privacy": privacy},
    )
    assert ask(model, "mail ann.b+c@example.co.uk now").text == "[masked] ACCT-12"
    failed, answered = read_audit_log(tmp_path / "logs/audit.jsonl")
    assert failed["error"].endswith("(HTTP 401: [masked] of [masked])")
    assert (answered["endpoint"], answered["reply"]["text"]) == ("b", "[masked] [masked]")
    assert answered["request"]["messages"][0]["content"] == "mail [masked] now"
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*.*"))


def test_encryption_leaves_nothing_readable_on_disk(serve, model_at, tmp_path, monkeypatch):
    pytest.importorskip("cryptography")
    server = serve(completion("the secret answer"))
    file = {"audit_log": "audit.jsonl", "privacy": {"encryption_key_variable": "VAULT"}}
    file["cache"] = True
    with pytest.raises(WorkflowBenchError, match="set VAULT to an encryption key"):
        model_at(server, file=file)
    monkeypatch.setenv("VAULT", "a passphrase that is long enough")
    ask(model_at(server, file=file), "the secret question")
    assert ask(model_at(server, file=file), "the secret question").text == "the secret answer"
    assert len(server.received) == 1
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.rglob("*.*"))
    log = tmp_path / "audit.jsonl"
    assert [entry["reply"]["cached"] for entry in read_audit_log(log, "VAULT")] == [False, True]
    with pytest.raises(WorkflowBenchError, match="is encrypted"):
        list(read_audit_log(log))
    monkeypatch.setenv("VAULT", "another passphrase, just as long")
    with pytest.raises(WorkflowBenchError, match="cannot decrypt"):
        list(read_audit_log(log, "VAULT"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("models: {m: {endpoints: [{model: gpt}]}}", "is not openai:NAME"),
        ("models: {m: {endpoints: [{model: 'hf:x', timeot: 1}]}}", "choose from|nearest: timeout"),
        (f"models: {{m: {{endpoints: [{{model: 'hf:x', key_variable: {KEY}}}]}}}}", "not a key"),
        (f"models: {{m: {{endpoints: [{{model: 'hf:x', api_key: {KEY}}}]}}}}", "unknown key"),
        (
            f"models: {{m: {{endpoints: [{{model: 'hf:x', base_url: 'http://u:{KEY}@[::1]'}}]}}}}",
            "no password",
        ),
        ("models: {mine: {endpoints: [{model: 'hf:x'}]}}", "unknown model 'm'; choose from mine"),
        ("privacy: {mask_patterns: ['(']}", "does not compile"),
        ("format_version: 2\nnew_key: 1", "upgrade WorkflowBench"),
    ],
)
def test_a_wrong_models_file_is_refused_without_quoting_a_key(tmp_path, text, message):
    (tmp_path / "models.yaml").write_text(text)
    with pytest.raises(WorkflowBenchError, match=message) as raised:
        load_model("m", tmp_path / "models.yaml")
    assert KEY not in str(raised.value)
