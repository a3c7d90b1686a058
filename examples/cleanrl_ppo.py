"""Masked PPO in one file, in CleanRL's style, that ends in a benchmark. Copy it and change it.

python examples/cleanrl_ppo.py OUT [--recurrent] [--observation graph] [--total-steps N]
"""

import argparse
from dataclasses import dataclass, fields
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import workflowbench as wb


@dataclass
class Args:
    out: Path
    observation: str = "flat"
    recurrent: bool = False
    split: str = "train"
    suite: str = "validation"
    seed: int = 0
    total_steps: int = 2_000_000
    num_envs: int = 256
    num_steps: int = 16
    num_minibatches: int = 8
    update_epochs: int = 2
    learning_rate: float = 3e-3
    gamma: float = 0.99
    gae_lambda: float = 0.9
    clip_coef: float = 0.2
    ent_coef: float = 0.02
    vf_coef: float = 0.5
    max_grad_norm: float = 0.5
    reward_scale: float = 0.2
    hidden: int = 64


def features(observations):
    """Split a batch of either observation into each slot's features and the global ones."""
    is_graph = isinstance(observations, dict)
    flat = observations["flat"] if is_graph else observations
    slots, shared = flat[:, :-56].reshape(len(flat), -1, len(wb.Slot)), flat[:, -56:]
    if is_graph:
        slots = np.concatenate([slots, observations["tools"]], axis=2)
        shared = np.concatenate([shared, observations["summary"]], axis=1)
    return torch.tensor(slots), torch.tensor(shared)


class Network(nn.Module):
    """Reads every slot with the same weights, since the order of a toolbox means nothing."""

    def __init__(self, slot_features, shared_features, hidden, recurrent):
        super().__init__()
        self.hidden = hidden
        self.read = nn.Sequential(nn.Linear(slot_features, hidden), nn.ReLU())
        self.pool = nn.Sequential(nn.Linear(hidden + shared_features, hidden), nn.ReLU())
        self.gru = nn.GRUCell(hidden, hidden) if recurrent else None
        self.reread, self.advise = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden)
        self.slot_logits, self.plain_logits = nn.Linear(hidden, 3), nn.Linear(hidden, 7)
        self.critic = nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1))

    def forward(self, slots, shared, masks, starts, memory):
        """Take sequences, as (steps, rows, ...). `starts` marks each episode's first step."""
        read = self.read(slots)
        context = self.pool(torch.cat([read.max(dim=2).values, shared], dim=2))
        if self.gru is not None:
            memories = []
            for now, start in zip(context, starts, strict=True):
                memory = self.gru(now, memory * ~start[:, None])
                memories.append(memory)
            context = context + torch.stack(memories)
        informed = (self.reread(read) + self.advise(context)[:, :, None]).relu()
        # The actions are every slot's invoke, then validate, then check, and then the plain ones.
        pointed = self.slot_logits(informed).transpose(2, 3).flatten(2)
        logits = torch.cat([pointed, self.plain_logits(context)], dim=2)
        return logits.masked_fill(~masks, -1e8), self.critic(context).squeeze(2), memory


