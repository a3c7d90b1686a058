"""Curricula, forks for search, and an info that recorders can store."""

import copy
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from workflowbench import Outcome, WorkflowBenchError, load_agent

ID, EXPERT = "WorkflowBench-v0", load_agent("expert")


def make(**options):
    return gym.make(ID, split="validation", **options).unwrapped


def finish(env, observation):
    """Let the expert play on, and return the infos."""
    infos, ended = [], False
    while not ended:
        observation, _, ended, _, info = env.step(EXPERT.act(observation, env.action_masks()))
        infos.append(info)
    return infos


def shares(names):
    return {name: count / len(names) for name, count in Counter(names).items()}


def test_weights_set_the_mix_and_none_restore_it():
    envs = gym.make_vec(ID, 4000, split="validation")
    default = envs.reset(seed=0)[1]["task"]
    envs.set_weights(
        flaw={"clean": 1, "tool_misuse": 3, "no_plan": 0},
        severity={"light": 2, "severe": 1},
        difficulty={"easy": np.float32(1), "hard": 4},
    )
    _, info = envs.reset(seed=0)
    flawed = info["condition"] == "tool_misuse"
    assert shares(info["condition"]) == pytest.approx(
        {"clean": 0.25, "tool_misuse": 0.75}, abs=0.03
    )
    assert shares(info["severity"][flawed]) == pytest.approx({"light": 2 / 3, "severe": 1 / 3}, 0.1)
    levels = [task.split("-")[2] for task in info["task"]]
    assert shares(levels) == pytest.approx({"easy": 0.2, "hard": 0.8}, abs=0.03)
    envs.set_weights(severity={"severe": 1})
    _, info = envs.reset(seed=0)
    assert shares(info["severity"]) == pytest.approx({"": 0.4, "severe": 0.6}, abs=0.03)
    envs.set_weights()
    assert np.array_equal(envs.reset(seed=0)[1]["task"], default)


def test_new_weights_leave_running_episodes_alone():
    envs = gym.make_vec(ID, 64, split="validation", autoreset_mode="SameStep")
    observations, info = envs.reset(seed=0)
    before, is_new = info["condition"], np.zeros(64, bool)
    envs.set_weights(flaw={"no_plan": 1})
    while not is_new.all():
        actions = EXPERT.act_batch(observations, info["action_mask"])
        observations, _, ended, _, info = envs.step(actions)
        is_new |= ended
        assert np.array_equal(info["condition"], np.where(is_new, "no_plan", before))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"flaw": {"wrong_wiring": 1}}, "unknown flaw"),  # the environment was made without it
        ({"flaw": ["clean"]}, "must map names"),
        ({"flaw": {}}, "sum above 0"),
        ({"flaw": {"clean": -1}}, "0 or more"),
        ({"severity": {"light": float("nan")}}, "0 or more"),
        ({"difficulty": {"easy": "1"}}, "0 or more"),
        ({"difficulty": {"esy": 1}}, "choose from easy"),
        (
            {"flaw": {"order_flaw_swap": 1}, "severity": {"medium": 1}, "difficulty": {"easy": 1}},
            "do not fit together",
        ),
    ],
)
def test_wrong_weights_are_named_and_change_nothing(weights, message):
    env = make(flaw=["clean", "order_flaw_swap"], task_type="simple_task")
    before = env.reset(seed=0)[1]["task"]
    with pytest.raises(WorkflowBenchError, match=message):
        env.set_weights(**weights)
    assert env.reset(seed=0)[1]["task"] == before


def test_the_info_keeps_its_keys_and_types_and_holds_the_outcome_back():
    env = make()
    for seed in range(20):
        observation, first = env.reset(seed=seed)
        *middle, last = finish(env, observation)
        types = {name: type(value) for name, value in first.items()}
        for info in [*middle, last]:
            assert {name: type(value) for name, value in info.items()} == types
        assert not any(info["progress"] or info["calls"] or info["oracle_calls"] for info in middle)
        assert last["oracle_calls"] > 0
        assert last["task"] == first["task"] == env.task_state.task_id


def test_a_fork_shares_the_past_and_leaves_the_original_alone():
    env = make(task_type="multi_stage_pipeline")
    observation, _ = env.reset(seed=0)
    for _ in range(3):
        observation, *_ = env.step(EXPERT.act(observation, env.action_masks()))
    untouched, forks = copy.deepcopy(env), [env.fork(seed) for seed in (1, *range(1, 12))]
    assert all(fork.task_state == env.task_state for fork in forks)
    for fork in forks:
        finish(fork, observation)
    assert forks[0].task_state == forks[1].task_state
    assert len({fork.task_state.trace for fork in forks}) > 5
    assert data_equivalence(finish(env, observation), finish(untouched, observation), exact=True)
    with pytest.raises(WorkflowBenchError, match="call reset"):
        make().fork(0)


def test_a_fork_foretells_no_fault_where_a_copy_foretells_all():
    env, fails = make(flaw="clean", fault_rate=0.5), []
    for seed in range(400):
        observation, info = env.reset(seed=seed)
        action = EXPERT.act(observation, info["action_mask"])
        players = (copy.deepcopy(env), env.fork(seed), env)
        fails.append([player.step(action)[1] < 0 for player in players])
    copied, forked, real = np.array(fails).T
    assert np.array_equal(copied, real)
    assert forked.mean() == pytest.approx(real.mean(), abs=0.08)
    assert np.corrcoef(forked, real)[0, 1] < 0.5  # the stated reliability accounts for some


def test_a_tool_that_was_found_up_or_down_stays_so_in_a_fork():
    env, found = make(flaw="clean", fault_rates={"unavailable": 1}), Counter()
    for seed in range(40):
        env.reset(seed=seed)
        slot = int(env._simulation.world["replaceable"].argmax())
        env.step(slot)
        is_down = env._simulation.events()[-1].outcome == Outcome.UNAVAILABLE
        found[is_down] += 1
        for fork in map(env.fork, range(5)):
            fork._simulation.agent_state["mask"][slot] = 1
            fork.step(slot)
            assert (fork._simulation.events()[-1].outcome == Outcome.UNAVAILABLE) == is_down
    assert min(found[True], found[False]) > 2
