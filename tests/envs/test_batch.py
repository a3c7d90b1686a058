import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3.common.vec_env import DummyVecEnv

from tests.simulator.players import Restless
from workflowbench import WorkflowBenchError, load_agent
from workflowbench.envs.batch import WorkflowBatchEnv
from workflowbench.envs.sb3 import WorkflowVecEnv

ID, ROWS = "WorkflowBench-v0", 5


@given(
    st.integers(0, 2**31),
    st.sampled_from([AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]),
    st.sampled_from([1, 2]),
)
@settings(max_examples=8)
def test_the_batch_plays_as_single_environments_do(seed, mode, threads):
    batch = gym.make_vec(ID, ROWS, split="validation", autoreset_mode=mode, threads=threads)
    singles = gym.make_vec(ID, ROWS, "sync", {"autoreset_mode": mode}, split="validation")
    assert isinstance(batch, WorkflowBatchEnv)
    assert (batch.observation_space, batch.action_space) == (
        singles.observation_space,
        singles.action_space,
    )
    agent, successes = Restless(load_agent("expert"), seed), 0
    (seen, info), (expected, _) = batch.reset(seed=seed), singles.reset(seed=seed)
    assert np.array_equal(seen, expected)
    for _ in range(100):
        actions = np.array(list(map(agent.act, seen, info["action_mask"])))
        (*found, info), (*wanted, wanted_info) = batch.step(actions), singles.step(actions)
        assert all(map(np.array_equal, found, wanted))
        assert np.array_equal(info["action_mask"], wanted_info["action_mask"])
        seen, _, ended, _ = found
        for row in ended.nonzero()[0]:
            final = wanted_info.get("final_info", wanted_info)
            assert info["is_success"][row] == final["is_success"][row]
            assert info["progress"][row] == final["progress"][row]
            successes += info["is_success"][row]
            if mode == AutoresetMode.SAME_STEP:
                assert np.array_equal(info["final_obs"][row], wanted_info["final_obs"][row])
    assert successes > 3


def test_the_vec_env_plays_as_stable_baselines_own():
    ours = WorkflowVecEnv(ROWS, split="validation")
    theirs = DummyVecEnv([lambda: gym.make(ID, split="validation")] * ROWS)
    ours.seed(3), theirs.seed(3)
    seen, agent, endings = ours.reset(), Restless(load_agent("expert"), 0), 0
    assert np.array_equal(seen, theirs.reset())
    for _ in range(100):
        masks = np.stack(ours.env_method("action_masks"))
        assert np.array_equal(masks, theirs.env_method("action_masks"))
        actions = np.array(list(map(agent.act, seen, masks)))
        (*found, infos), (*wanted, wanted_infos) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, found, wanted))
        seen, _, ended = found
        for row in ended.nonzero()[0]:
            endings += 1
            for key in ("terminal_observation", "is_success", "TimeLimit.truncated", "progress"):
                assert np.array_equal(infos[row][key], wanted_infos[row][key])
    assert endings > 20


def test_what_a_step_returned_is_never_changed_afterwards():
    batch = gym.make_vec(ID, ROWS, split="validation", autoreset_mode="SameStep")
    batch.reset(seed=0)
    kept = []
    for step in range(60):
        seen, rewards, *_, info = batch.step(np.full(ROWS, step % 19))
        # Only a view is kept, as a learner that picks rows would.
        views = [seen[1:], rewards[1:], info["action_mask"][1:], info["final_obs"][1:]]
        kept += [(view, view.copy()) for view in views]
    assert all(np.array_equal(view, copy) for view, copy in kept)


@pytest.mark.parametrize("actions", [[0] * 4, [0.0] * ROWS, [64] * ROWS, [-1] * ROWS])
def test_wrong_actions_never_reach_the_kernel(actions):
    batch = gym.make_vec(ID, ROWS, split="validation")
    batch.reset(seed=0)
    with pytest.raises(WorkflowBenchError, match=r"whole numbers|0 to 63"):
        batch.step(actions)
