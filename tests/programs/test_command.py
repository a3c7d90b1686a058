"""`workflowbench program run`, against a chat server on loopback."""

import json
from pathlib import Path

import pytest

from tests.llm.loopback import Server, completion, refusal
from tests.llm.providers import thinker
from tests.programs.samples import MATH, QA, workflow
from workflowbench.cli import main


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("p.jsonl").write_text("\n".join(json.dumps(each.to_row()) for each in (MATH, QA)))
    with Server(completion("42")) as started:
        monkeypatch.setenv("OPENAI_BASE_URL", started.url)
        yield started


@pytest.fixture
def run(server, capsys):
    def command(*arguments):
        status = main(["program", "run", *arguments, "--problems=p.jsonl", "--model=openai:m"])
        return status, *capsys.readouterr()

    return command


def test_a_folder_is_scored_and_its_episodes_stored(run, server):
    Path("round_1").mkdir()
    Path("round_1/graph.py").write_text(workflow("return self.llm(prompt_custom.ASK + problem)"))
    Path("round_1/prompt.py").write_text("ASK = 'Bitte schön: '", encoding="utf-8-sig")
    status, out, _ = run("round_1", "--out", "new/episodes.jsonl")
    assert status == 0
    assert out.startswith("accuracy 50.0% (95% interval 9.5% to 90.5%), mean reward 0.600")
    assert "2 × repaired: line 7: added await" in out
    assert server.received[-1].body["messages"][0]["content"].startswith("Bitte schön: ")
    stored = Path("new/episodes.jsonl").read_text()
    rows = {row["problem_id"]: row for row in map(json.loads, stored.splitlines())}
    assert (rows["m"]["format_version"], rows["m"]["reward"], rows["q"]["reward"]) == (1, 1.0, 0.2)

    assert "exists already" in run("round_1", "--out", "new/episodes.jsonl")[2]
    assert Path("new/episodes.jsonl").read_text() == stored


def test_json_scores_of_a_draw_by_ratio(run):
    scores = json.loads(run("direct", "--json", "--limit=1", "--ratio=math=1")[1])
    assert (scores["accuracy"], list(scores["domains"])) == (1.0, ["math"])


def test_replies_that_are_cut_off_are_counted_and_can_be_made_longer(run, server):
    server.script = [completion("First, 6 times", "length")]
    assert "2 × a reply was cut off" in run("direct", "--max-tokens=900")[1]
    assert 900 in server.received[-1].body.values()


def test_a_search_is_not_resumed_with_other_replies(server, capsys):
    Path("p.jsonl").write_text(
        "\n".join(json.dumps(MATH.to_row() | {"problem": text}) for text in ("6 * 7?", "7 * 6?"))
    )
    search = ["program", "search", "--problems=p.jsonl", "--model=openai:m", "--rounds=0"]
    assert main([*search, "--out=s", "--max-tokens=900"]) == 0
    assert 900 in server.received[-1].body.values()
    assert main([*search, "--out=s", "--resume"]) == 0
    assert main([*search, "--out=s", "--resume", "--max-tokens=800"]) == 2
    assert "sampling" in capsys.readouterr().err
    assert main([*search, "--operators=json:__name__"]) == 2


def test_a_model_has_room_to_think_and_its_thoughts_are_not_its_answer(run, server):
    server.script = [thinker(lambda _: completion("[THINK]\\boxed{41}[/THINK]42"), thinks=5000)]
    assert run("direct")[1].startswith("accuracy 50.0%")


def test_another_runs_replies_are_used_only_on_request(run, server):
    run("direct", "--share-replies")
    server.script = [completion("41")]
    assert run("direct")[1].startswith("accuracy 0.0%")
    shared = json.loads(run("direct", "--share-replies", "--json")[1])
    assert (shared["accuracy"], shared["shared_replies"]) == (0.5, 2)


def test_a_stopped_run_goes_on_with_its_replies_its_sampling_and_its_cap(run, server):
    endpoint = {"model": "openai:m", "price": {"input": 0, "output": 1000}}
    Path("m.json").write_text(json.dumps({"models": {"openai:m": {"endpoints": [endpoint]}}}))
    command = ["direct", "--models=m.json", "--out=e.jsonl", "--concurrency=1"]
    assert "cap of $0.025" in run(*command, "--max-cost=0.025", "--max-tokens=10")[2]
    assert "cap of $0.025" in run(*command)[2]
    assert "different run" in run(*command, "--max-cost=1", "--limit=1")[2]
    assert len(Path("e.jsonl").read_text().splitlines()) == 1
    assert run(*command, "--max-cost=1")[0] == 0
    asked = [sent.body for sent in server.received if "Say OK." not in str(sent.body)]
    assert [body["max_tokens"] for body in asked] == [10, 10]
    assert len(Path("e.jsonl").read_text().splitlines()) == 2
    assert not Path("e.jsonl.unfinished").exists()


def test_an_invalid_program_says_why_and_calls_nothing(run, server):
    Path("graph.py").write_text("import os\n" + workflow("return 1"))
    status, out, _ = run("graph.py")
    assert (status, server.received) == (1, [])
    assert "2 × invalid: line 1: remove the import of os" in out


def test_a_programs_words_cannot_steer_the_terminal(run):
    Path("graph.py").write_text(workflow("raise ValueError('\\x1b[2J')\nreturn 1"))
    out = run("graph.py")[1]
    assert "crashed: ValueError" in out
    assert "\x1b" not in out


def test_a_refused_key_stops_the_run_before_it_starts(run, server):
    server.script = [refusal(401)]
    status, out, error = run("direct", "--out", "episodes.jsonl")
    assert (status, out, error.count("\n"), len(server.received)) == (2, "", 1, 1)
    assert not Path("episodes.jsonl").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "cannot read missing.py"),
        (["self-consistent"], "self-consistency"),
        (["."], "a folder without a graph.py"),
        (["direct", "--ratio=math=1"], "--ratio needs --limit"),
        (["direct", "--limit=1", "--ratio=math"], "a ratio is like math=2"),
        (["direct", "--limit=5", "--ratio=math=1"], "too few problems"),
        (["direct", "--timeout=0"], "must be above zero"),
        (["direct", "--operators=nowhere:register"], "cannot import 'nowhere'"),
        (["direct", "--operators=json:__name__"], "is not a function"),
        (["direct", "--operators=json:loads"], "takes no arguments"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, message):
    status, _, error = run(*arguments)
    assert (status, error.count("\n")) == (2, 1)
    assert message in error
