"""Do a newcomer's five lines work? Stock MaskablePPO on easy tasks, against the follower."""

import argparse

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib import MaskablePPO

from workflowbench import load_agent

EPISODES = 2000


def outcomes(act, split):
    env = gym.make("WorkflowBench-v0", difficulty="easy", split=split)
    successes = []
    for seed in range(EPISODES):
        observation, info = env.reset(seed=seed)
        ended = False
        while not ended:
            observation, _, ended, _, info = env.step(act(observation, info["action_mask"]))
        successes.append(info["is_success"])
    return np.array(successes, float)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    env = gym.make("WorkflowBench-v0", difficulty="easy")
    model = MaskablePPO("MlpPolicy", env, seed=arguments.seed)
    # It trains in whole rollouts, and must not overrun the allowance.
    model.learn(arguments.steps // model.n_steps * model.n_steps)

    def stock(observation, mask):
        return model.predict(observation, action_masks=mask, deterministic=True)[0]

    follower = outcomes(load_agent("follower").act, arguments.split)
    learnt = outcomes(stock, arguments.split)
    print(f"{EPISODES} paired episodes of the {arguments.split} split")
    print(f"follower: {follower.mean():.1%}")
    print(f"stock MaskablePPO after {model.num_timesteps:,} steps: {learnt.mean():.1%}")


if __name__ == "__main__":
    main()
