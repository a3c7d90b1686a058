"""Running a suite into a benchmark folder: in fixed shares, streamed, and resumable."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

from workflowbench.agents.folders import seed_folders
from workflowbench.agents.registry import BUILTIN_AGENTS, ResolvedAgent, name_of, users_entrant
from workflowbench.agents.text_registry import is_text_agent
from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.evaluation.run.episode import EPISODES_FILE
from workflowbench.evaluation.run.play import OUTAGE_EPISODES
from workflowbench.evaluation.run.schedule import Schedule, revealing
from workflowbench.evaluation.run.shards import (
    Job,
    Share,
    ShareResult,
    cached_agent,
    cached_schedule,
    fingerprint_of,
    forget,
    play_shares,
)
from workflowbench.evaluation.run.text.estimate import Estimate
from workflowbench.evaluation.run.text.runner import (
    RunStopped,
    TextOptions,
    TextRun,
    how_to_resume,
    warn_of_unscored,
)
from workflowbench.evaluation.suite import Suite, load_suite
from workflowbench.runs.folder import check_same_run, open_run
from workflowbench.runs.lines import append_text, read_lines
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest, write_manifest
from workflowbench.simulator.agent import Agent
from workflowbench.workflows.flaw_registry import registered_among
from workflowbench.workflows.source import source_notes

# Always cut at the same places, so that even a network's rounding does not depend on the workers.
_SHARE = 1024
# Details that a resumption brings up to date, or adds to a folder that lacks them.
_LATEST = ("sources", "specs", "text_options")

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
) -> int:
    """Play every episode that `out` does not hold yet.

    Args:
        suite: A suite, a built-in one's name or a file.
        agents: One agent, a list of them, or a mapping from names to them. An agent is a spec,
            perhaps as NAME=SPEC, or anything that ``module:attribute`` may name.
        out: The benchmark folder, which is resumed if it holds this run.
        seed: Decides the faults.
        workers: How many processes play; 0 starts as many as are worth it. It does not change the
            result. With an agent that is given as an object, this process plays alone.
        ray: A Ray cluster's address, or "local" for a private one.
        text: For language models and agents with their own loop, which play in this process,
            after the others.
        progress: Called with the number of episodes done, and their total.

    Returns:
        How many episodes this call played: 0 if the folder was finished already.
    """
    if ray is not None:
        import_extra("ray", "ray")  # before a folder is made
    forget()
    out = Path(out)
    suite = suite if isinstance(suite, Suite) else load_suite(os.fspath(suite))
    stored = stored_manifest(out)
    text = (text or TextOptions()).resuming(stored)
    named = _named(agents, text.models)
    text_run = TextRun(named, suite, seed, text, stored)
    resolved_agents = {name: _entrant(given) for name, given in text_run.others.items()}
    specs = {name: _spec_of(given) for name, given in text_run.others.items()}
    schedule = cached_schedule(written := suite.model_dump_json(), seed)
    job = Job(written, seed, schedule.suite_hash, registered_among(suite.conditions))
    total = len(schedule) * len(specs) + text_run.planned
    wanted = manifest_for(suite, seed, specs, resolved_agents)
    wanted.details["specs"] = {name: _spec_of(given) for name, given in named.items()}
    text_run.add_to(wanted)
    if stored is not None:
        check_same_run(out, stored, wanted)
    elif _is_false_start(out):
        (out / MANIFEST_FILE).unlink()
    text_run.probe(out)
    with open_run(out, wanted, resume=True) as manifest:
        manifest.details |= {key: wanted.details[key] for key in _LATEST if key in wanted.details}
        write_manifest(out, manifest)
        scored = _scored(out / EPISODES_FILE, schedule, resolved_agents)
        shares = [
            share
            for name, spec in specs.items()
            for share in _shares_left(
                job, schedule, name, spec, resolved_agents[name], scored[name]
            )
        ]
        finished = before = sum(sum(own.values()) for own in scored.values())
        if shares:
            progress(finished, total)
        with contextlib.closing(play_shares(shares, workers, ray)) as results:
            for count in _store(results, out, manifest):
                finished += count
                progress(finished, total)
        played = finished - before
        played += text_run.play(out, manifest, lambda done: progress(finished + done, total))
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
    """What `run_suite` would use, for each text agent with episodes left. No model is called."""
    stored = stored_manifest(out)
    text = text.resuming(stored)
    return TextRun(_named(agents, text.models), suite, seed, text, stored).estimates(out)


def stored_manifest(out: Path | None) -> Manifest | None:
    """The manifest of the run that playing into `out` would resume."""
    if out is None or not (out / MANIFEST_FILE).is_file() or _is_false_start(out):
        return None
    return read_manifest(out, "benchmark")


def _store(results: Iterable[ShareResult], out: Path, manifest: Manifest) -> Iterator[int]:
    """Append each result, and yield its number of episodes. A provider's outage stops the run."""
    unscored = in_a_row = 0
    for result in results:
        append_text(out / EPISODES_FILE, result.lines)
        yield len(result.errors)
        for error in result.errors:
            in_a_row = in_a_row + 1 if error else 0
            unscored += bool(error)
        if in_a_row >= OUTAGE_EPISODES:
            manifest.status = "stopped"
            raise RunStopped(
                f"{result.name} stopped: no episode of the last {in_a_row} could be run: "
                f"{result.errors[-1]}. To go on, {how_to_resume(out)}"
            )
    if unscored:
        warn_of_unscored(unscored, out)


