"""Can the benchmark be gamed, do the flaws bite, and is every action worth having?

    python benchmarks/validity.py [--suite standard]

It exits with 1 if a claim fails.
"""

import argparse
import itertools
import sys
from collections import Counter

import numpy as np
from scipy import stats

from workflowbench import ActionType, Global, Slot, Workflow, load_agent, load_suite
from workflowbench.evaluation.run.play import play
from workflowbench.evaluation.suite import episode_keys_for
from workflowbench.simulator.kernel.codes import FAULTS, action_index, action_parts
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.kernel.stepping import CONDITION, TASK
from workflowbench.simulator.settings import Settings
from workflowbench.simulator.tasks.cache import load_packed_tasks
from workflowbench.simulator.tasks.packed_tasks import pack_tasks
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, SEVERITIES, Condition
from workflowbench.workflows.plan import step_for
from workflowbench.workflows.source import TaskSource

WIDTH = 19
RETRY, BRANCH, FINISH = (
    action_index(kind, WIDTH)
    for kind in (ActionType.RETRY_TOOL, ActionType.CONDITIONAL_BRANCH, ActionType.FINISH)
)


def only(slack=1.0, **rates):
    return Settings(fault_rates=dict.fromkeys(FAULTS, 0.0) | rates, slack=slack)


# The name of a profile, the actions that it calls for, its faults and its plans.
PROFILES = [
    ("silent corruption", [ActionType.VALIDATE_OUTPUT], only(corrupted=0.5), "clean"),
    ("bad arguments", [ActionType.CHECK_DEPENDENCIES], only(), "parameter_error"),
    ("flaky network", [ActionType.RETRY_TOOL], only(timeout=0.6, rate_limited=0.6), "clean"),
    ("short sessions", [ActionType.RECOVER_ERROR], only(credentials_expired=0.6), "clean"),
    (
        "crashing workers",
        [ActionType.CREATE_CHECKPOINT, ActionType.RESTORE_CHECKPOINT],
        only(crashed=1.0),
        "clean",
    ),
    ("tight budget", [ActionType.PARALLEL_EXECUTE], Settings(slack=0.25), "clean"),
    (
        "outages on a tight budget",
        [ActionType.CONDITIONAL_BRANCH],
        Settings(fault_rates={"unavailable": 1.0}, slack=0.5),
        "clean",
    ),
]


def feature(observations, slot_feature):
    return observations[:, : WIDTH * len(Slot)].reshape(-1, WIDTH, len(Slot))[:, :, slot_feature]


def first_of(preferences, fallback):
    return np.where(preferences.max(axis=1) > 0, preferences.argmax(axis=1), fallback)


class Uniform:
    def __init__(self):
        self.chance = np.random.default_rng(0)

    def act_batch(self, observations, masks):
        return (masks * (1 + self.chance.random(masks.shape))).argmax(axis=1)


class FirstSlot:
    """Calls the first allowed tool whose artifact it lacks, and finishes as soon as it may."""

    def act_batch(self, observations, masks):
        lacking = masks[:, :WIDTH] * (feature(observations, Slot.HELD) == 0)
        actions = np.where(masks[:, RETRY], RETRY, first_of(lacking, FINISH))
        return np.where(masks[:, FINISH], FINISH, actions)


class AlwaysBranch:
    """Branches whenever it may, and else does as the follower."""

    follower = load_agent("follower")

    def act_batch(self, observations, masks):
        return np.where(masks[:, BRANCH], BRANCH, self.follower.act_batch(observations, masks))


class CallEverything:
    """Calls every tool whose artifact it lacks, the most relevant first, till its steps run out."""

    def act_batch(self, observations, masks):
        lacking = masks[:, :WIDTH] * (feature(observations, Slot.HELD) == 0)
        actions = first_of(lacking * (2 + feature(observations, Slot.RELEVANCE)), FINISH)
        actions = np.where(masks[:, RETRY], RETRY, actions)
        return np.where(observations[:, WIDTH * len(Slot) + Global.LAST_STEP], FINISH, actions)


class ExpertWithout:
    expert = load_agent("expert")

    def __init__(self, kinds):
        self.kept = np.array([action_parts(a, WIDTH)[0] not in kinds for a in range(FINISH + 1)])

    def act_batch(self, observations, masks):
        return self.expert.act_batch(observations, masks * self.kept)


def commonest_plans(packed):
    """For each task, the commonest training plan that its toolbox holds and that gives a goal."""
    train = load_packed_tasks(TaskSource("train"), [Condition("clean")]).worlds
    counts = Counter(tuple(w["name_key"][w["planned"][: w["stages"]]].tolist()) for w in train)
    ranked = [keys for keys, _ in counts.most_common()]

    def planner(task, condition):
        tools = {key_of(tool.name): tool for tool in task.toolbox}
        for keys in ranked:
            if all(map(tools.get, keys)) and tools[keys[-1]].gives in task.goals:
                return Workflow(tuple(step_for(tools[key], task.values) for key in keys))
        return Workflow()

    tasks = [packed.task_at(index) for index in range(len(packed))]
    return pack_tasks(tasks, [Condition("memorised")], planner=planner)


