"""Time `diagnose` on long logs, beside the time that pandas takes only to read the same files.

    python -m benchmarks.monitor_diagnose [--rows 1000000] [--only healthy collapse]

The logs are synthetic, with numbers at full precision. Times are CPU seconds in one process, the
least of a few turns, and leave out imports. A log takes up to 600 MB, in a temporary folder.
"""

import argparse
import csv
import json
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from workflowbench.monitor import diagnose

Columns = dict[str, np.ndarray]  # a masked value is not logged


def healthy(rows: int, random: np.random.Generator) -> Columns:
    """Stable-Baselines3's PPO, with 16 metrics, two of them logged on one row in a hundred."""
    time = np.linspace(0, 1, rows)
    smooth = np.convolve(random.normal(0, 40, rows + 19), np.full(20, 0.05), "valid")
    levels = {
        "rollout/ep_len_mean": 300,
        "time/fps": 2000,
        "train/approx_kl": 0.01,
        "train/clip_fraction": 0.1,
        "train/entropy_loss": -0.7 + 0.5 * time,
        "train/explained_variance": 0.8,
        "train/learning_rate": 3e-4,
        "train/loss": 20,
        "train/policy_gradient_loss": -0.01,
        "train/value_loss": 50,
        "train/std": 0.9,
        "eval/mean_reward": 400,
        "eval/mean_ep_length": 400,
    }
    columns = {name: level * random.normal(1, 0.1, rows) for name, level in levels.items()}
    columns["train/explained_variance"][random.random(rows) < 0.01] = math.nan
    for name in ("eval/mean_reward", "eval/mean_ep_length"):
        columns[name] = np.ma.masked_array(columns[name], np.arange(rows) % 100 > 0)
    counts = np.arange(1, rows + 1)
    return columns | {
        "rollout/ep_rew_mean": 500 - 480 * np.exp(-8 * time) + smooth * np.minimum(1, 0.1 + time),
        "time/iterations": counts,
        "train/n_updates": 10 * counts,
        "time/total_timesteps": 2048 * counts,
    }


def collapse(rows: int, random: np.random.Generator) -> Columns:
    """The same run, whose KL explodes halfway. Its reward and entropy never recover."""
    columns, half = healthy(rows, random), rows // 2
    columns["train/approx_kl"][half : half + 20] = 3
    columns["rollout/ep_rew_mean"][half:] = random.normal(20, 2, rows - half)
    columns["train/entropy_loss"][half:] *= 0.01
    return columns


def noisy(rows: int, random: np.random.Generator) -> Columns:
    """TRL's GRPO, with 6 metrics: a noisy reward that converges, and gradients that overflow."""
    time = np.linspace(0, 1, rows)
    rate = 0.85 - 0.75 * np.exp(-8 * time)
    gradient = random.lognormal(-1, 0.5, rows)
    gradient[random.random(rows) < 1e-3] = math.nan
    return {
        "step": np.arange(1, rows + 1),
        "reward": random.binomial(16, rate) / 16 + random.normal(0, 0.02, rows),
        "loss": random.normal(0, 0.05, rows),
        "kl": 2 * time * random.lognormal(0, 0.2, rows),
        "entropy": (0.05 + np.exp(-8 * time)) * random.normal(1, 0.1, rows),
        "grad_norm": gradient,
        "frac_reward_zero_std": random.binomial(8, rate**4) / 8,
    }


def stalled(rows: int, random: np.random.Generator) -> Columns:
    """The same run if it never learns, with a NaN loss on one row in a thousand."""
    columns = noisy(rows, random)
    columns["reward"] = random.normal(0.1, 0.1, rows)
    columns["entropy"] = random.normal(1, 0.1, rows)
    columns["loss"][random.random(rows) < 1e-3] = math.nan
    return columns


def supervised(rows: int, random: np.random.Generator) -> Columns:
    """Fine-tuning, with 6 metrics and no reward. The loss falls too slowly to count."""
    time = np.linspace(0, 1, rows)
    return {
        "step": np.arange(1, rows + 1),
        "loss": 1 + 2 * np.exp(-4 * time) + random.normal(0, 0.1, rows),
        "grad_norm": random.lognormal(0, 0.3, rows),
        "entropy": random.normal(1.5, 0.1, rows),
        "learning_rate": 1e-4 * (1 - time),
        "epoch": 3 * time,
        "eval_loss": np.ma.masked_array(random.normal(1, 0.1, rows), np.arange(rows) % 100 > 0),
    }


RUNS = {make.__name__: make for make in (healthy, collapse, noisy, stalled, supervised)}


def rows_of(columns: Columns) -> Iterator[tuple[float | None, ...]]:
    for start in range(0, len(next(iter(columns.values()))), 10_000):
        yield from zip(
            *(got[start : start + 10_000].tolist() for got in columns.values()), strict=True
        )


def write_log(path: Path, columns: Columns) -> None:
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows(rows_of(columns))
            return
        for row in rows_of(columns):
            logged = {name: got for name, got in zip(columns, row, strict=True) if got is not None}
            file.write(json.dumps(logged) + "\n")


def read_with_pandas(path: Path) -> pd.DataFrame:
    return pd.read_csv(path) if path.suffix == ".csv" else pd.read_json(path, lines=True)


def seconds(function: Callable[[Path], object], path: Path) -> float:
    began = time.process_time()
    function(path)
    return time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--formats", nargs="+", choices=("csv", "jsonl"), default=["csv", "jsonl"])
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    print(f"pandas {pd.__version__}, {arguments.rows:,} rows")
    print(f"{'log':18} {'MB':>4} {'pandas':>7} {'diagnose':>9} {'ratio':>6}")
    for name in arguments.only:
        columns = RUNS[name](arguments.rows, np.random.default_rng(0))
        for suffix in arguments.formats:
            with tempfile.TemporaryDirectory() as folder:
                write_log(path := Path(folder, f"{name}.{suffix}"), columns)
                turns = [
                    (seconds(read_with_pandas, path), seconds(diagnose, path))
                    for _ in range(arguments.turns)
                ]
                theirs, ours = np.min(turns, axis=0)
                size = path.stat().st_size / 1e6
                print(
                    f"{path.name:18} {size:4.0f} {theirs:7.2f} {ours:9.2f} {ours / theirs:6.1f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
