"""Tune a model on the expert's conversations, then by GRPO on WorkflowBench-Text-v0.

python examples/trl_text_episodes.py Qwen/Qwen2.5-1.5B-Instruct runs/text
"""

import json
from pathlib import Path

import torch
import typer
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from workflowbench.training.adapters import TextRollouts, export_chats


def main(
    policy: str, out: Path, episodes: int = 2000, steps: int = 200, tokens: int = 4096
) -> None:
    on_gpu = torch.cuda.is_available()
    common = {
        "output_dir": str(out),
        "max_steps": steps,
        "per_device_train_batch_size": 1,
        "gradient_accumulation_steps": 4,
        "use_cpu": not on_gpu,
        "bf16": on_gpu,
        "report_to": "none",
    }
    export_chats(out / "expert.jsonl", episodes)
    chats = [json.loads(line) for line in (out / "expert.jsonl").read_bytes().splitlines()]
    imitation = SFTTrainer(
        policy,
        args=SFTConfig(**common, max_length=None, learning_rate=2e-4),
        train_dataset=Dataset.from_list(chats),
        peft_config=LoraConfig(task_type="CAUSAL_LM"),
    )
    imitation.train()
    imitation.save_model(str(out / "imitation"))

    rollouts = TextRollouts(turn_tokens=min(tokens, 128))
    trainer = GRPOTrainer(
        imitation.model,
        reward_funcs=rollouts.reward,
        rollout_func=rollouts.rollout,
        args=GRPOConfig(**common, num_generations=4, max_completion_length=tokens),
        train_dataset=Dataset.from_list(rollouts.rows(episodes)),
        processing_class=imitation.processing_class,
    )
    trainer.train()
    trainer.save_model(str(out / "grpo"))


if __name__ == "__main__":
    typer.run(main)
