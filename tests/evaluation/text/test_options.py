"""What `bench` sends to a model, keeps on resuming, and says of cut and unreadable replies."""

import pytest

from tests.evaluation.text.players import episodes, in_words
from tests.llm.loopback import completion, refusal
from workflowbench.cli import main
from workflowbench.runs.manifest import read_manifest


@pytest.fixture
def bench(suite_file, tmp_path, capsys, monkeypatch, undrawn):
    """Runs the command, and gives its status and what it printed, on one line."""
    monkeypatch.setenv("WORKFLOWBENCH_CACHE", str(tmp_path / "cache"))

    def run(models, *options, out="run"):
        first = ["--suite", suite_file, "--agent", "m", "--models", models] if models else []
        status = main(["bench", "--yes", "--out", out, *map(str, [*first, *options])])
        return status, " ".join(" ".join(capsys.readouterr()).split())

    return run


@pytest.mark.slow
def test_a_resumed_run_keeps_its_cap_and_its_sampling(bench, serve, models, tmp_path):
    server = serve(in_words)
    file = models(server, endpoint={"price": {"input": 1, "output": 100}})
    options = ["--max-cost", 0.03, "--max-tokens", 50, "--temperature", 0.7]
    for status, printed in (bench(file, *options), bench(None)):
        assert status == 2
        assert "cap of $0.03" in printed
    assert read_manifest(tmp_path / "run").details["models"]["m"]["spent"] <= 0.03
    assert bench(None, "--max-cost", "inf")[0] == 0
    assert len(episodes(tmp_path / "run")) == 8
    last = server.received[-1].body
    assert (last["temperature"], last.get("max_tokens") or last["max_completion_tokens"]) == (
        0.7,
        50,
    )
    assert "max_tokens was 50, not 60" in bench(None, "--max-tokens", 60)[1]


@pytest.mark.slow
def test_cut_off_and_unreadable_replies_are_shown(bench, serve, models, tmp_path):
    _, printed = bench(models(serve(completion("<|call|>the<b>", "length"))))
    played = episodes(tmp_path / "run").values()
    cut = sum(e.cut_off for e in played)
    assert cut == sum(e.unreadable for e in played) > 0
    page = (tmp_path / "run/report.html").read_text()
    for text in (printed, page):
        assert f"had {cut} replies cut off at the limit of tokens, in 8 of its 8" in text
        assert "tool_calls: native" not in text
    assert 'such as "<|call|>the<b>"' in printed
    assert "the<b>" not in page


@pytest.mark.slow
def test_dropped_turns_are_shown(bench, serve, models, tmp_path):
    def short_context(body):
        if len(body["messages"]) > 3:
            return refusal(400, "This model's maximum context length is 100 tokens")
        return completion("create_checkpoint()")

    _, printed = bench(models(serve(short_context)))
    dropped = [e.dropped_turns for e in episodes(tmp_path / "run").values()]
    assert dropped == [e.steps - 2 for e in episodes(tmp_path / "run").values()]
    assert f"had {sum(dropped)} earlier turns dropped" in printed
    assert "cut off" not in printed
    assert "could not be read" not in printed


@pytest.mark.slow
def test_replies_of_other_runs_are_used_only_when_asked_for_and_shown(bench, serve, models):
    file = models(serve(in_words), cache=None)
    assert "from other runs" not in bench(file, "--share-replies", out="first")[1]
    assert "from other runs" not in bench(file, out="second")[1]
    assert "replies in third from other runs" in bench(file, "--share-replies", out="third")[1]


def test_sampling_is_refused_where_no_model_would_get_it(bench):
    status, printed = bench(None, "--suite", "smoke", "--agent", "expert", "--temperature", 1)
    assert status == 2
    assert "are for language models" in printed


@pytest.mark.slow
def test_whole_replies_that_are_unreadable_point_to_native_calls(bench, serve, models):
    assert "tool_calls: native" in bench(models(serve(completion("<|call|>the"))))[1]
