import asyncio
import contextlib
import functools
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import jsonschema
import openai
import pytest

from tests.evaluation.text import players
from tests.evaluation.text.players import episodes, in_tool_calls, outcomes
from workflowbench import RunStopped, TextOptions, load_results, run_suite, write_report
from workflowbench.agents import own_loop
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.run.replay import replay
from workflowbench.llm import ProviderError, scripted_model
from workflowbench.simulator.text.dialogue import Dialogue

PLAYER = "tests.evaluation.text.players:run"
EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def bench(four, tmp_path, monkeypatch):
    def run(agent, **options):
        monkeypatch.setattr(players, "agent", agent, raising=False)
        spec = {"own": "tests.evaluation.text.players:agent"}
        run_suite(four, spec, tmp_path / "run", text=TextOptions(**options))
        return list(episodes(tmp_path / "run").values())

    return run


def test_it_plays_as_a_model_that_makes_the_same_calls(bench, four, tmp_path, monkeypatch):
    model = scripted_model(lambda request: players.player.next_call(request.messages))
    monkeypatch.setattr(players, "model", model, raising=False)
    run_suite(four, ["tests.evaluation.text.players:model"], tmp_path / "model")
    played = bench(players.run)
    assert outcomes(tmp_path / "run") == outcomes(tmp_path / "model")
    assert {(e.success, e.cost) for e in played} == {(True, None), (False, None)}


def test_each_episode_is_a_fresh_call_with_schemas(bench):
    requests = []

    async def look(request, tools):
        requests.append(request)
        jsonschema.Draft202012Validator.check_schema(next(iter(tools.values())).parameters)
        assert all(tool.name == name and tool.description for name, tool in tools.items())

    assert [(e.success, e.steps) for e in bench(look)] == [(False, 0)] * 8
    assert len(set(requests)) == 8


def test_returning_hands_in_the_work(bench, four, tmp_path):
    async def never_finishes(request, tools):
        async def act(name, arguments):
            return players.ENDED if name == "finish" else await tools[name](**arguments)

        await players.follow(request, act)

    run_suite(four, [PLAYER], tmp_path / "finishing")
    winners = {e.id for e in episodes(tmp_path / "finishing").values() if e.success}
    assert {e.id for e in bench(never_finishes) if e.success} == winners != set()


def test_one_that_never_stops_calling_is_cancelled_and_scored(bench):
    async def endless(request, tools):
        while True:
            await tools["create_checkpoint"]()

    assert [e.success for e in bench(endless)] == [False] * 8


async def raises(request, tools):
    raise ProviderError("the provider is down")


async def exits(request, tools):
    sys.exit(3)


async def hangs(request, tools):
    await asyncio.Event().wait()


async def cancels_itself(request, tools):
    raise asyncio.CancelledError


async def outlasts_its_time(request, tools):
    with contextlib.suppress(asyncio.CancelledError):
        await asyncio.Event().wait()


async def fails_in_a_group(request, tools):
    async with asyncio.TaskGroup() as group:
        group.create_task(asyncio.to_thread(int, "x"))


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (exits, "raised SystemExit: 3 (test_own_loop.py:"),
        (hangs, "timed out"),
        (outlasts_its_time, "timed out"),
        (cancels_itself, "raised CancelledError"),
        (fails_in_a_group, "raised ValueError"),
    ],
)
def test_one_that_breaks_loses_the_episode(bench, monkeypatch, agent, cause):
    if cause == "timed out":
        monkeypatch.setattr(own_loop, "EPISODE_SECONDS", 0.01)
    played = bench(agent)
    assert [(e.success, e.error) for e in played] == [(False, None)] * 8
    assert all(e.crash.startswith(cause) for e in played)


@pytest.mark.slow
def test_raising_at_a_tools_error_scores_as_returning_there_does(four, tmp_path, undrawn):
    async def until_an_error(request, tools):
        async def act(name, arguments):
            result = await tools[name](**arguments)
            if "failed" in result.lower() or "error" in result.lower():
                raise RuntimeError("a tool failed")
            return result

        await players.follow(request, act)

    async def returns(request, tools):
        with contextlib.suppress(RuntimeError):
            await until_an_error(request, tools)

    run_suite(four, {"raises": until_an_error, "returns": returns}, tmp_path / "run")
    own = load_results(tmp_path / "run").groupby("agent")
    raising, returning = (own.get_group(f"{name}+optimal") for name in ("raises", "returns"))
    assert dict(raising[["id", "success"]].values) == dict(returning[["id", "success"]].values)
    crashes = raising["crash"].notna().sum()
    assert 0 < crashes < 8
    report = write_report(tmp_path / "run", tmp_path / "run")
    overview = report.sections[0].overview
    shares = {row[0]: row[overview.columns.index("crashed")] for row in overview.rows}
    assert shares == {"raises+optimal": f"{crashes / 8:.1%}"[:-1], "returns+optimal": "0.0"}
    assert f"crashed or timed out in {crashes} of its 8 episodes" in report.page.read_text()