def _is_false_start(out: Path) -> bool:
    """A run that failed before it stored anything must not bar the mended agent from its folder."""
    if [path.name for path in out.glob("[!.]*")] != [MANIFEST_FILE]:
        return False
    found = read_manifest(out, "benchmark")
    return found.status == "failed" and "models" not in found.details  # or what it paid is lost


def _scored(
    path: Path, schedule: Schedule, resolved_agents: Mapping[str, ResolvedAgent]
) -> dict[str, dict[str, bool]]:
    """For each agent, the ids of its episodes in the file, and whether each has a score."""
    scored: dict[str, dict[str, bool]] = {name: {} for name in resolved_agents}
    if not path.exists() or not resolved_agents:
        return scored
    ids = [each for own in schedule.rounds for each in own.ids()]
    places = {each: place for place, each in enumerate(ids)}
    for row in read_lines(path):
        if isinstance(name := row.get("agent"), str) and name in scored:
            place = places.get(str(row.get("id")))
            # Our own agents play in the schedule's order.
            if place is None or (
                resolved_agents[name].fresh is None and place != len(scored[name])
            ):
                raise WorkflowBenchError(
                    f"{path} has been edited ({row.get('id')} of {name} is out of place), so it "
                    "cannot be resumed; choose another --out"
                )
            scored[name][ids[place]] = row.get("success") is not None
    return scored


def _shares_left(
    job: Job,
    schedule: Schedule,
    name: str,
    spec: str | None,
    resolved: ResolvedAgent,
    scored: Mapping[str, bool],
) -> Iterator[Share]:
    states = [list(map(scored.get, each.ids())) if scored else [] for each in schedule.rounds]
    shipped = resolved if spec is None else None
    for number, group in _groups(schedule, resolved):
        for first in range(0, len(group), _SHARE):
            rows = group[first : first + _SHARE]
            state = {row: states[number][row] for row in rows} if scored else {}
            stored = frozenset(row for row, has_score in state.items() if has_score)
            if len(stored) == len(rows):
                continue
            # A share that was cut short is played whole, to end as it would have. After a
            # provider's failure only the rest is, with what failed last, so that it blocks nothing.
            if False in state.values():
                rows = sorted(state.keys() - stored, key=lambda row: (state[row] is False, row))
            fingerprint = fingerprint_of(spec)
            yield Share(
                job, spec, name, fingerprint, resolved.sources, number, rows, stored, shipped
            )


