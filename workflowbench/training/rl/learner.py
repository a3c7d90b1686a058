"""What the three algorithms have in common."""

from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

# Finite, so that a masked action's probability times its logarithm is zero and not NaN.
MASKED = -1e9


class Learner(Protocol):
    """An algorithm, which trains its network a few thousand steps at a time."""

    optimizer: "ClippedAdam"
    lagging: nn.Module | None  # a copy of the network from some updates ago

    def advance(self, step: int, learning_rate: float) -> tuple[int, dict[str, float]]:
        """Play and learn once, from `step` on. Returns the steps played, and metrics."""

    def close(self) -> None: ...


class ClippedAdam(torch.optim.Adam):
    """Adam that clips the gradient, and keeps its norms from before the clipping."""

    def __init__(self, network: nn.Module, max_grad_norm: float) -> None:
        self._parts = list(network.parameters())
        super().__init__(self._parts, eps=1e-5, fused=True)
        self._max_grad_norm = max_grad_norm
        self._norms: list[Tensor] = []

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        norm = nn.utils.clip_grad_norm_(self._parts, self._max_grad_norm, foreach=True)
        self._norms.append(norm)
        super().step()

    def take_metrics(self) -> dict[str, float]:
        norms, self._norms = self._norms, []
        return {"train/grad_norm": torch.stack(norms).mean().item()} if norms else {}


def log_probabilities(scores: Tensor, masks: Any) -> Tensor:
    allowed = torch.as_tensor(masks, device=scores.device).bool()
    return scores.where(allowed, MASKED).log_softmax(dim=1)


def entropy_of(logs: Tensor) -> Tensor:
    return -(logs.exp() * logs).sum(dim=1)


def barrier_of(logs: Tensor) -> Tensor:
    """The mean log-probability of the allowed actions.

    An entropy bonus lets an action of low reward become exponentially rare, and then it is never
    tried where it would. A bonus on this keeps it merely rare.
    """
    allowed = logs > MASKED / 2
    return logs.where(allowed, 0).sum(dim=1) / allowed.sum(dim=1)


def sample(logs: Tensor) -> Tensor:
    """Sample an action a row. Unlike `multinomial`, it lets NaN through to the monitor."""
    waits = torch.rand_like(logs).clamp_(min=1e-20).log_().neg_()  # Gumbel's trick
    return (logs - waits.log_()).argmax(dim=1)


def seeds_for(*parts: int, count: int = 1) -> list[int]:
    """Seeds that share nothing with those for other `parts`, as consecutive ones would."""
    return list(np.random.SeedSequence(parts).generate_state(count).tolist())
