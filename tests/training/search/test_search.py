import json
import math
import random
import re

import pytest

from tests.llm.loopback import Server, completion
from tests.training import programs
from tests.training.programs import CAREFUL, PLAIN, RETURN, REVISE, SPOIL, program, sums
from workflowbench.cli import main
from workflowbench.errors import WorkflowBenchError
from workflowbench.llm import ProviderError, Reply, SpendingCap, scripted_model
from workflowbench.programs import Program, ProgramRunner, read_program
from workflowbench.runs.manifest import read_manifest
from workflowbench.training.search import SearchSettings, search_programs
from workflowbench.training.search.proposals import propose
from workflowbench.training.search.tree import Node, ProgramScore, parent_probabilities

EDITS = {
    "ask for care": (PLAIN, CAREFUL),
    "add a reviser": (RETURN, REVISE + RETURN),
    "spoil the answer": (RETURN, SPOIL + RETURN),
    "break the syntax": (RETURN, "(((\n"),
}
BEST = program(CAREFUL, REVISE)


def blind_editor(prompt, seed):
    """Makes any edit that it is not told was tried. It knows nothing of what is good."""
    shown = re.search(r"```python\n(.*?)```", prompt, re.DOTALL)
    if not shown:
        return "OK"
    fresh = [name for name in EDITS if not re.search(rf": {name}( \(line|$)", prompt, re.M)]
    name = random.Random(seed).choice(fresh or list(EDITS))
    return f"<change>{name}</change>\n```python\n{shown[1].replace(*EDITS[name])}```"


def edit(request):
    return blind_editor(
        request.messages[min(1, len(request.messages) - 1)]["content"], request.sample
    )


def add(request):
    return programs.answer(request.prompt)


@pytest.fixture
def search(tmp_path):
    def run(name="search", executor=add, editor=edit, limit=None, resume=False, **changes):
        cap = limit and SpendingCap(limit)
        model, optimizer = (scripted_model(s, price=(1, 1), cap=cap) for s in (executor, editor))
        run.models.extend([model, optimizer])
        starts = changes.pop("starts", [Program(program(PLAIN))])
        settings = SearchSettings(**{"proposal_tokens": 100} | changes)
        with ProgramRunner(model) as runner:
            return search_programs(
                runner,
                optimizer,
                sums(8),
                tmp_path / name,
                starts=starts,
                settings=settings,
                cap=cap,
                resume=resume,
            )

    run.models = []
    return run


def test_it_finds_the_best_program_stops_on_the_plateau_and_tests_once(search):
    asked, told = [], []
    result = search(
        executor=lambda request: asked.append(request.prompt) or add(request),
        editor=lambda request: told.append(str(request.messages)) or edit(request),
    )
    assert read_program(result.folder / "best").source == BEST
    assert result.nodes[0].score.accuracy == 0
    assert (result.best.score.reward, result.test.reward, result.test.problems) == (1, 1, 4)
    assert len(result.nodes) == result.best.id + 1 + 5
    test_ids = read_manifest(result.folder).details["test_problems"]
    for problem in (each for each in sums(8) if each.id in test_ids):
        assert sum(problem.text in prompt for prompt in asked) == 2  # the best one's two calls
        assert not any(problem.text in prompt for prompt in told)
    assert (result.folder / "score_against_cost.png").read_bytes().startswith(b"\x89PNG")


def test_the_summary_counts_replies_that_were_cut_off(search):
    result = search(executor=lambda _: Reply("First, we", finish_reason="length"), rounds=1)
    assert result.test.cut_off == 4
    assert "replies cut off: 4 (raise --max-tokens)" in str(result)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 5))
def test_it_reaches_the_best_score_from_other_seeds(search, seed):
    def undoing(request):
        """Spoiling a spoilt program mends it, or one early slip could never be undone."""
        reply = edit(request)
        return reply.replace(SPOIL, "") if reply.count(SPOIL) > 1 else reply

    # A blind editor needs more tries than a model, and its best may hold a needless step.
    result = search(editor=undoing, seed=seed, patience=15, rounds=40)
    assert (result.best.score.accuracy, result.test.accuracy) == (1, 1)