def test_a_crash_forfeits_work_that_was_not_handed_in(bench):
    async def raises_for_finishing(request, tools):
        async def act(name, arguments):
            return await tools[name.replace("finish", "no such tool")](**arguments)

        await players.follow(request, act)

    assert [e.success for e in bench(raises_for_finishing)] == [False] * 8


def test_ctrl_c_is_not_the_agents_crash(bench, tmp_path):
    async def interrupted(request, tools):
        signal.raise_signal(signal.SIGINT)
        await asyncio.Event().wait()

    with pytest.raises(KeyboardInterrupt):
        bench(interrupted, concurrency=1)
    assert not (tmp_path / "run" / "episodes.jsonl").exists()


def test_a_providers_failure_is_not_scored(bench, tmp_path):
    with pytest.raises(RunStopped, match="raised ProviderError: the provider is down"):
        bench(raises)
    assert [(e.success, e.crash) for e in episodes(tmp_path / "run").values()] == [(None, None)] * 8


class Remembers:
    """Gives up on any task but the first that it meets. It holds what no copy can be made of."""

    def __init__(self):
        self.client = openai.AsyncOpenAI(api_key="unused", base_url="http://127.0.0.1:9")
        self.lock = threading.Lock()
        self.met = []
        self.note = lambda request: self.met.append(request)

    async def __call__(self, request, tools):
        self.note(request)
        assert self.met == [request]
        await players.run(request, tools)


@pytest.mark.parametrize("form", [lambda a: a, lambda a: a.__call__, functools.partial])
def test_a_callable_with_state_starts_each_episode_afresh(bench, form):
    agent = Remembers()
    played = bench(form(agent))
    assert [e.crash for e in played] == [None] * 8
    assert any(e.success for e in played)
    assert agent.met == []


def test_our_failure_is_not_scored_even_if_the_agent_swallows_it(bench, monkeypatch):
    def no_encoder(self, query):
        raise WorkflowBenchError("cannot load the encoder")

    async def shrugs(request, tools):
        await asyncio.gather(tools["search_tools"](query="rows"), return_exceptions=True)

    monkeypatch.setattr(Dialogue, "_search", no_encoder)
    with pytest.raises(RunStopped, match="cannot load the encoder"):
        bench(shrugs)


def test_it_runs_inside_a_notebooks_loop(bench):
    async def cell():
        return bench(players.run)

    assert len(asyncio.run(cell())) == 8


def test_what_cannot_work_is_refused(bench):
    async def no_tools(request):
        pass

    with pytest.raises(WorkflowBenchError, match=r"async def run\(request, tools\)"):
        bench(no_tools)
    with pytest.raises(WorkflowBenchError, match=r"async def run\(request, tools\)"):
        bench(lambda request, tools: None)


@pytest.mark.slow
def test_the_agents_sdk_example(serve, four, suite_file, tmp_path):
    server = serve(in_tool_calls)
    options = ["--agent=openai_agents_sdk:run", "--suite", suite_file, "--out", tmp_path / "sdk"]
    subprocess.run(
        [sys.executable, "-m", "workflowbench", "bench", "--yes", *options],
        cwd=EXAMPLES,
        env=os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "unchecked"},
        check=True,
    )
    run_suite(four, [PLAYER], tmp_path / "direct")
    assert outcomes(tmp_path / "sdk") == outcomes(tmp_path / "direct")
    assert (tmp_path / "sdk" / "report.html").exists()
    assert all(tool["function"]["strict"] for tool in server.received[0].body["tools"])
    tokens = load_results(tmp_path / "sdk")[["input_tokens", "output_tokens"]].sum()
    assert tokens.tolist() == [100 * len(server.received), 10 * len(server.received)]


def test_sweeps_and_generated_plans_replay(four, tmp_path):
    changes = {"conditions": ["clean", "generated:top-k"], "sweep": {"slack": [0.5, 1]}}
    suite = four.model_copy(update={"counts": {"data_pipeline": 1}, **changes})
    run_suite(suite, [PLAYER, "follower"], tmp_path / "run")
    kinds = {"text": set(), "discrete": set()}
    for episode in episodes(tmp_path / "run").values():
        kinds[episode.interface].add((episode.id, episode.paired, episode.sweep["slack"]))
        assert "Request: " in replay(tmp_path / "run", episode)
    assert kinds["text"] == kinds["discrete"]
    assert len(kinds["text"]) == 4


@pytest.mark.slow
@pytest.mark.parametrize("start", [lambda step: step, asyncio.create_task], ids=["itself", "task"])
def test_one_that_blocks_times_out_alone(bench, monkeypatch, start):
    monkeypatch.setattr(own_loop, "EPISODE_SECONDS", 5)  # ample for the others on a busy machine
    begun = []

    async def block():
        time.sleep(5.2)

    async def agent(request, tools):
        begun.append(request)
        is_first = len(begun) == 1
        await asyncio.sleep(0.01)
        if is_first:
            await start(block())
        await asyncio.sleep(0.05)

    assert [e.crash[:9] for e in bench(agent) if e.crash] == ["timed out"]
