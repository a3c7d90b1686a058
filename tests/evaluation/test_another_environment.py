"""The runner, the MCP session and the replay, on an environment that is not the simulator."""

import contextlib
from functools import cached_property

import pytest

from workflowbench import RunStopped, TextOptions, load_results, run_suite
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation import suite as suites
from workflowbench.evaluation.run.episode import Episode
from workflowbench.evaluation.run.mcp.session import open_session
from workflowbench.evaluation.run.replay import find_episodes, replay
from workflowbench.evaluation.run.runner import estimate_suite
from workflowbench.evaluation.run.schedule import PlannedEpisode, Schedule
from workflowbench.simulator.text.functions import Function
from workflowbench.simulator.text.turn import Turn
from workflowbench.workflows.flaw_registry import Condition

OPEN = set()


class Sum:
    """One question, with one try at the answer."""

    searches, unreadable, first_unreadable = 0, 0, None

    def __init__(self, number):
        self.number, self.opening = number, f"Double {number}"
        self.turns, self.ended, self.won = [Turn("environment", self.opening)], False, False
        OPEN.add(self)

    def functions(self):
        return [Function("answer", "Give the answer.", {"type": "object", "properties": {}})]

    def call(self, name, arguments=None, preamble=""):
        if arguments["value"] is None:
            raise WorkflowBenchError("the world broke")
        self.ended, self.won = True, arguments["value"] == 2 * self.number
        self.turns += [Turn("agent", str(arguments)), Turn("environment", "Noted.")]
        return "Noted."

    def hand_in(self):
        self.ended = True

    def close(self):
        OPEN.remove(self)


class Doubling(Schedule):
    scripted_agents = {"careful": lambda: lambda n: 2 * n, "follower": lambda: lambda n: n * n}  # noqa: RUF012
    builtin_agents = ("careful", "follower")
    shard_size = 2
    suite_hash = "doubling"

    def check(self):
        pass

    @cached_property
    def episodes(self):
        clean = Condition("clean")
        return [PlannedEpisode(f"n{n}/clean/0", f"n{n}", clean, 0, 1) for n in range(5)]

    def play(self, agent, rows):
        return [self._episode(agent.name, row, agent.agent(row) == 2 * row) for row in rows]

    def open_dialogue(self, row, protocol, reason_first):
        return contextlib.closing(Sum(row))

    def describe(self, agent, row, dialogue):
        return self._episode(agent, row, dialogue.won)

    def demonstrate(self, row, dialogue):
        dialogue.call("answer", {"value": 2 * row})

    def replay(self, episode, transcript):
        return [transcript or f"It doubled {episode.task}."]

    def _episode(self, agent, row, won):
        planned = self.episodes[row]
        task = (planned.task, "sum", "easy", "numbers", False, 1)
        outcome = (won, float(won), 1, 1, 1, [], [], 0, None, False, "", [])
        return Episode(agent, planned.id, *task, "clean", None, 0, *outcome)


class DoublingSuite(suites.Suite):
    def schedule(self, seed):
        return Doubling(self, seed)


SUITE = DoublingSuite(name="doubling", conditions=["clean"])


async def doubler(request, tools):
    await tools["answer"](value=2 * int(request.split()[-1]))


async def breaker(request, tools):
    await tools["answer"](value=None)


def wins(folder):
    return load_results(folder).groupby("agent", observed=True)["success"].sum().to_dict()


def test_its_own_agents_and_text_agents_play_resume_and_replay(tmp_path, monkeypatch):
    agents = ["careful", "follower", doubler]
    (estimate,) = estimate_suite(SUITE, agents, tmp_path, 0, TextOptions())
    assert (estimate.episodes, sum(estimate.tokens) > 0) == (5, True)
    assert run_suite(SUITE, agents, tmp_path) == 15
    assert wins(tmp_path) == {"careful": 5, "follower": 2, "doubler+optimal": 5}
    path = tmp_path / "episodes.jsonl"
    whole = path.read_bytes()
    path.write_bytes(b"".join(whole.splitlines(keepends=True)[:3]))
    assert run_suite(SUITE, agents, tmp_path) == 12
    assert path.read_bytes() == whole
    assert not OPEN
    monkeypatch.setattr(suites, "Suite", DoublingSuite)
    scripted, _, spoken = find_episodes(tmp_path, "n3/clean/0")
    assert "It doubled n3." in replay(tmp_path, scripted)
    assert "Double 3" in replay(tmp_path, spoken)


@pytest.mark.slow
def test_workers_change_nothing(tmp_path):
    for workers in (1, 2):
        run_suite(SUITE, ["careful", "follower"], tmp_path / str(workers), workers=workers)
    assert len({(tmp_path / name / "episodes.jsonl").read_bytes() for name in "12"}) == 1


def test_dialogues_are_closed_when_the_world_breaks(tmp_path):
    with pytest.raises(RunStopped, match="the world broke"):
        run_suite(SUITE, breaker, tmp_path)
    assert not OPEN


def test_an_mcp_client_plays_it_and_leaves_nothing_open(tmp_path):
    with open_session(SUITE, "mine", tmp_path, ["optimal"]) as session:
        number = int(session.next_episode().split()[-1])
        assert session.call("answer", {"value": 2 * number}) == ("Noted.", False, True)
        session.next_episode()
        assert len(OPEN) == 1
    assert not OPEN
    assert load_results(tmp_path)["success"].tolist() == [True, False]
