import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from tests.simulator.players import Restless
from workflowbench import WorkflowBenchError, load_agent
from workflowbench.envs.batch import WorkflowBatchEnv
from workflowbench.envs.sb3 import WorkflowVecEnv
from workflowbench.simulator.observations import take_rows

ID, ROWS = "WorkflowBench-v0", 5
EXPERTS = {"flat": "expert", "graph": "expert-graph"}
LABELS = ("task", "condition", "severity", "trial")
TASK = "validation-api_integration-medium-0003a"


def same(one, other):
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    return np.array_equal(one, other)


def choose(agent, observations, masks):
    return np.array([agent.act(take_rows(observations, row), masks[row]) for row in range(ROWS)])


def both(mode=AutoresetMode.NEXT_STEP, threads=None, **options):
    """Ours, and Gymnasium's own vector of single environments."""
    options["split"] = "validation"
    batch = gym.make_vec(ID, ROWS, autoreset_mode=mode, threads=threads, **options)
    assert isinstance(batch, WorkflowBatchEnv)
    return batch, gym.make_vec(ID, ROWS, "sync", {"autoreset_mode": mode}, **options)


@pytest.mark.parametrize("observation", EXPERTS)
@pytest.mark.parametrize("mode", AutoresetMode)
@given(seed=st.integers(0, 2**31), threads=st.sampled_from([1, 2]))
@settings(max_examples=2)
def test_the_batch_plays_as_single_environments_do(observation, mode, seed, threads):
    batch, singles = both(mode, threads, observation=observation)
    assert batch.observation_space == singles.observation_space
    assert batch.action_space == singles.action_space
    agent, successes = Restless(load_agent(EXPERTS[observation]), seed), 0
    (seen, info), (expected, _) = batch.reset(seed=seed), singles.reset(seed=seed)
    assert same(seen, expected)
    for _ in range(80):
        actions = choose(agent, seen, info["action_mask"])
        (*found, info), (*wanted, wanted_info) = batch.step(actions), singles.step(actions)
        assert all(map(same, found, wanted))
        assert all(same(info[key], wanted_info[key]) for key in ("action_mask", *LABELS))
        seen, _, ended, _ = found
        for row in ended.nonzero()[0]:
            ours, final = (each.get("final_info", each) for each in (info, wanted_info))
            assert all(ours[key][row] == final[key][row] for key in ("progress", *LABELS))
            assert info["is_success"][row] == ours["is_success"][row] == final["is_success"][row]
            successes += info["is_success"][row]
            if mode == AutoresetMode.SAME_STEP:
                assert same(info["final_obs"][row], wanted_info["final_obs"][row])
        if mode == AutoresetMode.DISABLED and ended.any():
            seen, info = batch.reset(options={"reset_mask": ended})
            expected, wanted_info = singles.reset(options={"reset_mask": ended})
            assert same(seen, expected)
            assert same(info["_task"], wanted_info["_task"])
    assert successes > 1


def test_seeds_may_be_numpy_integers_or_none():
    batch, singles = both()
    assert same(batch.reset(seed=np.int64(7))[0], singles.reset(seed=7)[0])
    assert same(batch.reset(seed=np.arange(ROWS))[0], singles.reset(seed=0)[0])
    seeds = [None, 4, None, 9, None]  # those with none go on to their next episode
    assert same(batch.reset(seed=seeds)[0], singles.reset(seed=seeds)[0])
    first = [both()[0].reset(seed=seeds)[1]["task"] for _ in range(2)]
    assert same(*(tasks[[1, 3]] for tasks in first))
    assert not same(*first)


def test_a_reset_chooses_episodes_for_some_rows():
    batch, _ = both()
    sampled = batch.reset(seed=3)[1]["task"]
    options = {"task": [TASK, None, TASK, None, None], "flaw": "wrong_wiring", "severity": "light"}
    seen, info = batch.reset(seed=3, options=options | {"trial": np.arange(ROWS)})
    assert info["task"].tolist() == [TASK, sampled[1], TASK, *sampled[3:]]
    single = gym.make(ID, split="validation")
    expected, wanted = single.reset(seed=5, options=options | {"task": TASK, "trial": 2})
    assert same(seen[2], expected)
    assert all(info[key][2] == wanted[key] for key in LABELS)


