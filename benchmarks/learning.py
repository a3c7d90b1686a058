"""What training achieves: three seeds of each arm, scored once on the test split.

    python benchmarks/learning.py [FIGURE]... [--out results/learning] [--seeds 3]
    python benchmarks/learning.py --train ARM...
    python benchmarks/learning.py release --checkout PATH

Success is in percent, under flawed plans unless a line names others, with a 95% interval over
tasks and seeds. Finished runs are kept in OUT, and interrupted ones resume. Training uses one
thread, so that a run's processor time is also its time on one free core.
"""

import functools
import itertools
import json
import logging
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import torch

from benchmarks.arguments import study_arguments
from workflowbench import load_results, run_suite, train
from workflowbench.evaluation.analysis.intervals import over_seeds
from workflowbench.evaluation.plots import plot_flaw_sensitivity
from workflowbench.runs.manifest import read_manifest
from workflowbench.training.configuration import load_config

HELD_OUT = "semantic_mismatch"
FLAWED, CLEAN = "plan == 'flawed'", "plan == 'clean'"
QUICK = load_config("ppo-quick")
WITHOUT_ONE = [flaw for flaw in QUICK.env_options["flaw"] if flaw != HELD_OUT]

PRESETS = ("ppo-quick", "ppo", "ppo-graph-quick", "ppo-graph", "dqn", "grpo")
ARMS = {preset: (preset, {}) for preset in PRESETS} | {
    "clean": ("ppo-quick", {"env_options.flaw": "clean"}),
    "held-out": ("ppo-quick", {"env_options.flaw": WITHOUT_ONE}),
    "graph-clean": ("ppo-graph-quick", {"env_options.flaw": "clean"}),
    "graph-held-out": ("ppo-graph-quick", {"env_options.flaw": WITHOUT_ONE}),
    "adam": ("ppo-quick", {"optimizer": "adam", "learning_rate": 0.004}),
    "mlp": ("ppo-quick", {"network": "mlp", "hidden": None, "learning_rate": 0.001}),
    "attention": ("ppo-graph-quick", {"network": "benchmarks.attention:AttentionNetwork"}),
}

# The others get ten times `ppo-quick`'s minute.
SECONDS_ALLOWED = 600
STOCK_SNAPSHOTS = (60, 300, SECONDS_ALLOWED)
RELEASE_STEPS = 1_500_000  # its `ppo-quick`; the length doubles until it matches the expert


@dataclass(frozen=True)
class Study:
    """The runs and benchmarks under `out`, made when they are first asked for."""

    out: Path
    seeds: range
    checkout: Path | None

    def trained(self, arm):
        """The arm's folder for each seed."""
        return [self._train(arm, seed) for seed in self.seeds]

    def _train(self, arm, seed):
        preset, changes = ARMS[arm]
        changes, folder = changes | {"seed": seed, "threads": 1}, self.out / arm / f"seed-{seed}"
        if (folder / "manifest.json").exists():
            manifest, wanted = read_manifest(folder), load_config(preset, changes)
            if type(wanted).model_validate(manifest.config).model_dump() != wanted.model_dump():
                raise SystemExit(f"{folder} was trained with other settings; choose another --out")
            if manifest.status == "finished":
                return folder
        return train(preset, folder, changes, resume=True)

    def played(self, name, suite="standard", agents=None):
        """The episodes of an arm, of a built-in agent or of `agents`; `agent` is the seed."""
        agents = agents or (self.trained(name) if name in ARMS else [name])
        tables = []
        for seed, agent in enumerate(agents):
            folder = self.out / "bench" / suite / name / f"seed-{seed}"
            run_suite(suite, {"agent": agent}, folder, workers=1)
            tables.append(load_results(folder).assign(agent=str(seed)))
        return pd.concat(tables, ignore_index=True).astype({"success": float})

    @functools.cache  # noqa: B019
    def script(self, name, suite="standard"):
        """A scripted agent's rate on each task."""
        return by_task(self.played(name, suite)).iloc[0]


def by_task(episodes, query=FLAWED):
    """Seeds × tasks. A row's mean is its rate over episodes, and its spread that ratio's error."""
    cells = episodes.query(query).groupby(["agent", "task"], observed=True)["success"]
    wins, counts = cells.sum().unstack(), cells.count().unstack()
    rates = wins.sum(axis=1) / counts.sum(axis=1)
    return ((wins - counts.mul(rates, axis=0)) / counts.to_numpy().mean()).add(rates, axis=0)


