"""DQN: Stable-Baselines3's, with masks everywhere and double targets.

Each mask rides at the end of its observation. So the library's replay buffer keeps the right one
for every state, however many steps a return spans.
"""

import copy
import math
from typing import Any, cast

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor, nn

from workflowbench.simulator.kernel.layout import Array
from workflowbench.training.rl.config import DqnConfig
from workflowbench.training.rl.environments import Stream
from workflowbench.training.rl.learner import ClippedAdam

_STEPS_AN_ENV = 16  # in one `advance`


class Dqn:
    def __init__(self, config: DqnConfig, network: nn.Module, seed: int) -> None:
        self.optimizer = ClippedAdam(network, config.max_grad_norm)
        target = copy.deepcopy(network)
        self.lagging: nn.Module | None = target
        self._config, self._stream = config, Stream(config)
        batches = config.replay_ratio * config.num_envs / config.batch_size  # for each vector step
        self.model = MaskedDoubleDqn(
            _Policy,
            _WithMasks(self._stream),
            buffer_size=config.buffer_size,
            learning_starts=min(config.learning_starts, config.steps // 10),
            batch_size=config.batch_size,
            gamma=config.gamma,
            n_steps=config.n_step,
            train_freq=max(1, round(1 / batches)),
            gradient_steps=max(1, round(batches)),
            target_update_interval=max(config.target_interval, config.num_envs),
            policy_kwargs={"online": network, "target": target, "optimizer": self.optimizer},
            seed=seed,
            device=next(network.parameters()).device,
        )
        self.model.set_logger(Logger(None, []))

    def advance(self, step: int, learning_rate: float) -> tuple[int, dict[str, float]]:
        config, model = self._config, self.model
        left = max(0, 1 - step / (config.exploration_share * config.steps))
        model.exploration_rate = rate = left + (1 - left) * config.final_exploration
        model.exploration_schedule, model.lr_schedule = lambda _: rate, lambda _: learning_rate
        before, model.losses = model.num_timesteps, []
        model.learn(_STEPS_AN_ENV * config.num_envs, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        metrics = self._stream.take_metrics() | {"rollout/exploration_rate": rate}
        if model.losses:
            metrics["train/value_loss"] = float(np.mean(model.losses))
        return model.num_timesteps - before, metrics

    def close(self) -> None:
        self._stream.close()


class MaskedDoubleDqn(DQN):
    losses: list[float]

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[Array, Array]:
        """Each row explores on its own. A resumed run refills its buffer at its present rate."""
        observations = np.asarray(cast(Any, self._last_obs))
        width = int(self.action_space.n)  # type: ignore[attr-defined]
        masks = observations[:, -width:]
        with torch.no_grad():
            values = self.q_net(torch.as_tensor(observations, device=self.device))
        actions = values.argmax(1).cpu().numpy()
        explores = np.random.random(n_envs) < self.exploration_rate
        choices = masks[explores]
        actions[explores] = (choices * (1 + np.random.random(choices.shape))).argmax(axis=1)
        return actions, actions

    def targets(self, batch: ReplayBufferSamples) -> Tensor:
        """The online network picks the next action, and the target network values it."""
        with torch.no_grad():
            best = self.q_net(batch.next_observations).argmax(dim=1, keepdim=True)
            later = self.q_net_target(batch.next_observations).gather(1, best)
            discounts = self.gamma if batch.discounts is None else batch.discounts
            target: Tensor = batch.rewards + discounts * later.where(batch.dones == 0, 0)
        return target

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        assert self.replay_buffer is not None
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(gradient_steps):
            batch = self.replay_buffer.sample(batch_size)
            values = self.q_net(batch.observations).gather(1, batch.actions.long())
            loss = nn.functional.mse_loss(values, self.targets(batch))
            self.policy.optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            self.policy.optimizer.step()
            self.losses.append(loss.item())


class _MaskedValues(nn.Module):
    """A state's value plus each action's score; minus infinity where the action is masked."""

    def __init__(self, network: nn.Module, actions: int) -> None:
        super().__init__()
        self.network, self._actions = network, actions

    def forward(self, observations: Tensor) -> Tensor:
        scores, value = self.network(observations[:, : -self._actions])
        values: Tensor = scores + value[:, None]
        return values.where(observations[:, -self._actions :] > 0, -math.inf)


class _Policy(DQNPolicy):
    def __init__(
        self, *arguments: Any, online: nn.Module, target: nn.Module, optimizer: ClippedAdam
    ) -> None:
        super().__init__(*arguments)
        actions = int(self.action_space.n)  # type: ignore[attr-defined]
        self.q_net = _MaskedValues(online, actions)  # type: ignore[assignment]
        self.q_net_target = _MaskedValues(target, actions)  # type: ignore[assignment]
        self.optimizer = optimizer

    def _build(self, lr_schedule: Any) -> None:
        """The networks and their optimiser are handed in."""

    def set_training_mode(self, mode: bool) -> None:
        """Our networks have no layer that behaves differently in training."""


class _WithMasks(VecEnvWrapper):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._nothing = np.zeros(int(stream.action_space.n), np.float32)  # type: ignore[attr-defined]
        size = stream.observation_space.shape[0] + len(self._nothing)  # type: ignore[index]
        super().__init__(stream, spaces.Box(-np.inf, np.inf, (size,), np.float32))

    def reset(self) -> Array:
        return self._with_masks(self._stream.reset())

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self._stream.step_wait()
        for row in ended.nonzero()[0]:
            info = infos[row]
            # A truncated episode is bootstrapped, and needs the mask of its last state.
            parts = [info["terminal_observation"], info.get("action_mask", self._nothing)]
            info["terminal_observation"] = np.concatenate(parts, dtype=np.float32)
        return self._with_masks(observations), rewards, ended, infos

    def _with_masks(self, observations: Any) -> Array:
        return np.hstack([observations, self._stream.masks()], dtype=np.float32)
