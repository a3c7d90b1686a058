"""Language models in a benchmark, against a server on loopback."""

import io
import json
import subprocess
import sys
import threading

import pytest

from tests.evaluation.text.players import episodes, in_tool_calls, in_words, outcomes
from tests.llm.loopback import DROP, HANG, Response, completion, refusal
from tests.llm.providers import ollama, strict_about_history, thinker, vllm
from workflowbench import RunStopped, TextOptions, load_results, run_suite
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.runner import estimate_suite
from workflowbench.evaluation.run.store import find_transcripts
from workflowbench.evaluation.run.text import runner as text_runner
from workflowbench.llm.ledger import shared_in
from workflowbench.runs.manifest import read_manifest

KEY = "sk-test-0123456789abcdef"
PRICE = {"price": {"input": 1, "output": 10}}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def bench(four, out):
    def run(file, agents=("m",), out=out, **options):
        run_suite(four, agents, out, text=TextOptions(models=file, **options))
        return episodes(out)

    return run


def opening_of(request):
    return request.body["messages"][0]["content"]


def test_strategies_share_the_tasks_and_luck_of_the_other_agents(serve, models, bench):
    server = serve(in_words)
    played = bench(models(server), ["m", "follower"], strategies=["baseline", "optimal", "cot"])
    luck = {}
    for (agent, name), episode in played.items():
        luck.setdefault(agent, {})[name] = (episode.faults, episode.oracle_calls)
    assert luck["m+optimal"] == luck["m+cot"] == luck["follower"]
    assert [name.split("/")[-2] for name in luck["m+baseline"]] == ["no_plan"] * 4
    wins = {(e.agent, e.condition) for e in played.values() if e.success and e.interface == "text"}
    assert wins == {("m+optimal", "clean"), ("m+cot", "clean")}
    openings = {opening_of(request) for request in server.received[1:]}
    kinds = sorted(("A plan," in text, "reason step by step" in text) for text in openings)
    assert kinds == [(False, False)] * 4 + [(True, False)] * 8 + [(True, True)] * 8


@pytest.mark.slow
def test_native_calls_play_as_written_ones_do(serve, models, bench, tmp_path, out):
    bench(models(serve(in_words)), out=tmp_path / "words")
    server = serve(completion("OK"), in_tool_calls)
    bench(models(server, model={"tool_calls": "native"}))
    assert outcomes(out) == outcomes(tmp_path / "words")
    assert len(server.received[-1].body["tools"]) == 19 + 11


