"""An optimiser's state as named tensors, which safetensors can hold."""

from collections.abc import Mapping

from torch import Tensor
from torch.optim import Optimizer


def optimizer_state(optimizer: Optimizer) -> dict[str, Tensor]:
    return {
        f"{index}.{name}": tensor.contiguous()
        for index, tensors in optimizer.state_dict()["state"].items()
        for name, tensor in tensors.items()
    }


def restore_optimizer_state(optimizer: Optimizer, tensors: Mapping[str, Tensor]) -> None:
    """Load the state, but keep the config's learning rate and weight decay."""
    state: dict[int, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        index, _, name = key.partition(".")
        state.setdefault(int(index), {})[name] = tensor
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
