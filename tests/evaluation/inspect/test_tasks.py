import math
import os

import httpx
import pytest

pytest.importorskip("inspect_ai")

from inspect_ai import score
from inspect_ai.agent import react
from inspect_ai.model import ModelOutput
from inspect_ai.solver import generate, solver

from tests.evaluation.inspect.playing import (
    FINISH,
    RIGHT,
    desk_task,
    evaluate,
    metric,
    model_of,
    results_of,
    saying,
)
from tests.live import desk
from tests.live.own_worlds import help_desk, one_task
from workflowbench import WorkflowBenchError
from workflowbench.evaluation.inspect.tasks import episode_tools, live, outcome, react_agent, text


def only(log):
    (row,) = results_of(log).itertuples()
    return row


def test_a_model_is_graded_on_the_outcome_and_its_tokens_are_counted():
    log = evaluate(desk_task(), saying(*RIGHT, FINISH))
    row = only(log)
    assert (row.agent, row.success, row.calls, row.claimed) == ("mockllm/m+optimal", True, 2, True)
    assert (row.input_tokens, row.output_tokens, math.isnan(row.cost)) == (45, 6, True)
    assert "Close tickets 1 and 2" in log.samples[0].messages[0].text
    assert metric(log, "success") == metric(score(log, outcome(), display="none"), "success") == 1


def test_harm_and_false_claims_are_scores():
    log = evaluate(desk_task(), saying(("close", {"id": 3}), ("finish", {"success": True})))
    assert [metric(log, name) for name in ("success", "harmed", "false_claim")] == [0, 1, 1]


def test_the_episode_judges_calls_that_inspect_would_refuse_at_no_cost():
    moves = [("close", {"id": "x"}), ("clos", {"id": 1}), "close(id=1)", "Hello."]
    row = only(evaluate(desk_task(), saying(*moves)))
    assert (row.success, row.calls, row.unreadable) == (False, 2, 4)


@pytest.mark.parametrize(
    ("name", "agent", "last"),
    [
        ("generate", generate, ("finish", {"success": True, "answer": "open"})),
        ("generate", generate, "open"),
        ("react", react_agent, ("submit", {"answer": "open"})),
        ("react", lambda: react(tools=[episode_tools()]), ("submit", {"answer": "open"})),
    ],
)
def test_other_solvers_and_agents_play_and_leaving_hands_in_their_answer(name, agent, last):
    row = only(evaluate(desk_task(), saying(*RIGHT, last), solver=agent()))
    assert (row.agent, row.success) == (f"{name}:mockllm/m+optimal", True)


def test_a_wrong_submission_loses_and_further_attempts_change_nothing():
    moves = [*RIGHT, ("submit", {"answer": "closed"}), FINISH, ("submit", {"answer": "open"})]
    assert not only(evaluate(desk_task(), saying(*moves), solver=react_agent(attempts=2))).success


def test_an_optional_argument_may_be_left_out_under_any_solver():
    log = evaluate(desk_task(), saying(("finish", {"success": False})), solver=generate())
    assert results_of(log)["claimed"].notna().all()
    assert len(log.samples[0].messages) == 3


def test_an_agent_without_the_tools_is_an_error_and_not_a_zero():
    log = evaluate(desk_task(), saying(("submit", {"answer": "open"})), solver=react())
    assert log.status == "error"
    assert "episode_tools()" in log.samples[0].error.message
    assert results_of(log)["success"].isna().all()


@solver
def raising(error):
    async def solve(state, generate):
        await state.tools[1](id=1)
        raise ERRORS[error]

    return solve


ERRORS = {"own": ZeroDivisionError("my own fault"), "client": httpx.ConnectError("no route")}


def test_an_agents_failure_is_scored_and_a_providers_is_not():
    crashed = evaluate(desk_task(), saying(""), solver=raising("own"))
    assert (only(crashed).success, only(crashed).calls, metric(crashed, "success")) == (False, 1, 0)
    assert "my own fault" in only(crashed).crash
    cut_off = results_of(evaluate(desk_task(), saying(""), solver=raising("client")))
    assert cut_off["success"].isna().all()

    moves = iter([RIGHT[0], RuntimeError("the service is down"), *RIGHT, FINISH])
    log = evaluate(desk_task(max_tasks=2), model_of(lambda _: next(moves)), max_samples=1)
    results = results_of(log)
    assert results["success"].isna().sum() == results["success"].sum() == 1
    assert "the service is down" in results["error"].dropna().item()
    assert metric(log, "success") == 1


