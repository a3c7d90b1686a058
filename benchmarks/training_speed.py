"""Steps a second of processor time, on one thread: our presets, and stock MaskablePPO."""

import argparse
import resource
import tempfile
import time

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from workflowbench import train
from workflowbench.runs.lines import read_lines

STOCK_STEPS = 16_384


def stock():
    """On eight single environments."""
    model = MaskablePPO("MlpPolicy", make_vec_env("WorkflowBench-v0", 8), seed=0)
    start = time.process_time()
    model.learn(STOCK_STEPS)
    return model.num_timesteps / (time.process_time() - start)


def ours(preset, steps):
    """With logging, monitoring and checkpoints, from the first update to the last but one."""
    with tempfile.TemporaryDirectory() as scratch:
        changes = {"steps": steps, "evaluation.every": steps, "evaluation.episodes": 1}
        first, *_, last, _ = read_lines(train(preset, scratch, changes) / "metrics.jsonl")
    return (last["step"] - first["step"]) / (last["time/cpu"] - first["time/cpu"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=["ppo", "ppo-graph", "dqn", "grpo"])
    parser.add_argument("--steps", type=int, default=300_000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    rates = {preset: ours(preset, arguments.steps) for preset in arguments.presets}
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    stock_rate = stock()
    print(f"stock MaskablePPO: {stock_rate:,.0f} steps/s")
    for preset, rate in rates.items():
        print(f"{preset}: {rate:,.0f} steps/s, {rate / stock_rate:.1f}× stock")
    print(f"ours took at most {megabytes:.0f} MB")
