"""A planner's plans as a condition: they are stored, paid for once, and held to the cap."""

import io
import json

import pytest

from tests.agents.planning_models import answer, reference_calls, request_in
from tests.llm.loopback import completion, refusal
from workflowbench import RunStopped, TextOptions, WorkflowBenchError, load_results, run_suite
from workflowbench.agents import planners
from workflowbench.cli import main
from workflowbench.evaluation.run.mcp.session import open_session
from workflowbench.evaluation.run.replay import replay
from workflowbench.evaluation.run.store import stored_episodes
from workflowbench.llm.ledger import paid_in, spent_in
from workflowbench.runs.lines import read_lines
from workflowbench.runs.manifest import read_manifest
from workflowbench.workflows.source import load_tasks

PRICED = {"price": {"input": 1, "output": 1}}


def with_plans(suite, *conditions, **changes):
    return suite.model_copy(update={"conditions": list(conditions), **changes})


@pytest.fixture(scope="module")
def tasks(four):
    return load_tasks(four.source())


@pytest.fixture
def planner(serve, tasks):
    """A server that plans each task by `change`, and as an agent finishes at once."""

    def start(change=lambda at, calls: answer(calls)):
        def respond(body):
            requests = [task.request for task in tasks]
            if (request := request_in(body["messages"])) is None:
                return completion("finish()")
            at = requests.index(request)
            line = change(at, reference_calls(tasks[at]))
            tokens = 2500 * len(body["messages"]), 300
            return completion(line, usage=tokens) if isinstance(line, str) else line

        return serve(respond)

    return start


def planning_calls(server):
    return sum(request_in(each.body["messages"]) is not None for each in server.received)


def mistakes(at, calls):
    unknown = [{"tool": "teleport", "reason": "Fast."}, *calls]
    return [answer(calls), answer(unknown), '{"cannot": "any of it"}', answer(calls[::-1])][at]


@pytest.mark.slow
def test_a_models_mistakes_are_played_and_it_is_never_asked_again(
    four, tasks, planner, models, tmp_path, undrawn
):
    server, out = planner(mistakes), tmp_path / "run"
    file = models(server, endpoint=PRICED)
    suite = with_plans(four, "generated:m", fault_rate=0.0)
    assert run_suite(suite, ["follower", "expert-graph"], out, text=TextOptions(models=file)) == 8
    assert planning_calls(server) == 1 + 4 + 1 + 4
    results = load_results(out).query("agent == 'follower'")
    assert results["success"].tolist()[:3] == [True, True, False]
    stored = {row["task"]: row["plan"] for row in read_lines(out / "plans.jsonl")}
    assert stored[tasks[1].id]["steps"][0]["tool"] == "teleport"
    assert paid_in(read_manifest(out))["generated:m"].calls == len(server.received)

    asked, whole = len(server.received), (out / "episodes.jsonl").read_text()
    (out / "episodes.jsonl").write_text(whole.partition("\n")[0] + "\n")
    file.write_text("{}")  # the model is gone
    assert main(["bench", "--out", str(out)]) == 0
    assert (out / "episodes.jsonl").read_text() == whole
    shown = replay(out, list(stored_episodes(out))[3])
    assert f"1. {tasks[3].plan.steps[-1].tool}(" in " ".join(shown.split())
    note = "of 4 plans, 2 stayed invalid, 1 were declined and 1 lost steps"
    assert note in (out / "report.html").read_text()
    assert len(server.received) == asked


@pytest.mark.slow
def test_workers_and_sweeps_get_the_stored_plans(four, planner, models, tmp_path):
    server = planner(mistakes)
    suite = with_plans(four, "generated:m", sweep={"toolbox_size": [19, 21]})
    text = TextOptions(models=models(server))
    run_suite(suite, ["follower"], tmp_path / "two", text=text, workers=2)
    assert planning_calls(server) == 10
    run_suite(suite, ["follower"], tmp_path / "one", text=text)
    assert list(stored_episodes(tmp_path / "one")) == list(stored_episodes(tmp_path / "two"))


def test_a_providers_failure_stops_the_run_and_only_the_lacking_plan_is_asked_for(
    four, planner, models, tmp_path
):
    down = [2]
    server = planner(lambda at, calls: refusal(500) if at in down else answer(calls))
    out, file = tmp_path / "run", models(server)
    suite = with_plans(four, "clean", "generated:m")
    with pytest.raises(RunStopped, match="generated:m lacks 1 of its plans"):
        run_suite(suite, ["follower"], out, text=TextOptions(models=file))
    assert not (out / "episodes.jsonl").exists()
    assert (read_manifest(out).status, read_manifest(out).suite_hash) == ("stopped", None)
    with pytest.raises(WorkflowBenchError, match=r"different run \(planners.*temperature"):
        run_suite(suite, ["follower"], out, text=TextOptions(temperature=1))
    down.clear()
    assert run_suite(suite, ["follower"], out) == 8
    assert planning_calls(server) == 5
    run_suite(suite, ["follower"], tmp_path / "whole", text=TextOptions(models=file))
    assert read_manifest(out).suite_hash == read_manifest(tmp_path / "whole").suite_hash
    assert "stopped" not in read_manifest(out).details