def _groups(schedule: Schedule, resolved: ResolvedAgent) -> list[tuple[int, Sequence[int]]]:
    """Each round's number, with rows of it that one instance of the agent may play."""
    rounds = list(enumerate(schedule.rounds))
    if resolved.fresh is None:
        return [(number, range(len(each.episode_keys))) for number, each in rounds]
    passes = [(name, number, rows) for number, each in rounds for name, rows in each.passes()]
    return [(number, rows) for _, number, rows in sorted(passes, key=lambda p: revealing(p[0]))]


def _named(agents: object, models: Path | None) -> dict[str, object]:
    """Each agent by its name; where two would get one name, their specs serve as names."""
    given: list[tuple[str, object]]
    if isinstance(agents, Mapping):
        given = [(str(name), _path_as_spec(agent)) for name, agent in agents.items()]
    else:
        is_many = isinstance(agents, Iterable) and not isinstance(agents, str | Agent)
        listed = map(_path_as_spec, cast(Iterable[object], agents) if is_many else [agents])
        given = [_split(agent) if isinstance(agent, str) else ("", agent) for agent in listed]
    if not given:
        raise WorkflowBenchError("name at least one agent")
    given = [each for name, agent in given for each in _each_seed(name, agent)]
    usual = [name or _usual_name(agent, models) for name, agent in given]
    names = [
        name or (own if usual.count(own) == 1 else _spec_of(agent) or own)
        for own, (name, agent) in zip(usual, given, strict=True)
    ]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise WorkflowBenchError(f"the agent {repeated[0]} is named twice")
    return {name: agent for name, (_, agent) in zip(names, given, strict=True)}


def _usual_name(agent: object, models: Path | None) -> str:
    if not isinstance(agent, str):
        return name_of(agent)
    return agent if is_text_agent(agent, models) else cached_agent(agent).name


def _each_seed(name: str, agent: object) -> list[tuple[str, object]]:
    """A folder that `train --seeds` made stands for all its runs."""
    is_path = isinstance(agent, str) and agent not in BUILTIN_AGENTS
    seeds = seed_folders(Path(str(agent))) if is_path else []
    return [(name and f"{name}/{seed.name}", str(seed)) for seed in seeds] or [(name, agent)]


def _path_as_spec(agent: object) -> object:
    return str(agent) if isinstance(agent, os.PathLike) else agent


def _spec_of(agent: object) -> str | None:
    return agent if isinstance(agent, str) else None


def _entrant(agent: object) -> ResolvedAgent:
    return cached_agent(agent) if isinstance(agent, str) else users_entrant(agent)


def _split(text: str) -> tuple[str, str]:
    """The name, if any, and the spec. Either may hold an equals sign, as in a folder `lr=0.1`."""
    cuts = [-1, *(place for place, letter in enumerate(text) if letter == "=")]
    folders = (cut for cut in cuts if text[cut + 1 :] and os.path.lexists(text[cut + 1 :]))
    cut = next(folders, cuts[-1])
    return text[: max(cut, 0)], text[cut + 1 :]


def manifest_for(
    suite: Suite,
    seed: int,
    specs: Mapping[str, str | None],
    resolved_agents: Mapping[str, ResolvedAgent],
) -> Manifest:
    """Of a run of these discrete agents, by name. One given as an object has no spec."""
    schedule = cached_schedule(suite.model_dump_json(), seed)
    flaws = registered_among(suite.conditions)
    return Manifest(
        kind="benchmark",
        config={
            "suite": suite.model_dump(mode="json"),
            "agents": list(specs.values()),
            "names": list(specs),
            "seed": seed,
            "fingerprints": {name: fingerprint_of(spec) for name, spec in specs.items()},
        },
        suite_hash=schedule.suite_hash,
        details={
            "planned_episodes": len(schedule) * len(specs),
            "not_applicable": schedule.not_applicable,
            "agents": {
                name: {"family": e.family, "seed": e.seed} for name, e in resolved_agents.items()
            },
            "sources": {name: e.sources for name, e in resolved_agents.items() if e.sources},
            "flaw_modules": {flaw.name: flaw.function.__module__ for flaw in flaws},
            "source_notes": source_notes(suite.source()),
        },
    )
