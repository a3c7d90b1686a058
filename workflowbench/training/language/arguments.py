"""Our settings in TRL's terms."""

from pathlib import Path
from typing import Any

import torch
from trl import GRPOConfig

from workflowbench.errors import WorkflowBenchError
from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.language.memory import micro_batch_size


def samples_per_process(config: LanguageConfig, processes: int) -> int:
    """A process's share of a batch, once it is known to divide evenly."""
    samples, rest = divmod(config.samples_per_batch, processes)
    if rest:
        raise WorkflowBenchError(
            f"batch_size × group_size is {config.samples_per_batch}, which {processes} processes "
            "cannot share evenly; change batch_size"
        )
    if config.micro_batch_size and samples % min(config.micro_batch_size, samples):
        raise WorkflowBenchError(
            f"micro_batch_size must divide the {samples} samples that a process has in a batch"
        )
    return samples


def shared_arguments(config: LanguageConfig, folder: Path) -> dict[str, Any]:
    """For the warm start and GRPO alike. Saving and logging are ours."""
    return {
        "output_dir": str(folder),
        "seed": config.seed,
        "use_cpu": not torch.cuda.is_available(),
        "bf16": config.mixed_precision == "bf16",
        "fp16": config.mixed_precision == "fp16",
        "activation_checkpointing": config.gradient_checkpointing,
        "max_grad_norm": config.max_grad_norm,
        "ddp_find_unused_parameters": False,
        "dataloader_pin_memory": False,
        "remove_unused_columns": False,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
    }


def grpo_arguments(
    config: LanguageConfig, folder: Path, processes: int, samples_that_fit: int
) -> GRPOConfig:
    samples = samples_per_process(config, processes)
    micro_batch = micro_batch_size(samples, config.micro_batch_size or samples_that_fit)
    vllm = config.vllm
    return GRPOConfig(
        **shared_arguments(config, folder),
        max_steps=config.steps,
        ignore_data_skip=True,
        per_device_train_batch_size=micro_batch,
        generation_batch_size=config.samples_per_batch,
        gradient_accumulation_steps=config.accumulation * samples // micro_batch,
        num_generations=config.group_size,
        num_iterations=config.passes,
        max_completion_length=config.max_completion_tokens,
        temperature=config.temperature.start,
        loss_type="grpo",
        scale_rewards="none",
        epsilon=config.clip_range,
        beta=config.kl_coefficient,
        use_vllm=vllm.mode != "none",
        vllm_mode="server" if vllm.mode == "server" else "colocate",
        vllm_server_base_url=vllm.url,
        vllm_gpu_memory_utilization=vllm.memory_share,
        vllm_max_model_length=config.max_prompt_tokens + config.max_completion_tokens,
    )
