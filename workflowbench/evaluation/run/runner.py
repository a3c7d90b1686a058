"""Running a suite into a benchmark folder: in fixed shards, streamed, and resumable."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from workflowbench.agents.registry import (
    ResolvedAgent,
    name_agents,
    resolve_agent,
)
from workflowbench.agents.text import TextAgent
from workflowbench.errors import import_extra
from workflowbench.evaluation.run.episode import OUTAGE_EPISODES
from workflowbench.evaluation.run.planning import PlannerRun
from workflowbench.evaluation.run.plans import PLANS_FILE
from workflowbench.evaluation.run.schedule import Schedule
from workflowbench.evaluation.run.shards import (
    ShardResult,
    play_shards,
    shards_left,
)
from workflowbench.evaluation.run.store import (
    EPISODES_FORMAT,
    FEWEST_COMPRESSED,
    EpisodeStore,
    is_to_compress,
)
from workflowbench.evaluation.run.text.estimate import Estimate
from workflowbench.evaluation.run.text.runner import (
    RunStopped,
    TextOptions,
    TextRun,
    how_to_resume,
    model_options,
    warn_of_unscored,
)
from workflowbench.evaluation.suite import Suite, load_suite
from workflowbench.runs.folder import check_same_run, open_run
from workflowbench.runs.manifest import (
    MANIFEST_FILE,
    BenchmarkDetails,
    Manifest,
    read_manifest,
    write_manifest,
)
from workflowbench.workflows.flaw_registry import registered_among

_log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]  # episodes done, and in all


def run_suite(
    suite: Suite | str | os.PathLike[str],
    agents: object,
    out: str | os.PathLike[str],
    *,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    text: TextOptions | None = None,
    progress: Progress = lambda done, total: None,
    planning_progress: Progress = lambda done, total: None,
) -> int:
    """Benchmark agents on a suite, and store the episodes in a run folder.

    If `out` holds an unfinished run of the same suite, seed and agents, only the missing episodes
    are run. No report is written: call `write_report` for that.

    Args:
        suite: The result of `load_suite`, the name of a built-in suite, or a suite file.
        agents: One agent, a list of agents, or a mapping from names to agents. An agent is a
            string as for `bench --agent`, an agent object, or a class or function that makes one.
        out: The run folder.
        seed: The seed of the fault draws.
        workers: The number of worker processes, which changes only the speed. With 0 it is chosen
            automatically. With None, or if an agent is not given as a string, no worker is started.
        ray: The address of a Ray cluster, or "local" to start a private one.
        text: Options for language models and for agents with their own loop, which run in this
            process after the other agents. The models file, sampling and spending cap also apply
            to a language model that writes plans.
        progress: Called with the number of finished episodes and the total.
        planning_progress: The same for plans that a model writes, before any episode starts.

    Returns:
        The number of episodes that this call ran, which is 0 if the run was already finished.
    """
    if ray is not None:
        import_extra("ray", "ray")  # before a folder is made
    out = Path(out)
    suite = suite if isinstance(suite, Suite) else load_suite(os.fspath(suite))
    schedule, stored = suite.schedule(seed), stored_manifest(out)
    resolved, text_run, planners = _resolve(schedule, agents, text or TextOptions(), out, stored)
    sharded = {name: a for name, a in resolved.items() if not isinstance(a.agent, TextAgent)}
    wanted = manifest_for(schedule, sharded)
    details = wanted.benchmark_details
    details["specs"] = {name: agent.spec for name, agent in resolved.items()}
    text_run.add_to(wanted)
    planners.add_to(wanted)
    total = details["planned_episodes"]
    if total >= FEWEST_COMPRESSED:
        wanted.details["episodes_format"] = EPISODES_FORMAT
    if stored is not None:
        is_to_compress(stored, out)
        check_same_run(out, stored, wanted)
    elif _is_false_start(out):
        (out / PLANS_FILE).unlink(missing_ok=True)
        (out / MANIFEST_FILE).unlink()
    text_run.probe(out)
    with open_run(out, wanted, resume=True) as manifest:
        # A resumption brings these up to date, or adds them to a folder that lacks them.
        latest = ("sources", "specs", "text_options")
        manifest.details |= {key: wanted.details[key] for key in latest if key in details}
        write_manifest(out, manifest)
        planners.ask(manifest, text_run, planning_progress)
        planners.finish(manifest)
        store = EpisodeStore(out)
        shards = [s for agent in sharded.values() for s in shards_left(schedule, agent, store)]
        finished = before = sum(sum(store.scored[name].values()) for name in sharded)
        if shards:
            progress(finished, total)
        with contextlib.closing(play_shards(schedule, sharded, shards, workers, ray)) as results:
            for result in _until_an_outage(results, out, manifest):
                store.append_encoded(result.lines)
                finished += len(result.errors)
                progress(finished, total)
        played = finished - before
        played += text_run.play(out, manifest, lambda done: progress(finished + done, total))
        if is_to_compress(manifest, out):
            store.compress()
    if not played:
        _log.warning(
            "Nothing was played: %s already holds all %s episodes of this run. To play them "
            "afresh, choose another --out",
            out,
            f"{total:,}",
        )
    return played


def estimate_suite(
    suite: Suite, agents: object, out: Path, seed: int, text: TextOptions
) -> list[Estimate]:
    """Return what `run_suite` would use for each model planner and text agent, calling none."""
    _, text_run, planners = _resolve(suite.schedule(seed), agents, text, out, stored_manifest(out))
    return [*planners.estimates(), *text_run.estimates(out)]


def _resolve(
    schedule: Schedule[Any], agents: object, text: TextOptions, out: Path, stored: Manifest | None
) -> tuple[dict[str, ResolvedAgent], TextRun, PlannerRun]:
    """Return every agent by its name, and the text agents' and the planners' parts of the run."""
    text = text.resuming(stored)
    models, scripted = model_options(text), schedule.scripted_agents
    resolved = {
        name: replace(resolve_agent(given, scripted=scripted, models=models), name=name)
        for name, given in name_agents(agents, schedule.builtin_agents).items()
    }
    planners = PlannerRun(schedule, out, stored, models)
    return resolved, TextRun(schedule, resolved, text, models, stored, planners.models), planners


def stored_manifest(out: Path | None) -> Manifest | None:
    """Return the manifest of the run that playing into `out` would resume."""
    if out is None or not (out / MANIFEST_FILE).is_file() or _is_false_start(out):
        return None
    return read_manifest(out, "benchmark")


def _until_an_outage(
    results: Iterable[ShardResult], out: Path, manifest: Manifest
) -> Iterator[ShardResult]:
    """Pass the results on, and stop the run after one that shows a provider to be down."""
    unscored = in_a_row = 0
    for result in results:
        yield result
        for error in result.errors:
            in_a_row = in_a_row + 1 if error else 0
            unscored += bool(error)
        if in_a_row >= OUTAGE_EPISODES:
            manifest.status = "stopped"
            raise RunStopped(
                f"{result.agent} stopped: no episode of the last {in_a_row} could be run: "
                f"{result.errors[-1]}. To go on, {how_to_resume(out)}"
            )
    if unscored:
        warn_of_unscored(unscored, out)


def _is_false_start(out: Path) -> bool:
    """A run that failed before it stored anything must not bar the mended agent from its folder."""
    if {path.name for path in out.glob("[!.]*")} - {PLANS_FILE} != {MANIFEST_FILE}:
        return False
    found = read_manifest(out, "benchmark")
    has_paid = "models" in found.benchmark_details
    return found.status == "failed" and not has_paid


def manifest_for(schedule: Schedule[Any], agents: Mapping[str, ResolvedAgent]) -> Manifest:
    """Return the manifest of a run of these agents, to which text agents can then be added."""
    flaws = registered_among(schedule.suite.conditions)
    details = BenchmarkDetails(
        planned_episodes=len(schedule) * len(agents),
        not_applicable=schedule.not_applicable,
        agents={
            name: {"family": a.family, "seed": a.seed, "observation": a.observation}
            for name, a in agents.items()
        },
        sources={name: agent.sources for name, agent in agents.items() if agent.sources},
        flaw_modules={flaw.name: flaw.function.__module__ for flaw in flaws},
        source_notes=schedule.notes(),
    )
    config = {
        "suite": schedule.suite.model_dump(mode="json"),
        "agents": [agent.spec for agent in agents.values()],
        "names": list(agents),
        "seed": schedule.seed,
        "fingerprints": {name: agent.fingerprint for name, agent in agents.items()},
    }
    return Manifest(
        kind="benchmark", config=config, suite_hash=schedule.suite_hash, details=dict(details)
    )
