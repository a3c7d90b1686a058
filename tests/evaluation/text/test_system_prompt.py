"""System prompts, from the command line and from a models file."""

import json

import pytest

from tests.evaluation.text.players import in_words
from workflowbench import RunStopped, TextOptions, load_results, run_suite
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import load_model, run_sync
from workflowbench.runs.manifest import read_manifest

PRICE = {"price": {"input": 1, "output": 10}}


def prompts_at(server):
    firsts = [request.body["messages"][0] for request in server.received]
    return {first["content"] for first in firsts if first["role"] == "system"}


def test_two_prompts_are_two_agents(serve, four, tmp_path):
    servers = {"bold": serve(in_words), "careful": serve(in_words)}
    (tmp_path / "own").mkdir()
    entries = {}
    for name, server in servers.items():
        (tmp_path / "own" / f"{name}.md").write_text(f"Be {name}.\n")
        endpoints = [{"model": "openai:m", "base_url": server.url}]
        entries[name] = {"endpoints": endpoints, "system_prompt": f"{name}.md"}
    (file := tmp_path / "own" / "models.json").write_text(json.dumps({"models": entries}))
    run_suite(four, list(servers), tmp_path / "run", text=TextOptions(models=file))
    assert load_results(tmp_path / "run")["agent"].nunique() == 2
    recorded = read_manifest(tmp_path / "run").config["text_agents"]
    for name, server in servers.items():
        assert prompts_at(server) == {recorded[name]["system_prompt"]} == {f"Be {name}."}
    (tmp_path / "own" / "bold.md").write_text("Be bolder.")
    with pytest.raises(WorkflowBenchError, match=r"bold\.system_prompt was 'Be bold\.'"):
        run_suite(four, list(servers), tmp_path / "run")


def test_the_option_overrides_the_file_and_a_resumed_run_keeps_it(
    serve, models, suite_file, four, tmp_path, undrawn
):
    server, out = serve(in_words), tmp_path / "run"
    (tmp_path / "file.md").write_text("From the file.")
    (tmp_path / "option.md").write_text("From the option.")
    file = models(server, endpoint=PRICE, model={"system_prompt": "file.md"})
    options = ["--agent=m", f"--models={file}", f"--suite={suite_file}", f"--out={out}", "--yes"]
    assert main(["bench", *options, "--system-prompt=option.md", "--max-cost=0.016"]) == 2
    (tmp_path / "option.md").unlink()
    assert run_suite(four, ["m"], out, text=TextOptions(max_cost=5))
    assert prompts_at(server) == {"From the option."}


def test_a_masked_prompt_is_never_sent_in_place_of_the_real_one(serve, models, four, tmp_path):
    file = models(serve(in_words), endpoint=PRICE, privacy={"mask_emails": True})
    text = TextOptions(models=file, system_prompt="Write to a@example.com.", max_cost=0.001)
    with pytest.raises(RunStopped):
        run_suite(four, ["m"], tmp_path / "run", text=text)
    assert "a@example.com" not in (tmp_path / "run" / "manifest.json").read_text()
    with pytest.raises(WorkflowBenchError, match="system_prompt_hash"):
        run_suite(four, ["m"], tmp_path / "run")


def test_a_callers_own_system_message_is_joined_to_it(serve, models, tmp_path):
    (tmp_path / "prompt.md").write_text("First.")
    server = serve(in_words)
    model = load_model("m", models(server, model={"system_prompt": "prompt.md"}))
    messages = [{"role": "system", "content": "Second."}, {"role": "user", "content": "hi"}]
    run_sync(model.complete(messages))
    model.close()
    assert prompts_at(server) == {"First.\n\nSecond."}


def test_what_cannot_be_used_is_refused(four, tmp_path):
    (tmp_path / "blank.md").write_text(" \n")
    for given, said in [
        (tmp_path / "absent.md", "cannot read"),
        (tmp_path / "blank.md", "is empty"),
        ("x" * 200_001, "over 200,000 characters"),
    ]:
        with pytest.raises(WorkflowBenchError, match=said):
            TextOptions(system_prompt=given)
    with pytest.raises(WorkflowBenchError, match="is for language models"):
        run_suite(four, ["follower"], tmp_path / "run", text=TextOptions(system_prompt="Hello."))
