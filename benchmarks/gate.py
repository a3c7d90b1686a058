"""How often the gate fires wrongly, how often it misses, and whether the intervals cover the truth.

    workflowbench bench --agent expert --suite standard --out runs/expert
    python benchmarks/gate.py runs/expert

The real run gives each task its chance of success under each plan. A simulated agent draws each
episode afresh from those chances. A "patchy" one also fails a tenth of the tasks outright, its own
tenth, so that two equally good agents differ by whole tasks, as language models do.
"""

import argparse
import sys

import numpy as np
import pandas as pd

from workflowbench.evaluation.gate import judge
from workflowbench.evaluation.intervals import over_seeds
from workflowbench.evaluation.results import load_results
from workflowbench.evaluation.summary import agent_differences, summarize

PAIRS = 200
SAMPLES = 1000
PATCHY = 0.1
DROP = 0.06
FEW_TASKS = 40
TASKS_AT_ONCE = 2400


class World:
    """The episodes of a real run, each with its task's chance of success under its plan."""

    def __init__(self, rows):
        self.rows = rows.reset_index(drop=True)
        cells = self.rows.groupby(["task", "condition", "severity"], observed=True, dropna=False)
        self.chance = cells["success"].transform("mean").to_numpy(float)
        self.task, names = pd.factorize(self.rows["task"])
        self.tasks = len(names)
        self.rows_of_task = [np.flatnonzero(self.task == task) for task in range(self.tasks)]
        self.within_task = self.rows.groupby(self.task).cumcount().to_numpy()
        place = self.rows[["task", "trial"]].assign(twin=self.rows.index)
        clean = place[self.rows["condition"] == "clean"]
        self.twin = place[["task", "trial"]].merge(clean, how="left")["twin"].to_numpy()

    def play(self, rng, patchy=0.0, drop=0.0, by_task=False):
        """One agent's outcomes. It loses `drop` on average, by whole tasks or by episodes."""
        chance = self.chance * (rng.random(self.tasks) >= patchy)[self.task]
        loss = drop / (self.chance.mean() * (1 - patchy))
        kept = rng.random(self.tasks)[self.task] if by_task else rng.random(len(chance))
        return ((rng.random(len(chance)) < chance) & (kept >= loss)).astype(float)

    def sample(self, rng, tasks, suites):
        """Suites of tasks drawn from this one, with two agents' fresh outcomes on flawed plans."""
        drawn = [self.rows_of_task[task] for task in rng.integers(self.tasks, size=tasks * suites)]
        rows, sizes = np.concatenate(drawn), [len(own) for own in drawn]
        shift = np.repeat(np.cumsum([0, *sizes[:-1]]), sizes)
        task = np.repeat(np.arange(len(drawn)), sizes)
        won, other = rng.random((2, len(rows))) < self.chance[rows]
        other &= (rng.random(len(drawn)) >= PATCHY)[task]
        drop = won[shift + self.within_task[self.twin[rows]]].astype(float) - won
        first = self.rows[["sweep", "plan", "condition", "trial"]].iloc[rows]
        first = first.assign(suite=task // tasks, task=task, id=np.arange(len(rows)), drop=drop)
        return [
            first.assign(
                agent=pd.Categorical.from_codes(np.full(len(rows), code), ["first", "second"]),
                success=outcomes.astype(float),
            )[(first["plan"] == "flawed").to_numpy()]
            for code, outcomes in enumerate((won, other))
        ]


def firing_rate(world, rng, max_drop, patchy, **loss):
    rows = world.rows[["agent", "id", "task", "condition"]]
    fired = 0
    for _ in range(PAIRS):
        pairs = rows.assign(base=world.play(rng, patchy), new=world.play(rng, patchy, **loss))
        fired += any(change.regressed for change in judge(pairs, max_drop))
    return fired / PAIRS


def coverage(world, rng, tasks):
    """For each kind of interval, the share that held the truth."""
    true = world.rows.assign(success=world.chance, drop=world.chance[world.twin] - world.chance)
    flawed = true["plan"] == "flawed"
    by_flaw = true[flawed].groupby("condition", observed=True)[["success", "drop"]].mean()
    overall = true[flawed][["success", "drop"]].mean()
    hits = {}

    def note(name, table, metric, truth):
        held = (table[f"{metric}_low"] <= truth) & (truth <= table[f"{metric}_high"])
        hits.setdefault(name, []).extend(held)

    at_once = TASKS_AT_ONCE // tasks
    for _ in range(-(-SAMPLES // at_once)):
        first, second = world.sample(rng, tasks, at_once)
        whole = summarize(first, "plan", ["success", "drop"])
        each = summarize(first, "condition", ["success", "drop"])
        for metric in ("success", "drop"):
            note(f"{metric}, flawed plans", whole, metric, overall[metric])
            note(f"{metric}, by flaw", each, metric, by_flaw[metric][each["condition"]].to_numpy())
        pair = agent_differences(pd.concat([first, second], ignore_index=True))
        sign = 1 if pair["agent"].iloc[0] == "first" else -1
        note("difference of agents", pair, "difference", sign * PATCHY * overall["success"])
    return {name: np.mean(held) for name, held in hits.items()}


def seed_coverage(world, rng, seeds, spread=0.03):
    """Each training seed loses its own share of episodes: a tenth, give or take `spread`."""
    by_task = pd.Series(world.chance).groupby(world.task)
    chances, sizes = by_task.mean().to_numpy(), by_task.size().to_numpy()
    held = 0
    for _ in range(SAMPLES):
        drawn = rng.integers(world.tasks, size=world.tasks)
        skill = rng.normal(0.9, spread, (seeds, 1)).clip(0, 1)
        scores = rng.binomial(sizes[drawn], skill * chances[drawn]) / sizes[drawn]
        _, low, high = over_seeds(pd.DataFrame(scores))
        held += low <= 0.9 * chances.mean() <= high
    return held / SAMPLES


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", help="a benchmark folder of the standard suite")
    parser.add_argument("--agent", default="expert")
    options = parser.parse_args()
    results = load_results(options.run)
    rows = results[results["agent"] == options.agent]
    rng = np.random.default_rng(0)
    few = rng.choice(rows["task"].unique().tolist(), FEW_TASKS, replace=False)
    world, small = World(rows), World(rows[rows["task"].isin(few)])
    print(f"{len(rows):,} episodes, {world.tasks} tasks, success {world.chance.mean():.3f}")
    missed = []

    def show(what, share, low, high):
        verdict = "" if low <= share <= high else "MISSED"
        missed.extend([what] * bool(verdict))
        print(f"{what:<72}{share:7.1%}  {verdict}", flush=True)

    for kind, patchy in (("noisy", 0), ("patchy", PATCHY)):
        # Whatever fires at a larger --max-drop fires at 0 too.
        what = f"fires on equal {kind} agents, {world.tasks} tasks, even at --max-drop 0"
        show(what, firing_rate(world, rng, 0, patchy), 0, 0.05)
        what = f"catches a {kind} agent's drop of 6 points, by {'task' if patchy else 'episode'}"
        show(what, firing_rate(world, rng, 0.03, patchy, drop=DROP, by_task=bool(patchy)), 0.95, 1)
    for tasks in (world.tasks, FEW_TASKS):
        for name, share in coverage(world, rng, tasks).items():
            show(f"covers {name}, {tasks} tasks", share, 0.93, 0.97)
    for seeds in (3, 5):
        show(f"covers success over {seeds} seeds", seed_coverage(world, rng, seeds), 0.93, 0.97)
    what = f"fires on equal patchy agents, {small.tasks} tasks, even at --max-drop 0"
    show(what, firing_rate(small, rng, 0, PATCHY), 0, 0.05)
    what = "catches a noisy agent's drop of 6 points, by task"
    show(what, firing_rate(world, rng, 0.03, 0, drop=DROP, by_task=True), 0.95, 1)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
