"""Playing a config's environments: in whole episodes from seeds, or without end for SB3."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from workflowbench.agents.trained import TrainedAgent
from workflowbench.envs.sb3 import WorkflowVecEnv
from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.layout import Array
from workflowbench.training.rl.config import RlConfig

BATCHED_ENV = "WorkflowBench-v0"

Policy = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Episodes:
    """The first two have an entry for each episode, and the rest one for each step."""

    returns: Array
    successes: Array
    episode: Array
    observations: Array
    masks: Array
    actions: Array


class RolloutCollector:
    """`size` environments: the compiled batch where there is one, and else single ones."""

    def __init__(self, env: str, options: Mapping[str, Any], size: int) -> None:
        self.size = size
        self._lanes = (_Batched if env == BATCHED_ENV else _Separate)(env, options, size)

    def play(self, policy: Policy, seeds: Sequence[int]) -> Episodes:
        """Play an episode for each of at most `size` seeds. A seed fixes the task and faults."""
        returns, successes = np.zeros(len(seeds)), np.zeros(len(seeds), bool)
        rows = np.arange(len(seeds))
        observations, masks = self._lanes.start(seeds)
        steps = []
        while len(rows):
            actions = policy(observations, masks)
            steps.append((rows, observations, masks, actions))
            observations, masks, rewards, ended, successes[rows] = self._lanes.step(rows, actions)
            returns[rows] += rewards
            rows, observations, masks = rows[~ended], observations[~ended], masks[~ended]
        return Episodes(returns, successes, *map(np.concatenate, zip(*steps, strict=True)))

    def close(self) -> None:
        self._lanes.close()


class _Batched:
    def __init__(self, env: str, options: Mapping[str, Any], size: int) -> None:
        self._envs = gymnasium.make_vec(env, size, **options)
        self.close = self._envs.close

    def start(self, seeds: Sequence[int]) -> tuple[Array, Array]:
        spare = [0] * (self._envs.num_envs - len(seeds))
        observations, info = self._envs.reset(seed=[*seeds, *spare])  # type: ignore[arg-type]
        return observations[: len(seeds)], info["action_mask"][: len(seeds)]

    def step(self, rows: Array, actions: Array) -> tuple[Array, ...]:
        everyone = np.zeros(self._envs.num_envs, np.int64)
        everyone[rows] = actions
        observations, rewards, ended, _, info = self._envs.step(everyone)
        parts = (observations, info["action_mask"], rewards, ended, info["is_success"])
        return tuple(part[rows] for part in parts)


class _Separate:
    def __init__(self, env: str, options: Mapping[str, Any], size: int) -> None:
        self._envs = [make_env(env, options) for _ in range(size)]

    def start(self, seeds: Sequence[int]) -> tuple[Array, Array]:
        starts = [env.reset(seed=seed) for env, seed in zip(self._envs, seeds, strict=False)]
        masks = [info["action_mask"] for _, info in starts]
        return np.stack([observations for observations, _ in starts]), np.stack(masks)

    def step(self, rows: Array, actions: Array) -> tuple[Array, ...]:
        results = []
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            observations, reward, terminated, truncated, info = self._envs[row].step(action)
            ended, success = terminated or truncated, info.get("is_success", False)
            results.append((observations, info["action_mask"], reward, ended, success))
        return tuple(map(np.array, zip(*results, strict=True)))

    def close(self) -> None:
        for env in self._envs:
            env.close()


def make_env(env: str, options: Mapping[str, Any]) -> gymnasium.Env[Any, Any]:
    return _Masked(gymnasium.make(env, disable_env_checker=True, **options))


class _Masked(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Gives masks both ways, and float32 observations. With none of its own, all is allowed."""

    def reset(self, **arguments: Any) -> tuple[Array, dict[str, Any]]:
        observations, info = self.env.reset(**arguments)
        return np.asarray(observations, np.float32), self._with_mask(info)

    def step(self, action: Any) -> tuple[Array, Any, bool, bool, dict[str, Any]]:
        observations, reward, terminated, truncated, info = self.env.step(action)
        observations = np.asarray(observations, np.float32)
        return observations, reward, terminated, truncated, self._with_mask(info)

    def action_masks(self) -> Array:
        return self._mask.astype(bool)

    def _with_mask(self, info: dict[str, Any]) -> dict[str, Any]:
        if "action_mask" in info:
            mask = info["action_mask"]
        elif self.env.has_wrapper_attr("action_masks"):
            mask = self.env.get_wrapper_attr("action_masks")()
        else:
            mask = np.ones(self.action_space.n)  # type: ignore[attr-defined]
        self._mask: Array = np.asarray(mask, np.int8)
        return info | {"action_mask": self._mask}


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


class ValidationEpisodes:
    """Scores an agent on the same held-out episodes every time."""

    def __init__(self, config: RlConfig) -> None:
        self._episodes = config.evaluation.episodes
        # Setting one of evaluation.env_options replaces them all, and must not lose the split.
        is_ours = config.env.rpartition(":")[2].startswith("WorkflowBench-")
        held_out = {"split": "validation"} if is_ours else {}
        options = config.env_options | held_out | config.evaluation.env_options
        try:
            self._collector = RolloutCollector(
                config.env, options, min(self._episodes, config.num_envs)
            )
        except TypeError as error:
            raise WorkflowBenchError(
                f"evaluation.env_options do not suit {config.env} ({error}); "
                "if it has no splits, set evaluation.env_options={}"
            ) from error

    def score(self, agent: TrainedAgent) -> dict[str, float]:
        returns, successes = [], []
        for first in range(0, self._episodes, self._collector.size):
            seeds = range(first, min(first + self._collector.size, self._episodes))
            played = self._collector.play(agent.act_batch, seeds)
            returns += played.returns.tolist()
            successes += played.successes.tolist()
        return {"eval/success": float(np.mean(successes)), "eval/reward": float(np.mean(returns))}

    def close(self) -> None:
        self._collector.close()
