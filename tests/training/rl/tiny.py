"""A task that takes seconds to learn."""

import gymnasium as gym
import numpy as np

ID = "tests.training.rl.tiny:Echo-v0"


class Echo(gym.Env):
    """Three times, name the lit one of four lamps. The one after it is masked, and must stay so.

    The last two numbers of an observation are the round and a tag of the episode.
    """

    observation_space = gym.spaces.Box(0, 1, (6,), np.float32)
    action_space = gym.spaces.Discrete(4)
    sabotage = None  # a reward to pay in place of the real one

    def __init__(self, split="train", truncates=False):
        self.truncates = truncates

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.round, self.right, self.tag = 0, 0, self.np_random.random()
        return self.show()

    def step(self, action):
        assert action != (self.lit + 1) % 4, "a masked action was taken"
        reward = float(action == self.lit)
        self.round, self.right = self.round + 1, self.right + reward
        (seen, info), ended = self.show(), self.round == 3
        info["is_success"] = self.right == 3
        reward = reward if Echo.sabotage is None else Echo.sabotage
        return seen, reward, ended and not self.truncates, ended and self.truncates, info

    def show(self):
        self.lit = int(self.np_random.integers(4))
        seen = np.array([*np.eye(4)[self.lit], self.round / 4, self.tag], np.float32)
        return seen, {"action_mask": (np.arange(4) != (self.lit + 1) % 4).astype(np.int8)}


gym.register("Echo-v0", Echo)


def config(algorithm, **changes):
    return {
        "algorithm": algorithm,
        "env": ID,
        "hidden": [16],
        "steps": 3000,
        "num_envs": 16,
        "batch_size": 32,
        "learning_rate": 0.02,
        "evaluation": {"episodes": 32, "every": 1000},
        **({"buffer_size": 2000, "target_interval": 128} if algorithm == "dqn" else {}),
        **changes,
    }
