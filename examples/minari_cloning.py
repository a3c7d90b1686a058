"""Offline RL: collect the expert's episodes with Minari, masks included, clone them, and benchmark.

pip install "minari[create,hdf5]"
python examples/minari_cloning.py OUT [--episodes N] [--suite NAME]
"""

import argparse
import os
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import torch
from torch import nn

import workflowbench as wb

DATASET = "workflowbench/expert-v0"


def collect(episodes, split):
    env = minari.DataCollector(gym.make("WorkflowBench-v0", split=split), record_infos=True)
    expert = wb.load_agent("expert")
    for seed in range(episodes):
        (observation, info), ended = env.reset(seed=seed), False
        while not ended:
            action = expert.act(observation, info["action_mask"])
            observation, _, ended, _, info = env.step(action)
    env.create_dataset(DATASET, algorithm_name="expert", description="The scripted expert's play.")
    env.close()


def transitions():
    """An episode has one observation and one info more than it has actions."""
    episodes = list(minari.load_dataset(DATASET))
    observations = np.concatenate([each.observations[:-1] for each in episodes])
    masks = np.concatenate([each.infos["action_mask"][:-1] for each in episodes])
    actions = np.concatenate([each.actions for each in episodes])
    return torch.tensor(observations), torch.tensor(masks), torch.tensor(actions)


class Clone(nn.Module):
    """Scores each slot's three actions with the same weights, beside what all the slots show."""

    def __init__(self, hidden=64):
        super().__init__()
        self.read = nn.Sequential(nn.Linear(24, hidden), nn.ReLU())
        self.pool = nn.Sequential(nn.Linear(hidden + 56, hidden), nn.ReLU())
        self.point = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, 3))
        self.plain = nn.Linear(hidden, 7)

    def forward(self, observations, masks):
        slots = self.read(observations[:, :-56].unflatten(1, (-1, 24)))
        context = self.pool(torch.cat([slots.amax(dim=1), observations[:, -56:]], dim=1))
        pointed = self.point(torch.cat([slots, context[:, None].expand_as(slots)], dim=2))
        logits = torch.cat([pointed.transpose(1, 2).flatten(1), self.plain(context)], dim=1)
        return logits.masked_fill(masks == 0, -1e8)

    @torch.no_grad()
    def act_batch(self, observations, masks):
        return self(torch.tensor(observations), torch.tensor(masks)).argmax(dim=1).numpy()

    def act(self, observation, mask):
        return self.act_batch(observation[None], mask[None])[0]


def clone(updates):
    torch.manual_seed(0)
    (observations, masks, actions), network = transitions(), Clone()
    optimizer = torch.optim.Adam(network.parameters(), 1e-2)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, updates)
    for rows in torch.randint(len(actions), (updates, 128)):
        loss = nn.functional.cross_entropy(network(observations[rows], masks[rows]), actions[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return network


def main(out, episodes=2000, updates=3000, split="train", suite="validation"):
    out.mkdir(parents=True)
    os.environ["MINARI_DATASETS_PATH"] = str(out.resolve() / "datasets")
    collect(episodes, split)
    agents = {"clone": clone(updates), "follower": "follower", "expert": "expert"}
    wb.run_suite(suite, agents, out / "bench")
    print(wb.summarize(wb.load_results(out / "bench"))[["agent", "plan", "success"]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("out", type=Path)
    for name, kind in (("episodes", int), ("updates", int), ("split", str), ("suite", str)):
        parser.add_argument(f"--{name}", type=kind)
    main(**vars(parser.parse_args()))
