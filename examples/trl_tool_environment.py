"""Train a model on tool calls with TRL's stock trainer, in the simulator or in a live world.

python examples/trl_tool_environment.py Qwen/Qwen3-1.7B runs/tools --world office
"""

from functools import partial

import torch
import typer
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

from workflowbench.training.adapters import ToolEnvironment, episode_rows


def main(
    policy: str, out: str, world: str | None = None, steps: int = 200, tokens: int = 4096
) -> None:
    on_gpu = torch.cuda.is_available()
    settings = GRPOConfig(
        out,
        max_steps=steps,
        max_completion_length=tokens,  # of a whole episode, results included
        num_generations=4,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=4,
        use_cpu=not on_gpu,
        bf16=on_gpu,
        report_to="none",
    )
    trainer = GRPOTrainer(
        policy,
        environment_factory=partial(ToolEnvironment, world=world),
        args=settings,
        train_dataset=Dataset.from_list(episode_rows(steps)),
        peft_config=LoraConfig(task_type="CAUSAL_LM"),
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    typer.run(main)
