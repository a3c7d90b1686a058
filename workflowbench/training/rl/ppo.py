"""PPO with action masks: play a rollout, estimate its advantages, and learn from it in batches."""

import numpy as np
import torch
from torch import Tensor, nn

from workflowbench.simulator.kernel.layout import Array
from workflowbench.training.rl import learner
from workflowbench.training.rl.config import PpoConfig
from workflowbench.training.rl.environments import Stream
from workflowbench.training.rl.optimizer import ClippedOptimizer


class Ppo:
    lagging: nn.Module | None = None

    def __init__(self, config: PpoConfig, network: nn.Module, seed: int, step: int) -> None:
        self.optimizer = ClippedOptimizer(network, config)
        self._config, self._network = config, network
        self._stream = Stream(config, network, seed, step)
        self._device = next(network.parameters()).device
        self._barrier = config.barrier_coefficient
        shape = (config.rollout_steps, *self._stream.observations.shape)
        self._observations = torch.empty(shape, device=self._device)
        torch.manual_seed(seed)

    def advance(self, step: int, learning_rate: float) -> tuple[int, dict[str, float]]:
        config = self._config
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self._stream.curriculum.go_to(step)
        # Annealed, or the policy would be optimal only for an agent that keeps exploring.
        self._barrier = config.barrier_coefficient * max(1 - step / config.steps, 0)
        rollout = self.play()
        metrics = learner.learn(self._network, self._update, rollout, config)
        return len(rollout[0]), self._stream.take_metrics() | metrics

    @torch.no_grad()
    def play(self) -> list[Tensor]:
        """Return a rollout, with a row for each step, in the columns that `_update` takes."""
        config, stream = self._config, self._stream
        self._network.eval()
        steps, rewards, ended = [], [], []
        for observations in self._observations:
            observations.copy_(torch.as_tensor(stream.observations))
            masks = self._tensor(stream.masks).bool()
            scores, values = self._network(stream.unpack(observations))
            logs = learner.log_probabilities(scores, masks)
            actions = learner.sample(logs)
            steps.append((masks, actions, learner.chosen(logs, actions), values))
            result = stream.step(actions.cpu().numpy())
            rewards.append(result.rewards.astype(np.float32))
            ended.append(result.ended)
            if cut := result.truncated:  # its episode would have gone on
                rewards[-1][cut.rows] += config.gamma * self._values(cut.observations)
        masks, actions, old_logs, values = map(torch.cat, zip(*steps, strict=True))
        estimates = np.append(values.cpu().numpy(), self._values(stream.observations))
        advantages = self._tensor(
            generalized_advantages(
                np.array(rewards), estimates.reshape(-1, config.num_envs), np.array(ended), config
            )
        ).flatten()
        observations = self._observations.flatten(0, 1)
        return [observations, masks, actions, old_logs, advantages, advantages + values]

    def _update(
        self,
        observations: Tensor,
        masks: Tensor,
        actions: Tensor,
        old_logs: Tensor,
        advantages: Tensor,
        returns: Tensor,
    ) -> dict[str, Tensor]:
        config = self._config
        scores, values = self._network(self._stream.unpack(observations))
        logs = learner.log_probabilities(scores, masks)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        policy_loss, kl = learner.clipped_loss(logs, actions, old_logs, advantages, config)
        value_loss = nn.functional.mse_loss(values, returns)
        bonus, entropy = learner.bonus(logs, masks, config.entropy_coefficient, self._barrier)
        self.optimizer.descend(policy_loss + config.value_coefficient * value_loss - bonus)
        return {"policy_loss": policy_loss, "value_loss": value_loss, "kl": kl, "entropy": entropy}

    def _values(self, observations: Array) -> Array:
        _, values = self._network(self._stream.unpack(self._tensor(observations)))
        return np.asarray(values.cpu())

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self._device)

    def close(self) -> None:
        self._stream.close()


def generalized_advantages(rewards: Array, values: Array, ended: Array, config: PpoConfig) -> Array:
    """Each is steps × environments, but `values` has one more step: the state after the last."""
    discounts = np.where(ended, 0, config.gamma).astype(np.float32)
    advantages: Array = rewards + discounts * values[1:] - values[:-1]
    for step in reversed(range(len(rewards) - 1)):
        advantages[step] += config.gae_lambda * discounts[step] * advantages[step + 1]
    return advantages
