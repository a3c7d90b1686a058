"""GRPO: play groups of episodes with the same task and seed, and reinforce the better ones.

There is no critic. Every step of an episode has that episode's advantage over its group.
"""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from workflowbench.simulator.kernel.layout import Array
from workflowbench.training.advantages import group_advantages, tied_groups
from workflowbench.training.rl import learner
from workflowbench.training.rl.config import GrpoConfig
from workflowbench.training.rl.environments import Curriculum, Episodes, RolloutCollector
from workflowbench.training.rl.optimizer import ClippedOptimizer


class Grpo:
    def __init__(self, config: GrpoConfig, network: nn.Module, seed: int) -> None:
        self.optimizer = ClippedOptimizer(network, config)
        self._config, self._network, self._seed = config, network, seed
        self._reference = copy.deepcopy(network).eval().requires_grad_(False)
        self.lagging: nn.Module | None = self._reference
        self._device = next(network.parameters()).device
        self._groups = config.num_envs // config.group_size
        self._collector = RolloutCollector(
            config.env, config.env_options, self._groups * config.group_size, network
        )
        self._curriculum = Curriculum(config.curriculum, self._collector.set_weights)
        self._updates = 0
        torch.manual_seed(seed)

    def advance(self, step: int, learning_rate: float) -> tuple[int, dict[str, float]]:
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self._curriculum.go_to(step)
        episodes, chosen_logs = self.play(step)
        returns = episodes.returns.reshape(self._groups, -1)
        metrics = {
            "rollout/reward": float(returns.mean()),
            "rollout/success": float(episodes.successes.mean()),
        }
        if np.isfinite(returns).all():  # if not, the monitor stops the run
            advantages = group_advantages(returns, scale=self._config.scale == "group").ravel()
            if self._config.scale == "batch" and advantages.any():
                advantages /= advantages.std()
            metrics |= self._learn(episodes, chosen_logs, advantages[episodes.episode])
            metrics["train/tied_groups"] = float(tied_groups(returns).mean())
        self._updates += 1
        if self._updates % self._config.reference_interval == 0:
            self._reference.load_state_dict(self._network.state_dict())
        return len(episodes.actions), metrics

    def play(self, step: int) -> tuple[Episodes, Tensor]:
        """The groups' episodes, and the log-probability with which each action was taken."""
        chosen_logs = []

        def policy(observations: Array, masks: Array) -> Array:
            with torch.no_grad():
                scores, _ = self._network(self._collector.unpack(self._tensor(observations)))
                logs = learner.log_probabilities(scores, masks)
            actions = learner.sample(logs)
            chosen_logs.append(learner.chosen(logs, actions))
            return actions.cpu().numpy()

        self._network.eval()
        tasks = learner.seeds_for(self._seed, step, count=self._groups)
        episodes = self._collector.play(policy, np.repeat(tasks, self._config.group_size).tolist())
        return episodes, torch.cat(chosen_logs)

    def _learn(self, episodes: Episodes, old_logs: Tensor, advantages: Array) -> dict[str, float]:
        parts = (episodes.observations, episodes.masks, episodes.actions, advantages.astype("f4"))
        columns = [*map(self._tensor, parts), old_logs]
        return learner.learn(self._network, self._update, columns, self._config)

    def _update(
        self,
        observations: Tensor,
        masks: Tensor,
        actions: Tensor,
        advantages: Tensor,
        old_logs: Tensor,
    ) -> dict[str, Tensor]:
        config, inputs = self._config, self._collector.unpack(observations)
        logs = learner.log_probabilities(self._network(inputs)[0], masks)
        policy_loss, kl = learner.clipped_loss(logs, actions, old_logs, advantages, config)
        # With so few actions the divergence is summed exactly, and needs no estimator.
        reference_logs = learner.log_probabilities(self._reference(inputs)[0], masks)
        divergence = (logs.softmax(dim=1) * (logs - reference_logs)).sum(dim=1).mean()
        weights = config.entropy_coefficient, config.barrier_coefficient
        bonus, entropy = learner.bonus(logs, masks, *weights)
        self.optimizer.descend(policy_loss + config.kl_coefficient * divergence - bonus)
        return {
            "policy_loss": policy_loss,
            "kl": kl,
            "kl_reference": divergence,
            "entropy": entropy,
        }

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self._device)

    def close(self) -> None:
        self._collector.close()
