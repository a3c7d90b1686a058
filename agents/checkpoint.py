"""A network in a safetensors file, with what is needed to rebuild it. Nothing is unpickled."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from safetensors.torch import save
from torch import Tensor, nn

from workflowbench.agents.networks import Architecture
from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, check_version
from workflowbench.storage import write_atomically
from workflowbench.tensors import read_tensors

FORMAT_VERSION = 1

_KEY = "workflowbench"
_NETWORK = "network."


class Description(BaseModel):
    """`config` is the config that made these weights, and `step` when they were saved."""

    format_version: int = FORMAT_VERSION
    architecture: Architecture
    config: dict[str, Any]
    step: int
    progress: dict[str, float] = {}


@dataclass(frozen=True)
class Checkpoint:
    """`state` is what a trainer needs beyond the network in order to go on."""

    description: Description
    network: nn.Module
    state: Mapping[str, Tensor] = field(default_factory=dict)


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> bytes:
    """Returns what it wrote."""
    weights = {_NETWORK + name: part for name, part in checkpoint.network.state_dict().items()}
    tensors = {
        name: part.detach().cpu().contiguous().clone()  # safetensors refuses tied weights
        for name, part in {**checkpoint.state, **weights}.items()
    }
    content = save(tensors, {_KEY: json.dumps(checkpoint.description.model_dump())})
    write_atomically(path, content)
    return content


def read_checkpoint(path: Path) -> Checkpoint:
    found, tensors = read_tensors(path, _KEY, "pt")
    if check_version(found, FORMAT_VERSION, path) is None:
        raise WorkflowBenchError(f"{path} holds weights that `workflowbench train` did not write")
    description = validate(Description, found, str(path))
    weights = {
        name.removeprefix(_NETWORK): tensors.pop(name).float()
        for name in list(tensors)
        if name.startswith(_NETWORK)
    }
    description.architecture.check_trusted(path)
    # Ours are built without storage, so that a false description cannot take the memory. A user's
    # may hold tensors that are not saved, and so is built in full.
    is_ours = description.architecture.custom is None
    try:
        with torch.device("meta" if is_ours else "cpu"), torch.random.fork_rng(devices=[]):
            network = description.architecture.build()
        network.load_state_dict(weights, assign=is_ours)
    except RuntimeError as error:
        raise WorkflowBenchError(f"{path}: its weights do not fit the network it names") from error
    if not all(part.isfinite().all() for part in weights.values()):
        raise WorkflowBenchError(f"{path}: some of its weights are not finite")
    return Checkpoint(description, network, tensors)
