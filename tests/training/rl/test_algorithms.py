import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3.common.buffers import RolloutBuffer

from tests.training.rl.tiny import config
from workflowbench import Global, load_agent, train
from workflowbench.runs.lines import read_lines
from workflowbench.training.configuration import load_config
from workflowbench.training.rl.environments import RolloutCollector
from workflowbench.training.rl.loop import architecture_for, learner_for
from workflowbench.training.rl.packing import Packing
from workflowbench.training.rl.ppo import generalized_advantages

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


@pytest.mark.slow
@pytest.mark.parametrize("optimizer", ["adam", "muon", "soap"])
@pytest.mark.parametrize("algorithm", MEASURES)
def test_each_learns_a_tiny_task_and_never_takes_a_masked_action(algorithm, optimizer, tmp_path):
    folder = train(config(algorithm, optimizer=optimizer), tmp_path)
    rows = list(read_lines(folder / "metrics.jsonl"))
    assert rows[0]["rollout/success"] < 0.3
    assert rows[-1]["eval/success"] == 1
    wanted = {f"train/{name}" for name in MEASURES[algorithm]} | {"rollout/reward", "time/elapsed"}
    assert wanted <= set(rows[-1])


def replayed(dqn, count):
    return dqn.buffer.sample(count, np.random.default_rng(0), torch.device("cpu"))


@pytest.mark.parametrize("truncates", [False, True])
@pytest.mark.parametrize("buffer_size", [2000, 16 * 5])
def test_no_transition_that_dqn_replays_crosses_a_reset(truncates, buffer_size, monkeypatch):
    monkeypatch.setattr("tests.training.rl.tiny.Echo.sabotage", 1.0)
    settings = {"n_step": 2, "gamma": 0.5, "buffer_size": buffer_size}
    dqn, _ = learner(config("dqn", env_options={"truncates": truncates}, **settings))
    dqn.advance(0, 0.01)
    batch = replayed(dqn, 500)
    goes_on = batch.discounts > 0
    before, after = batch.observations[goes_on], batch.next_observations[goes_on]
    spans = 4 * (after[:, 4] - before[:, 4])
    assert torch.equal(before[:, 5], after[:, 5])
    assert set(spans.tolist()) == {1, 2}
    assert torch.equal(batch.discounts[goes_on], 0.5**spans)
    assert torch.equal(batch.rewards[goes_on], 0.5 + spans / 2)
    assert torch.equal(goes_on, (batch.observations[:, 4] == 0) | truncates)
    assert torch.equal(batch.rewards[~goes_on], 2 - 2 * batch.observations[~goes_on, 4])
    masks = batch.next_masks[goes_on]
    assert torch.equal(masks, after[:, :4].roll(1, dims=1) == 0), "each mask is its state's"


@pytest.mark.parametrize("truncates", [False, True])
def test_ppo_starts_a_new_return_at_each_reset(truncates, monkeypatch):
    monkeypatch.setattr("tests.training.rl.tiny.Echo.sabotage", 1.0)
    ppo, network = learner(
        config("ppo", gamma=1, gae_lambda=1, env_options={"truncates": truncates})
    )
    network.value.weight.data.zero_()
    network.value.bias.data.fill_(10)
    observations, *_, returns = ppo.play()
    rounds_left = 3 - 4 * observations[:, 4]
    # The rollout's 16th step is the first of an episode, whose rest is estimated.
    wanted = torch.cat([rounds_left[:-16] + 10 * truncates, torch.full((16,), 11)])
    assert torch.equal(returns, wanted)


def test_ppos_advantages_are_those_of_stable_baselines():
    chance, settings = np.random.default_rng(0), load_config(config("ppo"))
    rewards, values = chance.normal(size=(2, 10, 3)).astype(np.float32)
    starts = chance.random((10, 3)) < 0.3
    space = gymnasium.spaces.Discrete(2)
    theirs = RolloutBuffer(9, space, space, "cpu", settings.gae_lambda, settings.gamma, 3)
    theirs.rewards, theirs.values, theirs.episode_starts = rewards[:9], values[:9], 1.0 * starts[:9]
    theirs.compute_returns_and_advantage(torch.tensor(values[9]), starts[9])
    ours = generalized_advantages(rewards[:9], values, starts[1:], settings)
    assert np.allclose(ours, theirs.advantages, atol=1e-5)