@pytest.mark.slow
def test_a_search_that_is_cut_off_resumes_as_if_it_had_not_been(search, tmp_path):
    whole, calls = search("whole", rounds=2), iter(range(7))

    def dying(request):
        return ProviderError("down") if next(calls, None) is None else add(request)

    with pytest.raises(WorkflowBenchError, match=r"problems went unscored .*down.* 1 programs"):
        search(executor=dying, rounds=2)
    assert read_manifest(tmp_path / "search").status == "stopped"
    assert (tmp_path / "search/best/graph.py").exists()
    with (tmp_path / "search/programs.jsonl").open("a") as file:
        file.write('{"id":1,"par')
    resumed = search(resume=True, rounds=2)
    assert (resumed.nodes, resumed.test) == (whole.nodes, whole.test)
    again = search(executor=[], editor=[], resume=True, rounds=2)
    assert (again.test, again.usage) == (resumed.test, resumed.usage)
    with pytest.raises(WorkflowBenchError, match="tasks differ"):
        search(resume=True, test_share=0.25)


def test_the_cap_holds_over_all_sittings(search):
    def spent():
        return sum(model.spent for model in search.models)

    for resume in (False, True):
        with pytest.raises(WorkflowBenchError, match="spending cap"):
            search(limit=0.004, resume=resume)
        assert 0 < spent() <= 0.004
    assert search(limit=1, resume=True, rounds=1).usage.cost == pytest.approx(spent())


def test_what_a_resume_changes_is_told_and_kept(search, caplog):
    search(limit=1, rounds=0)
    assert read_manifest(search(resume=True, limit=math.inf, rounds=1).folder).details[
        "changes"
    ] == [
        {"step": 1, "setting": "rounds", "old": 0, "new": 1},
        {"step": 1, "setting": "max_cost", "old": 1, "new": None},
    ]
    assert "max_cost is None; it was 1" in caplog.text


def test_a_resume_keeps_the_cap_and_the_settings_that_it_is_not_given(search, tmp_path):
    for given in ({"limit": 0.004, "patience": 9, "seed": 3}, {"resume": True}):
        with pytest.raises(WorkflowBenchError, match="spending cap"):
            search(**given)
    assert sum(model.spent for model in search.models) <= 0.004
    assert read_manifest(tmp_path / "search").details["changes"] == []


@pytest.mark.slow
def test_the_command_resumes_with_its_options_from_any_folder(tmp_path, monkeypatch, capsys):
    def respond(body):
        better = f"<change>care</change>\n```python\n{BEST}```"
        asked = body["messages"][-1]["content"]
        return completion(better if body["model"] == "editor" else programs.answer(asked))

    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(program(PLAIN))
    programs.write_problems(tmp_path / "sums.jsonl", sums(8))
    with Server(respond) as server:
        priced = {"base_url": server.url, "price": {"input": 1, "output": 1}}
        models = {n: {"endpoints": [{"model": f"openai:{n}", **priced}]} for n in ("add", "editor")}
        (tmp_path / "models.json").write_text(json.dumps({"models": models}))
        first = "--model=add --optimizer=editor --models=models.json --start=mine.py --rounds=1"
        first += " --problems=sums.jsonl --max-cost=0.001 --max-tokens=50 --timeout=30 --limit=3"
        assert main(["program", "search", *first.split(), "--out=out"]) == 2
        monkeypatch.chdir(tmp_path / "out")
        resume = ["program", "search", "--resume", "--out=."]
        assert main(resume) == 2
        assert capsys.readouterr().err.count("spending cap of $0.001 is reached") == 2
        assert main([*resume, "--max-cost=inf"]) == 0
        assert main(resume) == 0
    changes = read_manifest(tmp_path / "out").details["changes"]
    assert [(each["setting"], each["new"]) for each in changes] == [("max_cost", None)]
    assert "its 1 rounds are done" in capsys.readouterr().out