def estimate(table, less=None):
    """The mean, or that of the difference, with a 95% interval over tasks and seeds."""
    table, least = (table, 0) if less is None else (table - less, -100)
    # The interval's method clips to 0..1, so differences are moved into that range and back.
    rows = table if len(table) > 1 else pd.concat([table, table])
    mean, low, high = (min(max(400 * (x - 0.5), least), 100) for x in over_seeds(0.5 + rows / 4))
    return f"{mean:5.1f} [{low:.1f}, {high:.1f}]"


def cost(folders):
    details = [read_manifest(folder).details for folder in folders]
    longest = max(each["time/cpu"] for each in details)
    return f"{details[0]['step'] / 1e6:.1f}M steps, at most {longest:.0f} s"


def against(study, label, episodes, scripts=("expert",), suite="standard"):
    """Print the success, and the lead over each script. Returns the lead over the first."""
    table = by_task(episodes)
    print(f"{label}: {estimate(table)}, each seed {(100 * table.mean(axis=1)).round(1).tolist()}")
    for script in scripts:
        theirs = study.script(script, suite)
        print(f"  less {script} ({100 * theirs.mean():.1f}): {estimate(table, theirs)}")
    return table.to_numpy().mean() - study.script(scripts[0], suite).mean()


def agent(arm, study):
    episodes, is_graph = study.played(arm), "graph" in arm
    scripts = ("expert", "expert-graph") if is_graph else ("expert",)
    against(study, f"{arm} ({cost(study.trained(arm))})", episodes, scripts)
    parts = {"clean plans": CLEAN, "no plan": "condition == 'no_plan'"}
    parts["seen domains"] = f"{FLAWED} and unseen_domain == False"
    parts["unseen domains"] = f"{FLAWED} and unseen_domain == True"
    for name, query in parts.items():
        print(f"  {name}: {estimate(by_task(episodes, query))}")
    miswired = by_task(episodes, "condition == 'wrong_wiring' and severity == 'severe'")
    same_tasks = episodes[episodes["task"].isin(miswired.columns)]
    gap = estimate(miswired, by_task(same_tasks, parts["no plan"]))
    print(f"  severe wrong_wiring: {estimate(miswired)}; less no plan, on its tasks {gap}")


def reworded(study):
    for arm, scripts in (("ppo", ("expert",)), ("ppo-graph", ("expert", "expert-graph"))):
        against(study, f"{arm} on reworded", study.played(arm, "reworded"), scripts, "reworded")


class StockAgent:
    def __init__(self, path):
        from sb3_contrib import MaskablePPO

        self._model = MaskablePPO.load(path, device="cpu")

    def act(self, observation, mask):
        return int(self.act_batch(observation[None], mask[None])[0])

    def act_batch(self, observations, masks):
        return self._model.predict(observations, action_masks=masks, deterministic=True)[0]


def train_stock(folder, seed):
    """MaskablePPO as it comes, on `ppo-quick`'s episodes and rewards, saved at each snapshot."""
    from sb3_contrib import MaskablePPO

    from workflowbench.envs.sb3 import WorkflowVecEnv

    if not (folder / "steps.json").exists():
        model = MaskablePPO("MlpPolicy", WorkflowVecEnv(8, **QUICK.env_options), seed=seed)
        folder.mkdir(parents=True, exist_ok=True)
        start, steps = time.process_time(), {}
        for seconds in STOCK_SNAPSHOTS:
            while time.process_time() - start < seconds:
                model.learn(1, reset_num_timesteps=False)  # one rollout
            model.save(folder / f"{seconds}.zip")
            steps[seconds] = model.num_timesteps
        (folder / "steps.json").write_text(json.dumps(steps))
    return json.loads((folder / "steps.json").read_text())


def stock(study):
    folders = [study.out / "stock" / f"seed-{seed}" for seed in study.seeds]
    steps = list(map(train_stock, folders, study.seeds))
    for seconds in STOCK_SNAPSHOTS:
        agents = [StockAgent(folder / f"{seconds}.zip") for folder in folders]
        label = f"stock MaskablePPO ({steps[0][str(seconds)] / 1e6:.1f}M steps, {seconds} s)"
        against(study, label, study.played(f"stock-{seconds}", agents=agents))


