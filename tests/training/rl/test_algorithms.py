import numpy as np
import pytest
import torch

from tests.training.rl.tiny import config
from workflowbench import train
from workflowbench.runs.lines import read_lines
from workflowbench.training.configuration import load_config
from workflowbench.training.rl.environments import RolloutCollector
from workflowbench.training.rl.loop import architecture_for, learner_for

MEASURES = {
    "ppo": {"policy_loss", "value_loss", "kl", "entropy", "grad_norm"},
    "dqn": {"value_loss", "grad_norm"},
    "grpo": {"policy_loss", "kl", "kl_reference", "entropy", "grad_norm", "tied_groups"},
}


def learner(settings):
    chosen = load_config(settings)
    torch.manual_seed(0)
    network = architecture_for(chosen).build()
    return learner_for(chosen, network, 0), network


@pytest.mark.parametrize("algorithm", MEASURES)
def test_each_learns_a_tiny_task_and_never_takes_a_masked_action(algorithm, tmp_path):
    rows = list(read_lines(train(config(algorithm), tmp_path) / "metrics.jsonl"))
    assert rows[0]["rollout/success"] < 0.3
    assert rows[-1]["eval/success"] == 1
    wanted = {f"train/{name}" for name in MEASURES[algorithm]} | {"rollout/reward", "time/elapsed"}
    assert wanted <= set(rows[-1])


@pytest.mark.parametrize("truncates", [False, True])
def test_no_transition_that_dqn_stores_crosses_a_reset(truncates):
    dqn, _ = learner(config("dqn", env_options={"truncates": truncates}, n_step=2))
    dqn.advance(0, 0.01)
    batch = dqn.model.replay_buffer.sample(500)
    before, after = batch.observations, batch.next_observations
    assert torch.equal(before[:, 5], after[:, 5])
    assert (after[:, 4] > before[:, 4]).all()
    assert torch.equal(batch.dones[:, 0] == 1, (after[:, 4] == 0.75) & (not truncates))
    assert torch.equal(after[:, 6:], 1 - after[:, :4].roll(1, dims=1)), "each mask is its state's"


def test_ppo_starts_a_new_return_at_each_reset():
    ppo, _ = learner(config("ppo", gamma=1, gae_lambda=1))
    ppo.advance(0, 0.0)
    buffer = ppo.model.rollout_buffer
    last_round = buffer.observations[:, 4] == 0.5
    assert last_round.sum() > 50
    rewards = buffer.rewards.T.ravel()
    assert np.allclose(buffer.returns[last_round, 0], rewards[last_round], atol=1e-5)


def test_a_huge_value_on_a_masked_action_changes_neither_dqns_choice_nor_its_target():
    dqn, network = learner(config("dqn"))
    dqn.advance(0, 0.01)
    model, batch = dqn.model, dqn.model.replay_buffer.sample(400)
    model._last_obs[:, 6 + 2] = batch.next_observations[:, 6 + 2] = 0
    model.exploration_rate = 0

    def outcome():
        return model._sample_action(0, n_envs=16)[0].tolist(), model.targets(batch).tolist()

    before = outcome()
    for each in (network, dqn.lagging):
        each.scores.bias.data[2] = 1e30
    assert outcome() == before
    network.scores.bias.data[1] = 1e30
    assert outcome()[0] != before[0]


def test_dqns_target_is_double():
    dqn, online = learner(config("dqn", n_step=1, gamma=0.5))
    dqn.advance(0, 0.01)
    batch = dqn.model.replay_buffer.sample(50)
    batch.next_observations[:, 6:] = 1
    for network, values in ((online, [0, 9, 0, 0]), (dqn.lagging, [0, 2, 100, 0])):
        for part in network.parameters():
            part.data.zero_()
        network.scores.bias.data += torch.tensor(values)
    assert torch.equal(dqn.model.targets(batch), batch.rewards + (1 - batch.dones) * 0.5 * 2)


def test_a_grpo_group_shares_one_task_and_one_luck():
    options = {"split": "validation"}
    settings = {"algorithm": "grpo", "env_options": options, "num_envs": 12, "group_size": 4}
    episodes, _ = learner(settings)[0].play(0)
    starts = episodes.observations[:12]
    assert len(np.unique(starts, axis=0)) == 3
    assert (starts.reshape(3, 4, -1) == starts[::4, None]).all()

    def first_allowed(seen, masks):
        return masks.argmax(axis=1)

    alike = RolloutCollector("WorkflowBench-v0", options, 4).play(first_allowed, [5, 5, 6])
    trails = [alike.observations[alike.episode == index].tolist() for index in range(3)]
    assert trails[0] == trails[1] != trails[2]


def test_tied_groups_teach_grpo_nothing(monkeypatch):
    monkeypatch.setattr("tests.training.rl.tiny.Echo.sabotage", 0.7)
    bonuses = dict.fromkeys(["entropy_coefficient", "barrier_coefficient", "kl_coefficient"], 0)
    grpo, network = learner(config("grpo", **bonuses))
    before = [part.clone() for part in network.parameters()]
    assert grpo.advance(0, 0.1)[1]["train/tied_groups"] == 1
    assert all(map(torch.equal, before, network.parameters()))


@pytest.mark.parametrize("algorithm", MEASURES)
@pytest.mark.parametrize("env", ["v0", "Plan-v0", "Repair-v0"])
def test_each_trains_on_each_of_our_environments(algorithm, env):
    settings = config(algorithm, env=f"WorkflowBench-{env}", hidden=None, num_envs=8, steps=64)
    settings |= {"env_options": {"split": "validation"}}
    settings |= {"group_size": 2, "num_envs": 64} if algorithm == "grpo" else {}
    trainer, network = learner(settings)
    before = [part.clone() for part in network.parameters()]
    assert trainer.advance(0, 0.01)[0] > 0
    assert not all(map(torch.equal, before, network.parameters()))
    trainer.close()