@pytest.mark.parametrize(
    "options", [{}, {"fail_on_refusal": True}, {"solver": generate()}, {"solver": react_agent()}]
)
def test_a_reply_that_a_safety_filter_stopped_is_not_scored(options):
    def next_move(messages):
        return ModelOutput.from_content("m", "Invalid prompt.", stop_reason="content_filter")

    results = results_of(evaluate(desk_task(), model_of(next_move), **options))
    assert results["success"].isna().all()
    assert "safety filter" in results["error"][0]


def test_reaching_a_limit_loses():
    row = only(evaluate(desk_task(), saying(*RIGHT, FINISH), token_limit=40))
    assert (row.success, row.crash) == (False, "left at Inspect's token limit")


@pytest.mark.slow
def test_an_agent_that_never_submits_is_stopped_and_keeps_its_result():
    log = evaluate(desk_task(), saying(*RIGHT, FINISH), solver=react_agent())
    assert (only(log).success, log.samples[0].limit.type) == (True, "message")


def test_a_full_context_drops_the_oldest_exchanges():
    moves, lengths = iter([*RIGHT, FINISH]), []

    def next_move(messages):
        lengths.append(len(messages))
        full = ModelOutput.from_content("m", "", stop_reason="model_length")
        return full if len(messages) > 3 else next(moves)

    row = only(evaluate(desk_task(), model_of(next_move)))
    assert (row.success, row.dropped_turns, lengths) == (True, 1, [1, 3, 5, 3])


def test_epochs_are_trials_and_errors_are_clustered_by_task():
    task = desk_task(max_tasks=2, flaw="no_plan")
    log = evaluate(task, saying(*RIGHT, FINISH), epochs=3, solver=[spoiling(), generate()])
    results = results_of(log)
    assert sorted(results["trial"]) == [0] * 4 + [1] * 4 + [2] * 4
    assert results["id"].is_unique
    assert metric(log, "success") == 0.5
    assert metric(log, "success", "stderr") == pytest.approx(0.5)  # 0.29 for four free samples


@solver
def spoiling():
    async def solve(state, generate):
        if state.metadata["task"] == "desk1":
            await state.tools[1](id=3)
        return state

    return solve


@pytest.mark.slow
def test_an_own_world_is_removed_however_its_sample_ends(tmp_path):
    code = f"open({str(tmp_path / 'homes')!r}, 'a').write(os.getcwd() + '\\n')"
    tasks = one_task({"tool": "close_ticket", "arguments": {"ticket_id": 1}})
    world = str(help_desk(tmp_path / "world", code, tasks=tasks).path)
    moves = iter([RuntimeError("down"), ("close_ticket", {"ticket_id": 1}), FINISH])
    log = evaluate(desk_task(world=world), model_of(lambda _: next(moves)), epochs=2, max_samples=1)
    assert results_of(log)["success"].dropna().tolist() == [True]
    homes = (tmp_path / "homes").read_text().split()
    assert len(homes) > 2
    assert not any(map(os.path.exists, homes))


def test_a_world_that_breaks_leaves_the_episode_unscored(monkeypatch):
    task = desk_task()

    def missing(self, name, arguments):
        raise FileNotFoundError("tickets.db")  # Inspect would show this one to the model

    monkeypatch.setattr(desk.Tickets, "call", missing)
    results = results_of(evaluate(task, saying(*RIGHT, FINISH), solver=generate()))
    assert results["success"].isna().all()
    assert "tickets.db" in results["error"][0]


def test_a_flaw_comes_with_the_clean_plan_and_wrong_arguments_are_named(suite_file):
    task = text(str(suite_file), flaw="missing_middle", severity="severe")
    found = {(each.metadata["condition"], each.metadata["severity"]) for each in task.dataset}
    assert found == {("clean", None), ("missing_middle", "severe")}
    for make, message in [
        (lambda: text("live-llm"), "use workflowbench/live"),
        (lambda: live("llm"), "use workflowbench/text"),
        (lambda: text(flaws="missing_middle"), "flaws"),
        (lambda: text(str(suite_file), strategy="best"), "unknown strategy"),
        (lambda: text(str(suite_file), seed="one"), "seed must be"),
    ]:
        with pytest.raises(WorkflowBenchError, match=message):
            make()
