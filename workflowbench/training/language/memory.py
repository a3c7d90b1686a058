"""Whether a policy fits, and how many samples can go through it at once."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import torch

from workflowbench.errors import WorkflowBenchError
from workflowbench.training.language.config import LanguageConfig

_GB = 1e9
_USABLE_SHARE = 0.8
# A LoRA weight has a gradient, two moments and a reference copy, all in float32.
_BYTES_A_LORA_WEIGHT = 20
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Footprint:
    """Estimated bytes: for the weights, and for one sample of full length in a backward pass."""

    weights: float
    sample: float


def footprint(
    shape: Any, parameters: int, dtype: torch.dtype, device: torch.device, config: LanguageConfig
) -> Footprint:
    """`shape` is the model's own config."""
    hidden, layers = shape.hidden_size, shape.num_hidden_layers
    inner = getattr(shape, "intermediate_size", None) or 4 * hidden
    adapted = len(config.lora.modules)
    layer = (8 * hidden + 4 * inner) * dtype.itemsize + (4 + 2 * adapted) * hidden * 4
    token = layers * layer
    if config.gradient_checkpointing:
        token = layers * hidden * dtype.itemsize + 2 * layer
    # On a GPU, TRL's fused head never holds a whole completion's logits.
    logits = config.max_completion_tokens * shape.vocab_size * (14 if device.type == "cpu" else 2)
    lora = layers * adapted * 2 * hidden * config.lora.rank * _BYTES_A_LORA_WEIGHT
    tokens = config.max_prompt_tokens + config.max_completion_tokens
    return Footprint(parameters * dtype.itemsize + lora, tokens * token + logits)


def available_bytes(device: torch.device, config: LanguageConfig) -> float:
    """This process's share of the free memory, or `memory_gb` if that is less."""
    if device.type == "cuda":
        free, total = torch.cuda.mem_get_info(device)
        room = free - (config.vllm.memory_share * total if config.vllm.mode == "colocate" else 0)
    else:
        room = psutil.virtual_memory().available
        limit = _CGROUP_LIMIT.read_text().strip() if _CGROUP_LIMIT.exists() else ""
        room = min(room, int(limit)) if limit.isdigit() else room
        room /= int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    return float(min(_USABLE_SHARE * room, (config.memory_gb or float("inf")) * _GB))


def samples_that_fit(needs: Footprint, available: float, policy: str) -> int:
    fitting = int((available - needs.weights) // needs.sample)
    if fitting < 1:
        raise WorkflowBenchError(
            f"the policy {policy} does not fit: it needs about {needs.weights / _GB:.3g} GB for "
            f"weights and {needs.sample / _GB:.3g} GB a sample, and {available / _GB:.3g} GB can "
            "be used; choose a smaller policy, lower max_prompt_tokens or max_completion_tokens, "
            "or set gradient_checkpointing"
        )
    return fitting


def micro_batch_size(samples: int, most: int) -> int:
    """The largest size, up to `most`, that divides a process's samples evenly."""
    return max(size for size in range(1, min(most, samples) + 1) if samples % size == 0)
