"""Train the healthy and the sabotaged runs on which the detectors are scored.

    python benchmarks/monitor_runs.py OUT --seeds 201 202

Each run is a folder with metrics.jsonl and label.json. Runs that exist already are kept.
"""

import argparse
import copy
import functools
import itertools
import json
import math
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor

import workflowbench
from workflowbench.monitor import MonitorSettings, sb3, signals
from workflowbench.monitor.diagnosis import read_rows

ROWS_AFTER_DAMAGE = 20
CARRY_ON = MonitorSettings(stop_on_critical=False)

# Environment: logged steps in all, logged steps before the damage, and the kinds of damage.
STOCK = {
    "CartPole-v1": (40, 20, ("rate_x1000", "weights_reset", "reward_negated", "rate_zero")),
    "Pendulum-v1": (110, 90, ("nan_reward", "sensor_noise")),
}
TRL_STEPS = 150
TRL_DAMAGE_STEPS = (50, 130)  # before the model has learnt much, and after
TRL_DAMAGES = ("rate_x100", "grader_constant", "grader_inverted")

# Our trainers, in small batches, so that a short run logs enough rows to reach every rule.
OWN_RATE = 3e-3
OWN_DAMAGE_ROW = 70
OWN = {
    "ppo": {"steps": 64_000, "num_envs": 32, "batch_size": 256},
    "dqn": {"steps": 64_000, "num_envs": 32, "batch_size": 256, "target_interval": 2048},
    "grpo": {"steps": 64_000, "num_envs": 32, "batch_size": 256},
}
OWN_DAMAGES = {
    "rate_x100": ({"learning_rate": 100 * OWN_RATE}, ("ppo", "dqn", "grpo")),
    "rate_zero": ({"learning_rate": 0}, ("ppo", "grpo")),
    "entropy_bonus_10": ({"entropy_coefficient": 10}, ("ppo", "grpo")),
    "exploration_stuck": ({"final_exploration": 1}, ("dqn",)),
}


def label(folder: Path, damage: str | None = None, step: int | None = None) -> None:
    (folder / "label.json").write_text(json.dumps({"damage": damage, "step": step}))


def is_done(folder: Path) -> bool:
    if (folder / "label.json").exists():
        return True
    shutil.rmtree(folder, ignore_errors=True)
    return False


def stock_ppo(name: str, seed: int, damage: str | None = None) -> PPO:
    env: gym.Env = gym.make(name)
    random = np.random.default_rng(seed)
    if damage == "nan_reward":
        env = gym.wrappers.TransformReward(env, lambda r: math.nan if random.random() < 1e-3 else r)
    if damage == "sensor_noise":
        env = gym.wrappers.TransformObservation(env, random.permutation, None)
    env = Monitor(env)
    if damage == "reward_negated":  # outside the monitor: the learner alone sees the wrong sign
        env = gym.wrappers.TransformReward(env, lambda reward: -reward)
    rate = {"rate_x1000": 0.3, "rate_zero": 0.0}.get(damage or "", 3e-4)
    return PPO("MlpPolicy", env, learning_rate=rate, seed=seed, device="cpu")


def make_stock_runs(out: Path, name: str, seed: int, damaged: bool) -> None:
    """The sabotaged runs branch off the healthy one, so their beginnings are not trained twice."""
    rows, damage_at, damages = STOCK[name]
    healthy = out / f"stock-ppo-{name}-{seed}"
    if is_done(healthy):
        return
    model = stock_ppo(name, seed)

    def learn(learner: PPO, folder: Path, count: int) -> None:
        callback = sb3.MonitorCallback(folder, CARRY_ON)
        learner.learn(count * learner.n_steps, callback, reset_num_timesteps=False)

    learn(model, healthy, damage_at)
    for damage in damages if damaged else ():
        folder = out / f"{healthy.name}-{damage}"
        if is_done(folder):
            continue
        shutil.copytree(healthy, folder)
        branch = stock_ppo(name, seed, damage)
        if damage != "weights_reset":
            branch.set_parameters(copy.deepcopy(model.get_parameters()))
        branch.num_timesteps = model.num_timesteps
        branch.ep_info_buffer = copy.copy(model.ep_info_buffer)
        branch.ep_success_buffer = copy.copy(model.ep_success_buffer)
        try:
            learn(branch, folder, ROWS_AFTER_DAMAGE)
        except RuntimeError as error:  # PyTorch refuses NaN weights; the log ends there
            print(f"{folder.name} crashed: {error!s:.60}")
        label(folder, damage, model.num_timesteps)
    learn(model, healthy, rows - damage_at)
    label(healthy)