def train(args):
    torch.manual_seed(args.seed)
    # In the same-step mode every transition is a real one, so none has to be dropped.
    envs = gym.make_vec(
        "WorkflowBench-v0",
        args.num_envs,
        autoreset_mode="SameStep",
        observation=args.observation,
        split=args.split,
    )
    observations, info = envs.reset(seed=args.seed * args.num_envs)
    slots, shared = features(observations)
    network = Network(slots.shape[2], shared.shape[1], args.hidden, args.recurrent)
    optimizer = torch.optim.Adam(network.parameters(), args.learning_rate, eps=1e-5)
    memory = torch.zeros(args.num_envs, args.hidden)
    inputs = (slots, shared, torch.tensor(info["action_mask"] > 0), torch.ones(len(slots)) > 0)
    iterations = max(1, args.total_steps // (args.num_envs * args.num_steps))

    for iteration in range(iterations):
        optimizer.param_groups[0]["lr"] = args.learning_rate * (1 - iteration / iterations)

        # Collect a rollout.
        first_memory, rollout, successes = memory, [], []
        for _ in range(args.num_steps):
            with torch.no_grad():
                logits, value, memory = network(*(part[None] for part in inputs), memory)
            policy = Categorical(logits=logits[0])
            action = policy.sample()
            observations, reward, terminated, _, info = envs.step(action.numpy())
            reward = torch.tensor(args.reward_scale * reward, dtype=torch.float32)
            done = torch.tensor(terminated)  # nothing truncates
            rollout.append((*inputs, action, policy.log_prob(action), value[0], reward, done))
            inputs = (*features(observations), torch.tensor(info["action_mask"] > 0), done)
            successes += info["is_success"][terminated].tolist()
        *seen, actions, log_probs, values, rewards, dones = map(
            torch.stack, zip(*rollout, strict=True)
        )

        # Estimate advantages.
        with torch.no_grad():
            next_value = network(*(part[None] for part in inputs), memory)[1][0]
        advantages, running = torch.zeros_like(rewards), 0
        for step in reversed(range(args.num_steps)):
            goes_on = args.gamma * ~dones[step]
            delta = rewards[step] + goes_on * next_value - values[step]
            advantages[step] = running = delta + goes_on * args.gae_lambda * running
            next_value = values[step]
        returns = advantages + values

        # Update. A minibatch is some rows' whole sequences, which is what a memory needs.
        for _ in range(args.update_epochs):
            for rows in torch.randperm(args.num_envs).chunk(args.num_minibatches):
                logits, value, _ = network(*(part[:, rows] for part in seen), first_memory[rows])
                policy = Categorical(logits=logits)
                ratio = (policy.log_prob(actions[:, rows]) - log_probs[:, rows]).exp()
                advantage = advantages[:, rows]
                advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
                clipped = ratio.clamp(1 - args.clip_coef, 1 + args.clip_coef)
                policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()
                value_loss = (value - returns[:, rows]).square().mean() / 2
                entropy = policy.entropy().mean()
                loss = policy_loss + args.vf_coef * value_loss - args.ent_coef * entropy
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), args.max_grad_norm)
                optimizer.step()

        if iteration % 20 == 0 and successes:
            steps = (iteration + 1) * args.num_envs * args.num_steps
            print(f"steps={steps} success={np.mean(successes):.3f}")
    return network


class Policy:
    """The network as an agent. `reset_batch` keeps each episode in its row, for the memory."""

    def __init__(self, network, observation):
        self.network, self.observation = network, observation

    def reset_batch(self, seeds):
        self.memory = torch.zeros(len(seeds), self.network.hidden)

    @torch.no_grad()
    def act_batch(self, observations, masks):
        inputs = (*features(observations), torch.tensor(masks > 0), torch.zeros(len(masks)) > 0)
        logits, _, self.memory = self.network(*(part[None] for part in inputs), self.memory)
        return logits[0].argmax(dim=1).numpy()

    def reset(self, seed):
        self.reset_batch([seed])

    def act(self, observation, mask):
        if isinstance(observation, dict):
            return self.act_batch({k: part[None] for k, part in observation.items()}, mask[None])[0]
        return self.act_batch(observation[None], mask[None])[0]


def main(args):
    args.out.mkdir(parents=True)  # before the training, so that nothing is ever overwritten
    network = train(args)
    torch.save(network.state_dict(), args.out / "network.pt")
    bench = args.out / "bench"
    agents = {"mine": Policy(network, args.observation), "follower": "follower", "expert": "expert"}
    wb.run_suite(args.suite, agents, bench)
    wb.write_report([bench], bench)
    print(wb.summarize(wb.load_results(bench))[["agent", "plan", "success"]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    for field in fields(Args)[1:]:
        kind = {"action": "store_true"} if field.type is bool else {"type": field.type}
        parser.add_argument(f"--{field.name.replace('_', '-')}", default=field.default, **kind)
    main(Args(**vars(parser.parse_args())))