FAULTS = {
    "429": (refusal(429, **{"Retry-After": "1"}), "HTTP 429"),
    "500": (refusal(500), "HTTP 500"),
    "hang": (HANG, "no reply within"),
    "dropped": (DROP, "the connection failed"),
    "no choices": (Response({"choices": []}), "no choices"),
    "null content": (completion(None), "no content"),
    "page": (Response("<html>Log in</html>"), "an HTML page"),
    "bad key": (refusal(401), "wants a key"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_providers_failure_is_unscored_and_tried_again(serve, models, bench, out, fault, cause):
    server = serve(completion("OK"), in_words, fault, in_words)
    file = models(server, endpoint={"timeout": 3} if fault == HANG else {})
    (lost,) = [e for e in bench(file, concurrency=1).values() if e.success is None]
    assert (cause in lost.error, lost.steps) == (True, 1)
    assert load_results(out)["success"].count() == 7
    struck, server.received = opening_of(server.received[1]), []
    assert None not in [e.success for e in bench(file).values()]
    assert {opening_of(request) for request in server.received[1:]} == {struck}


def test_a_fail_over_loses_no_episode_and_records_who_answered(serve, models, bench, out):
    first = serve(completion("OK"), in_words, in_words, refusal(500))
    played = bench(models(first, serve(in_words)), concurrency=1)
    assert None not in [e.success for e in played.values()]
    answered = [name for t in find_transcripts(out, played).values() for name in t.endpoints]
    assert answered == ["a"] * 2 + ["b"] * (sum(e.steps for e in played.values()) - 2)


def test_a_run_whose_endpoints_stay_down_stops_early(serve, models, bench, out, monkeypatch):
    monkeypatch.setattr(text_runner, "FURTHER_ERRORS", 2)
    with pytest.raises(RunStopped, match=r"m stopped: .*a: HTTP 500: down.*--out"):
        bench(models(serve(completion("OK"), refusal(500, "down"))), concurrency=1)
    assert [e.success for e in episodes(out).values()] == [None] * 3
    assert read_manifest(out).status == "stopped"
    assert None not in [e.success for e in bench(models(serve(in_words))).values()]
    assert (len(episodes(out)), read_manifest(out).status) == (8, "finished")


def test_a_bad_key_is_found_before_anything_is_written(serve, models, bench, out, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server = serve(refusal(401, f"{KEY} is wrong"))
    with pytest.raises(WorkflowBenchError, match=r"MY_KEY was refused .*\[masked\] is wrong"):
        bench(models(server, endpoint={"key_variable": "MY_KEY"}))
    assert (len(server.received), out.exists()) == (1, False)


@pytest.mark.slow
def test_a_killed_run_resumes_without_paying_for_finished_episodes(
    serve, models, bench, out, suite_file
):
    seen, stuck = set(), threading.Event()

    def three_episodes(body):
        seen.add(body["messages"][0]["content"])
        if len(seen) <= 1 + 3:
            return in_words(body)
        stuck.set()
        return HANG

    server = serve(three_episodes)
    options = ["--models", models(server), "--suite", suite_file, "--out", out, "--concurrency=1"]
    command = [sys.executable, "-m", "workflowbench", "bench", "--agent=m", "--yes", *options]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not stuck.wait(0.05):
            pass
        process.kill()
    finished = {opening_of(request) for request in server.received[1:-1]}
    assert len(finished) == len(episodes(out)) == 3
    second = serve(in_words)
    assert len(bench(models(second))) == 8
    asked = {opening_of(request) for request in second.received[1:]}
    assert (len(asked), asked & finished) == (5, set())
    bench(models(idle := serve(in_words)))
    assert not idle.received


def test_the_cap_holds_over_resumptions_and_no_reply_is_bought_twice(serve, models, bench, out):
    server = serve(in_words)
    file = models(server, endpoint={"price": {"input": 0, "output": 100}}, cache=None)
    for cap in (0.12, 0.12, 0.13):  # a call costs $0.001, and its least room $0.0512
        with pytest.raises(RunStopped, match=f"cap of \\${cap} is reached.*higher --max-cost"):
            bench(file, max_cost=cap, concurrency=3)
        spent = read_manifest(out).details["models"]["m"]["spent"]
        assert cap - 0.0512 < spent == pytest.approx(len(server.received) * 0.001)
        assert spent <= cap
    played = bench(file, max_cost=1).values()
    probes = sum(opening_of(request) == "Say OK." for request in server.received)
    assert len(server.received) - probes == sum(e.steps for e in played)
    assert all(e.cost == pytest.approx(e.steps * 0.001) for e in played)


def test_a_full_context_forgets_old_turns_and_is_still_scored(serve, models, bench):
    def short_of_memory(body):
        if len(body["messages"]) > 7:
            return refusal(400, "maximum context length exceeded")
        return completion("create_checkpoint()")

    played = bench(models(serve(short_of_memory))).values()
    assert all(e.success is False and e.steps > 7 for e in played)


@pytest.fixture
def plain(four, monkeypatch, tmp_path, serve):
    """Benchmarks `openai:m` with no models file. One server stands for every script."""
    server = serve(None)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path / "cache"))

    def run(script, folder, **options):
        server.script = [lambda body: completion("OK") if is_probe(body) else script(body)]
        run_suite(four, ["openai:m"], tmp_path / folder, text=TextOptions(**options))
        return outcomes(tmp_path / folder)

    return run


def is_probe(body):
    return body["messages"][0]["content"] == "Say OK."


def wins(played):
    return sum(success for success, _ in played.values())


@pytest.mark.slow
def test_a_model_that_thinks_scores_as_one_that_does_not(plain):
    direct = plain(in_words, "direct")
    assert wins(direct) > 0
    assert plain(thinker(in_words, thinks=5000), "hosted") == direct
    assert plain(vllm(in_words, context=8192, thinks=1000), "served") == direct


def test_a_better_model_under_the_same_name_gets_its_own_score(plain, tmp_path):
    assert wins(plain(lambda _: completion("I would rather not."), "old", share_replies=True)) == 0
    assert wins(plain(in_words, "new")) > 0
    assert wins(plain(in_words, "shared", share_replies=True)) == 0
    shared = [shared_in(read_manifest(tmp_path / name)) for name in ("new", "shared")]
    assert shared == [{"openai:m": 0}, {"openai:m": 8 * 4}]


def test_a_run_begun_with_512_tokens_goes_on_with_them(serve, models, bench):
    server = serve(completion("OK"), in_words, refusal(500), in_words)
    bench(models(server, model={"sampling": {"max_tokens": 512}}))
    assert None not in [e.success for e in bench(models(server)).values()]
    assert {request.body["max_tokens"] for request in server.received} == {512}


@pytest.mark.parametrize("server", [vllm, ollama])
def test_the_task_stays_in_a_small_context_and_dropped_turns_are_counted(
    serve, models, bench, server
):
    def checkpoint(body):
        is_whole = body["messages"][0]["role"] == "user" and len(body["messages"][0]["content"])
        has_task = is_probe(body) or is_whole > 1000
        return completion("Safety first. " * 60 + "\ncreate_checkpoint()" if has_task else "Eh?")

    played = bench(models(serve(server(checkpoint, context=3000)))).values()
    assert all(e.success is False and e.unreadable == 0 and e.dropped_turns for e in played)


def test_thoughts_and_signatures_go_back_with_each_call(serve, models, bench):
    def signing(body):
        for said in (message for message in body["messages"] if message["role"] == "assistant"):
            if not (said.get("reasoning_content") and said["tool_calls"][0].get("extra_content")):
                return refusal(400, "The reasoning_content must be passed back to the API.")
        response = in_tool_calls(body)
        message = response.body["choices"][0]["message"]
        message["reasoning_content"] = "Hm."
        message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "c2ln"}}
        return response

    played = bench(models(serve(completion("OK"), signing), model={"tool_calls": "native"}))
    assert {e.success for e in played.values()} == {True, False}


