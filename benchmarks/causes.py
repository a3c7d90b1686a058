"""Whether the report's causes, its split of a loss and its detection say what is known to be so.

workflowbench bench --out runs/standard
workflowbench bench --suite live --out runs/live
python -m benchmarks.causes runs/standard runs/live
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.failing_scripts import DETECTORS, LIVE, SIMULATED, Crashing, Player
from workflowbench import load_results, load_suite, run_suite, summarize
from workflowbench.evaluation.analysis.losses import PARTS, loss_parts
from workflowbench.evaluation.run.causes import add_findings, diagnose
from workflowbench.evaluation.run.play import Played, describe
from workflowbench.evaluation.run.runner import manifest_for
from workflowbench.evaluation.run.store import EpisodeStore
from workflowbench.runs.lines import as_lines
from workflowbench.runs.manifest import read_manifest, write_manifest
from workflowbench.simulator.simulation import Simulation

_WITH_DETECTION = ["semantic_mismatch", "semantic_drift", "tool_misuse"]
_WITH_DETECTION += ["parameter_error", "wrong_wiring"]


def play_discretely(schedule, name, script):
    """Return a script's episodes, described as the runner describes them."""
    (own,) = schedule.packed_rounds
    simulation, worlds, actions = Simulation(own.packed), [], []
    for seed_key, trial, task, condition in own.episode_keys.tolist():
        simulation.start(task, condition, trial, seed_key)
        player = Player(simulation)
        script(player)
        player.finish()
        worlds.append(simulation.worlds.copy())
        actions.append(simulation.actions)
    played = Played(own.episode_keys, np.concatenate(worlds), actions, np.zeros(len(actions)))
    episodes = describe(name, own.packed, played)
    add_findings(episodes, diagnose(own.packed, own.episode_keys, actions))
    return episodes


def play_in_words(schedule, name, play):
    episodes = []
    for row in range(len(schedule)):
        with schedule.open_dialogue(row, "native", False) as dialogue:
            play(dialogue)
            episodes.append(schedule.describe(name, row, dialogue))
    return episodes


def simulated_causes(suite, interface, cause, script, conditions):
    """Count the causes that a script's lost episodes are given."""

    def speak(dialogue):
        player = Player(dialogue.simulation, dialogue)
        script(player)
        player.finish()

    schedule = load_suite(suite, conditions=conditions, trials=1).schedule(0)
    if interface == "text":
        return _counted(play_in_words(schedule, cause, speak))
    return _counted(play_discretely(schedule, cause, script))


def live_causes(tasks, cause, script, conditions, rates):
    suite = load_suite("live", max_tasks=tasks, conditions=conditions, fault_rates=rates, trials=1)
    return _counted(play_in_words(suite.schedule(0), cause, lambda said: script(said.episode)))


def _counted(episodes):
    return Counter(episode.cause for episode in episodes if not episode.success)


def crashes(suite, folder):
    run_suite(suite, [Crashing()], folder)
    return Counter(load_results(folder)["cause"])


def detection(suite, folder, trials=None):
    """Return each script's detection, by flaw and over all of them."""
    conditions = ["clean", "no_plan", *_WITH_DETECTION]
    schedule = load_suite(suite, conditions=conditions, trials=trials).schedule(0)
    write_manifest(folder, manifest_for(schedule, {}))
    for name, script in DETECTORS.items():
        episodes = play_discretely(schedule, name, script)
        EpisodeStore(folder).append_encoded(as_lines(episode.as_row() for episode in episodes))
    results = load_results(folder)
    flawed = results[results["plan"] == "flawed"]
    by_flaw = summarize(flawed, ["agent", "condition"], "detection")
    table = by_flaw.pivot(index="agent", columns="condition", values="detection")
    overall = summarize(flawed, "agent", "detection").set_index("agent")["detection"]
    return 100 * table.rename(columns=str).assign(all=overall)


def report_run(run, folder):
    """Print a real run's share of "other", and set its split against a run that has no faults."""
    results, config = load_results(run), read_manifest(run).config
    causes = results["cause"][results["success"].eq(False).fillna(False)]
    print(f"\n{run}: {len(causes):,} failures; other {(causes == 'other').mean():.2%}, ", end="")
    print(f"with no cause {causes.isna().mean():.2%}")
    print((100 * causes.value_counts(normalize=True)).round(1).to_dict())
    parts = loss_parts(results).query("plan == 'flawed'").set_index("agent")
    gap = (parts[list(PARTS)].sum(axis="columns") - parts["loss"]).abs().max()
    print(f"The parts of a loss differ from it by at most {gap:.1e}")
    calm = load_suite(config["suite"]["name"], conditions=["clean"], fault_rate=0)
    calm = calm.model_copy(update={"max_tasks": config["suite"].get("max_tasks")})
    run_suite(calm, config["agents"], folder, seed=config["seed"])
    trials = results.loc[results["plan"] == "flawed", ["agent", "task", "trial"]]
    twins = trials.merge(load_results(folder), on=["agent", "task", "trial"])
    played = 1 - twins.groupby("agent", observed=True)["success"].mean()
    shown = parts[["loss", *PARTS, "neither_low", "neither_high"]].assign(with_no_faults=played)
    print((100 * shown.astype(float)).round(1).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, help="Runs of built-in suites and agents.")
    parser.add_argument("--suite", default="standard", help="For discrete scripts.")
    parser.add_argument("--text-suite", default="llm")
    parser.add_argument("--live-tasks", type=int, default=60)
    parser.add_argument("--only", choices=["causes", "live", "detection", "runs"])
    options = parser.parse_args()

    def show(interface, cause, counts):
        right, lost = counts.pop(cause, 0), counts.total()
        share = right / max(right + lost, 1)
        print(f"{interface:9}{cause:18}{share:7.1%} of {right + lost:5,}  {dict(counts) or ''}")

    with tempfile.TemporaryDirectory() as scratch:
        if options.only in (None, "causes"):
            for cause, script, conditions, interfaces in SIMULATED:
                for interface in interfaces:
                    suite = options.text_suite if interface == "text" else options.suite
                    show(
                        interface,
                        cause,
                        simulated_causes(suite, interface, cause, script, conditions),
                    )
            show("discrete", "crashed", crashes("smoke", Path(scratch, "crash")))
        if options.only in (None, "live"):
            for cause, *script in LIVE:
                show("live", cause, live_causes(options.live_tasks, cause, *script))
        if options.only in (None, "detection"):
            print(detection(options.suite, Path(scratch, "detection"), 1).round(1).to_string())
        for number, run in enumerate(options.runs if options.only in (None, "runs") else ()):
            report_run(run, Path(scratch, f"calm-{number}"))


if __name__ == "__main__":
    main()
