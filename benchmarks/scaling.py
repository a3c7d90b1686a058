"""What each part of a benchmark costs, and from that, what a large sweep would take on 100 workers.

    python benchmarks/scaling.py [--ray] [AGENT]...

Times are CPU seconds of one process, with warm caches. --ray also measures Ray's own cost, on a
private cluster of two workers.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workflowbench import load_suite, run_suite, write_report
from workflowbench.runs.cluster import LOCAL, connected, map_on_ray
from workflowbench.runs.lines import append_text

WORKERS, POINTS, SHARD = 100, 20, 1024
WARM_UP = "import workflowbench as wb; wb.run_suite(wb.load_suite('smoke', trials=1), {!r}, {!r})"


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def start_up(agents, out):
    """A new process, from its imports to its first episodes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", WARM_UP.format(agents, str(out))], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def ray_cost(size, shards=200):
    """The driver's time to send out a shard and take in its result."""
    with connected(LOCAL, 2):
        list(map_on_ray("x".__mul__, [size] * 8))
        return seconds(lambda: sum(map(len, map_on_ray("x".__mul__, [size] * shards)))) / shards


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("agents", nargs="*", default=["random", "follower", "expert"])
    parser.add_argument("--ray", action="store_true")
    options = parser.parse_args()
    agents = options.agents
    few, many = (load_suite("standard", trials=trials) for trials in (1, 10))
    each = len(few.schedule(0))

    starting = start_up(agents, folder / "start")
    run_suite(load_suite("smoke", trials=1), agents, folder / "warm")
    running = {a: seconds(run_suite, few, [a], folder / f"few-{a}") / each for a in agents}
    last = agents[-1]
    tenfold = seconds(run_suite, many, [last], folder / "many") / (running[last] * each)
    lines = (folder / f"few-{last}/episodes.jsonl").read_text()
    size = len(lines) / each
    writing = seconds(append_text, folder / "copy", lines) / each
    reports = [
        (seconds(write_report, [folder / run], folder / run), peak_megabytes())
        for run in (f"few-{last}", "many")
    ]
    reporting, memory = (
        (large - small) / (9 * each) for small, large in zip(*reports, strict=True)
    )
    sending = ray_cost(round(size * SHARD)) / SHARD if options.ray else 0

    print(f"a worker's start: {starting:.1f} s")
    for agent, cost in running.items():
        print(f"running, {agent}: {1e6 * cost:.0f} µs an episode")
    print(f"ten times the episodes of {last}: {tenfold:.1f} times the time")
    print(f"stored: {size:.0f} bytes an episode")
    print(f"driver: {1e6 * writing:.2f} µs an episode to write, {1e6 * sending:.2f} µs in Ray")
    print(
        f"report: {reports[0][0] - reporting * each:.1f} s, and {1e6 * reporting:.0f} µs and "
        f"{2**20 * memory:.0f} bytes of memory an episode"
    )
    per_agent = POINTS * 4 * each
    episodes, work = per_agent * len(agents), per_agent * sum(running.values())
    driving = episodes * (writing + sending)
    print(f"\nstandard × {POINTS} points × {len(agents)} agents: {episodes:,} episodes")
    print(f"one worker runs them in {work:.0f} s, {WORKERS} in {starting + work / WORKERS:.0f} s")
    print(f"the driver takes in {episodes * size / 1e9:.1f} GB in {driving:.0f} s")
    gigabytes = episodes * memory * 2**20 / 1e9
    print(f"the report takes {episodes * reporting:.0f} s and {gigabytes:.1f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
