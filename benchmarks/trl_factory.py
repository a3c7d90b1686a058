"""Does a tiny model learn under TRL's stock GRPOTrainer, with `ToolEnvironment` as its factory?

    python -m benchmarks.trl_factory

The model has one layer and random weights, and each of its tokens is one of the actions that take
no arguments. It trains on the clean plans of the validation tasks, which are quick to prepare, and
is scored before and after on those of the test tasks.
"""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import typer

os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["TRL_EXPERIMENTAL_SILENCE"] = "1"

from datasets import Dataset
from transformers import PrinterCallback
from trl import GRPOConfig, GRPOTrainer

from tests.training.adapters.caller import save_tiny_caller
from workflowbench.simulator.text.functions import ACTIONS
from workflowbench.training.adapters import ToolEnvironment, episode_rows

FUNCTIONS = [name for name, action in ACTIONS.items() if not action.parameters["required"]]
HELD_OUT = 128


def trainer_for(policy: Path, split: str, steps: int, seed: int, **more: object) -> GRPOTrainer:
    settings = GRPOConfig(
        str(policy),
        max_steps=steps,
        learning_rate=0.01,
        num_generations=8,
        num_generations_eval=1,
        per_device_train_batch_size=16,
        per_device_eval_batch_size=16,
        max_completion_length=64,
        activation_checkpointing=False,
        seed=seed,
        use_cpu=True,
        bf16=False,
        disable_tqdm=True,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(
        str(policy),
        environment_factory=partial(ToolEnvironment, split=split, flaw="clean"),
        args=settings,
        train_dataset=Dataset.from_list(episode_rows(2 * steps)),
        **more,
    )
    trainer.remove_callback(PrinterCallback)
    return trainer


def held_out_rewards(policy: Path, seed: int) -> np.ndarray:
    """The reward of one rollout on each of the same test episodes."""
    rewards: list[float] = []

    def record(environments: list[ToolEnvironment], **_: object) -> list[float]:
        rewards.extend(each.get_reward() for each in environments)
        return [0.0] * len(environments)

    trainer = trainer_for(policy, "test", 1, seed, reward_funcs=record)
    trainer.evaluate(Dataset.from_list(episode_rows(HELD_OUT)))
    return np.array(rewards)


def main(steps: int = 60, seed: int = 0) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        policy = save_tiny_caller(Path(folder), FUNCTIONS)
        before = held_out_rewards(policy, seed)
        trainer = trainer_for(policy, "validation", steps, seed)
        began = time.process_time()
        trainer.train()
        seconds = time.process_time() - began
        trainer.save_model()
        after = held_out_rewards(policy, seed)
    gain = after - before
    margin = 1.96 * gain.std(ddof=1) / len(gain) ** 0.5
    print(f"{steps} steps in {seconds:.0f} s of CPU time")
    print(f"reward on {len(gain)} test episodes: {before.mean():.2f}, then {after.mean():.2f}")
    print(f"gain: {gain.mean():.2f} ± {margin:.2f} (95%)")
    return gain.mean(), margin


if __name__ == "__main__":
    typer.run(main)
