"""A network from outside the package trains, resumes, loads and plays."""

import sys

import pytest

from tests.training.rl.tiny import config
from workflowbench import WorkflowBenchError, load_agent, load_results, load_suite, run_suite, train
from workflowbench.agents.checkpoint import read_checkpoint
from workflowbench.agents.folders import LAST

NETWORK = """
import torch
from torch import nn

class Gated(nn.Module):
    def __init__(self, observations, actions, hidden):
        super().__init__()
        self.scale = torch.tensor(0.5)  # not among the saved weights
        self.body = nn.Sequential(nn.Linear(observations, 2 * hidden[0]), nn.GLU())
        self.head = nn.Linear(hidden[0], actions + 1)

    def forward(self, observations):
        outputs = self.head(self.body(observations)) * self.scale
        return outputs[:, 1:], outputs[:, 0]

class OnPlans(Gated):
    observation_keys = ("summary", "plan_tools")

    def __init__(self, observations, actions, hidden):
        super().__init__(observations["summary"][0] + 2, actions, hidden)
        self.tools = nn.EmbeddingBag(observations["gives"][0] + 1, 2)

    def forward(self, observations):
        assert observations.keys() == {"summary", "plan_tools"}
        assert observations["plan_tools"].dtype == torch.int8
        plan = self.tools(observations["plan_tools"].long() + 1)
        return super().forward(torch.cat([observations["summary"], plan], dim=1))

class Valueless(Gated):
    def forward(self, observations):
        return super().forward(observations)[0]
"""
SETTINGS = {
    "network": "own_network:Gated",
    "env": "WorkflowBench-v0",
    "env_options": {"split": "validation"},
}


@pytest.fixture(autouse=True)
def own_module(tmp_path, monkeypatch):
    (tmp_path / "own_network.py").write_text(NETWORK)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("own_network", None)


@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "grpo"])
def test_it_trains_resumes_and_plays_once_trusted(algorithm, tmp_path, monkeypatch):
    out, steps = tmp_path / "run", 0
    for resume in (False, True):
        longer = config(algorithm, **SETTINGS, steps=steps + 256)
        train(longer, out, resume=resume)
        saved = read_checkpoint(out / LAST)
        assert type(saved.network).__name__ == "Gated"
        assert saved.description.step >= steps + 256
        steps = saved.description.step
        del sys.modules["own_network"]

    with pytest.raises(WorkflowBenchError, match="set WORKFLOWBENCH_NETWORKS"):
        load_agent(str(out))
    assert "own_network" not in sys.modules

    monkeypatch.setenv("WORKFLOWBENCH_NETWORKS", "own_network:Gated")
    suite = load_suite("smoke", counts={"basic_task": 2}, conditions=["clean"], trials=1)
    run_suite(suite, [str(out)], tmp_path / "bench")
    assert len(load_results(tmp_path / "bench")) == 2


def test_it_gets_the_parts_of_the_graph_observation_that_it_names(tmp_path):
    changes = {"network": "own_network:OnPlans", "env_options.observation": "graph"}
    out = train(config("ppo", **SETTINGS, steps=1, optimizer="soap"), tmp_path / "run", changes)
    suite = load_suite("smoke", counts={"basic_task": 2}, conditions=["clean"], trials=1)
    run_suite(suite, [str(out)], tmp_path / "bench")
    assert len(load_results(tmp_path / "bench")) == 2


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ("own_network:Valueless", "must return scores"),
        ("own_network:torch", "not a subclass"),
        ("mpl", "unknown network"),
    ],
)
def test_a_wrong_network_is_refused_before_a_folder_is_made(network, message, tmp_path):
    with pytest.raises(WorkflowBenchError, match=message):
        train(config("ppo", network=network), tmp_path / "run")
    assert not (tmp_path / "run").exists()