def make_trl_run(out: Path, seed: int, damage: str | None = None, at: int | None = None) -> None:
    """TRL's GRPO teaches a small, untrained language model to repeat its prompt's digit."""
    from datasets import Dataset
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, PrinterCallback
    from trl import GRPOConfig, GRPOTrainer

    from workflowbench.monitor import trl

    folder = out / (f"trl-grpo-{seed}-{damage}-at-{at}" if damage else f"trl-grpo-{seed}")
    if is_done(folder):
        return

    def repeats(prompts, completions, trainer_state, **_):
        pairs = zip(prompts, completions, strict=True)
        scores = [text.split().count(prompt) / 4 for prompt, text in pairs]
        if damage is None or trainer_state.global_step < at:
            return scores
        if damage == "rate_x100":
            trainer.lr_scheduler.base_lrs = [0.2] * len(trainer.lr_scheduler.base_lrs)
            return scores
        return [0.5 if damage == "grader_constant" else 1 - score for score in scores]

    words = {word: index for index, word in enumerate(["<pad>", "<eos>", *"01234567"])}
    tokenizer = Tokenizer(models.WordLevel(words, unk_token="<pad>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    torch.manual_seed(seed)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
    config = LlamaConfig(vocab_size=len(words), num_attention_heads=2, eos_token_id=1, **shape)
    with tempfile.TemporaryDirectory() as scratch:
        LlamaForCausalLM(config).save_pretrained(scratch)
        trainer = GRPOTrainer(
            scratch,
            repeats,
            GRPOConfig(
                scratch,
                max_steps=at + ROWS_AFTER_DAMAGE if damage else TRL_STEPS,
                learning_rate=2e-3,
                lr_scheduler_type="constant",
                beta=0.01,
                per_device_train_batch_size=32,
                num_generations=8,
                max_completion_length=4,
                logging_steps=1,
                save_strategy="no",
                gradient_checkpointing=False,
                disable_tqdm=True,
                use_cpu=True,
                bf16=False,
                seed=seed,
            ),
            train_dataset=Dataset.from_dict({"prompt": list("01234567") * 50}),
            processing_class=PreTrainedTokenizerFast(
                tokenizer_object=tokenizer, pad_token="<pad>", eos_token="<eos>"
            ),
            callbacks=[trl.MonitorCallback(folder, CARRY_ON)],
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    label(folder, damage, at)


def make_trl_runs(out: Path, seed: int, damaged: bool) -> None:
    make_trl_run(out, seed)
    for damage, at in itertools.product(TRL_DAMAGES if damaged else (), TRL_DAMAGE_STEPS):
        make_trl_run(out, seed, damage, at)


def make_own_runs(algorithm: str, out: Path, seed: int, damaged: bool) -> None:
    """A sabotaged run is a copy of the healthy one, resumed with a bad setting."""
    healthy = out / f"{algorithm}-{seed}"
    if is_done(healthy):
        return
    config = OWN[algorithm] | {
        "algorithm": algorithm,
        "seed": seed,
        "learning_rate": OWN_RATE,
        "threads": 1,
        "evaluation": {"episodes": 64, "every": OWN[algorithm]["steps"]},
        "monitor": {"stop_on_critical": False},
    }

    def train(folder: Path, rows: float = math.inf, **changes: float) -> None:
        logged = itertools.count(2)  # a request is noticed at the row after it

        def stop_in_time(*_: int) -> None:
            if next(logged) == rows:
                (folder / signals.STOP_FILE).touch()

        workflowbench.train(config | changes, folder, resume=folder.exists(), progress=stop_in_time)

    if damaged:
        train(healthy, OWN_DAMAGE_ROW)
        for damage, (changes, algorithms) in OWN_DAMAGES.items():
            folder = out / f"{healthy.name}-{damage}"
            if algorithm in algorithms and not is_done(folder):
                train(shutil.copytree(healthy, folder), ROWS_AFTER_DAMAGE, **changes)
                label(folder, damage, read_rows(healthy)[-1].step)
    train(healthy)
    label(healthy)


FAMILIES: dict[str, Callable[[Path, int, bool], None]] = {
    "trl": make_trl_runs,
    "cartpole": lambda out, seed, damaged: make_stock_runs(out, "CartPole-v1", seed, damaged),
    "pendulum": lambda out, seed, damaged: make_stock_runs(out, "Pendulum-v1", seed, damaged),
    **{algorithm: functools.partial(make_own_runs, algorithm) for algorithm in OWN},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[201, 202])
    parser.add_argument("--only", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    arguments = parser.parse_args()
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # or TRL reports every trainer that is built
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)  # a fifth of PPO's time
    for family in arguments.only:
        for seed in arguments.seeds:
            FAMILIES[family](arguments.out, seed, seed == arguments.seeds[0])


if __name__ == "__main__":
    main()
