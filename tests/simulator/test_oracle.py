import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.simulator.players import Restless, base_tasks, play_oracle
from workflowbench import WorkflowBenchError, load_agent, load_suite
from workflowbench.evaluation.run.play import play
from workflowbench.evaluation.suite import episode_keys_for
from workflowbench.simulator.settings import Settings
from workflowbench.simulator.simulation import Simulation


def assert_the_route_wins(packed, episode_keys):
    simulation = Simulation(packed)
    for key, trial, task, condition in episode_keys.tolist():
        simulation.start(task, condition, trial, key)
        play_oracle(simulation)
        world = simulation.world
        assert world["success"], (key, trial, task, condition)
        assert world["calls"] == world["oracle_calls"]


@given(st.integers(0, 2**31), st.sampled_from([None, 0.0, 0.6]), st.sampled_from([0, 0.5, 1]))
@settings(max_examples=6)
def test_the_oracles_route_wins_under_any_settings(seed, fault_rate, slack):
    packed = base_tasks().under(Settings(fault_rate, slack=slack))
    assert_the_route_wins(packed, episode_keys_for(packed, 1, seed))


@pytest.mark.slow
def test_the_oracles_route_wins_every_episode_of_the_standard_suite():
    suite = load_suite("standard")
    assert_the_route_wins(suite.packed(), episode_keys_for(suite.packed(), suite.trials, 0))


@given(st.integers(0, 2**31))
@settings(max_examples=2)
def test_no_agent_wins_with_fewer_calls(seed):
    packed, expert = base_tasks().under(Settings()), load_agent("expert")
    for agent, trials in ((expert, 8), (load_agent("follower"), 8), (Restless(expert, seed), 1)):
        worlds = play(agent, packed, episode_keys_for(packed, trials, seed)).worlds
        won = worlds[worlds["success"] == 1]
        assert len(won) > 20
        assert (won["calls"] >= won["oracle_calls"]).all()


def test_luck_and_the_oracle_do_not_depend_on_the_plan_or_the_agent():
    packed = base_tasks().under(Settings())
    episode_keys = episode_keys_for(packed, 3, 5)
    seen = {}
    for name in ("expert", "follower"):
        worlds = play(load_agent(name), packed, episode_keys).worlds
        for (_, trial, task, _), world in zip(episode_keys.tolist(), worlds, strict=True):
            seen.setdefault((task, trial), set()).add((world["fault_seed"], world["oracle_calls"]))
    assert all(len(found) == 1 for found in seen.values())
    assert len(set.union(*seen.values())) == len(seen)


def test_with_no_faults_the_oracle_calls_each_stage_once():
    packed = base_tasks().under(Settings(fault_rate=0))
    worlds = play(load_agent("follower"), packed, episode_keys_for(packed, 1, 0)).worlds
    assert np.array_equal(worlds["oracle_calls"], worlds["stages"])
    assert not worlds["redraws"].any()


def test_a_task_that_no_luck_can_win_is_named():
    packed = base_tasks().under(Settings())
    packed.worlds["chance"][3] = 1
    with pytest.raises(WorkflowBenchError, match=packed.labels["id"][3]):
        Simulation(packed).start(3, 0, 0, 0)
