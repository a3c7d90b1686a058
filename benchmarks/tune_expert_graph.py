"""The coordinate search that chose the constants of `expert-graph`, on the validation split.

    python benchmarks/tune_expert_graph.py [--trials N] [--rounds N] [CONSTANT...]

It starts from the shipped constants, and scores success under the environment's default mix of
plans. A value replaces another only if it gains a twentieth of a point.
"""

import argparse
from dataclasses import replace

import numpy as np

from workflowbench import load_suite
from workflowbench.agents.scripted_graph import GraphExpert
from workflowbench.evaluation.run.play import play
from workflowbench.evaluation.suite import episode_keys_for
from workflowbench.simulator.kernel.stepping import CONDITION
from workflowbench.simulator.tasks.sampler import condition_weights

LEAST_GAIN = 0.05
CHOICES = {
    "relevance": (3, 4, 5),
    "kinship": (0.5, 1, 2),
    "planned": (0.15, 0.3, 0.5),
    "blame": (0.7, 1, 2),
    "trust": (0, 2),
    "unexplored_first": (-2, 2),
    "effect_last": (0, 1.5),
    "look_alike_lead": (-0.4, -0.1, 0.1),
    "look_alike_spare": (2, 5),
    "guess_lead": (-0.1, 0.3, 0.9),
    "doubt": (0.05, 0.1, 0.2),
    "doubt_spare": (3, 5),
    "exploring_depth": (0, 1, 2),
    "suspect_spare": (0, 1, 3),
    "checkpoint_loss": (0.25, 0.5, 1),
    "checkpoint_spare": (2, 4),
    "branch_lead": (-0.6, -0.15),
    "branch_kinship": (0.5, 0.6, 0.7),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("constants", nargs="*", metavar="CONSTANT")
    parser.add_argument("--trials", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    packed = load_suite("validation").packed()
    keys = episode_keys_for(packed, arguments.trials, 0)
    conditions = keys[:, CONDITION]
    weights = (condition_weights(packed.conditions) / np.bincount(conditions))[conditions]

    def score(agent):
        parts = np.array_split(keys, len(keys) // 512)
        successes = np.concatenate([play(agent, packed, part).worlds["success"] for part in parts])
        return 100 * np.average(successes, weights=weights)

    best = GraphExpert()
    highest = score(best)
    print(f"start: {highest:.2f}")
    for name in (arguments.constants or list(CHOICES)) * arguments.rounds:
        for value in [value for value in CHOICES[name] if value != getattr(best, name)]:
            found = score(tried := replace(best, **{name: value}))
            print(f"{name} = {value}: {found:.2f}", flush=True)
            if found >= highest + LEAST_GAIN:
                best, highest = tried, found
    print(f"{highest:.2f} with {best}")


if __name__ == "__main__":
    main()
