"""The executor's figures, on the shipped example.

    python benchmarks/executor.py faults|kills|concurrency [--runs N] [--agent SPEC]...

Runs are graded on what the database holds afterwards, never on the executor's own word.
"""

import argparse
import asyncio
import contextlib
import multiprocessing
import os
import signal
import sqlite3
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from workflowbench.documents import read_document
from workflowbench.executor import Faults, Plugin, execute_workflow

EXAMPLE = Path(__file__).parents[1] / "examples" / "orders"
TOOLS = str(EXAMPLE / "tools.py")
WORKFLOW = read_document(EXAMPLE / "workflow.yaml")

# Worked out from orders.csv and the service's rates, apart from the tools.
ORDERS = [
    ("1001", "C-17", 120.5),
    ("1002", "C-04", 80.99),
    ("1003", "C-17", 90.0),
    ("1004", "C-22", 50.4),
    ("1006", "C-31", 279.23),
    ("1008", "C-22", 22.08),
]
REJECTS = [("1005",), ("1007",)]
SUMMARY = {"orders": 6, "euros": 643.2, "rejects": 2}

PASSING = ("timeout", "rate_limited", "crashed", "corrupted")
LASTING = [
    f"{tool}:{fault}"
    for tool in ("fetch_rates", "fetch_rates_from_mirror")
    for fault in ("unavailable", "credentials_expired")
]
PROFILES = {
    "all six faults, 5% each": dict.fromkeys([*PASSING, *LASTING], 0.05),
    "all six faults, 10% each": dict.fromkeys([*PASSING, *LASTING], 0.1),
    "no outage or expiry, 10% each": dict.fromkeys(PASSING, 0.1),
}


def given(folder):
    return {"orders_csv": str(EXAMPLE / "orders.csv"), "database": str(folder / "orders.db")}


def rows_in(folder, query):
    with contextlib.closing(sqlite3.connect(folder / "orders.db")) as database:
        try:
            return database.execute(f"{query} ORDER BY order_id").fetchall()
        except sqlite3.OperationalError:  # nothing has made the table
            return []


def grade(folder, report):
    orders = rows_in(folder, "SELECT * FROM orders")
    rejects = rows_in(folder, "SELECT order_id FROM rejects")
    if len(set(orders)) < len(orders) or len(set(rejects)) < len(rejects):
        return "repeated"
    if not report.success:
        return "in doubt" if report.status == "in_doubt" else "failed"
    is_right = (orders, rejects, report.outputs["summary"]) == (ORDERS, REJECTS, SUMMARY)
    return "finished" if is_right else "wrong"


class Example(Plugin):
    """The example's tools, with renewal taken away or a kill put in."""

    def __init__(self, renews=True, kill=None):
        self.renews, self.kill = renews, kill

    def initialise(self):
        self.module = example_module()
        self.rates = self.module.Rates()
        self.rates.initialise()

    def tools(self):
        names = {step["tool"] for step in WORKFLOW["steps"]} - {"fetch_rates"}
        return [*self.rates.tools(), *(getattr(self.module, name) for name in sorted(names))]

    async def execute(self, tool, arguments):
        self._die_at(tool.name, "before")
        value = await super().execute(tool, arguments)
        self._die_at(tool.name, "after")
        return value

    def _die_at(self, *moment):
        if self.kill == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def renew(self):
        return self.rates.renew() if self.renews else super().renew()

    def clean_up(self):
        self.rates.clean_up()


def example_module():
    if str(EXAMPLE) not in sys.path:
        sys.path.append(str(EXAMPLE))
    import tools

    return tools


def only_retrying(blindly):
    """The same validators and as many calls a step, all to its first tool."""
    tries = WORKFLOW["defaults"]["retries"] + 1
    steps = [
        {**step, "fallbacks": [], "retries": tries * (1 + len(step.get("fallbacks", []))) - 1}
        | ({"idempotent": True} if blindly else {})
        for step in WORKFLOW["steps"]
    ]
    return {**WORKFLOW, "steps": steps}


async def rehearse(workflow, agent, renews, rates, seed):
    """One run's grade, and its number of calls. Waiting changes no injected fault, so none does."""
    workflow = {**workflow, "defaults": {**workflow["defaults"], "backoff": 0, "timeout": 600}}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        faults = Faults(_for_tools_of(workflow, rates), seed)
        report = await execute_workflow(
            workflow, Example(renews), given=given(folder), agent=agent, faults=faults
        )
        calls = [call for step in report.steps.values() for call in step.calls]
        if any(call.outcome == "timeout" and call.error != "injected" for call in calls):
            raise RuntimeError("a call really timed out; this machine is too busy to measure on")
        return grade(folder, report), len(calls)


def _for_tools_of(workflow, rates):
    used = {t for step in workflow["steps"] for t in (step["tool"], *step.get("fallbacks", []))}
    return {key: rate for key, rate in rates.items() if key.rpartition(":")[0] in {"", *used}}


