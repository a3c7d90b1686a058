"""PPO: sb3-contrib's MaskablePPO, with our network as its policy."""

import math
from typing import Any, cast

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from torch import Tensor, nn

from workflowbench.training.rl import learner
from workflowbench.training.rl.config import PpoConfig
from workflowbench.training.rl.environments import Stream


class Ppo:
    lagging: nn.Module | None = None

    def __init__(self, config: PpoConfig, network: nn.Module, seed: int) -> None:
        self.optimizer = learner.ClippedAdam(network, config.max_grad_norm)
        self._config, self._stream = config, Stream(config)
        self._rollout = config.num_envs * config.rollout_steps
        self.model = MaskablePPO(
            _Policy,
            self._stream,
            n_steps=config.rollout_steps,
            batch_size=_even_share(self._rollout, config.batch_size),
            n_epochs=config.epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            ent_coef=1,  # the policy weighs its own bonuses
            vf_coef=config.value_coefficient,
            max_grad_norm=math.inf,  # the optimiser clips
            policy_kwargs={"network": network, "optimizer": self.optimizer, "config": config},
            seed=seed,
            device=next(network.parameters()).device,
        )
        self.model.set_logger(Logger(None, []))

    def advance(self, step: int, learning_rate: float) -> tuple[int, dict[str, float]]:
        self.model.lr_schedule = lambda _: learning_rate
        policy = cast(_Policy, self.model.policy)
        # Kept to the end, it would teach what suits a player that goes on making random moves.
        policy.barrier = self._config.barrier_coefficient * max(1 - step / self._config.steps, 0)
        self.model.learn(self._rollout, reset_num_timesteps=False)
        logged = self.model.logger.name_to_value
        return self._rollout, self._stream.take_metrics() | {
            "train/policy_loss": logged["train/policy_gradient_loss"],
            "train/value_loss": logged["train/value_loss"],
            "train/kl": logged["train/approx_kl"],
            "train/entropy": policy.take_entropy(),
        }

    def close(self) -> None:
        self._stream.close()


def _even_share(rollout: int, wanted: int) -> int:
    """The nearest batch size that leaves no remainder: a batch of one has no normal advantage."""
    sizes = [size for size in range(2, rollout + 1) if rollout % size == 0]
    return min(sizes, key=lambda size: abs(math.log(size / wanted)))


class _Policy(MaskableActorCriticPolicy):
    """Works on log-probabilities directly, which is faster than the library's distributions."""

    def __init__(
        self, *arguments: Any, network: nn.Module, optimizer: learner.ClippedAdam, config: PpoConfig
    ) -> None:
        super().__init__(*arguments)
        self.network, self.optimizer = network, optimizer
        self.barrier = config.barrier_coefficient
        self._config, self._entropies = config, list[float]()

    def take_entropy(self) -> float:
        entropies, self._entropies = self._entropies, []
        return sum(entropies) / len(entropies)

    def _build(self, lr_schedule: Any) -> None:
        """The network and its optimiser are handed in."""

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        scores, values = self.network(obs.float())
        logs = learner.log_probabilities(scores, action_masks)
        actions = logs.argmax(dim=1) if deterministic else learner.sample(logs)
        return actions, values, logs.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        scores, values = self.network(obs.float())
        logs = learner.log_probabilities(scores, action_masks)
        entropy = learner.entropy_of(logs)
        self._entropies.append(entropy.mean().item())
        bonus = self._config.entropy_coefficient * entropy + self.barrier * learner.barrier_of(logs)
        return values, logs.gather(1, actions[:, None])[:, 0], bonus

    def predict_values(self, obs: Any) -> Tensor:
        values: Tensor = self.network(obs.float())[1]
        return values
