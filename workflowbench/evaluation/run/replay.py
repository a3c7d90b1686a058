"""Stored episodes, played again: finding them, marking what went wrong, and their causes."""

import contextlib
import json
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.evaluation.run.causes import (
    CAUSES,
    add_findings,
    after_replies,
    arguments_in,
    diagnose,
)
from workflowbench.evaluation.run.episode import Episode
from workflowbench.evaluation.run.plans import RunPlans
from workflowbench.evaluation.run.schedule import Schedule
from workflowbench.evaluation.run.simulated import SimulatedSchedule
from workflowbench.evaluation.run.store import Transcript, find_transcripts, stored_episodes
from workflowbench.evaluation.run.trace import Trace
from workflowbench.evaluation.suite import MAX_TRIALS, suite_of
from workflowbench.printable import visible
from workflowbench.runs.manifest import read_manifest
from workflowbench.simulator.kernel.codes import action_count
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.workflows.flaw_registry import (
    BUILTIN_FLAWS,
    CONTROLS,
    Condition,
    is_generated,
    registered_among,
)

_IDS_KEPT_FOR_ADVICE = 2000
_BUILTIN = (*CONTROLS, *BUILTIN_FLAWS)


class Replayer:
    """Plays a benchmark folder's episodes again, and keeps the tasks that it builds for them.

    Args:
        folder: The benchmark folder.
        trusted: Whether the modules and servers that the folder names may be run. Reading a folder
            must run none, as it may be someone else's.
    """

    def __init__(self, folder: Path, *, trusted: bool) -> None:
        self.folder, self._trusted = folder, trusted
        self._manifest = read_manifest(folder, "benchmark")
        self._schedules: dict[tuple[str, str], Schedule[Any]] = {}

    def schedule(self, episode: Episode) -> Schedule[Any]:
        """Return the part of the suite that the episode was played in."""
        is_builtin = episode.condition in _BUILTIN
        key = "" if is_builtin else episode.condition, json.dumps(episode.sweep)
        if key not in self._schedules:
            if not self._trusted:
                self._check_runs_nothing(episode.condition)
            seed = self._manifest.config.get("seed", 0)
            suite = suite_of(self.folder, episode)
            if is_builtin:  # these share their tasks, which may be slow to build
                named = self._manifest.config["suite"].get("conditions", _BUILTIN)
                alike = [name for name in named if name in _BUILTIN]
                suite = suite.model_copy(update={"conditions": alike})
            schedule = suite.schedule(seed)
            if is_generated(episode.condition):
                schedule.use_plans(self._plans)
            self._schedules[key] = schedule
        return self._schedules[key]

    @cached_property
    def _plans(self) -> RunPlans:
        return RunPlans.stored(self.folder, self._manifest)

    def _check_runs_nothing(self, condition: str) -> None:
        suite = self._manifest.config.get("suite")
        if not isinstance(suite, dict) or "conditions" not in suite:
            raise WorkflowBenchError("its manifest does not hold its whole suite")
        named = self._manifest.benchmark_details.get("flaw_modules", {}).get(condition)
        if ":" in condition and not is_generated(condition):
            is_foreign = condition.partition(":")[0] not in sys.modules
        else:
            is_foreign = named is not None and not registered_among([condition])
        if is_foreign or suite.get("world") not in (None, "office"):
            raise WorkflowBenchError("playing it again would run code that the folder names")

    def trace(self, episode: Episode, transcript: Transcript | None = None) -> Trace | None:
        """Return the episode's marked plan and steps, or None if only its transcript shows it."""
        if episode.trace:
            return episode.trace
        return self.schedule(episode).trace(episode, transcript.turns if transcript else ())

    def with_causes(self, episodes: Sequence[Episode]) -> list[Episode]:
        """Fill in what was stored without causes. One that cannot be played again gets none."""
        found = list(episodes)
        groups: dict[object, list[int]] = {}
        for place, episode in enumerate(found):
            if episode.first_calls is None and episode.cause is None:
                groups.setdefault((episode.condition, *episode.sweep.items()), []).append(place)
        for places in groups.values():
            with contextlib.suppress(WorkflowBenchError):
                self._diagnose([found[place] for place in places])
            for place in places:
                episode = found[place]
                if episode.crash or episode.unreadable or episode.success is None:
                    found[place] = after_replies(episode, episode.unreadable or 0).settled()
        return found

    def _diagnose(self, episodes: Sequence[Episode]) -> None:
        if episodes[0].interface == "plan" or episodes[0].harm is not None:
            return  # a live episode has its cause from when it was played
        schedule = self.schedule(episodes[0])
        if not isinstance(schedule, SimulatedSchedule):
            return
        packed, seed = schedule.packed, key_of(schedule.seed)
        columns = {
            condition.severity: at
            for at, condition in enumerate(packed.conditions)
            if condition.name == episodes[0].condition
        }
        # Stored numbers become indexes in compiled code, which checks none.
        allowed = set(range(action_count(packed.width)))
        episodes = [
            e
            for e in episodes
            if e.severity in columns and 0 <= e.trial < MAX_TRIALS and allowed.issuperset(e.actions)
        ]
        rows = [(seed, e.trial, packed.task_index(e.task), columns[e.severity]) for e in episodes]
        keys = np.array(rows, np.int64).reshape(-1, 4)
        if not packed.applies()[keys[:, 2], keys[:, 3]].all():
            raise WorkflowBenchError("its flaw has changed")
        spoken = {(e.agent, e.id): e for e in episodes if e.interface == "text"}
        written = {
            key: arguments_in(
                transcript.turns,
                schedule.begun(e.task, Condition(e.condition, e.severity), e.trial),
            )
            for key, transcript in find_transcripts(self.folder, spoken).items()
            for e in [spoken[key]]
        }
        letters = [written.get((e.agent, e.id)) for e in episodes] if spoken else []
        findings = diagnose(packed, keys, [e.actions for e in episodes], letters)
        stored = np.array([(e.success is True, e.calls, e.steps) for e in episodes])
        same = (findings.outcomes == stored.reshape(-1, 3)).all(axis=1)
        for place, episode in enumerate(episodes if spoken else ()):
            if episode.interface == "text":
                same[place] &= len(letters[place] or "") == episode.steps
        add_findings(episodes, findings, same.tolist())


