"""DQN with double targets and n-step returns, masked in exploration, choice and target."""

import copy
import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from workflowbench.simulator.kernel.layout import Array
from workflowbench.training.rl.config import DqnConfig
from workflowbench.training.rl.environments import Stream, Transitions
from workflowbench.training.rl.learner import chosen
from workflowbench.training.rl.optimizer import ClippedOptimizer

_STEPS_AN_ENV = 16  # in one `advance`


class Replayed(NamedTuple):
    """`rewards` are summed over up to n steps, and `discounts` weigh the state after those."""

    observations: Tensor
    actions: Tensor
    rewards: Tensor
    discounts: Tensor
    next_observations: Tensor
    next_masks: Tensor


class ReplayBuffer:
    """The latest steps of every environment, in a ring of steps × environments."""

    def __init__(self, config: DqnConfig, observations: Array, masks: Array) -> None:
        self._gamma, self._n_step = config.gamma, config.n_step
        self._length, self._added = config.buffer_size // config.num_envs, 0
        shape = (self._length, config.num_envs)
        # A state is stored once. The second plane holds those in which episodes were truncated,
        # and takes no memory until it is written to.
        self._observations = np.zeros((2, self._length, *observations.shape), np.float32)
        self._masks = np.zeros((2, self._length, *masks.shape), bool)
        self._observations[0, 0], self._masks[0, 0] = observations, masks
        self._actions, self._rewards = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
        self._ended, self._truncated = np.zeros(shape, bool), np.zeros(shape, bool)

    def add(self, actions: Array, result: Transitions) -> None:
        now, later = self._added % self._length, (self._added + 1) % self._length
        self._added += 1
        self._actions[now], self._rewards[now] = actions, result.rewards
        self._ended[now], self._truncated[now] = result.ended, False
        self._observations[0, later], self._masks[0, later] = result.observations, result.masks
        if cut := result.truncated:
            self._truncated[now, cut.rows] = True
            self._observations[1, later, cut.rows] = cut.observations
            self._masks[1, later, cut.rows] = cut.masks

    def sample(self, count: int, rng: np.random.Generator, device: torch.device) -> Replayed:
        """A return stops early at the end of its episode, and at the latest step."""
        first = rng.integers(max(0, self._added - self._length + 1), self._added, count)
        rows = rng.integers(self._actions.shape[1], size=count)
        rewards, discounts = np.zeros(count, np.float32), np.ones(count, np.float32)
        after, going = first.copy(), np.ones(count, bool)
        for _ in range(self._n_step):
            at = after % self._length, rows
            rewards += np.where(going, discounts * self._rewards[at], 0)
            discounts[going] *= self._gamma
            after += going
            going &= ~self._ended[at] & (after < self._added)
        start, last = (first % self._length, rows), ((after - 1) % self._length, rows)
        discounts[self._ended[last] & ~self._truncated[last]] = 0
        end = self._truncated[last].astype(int), after % self._length, rows
        parts = (self._observations[0][start], self._actions[start], rewards, discounts)
        columns = (*parts, self._observations[end], self._masks[end])
        return Replayed(*(torch.as_tensor(column, device=device) for column in columns))


class Dqn:
    def __init__(self, config: DqnConfig, network: nn.Module, seed: int, step: int) -> None:
        self.optimizer = ClippedOptimizer(network, config, momentum=0.9)  # its targets move
        self._config, self._network = config, network
        self._stream = Stream(config, network, seed, step)
        self._target = copy.deepcopy(network).requires_grad_(False)
        self.lagging: nn.Module | None = self._target
        self.buffer = ReplayBuffer(config, self._stream.observations, self._stream.masks)
        self._device = next(network.parameters()).device
        self._rng = np.random.default_rng(seed)
        self._played, self._batches_due = 0, 0.0
        torch.manual_seed(seed)

    def advance(self, step: int, learning_rate: float) -> tuple[int, dict[str, float]]:
        """A resumed run refills its buffer at its present rate of exploration."""
        config, stream, losses = self._config, self._stream, []
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self._stream.curriculum.go_to(step)
        left = max(0, 1 - step / (config.exploration_share * config.steps))
        rate = left + (1 - left) * config.final_exploration
        for _ in range(_STEPS_AN_ENV):
            actions = self.act(stream.observations, stream.masks, rate)
            self.buffer.add(actions, stream.step(actions))
            self._played += config.num_envs
            if self._played % config.target_interval < config.num_envs:
                self._target.load_state_dict(self._network.state_dict())
            if self._played > min(config.learning_starts, config.steps // 10):
                self._batches_due += config.replay_ratio * config.num_envs / config.batch_size
            while self._batches_due >= 1:
                self._batches_due -= 1
                losses.append(self._update())
        metrics = stream.take_metrics() | {"rollout/exploration_rate": rate}
        if losses:
            metrics["train/value_loss"] = float(np.mean(losses))
        return _STEPS_AN_ENV * config.num_envs, metrics

    @torch.no_grad()
    def act(self, observations: Array, masks: Array, exploration_rate: float) -> Array:
        """Each row takes its best allowed action or, at that rate, any allowed one."""
        tensors = (torch.as_tensor(part, device=self._device) for part in (observations, masks))
        actions = self._best(*tensors).cpu().numpy()
        explores = self._rng.random(len(actions)) < exploration_rate
        choices = masks[explores]
        actions[explores] = (choices * (1 + self._rng.random(choices.shape))).argmax(axis=1)
        return actions

    @torch.no_grad()
    def targets(self, batch: Replayed) -> Tensor:
        """The online network picks the next action, and the target network values it."""
        best = self._best(batch.next_observations, batch.next_masks)
        later = self._values(self._target, batch.next_observations, best)
        return batch.rewards + batch.discounts * later.where(batch.discounts > 0, 0)

    def _update(self) -> float:
        batch = self.buffer.sample(self._config.batch_size, self._rng, self._device)
        targets = self.targets(batch)
        values = self._values(self._network, batch.observations, batch.actions)
        loss = nn.functional.mse_loss(values, targets)
        self.optimizer.descend(loss)
        return loss.item()

    def _values(self, network: nn.Module, observations: Tensor, actions: Tensor) -> Tensor:
        """An action's value is its state's value plus its score."""
        scores, values = network(self._stream.unpack(observations))
        return chosen(scores, actions).add(values)

    def _best(self, observations: Tensor, masks: Tensor) -> Tensor:
        scores: Tensor = self._network(self._stream.unpack(observations))[0]
        return scores.where(masks.bool(), -math.inf).argmax(dim=1)

    def close(self) -> None:
        self._stream.close()
