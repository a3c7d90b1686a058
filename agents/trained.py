"""Agents that were trained: the shipped ones, and those in a user's training folders."""

import copy
import hashlib
import json
from pathlib import Path

import numpy as np
import torch
from torch import nn

from workflowbench.agents.checkpoint import read_checkpoint
from workflowbench.agents.folders import SHIPPED, weights_file
from workflowbench.agents.networks import Architecture
from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.layout import Array

_ROWS_AT_ONCE = 256  # these stay in the processor's cache
_DIGITS = 6


class TrainedAgent:
    """Takes the allowed action that its network scores highest."""

    def __init__(self, network: nn.Module, architecture: Architecture) -> None:
        # In single precision, near ties would fall differently with the batch and the machine.
        self._network = copy.deepcopy(network).cpu().double().eval().requires_grad_(False)
        self._architecture = architecture

    def act(self, observation: Array, mask: Array) -> int:
        return int(self.act_batch(np.asarray(observation)[None], np.asarray(mask)[None])[0])

    def act_batch(self, observations: Array, masks: Array) -> Array:
        batch = torch.tensor(np.asarray(observations))
        sizes = (batch.shape[1], masks.shape[1])
        if not self._architecture.fits(*sizes):
            raise WorkflowBenchError(
                f"this agent was trained on {self._architecture.observations} features and "
                f"{self._architecture.actions} actions, not on {sizes[0]} and {sizes[1]}"
            )
        parts = [self._network(rows.double())[0] for rows in torch.split(batch, _ROWS_AT_ONCE)]
        scores = torch.cat(parts).round(decimals=_DIGITS).numpy()
        return np.asarray(np.where(masks, scores, -np.inf).argmax(axis=1))


class LoadedAgent(TrainedAgent):
    """Runs that differ only in `seed` share a `family`. `fingerprint` changes with the weights."""

    def __init__(self, spec: str | Path, env: str | None = None) -> None:
        path = weights_file(spec)
        checkpoint = read_checkpoint(path)
        super().__init__(checkpoint.network, checkpoint.description.architecture)
        self.config = config = checkpoint.description.config
        if env is not None and config.get("env") != env:
            raise WorkflowBenchError(f"{spec} was trained on {config.get('env')}, not on {env}")
        recipe = json.dumps(config | {"seed": None}, sort_keys=True).encode()
        self.family = str(config.get("algorithm"))
        if path.parent != SHIPPED:
            self.family += f"-{hashlib.sha256(recipe).hexdigest()[:6]}"
        self.seed: int | None = config.get("seed")
        self.fingerprint = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
