"""Supervised steps on the task's own good completions, before any reward."""

from typing import Any

import numpy as np
import torch
from transformers import PrinterCallback, Trainer, TrainingArguments
from trl.trainer.utils import pad

from workflowbench.errors import WorkflowBenchError
from workflowbench.llm.providers.generation import Tokens
from workflowbench.runs.lines import append_lines
from workflowbench.training.language.log_probabilities import last_log_probabilities
from workflowbench.training.language.policy import micro_batch_size
from workflowbench.training.language.prompts import CaseSampler, seed_of
from workflowbench.training.language.run import LanguageRun
from workflowbench.training.language.trainer import shared_arguments

LOSSES_FILE = "warm_start.jsonl"

Example = tuple[Tokens, Tokens]


class _CompletionTrainer(Trainer):
    """Unlike TRL's SFTTrainer, it reads a shared prompt once and computes no logits for it."""

    loss_is_scaled_for_ga = False

    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> torch.Tensor:
        completion_mask = inputs["completion_mask"]
        chosen, _entropies = last_log_probabilities(
            model, inputs["input_ids"], inputs["attention_mask"], completion_mask.shape[1], 1.0
        )
        return torch.mean(-(chosen * completion_mask).sum(dim=1) / completion_mask.sum(dim=1))


def warm_start(run: LanguageRun, model: Any) -> None:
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