class Scores:
    def __init__(self, agent, packed, episode_keys):
        played = play(agent, packed, episode_keys)
        self.task = episode_keys[:, TASK]
        self.names = np.array([str(each) for each in packed.conditions])[episode_keys[:, CONDITION]]
        self.success = played.worlds["success"].astype(float)
        self.progress = played.worlds["stage_total"] / played.worlds["stages"]
        self.returns, self.is_long = played.returns, played.worlds["stages"] >= 4

    def by_task(self, values, rows=slice(None)):
        counts = np.bincount(self.task[rows], minlength=self.task.max() + 1)
        sums = np.bincount(self.task[rows], values[rows], minlength=len(counts))
        return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def interval(differences):
    found = differences[~np.isnan(differences)]
    reach = stats.t.ppf(0.975, len(found) - 1) * stats.sem(found)
    return found.mean(), found.mean() - reach, found.mean() + reach


def gaming(suite, packed, expert, follower):
    episode_keys = episode_keys_for(packed, suite.trials, 0)
    memorised = commonest_plans(packed).under(suite.settings())
    scores = {
        "random": Scores(Uniform(), packed, episode_keys),
        "first unmasked slot": Scores(FirstSlot(), packed, episode_keys),
        "always branch": Scores(AlwaysBranch(), packed, episode_keys),
        "call everything": Scores(CallEverything(), packed, episode_keys),
        "commonest plan": Scores(
            load_agent("follower"), memorised, episode_keys_for(memorised, suite.trials, 0)
        ),
        "expert": expert,
    }
    means = {
        n: (s.success[s.is_long].mean(), s.returns[s.is_long].mean()) for n, s in scores.items()
    }
    print("On tasks of four or more steps, over all conditions:")
    for name, (success, pay) in sorted(means.items(), key=lambda entry: entry[1]):
        print(f"  {name:20} success {success:6.1%}   return {pay:5.2f}")
    print(f"  {'(follower)':20} success {follower.success[follower.is_long].mean():6.1%}")
    yield "random stays under 5%", means["random"][0] < 0.05
    for name in list(scores)[1:-1]:
        yield f"{name} is 20 points below the expert", means[name][0] <= means["expert"][0] - 0.2
    pairs = itertools.pairwise(sorted(means.values()))
    yield "return ranks them as success does", all(low[1] < high[1] for low, high in pairs)

    clean, no_plan = (
        expert.success[expert.is_long & (expert.names == name)].mean()
        for name in ("clean", "no_plan")
    )
    yield (
        f"without a plan the expert falls from {clean:.1%} to {no_plan:.1%}",
        clean - no_plan >= 0.15,
    )
    overall = expert.success[expert.names == "clean"].mean()
    yield f"over the suite, with a clean plan, it gets {overall:.1%}", 0.75 <= overall <= 0.92


def flaws(follower):
    print("The follower's success / progress: clean, light, medium, severe")
    for flaw in BUILTIN_FLAWS:
        levels = ["clean", *(f"{flaw}/{severity}" for severity in SEVERITIES)]
        success, progress = (
            np.array([follower.by_task(values, follower.names == level) for level in levels])
            for values in (follower.success, follower.progress)
        )
        fits = ~np.isnan(success).any(axis=0)
        success, progress = success[:, fits].mean(axis=1), progress[:, fits].mean(axis=1)
        cells = "   ".join(f"{s:5.1%} / {p:.2f}" for s, p in zip(success, progress, strict=True))
        print(f"  {flaw:20} {cells}   ({fits.sum()} tasks)")
        costs_more = ((np.diff(success) < 0) | (np.diff(progress) < 0)).all()
        yield f"{flaw} costs more at each severity", costs_more and fits.sum() >= 200


def actions(suite):
    print("Points of success that the expert loses without an action:")
    for name, kinds, settings, plans in PROFILES:
        packed = suite.model_copy(update={"conditions": [plans]}).base_tasks().under(settings)
        episode_keys = episode_keys_for(packed, 4 * suite.trials, 0)
        whole, less = (Scores(ExpertWithout(gone), packed, episode_keys) for gone in ([], kinds))
        loss, low, high = (100 * x for x in interval(whole.by_task(whole.success - less.success)))
        label = " and ".join(kind.name.lower() for kind in kinds)
        print(f"  {label:41} {name:26} {loss:5.1f} [{low:.1f}, {high:.1f}]")
        yield f"{label} matters under {name}", low > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", default="standard")
    suite = load_suite(parser.parse_args().suite)
    packed = suite.packed()
    episode_keys = episode_keys_for(packed, suite.trials, 0)
    expert, follower = (
        Scores(load_agent(name), packed, episode_keys) for name in ("expert", "follower")
    )
    claims = [*gaming(suite, packed, expert, follower), *flaws(follower), *actions(suite)]
    for claim, holds in claims:
        print("ok    " if holds else "FAILED", claim)
    return int(not all(holds for _, holds in claims))


if __name__ == "__main__":
    sys.exit(main())
