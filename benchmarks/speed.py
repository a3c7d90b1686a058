"""How fast the environments are, as ratios to others measured in turn, resets included.

    pip install ".[speed]"
    python benchmarks/speed.py [envs|observations|start|cold|bench]...
    python benchmarks/speed.py cold --checkout PATH_OF_ANOTHER_VERSION

Our environments replay the expert's recorded actions: masked ones would be cheaper to step. Each
rate is the median of five rounds. `cold` gives every run empty caches, and with `--checkout` it
runs the two versions in turn.
"""

import argparse
import functools
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from workflowbench import load_agent

ID = "WorkflowBench-v0"
ENVS, BATCH_STEPS, SINGLE_STEPS, ROUNDS = 1024, 300, 40_000, 5

_MAKE = "import gymnasium as gym, workflowbench; env = gym.make"
_STEP = "env.reset(seed=0); env.step(env.action_space.sample())"
COLD_STARTS = {
    "default": ("-c", f"{_MAKE}('{ID}'); {_STEP}"),
    "readme": ("-c", f"{_MAKE}('{ID}', flaw='semantic_mismatch', severity='medium'); {_STEP}"),
    "test": ("-c", f"{_MAKE}('{ID}', split='test'); {_STEP}"),
    "vector": ("-c", f"{_MAKE}_vec('{ID}', 8); {_STEP}"),
    "smoke": ("-m", "workflowbench", "bench", "--suite", "smoke", "--agent", "expert"),
}


def recorded(num_envs, steps, **options):
    envs, expert = gym.make_vec(ID, num_envs, **options), load_agent("expert")
    seen, info = envs.reset(seed=0)
    actions = []
    for _ in range(steps):
        actions.append(expert.act_batch(seen, info["action_mask"]))
        seen, *_, info = envs.step(actions[-1])
    return actions


def batch_run(envs, actions, **start):
    def run():
        envs.reset(**start)
        for each in actions:
            envs.step(each)
        return len(actions) * ENVS

    return run


def single_run(env, choose):
    """`choose` is asked once, and its actions are then replayed."""
    actions, (seen, info) = [], env.reset(seed=0)
    for _ in range(SINGLE_STEPS):
        actions.append(choose(seen, info["action_mask"]))
        seen, _, terminated, truncated, info = env.step(actions[-1])
        if terminated or truncated:
            seen, info = env.reset()

    def run():
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return run


def copy_run():
    seen = np.ones((ENVS, 512), np.float32)
    return lambda: sum(len(seen.copy()) for _ in range(BATCH_STEPS))


def rates(runs, clock=time.perf_counter):
    measured = {name: [] for name in runs}
    for _, (name, run) in itertools.product(range(ROUNDS), runs.items()):
        start = clock()
        measured[name].append(run() / (clock() - start))
    medians = {name: statistics.median(found) for name, found in measured.items()}
    for name, rate in medians.items():
        print(f"{name:34} {rate:12,.0f} steps/s")
    return list(medians.values())


def envs():
    import envpool

    chance, actions = np.random.default_rng(0), recorded(ENVS, BATCH_STEPS)
    drives = list(chance.integers(6, size=(BATCH_STEPS, ENVS), dtype=np.int32))
    pools = [
        envpool.make("Taxi-v3", "gymnasium", num_envs=ENVS, num_threads=threads)
        for threads in (0, 1)
    ]
    ours, alone, *theirs, copying = rates(
        {
            "batch": batch_run(gym.make_vec(ID, ENVS), actions, seed=0),
            "batch, one thread": batch_run(gym.make_vec(ID, ENVS, threads=1), actions, seed=0),
            "EnvPool Taxi-v3": batch_run(pools[0], drives),
            "EnvPool Taxi-v3, one worker": batch_run(pools[1], drives),
            "copying the observations": copy_run(),
        }
    )
    print(f"batch: {ours / max(theirs):.2f}× the faster EnvPool", end=" ")
    print(f"({alone / max(theirs):.2f}× on one thread), {ours / copying:.3f}× copying")
    taxi = max(name for name in gym.registry if name.startswith("Taxi"))
    single, plain = rates(
        {
            "single": single_run(gym.make(ID), load_agent("expert").act),
            f"Gymnasium {taxi}": single_run(gym.make(taxi), lambda *_: int(chance.integers(6))),
        }
    )
    print(f"single: {single / plain:.2f}× Gymnasium's Taxi")


