"""Observations as rows of float32, so that rollouts and replay buffers hold one array."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from torch import Tensor, nn

from workflowbench.simulator.kernel.layout import Array


class Packing:
    """Lays the parts of a `Dict` that a network reads side by side. A `Box` stays as it is."""

    def __init__(self, space: Space[Any], network: nn.Module) -> None:
        self._parts: dict[str, Any] = {}
        if isinstance(space, spaces.Dict):
            self._parts = {key: space[key] for key in getattr(network, "observation_keys", space)}
        self._sizes = [math.prod(part.shape) for part in self._parts.values()]

    def pack(self, batch: Any) -> Array:
        if not self._parts:
            return np.asarray(batch, np.float32)
        sized = zip(self._parts, self._sizes, strict=True)
        return np.hstack([batch[key].reshape(-1, size) for key, size in sized], dtype=np.float32)

    def pack_one(self, observation: Any) -> Array:
        """Return a copy, since an environment may write its next observation over this one."""
        return self.pack(observation).flatten()

    def unpack(self, rows: Tensor) -> Tensor | Mapping[str, Tensor]:
        """Return what the network takes. Whole numbers get their type back."""
        if not self._parts:
            return rows
        unpacked, pieces = {}, torch.split(rows, self._sizes, dim=1)
        for (key, part), flat in zip(self._parts.items(), pieces, strict=True):
            dtype = torch.float32 if part.dtype.kind == "f" else getattr(torch, part.dtype.name)
            unpacked[key] = flat.view(-1, *part.shape).to(dtype)
        return unpacked