def test_a_passing_failure_is_retried_and_never_scored_as_wrong(search):
    failures = [ProviderError("busy")]

    def flaky(request):
        return failures.pop() if failures and "What" in request.prompt else add(request)

    result = search(executor=flaky, rounds=0, starts=[Program(BEST)])
    assert (result.best.score.reward, result.best.score.problems, failures) == (1, 4, [])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"starts": [Program("x = 1")]}, "starting program 1 .*class Workflow"),
        ({"editor": [ProviderError("wrong key")]}, "wrong key"),
        ({"test_share": 0.01}, "has 8 and 0"),
    ],
)
def test_what_cannot_work_is_refused_before_a_folder_is_made(search, tmp_path, changes, cause):
    with pytest.raises(WorkflowBenchError, match=cause):
        search(**changes)
    assert not (tmp_path / "search").exists()


def node(number, parent, reward, change="", source=None, **more):
    score = None if reward is None else ProgramScore(reward, 0, 1, 0, 1, (0, 1))
    return Node(number, parent, change, source or Program(f"x = {number}"), score, **more)


def test_better_parents_are_likelier_and_a_start_always_has_a_chance():
    nodes = [node(0, None, 0.1), *(node(n, 0, 0.5 + n / 50) for n in range(1, 7))]
    parents, probabilities = parent_probabilities(nodes)
    assert [parent.id for parent in parents] == [6, 5, 4, 3, 0]
    assert list(probabilities) == sorted(set(probabilities), reverse=True)
    assert (probabilities.sum(), probabilities[-1]) == pytest.approx((1, 0.3 / 5), abs=1e-3)


def test_the_optimizer_is_told_what_happened_below_the_parent_and_why_a_reply_is_unusable():
    parent = node(1, 0, 0.5, "one", Program(program(PLAIN), "A = 'old'"), failures=("a slip",))
    nodes = [node(0, None, 0.2), parent, node(2, 0, 0.9, "elsewhere"), node(3, 1, 0.6, "good")]
    nodes += [node(4, 3, 0.3, "bad"), node(5, 1, None, "broken", fault="no class")]
    tagged = program(PLAIN.replace('""', '"<change>x</change>"'))
    replies = ["x = 1", program(PLAIN), f"```python\n{tagged}```\n<prompts>\nA = 'new'\n</prompts>"]
    seen = []
    model = scripted_model(lambda request: seen.append(request.prompt) or replies.pop(0))
    child = propose(model, nodes, parent, ["qa"], 100, 0)
    for part in ("helped (+0.100): good", 'hurt (-0.300): bad (after "good")', "unusable: broken"):
        assert part in seen[0]
    assert "a slip" in seen[0]
    assert "A = 'old'" in seen[0]
    assert "elsewhere" not in seen[0]
    assert "class Workflow" in seen[1]
    assert "scored already" in seen[2]
    assert (child.id, child.parent, child.fault) == (6, 1, "")
    assert child.program == Program(tagged, "A = 'new'\n")


def test_the_command_searches_from_a_users_program(tmp_path, capsys):
    def respond(body):
        prompt = body["messages"][-1]["content"]
        better = f"<change>care\x1b[2J</change>\n```python\n{BEST}```"
        return completion(better if body["model"] == "editor" else programs.answer(prompt))

    (tmp_path / "mine.py").write_text(program(PLAIN, REVISE))
    with Server(respond) as server:
        models = {
            name: {"endpoints": [{"model": f"openai:{name}", "base_url": server.url}]}
            for name in ("adder", "editor")
        }
        (tmp_path / "models.json").write_text(json.dumps({"models": models, "cache": False}))
        command = ["program", "search", "--model=adder", "--optimizer=editor", "--rounds=1"]
        command += [f"--models={tmp_path}/models.json", f"--start={tmp_path}/mine.py"]
        command += ["--problems", programs.write_problems(tmp_path / "sums.jsonl", sums(8))]
        assert main([*command, f"--out={tmp_path}/out"]) == 0
        assert main([*command, f"--out={tmp_path}/out"]) == 2
    printed = capsys.readouterr()
    assert "test:       reward 1.000" in printed.out
    assert "cost unknown" in printed.out
    assert "program 1, from 0: reward 1.000: care [2J" in printed.err
    assert "pass --resume" in printed.err