def test_replaying_a_level_does_not_rewind_the_sampling():
    batch, single = both()[0], gym.make(ID, split="validation")
    wanted = [batch.reset(seed=None if index else 0)[1]["task"][0] for index in range(4)]
    for env, first in ((batch, lambda tasks: tasks[0]), (single, str)):
        found = [first(env.reset(seed=0)[1]["task"])]
        for _ in range(3):
            env.reset(options={"task": TASK})
            found.append(first(env.reset()[1]["task"]))
        assert found == wanted


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": [1, 2]}, "5 seeds"),
        ({"seed": 1.5}, "5 seeds"),
        ({"seed": ["a"] * ROWS}, "whole number or None"),
        ({"options": {"reset_mask": [1] * ROWS}}, "5 booleans"),
        ({"options": {"reset_mask": np.arange(ROWS) > 0}}, "first reset"),
        ({"options": {"task": [TASK]}}, "one value or 5"),
        ({"options": {"flaw": "clean"}}, "must name a task"),
        ({"options": {"tsak": TASK}}, "unknown reset option"),
    ],
)
def test_a_wrong_reset_is_named(arguments, message):
    with pytest.raises(WorkflowBenchError, match=message):
        gym.make_vec(ID, ROWS, split="validation").reset(**arguments)


def test_with_autoreset_disabled_an_ended_row_is_not_stepped():
    batch, _ = both(AutoresetMode.DISABLED)
    batch.reset(seed=0)
    while not batch.step(np.zeros(ROWS, int))[2].any():
        pass
    with pytest.raises(WorkflowBenchError, match="reset_mask"):
        batch.step(np.zeros(ROWS, int))


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_rows_render_as_single_environments_do(mode):
    batch, singles = both(mode, render_mode="ansi")
    batch.reset(seed=0), singles.reset(seed=0)
    for step in range(25):
        batch.step(np.full(ROWS, step % 19)), singles.step(np.full(ROWS, step % 19))
        assert batch.render() == singles.render()


@pytest.mark.parametrize("observation", EXPERTS)
def test_the_vec_env_plays_as_stable_baselines_own(observation):
    options = {"split": "validation", "observation": observation, "render_mode": "ansi"}
    ours = WorkflowVecEnv(ROWS, **options)
    theirs = DummyVecEnv([lambda: Monitor(gym.make(ID, **options))] * ROWS)
    for name in ("action_space", "observation_space", "render_mode"):
        assert ours.get_attr(name) == theirs.get_attr(name)
    for envs in (ours, theirs):
        envs.seed(3)
        envs.set_options([{}, {"task": TASK}, {}, {"task": TASK, "flaw": "no_plan"}, {}])
    seen, endings = ours.reset(), 0
    agent = Restless(load_agent(EXPERTS[observation]), 0)
    assert same(seen, theirs.reset())
    assert [info["task"] for info in ours.reset_infos] == [i["task"] for i in theirs.reset_infos]
    for envs in (ours, theirs):
        envs.env_method("set_weights", flaw={"clean": 1, "tool_misuse": 2})
    for _ in range(100):
        masks = np.stack(ours.env_method("action_masks"))
        assert same(masks, theirs.env_method("action_masks"))
        actions = choose(agent, seen, masks)
        (*found, infos), (*wanted, wanted_infos) = ours.step(actions), theirs.step(actions)
        assert all(map(same, found, wanted))
        seen, _, ended = found
        for row in ended.nonzero()[0]:
            endings += 1
            info, wanted_info = infos[row], wanted_infos[row]
            totals, wanted_totals = info.pop("episode"), wanted_info["episode"]
            assert totals == pytest.approx(wanted_totals | {"t": totals["t"]})
            assert info.keys() > {"terminal_observation", "is_success", "progress", *LABELS}
            assert all(same(value, wanted_info[key]) for key, value in info.items())
    assert endings > 20
    assert ours.env_method("render") == theirs.env_method("render")


def test_a_graph_may_be_changed_or_kept():
    def start():
        batch = gym.make_vec(ID, ROWS, split="validation", observation="graph")
        return batch, batch.reset(seed=0)[0]

    (spoilt, seen), (intact, kept) = start(), start()
    for part in seen.values():
        part[:] = 1
    actions = np.zeros(ROWS, int)
    assert data_equivalence(spoilt.step(actions)[0], intact.step(actions)[0], exact=True)
    assert same(kept, start()[1])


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
