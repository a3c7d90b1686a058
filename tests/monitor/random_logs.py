"""Seeded runs and log files of every shape, for comparing two ways of reading or judging them."""

import json
import math

import numpy as np

from workflowbench.monitor import MonitorSettings, metrics

# The levels between which each metric jumps and drifts.
LEVELS = {
    metrics.REWARD: (-200, -20, 0, 0.1, 0.3, 0.5, 0.95, 1, 4, 10),
    metrics.SUCCESS: (0, 0.1, 0.5, 0.9, 1),
    metrics.EXPLORATION: (0.1,),
    metrics.POLICY_LOSS: (-0.01, 0, 0.5, 0.55, 2),
    metrics.VALUE_LOSS: (0.5, 50),
    metrics.KL: (0, 0, 1e-7, 0.001, 0.01, 0.01, 0.9, 1.3, 1.7),
    metrics.KL_REFERENCE: (0.05, 0.3, 1.2, 1.7, 4),
    metrics.ENTROPY: (-2, 0.01, 0.05, 0.2, 0.4, 2, 2, 6),
    metrics.GRAD_NORM: (0, 1e-8, 0.5, 1),
    metrics.TIED_GROUPS: (0, 0.3, 0.9, 0.95, 1, 1),
}
ODD_VALUES = (math.nan, math.nan, math.inf, -math.inf, 1e308, 3.0, 0.0)


def random_curve(random, name, length):
    levels = np.array(LEVELS[name], dtype=float)
    knots = np.sort(random.integers(0, length, random.integers(1, 6)))
    heights, rows = random.choice(levels, len(knots)), np.arange(length)
    if random.random() < 0.3:
        values = np.interp(rows, knots, heights)
    else:
        values = heights[np.maximum(knots.searchsorted(rows, side="right") - 1, 0)]
    width = random.choice([1, 1, 1, 20])  # loggers often report a running mean
    noise = np.convolve(random.normal(0, width**-0.5, length + width - 1), np.ones(width), "valid")
    scale = values if random.random() < 0.7 else 0.3 * abs(heights).max()
    values = values + random.choice([0, 0.01, 0.1, 0.1, 0.3, 1]) * scale * noise
    if name in (metrics.SUCCESS, metrics.TIED_GROUPS):
        values = values.clip(0, 1)
    if random.random() < 0.15:
        values = values.round(random.choice([1, 3]))
    if random.random() < 0.3:
        for start in random.integers(0, length, random.choice([1, 2, 20])):
            values[start : start + random.choice([1, 1, 1, 6, 400])] = random.choice(ODD_VALUES)
    is_logged = random.random(length) < random.choice([1, 1, 1, 1, 0.9, 0.3, 0.02])
    if random.random() < 0.15:
        is_logged &= (rows < random.integers(length)) == (random.random() < 0.5)
    return [value if logs else None for value, logs in zip(values.tolist(), is_logged, strict=True)]


def random_run(seed, length):
    """Return rows whose curves drift, jump, break and fall silent, and settings for them."""
    random = np.random.default_rng(seed)
    names = [name for name in LEVELS if random.random() < 0.55]
    curves = {name: random_curve(random, name, length) for name in names}
    steps = np.cumsum(random.integers(1, 4, length)).tolist()
    rows = [
        metrics.Row(step, {name: curve[at] for name, curve in curves.items()})
        for at, step in enumerate(steps)
    ]
    options = {
        "kl_reference_threshold": (1.0,),
        "loss_patience": (5, 20, 47, 70, 300),
        "reward_drop_threshold": (0.1, 0.3, 1),
        "entropy_threshold": (0.5,),
        "tie_threshold": (0.5, 1),
        "stall_patience": (2, 60, 250),
    }
    chosen = {
        key: random.choice(got).item() for key, got in options.items() if random.random() < 0.2
    }
    return rows, MonitorSettings(**chosen)


NAMES = (
    *("rollout/reward", "reward", "rollout/ep_rew_mean", "loss", "train/loss", "train/value_loss"),
    *("train/entropy_loss", "entropy", "kl", "train_runtime", "global_step", "fps", "note"),
)
PLAIN_CELLS = ("nan", "inf", "-inf", "-0", "0", "7", "1e-05", "2.5E+3", "1e400", "9" * 25)
ODD_CELLS = (
    *("null", "None", "true", "NaN", "-nan", "nun", ".5", "+1", "1_0", "0x1", " -0", " ", "1,5"),
    *('"1"', '"a,b"', '"a\nb"', '"', "[1]", "#", "sep=", "é", "\0", "\r", "-1", "1.5", "step"),
)
ODD_JSON = (None, None, "nan", "-inf", "null", "1_0", "x", True, [1], {}, 10**400, -1, 1.5)


def random_log(seed, folder):
    """Write a small CSV or JSON Lines log. About half hold something unusual or wrong."""
    random = np.random.default_rng(seed)
    odd = random.choice([0, 0, 0.003, 0.03])

    def pick(options):
        return options[random.integers(len(options))]

    names = [name for name in NAMES if random.random() < 0.4]
    steps = np.cumsum(random.choice([1, 2, 0, -3], 40, p=[0.6, 0.25, 0.1, 0.05])) + 9
    step_name, absent = pick(["step", "step", "time/total_timesteps", "fps"]), pick([0, 0.2, 0.8])
    rows = [
        {name: random.normal() for name in names if random.random() >= absent} | {step_name: step}
        for step in steps[: random.integers(41)].tolist()
    ]
    if random.random() < 0.5:
        path, lines, nests = folder / "metrics.jsonl", [], random.random() < 0.2
        for row in rows:
            row |= {name: pick([None, math.nan]) for name in names if random.random() < 0.03}
            row |= {name: pick(ODD_JSON) for name in row if random.random() < odd}
            lines.append(json.dumps({"step": row.pop(step_name), "data": row} if nests else row))
    else:
        path, delimiter = folder / "progress.csv", pick(",,,;\t")
        header = random.permutation(sorted({*names, step_name})).tolist()
        lines = [delimiter.join(header)]
        for row in rows:
            row |= {name: pick(PLAIN_CELLS) for name in names if random.random() < 0.05}
            row |= {name: pick(ODD_CELLS) for name in header if random.random() < odd}
            lines.append(delimiter.join(str(row.get(name, "")) for name in header))
    for _ in range(random.binomial(20, odd)):
        extra = pick(["", "", " ", "# a,b", ",,", "title", "1,2", "{", "[]", *lines[:1]])
        lines.insert(random.integers(len(lines) + 1), extra)
    text = pick(["\n", "\n", "\r\n"]).join([*lines, ""])
    text = text[: len(text) - pick([0, 0, 1, 2, 9, 30])]
    path.write_bytes(text.encode(pick(["utf-8"] * 8 + ["utf-8-sig", "utf-16"])))
    return path
