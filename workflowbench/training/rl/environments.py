"""Playing a config's environments: in whole episodes from seeds, or without end."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from torch import nn

from workflowbench.agents.networks import Architecture
from workflowbench.agents.trained import TrainedAgent
from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.layout import Array
from workflowbench.training.rl.config import CurriculumStage, RlConfig
from workflowbench.training.rl.packing import Packing

BATCHED_ENV = "WorkflowBench-v0"

Policy = Callable[[Array, Array], Array]


class Truncations(NamedTuple):
    """The rows whose episodes were cut short, and the states in which they were left."""

    rows: Array
    observations: Array
    masks: Array


class Transitions(NamedTuple):
    """What a step of some environments gave. `ended` includes the truncated episodes."""

    observations: Array
    masks: Array
    rewards: Array
    ended: Array
    successes: Array
    truncated: Truncations | None = None


@dataclass(frozen=True)
class Episodes:
    """The first two have an entry for each episode, and the rest one for each step."""

    returns: Array
    successes: Array
    episode: Array
    observations: Array
    masks: Array
    actions: Array


class Curriculum:
    """Keeps the sampling weights of some environments at those of the present stage."""

    def __init__(self, stages: Sequence[CurriculumStage], set_weights: Callable[..., None]) -> None:
        self._to_come, self._set_weights = list(stages), set_weights

    def go_to(self, step: int) -> None:
        while self._to_come and self._to_come[0].step <= step:
            self._set_weights(**self._to_come.pop(0).weights())


class RolloutCollector:
    """Plays whole episodes in `size` environments, with observations packed for `network`."""

    def __init__(self, env: str, options: Mapping[str, Any], size: int, network: nn.Module) -> None:
        self._envs = _kind_of(env)(env, options, size, network, restarts=False)
        self.size, self.unpack = size, self._envs.packing.unpack
        self.set_weights = self._envs.set_weights

    def play(self, policy: Policy, seeds: Sequence[int]) -> Episodes:
        """Play an episode for each of at most `size` seeds. A seed fixes the task and faults."""
        returns, successes = np.zeros(len(seeds)), np.zeros(len(seeds), bool)
        rows = np.arange(len(seeds))
        observations, masks = self._envs.start(seeds)
        steps = []
        while len(rows):
            actions = policy(observations, masks)
            steps.append((rows, observations, masks, actions))
            result = self._envs.step(rows, actions)
            returns[rows] += result.rewards
            successes[rows], going = result.successes, ~result.ended
            rows, observations, masks = rows[going], result.observations[going], result.masks[going]
        return Episodes(returns, successes, *map(np.concatenate, zip(*steps, strict=True)))

    def close(self) -> None:
        self._envs.close()


class Stream:
    """A config's environments, each of which starts anew in the step that ends its episode.

    `observations` and `masks` are those to act on next. The first are packed for `network`.
    """

    def __init__(self, config: RlConfig, network: nn.Module, seed: int, step: int) -> None:
        env, options = config.env, config.env_options
        self._envs = _kind_of(env)(env, options, config.num_envs, network, restarts=True)
        self.unpack = self._envs.packing.unpack
        self.curriculum = Curriculum(config.curriculum, self._envs.set_weights)
        self.curriculum.go_to(step)
        self.observations, self.masks = self._envs.start(range(seed, seed + config.num_envs))
        self._rows = np.arange(config.num_envs)
        self._running = np.zeros(config.num_envs)
        self._returns: list[float] = []
        self._successes: list[bool] = []

    def step(self, actions: Array) -> Transitions:
        result = self._envs.step(self._rows, actions)
        self.observations, self.masks = result.observations, result.masks
        self._running += result.rewards
        self._returns += self._running[result.ended].tolist()
        self._successes += result.successes[result.ended].tolist()
        self._running[result.ended] = 0
        return result

    def take_metrics(self) -> dict[str, float]:
        """Return the metrics of the episodes that ended since the last call."""
        if not self._returns:
            return {}
        reward, success = np.mean(self._returns), np.mean(self._successes)
        self._returns, self._successes = [], []
        return {"rollout/reward": float(reward), "rollout/success": float(success)}

    def close(self) -> None:
        self._envs.close()


class _Batched:
    """The compiled batch, which never truncates."""

    def __init__(
        self, env: str, options: Mapping[str, Any], size: int, network: nn.Module, restarts: bool
    ) -> None:
        mode = "SameStep" if restarts else "NextStep"
        self._envs = gymnasium.make_vec(env, size, autoreset_mode=mode, **options)
        self.packing = Packing(self._envs.single_observation_space, network)
        self.close = self._envs.close

    def set_weights(self, **weights: Any) -> None:
        self._envs.unwrapped.set_weights(**weights)  # type: ignore[attr-defined]

    def start(self, seeds: Sequence[int]) -> tuple[Array, Array]:
        spare = [0] * (self._envs.num_envs - len(seeds))
        observations, info = self._envs.reset(seed=[*seeds, *spare])  # type: ignore[arg-type]
        return self.packing.pack(observations)[: len(seeds)], info["action_mask"][: len(seeds)]

    def step(self, rows: Array, actions: Array) -> Transitions:
        everyone = np.zeros(self._envs.num_envs, np.int64)
        everyone[rows] = actions
        observations, rewards, ended, _, info = self._envs.step(everyone)
        packed = self.packing.pack(observations)
        parts: list[Any] = [packed, info["action_mask"], rewards, ended, info["is_success"]]
        return Transitions(*(part if len(rows) == len(part) else part[rows] for part in parts))


class _Separate:
    def __init__(
        self, env: str, options: Mapping[str, Any], size: int, network: nn.Module, restarts: bool
    ) -> None:
        self._envs, self._restarts = [make_env(env, options) for _ in range(size)], restarts
        self.packing = Packing(self._envs[0].observation_space, network)

    def set_weights(self, **weights: Any) -> None:
        for env in self._envs:
            env.get_wrapper_attr("set_weights")(**weights)

    def start(self, seeds: Sequence[int]) -> tuple[Array, Array]:
        pairs = zip(self._envs, seeds, strict=False)
        states = [self._state(env, *env.reset(seed=seed)) for env, seed in pairs]
        observations, masks = _columns(states)
        return observations, masks

    def step(self, rows: Array, actions: Array) -> Transitions:
        results, truncations = [], []
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            env = self._envs[row]
            observation, reward, terminated, truncated, info = env.step(action)
            state, ended = self._state(env, observation, info), bool(terminated or truncated)
            if ended and not terminated:
                truncations.append((row, *state))
            if ended and self._restarts:
                state = self._state(env, *env.reset())
            results.append((*state, float(reward), ended, bool(info.get("is_success", False))))
        cut = Truncations(*_columns(truncations)) if truncations else None
        return Transitions(*_columns(results))._replace(truncated=cut)

    def _state(self, env: Any, observation: Any, info: Mapping[str, Any]) -> tuple[Array, Array]:
        """The observation and the mask, which may come either way. With none, all is allowed."""
        if "action_mask" in info:
            mask = info["action_mask"]
        elif env.has_wrapper_attr("action_masks"):
            mask = env.get_wrapper_attr("action_masks")()
        else:
            mask = np.ones(env.action_space.n)
        return self.packing.pack_one(observation), np.array(mask, np.int8)

    def close(self) -> None:
        for env in self._envs:
            env.close()


def _kind_of(env: str) -> type[_Batched | _Separate]:
    return _Batched if env == BATCHED_ENV else _Separate


def make_env(env: str, options: Mapping[str, Any]) -> gymnasium.Env[Any, Any]:
    return gymnasium.make(env, disable_env_checker=True, **options)


def _columns(rows: Sequence[Sequence[Any]]) -> list[Any]:
    return [np.array(column) for column in zip(*rows, strict=True)]


class ValidationEpisodes:
    """Scores an agent on the same held-out episodes every time."""

    def __init__(self, config: RlConfig, network: nn.Module) -> None:
        self._episodes = config.evaluation.episodes
        # Setting one of evaluation.env_options replaces them all, and must not lose the split.
        is_ours = config.env.rpartition(":")[2].startswith("WorkflowBench-")
        held_out = {"split": "validation"} if is_ours else {}
        options = config.env_options | held_out | config.evaluation.env_options
        try:
            self._collector = RolloutCollector(
                config.env, options, min(self._episodes, config.num_envs), network
            )
        except TypeError as error:
            raise WorkflowBenchError(
                f"evaluation.env_options do not suit {config.env} ({error}); "
                "if it has no splits, set evaluation.env_options={}"
            ) from error

    def score(self, network: nn.Module, architecture: Architecture) -> dict[str, float]:
        agent = TrainedAgent(network, architecture)

        def policy(rows: Array, masks: Array) -> Array:
            parts: Any = self._collector.unpack(torch.as_tensor(rows))
            is_graph = isinstance(parts, Mapping)
            arrays: Any = {key: parts[key].numpy() for key in parts} if is_graph else rows
            return agent.act_batch(arrays, masks)

        returns, successes = [], []
        for first in range(0, self._episodes, self._collector.size):
            seeds = range(first, min(first + self._collector.size, self._episodes))
            played = self._collector.play(policy, seeds)
            returns += played.returns.tolist()
            successes += played.successes.tolist()
        return {"eval/success": float(np.mean(successes)), "eval/reward": float(np.mean(returns))}

    def close(self) -> None:
        self._collector.close()
