import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from workflowbench import WorkflowBenchError, load_agent, load_suite
from workflowbench.agents.checkpoint import Checkpoint, Description, write_checkpoint
from workflowbench.agents.folders import SHIPPED
from workflowbench.agents.networks import Architecture
from workflowbench.agents.registry import BUILTIN_AGENTS, resolve_agent
from workflowbench.agents.trained import LoadedAgent, TrainedAgent
from workflowbench.envs.workflow import WorkflowEnv
from workflowbench.evaluation.run.play import play
from workflowbench.evaluation.suite import episode_keys_for
from workflowbench.training.configuration import load_config

LAYOUT = WorkflowEnv.metadata["slot_layout"]
SLOTS = Architecture(observations=512, actions=64, hidden=(8, 8), slots=LAYOUT)
FLAT = Architecture(observations=512, actions=64, hidden=(256, 256))


def saved(path, architecture=SLOTS, **config):
    torch.manual_seed(0)
    network = architecture.build()
    config = {"algorithm": "ppo", "env": "WorkflowBench-v0", "seed": 0, **config}
    description = Description(architecture=architecture, config=config, step=1)
    write_checkpoint(path, Checkpoint(description, network))
    return network


def situations(count=200, width=19):
    chance = np.random.default_rng(0)
    masks = (chance.random((count, 3 * width + 7)) < 0.1).astype(np.int8)
    masks[:, 5] = 1
    return chance.uniform(-1, 1, (count, 24 * width + 56)).astype(np.float32), masks


@pytest.mark.parametrize("architecture", [SLOTS, FLAT])
def test_a_reloaded_agent_acts_as_before_and_never_takes_a_masked_action(architecture, tmp_path):
    path, (seen, masks) = tmp_path / "w.safetensors", situations()
    before = TrainedAgent(saved(path, architecture), architecture).act_batch(seen, masks)
    reloaded = load_agent(path)
    assert reloaded.act_batch(seen, masks).tolist() == before.tolist()
    assert list(map(reloaded.act, seen, masks)) == before.tolist()
    assert masks[np.arange(len(masks)), before].all()
    assert len(set(before)) > 10


def test_the_slot_network_does_not_care_for_the_order_of_slots():
    network, seen = SLOTS.build(), torch.from_numpy(situations(4)[0])
    slots = seen[:, :456].reshape(4, 19, 24).flip(1).flatten(1)
    (scores, value), (mirrored, same) = network(seen), network(torch.cat([slots, seen[:, 456:]], 1))
    torch.testing.assert_close(
        scores[:, :57].reshape(4, 3, 19).flip(2).flatten(1), mirrored[:, :57]
    )
    torch.testing.assert_close((scores[:, 57:], value), (mirrored[:, 57:], same))


def test_only_the_slot_network_plays_other_toolbox_sizes():
    assert TrainedAgent(SLOTS.build(), SLOTS).act_batch(*situations(width=30)).max() > 63
    with pytest.raises(WorkflowBenchError, match="trained on 512 features"):
        TrainedAgent(FLAT.build(), FLAT).act_batch(*situations(width=30))


def redescribed(path, change):
    description = {"format_version": 1, "config": {}, "step": 1, "architecture": SLOTS.model_dump()}
    save_file(load_file(path), path, {"workflowbench": json.dumps(description | change)})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "cut short"),
        (lambda path: path.write_bytes(b""), "cut short"),
        (lambda path: torch.save({"weight": torch.ones(1)}, path), "another kind"),
        (lambda path: save_file({"weight": torch.ones(1)}, path), "did not write"),
        (lambda path: redescribed(path, {"format_version": 2}), "upgrade"),
        (lambda path: redescribed(path, {"architecture": FLAT.model_dump()}), "do not fit"),
        (lambda path: saved(path, env="WorkflowBench-Plan-v0"), "trained on WorkflowBench-Plan"),
    ],
)
def test_a_truncated_or_foreign_checkpoint_gets_a_clear_error(damage, message, tmp_path):
    path = tmp_path / "w.safetensors"
    saved(path)
    damage(path)
    with pytest.raises(WorkflowBenchError, match=message):
        resolve_agent(str(path))


def test_only_runs_that_differ_in_seed_alone_are_one_family(tmp_path):
    families = []
    for name, config in enumerate([{}, {"seed": 1}, {"steps": 9}]):
        saved(tmp_path / str(name), **config)
        families.append(resolve_agent(str(tmp_path / str(name))).family)
    assert families[0] == families[1] != families[2]


@pytest.mark.parametrize("name", ["ppo", "ppo-graph", "dqn", "grpo"])
def test_the_shipped_agents_work_at_once(name):
    assert name in BUILTIN_AGENTS
    packed = load_suite("smoke").packed()
    episode_keys = episode_keys_for(packed, 1, 0)
    trained, follower = (
        play(load_agent(a), packed, episode_keys).worlds for a in (name, "follower")
    )
    assert trained["success"].mean() > follower["success"].mean() + 0.3


@pytest.mark.parametrize("name", ["ppo", "ppo-graph", "dqn", "grpo", "planner-trained"])
def test_shipped_weights_are_from_their_presets(name):
    wanted = load_config(name.removesuffix("-trained"), {"threads": 1})
    assert type(wanted).model_validate(LoadedAgent(name).config).model_dump() == wanted.model_dump()


@pytest.mark.parametrize(
    ("name", "takes"),
    [("expert", "flat"), ("ppo", "flat"), ("expert-graph", "graph"), ("ppo-graph", "graph")],
)
def test_an_agent_names_the_observation_that_it_takes(name, takes):
    flat = np.zeros(512, np.float32)
    with pytest.raises(WorkflowBenchError, match=f'observation="{takes}"'):
        load_agent(name).act(flat if takes == "graph" else {"flat": flat}, np.ones(64, np.int8))


def test_shipped_weights_are_small():
    sizes = [path.stat().st_size for path in SHIPPED.glob("*.safetensors")]
    assert len(sizes) >= 4
    assert max(sizes) < 1_000_000


@pytest.mark.slow
def test_stock_algorithms_run_also_in_subprocesses():
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import DQN, PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv

    name = "workflowbench:WorkflowBench-v0"
    spawned = make_vec_env(
        name, 2, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "spawn"}
    )
    for env in (gym.make(name), spawned):
        for kind, options in ((PPO, {"n_steps": 64}), (MaskablePPO, {"n_steps": 64}), (DQN, {})):
            model = kind("MlpPolicy", env, seed=0, **options).learn(256)
            assert len(model.ep_success_buffer) > 5
        env.close()
