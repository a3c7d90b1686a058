"""What an agent is shown follows from what it has been told."""

import copy
from dataclasses import replace
from random import Random

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.simulator.players import Restless, base_tasks
from workflowbench import Workflow, load_agent
from workflowbench.simulator.kernel.layout import MAX_NEEDS, NONE
from workflowbench.simulator.observations import OBSERVATIONS
from workflowbench.simulator.tasks.graph_tables import pack_graphs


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


@pytest.mark.slow
@pytest.mark.parametrize("kind", OBSERVATIONS)
@given(seed=st.integers(0, 2**31))
@settings(max_examples=3)
def test_two_worlds_that_gave_the_same_outcomes_look_the_same(kind, seed):
    env = gym.make("WorkflowBench-v0", split="validation", observation=kind).unwrapped
    expert = load_agent({"flat": "expert", "graph": "expert-graph"}[kind])
    agent, chance = Restless(expert, seed), Random(seed)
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
            assert data_equivalence(observation, other, exact=True)
            assert data_equivalence(info, other_info, exact=True)
            assert env.task_state == twin.task_state
            compared += 1
            differed_in_secret += reward != other_reward
    assert compared > 60
    assert differed_in_secret > 5


def test_the_graph_is_packed_from_words_that_the_agent_is_given():
    """With the clean plan, the needs, the schemas and the capabilities gone, nothing changes."""
    packed = base_tasks()
    for index in range(len(packed)):
        task = packed.task_at(index)
        plans = [packed.plan_at(index, column) for column in range(len(packed.conditions))]
        blank = {"needs": (), "parameters": (), "capability": "unknown", "requests": ()}
        toolbox = tuple(replace(tool, **blank) for tool in task.toolbox)
        told_only = replace(task, plan=Workflow(), toolbox=toolbox)
        found, wanted = (pack_graphs([(each, plans)], 19) for each in (told_only, task))
        assert all((one == other).all() for one, other in zip(found, wanted, strict=True))
