"""What the sandbox costs, whether waiting programs overlap, and whether episodes leak.

python benchmarks/sandbox.py cost | overlap | leaks [EPISODES]
"""

import asyncio
import gc
import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import psutil

import workflowbench
from workflowbench.llm import scripted_model
from workflowbench.programs import ProgramRunner, example_program, load_problems
from workflowbench.sandbox import Sandbox

SANDBOXED = "workflowbench.programs.sandboxed"
ROUNDS, RUNS_A_ROUND = 9, 20


def program(body: str) -> str:
    return (
        "class Workflow:\n"
        "    def __init__(self, name, llm_config, dataset): pass\n"
        f"    async def __call__(self, problem, entry_point=None):\n        {body}\n"
        "        return '7'\n"
    )


JOB = {"source": program("pass"), "prompts": "", "operators": [], "problem": "", "sample": 0}
JOB |= {"entry_point": "", "dataset": ""}
SOLVE = f"{SANDBOXED}.testing:solve"
WORK = {
    "a workflow program": (
        [f"{SANDBOXED}.workflow", f"{SANDBOXED}.testing"],
        f"{SANDBOXED}.workflow:run",
    ),
    "solve(), with SymPy": ([f"{SANDBOXED}.testing", f"{SANDBOXED}.symbolic"], SOLVE),
    "solve(), with pandas": ([f"{SANDBOXED}.testing", "pandas"], SOLVE),
}

# Like the warm process, it skips the package's __init__: Gymnasium would flatter the sandbox.
FRESH = """
import importlib, json, os, sys, types
package, preload, entry, payload = json.loads(sys.argv[1])
sys.modules["workflowbench"] = types.ModuleType("workflowbench")
sys.modules["workflowbench"].__path__ = package
for module in preload:
    importlib.import_module(module)
module, _, function = entry.partition(":")
getattr(sys.modules[module], function)(payload)
os._exit(0)
"""


def seconds(work: Callable[[], object], times: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - started) / times


def compare_cost(title: str, preload: list[str], entry: str) -> None:
    payload = "def solve(): return 7" if entry == SOLVE else JOB
    settings = json.dumps([workflowbench.__path__, preload, entry, payload])

    def fresh() -> None:
        subprocess.run([sys.executable, "-P", "-c", FRESH, settings], check=True)

    def forked() -> None:
        assert sandbox.run(entry, payload).value in ("7", {"answer": "7"})

    with Sandbox(preload) as sandbox:
        forked()
        pairs = [(seconds(forked, RUNS_A_ROUND), seconds(fresh)) for _ in range(ROUNDS)]
    ours, theirs = (1000 * statistics.median(each) for each in zip(*pairs, strict=True))
    print(f"{title}: {ours:.1f} ms, fresh interpreter {theirs:.0f} ms, 1/{theirs / ours:.0f}")


def cost() -> None:
    for title, (preload, entry) in WORK.items():
        compare_cost(title, preload, entry)


def overlap() -> None:
    async def slow(_: object) -> str:
        await asyncio.sleep(2)
        return "7"

    problems = [each for each in load_problems() if each.domain == "math"][:32]
    direct = example_program("direct")
    with ProgramRunner(scripted_model(slow)) as runner:
        runner.run(direct, problems[0])
        one = seconds(lambda: runner.run(direct, problems[0]))
        many = seconds(lambda: runner.run_all(direct, problems))
    print(f"one program {one:.2f} s, {len(problems)} programs {many:.2f} s, {many / one:.2f} times")


def holdings() -> dict[str, Any]:
    time.sleep(0.5)  # children are reaped just after their results
    gc.collect()
    host = psutil.Process()
    children = host.children(recursive=True)
    return {
        "processes": len(children),
        "threads": host.num_threads(),
        "descriptors": sum(each.num_fds() for each in [host, *children]),
        "scratch folders": sum(len([*Path(each.cwd()).iterdir()]) for each in children),
        "host MiB": round(host.memory_info().rss / 2**20, 1),
        "warm MiB": round(sum(each.memory_info().rss for each in children) / 2**20, 1),
    }


def leaks(episodes: str = "10000") -> None:
    """Good and bad programs in turn, on math, code and QA problems."""
    actions = [
        *[example_program(name).source for name in ("direct", "review-and-revise")] * 7,
        program("return problem + '    return 0' if entry_point else r'\\sqrt{49}'"),
        program("raise ValueError"),
        program("import random; random._os._exit(0)"),
        program("print('x' * 2**21)"),
        program("bytearray(2**31)"),
        "not a program",
    ]
    endless = program("while True: pass")
    model = scripted_model("    return 7")
    env = gymnasium.make("WorkflowBench-Program-v0", model=model, limits={"seconds": 0.5})
    env.reset(seed=0)
    outcomes: Counter[str] = Counter()
    total = int(episodes)
    for episode in range(1, total + 1):
        env.reset()
        action = actions[episode % len(actions)] if episode % 500 else endless
        outcomes[env.step(action)[-1]["outcome"]] += 1
        if episode in (total // 10, total // 2, total):
            print(f"after {episode:,} episodes: {holdings()}", flush=True)
    env.close()
    print(f"after close: {holdings()}\n{dict(outcomes)}")


if __name__ == "__main__":
    {"cost": cost, "overlap": overlap, "leaks": leaks}[sys.argv[1]](*sys.argv[2:])
