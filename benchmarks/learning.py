"""What training achieves: three seeds of each arm, scored once on the test split.

    python benchmarks/learning.py [agents|robustness|planner|networks]... [--out results/learning]

Finished runs are kept, and interrupted ones resume. Training uses one thread, so that a run's
processor time is also its time on one free core.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from workflowbench import load_results, run_suite, train
from workflowbench.agents.planners import BASELINES, load_planner
from workflowbench.envs.plan import PlanEnv, score_plan, scored_task
from workflowbench.evaluation.analysis.intervals import over_seeds
from workflowbench.evaluation.plots import plot_flaw_sensitivity
from workflowbench.runs.manifest import read_manifest
from workflowbench.training.configuration import load_config

SEEDS = (0, 1, 2)
HELD_OUT = "semantic_mismatch"
TRAINED_FLAWS = load_config("ppo-quick").env_options["flaw"]

ARMS = {
    "ppo": ("ppo", {}),
    "dqn": ("dqn", {}),
    "grpo": ("grpo", {}),
    "flawed": ("ppo-quick", {}),
    "clean": ("ppo-quick", {"env_options.flaw": "clean"}),
    "held-out": ("ppo-quick", {"env_options.flaw": [f for f in TRAINED_FLAWS if f != HELD_OUT]}),
    "mlp": ("ppo-quick", {"network": "mlp", "hidden": None, "learning_rate": 0.001}),
    "planner": ("planner", {}),
}


def trained(out, arm, seed):
    preset, changes = ARMS[arm]
    changes, folder = changes | {"seed": seed, "threads": 1}, out / arm / f"seed-{seed}"
    if (folder / "manifest.json").exists():
        manifest = read_manifest(folder)
        if manifest.config != load_config(preset, changes).model_dump(mode="json"):
            raise SystemExit(f"{folder} was trained with other settings; choose another --out")
        if manifest.status == "finished":
            return folder
    return train(preset, folder, changes, resume=True)


def minutes(out, arm):
    details = [read_manifest(trained(out, arm, seed)).details for seed in SEEDS]
    longest = max(each["time/cpu"] for each in details)
    return f"{details[0]['step'] / 1e6:.1f}M steps, at most {longest / 60:.1f} min"


def played(out, arm):
    """The arm's episodes on `standard`; `agent` is the seed."""
    agents = {str(s): trained(out, arm, s) for s in SEEDS} if arm in ARMS else {arm: arm}
    run_suite("standard", agents, out / "bench" / arm)
    return load_results(out / "bench" / arm).astype({"success": float, "agent": str})


def by_task(episodes):
    """Seeds × tasks. A row's mean is its rate over episodes, and its spread that ratio's error."""
    cells = episodes.groupby(["agent", "task"], observed=True)["success"]
    wins, counts = cells.sum().unstack(), cells.count().unstack()
    rates = wins.sum(axis=1) / counts.sum(axis=1)
    return ((wins - counts.mul(rates, axis=0)) / counts.to_numpy().mean()).add(rates, axis=0)


def estimate(table):
    """The mean, with a 95% interval over tasks and, if there are several, over seeds."""
    # The interval's method clips to 0..1, so differences are moved into that range and back.
    rows = table if len(table) > 1 else pd.concat([table, table])
    mean, low, high = (400 * (x - 0.5) for x in over_seeds(0.5 + rows / 4))
    return f"{mean:5.1f} [{low:.1f}, {high:.1f}]"


def agents(out):
    expert = played(out, "expert")
    print(f"expert: {estimate(by_task(expert))}")
    for arm in ("ppo", "dqn", "grpo"):
        episodes = played(out, arm)
        table, unseen = by_task(episodes), episodes["unseen_domain"].astype(bool)
        print(f"{arm} ({minutes(out, arm)}): {estimate(table)}")
        print(f"  each seed: {(100 * table.mean(axis=1)).round(1).tolist()}")
        print(f"  over the expert: {estimate(table - by_task(expert).iloc[0])}", end=", ")
        print(f"{episodes['success'].mean() / expert['success'].mean():.1%} of it")
        print(f"  seen domains {estimate(by_task(episodes[~unseen]))}", end=", ")
        print(f"unseen {estimate(by_task(episodes[unseen]))}")


def robustness(out):
    arms = {arm: played(out, arm) for arm in ("clean", "flawed", "held-out")}
    parts = {"clean plans": "plan == 'clean'", "flawed plans": "plan == 'flawed'"}
    parts[HELD_OUT] = f"condition == '{HELD_OUT}'"
    for name, query in parts.items():
        tables = {arm: by_task(episodes.query(query)) for arm, episodes in arms.items()}
        print(f"under {name}:")
        for arm, table in tables.items():
            gap = "" if arm == "flawed" else f"   less flawed: {estimate(table - tables['flawed'])}"
            print(f"  {arm:9} {estimate(table)}{gap}")
    print(", ".join(f"{arm}: {minutes(out, arm)}" for arm in arms))
    names = {"flawed": "PPO trained on flawed plans", "clean": "PPO trained on clean plans"}
    pooled = pd.concat([arms[arm].assign(agent=name) for arm, name in names.items()])
    figure = plot_flaw_sensitivity(pooled.astype({"agent": "category"}).reset_index()).figure
    figure.savefig(out / "clean_or_flawed.png", dpi=150)


def networks(out):
    for name, arm in {"slots": "flawed", "mlp": "mlp"}.items():
        print(f"{name} ({minutes(out, arm)}): {estimate(by_task(played(out, arm)))}")


def planner(out):
    tasks = list(map(scored_task, PlanEnv(split="test").task_ids))
    specs = {name: [name] for name in BASELINES}
    specs["trained"] = [trained(out, "planner", seed) for seed in SEEDS]
    success = {}
    for name, seeds in specs.items():
        results = [
            pd.DataFrame([score_plan(task, choose(adapter))[1] for task, adapter in tasks])
            for choose in map(load_planner, seeds)
        ]
        success[name] = pd.DataFrame([each["is_success"] for each in results], dtype=float)
        node, edge = np.mean([each[["node_f1", "edge_f1"]].mean() for each in results], axis=0)
        print(f"{name:9} {estimate(success[name])}   node F1 {node:.2f}   edge F1 {edge:.2f}")
    for name in BASELINES:
        print(f"trained less {name}: {estimate(success['trained'] - success[name].iloc[0])}")
    print(minutes(out, "planner"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (agents, robustness, planner, networks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--out", type=Path, default=Path("results/learning"))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.out)
