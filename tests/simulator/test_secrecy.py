"""What an agent is shown follows from what it has been told."""

import copy
from random import Random

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.simulator.players import Restless
from workflowbench import load_agent
from workflowbench.simulator.kernel.layout import MAX_NEEDS, NONE


def rewrite_truth(world, agent_state, chance):
    """Change whatever the agent has not been told."""
    world["fault_seed"] = chance.getrandbits(32)
    world["oracle_calls"] += 3
    for slot in range(world["tools"]):
        if chance.random() < 0.3:
            world["stage"][slot] = chance.randrange(NONE, world["stages"])
        if chance.random() < 0.1 and not agent_state["needs_seen"][slot]:
            world["needs"][slot] = chance.choices(world["gives"].tolist(), k=MAX_NEEDS)
    for step in range(agent_state["plan_length"]):
        if chance.random() < 0.1:
            world["plan_arguments"][step] = chance.randrange(3)


def told(env):
    state = env.task_state
    needs = env._simulation.agent_state["needs"].tolist()
    return state.trace, needs


@given(st.integers(0, 2**31))
@settings(max_examples=3)
def test_two_worlds_that_gave_the_same_outcomes_look_the_same(seed):
    env, chance = gym.make("WorkflowBench-v0", split="validation").unwrapped, Random(seed)
    agent = Restless(load_agent("expert"), seed)
    compared = differed_in_secret = 0
    for episode in range(60):
        observation, info = env.reset(seed=seed + episode)
        twin = copy.deepcopy(env)
        rewrite_truth(twin._simulation.world, twin._simulation.agent_state, chance)
        while True:
            action = agent.act(observation, info["action_mask"])
            observation, reward, ended, _, info = env.step(action)
            other, other_reward, _, _, other_info = twin.step(action)
            if ended or told(env) != told(twin):
                break
            assert np.array_equal(observation, other)
            assert data_equivalence(info, other_info, exact=True)
            assert env.task_state == twin.task_state
            compared += 1
            differed_in_secret += reward != other_reward
    assert compared > 60
    assert differed_in_secret > 5
