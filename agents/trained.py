"""Agents that were trained: the shipped ones, and those in a user's training folders."""

import copy
import hashlib
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import nn

from workflowbench.agents.checkpoint import read_checkpoint
from workflowbench.agents.folders import SHIPPED, weights_file
from workflowbench.agents.networks import TRUSTED_NETWORKS, Architecture
from workflowbench.agents.scripted import check_observation
from workflowbench.envs.workflow import standing_in
from workflowbench.errors import WorkflowBenchError
from workflowbench.simulator.kernel.layout import Array
from workflowbench.simulator.observations import OBSERVATIONS, Observation, take_rows
from workflowbench.simulator.views import AgentView
from workflowbench.workflows.toolbox import DEFAULT_TOOLBOX_SIZE

_ROWS_AT_ONCE = 256  # these stay in the processor's cache
_DIGITS = 6
_WORKFLOW_ENV = "WorkflowBench-v0"


class TrainedAgent:
    """Takes the allowed action that its network scores highest."""

    def __init__(self, network: nn.Module, architecture: Architecture) -> None:
        # In single precision, near ties would fall differently with the batch and the machine.
        self._network = copy.deepcopy(network).cpu().double().eval().requires_grad_(False)
        self._architecture = architecture

    def act(self, observation: Observation, mask: Array) -> int:
        one = observation if isinstance(observation, Mapping) else np.asarray(observation)
        return int(self.act_batch(take_rows(one, None), np.asarray(mask)[None])[0])

    def act_batch(self, observations: Observation, masks: Array) -> Array:
        check_observation(observations, is_graph=bool(self._architecture.parts))
        if isinstance(observations, Mapping):
            flat = observations.get("flat")  # a trainer keeps only what the network reads
            keys = getattr(self._network, "observation_keys", observations)
            observations = {key: observations[key] for key in keys}
        else:
            flat = observations = np.asarray(observations, np.float64)
        sizes = (self._architecture.observations if flat is None else flat.shape[1], masks.shape[1])
        if not self._architecture.fits(*sizes):
            raise WorkflowBenchError(
                f"this agent was trained on {self._architecture.observations} features and "
                f"{self._architecture.actions} actions, not on {sizes[0]} and {sizes[1]}"
            )
        parts = [
            self._network(_as_tensors(take_rows(observations, slice(at, at + _ROWS_AT_ONCE))))[0]
            for at in range(0, len(masks), _ROWS_AT_ONCE)
        ]
        scores = torch.cat(parts).round(decimals=_DIGITS).numpy()
        return np.asarray(np.where(masks, scores, -np.inf).argmax(axis=1))


def _as_tensors(observations: Observation) -> Any:
    if isinstance(observations, Mapping):
        return {key: _as_tensors(part) for key, part in observations.items()}
    is_float = observations.dtype.kind == "f"
    return torch.tensor(observations, dtype=torch.float64 if is_float else None)


class LoadedAgent(TrainedAgent):
    """Runs that differ only in `seed` share a `family`. `fingerprint` changes with the weights.

    It takes the observation that it was trained on. If that was in an environment of the user's
    own, which puts wrappers round `WorkflowBench-v0`, it is benchmarked under those.
    """

    def __init__(self, spec: str | Path, env: str | None = None) -> None:
        path = weights_file(spec)
        checkpoint = read_checkpoint(path)
        super().__init__(checkpoint.network, checkpoint.description.architecture)
        self.config = config = checkpoint.description.config
        self._spec, self._env = spec, str(config.get("env")).removeprefix("workflowbench:")
        self._env_options = config.get("env_options") or {}
        self.observation = self._env_options.get("observation", OBSERVATIONS[0])
        is_ours = _is_ours(self._env)
        self.wrap_env = None if is_ours else self._wrap_env
        if env == _WORKFLOW_ENV and not is_ours:
            size = self._env_options.get("toolbox_size", DEFAULT_TOOLBOX_SIZE)
            self._wrap_env(AgentView.idle(size))  # so that a run is refused before it begins
        elif env is not None and self._env != env:
            raise WorkflowBenchError(f"{spec} was trained on {self._env}, not on {env}")
        recipe = json.dumps(config | {"seed": None}, sort_keys=True).encode()
        self.family = str(config.get("algorithm"))
        if path.parent != SHIPPED:
            self.family += f"-{hashlib.sha256(recipe).hexdigest()[:6]}"
        self.seed: int | None = config.get("seed")
        self.fingerprint = hashlib.sha256(path.read_bytes()).hexdigest()[:16]

    def _wrap_env(self, view: AgentView) -> gymnasium.Env[Any, Any]:
        """Make the environment of its training again, with `view` for `WorkflowBench-v0`."""
        refusal = f"{self._spec} was trained on {self._env}, not on {_WORKFLOW_ENV}"
        module, _, name = self._env.rpartition(":")
        is_trusted = self._env in os.environ.get(TRUSTED_NETWORKS, "").split(",")
        if module and name not in gymnasium.registry and not (is_trusted or module in sys.modules):
            raise WorkflowBenchError(
                f"{refusal}. If that only adds wrappers, and you trust {module}, whose code "
                f"importing it runs, set {TRUSTED_NETWORKS}={self._env}"
            )
        try:
            with standing_in(view):
                known = name if name in gymnasium.registry else self._env
                made = gymnasium.make(known, disable_env_checker=True, **self._env_options)
        except Exception as error:
            raise WorkflowBenchError(f"{refusal}, and making it failed: {error!r}") from error
        if made.unwrapped is not view:
            made.close()
            raise WorkflowBenchError(f"{refusal} or on wrappers round it")
        return made


def _is_ours(env: str) -> bool:
    spec = gymnasium.registry.get(env.rpartition(":")[2])
    is_built_in = spec is not None and str(spec.entry_point).startswith("workflowbench.")
    return is_built_in and env.rpartition(":")[2].startswith("WorkflowBench-")
