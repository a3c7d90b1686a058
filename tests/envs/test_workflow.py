import copy
import hashlib
import inspect
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.simulator.players import Restless
from workflowbench import WorkflowBenchError, load_agent, load_suite
from workflowbench.envs.batch import WorkflowBatchEnv
from workflowbench.envs.text import TextEnv
from workflowbench.envs.workflow import WorkflowEnv
from workflowbench.evaluation.run.play import describe, play
from workflowbench.evaluation.suite import episode_keys_for


def make(**options):
    return gym.make("WorkflowBench-v0", **{"split": "validation", **options})


def episode(env, agent, **start):
    observation, info = env.reset(**start)
    ended = False
    while not ended:
        action = agent.act(observation, info["action_mask"])
        observation, reward, ended, truncated, info = env.step(action)
        assert not truncated
        yield action, observation, reward, info


def test_a_golden_trajectory():
    """If this changes, so have the dynamics: that is a new environment id."""
    start = {
        "task": "validation-api_integration-medium-0003a",
        "flaw": "semantic_mismatch",
        "severity": "medium",
    }
    steps = list(episode(make(), load_agent("expert"), seed=0, options=start))
    assert [action for action, *_ in steps] == [
        61,
        15,
        29,
        34,
        2,
        12,
        31,
        35,
        50,
        12,
        31,
        6,
        25,
        63,
    ]
    paid = [1.9, 0.9, -0.1, -0.1, 0.9, -0.1, -0.1, -0.1, -0.1, -0.1, -0.1, 0.9, -0.1, 5.257]
    assert [round(reward, 3) for _, _, reward, _ in steps] == paid


def test_many_golden_trajectories():
    env, agent, digest = make(), Restless(load_agent("expert"), 0), hashlib.sha256()
    for seed in range(300):
        for action, observation, reward, info in episode(env, agent, seed=seed):
            numbers = np.rint(1000 * np.array([action, reward, *observation]) + 0.013)
            digest.update(numbers.astype("<i4").tobytes() + info["action_mask"].tobytes())
    assert digest.hexdigest()[:16] == "6a798b59baabe3dd"


@given(st.integers(0, 2**63), st.sampled_from([None, 0.7]))
@settings(max_examples=30)
def test_whatever_is_played_stays_in_the_spaces_and_leaves_a_way_on(seed, fault_rate):
    env = make(fault_rate=fault_rate)
    for _, observation, _, info in episode(
        env, Restless(load_agent("expert"), seed, 0.6), seed=seed
    ):
        assert observation in env.observation_space
        assert info["action_mask"].dtype == np.int8
        assert info["action_mask"].any()
        assert np.array_equal(env.unwrapped.action_masks(), info["action_mask"])
    state = env.unwrapped.task_state
    assert state.phase == "ended"
    assert state.step <= state.budget
    assert 0 <= info["progress"] <= 1


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_plays_on_alike_and_apart(clone):
    env, expert = make(task_type="multi_stage_pipeline"), load_agent("expert")
    playing = episode(env, expert, seed=4)
    next(playing), next(playing)
    twin = clone(env)
    rest = list(playing)
    assert twin.unwrapped.task_state.step == 2
    for action, observation, reward, _ in rest:
        seen, paid, *_ = twin.step(action)
        assert np.array_equal(seen, observation)
        assert paid == reward
    assert twin.unwrapped.task_state == env.unwrapped.task_state
    assert np.array_equal(twin.reset()[0], env.reset()[0])


def test_arguments_choose_what_is_dealt():
    env = make(task_type="data_pipeline", difficulty="hard", flaw="tool_misuse", severity="severe")
    for seed in range(10):
        *_, (_, _, _, info) = episode(env, load_agent("follower"), seed=seed)
        assert info["task"].startswith("validation-data_pipeline-hard")
        assert (info["condition"], info["severity"]) == ("tool_misuse", "severe")


def test_the_default_mix_is_three_tenths_clean_and_one_without_a_plan():
    env, expert = make(), load_agent("expert")
    names = [list(episode(env, expert, seed=seed))[-1][-1]["condition"] for seed in range(600)]
    assert len(set(names)) == 11
    assert names.count("clean") / 600 == pytest.approx(0.3, abs=0.05)
    assert names.count("no_plan") / 600 == pytest.approx(0.1, abs=0.04)


def test_an_episode_picked_by_its_options_is_the_benchmarks():
    packed, expert, env = load_suite("validation").packed(), load_agent("expert"), make()
    for row in describe(
        "expert", packed, play(expert, packed, episode_keys_for(packed, 2, 9)[::311])
    ):
        start = {"task": row.task, "flaw": row.condition, "severity": row.severity}
        steps = list(episode(env, expert, seed=9, options=start | {"trial": row.trial}))
        assert [action for action, *_ in steps] == row.actions
        assert steps[-1][-1]["is_success"] == row.success


def test_both_renderings_follow_the_episode():
    text, picture = make(render_mode="ansi"), make(render_mode="rgb_array")
    text.reset(seed=1), picture.reset(seed=1)
    before = picture.render()
    text.step(0), picture.step(0)
    assert text.unwrapped.task_state.request in text.render()
    assert f"1. invoke_tool {text.unwrapped.task_state.toolbox[0].name}" in text.render()
    assert (before.shape, before.dtype) == ((540, 960, 3), np.uint8)
    assert not np.array_equal(before, picture.render())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flaw": "missing_midle"}, "missing_middle"),
        ({"dificulty": "easy"}, "choose from difficulty|nearest: difficulty"),
        ({"difficulty": "esy"}, "choose from easy"),
        ({"severity": "heavy"}, "unknown severity"),
        ({"flaw": []}, "flaw is an empty list"),
        ({"split": "dev"}, "unknown split"),
        ({"fault_rate": 1.5}, "from 0 to 1"),
        ({"fault_rate": float("nan")}, "from 0 to 1"),
        ({"fault_rates": {"timeouts": 0.1}}, "choose from timeout"),
        ({"reward": "clasic"}, "choose from classic"),
        ({"task_type": "basic_task", "flaw": "missing_middle"}, "no task"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(WorkflowBenchError, match=message):
        make(**options)


def test_an_action_outside_the_space_or_after_the_end_is_refused():
    env = make()
    env.reset(seed=0)
    with pytest.raises(WorkflowBenchError, match="0 to 63"):
        env.step(64)
    list(episode(env, load_agent("expert"), seed=0))
    with pytest.raises(WorkflowBenchError, match="call reset"):
        env.step(0)


def test_the_first_step_loads_nothing_heavy():
    make()  # warms the caches
    code = """
import sys, gymnasium as gym
env = gym.make("workflowbench:WorkflowBench-v0", split="validation")
env.reset(), env.step(0)
print({"torch", "matplotlib", "faiss", "pandas", "sentence_transformers"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_constructors_list_the_shared_options():
    shared = {"split", "flaw", "fault_rate", "toolbox_size", "catalog"}
    for kind in (WorkflowEnv, WorkflowBatchEnv, TextEnv):
        assert shared <= set(inspect.signature(kind).parameters)