def test_a_huge_value_on_a_masked_action_changes_neither_dqns_choice_nor_its_target():
    dqn, network = learner(config("dqn"))
    dqn.advance(0, 0.01)
    batch = replayed(dqn, 400)
    batch.next_masks[:, 2] = False
    states = batch.next_observations.numpy(), batch.next_masks.numpy()

    def outcome():
        return dqn.act(*states, exploration_rate=0).tolist(), dqn.targets(batch).tolist()

    before = outcome()
    for each in (network, dqn.lagging):
        each.scores.bias.data[2] = 1e30
    assert outcome() == before
    network.scores.bias.data[1] = 1e30
    assert outcome()[0] != before[0]


def test_dqns_target_is_double():
    dqn, online = learner(config("dqn", n_step=1, gamma=0.5))
    dqn.advance(0, 0.01)
    batch = replayed(dqn, 50)
    batch.next_masks[:] = True
    for network, values in ((online, [0, 9, 0, 0]), (dqn.lagging, [0, 2, 100, 0])):
        for part in network.parameters():
            part.data.zero_()
        network.scores.bias.data += torch.tensor(values)
    goes_on = batch.observations[:, 4] < 0.5
    assert torch.equal(dqn.targets(batch), batch.rewards + goes_on * 0.5 * 2)


def test_a_grpo_group_shares_one_task_and_one_luck():
    options = {"split": "validation"}
    settings = {"algorithm": "grpo", "env_options": options, "num_envs": 12, "group_size": 4}
    grpo, network = learner(settings)
    episodes, _ = grpo.play(0)
    starts = episodes.observations[:12]
    assert len(np.unique(starts, axis=0)) == 3
    assert (starts.reshape(3, 4, -1) == starts[::4, None]).all()

    def first_allowed(seen, masks):
        return masks.argmax(axis=1)

    alike = RolloutCollector("WorkflowBench-v0", options, 4, network).play(first_allowed, [5, 5, 6])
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


@pytest.mark.parametrize("algorithm", MEASURES)
@pytest.mark.parametrize("env", ["WorkflowBench-v0", "workflowbench:WorkflowBench-v0"])
def test_each_trains_on_the_graph_observation_and_plays_from_its_folder(algorithm, env, tmp_path):
    options = {"split": "validation", "observation": "graph"}
    settings = config(algorithm, env=env, env_options=options, hidden=[8, 8], num_envs=8, steps=1)
    out = train(settings, tmp_path, {"evaluation.episodes": 3})
    agent, rewards = load_agent(out), []
    single = gymnasium.make(env, **options)
    for seed in range(3):
        (observation, info), ended = single.reset(seed=seed), False
        while not ended:
            observation, reward, ended, _, info = single.step(
                agent.act(observation, info["action_mask"])
            )
            rewards.append(reward)
    *_, last = read_lines(out / "metrics.jsonl")
    assert agent.observation == "graph"
    assert last["eval/reward"] == pytest.approx(sum(rewards) / 3)


def test_packing_loses_nothing_of_the_graph_observation():
    envs = gymnasium.make_vec("WorkflowBench-v0", 5, split="validation", observation="graph")
    observations, _ = envs.reset(seed=0)
    packing = Packing(envs.single_observation_space, torch.nn.Identity())
    unpacked = packing.unpack(torch.as_tensor(packing.pack(observations)))
    assert unpacked.keys() == observations.keys()
    for key, part in observations.items():
        assert np.array_equal(unpacked[key], part)
        assert unpacked[key].is_floating_point() == (part.dtype.kind == "f")


@pytest.mark.parametrize("algorithm", MEASURES)
def test_a_curriculum_decides_the_episodes_from_each_stage_on(algorithm):
    stages = [{"flaw": {"no_plan": 1}}, {"step": 1000, "flaw": {"clean": 1}}]
    settings = config(algorithm, env="WorkflowBench-v0", hidden=[4, 4], curriculum=stages)
    trainer, network = learner(settings | {"env_options": {"split": "validation"}, "num_envs": 8})
    has_plan = []
    network.register_forward_pre_hook(
        lambda _, inputs: has_plan.extend(inputs[0][:, -56 + Global.HAS_PLAN].tolist())
    )
    trainer.advance(999, 0.0)
    assert not any(has_plan)
    for _ in range(3):
        trainer.advance(1000, 0.0)
    assert any(has_plan)
