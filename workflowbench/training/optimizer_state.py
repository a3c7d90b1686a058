"""An optimiser's state as named tensors, which safetensors can hold."""

from collections.abc import Mapping

from torch import Tensor
from torch.optim import Optimizer


def moments_of(optimizer: Optimizer) -> dict[str, Tensor]:
    return {
        f"{index}.{name}": moment.contiguous()
        for index, moments in optimizer.state_dict()["state"].items()
        for name, moment in moments.items()
    }


def restore_moments(optimizer: Optimizer, moments: Mapping[str, Tensor]) -> None:
    """The rate and the decay stay the config's, which may have changed."""
    state: dict[int, dict[str, Tensor]] = {}
    for key, moment in moments.items():
        index, _, name = key.partition(".")
        state.setdefault(int(index), {})[name] = moment
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
