"""Train a model to write workflow programs with your own TRL trainer.

python examples/trl_program_reward.py Qwen/Qwen2.5-1.5B-Instruct openai:gpt-4o-mini runs/programs
"""

from functools import partial

import torch
import typer
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

from workflowbench.programs import load_problems
from workflowbench.training.adapters import program_reward, program_rows


def main(policy: str, executor: str, out: str, steps: int = 100, tokens: int = 512) -> None:
    on_gpu = torch.cuda.is_available()
    settings = GRPOConfig(
        out,
        max_steps=steps,
        max_completion_length=tokens,
        num_generations=4,
        use_cpu=not on_gpu,
        bf16=on_gpu,
        report_to="none",
    )
    trainer = GRPOTrainer(
        policy,
        reward_funcs=partial(program_reward, executor=executor),
        args=settings,
        train_dataset=Dataset.from_list(program_rows(load_problems())),
        peft_config=LoraConfig(task_type="CAUSAL_LM"),
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    typer.run(main)