def faults(runs, agents):
    from workflowbench.agents.registry import load_agent

    drivers = {
        "plain retrying": (only_retrying(blindly=False), None, False),
        "blind retrying": (only_retrying(blindly=True), None, False),
        "workflow's rules": (WORKFLOW, None, True),
    } | {name: (WORKFLOW, name, True) for name in agents}
    grades = ("finished", "in doubt", "failed", "wrong", "repeated")
    print(f"{runs} runs a row. Gains in points over plain and blind retrying, paired, ± 95%")
    print(f"{'':48}", *(f"{each:>8}" for each in (*grades, "calls")))
    finished = {profile: [] for profile in PROFILES}
    for name, (workflow, spec, renews) in drivers.items():
        driver = (workflow, spec and load_agent(spec), renews)
        for profile, rates in PROFILES.items():
            results = [asyncio.run(rehearse(*driver, rates, seed)) for seed in range(runs)]
            counts = Counter(found for found, _ in results)
            these = [found == "finished" for found, _ in results]
            print(
                f"{name:17} {profile:30}",
                *(f"{counts[each] / runs:8.1%}" for each in grades),
                f"{statistics.mean(calls for _, calls in results):8.1f}",
                *(_gain(these, baseline) for baseline in finished[profile][:2]),
                flush=True,
            )
            finished[profile].append(these)


def _gain(these, those):
    gains = [100 * (this - that) for this, that in zip(these, those, strict=True)]
    margin = 1.96 * statistics.stdev(gains) / len(gains) ** 0.5
    return f" {statistics.mean(gains):+.1f} ± {margin:.1f}"


def _run_until_killed(folder, tool, moment):
    plugin = Example(kill=(tool, moment))

    def watch(step):
        if step.status == "done":
            plugin._die_at(step.tool, "recorded")

    run = execute_workflow(WORKFLOW, plugin, given=given(folder), out=folder / "run", watch=watch)
    asyncio.run(run)


def kill_and_resume(folder, tool, moment):
    """SIGKILL at a moment of a tool's call, then resume. Returns the reports of each resume.

    Where a step is reported in doubt, this looks in the database, as its user would, and says.
    """
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["workflowbench.executor"])
    victim = processes.Process(target=_run_until_killed, args=(folder, tool, moment))
    victim.start()
    victim.join()
    if victim.exitcode != -signal.SIGKILL:
        raise RuntimeError(f"the run was not killed {moment} {tool}: status {victim.exitcode}")

    def resume(**decision):
        options = {"given": given(folder), "out": folder / "run", "resume": True}
        return asyncio.run(execute_workflow(WORKFLOW, TOOLS, **options, **decision))

    reports = [resume()]
    if reports[0].steps["stored"].status == "in_doubt":
        landed = rows_in(folder, "SELECT * FROM orders")
        reports.append(resume(assume_done={"stored": ...}) if landed else resume(redo=["stored"]))
    return reports


def kills():
    for step in WORKFLOW["steps"]:
        for moment in ("before", "after", "recorded"):
            with tempfile.TemporaryDirectory() as name:
                reports = kill_and_resume(Path(name), step["tool"], moment)
                statuses = ", then ".join(report.status for report in reports)
                result = grade(Path(name), reports[-1])
                print(f"{step['tool']:16} {moment:9} {result:9} {statuses:25}", *reports[0].notes)


def concurrency(runs):
    async def awaiting():
        await asyncio.sleep(0.1)

    def blocking():
        time.sleep(0.1)

    async def seconds(function, count, checkpoints):
        steps = [{"tool": "wait", "gives": f"step{n}"} for n in range(count)]
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            report = await execute_workflow(
                {"steps": steps}, {"wait": function}, out=folder if checkpoints else None
            )
            assert report.success
            return time.perf_counter() - began

    print(f"Medians of {runs} whole calls of execute_workflow; every step is a side effect")
    for function in (awaiting, blocking):
        for checkpoints in (False, True):
            pairs = [
                [asyncio.run(seconds(function, count, checkpoints)) for count in (1, 20)]
                for _ in range(runs)
            ]
            one, twenty = (statistics.median(column) for column in zip(*pairs, strict=True))
            print(
                f"{function.__name__:9} checkpoints={checkpoints!s:5}  one {1000 * one:.0f} ms, "
                f"twenty {1000 * twenty:.0f} ms, ratio {twenty / one:.2f}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("figure", choices=["faults", "kills", "concurrency"])
    parser.add_argument("--runs", type=int)
    parser.add_argument("--agent", action="append")
    options = parser.parse_args()
    if options.figure == "faults":
        faults(options.runs or 500, options.agent or ["random", "expert", "ppo"])
    elif options.figure == "kills":
        kills()
    else:
        concurrency(options.runs or 15)


if __name__ == "__main__":
    main()
