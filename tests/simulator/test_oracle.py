import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.simulator.players import Restless, packed, play_oracle
from workflowbench import WorkflowBenchError, load_agent, load_suite
from workflowbench.evaluation.run.play import play
from workflowbench.evaluation.suite import tickets_for
from workflowbench.simulator.settings import Settings
from workflowbench.simulator.simulation import Simulation


def assert_the_route_wins(bank, tickets):
    simulation = Simulation(bank)
    for key, trial, task, condition in tickets.tolist():
        simulation.start(task, condition, trial, key)
        play_oracle(simulation)
        world = simulation.world
        assert world["success"], (key, trial, task, condition)
        assert world["calls"] == world["oracle_calls"]


@given(st.integers(0, 2**31), st.sampled_from([None, 0.0, 0.6]), st.sampled_from([0, 0.5, 1]))
@settings(max_examples=6)
def test_the_oracles_route_wins_under_any_settings(seed, fault_rate, slack):
    bank = packed().under(Settings(fault_rate, slack=slack))
    assert_the_route_wins(bank, tickets_for(bank, 1, seed))


@pytest.mark.slow
def test_the_oracles_route_wins_every_episode_of_the_standard_suite():
    suite = load_suite("standard")
    assert_the_route_wins(suite.bank(), tickets_for(suite.bank(), suite.trials, 0))


@given(st.integers(0, 2**31))
@settings(max_examples=2)
def test_no_agent_wins_with_fewer_calls(seed):
    bank, expert = packed().under(Settings()), load_agent("expert")
    for agent, trials in ((expert, 8), (load_agent("follower"), 8), (Restless(expert, seed), 1)):
        worlds = play(agent, bank, tickets_for(bank, trials, seed)).worlds
        won = worlds[worlds["success"] == 1]
        assert len(won) > 20
        assert (won["calls"] >= won["oracle_calls"]).all()


def test_luck_and_the_oracle_do_not_depend_on_the_plan_or_the_agent():
    bank = packed().under(Settings())
    tickets = tickets_for(bank, 3, 5)
    seen = {}
    for name in ("expert", "follower"):
        worlds = play(load_agent(name), bank, tickets).worlds
        for (_, trial, task, _), world in zip(tickets.tolist(), worlds, strict=True):
            seen.setdefault((task, trial), set()).add((world["luck"], world["oracle_calls"]))
    assert all(len(found) == 1 for found in seen.values())
    assert len(set.union(*seen.values())) == len(seen)


def test_with_no_faults_the_oracle_calls_each_stage_once():
    bank = packed().under(Settings(fault_rate=0))
    worlds = play(load_agent("follower"), bank, tickets_for(bank, 1, 0)).worlds
    assert np.array_equal(worlds["oracle_calls"], worlds["stages"])
    assert not worlds["redraws"].any()


def test_a_task_that_no_luck_can_win_is_named():
    bank = packed().under(Settings())
    bank.worlds["chance"][3] = 1
    with pytest.raises(WorkflowBenchError, match=bank.labels["id"][3]):
        Simulation(bank).start(3, 0, 0, 0)
