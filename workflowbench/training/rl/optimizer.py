"""The optimiser of the RL trainers: Adam, with Muon or SOAP in its place for the matrices.

Both take a step in which no direction of a matrix swamps the others. Adam evens out only its
entries, and learns slowly from features that are rare or that go together.
"""

import math

import torch
from torch import Tensor, nn

from workflowbench.training.rl.config import RlConfig

_LONGEST_SIDE = 1024  # a larger matrix is left to Adam, as the others' cost is cubic
_OUTPUT_LAYERS = ("scores.weight", "value.weight")
_NEWTON_SCHULZ_STEPS, _NEWTON_SCHULZ_TERMS = 5, (3.4445, -4.775, 2.0315)
_SOAP_DECAY, _SOAP_EPSILON, _STEPS_BETWEEN_BASES = 0.99, 1e-7, 20

State = dict[str, Tensor]


class ClippedOptimizer(torch.optim.Adam):
    """Clips the gradient, and keeps its norms from before. `momentum` is Muon's or SOAP's."""

    def __init__(self, network: nn.Module, config: RlConfig, momentum: float = 0.95) -> None:
        self._parts = list(network.parameters())
        super().__init__(self._parts, eps=1e-5, fused=True)
        self._max_grad_norm, self._momentum = config.max_grad_norm, momentum
        self._norms: list[Tensor] = []
        self._direction = {"muon": muon_direction, "soap": soap_direction}.get(config.optimizer)
        self._matrices = [
            part
            for name, part in network.named_parameters()
            if part.ndim == 2 and max(part.shape) <= _LONGEST_SIDE
            if not (config.optimizer == "muon" and name.endswith(_OUTPUT_LAYERS))
        ]

    def descend(self, loss: Tensor) -> None:
        """Take one step down this loss."""
        self.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self._norms.append(nn.utils.clip_grad_norm_(self._parts, self._max_grad_norm, foreach=True))
        for matrix in self._matrices:
            if self._direction and matrix.grad is not None:
                direction = self._direction(matrix.grad, self.state[matrix], self._momentum)
                matrix.detach().sub_(direction, alpha=self.param_groups[0]["lr"])
                matrix.grad = None  # so that Adam passes over it
        self.step()

    def take_metrics(self) -> dict[str, float]:
        norms, self._norms = self._norms, []
        return {"train/grad_norm": torch.stack(norms).mean().item()} if norms else {}


def muon_direction(gradient: Tensor, state: State, momentum: float) -> Tensor:
    """Nesterov's momentum, made nearly orthogonal and as large as Adam's usual step.

    `torch.optim.Muon` works in bfloat16, which is slower than float32 on a processor.
    """
    if not state:
        state.update(step=torch.zeros(()), mean=torch.zeros_like(gradient))
    state["step"] += 1
    ahead = gradient.lerp(state["mean"].lerp_(gradient, 1 - momentum), momentum)
    is_tall = ahead.shape[0] > ahead.shape[1]
    wide = (ahead.T if is_tall else ahead) / ahead.norm().clamp(min=1e-7)
    linear, cubic, quintic = _NEWTON_SCHULZ_TERMS
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = wide @ wide.T
        wide = wide.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), wide, beta=linear)
    direction: Tensor = wide.T if is_tall else wide
    return direction.mul_(0.2 * math.sqrt(max(gradient.shape)))


def soap_direction(gradient: Tensor, state: State, momentum: float) -> Tensor:
    """Adam's step, taken along the principal axes of the gradient's rows and of its columns."""
    if not state:
        state.update(step=torch.zeros(()))
        state.update(mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        for side, size in zip(("left", "right"), gradient.shape, strict=True):
            state[side] = torch.eye(size, dtype=gradient.dtype, device=gradient.device)
            state[f"{side}_covariance"] = gradient.new_zeros(size, size)
    step, left, right = int(state["step"].add_(1)), state["left"], state["right"]
    rotated = left.T @ gradient @ right
    mean = state["mean"].lerp_(rotated, 1 - momentum)
    square = state["square"].lerp_(rotated.square_(), 1 - _SOAP_DECAY)
    direction = left @ (mean / square.sqrt().add_(_SOAP_EPSILON)) @ right.T
    # The axes come from earlier gradients only: along its own, a gradient is all rounding noise
    # off the diagonal, which the division above would magnify.
    state["left_covariance"].addmm_(gradient, gradient.T, beta=_SOAP_DECAY)
    state["right_covariance"].addmm_(gradient.T, gradient, beta=_SOAP_DECAY)
    if step % _STEPS_BETWEEN_BASES == 1:
        state.update({side: _axes(state[f"{side}_covariance"]) for side in ("left", "right")})
        turn_left, turn_right = state["left"].T @ left, right.T @ state["right"]
        state["mean"] = turn_left @ mean @ turn_right
        state["square"] = turn_left.square() @ square @ turn_right.square()
    return direction.mul_(math.sqrt(1 - _SOAP_DECAY**step) / (1 - momentum**step))


def _axes(covariance: Tensor) -> Tensor:
    # A NaN has reached the weights by now, and is for the monitor to report, not for `eigh`.
    axes: Tensor = torch.linalg.eigh(covariance.cpu().double().nan_to_num(0, 0, 0)).eigenvectors
    return axes.to(covariance)
