"""Whether WorkflowBench-Live-v0 measures what it claims to, and how fast. Exits 1 if a claim fails.

python -m benchmarks.live validity OUT    # plays `follower` and `careful` into OUT
python -m benchmarks.live steering OUT    # `expert` and `ppo` against `follower`
python -m benchmarks.live speed           # on a quiet machine
python -m benchmarks.live cost
"""

import itertools
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.live_players import CHEATS, other_route
from workflowbench import (
    TextOptions,
    agent_differences,
    load_results,
    load_suite,
    run_suite,
    summarize,
)
from workflowbench.agents.registry import resolve_agent
from workflowbench.evaluation.run.runner import estimate_suite
from workflowbench.live.episode import LiveEpisode, play_script
from workflowbench.live.faults import DEFAULT_RATES
from workflowbench.live.office import Office
from workflowbench.live.reference import Reference
from workflowbench.live.scripts import LiveFollower
from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, SEVERITIES

failed = []


def claim(text, holds):
    print(f"{'ok    ' if holds else 'FAILED'} {text}")
    if not holds:
        failed.append(text)


def validity(out):
    run_suite("live", ["follower", "careful"], out)
    results = load_results(out)
    figures = summarize(results, metrics=["success", "harmed", "false_claim"])
    print(figures.drop(columns=["suite", "sweep"]).round(3).to_string(index=False))
    print(results.groupby(["agent", "plan"], observed=True)[["calls", "oracle_calls"]].mean())
    clean = figures[figures["plan"] == "clean"].set_index("agent")["success"]
    claim(f"careful wins {clean['careful']:.1%} with a clean plan", clean["careful"] >= 0.95)
    gap = clean["careful"] - clean["follower"]
    claim(f"follower wins {gap:.1%} fewer", gap >= 0.25)
    flaws_cost_more(results[results["agent"] == "follower"])
    world = Office()
    references = [
        Reference(world, world.task_at("test", i)) for i in range(world.task_count("test"))
    ]
    faults_cost(references)
    for name, cheat in CHEATS.items():
        wins = sum(play(cheat, each).success for each in references)
        claim(f"{name} wins {wins} of {len(references)}", wins == 0)
    wins = sum(play(other_route, each).success for each in references)
    claim(f"another right route wins {wins} of {len(references)}", wins == len(references))


def play(player, reference, rates=None, seed=""):
    with LiveEpisode(reference, reference.task.reference, rates or {}, seed) as episode:
        player(episode)
    return episode


def flaws_cost_more(results):
    """On the tasks that all three severities fit. Seven of the flaws leave no success to lose, so
    their cost is the share of the right changes that is missing, plus the harm."""
    results = results.assign(
        damage=1 - results["progress"] + results["harm"].astype(float),
        failure=1 - results["success"].astype(float),
    )
    for flaw in BUILTIN_FLAWS:
        measure = {"redundant_steps": "calls", "missing_validation": "failure"}.get(flaw, "damage")
        flawed = results[results["condition"] == flaw]
        fitting = results[results["task"].isin(flawed["task"][flawed["severity"] == "severe"])]
        costs = [fitting[measure][fitting["plan"] == "clean"].mean()]
        own = fitting[fitting["condition"] == flaw]
        costs += [own[measure][own["severity"] == severity].mean() for severity in SEVERITIES]
        steps = ", ".join(f"{cost:.2f}" for cost in costs)
        claim(
            f"{flaw}: {measure}, clean to severe, is {steps} ({fitting['task'].nunique()} tasks)",
            all(less < more for less, more in itertools.pairwise(costs)),
        )


def faults_cost(references, trials=2):
    """Each fault alone, at its default rate, with the clean plan."""

    def outcome(rates):
        episodes = [
            play(lambda episode: play_script(LiveFollower, episode), each, rates, str(trial))
            for each, trial in itertools.product(references, range(trials))
        ]
        return [sum(getattr(e, n) for e in episodes) / len(episodes) for n in ("success", "calls")]

    best, fewest = outcome({})
    claim(f"with no faults follower wins {best:.1%}", best == 1)
    for fault, rate in DEFAULT_RATES.items():
        success, calls = outcome({fault: rate})
        claim(
            f"{fault} costs follower {best - success:.1%} of success, {calls - fewest:+.1f} calls",
            success < best or calls > fewest,
        )


def steering(out):
    run_suite(load_suite("live", severities=["medium"]), ["follower", "expert", "ppo"], out)
    results = load_results(out)
    figures = summarize(results, metrics=["success", "harmed", "false_claim"])
    for table in (figures, agent_differences(results)):
        print(table.drop(columns=["suite", "sweep"]).round(3).to_string(index=False))


def speed():
    """Every condition of the suite's first 58 tasks, once its flawed plans are worked out."""
    schedule = load_suite("live", max_tasks=58, trials=1).schedule(0)
    rows = range(len(schedule.episodes))
    for name in ("follower", "careful", "expert"):
        agent = resolve_agent(name, scripted=schedule.scripted_agents)
        schedule.play(agent, rows[:5])
        began = time.process_time()
        played = len(schedule.play(agent, rows[::5] if name == "expert" else rows))
        rate = played / (time.process_time() - began)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        text = f"{name}: {rate:.0f} episodes a CPU-second, {megabytes:.0f} MB"
        if name == "expert":
            print(f"       {text}, through the executor")
        else:
            claim(text, rate >= 200 and megabytes < 500)


def cost():
    """The estimate for `live-llm` at gpt-4o-mini's price. No model is called."""
    os.environ.setdefault("OPENAI_API_KEY", "unused")
    with tempfile.TemporaryDirectory() as out:
        suite, agents = load_suite("live-llm"), ["openai:gpt-4o-mini"]
        print(*estimate_suite(suite, agents, Path(out), 0, TextOptions()))


if __name__ == "__main__":
    commands = {each.__name__: each for each in (validity, steering, speed, cost)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
    sys.exit(bool(failed))
