import json

import numpy as np
import pytest

from tests.agents.planning_models import answer, knowing
from tests.llm.conftest import serve  # noqa: F401
from tests.llm.loopback import completion, refusal
from workflowbench.agents.planners import load_planner
from workflowbench.cli import main
from workflowbench.envs.plan import score_plan, scored_task
from workflowbench.evaluation.planner_scores import score_planner
from workflowbench.llm import ProviderError, SpendingCap, scripted_model

COUNT = 12


@pytest.fixture(scope="module")
def backward():
    return score_planner("backward", "validation", COUNT)


@pytest.fixture(scope="module")
def tasks(backward):
    return [scored_task(task)[0] for task in backward.tasks["task"]]


@pytest.mark.parametrize("planner", ["top-k", "forward", "backward", "cosine"])
def test_a_chooser_scores_as_in_the_environment(planner):
    rows, choose = score_planner(planner, "validation", COUNT).tasks, load_planner(planner)
    for row in rows.itertuples():
        task, scored = scored_task(row.task)
        _, info = score_plan(task, choose(scored))
        assert (row.success, row.progress) == (info["is_success"], info["progress"])
        assert (row.node_f1, row.edge_f1) == (info["node_f1"], info["edge_f1"])
    assert "rounds" not in rows


def test_a_count_samples_the_whole_split_and_unseen_domains_are_apart():
    score = score_planner(load_planner("backward"), "test", 30)
    rows, summary = score.tasks, score.summary
    assert rows["task_type"].nunique() >= 3
    assert summary["tasks"].tolist() == [
        30,
        (~rows["unseen_domain"]).sum(),
        rows["unseen_domain"].sum(),
    ]
    assert summary["success"]["unseen"] == rows["success"][rows["unseen_domain"]].mean()
    assert (summary["low"] <= summary["success"]).all()
    assert (summary["high"] - summary["low"] > 0.25).all()


def test_a_models_mistakes_are_scored_and_its_providers_are_not(tasks, caplog):
    def change(task, calls):
        lines = [ProviderError("down"), "rubbish", '{"cannot": "any of it"}']
        return dict(zip([t.id for t in tasks], lines, strict=False)).get(task.id, answer(calls))

    model = scripted_model(knowing(tasks, change), price=(1, 2))
    score = score_planner(model, "validation", COUNT)
    assert list(score.unscored) == [tasks[0].id]
    assert "1 of 12 tasks got no plan" in caplog.text
    assert score.tasks["success"].tolist() == [False, False] + [True] * 9
    row = score.summary.loc["all"]
    expected = [
        11,
        9 / 11,
        9 / 11,
        3 / 11,
        1 / 11,
        1 / 11,
        model.usage.input_tokens,
        model.usage.cost,
    ]
    keys = ["tasks", "success", "node_f1", "rounds", "invalid", "declined", "input_tokens", "cost"]
    assert np.allclose(row[keys].astype(float), expected)
    with pytest.raises(ProviderError, match="down"):
        score_planner(scripted_model(lambda _: ProviderError("down")), "validation", 2)


def test_the_cap_holds_and_what_was_paid_for_is_scored(tasks):
    model = scripted_model(knowing(tasks), price=(1, 1), cap=SpendingCap(0.05))
    score = score_planner(model, "validation", COUNT)
    assert 0 < model.usage.cost <= 0.05
    assert 0 < len(score.tasks) == COUNT - len(score.unscored) < COUNT


def test_the_command_prints_a_table_or_json(backward, capsys):
    command = ["plan", "--planner", "backward", "--score", "validation", "--count", str(COUNT)]
    assert main(command) == 0
    success = backward.summary["success"]["all"]
    assert f"{100 * success:.1f} [" in capsys.readouterr().out
    assert main([*command, "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert document["summary"]["all"]["success"] == pytest.approx(success)
    assert len(document["tasks"]) == COUNT


def test_the_command_asks_before_it_pays_and_tells_of_unscored_tasks(serve, monkeypatch, capsys):  # noqa: F811
    server = serve(refusal(400, "filtered"), completion('{"cannot": "any"}', usage=None))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setattr("sys.stdin.readline", lambda: "", raising=False)
    command = ["plan", "--planner", "openai:m", "--score", "validation", "--count", "3"]
    assert main(command) == 2
    assert "openai:m: 3 plans, about" in capsys.readouterr().err
    assert not server.received
    assert main([*command, "--yes"]) == 1
    assert "unknown" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either a REQUEST or --score"),
        (["sum it", "--score", "test"], "either a REQUEST or --score"),
        (["sum it", "--count", "3"], "--count is for --score"),
        (["sum it", "--temperature", "1"], "for language models"),
        (["--score", "tests", "--planner", "top-k"], "unknown split 'tests'"),
        (["--score", "validation", "--count", "301", "--planner", "top-k"], "from 1 to 300"),
        (["--score", "test", "--catalog", "mine.yaml"], "built-in tasks"),
        (["--score", "test", "--planner", "gpt-4o"], "named as openai:NAME"),
    ],
)
def test_bad_options_are_refused(capsys, arguments, cause):
    assert main(["plan", *arguments]) == 2
    assert cause in capsys.readouterr().err