def observations():
    """The graph against the flat observation, on one thread and in processor time."""
    for mode in ("NextStep", "SameStep"):
        actions = recorded(ENVS, BATCH_STEPS, autoreset_mode=mode)
        batches = {
            kind: gym.make_vec(ID, ENVS, observation=kind, autoreset_mode=mode, threads=1)
            for kind in ("flat", "graph")
        }
        runs = {f"{mode}, {k}": batch_run(batch, actions, seed=0) for k, batch in batches.items()}
        flat, graph = rates(runs, time.process_time)
        print(f"batch, {mode}: the graph runs at {graph / flat:.2f}× the flat observation's rate")
    agents = {"flat": load_agent("expert"), "graph": load_agent("expert-graph")}
    runs = {
        f"single, {kind}": single_run(gym.make(ID, observation=kind), agent.act)
        for kind, agent in agents.items()
    }
    flat, graph = rates(runs, time.process_time)
    print(f"single: the graph runs at {graph / flat:.2f}× the flat observation's rate")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def cost(*arguments, **options):
    """What a fresh interpreter takes, with the processes that it waits for."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def start():
    first_step = (
        f"import os, sys, gymnasium as gym; env = gym.make('workflowbench:{ID}'); "
        "env.reset(); env.step(0); os._exit('torch' in sys.modules)"
    )
    for name, arguments in (
        ("gym.make to the first step", ("-c", first_step)),
        ("--help", ("-m", "workflowbench", "--help")),
    ):
        seconds = statistics.median(cost(*arguments)[0] for _ in range(ROUNDS))
        print(f"{name}, interpreter included: {seconds:.2f} s")


def cold_cost(checkout, arguments):
    with tempfile.TemporaryDirectory() as scratch:
        caches = {
            name: str(Path(scratch, name)) for name in ("WORKFLOWBENCH_CACHE", "NUMBA_CACHE_DIR")
        }
        variables = os.environ | caches | {"PYTHONPATH": str(checkout)}
        return cost(*arguments, cwd=scratch, env=variables)


def cold(other=None, cases=COLD_STARTS, rounds=3):
    """Start to finish with empty caches, in this checkout and in turn in another."""
    checkouts = [Path(__file__).resolve().parents[1], *([other.resolve()] if other else [])]
    for name in cases:
        runs = [[cold_cost(each, COLD_STARTS[name]) for each in checkouts] for _ in range(rounds)]
        medians = [Cost(*np.median(own, axis=0)) for own in zip(*runs, strict=True)]
        for checkout, median in zip(checkouts, medians, strict=True):
            print(f"{name}: {median.seconds:.1f} s, {median.cpu_seconds:.1f} CPU s in {checkout}")
        if other:
            wall, _, cpu = np.divide(*medians)
            print(f"{name}: {wall:.2f}× the wall time, {cpu:.2f}× the CPU time", flush=True)


def bench():
    with tempfile.TemporaryDirectory() as scratch:
        command = ("-m", "workflowbench", "bench", "--out")
        print("bench: {:.0f} s, {:.0f} MB".format(*cost(*command, Path(scratch, "all"))))
        costs = []
        for trials in (4, 40):
            suite = Path(scratch, f"{trials}.yaml")
            suite.write_text(f"trials: {trials}")
            costs.append(cost(*command, suite.with_suffix(""), "--suite", suite, "--agent=expert"))
            print("expert, {} trials: {:.0f} s, {:.0f} MB".format(trials, *costs[-1]))
        print(f"ten times the episodes: {costs[1][0] / costs[0][0]:.1f}× the time")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (envs, observations, start, cold, bench)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--checkout", type=Path, help="for cold: another version to compare with")
    parser.add_argument("--case", action="append", choices=COLD_STARTS, help="for cold: only this")
    parser.add_argument("--rounds", type=int, default=3, help="for cold: runs of each case")
    given = parser.parse_args()
    # Without this, the installed version would be compared with itself.
    if given.checkout and not (given.checkout / "workflowbench" / "__init__.py").is_file():
        parser.error(f"{given.checkout} is not a checkout of WorkflowBench")
    parts["cold"] = functools.partial(cold, given.checkout, given.case or COLD_STARTS, given.rounds)
    for name in given.parts or parts:
        parts[name]()