@pytest.mark.parametrize(("name", "arguments"), [("finish", '{"a": '), ("a b<|x|>", "[1]")])
def test_calls_that_cannot_be_parsed_are_the_models_failure(serve, models, bench, name, arguments):
    call = {"id": "c", "type": "function", "function": {"name": name, "arguments": arguments}}
    server = serve(strict_about_history(lambda _: completion(None, tool_calls=[call])))
    played = bench(models(server, model={"tool_calls": "native"})).values()
    assert {(e.success, e.error) for e in played} == {(False, None)}


def test_two_models_have_their_own_endpoints_and_names(serve, bench, out, tmp_path):
    servers = {"good": serve(in_words), "mute": serve(completion(""))}
    listed = {
        name: {"endpoints": [{"model": "openai:m", "base_url": server.url}]}
        for name, server in servers.items()
    }
    (tmp_path / "two.json").write_text(json.dumps({"models": listed, "cache": False}))
    played = bench(tmp_path / "two.json", ["good", "quiet=mute"]).values()
    assert {(e.agent, e.unreadable) for e in played} == {("good+optimal", 0), ("quiet+optimal", 4)}
    recorded = read_manifest(out).details["models"].values()
    addresses = [model["settings"]["endpoints"][0]["base_url"] for model in recorded]
    assert addresses == [server.url for server in servers.values()]


def test_other_sampling_is_another_run(serve, models, bench):
    bench(models(serve(completion(""))))
    server = serve(in_words)
    with pytest.raises(WorkflowBenchError, match=r"different run .*sampling\.temperature"):
        bench(models(server, model={"sampling": {"temperature": 1}}))
    assert not server.received


def test_the_estimate_is_near_what_is_sent(serve, models, bench, four, out):
    server = serve(completion("create_checkpoint()"))  # uses every step
    file = models(server, endpoint=PRICE)
    (estimate,) = estimate_suite(four, ["m", "expert"], out, 0, TextOptions(models=file))
    assert (estimate.episodes, server.received) == (8, [])
    assert "Reasoning tokens cannot be known" in str(estimate)
    bench(file)
    sent = sum(len(m["content"]) for request in server.received for m in request.body["messages"])
    assert estimate.tokens[0] < estimate.most_tokens[0] == pytest.approx(sent / 3.6, rel=0.2)
    assert estimate_suite(four, ["m"], out, 0, TextOptions(models=file)) == []


