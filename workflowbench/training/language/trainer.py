"""Our trainers: TRL's GRPOTrainer, fed with our prompts and our advantages, and the warm start.

TRL has no public hook for advantages, for a temperature schedule or for resuming without pickles,
so this overrides private methods, and TRL's version is pinned.
"""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments, set_seed
from trl import GRPOConfig, GRPOTrainer
from trl.trainer.utils import add_fused_lm_head, pad

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.providers.generation import TokenGenerator, Tokens
from workflowbench.runs.lines import append_lines
from workflowbench.training.language.config import LanguageConfig
from workflowbench.training.language.log_probabilities import last_log_probabilities
from workflowbench.training.language.policy import micro_batch_size
from workflowbench.training.language.prompts import CaseSampler, seed_of
from workflowbench.training.language.rollouts import Rollouts
from workflowbench.training.language.run import LanguageRun

LOSSES_FILE = "warm_start.jsonl"
Example = tuple[Tokens, Tokens]

_log = logging.getLogger(__name__)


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


class LanguageTrainer(GRPOTrainer):  # type: ignore[misc]
    """The adapter that `model` has now is the reference of the KL term."""

    def __init__(self, run: LanguageRun, model: Any, rollouts: Rollouts, first_step: int) -> None:
        self._run, self._rollouts, self._first_step = run, rollouts, first_step
        config = run.config
        self._plain_forward = model.get_base_model().forward
        optimizer = torch.optim.AdamW(
            [weight for weight in model.parameters() if weight.requires_grad],
            lr=config.learning_rate,
            weight_decay=config.weight_decay,
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((first_step + step + 1) / max(config.warmup_steps, 1), 1)
        )
        # Prompts depend on the buffer, so each is made when it is due; these rows only count steps.
        blanks = [""] * (config.batch_size * config.accumulation)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*rollout_func")
            super().__init__(
                model,
                reward_funcs=_no_reward,
                args=grpo_arguments(config, run.folder, run.processes.count, run.samples_that_fit),
                train_dataset=Dataset.from_dict({"prompt": blanks}),
                processing_class=run.prompts.tokenizer,
                optimizers=(optimizer, schedule),
                rollout_func=self._write,
            )
        self.remove_callback(PrinterCallback)

    def _send_telemetry(self) -> None:
        """TRL would report each run to Hugging Face."""

    def _init_training_state(self, *arguments: Any) -> Any:
        start = super()._init_training_state(*arguments)
        self.state.global_step = self._first_step
        return start

    def _generate_and_score_completions(self, inputs: Any) -> Any:
        step = self.state.global_step
        self._set_temperature(self._run.config.temperature.at(step))
        batch = super()._generate_and_score_completions(inputs)
        advantages, lost = self._rollouts.score(self._completions)
        device = batch["completion_mask"].device
        batch["advantages"] = torch.tensor(advantages, device=device)
        # With a zero advantage alone, a lost sample would still feel the KL term.
        batch["completion_mask"][torch.tensor(lost, device=device)] = 0
        return batch

    def _write(self, _blanks: Any, _trainer: Any) -> dict[str, Any]:
        prompts, seeds = self._rollouts.next_prompts()
        set_seed(seed_of(seeds[0]) % 2**32)  # so that dropout is the same after a resume
        written, log_probabilities = self._sample(prompts, seeds)
        self._completions = self._tokenizer.batch_decode(written, skip_special_tokens=True)
        return {"prompt_ids": prompts, "completion_ids": written, "logprobs": log_probabilities}

    def _sample(self, prompts: Sequence[Tokens], seeds: Sequence[int]) -> tuple[list[Tokens], Any]:
        if self.use_vllm:
            written, log_probabilities, _ = self._generate_single_turn(
                prompts, None, {}, self.num_generations
            )
            return written, log_probabilities
        generator = TokenGenerator(self.model.get_base_model(), self._tokenizer)
        return generator.write(prompts, seeds, self.temperature, self.max_completion_length), None

    def _set_temperature(self, temperature: float) -> None:
        """Sampling and the log-probabilities each hold a copy, and the two must agree."""
        self.temperature = temperature
        if self.use_vllm:
            self.vllm_generation.temperature = temperature
        network = self.model.get_base_model()
        network.forward = self._plain_forward
        add_fused_lm_head(network, temperature=temperature, outputs=("log_probs", "entropy"))

    def _get_per_token_logps_and_entropies(
        self, model: Any, tokens: Any, mask: Any, count: int, batch_size: Any = None, **more: Any
    ) -> Any:
        """On a CPU, TRL scores the prompts too, and reads a group's shared tokens in each row."""
        if tokens.device.type != "cpu" or more.get("compute_aux_loss"):
            return super()._get_per_token_logps_and_entropies(
                model, tokens, mask, count, batch_size, **more
            )
        rows = batch_size or len(tokens)
        with self.accelerator.autocast():
            parts = [
                last_log_probabilities(model, part, part_mask, count, self.temperature)
                for part, part_mask in zip(tokens.split(rows), mask.split(rows), strict=True)
            ]
        chosen, entropies = map(torch.cat, zip(*parts, strict=True))
        return chosen, entropies, None


