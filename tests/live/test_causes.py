import pytest

from benchmarks import causes as measured
from benchmarks.failing_scripts import LIVE
from tests.live import desk
from workflowbench import load_results, load_suite, run_suite, write_report
from workflowbench.evaluation.run import live
from workflowbench.evaluation.run.replay import find_episodes, replay
from workflowbench.executor import ToolError
from workflowbench.live.causes import find_cause
from workflowbench.live.episode import LiveEpisode
from workflowbench.live.office import Office
from workflowbench.live.reference import Reference


@pytest.mark.slow
@pytest.mark.parametrize("script", LIVE, ids=lambda script: script[0])
def test_a_script_that_fails_in_one_way_gets_that_cause(script):
    counts = measured.live_causes(30, *script)
    assert counts[script[0]] >= max(0.95 * counts.total(), 1)


async def misreporting(request, tools):
    await desk.right(request, tools)
    return "closed"


async def babbling(request, tools):
    for _ in range(4):
        await tools["wait"](seconds="a while")


async def raising(request, tools):
    raise KeyError("mine")


def test_each_kind_of_agent_gets_its_cause(tmp_path):
    agents = {
        "finished_early": desk.boasting,
        "own_arguments": desk.harmful,
        "wrong_answer": misreporting,
        "unreadable": babbling,
        "crashed": raising,
    }
    run_suite(desk.suite(max_tasks=1), agents | {"steered": desk.Crashing()}, tmp_path)
    causes = load_results(tmp_path).set_index("agent")["cause"].to_dict()
    assert causes == {f"{name}+optimal": name for name in agents} | {"steered": "crashed"}


@pytest.mark.slow
def test_a_users_world_is_not_opened_again_to_show_an_episode(tmp_path, monkeypatch):
    run_suite(desk.suite(trials=4, fault_rates={"lost_write": 0.5}), ["follower"], tmp_path)
    lost = load_results(tmp_path).query("~success")
    assert set(lost["cause"]) == {"lost_write"}
    monkeypatch.delattr(live, "load_world")
    shown = replay(tmp_path, find_episodes(tmp_path, lost["id"].iloc[0])[0])
    (line,) = [line for line in shown.splitlines() if "first went wrong here" in line]
    assert "close(id=" in line
    assert "[wrong: acknowledged, but lost" in line
    page = write_report(tmp_path, tmp_path).page.read_text("utf-8")
    assert "wrong: acknowledged, but lost" in page
    assert "Close tickets 1 and 2" in page


def test_a_text_agents_steps_are_stored_with_secrets_masked(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-0123456789abcdef")

    async def telling(request, tools):
        await tools["close"](id=3)
        return key

    run_suite(desk.suite(max_tasks=1), [telling], tmp_path)
    assert key not in (tmp_path / "episodes.jsonl").read_text()
    shown = replay(tmp_path, find_episodes(tmp_path, "0")[0]).splitlines()
    assert '  1. close(id=3): {"id": 3, "status": "closed"}  <-- first went wrong here' in shown


@pytest.mark.slow
def test_a_careful_agents_rereading_hides_neither_the_cause_nor_its_step(tmp_path):
    flaws = ["order_flaw_swap", "semantic_drift", "wrong_wiring"]
    settings = {"max_tasks": 29, "trials": 1, "severities": ["light"], "conditions": flaws}
    run_suite(load_suite("live", **settings), ["careful"], tmp_path)
    lost = load_results(tmp_path).query("~success")
    assert set(lost.query("condition == 'order_flaw_swap'")["cause"]) == {"wrong_order"}
    for episode, call in {
        "office-test-access_requests-0/wrong_wiring/light/0": "approve_access_request(",
        "office-test-onboarding-0/semantic_drift/light/0": "require_password_reset(",
    }.items():
        shown = replay(tmp_path, find_episodes(tmp_path, episode)[0])
        (line,) = [line for line in shown.splitlines() if "first went wrong here" in line]
        assert call in line


@pytest.mark.parametrize("reason", [{}, {"reason": ["return"]}])
def test_a_write_refused_for_an_ungraded_argument_is_the_agents_own(reason):
    world = Office()
    reference = Reference(world, world.find_task("office-test-return_on_ticket-1"))
    with LiveEpisode(reference, reference.task.reference, {}, "") as episode:
        for name, arguments in reference.calls:
            if name == "issue_refund":
                spoilt = {key: value for key, value in arguments.items() if key != "reason"}
                with pytest.raises(ToolError):
                    episode.call(name, spoilt | reason)
            else:
                episode.call(name, arguments)
        episode.finish(False)
    assert find_cause(episode, "clean")[0] == "own_arguments"
