"""A benchmark shows each agent what it asks for, labels that, and never shows the truth."""

import copy
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers

from tests.training.rl.tiny import config
from workflowbench import (
    TaskState,
    WorkflowBenchError,
    load_agent,
    load_results,
    load_suite,
    run_suite,
    train,
)
from workflowbench.runs.lines import read_lines
from workflowbench.runs.manifest import read_manifest

SUITE = load_suite("smoke", conditions=["clean", "wrong_wiring"], severities=["light"], trials=1)
EXPERT, GRAPH_EXPERT = load_agent("expert"), load_agent("expert-graph")
SHOWN = []


def played(agent, out):
    """Return its label, and each episode's actions."""
    run_suite(SUITE, {"it": agent}, out)
    label = read_manifest(out, "benchmark").benchmark_details["agents"]["it"]["observation"]
    return label, {row["id"]: row["actions"] for row in read_lines(out / "episodes.jsonl")}


class OneAtATime:
    observation = "graph"

    def act(self, observation, mask):
        return GRAPH_EXPERT.act(observation, mask)


class InRows(OneAtATime):
    def reset_batch(self, seeds):
        self.rows = len(seeds)

    def act_batch(self, observations, masks):
        assert len(observations["plan"]) == self.rows
        actions = GRAPH_EXPERT.act_batch(observations, masks)
        observations["tools"][:] = 0  # which must not reach the next step
        return actions


class Remembering:
    observation = None  # its own use of the name

    def act(self, observation, mask):
        self.observation = observation
        return EXPERT.act(observation, mask)


class Stacked:
    def wrap_env(self, env):
        return wrappers.FrameStackObservation(env, 3)

    def act(self, observation, mask):
        assert observation.shape == (3, 512)
        return EXPERT.act(observation[-1], mask)


class Reversed(gym.ActionWrapper):
    def action(self, action):
        return 63 - action


class Backwards(OneAtATime):
    wrap_env = Reversed

    def act(self, observation, mask):
        return 63 - super().act(observation, mask)


@pytest.mark.parametrize(
    ("agent", "twin", "label"),
    [
        (OneAtATime, "expert-graph", "graph"),
        (InRows, "expert-graph", "graph"),
        (Backwards, "expert-graph", "custom"),
        (Remembering, "expert", "flat"),
        (Stacked, "expert", "custom"),
    ],
)
def test_it_plays_as_the_built_in_agent_inside_it(agent, twin, label, tmp_path):
    assert played(agent, tmp_path / "own") == (label, played(twin, tmp_path / "twin")[1])


def test_an_own_encoder_reads_the_task_state(tmp_path):
    class Reader:
        def encode_state(self, state):
            assert isinstance(state, TaskState)
            names = [tool.name for tool in state.toolbox]
            return [names.index(state.plan.steps[at].tool) for at in state.pending]

        def act(self, slots, mask):
            return 63 if mask[63] else 57 if mask[57] else slots[0]

    assert played(Reader, tmp_path)[0] == "custom"
    results = load_results(tmp_path)
    assert results["crash"].isna().all()
    assert results[results["condition"] == "clean"]["success"].mean() > 0.3


class Spy(gym.Wrapper):
    def reset(self, **arguments):
        observation, info = super().reset(**arguments)
        SHOWN.append((0.0, info))
        return observation, info

    def step(self, action):
        result = super().step(action)
        SHOWN.append((result[1], result[4]))
        return result


class Restarting(gym.Wrapper):
    def step(self, action):
        self.env.reset(seed=0)
        return super().step(action)


class Searching(gym.Wrapper):
    def step(self, action):
        return copy.deepcopy(self.env).step(action)


class Breaking(gym.Wrapper):
    def step(self, action):
        raise KeyError("mine")


def under(wrapper):
    return type("Wrapped", (Remembering,), {"wrap_env": staticmethod(wrapper)})