def release(study):
    """Another checkout's `ppo-quick`, for longer and longer. Its rate falls over a run's length."""
    if study.checkout is None:
        print("release: left out, since it needs --checkout")
        return
    for doublings in itertools.count():
        steps = RELEASE_STEPS * 2**doublings
        name = f"release-{steps}"
        folders = [study.out.resolve() / name / f"seed-{seed}" for seed in study.seeds]
        for seed, folder in enumerate(folders):
            changes = {"seed": seed, "threads": 1, "steps": steps, "evaluation.every": steps // 5}
            command = [sys.executable, "-m", "workflowbench", "train", "ppo-quick", "--resume"]
            command += [f"--out={folder}", *(f"--set={k}={v}" for k, v in changes.items())]
            if (
                not (folder / "manifest.json").exists()
                or read_manifest(folder).status != "finished"
            ):
                subprocess.run(command, cwd=study.checkout, check=True, stdout=subprocess.DEVNULL)
        episodes = study.played(name, agents=folders)
        lead = against(study, f"{study.checkout.name} ({cost(folders)})", episodes)
        if lead >= 0 or 2 * read_manifest(folders[0]).details["time/cpu"] > SECONDS_ALLOWED:
            return


def robustness(observation, study):
    names = {"clean": "clean", "flawed": "ppo-quick", "held-out": "held-out"}
    if observation == "graph":
        names = {"clean": "graph-clean", "flawed": "ppo-graph-quick", "held-out": "graph-held-out"}
    arms = {name: study.played(arm) for name, arm in names.items()}
    parts = {"clean plans": CLEAN, "flawed plans": FLAWED, HELD_OUT: f"condition == '{HELD_OUT}'"}
    for part, query in parts.items():
        tables = {name: by_task(episodes, query) for name, episodes in arms.items()}
        print(f"the {observation} observation, under {part}:")
        for name, table in tables.items():
            gap = f"   less flawed: {estimate(table, tables['flawed'])}" * (name != "flawed")
            print(f"  {name:9} {estimate(table)}{gap}")
    print("; ".join(f"{name}: {cost(study.trained(arm))}" for name, arm in names.items()))
    labels = {"flawed": "PPO trained on flawed plans", "clean": "PPO trained on clean plans"}
    pooled = pd.concat([arms[name].assign(agent=label) for name, label in labels.items()])
    figure = plot_flaw_sensitivity(pooled.astype({"agent": "category"}).reset_index()).figure
    suffix = "" if observation == "flat" else f"_{observation}"
    figure.savefig(study.out / f"clean_or_flawed{suffix}.png", dpi=150)


def variant(arm, study):
    """A preset, and the same with one thing changed."""
    preset = ARMS[arm][0]
    base, table = (by_task(study.played(each)) for each in (preset, arm))
    print(f"{preset} ({cost(study.trained(preset))}): {estimate(base)}")
    print(f"{arm} ({cost(study.trained(arm))}): {estimate(table)}", end="; ")
    print(f"less {preset} {estimate(table, base)}")


FIGURES = {arm: functools.partial(agent, arm) for arm in PRESETS} | {
    "reworded": reworded,
    "stock": stock,
    "release": release,
    "robustness": functools.partial(robustness, "flat"),
    "robustness-graph": functools.partial(robustness, "graph"),
    "optimizers": functools.partial(variant, "adam"),
    "networks": functools.partial(variant, "mlp"),
    "attention": functools.partial(variant, "attention"),
}

if __name__ == "__main__":
    arguments = study_arguments(
        __doc__, FIGURES, "results/learning", nargs="+", choices=ARMS, default=[]
    )
    torch.set_num_threads(1)
    logging.getLogger("workflowbench.evaluation").setLevel(logging.ERROR)  # reuse is expected
    chosen = Study(arguments.out, range(arguments.seeds), arguments.checkout)
    for arm in arguments.train:
        print(f"{arm}: {cost(chosen.trained(arm))}")
    for figure in arguments.figures:
        FIGURES[figure](chosen)
