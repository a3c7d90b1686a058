"""What the three algorithms have in common."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from workflowbench.training.rl.config import GrpoConfig, PpoConfig
from workflowbench.training.rl.optimizer import ClippedOptimizer

# Finite, so that a masked action's probability times its logarithm is zero and not NaN.
MASKED = -1e9


class Learner(Protocol):
    """An algorithm, which trains its network a few thousand steps at a time."""

    optimizer: ClippedOptimizer
    lagging: nn.Module | None  # a copy of the network from some updates ago

    def advance(self, step: int, learning_rate: float) -> tuple[int, dict[str, float]]:
        """Play and learn once, from `step` on. Returns the steps played, and metrics."""

    def close(self) -> None: ...


def learn(
    network: nn.Module,
    update: Callable[..., dict[str, Tensor]],
    columns: Sequence[Tensor],
    config: PpoConfig | GrpoConfig,
) -> dict[str, float]:
    """Call `update` on shuffled batches of the columns' rows, and average what it measures."""
    count, measured = len(columns[0]), defaultdict(list)
    # Batches are even, and none has one row, whose advantage could not be normalised.
    batches = max(1, min(round(count / config.batch_size), count // 2))
    network.train()
    for _ in range(config.epochs):
        for rows in torch.randperm(count, device=columns[0].device).tensor_split(batches):
            for name, value in update(*(each.index_select(0, rows) for each in columns)).items():
                measured[f"train/{name}"].append(value.item())
    return {name: float(np.mean(values)) for name, values in measured.items()}


def log_probabilities(scores: Tensor, masks: Any) -> Tensor:
    allowed = torch.as_tensor(masks, device=scores.device).bool()
    return scores.where(allowed, MASKED).log_softmax(dim=1)


def chosen(table: Tensor, actions: Tensor) -> Tensor:
    """Each row's entry for its action."""
    return table.gather(1, actions[:, None]).squeeze(1)


def clipped_loss(
    logs: Tensor,
    actions: Tensor,
    old_logs: Tensor,
    advantages: Tensor,
    config: PpoConfig | GrpoConfig,
) -> tuple[Tensor, Tensor]:
    """Return PPO's loss, and an estimate of the divergence from the policy that played."""
    log_ratio = chosen(logs, actions) - old_logs
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - config.clip_range, 1 + config.clip_range)
    loss = -torch.min(ratio * advantages, clipped * advantages).mean()
    return loss, (ratio - 1 - log_ratio).mean()


def bonus(logs: Tensor, masks: Tensor, for_entropy: float, barrier: float) -> tuple[Tensor, Tensor]:
    """Return the bonus for exploring, and the mean entropy.

    An entropy bonus lets an action of low reward become exponentially rare, and then it is never
    tried where it would pay. The barrier, a bonus on the mean log-probability of the allowed
    actions, keeps it merely rare.
    """
    with torch.set_grad_enabled(for_entropy > 0):
        entropy = -(logs.softmax(dim=1) * logs).sum() / len(logs)
    allowed = masks.to(logs.dtype)
    weights = allowed * (barrier / len(logs) / allowed.sum(dim=1, keepdim=True).clamp(min=1))
    return for_entropy * entropy + (weights * logs).sum(), entropy


def sample(logs: Tensor) -> Tensor:
    """Sample an action a row. Unlike `multinomial`, it lets NaN through to the monitor."""
    waits = torch.rand_like(logs).clamp_(min=1e-20).log_().neg_()  # Gumbel's trick
    return (logs - waits.log_()).argmax(dim=1)


def seeds_for(*parts: int, count: int = 1) -> list[int]:
    """Seeds that share nothing with those for other `parts`, as consecutive ones would."""
    return list(np.random.SeedSequence(parts).generate_state(count).tolist())