def test_a_wrapper_gets_no_reward_no_condition_no_copy_and_no_second_try(tmp_path):
    _, expected = played("expert", tmp_path / "expert")
    assert played(under(Spy), tmp_path / "spy")[1] == expected
    assert {(reward, *info, info["is_success"]) for reward, info in SHOWN} == {
        (0, "action_mask", "is_success", False)
    }
    assert played(under(Restarting), tmp_path / "again")[1] == expected
    with pytest.raises(WorkflowBenchError, match="cannot be copied"):
        played(under(Searching), tmp_path / "search")


def test_a_wrapper_that_raises_or_truncates_loses_the_episode(tmp_path):
    played(under(Breaking), tmp_path / "broken")
    assert load_results(tmp_path / "broken")["crash"].str.contains("KeyError").all()
    played(under(lambda env: wrappers.TimeLimit(env, 1)), tmp_path / "short")
    results = load_results(tmp_path / "short")
    assert (set(results["steps"]), results["success"].any()) == ({1}, False)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (type("Typo", (Remembering,), {"observation": "graf"}), "choose from graph"),
        (under(lambda env: gym.make("CartPole-v1")), "the given environment"),
        (under(lambda env: 1 / 0), "wrap_env failed"),
    ],
)
def test_a_wrong_declaration_is_named(agent, message, tmp_path):
    with pytest.raises(WorkflowBenchError, match=message):
        played(agent, tmp_path)


OWN_ENV = """
import gymnasium as gym
import numpy as np

def make(**options):
    env = gym.make("WorkflowBench-v0", observation="graph", **options)
    def encode(graph):
        return np.append(graph["tools"][:, 11], env.unwrapped.task_state.step / 32).astype("f4")
    wrapped = gym.wrappers.TransformObservation(env, encode, gym.spaces.Box(0, 1, (20,)))
    return wrapped

gym.register("Own-v0", make)
"""


@pytest.mark.slow
def test_an_agent_trained_under_wrappers_is_benchmarked_under_them(tmp_path, monkeypatch):
    (tmp_path / "own_env.py").write_text(OWN_ENV)
    monkeypatch.syspath_prepend(tmp_path)
    run = tmp_path / "run"
    train(config("ppo", env="own_env:Own-v0", env_options={"split": "validation"}, steps=256), run)
    del sys.modules["own_env"], gym.registry["Own-v0"]
    with pytest.raises(WorkflowBenchError, match="WORKFLOWBENCH_NETWORKS=own_env:Own-v0"):
        played(str(run), tmp_path / "refused")
    assert "own_env" not in sys.modules

    monkeypatch.setenv("WORKFLOWBENCH_NETWORKS", "own_env:Own-v0")
    try:
        label, actions = played(str(run), tmp_path / "bench")
        env, agent = gym.make("Own-v0", split="test"), load_agent(run)
    finally:
        del sys.modules["own_env"], gym.registry["Own-v0"]
    assert label == "custom"
    for name in [name for name in actions if "/clean/" in name]:
        observation, info = env.reset(seed=0, options={"task": name.partition("/")[0]})
        for action in actions[name]:
            assert np.equal(agent.act(observation, info["action_mask"]), action)
            observation, *_, info = env.step(action)


def test_a_live_world_is_shown_as_the_agent_asks(tmp_path):
    suite = load_suite("live", max_tasks=2, trials=1, conditions=["clean"])
    agents = {"expert": "expert", "stacked": Stacked, "graph": "expert-graph", "own": OneAtATime}
    run_suite(suite, agents, tmp_path)
    actions = {name: [] for name in agents}
    for row in read_lines(tmp_path / "episodes.jsonl"):
        actions[row["agent"]].append(row["actions"])
    assert (actions["stacked"], actions["own"]) == (actions["expert"], actions["graph"])
    assert all(actions["graph"])
    assert load_results(tmp_path)["crash"].isna().all()
