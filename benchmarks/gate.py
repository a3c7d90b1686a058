"""How often the gate fires wrongly, how often it misses, and whether the intervals cover the truth.

    workflowbench bench --agent expert --suite standard --out runs/expert
    python benchmarks/gate.py runs/expert

The real run gives each task its chance of success under each plan. A "noisy" agent draws each
episode afresh from those chances. A "streaky" one draws once for a trial, so that its plans rise
and fall together. A "patchy" one also fails its own tenth of the tasks outright, so that two
equally good agents differ by whole tasks, as language models do.
"""

import argparse
import itertools
import sys

import numpy as np
import pandas as pd

from workflowbench.evaluation.analysis.gate import drop_tests, unguarded
from workflowbench.evaluation.analysis.intervals import Groups, difference, over_seeds
from workflowbench.evaluation.analysis.results import load_results
from workflowbench.evaluation.analysis.summary import agent_differences, summarize
from workflowbench.workflows.imported.sketch import grown_id
from workflowbench.workflows.task import DIFFICULTIES

PAIRS = 500  # to count false alarms
FALLS = 100  # to count the drops that are caught
SAMPLES = 1000
PATCHY = 0.1
DROP = 0.06
FEW_TASKS = 40
TASKS_AT_ONCE = 2400
EPISODES_AT_ONCE = 300_000