def _no_reward(completions: Sequence[str], **_: Any) -> list[float]:
    return [0.0] * len(completions)


class _CompletionTrainer(Trainer):
    """Unlike TRL's SFTTrainer, it reads a shared prompt once and computes no logits for it."""

    loss_is_scaled_for_ga = False

    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> torch.Tensor:
        completion_mask = inputs["completion_mask"]
        chosen, _entropies = last_log_probabilities(
            model, inputs["input_ids"], inputs["attention_mask"], completion_mask.shape[1], 1.0
        )
        return torch.mean(-(chosen * completion_mask).sum(dim=1) / completion_mask.sum(dim=1))


class _WarmStartLog(TrainerCallback):
    """Logs the loss after each tenth of the steps."""

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        step, steps, logs = state.global_step, state.max_steps, given["logs"]
        if "loss" in logs and 10 * step // steps > 10 * (step - 1) // steps:
            _log.info("warm start, step %d of %d: loss %.3f", step, steps, logs["loss"])


def warm_start(run: LanguageRun, model: Any) -> None:
    """Take supervised steps on the task's own good completions, before any reward."""
    settings = run.config.warm_start
    share = -(-settings.batch_size // run.processes.count)
    micro_batch = micro_batch_size(share, run.config.micro_batch_size or run.samples_that_fit)
    arguments = TrainingArguments(
        **shared_arguments(run.config, run.folder),
        max_steps=settings.steps,
        per_device_train_batch_size=micro_batch,
        gradient_accumulation_steps=share // micro_batch,
        learning_rate=settings.learning_rate,
        warmup_steps=settings.steps // 10,
        train_sampling_strategy="sequential",
    )
    examples: Any = _examples(run, settings.steps * share * run.processes.count)
    trainer = _CompletionTrainer(model, arguments, data_collator=_collate, train_dataset=examples)
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(_WarmStartLog())
    trainer.train()
    if run.processes.is_main:
        history = trainer.state.log_history
        (run.folder / LOSSES_FILE).unlink(missing_ok=True)
        rows = ({"step": row["step"], "loss": row["loss"]} for row in history if "loss" in row)
        append_lines(run.folder / LOSSES_FILE, rows)


def _examples(run: LanguageRun, count: int) -> list[Example]:
    """As in GRPO, a group shares a prompt, which is read once, and some prompts carry examples."""
    config, tokenizer, buffer = run.config, run.prompts.tokenizer, run.config.buffer
    random = np.random.default_rng(seed_of(config.seed, "warm start"))
    sampler = CaseSampler(run.prompts.training, config.domain_ratios, config.seed)
    examples = []
    for case in sampler.draw(-(-count // config.group_size)):
        shown = buffer.examples if buffer.size and random.random() < buffer.share else 0
        written = [run.task.demonstration(case, random) for _ in range(shown + config.group_size)]
        prompt = run.prompts.encode(case, written[:shown])
        for text in written[shown:]:
            tokens = [*tokenizer.encode(text, add_special_tokens=False), tokenizer.eos_token_id]
            if len(tokens) <= config.max_completion_tokens:
                examples.append((prompt, tokens))
    if not examples:
        raise WorkflowBenchError("every warm-start program is longer than max_completion_tokens")
    return examples


def _collate(examples: list[Example]) -> dict[str, torch.Tensor]:
    prompts, completions = ([torch.tensor(each[part]) for each in examples] for part in (0, 1))
    completion_mask = pad([torch.ones_like(tokens) for tokens in completions])
    prompt_mask = pad([torch.ones_like(tokens) for tokens in prompts], padding_side="left")
    return {
        "input_ids": torch.cat([pad(prompts, padding_side="left"), pad(completions)], dim=1),
        "attention_mask": torch.cat([prompt_mask, completion_mask], dim=1),
        "completion_mask": completion_mask,
    }
