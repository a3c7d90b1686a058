"""Running a suite into a benchmark folder: in fixed shares, streamed, and resumable."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

from workflowbench.agents.folders import seed_folders
from workflowbench.agents.registry import BUILTIN_AGENTS
from workflowbench.agents.text_registry import is_text_agent
from workflowbench.errors import WorkflowBenchError, import_extra
from workflowbench.evaluation.episode import EPISODES_FILE
from workflowbench.evaluation.schedule import Schedule
from workflowbench.evaluation.shares import (
    Job,
    Share,
    cached_entrant,
    cached_schedule,
    fingerprint_of,
    forget,
    play_shares,
)
from workflowbench.evaluation.suite import Suite, load_suite
from workflowbench.evaluation.text_estimate import Estimate
from workflowbench.evaluation.text_runner import TextOptions, TextRun
from workflowbench.runs.folder import open_run
from workflowbench.runs.lines import append_text, read_lines
from workflowbench.runs.manifest import MANIFEST_FILE, Manifest, read_manifest
from workflowbench.workflows.flaw_registry import registered_among
from workflowbench.workflows.source import source_notes

# Always cut at the same places, so that even a network's rounding does not depend on the workers.
_SHARE = 1024

Progress = Callable[[int, int], None]  # episodes done, and in all


def run_suite(
    suite: Suite | str | os.PathLike[str],
    agents: Sequence[str] | Mapping[str, str],
    out: str | os.PathLike[str],
    *,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    text: TextOptions | None = None,
    progress: Progress = lambda done, total: None,
) -> None:
    """Play every episode that `out` does not hold yet.

    `agents` are specs, each perhaps as NAME=SPEC, or specs by name. `ray` is a cluster's address,
    or "local" for a private one. `workers=0` starts as many processes as are worth it. Neither
    changes the result. `text` is for language models and agents with their own loop, which play in
    this process, after the others.
    """
    if ray is not None:
        import_extra("ray", "ray")  # before a folder is made
    forget()
    suite = suite if isinstance(suite, Suite) else load_suite(os.fspath(suite))
    text = text or TextOptions()
    text_run = TextRun(_named(agents, text.models), suite, seed, text)
    specs, written = text_run.others, suite.model_dump_json()
    schedule = cached_schedule(written, seed)
    job = Job(written, seed, schedule.suite_hash, registered_among(suite.conditions))
    total = len(schedule) * len(specs) + text_run.planned
    wanted = manifest_for(suite, seed, specs)
    text_run.add_to(wanted)
    _clear_false_start(Path(out))
    text_run.probe(Path(out), wanted)
    with open_run(Path(out), wanted, resume=True) as manifest:
        path = Path(out, EPISODES_FILE)
        done = _written(path, schedule, specs)
        shares = [
            share
            for name, spec in specs.items()
            for share in _shares_left(job, schedule, name, spec, done[name])
        ]
        finished = sum(done.values())
        progress(finished, total)
        with contextlib.closing(play_shares(shares, workers, ray)) as results:
            for lines in results:
                append_text(path, lines)
                finished += lines.count("\n")
                progress(finished, total)
        text_run.play(Path(out), manifest, lambda played: progress(finished + played, total))


def estimate_suite(
    suite: Suite, agents: Sequence[str], out: Path, seed: int, text: TextOptions
) -> list[Estimate]:
    """What `run_suite` would use, for each text agent with episodes left. No model is called."""
    return TextRun(_named(agents, text.models), suite, seed, text).estimates(out)


def _clear_false_start(out: Path) -> None:
    """A run that failed before it stored anything must not bar the mended agent from its folder."""
    if [path.name for path in out.glob("[!.]*")] == [MANIFEST_FILE]:
        found = read_manifest(out, "benchmark")
        if found.status == "failed" and "models" not in found.details:  # or what it paid is lost
            (out / MANIFEST_FILE).unlink()


def _written(path: Path, schedule: Schedule, names: Collection[str]) -> dict[str, int]:
    """How many episodes of each agent the file holds. They must be the schedule's first ones."""
    done, expected = dict.fromkeys(names, 0), {name: schedule.ids() for name in names}
    for row in read_lines(path) if path.exists() else ():
        if isinstance(name := row.get("agent"), str) and name in done:
            if row.get("id") != next(expected[name], None):
                raise WorkflowBenchError(
                    f"{path} has been edited ({row.get('id')} of {name} is out of place), so it "
                    "cannot be resumed; choose another --out"
                )
            done[name] += 1
    return done


def _shares_left(job: Job, schedule: Schedule, name: str, spec: str, done: int) -> Iterator[Share]:
    for number, each in enumerate(schedule.rounds):
        for first in range(0, len(each.tickets), _SHARE):
            stop = min(first + _SHARE, len(each.tickets))
            if stop > done:
                written = max(0, done - first)
                yield Share(job, spec, name, fingerprint_of(spec), number, first, stop, written)
        done -= len(each.tickets)


def _named(agents: Sequence[str] | Mapping[str, str], models: Path | None) -> dict[str, str]:
    """Each agent's spec by its name; where two would get one name, their specs serve as names."""
    if isinstance(agents, Mapping):
        given = [(str(name), _spec(spec)) for name, spec in agents.items()]
    else:
        given = [_split(_spec(text)) for text in ([agents] if isinstance(agents, str) else agents)]
    if not given:
        raise WorkflowBenchError("name at least one agent")
    given = [each for name, spec in given for each in _each_seed(name, spec)]
    usual = [
        name or (spec if is_text_agent(spec, models) else cached_entrant(spec).name)
        for name, spec in given
    ]
    names = [
        name or (own if usual.count(own) == 1 else spec)
        for own, (name, spec) in zip(usual, given, strict=True)
    ]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise WorkflowBenchError(f"the agent {repeated[0]} is named twice")
    return {name: spec for name, (_, spec) in zip(names, given, strict=True)}


def _each_seed(name: str, spec: str) -> list[tuple[str, str]]:
    """A folder that `train --seeds` made stands for all its runs."""
    seeds = [] if spec in BUILTIN_AGENTS else seed_folders(Path(spec))
    return [(name and f"{name}/{seed.name}", str(seed)) for seed in seeds] or [(name, spec)]


def _spec(given: object) -> str:
    if not isinstance(given, str | os.PathLike):
        raise WorkflowBenchError(
            f"an agent is given by its spec, such as '__main__:MyAgent', not as {given!r:.60}"
        )
    return str(given)


def _split(text: str) -> tuple[str, str]:
    """The name, if any, and the spec. Either may hold an equals sign, as in a folder `lr=0.1`."""
    cuts = [-1, *(place for place, letter in enumerate(text) if letter == "=")]
    folders = (cut for cut in cuts if text[cut + 1 :] and os.path.lexists(text[cut + 1 :]))
    cut = next(folders, cuts[-1])
    return text[: max(cut, 0)], text[cut + 1 :]


def manifest_for(suite: Suite, seed: int, specs: Mapping[str, str] | None = None) -> Manifest:
    """Of a run of these discrete agents, given as specs by name."""
    specs, schedule = specs or {}, cached_schedule(suite.model_dump_json(), seed)
    entrants = {name: cached_entrant(spec) for name, spec in specs.items()}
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
            "agents": {name: {"family": e.family, "seed": e.seed} for name, e in entrants.items()},
            "flaw_modules": {flaw.name: flaw.function.__module__ for flaw in flaws},
            "source_notes": source_notes(suite.source()),
        },
    )
