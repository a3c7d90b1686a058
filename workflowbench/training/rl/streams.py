"""Environments that run without end, as Stable-Baselines3's algorithms want them."""

import functools
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from workflowbench.envs.sb3 import WorkflowVecEnv
from workflowbench.simulator.kernel.layout import Array
from workflowbench.training.rl.config import RlConfig
from workflowbench.training.rl.episodes import BATCHED_ENV, make_env


class Stream(VecEnvWrapper):
    """A config's environments, with a tally of the episodes that end."""

    def __init__(self, config: RlConfig) -> None:
        super().__init__(_environments(config))
        self._running = np.zeros(self.num_envs)
        self._returns: list[float] = []
        self._successes: list[bool] = []

    def reset(self) -> Any:
        self._running[:] = 0
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        self._running += rewards
        self._returns += self._running[ended].tolist()
        self._successes += [infos[row].get("is_success", False) for row in ended.nonzero()[0]]
        self._running[ended] = 0
        return observations, rewards, ended, infos

    def masks(self) -> Array:
        if isinstance(self.venv, WorkflowVecEnv):
            return self.venv.action_masks()
        return np.stack(self.venv.env_method("action_masks"))

    def take_metrics(self) -> dict[str, float]:
        """Return the metrics of the episodes that ended since the last call."""
        if not self._returns:
            return {}
        reward, success = np.mean(self._returns), np.mean(self._successes)
        self._returns, self._successes = [], []
        return {"rollout/reward": float(reward), "rollout/success": float(success)}


def _environments(config: RlConfig) -> VecEnv:
    if config.env == BATCHED_ENV:
        return WorkflowVecEnv(config.num_envs, **config.env_options)
    make = functools.partial(make_env, config.env, config.env_options)
    return DummyVecEnv([make] * config.num_envs)