class World:
    """The episodes of a real run, each with its task's chance of success under its plan."""

    def __init__(self, rows):
        self.rows = rows.reset_index(drop=True)
        cells = self.rows.groupby(["task", "condition", "severity"], observed=True, dropna=False)
        self.chance = cells["success"].transform("mean").to_numpy(float)
        self.task, names = pd.factorize(self.rows["task"])
        self.tasks = len(names)
        self.rows_of_task = [np.flatnonzero(self.task == task) for task in range(self.tasks)]
        self.trial = self.rows.groupby([self.task, "trial"]).ngroup().to_numpy()
        self.condition = pd.factorize(self.rows["condition"])[0]
        self.within_task = self.rows.groupby(self.task).cumcount().to_numpy()
        place = self.rows[["task", "trial"]].assign(twin=self.rows.index)
        clean = place[self.rows["condition"] == "clean"]
        self.twin = place[["task", "trial"]].merge(clean, how="left")["twin"].to_numpy()

    def play(self, rng, kind, drop=0.0, by_task=False):
        """Two agents that are equally good here, until the second loses `drop` on average."""
        chances = np.array([self.chance, self.chance])
        if kind == "patchy":
            chances *= (rng.random((2, self.tasks)) >= PATCHY)[:, self.task]
            totals = np.array([np.bincount(self.condition, own) for own in chances])
            chances *= (totals.min(axis=0) / totals.clip(min=1e-9))[:, self.condition]
        draws = rng.random(chances.shape)
        base, new = (draws[:, self.trial] if kind == "streaky" else draws) < chances
        kept = rng.random(self.tasks)[self.task] if by_task else rng.random(len(new))
        new &= kept * chances.mean() >= drop
        return np.array([self.task, self.trial, self.condition, base, new])

    def part(self, rng, tasks, trials):
        """A smaller suite: some of the tasks, each with this many trials."""
        chosen = np.isin(self.task, rng.choice(self.tasks, tasks, replace=False))
        chosen &= self.rows["trial"].to_numpy() == 0
        first = self.rows[chosen].assign(success=self.chance[chosen])
        return World(
            first.loc[first.index.repeat(trials)].assign(trial=np.tile(range(trials), len(first)))
        )

    def sample(self, rng, plans, repeats, suites, patchy):
        """Suites drawn from this one, with two agents' fresh outcomes on flawed plans.

        Each drawn task is there `repeats` times, as a plan of a small catalog is.
        """
        picks = rng.integers(self.tasks, size=plans * suites).repeat(repeats)
        drawn = [self.rows_of_task[task] for task in picks]
        rows, sizes = np.concatenate(drawn), [len(own) for own in drawn]
        shift = np.repeat(np.cumsum([0, *sizes[:-1]]), sizes)
        task = np.repeat(np.arange(len(drawn)), sizes)
        won, other = rng.random((2, len(rows))) < self.chance[rows]
        other &= (rng.random(plans * suites) >= patchy)[task // repeats]
        drop = won[shift + self.within_task[self.twin[rows]]].astype(float) - won
        names = [
            grown_id("test", "basic_task", level, plan)
            for plan in range(plans * suites)
            for level in DIFFICULTIES[:repeats]
        ]
        first = self.rows[["sweep", "plan", "condition", "trial"]].iloc[rows]
        first = first.assign(suite=task // (plans * repeats), id=np.arange(len(rows)), drop=drop)
        first = first.assign(task=pd.Categorical.from_codes(task, names))
        return [
            first.assign(
                agent=pd.Categorical.from_codes(np.full(len(rows), code), ["first", "second"]),
                success=outcomes.astype(float),
            )[(first["plan"] == "flawed").to_numpy()]
            for code, outcomes in enumerate((won, other))
        ]


def table_of(plays):
    """Pairs of agents as the gate takes them, each under a name of its own."""
    names = ["task", "trial", "condition", "base", "new"]
    rows = pd.DataFrame(dict(zip(names, np.hstack(plays), strict=True)))
    return rows.assign(agent=np.arange(len(plays)).repeat([play.shape[1] for play in plays]))


def fires(plays, max_drop):
    """Whether the gate finds a regression, for each pair on its own."""
    plays, fired = iter(plays), []
    for first in plays:
        batch = [first, *itertools.islice(plays, EPISODES_AT_ONCE // first.shape[1])]
        found = drop_tests(table_of(batch), max_drop, each_alone=True)
        fired.extend(found.groupby("agent")["regressed"].any())
    return fired


def false_alarms(worlds, rng, kind):
    """At --max-drop 0: whatever fires at a larger one fires there too."""
    return np.mean(fires((worlds[n % len(worlds)].play(rng, kind) for n in range(PAIRS)), 0))


def caught(world, rng, kind, by_task):
    return np.mean(fires((world.play(rng, kind, DROP, by_task) for _ in range(FALLS)), 0.03))


def falls_to_zero(worlds, rng):
    """Of agents that had over 3 points to lose: the shares called a regression, and not passed."""
    falls = [world.play(rng, "noisy", drop=1) for world in worlds]
    falls = [play for play in falls if play[3].mean() > 0.03]
    fired = fires(falls, 0.03)
    failed = [
        own or bool(unguarded(table_of([p]), 0.03)) for own, p in zip(fired, falls, strict=True)
    ]
    return np.mean(fired), np.mean(failed)


def gate_coverage(worlds, rng):
    """The gate's own interval, which is for the suite's tasks, under a drop by episode."""
    worlds = worlds * (SAMPLES // len(worlds))
    drops = np.array([min(DROP, world.chance.mean()) for world in worlds])
    rows = table_of([w.play(rng, "streaky", drop) for w, drop in zip(worlds, drops, strict=True)])
    found = difference(Groups.of(rows, ["agent"], fixed_tasks=True), rows["base"] - rows["new"])
    return np.mean((found["low"] <= drops) & (drops <= found["high"]))


def coverage(world, rng, plans, repeats=1, patchy=PATCHY):
    """For each kind of interval, the share that held the truth."""
    true = world.rows.assign(success=world.chance, drop=world.chance[world.twin] - world.chance)
    flawed = true["plan"] == "flawed"
    by_flaw = true[flawed].groupby("condition", observed=True)[["success", "drop"]].mean()
    overall = true[flawed][["success", "drop"]].mean()
    hits = {}

    def note(name, table, metric, truth):
        held = (table[f"{metric}_low"] <= truth) & (truth <= table[f"{metric}_high"])
        hits.setdefault(name, []).extend(held)

    at_once = TASKS_AT_ONCE // (plans * repeats)
    for _ in range(-(-SAMPLES // at_once)):
        first, second = world.sample(rng, plans, repeats, at_once, patchy)
        whole = summarize(first, "plan", ["success", "drop"])
        each = summarize(first, "condition", ["success", "drop"])
        for metric in ("success", "drop"):
            note(f"{metric}, flawed plans", whole, metric, overall[metric])
            note(f"{metric}, by flaw", each, metric, by_flaw[metric][each["condition"]].to_numpy())
        alone = summarize(second, "plan", "success")
        note("success of a patchy agent", alone, "success", (1 - patchy) * overall["success"])
        pair = agent_differences(pd.concat([first, second], ignore_index=True))
        sign = 1 if pair["agent"].iloc[0] == "first" else -1
        note("difference of agents", pair, "difference", sign * patchy * overall["success"])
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
    columns = ["sweep", "task", "plan", "condition", "severity", "trial", "success"]
    rows = results.loc[results["agent"] == options.agent, columns]
    rng = np.random.default_rng(0)
    world = World(rows)
    print(f"{len(rows):,} episodes, {world.tasks} tasks, success {world.chance.mean():.3f}")
    missed = []

    def show(what, share, low, high):
        verdict = "" if low <= share <= high else "MISSED"
        missed.extend([what] * bool(verdict))
        print(f"{what:<72}{share:7.1%}  {verdict}", flush=True)

    for kind in ("noisy", "streaky", "patchy"):
        what = f"fires on equal {kind} agents, {world.tasks} tasks"
        show(what, false_alarms([world], rng, kind), 0, 0.05)
    for kind, by_task in (("noisy", False), ("noisy", True), ("patchy", True)):
        what = f"catches a {kind} agent's drop of 6 points, by {'task' if by_task else 'episode'}"
        show(what, caught(world, rng, kind, by_task), 0.95, 1)
    for tasks, trials in ((1, 4), (1, 40), (2, 4), (FEW_TASKS, 1), (FEW_TASKS, 4)):
        worlds = [world.part(rng, tasks, trials) for _ in range(FALLS)]
        size = f"tasks: {tasks}, trials: {trials}"
        for kind in ("noisy", "streaky", "patchy")[: 3 if tasks == FEW_TASKS else 2]:
            show(f"fires on equal {kind} agents, {size}", false_alarms(worlds, rng, kind), 0, 0.05)
        fired, failed = falls_to_zero(worlds, rng)
        show(f"fails a fall to zero, {size}", failed, 1, 1)
        show(
            "  as a regression, and not as too small a suite", fired, 0.95 * (tasks * trials > 4), 1
        )
        show(f"covers the gate's drop, {size}", gate_coverage(worlds, rng), 0.93, 1)
    # A small sample must allow for outlying tasks that it lacks, and so covers more if none exist.
    for what, most, size in (
        (f"{world.tasks} tasks", 0.97, (world.tasks,)),
        (f"{FEW_TASKS} tasks", 1, (FEW_TASKS,)),
        (f"{FEW_TASKS} tasks, patches half as many", 1, (FEW_TASKS, 1, PATCHY / 2)),
        (f"{FEW_TASKS} plans grown 3 times", 1, (FEW_TASKS, 3)),
    ):
        for name, share in coverage(world, rng, *size).items():
            show(f"covers {name}, {what}", share, 0.93, most)
    for seeds in (3, 5):
        show(f"covers success over {seeds} seeds", seed_coverage(world, rng, seeds), 0.93, 0.97)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