def test_planning_and_agents_share_one_cap_over_resumptions(four, planner, models, tmp_path):
    server, out = planner(), tmp_path / "run"
    file, suite = models(server, endpoint=PRICED), with_plans(four, "generated:m")

    def paid():
        plans = planning_calls(server)
        return (5300 * plans + 110 * (len(server.received) - plans)) / 1e6

    with pytest.raises(RunStopped, match=r"of its plans.*higher --max-cost"):
        run_suite(suite, ["m"], out, text=TextOptions(models=file, max_cost=0.03))
    assert 0 < planning_calls(server) < 4
    assert spent_in(read_manifest(out)) == pytest.approx(paid())
    with pytest.raises(RunStopped, match=r"cap of \$0.03"):
        run_suite(suite, ["m"], out)
    assert paid() <= 0.03
    assert run_suite(suite, ["m"], out, text=TextOptions(max_cost=1)) == 4
    assert planning_calls(server) == 4
    assert run_suite(suite, ["m"], out, text=TextOptions(max_tokens=32_768)) == 0
    assert spent_in(read_manifest(out)) == pytest.approx(paid())


@pytest.mark.slow
def test_bench_estimates_the_planning_and_asks_first(
    suite_file, planner, models, monkeypatch, capsys, tmp_path, undrawn
):
    server = planner()
    command = ["bench", "--suite", str(suite_file), "--planner", "m", "--out", "run"]
    command += ["--agent", "expert", "--models", str(models(server, endpoint=PRICED))]
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert main(command) == 2
    assert "generated:m: 4 plans, about" in capsys.readouterr().err
    assert not server.received
    assert not (tmp_path / "run").exists()
    assert main([*command, "--yes"]) == 0
    assert "Plans: 4 of 4" in capsys.readouterr().err
    assert main(command) == 0  # nothing is left to pay for


def test_masking_hides_the_models_words_and_spoils_no_right_plan(four, planner, models, tmp_path):
    server = planner(lambda at, calls: answer([c | {"reason": "Ask a@b.example"} for c in calls]))
    file = models(server, privacy={"mask_emails": True, "mask_patterns": ["[e0-9]"]})
    suite = with_plans(four, "generated:m", fault_rate=0.0)
    run_suite(suite, ["follower"], tmp_path / "run", text=TextOptions(models=file))
    assert "a@b" not in (tmp_path / "run" / "plans.jsonl").read_text()
    assert load_results(tmp_path / "run")["success"].all()


def test_a_changed_planner_cannot_change_a_stored_run(four, tmp_path, monkeypatch):
    suite, out = with_plans(four, "generated:backward"), tmp_path / "run"
    run_suite(suite, ["follower"], out)
    whole, shown = (out / "episodes.jsonl").read_text(), replay(out, next(stored_episodes(out)))
    monkeypatch.setitem(planners.BASELINES, "backward", planners.BASELINES["top-k"])
    (out / "episodes.jsonl").unlink()
    assert run_suite(suite, ["follower"], out) == 4
    assert (out / "episodes.jsonl").read_text() == whole
    assert replay(out, next(stored_episodes(out))) == shown
    with pytest.raises(WorkflowBenchError, match="holds a different run"):
        run_suite(with_plans(four, "generated:forward"), ["follower"], out)

    (out / "plans.jsonl").unlink()
    with pytest.raises(WorkflowBenchError, match=r"plans\.jsonl lacks the plan"):
        replay(out, next(stored_episodes(out)))
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["details"]["plans_format"] = 2
    (out / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(WorkflowBenchError, match="format version 2"):
        run_suite(suite, ["follower"], out)


def test_an_mcp_run_stores_its_plans_and_asks_no_model(four, tmp_path):
    with open_session(with_plans(four, "generated:top-k"), "mcp", tmp_path / "run", ["optimal"]):
        assert len(list(read_lines(tmp_path / "run" / "plans.jsonl"))) == 4
        assert read_manifest(tmp_path / "run").suite_hash
    session = open_session(
        with_plans(four, "generated:openai:m"), "mcp", tmp_path / "m", ["optimal"]
    )
    with pytest.raises(WorkflowBenchError, match="only bench and run_suite"), session:
        pass