def find_episodes(folder: Path, wanted: str, agent: str | None = None) -> list[Episode]:
    """Return every agent's play of the episode with this id, or on this line, counted from 0."""
    read_manifest(folder, "benchmark")
    found: dict[str, Episode] = {}
    near: dict[str, None] = {}
    agents: set[str] = set()
    lines = 0
    for lines, episode in enumerate(stored_episodes(folder), start=1):
        agents.add(episode.agent)
        if wanted in (episode.id, str(lines - 1)):
            found[episode.agent] = episode
        elif len(near) < _IDS_KEPT_FOR_ADVICE or wanted.startswith(episode.task):
            near[episode.id] = None
    if not found and wanted.isdigit():
        raise WorkflowBenchError(f"{folder} holds episodes 0 to {lines - 1}, not {wanted}")
    if not found and wanted in agents:
        raise WorkflowBenchError(f"{wanted!r} is an agent, not an episode; give it after --agent")
    if not found:
        raise unknown_name("episode", wanted, near)
    if agent is not None and agent not in found and wanted.isdigit():
        return find_episodes(folder, next(iter(found.values())).id, agent)
    if agent is not None:
        check_choice("agent", agent, found)
    return list(found.values()) if agent is None else [found[agent]]


def select_episodes(
    folder: Path, *, agent: str | None, flaw: str | None, failed: bool, cause: str | None
) -> list[Episode]:
    """Return the episodes of an agent and a flaw, or `flaw/severity`, in the order of the file.

    With `failed`, or a `cause`, only those that were lost.
    """
    replayer = Replayer(folder, trusted=True)
    if cause is not None:
        check_choice("cause", cause, CAUSES)
    agents: dict[str, None] = {}
    conditions: dict[str, None] = {}
    chosen: dict[tuple[str, str], Episode] = {}
    for episode in stored_episodes(folder):
        names = episode.condition, str(Condition(episode.condition, episode.severity))
        agents[episode.agent] = conditions[names[0]] = conditions[names[1]] = None
        if agent in (None, episode.agent) and flaw in (None, *names):
            chosen[episode.agent, episode.id] = episode
    for what, name, known in (("agent", agent, agents), ("flaw", flaw, conditions)):
        if name is not None:
            check_choice(what, name, known)
    kept = [e for e in chosen.values() if e.success is False or not (failed or cause)]
    return [e for e in replayer.with_causes(kept) if cause in (None, e.cause)]


def verdict(episode: Episode) -> str:
    """Return how the episode ended, and why if it was lost, as a sentence."""
    if episode.success is None:
        return f"Not scored: {episode.error or ''}"
    why = ""
    if episode.cause:
        why = f" It {CAUSES.get(episode.cause, 'failed')} ({episode.cause})."
    # In the simulator the budget counts steps, of which checks and renewals are no calls.
    steps = f"{episode.steps} step{'s' * (episode.steps != 1)}, " * (episode.harm is None)
    return (
        f"{'Success' if episode.success else 'Failure'}: progress {episode.progress:.0%}, {steps}"
        f"{episode.calls} calls ({episode.oracle_calls} would do).{why}"
    )


def endnotes(episode: Episode) -> list[str]:
    """Return what else there is to say of how an episode ended, a line each."""
    lines = []
    if episode.success is False and episode.progress == 1 and episode.harm is None:
        lines.append(
            "Each stage was right at some time, but success takes a finish with every goal right."
        )
    if episode.differences:
        lines.append("The end state, against the right one:")
        lines += [f"  {line}" for line in episode.differences.split("\n")]
    if episode.claimed is not None:
        lines.append(f"The agent claimed {'success' if episode.claimed else 'failure'}.")
    if episode.crash:
        lines.append(f"The agent {episode.crash}")
    return lines


def replay(folder: Path, episode: Episode) -> str:
    """Return the episode in words: the task, what the flaw did to its plan, and each step."""
    replayer = Replayer(folder, trusted=True)
    (episode,) = replayer.with_causes([replace(episode)])
    key = (episode.agent, episode.id)
    spoken: Collection[tuple[str, str]] = [key] if episode.interface == "text" else []
    transcript = find_transcripts(folder, spoken).get(key)
    said = str(transcript or "Its transcript is missing.") if spoken else None
    trace = replayer.trace(episode, transcript)
    return "\n".join(
        [
            visible(f"{episode.agent} on {episode.id}"),
            *replayer.schedule(episode).replay(episode, said),
            *(trace.in_words(episode.cause, episode.cause_step) if trace else ()),
            *map(visible, [*endnotes(episode), verdict(episode)]),
        ]
    )
