"""Train selectors, and set them beside the best rules on the held-out built-in cases.

python -m benchmarks.repair_selector OUT [--seeds 3]
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

from benchmarks.repair_rules import best_rules, first_states
from workflowbench import train
from workflowbench.agents.repair import load_selector
from workflowbench.tables.cases import SPLITS
from workflowbench.tables.cases.pool import CasePool
from workflowbench.tables.repair.selection import RULES


def trained(out, seed):
    """Only the first seed pays for making the cases, so its cost is that of a lone run."""
    start = time.process_time()
    folder = train("repair-grpo", out / f"seed-{seed}", {"seed": seed})
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"seed {seed}: {time.process_time() - start:.0f} CPU s, {gigabytes:.2f} GB", flush=True)
    return load_selector(folder)


def at_random(seed):
    draws = np.random.default_rng(seed)
    return lambda features, mask: int(draws.choice(np.flatnonzero(mask)))


def share(flags):
    flags = list(flags)
    return f"{np.mean(flags):.1%} ({sum(flags):,} of {len(flags):,})"


def distinct_cases():
    cases = [pool[number] for pool in map(CasePool, SPLITS) for number in range(len(pool))]
    return len({(case.question.text, case.code, case.table.frame.to_csv()) for case in cases})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    selectors = {f"GRPO, seed {seed}": trained(given.out, seed) for seed in range(given.seeds)}
    selectors |= {
        "rules, best on the training cases": best_rules(first_states("train")),
        "rules, as shipped": RULES,
        "random among the unmasked": at_random(0),
    }
    states = first_states("test")
    raised = [state for state in states if state.session.latest.outcome.error]
    print(f"distinct cases: {distinct_cases():,}")
    print("class of a raised error:", share(s.session.latest.kind == s.case.kind for s in raised))
    right, wrong = ([s for s in states if s.right == flag] for flag in (True, False))
    print("| Selector | Wrong programs repaired | Right programs broken |\n| --- | --- | --- |")
    for name, selector in selectors.items():
        repaired = share(state.played(selector).right for state in wrong)
        print(f"| {name} | {repaired} | {share(not s.played(selector).right for s in right)} |")
    possible = share(any(later.right for later in state.reachable()) for state in wrong)
    print(f"| the best choices, in hindsight | {possible} | |")


if __name__ == "__main__":
    main()