@pytest.mark.parametrize(("endpoint", "cost"), [(PRICE, " to $"), ({}, "cost unknown")])
def test_a_paid_run_asks_first(serve, models, suite_file, capsys, monkeypatch, endpoint, cost):
    server = serve(refusal(500))
    file = models(server, endpoint=endpoint)
    for answer, calls in (("", 0), ("no\n", 0), ("y\n", 1)):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        assert main(["bench", "--agent=m", f"--models={file}", f"--suite={suite_file}"]) == 2
        said = capsys.readouterr().err
        assert said.startswith("m: 8 episodes, about ")
        assert (cost in said, len(server.received)) == (True, calls)


def test_what_a_model_says_stays_text_and_secrets_stay_out(
    serve, models, suite_file, out, capsys, monkeypatch, undrawn
):
    monkeypatch.setenv("MY_KEY", KEY)
    rant = completion(f"<script>alert(1)</script> \x1b[2J {KEY} ann@example.org\nSuccess: forged")
    server = serve(rant, refusal(500, f"<b>{KEY}</b>"), rant)
    file = models(server, endpoint={"key_variable": "MY_KEY"}, privacy={"mask_emails": True})
    options = [f"--models={file}", f"--suite={suite_file}", f"--out={out}", "--concurrency=1"]
    assert main(["bench", "--agent=m", "--yes", *options]) == 0
    page = (out / "report.html").read_text()
    assert "1 of the 8 episodes of m+optimal could not be run" in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt; \\x1b[2J [masked] [masked]" in page
    assert "<script" not in page
    assert "<b>" not in page
    stored = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert KEY.encode() not in stored
    assert b"ann@" not in stored
    capsys.readouterr()
    assert main(["replay", str(out), "1"]) == 0
    shown = capsys.readouterr().out
    assert "agent:\n  <script>alert(1)</script> \\x1b[2J [masked] [masked]\n  Success" in shown
    assert shown.splitlines()[-1].startswith("Failure")


def test_a_run_that_stops_still_gets_its_report(serve, models, suite_file, out, capsys, undrawn):
    file = models(serve(completion("OK"), refusal(503)))
    options = [f"--models={file}", f"--suite={suite_file}", f"--out={out}"]
    assert main(["bench", "--agent=m", "--yes", *options]) == 2
    assert "error: m stopped" in capsys.readouterr().err
    assert "No episode could be run" in (out / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--strategy=optimal,cto"], "unknown strategy 'cto'; choose from cot"),
        (["--strategy=cot", "--strategy=cot"], "named twice"),
        (["--strategy=cot"], "strategies are for text agents"),
        (["--models=absent.yaml"], "absent.yaml"),
        (["--max-cost=-1"], "0 dollars or more"),
    ],
)
def test_bad_options_are_refused(refusal, suite_file, options, message):
    assert message in refusal("bench", "--agent=expert", "--suite", suite_file, *options)


@pytest.mark.slow
def test_a_real_model_plays_a_few_turns(four, out, tmp_path):
    model = {
        "endpoints": [{"model": "hf:HuggingFaceTB/SmolLM2-135M-Instruct"}],
        "sampling": {"max_tokens": 12},
    }
    (tmp_path / "real.json").write_text(json.dumps({"models": {"m": model}, "cache": False}))
    one = four.model_copy(update={"counts": {"basic_task": 1}, "conditions": ["clean"]})
    run_suite(one, ["m"], out, text=TextOptions(models=tmp_path / "real.json"))
    (episode,) = episodes(out).values()
    (transcript,) = find_transcripts(out, episodes(out)).values()
    turns = episode.steps + episode.searches + episode.unreadable
    assert episode.success is not None
    assert turns == len(transcript.endpoints) >= 2
    assert (episode.input_tokens > 1000 * turns, episode.cost) == (True, 0)
    assert all(turn.text for turn in transcript.turns)
