"""Playing a stored episode again, step by step."""

from pathlib import Path

from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.evaluation.run.episode import EPISODES_FILE, Episode
from workflowbench.evaluation.run.play import Played, describe
from workflowbench.evaluation.run.transcripts import find_transcripts
from workflowbench.evaluation.suite import suite_of
from workflowbench.printable import visible
from workflowbench.runs.lines import read_records
from workflowbench.runs.manifest import read_manifest
from workflowbench.simulator.kernel.draws import key_of
from workflowbench.simulator.simulation import Simulation
from workflowbench.simulator.tasks.packed_tasks import PackedTasks
from workflowbench.workflows.flaw_registry import Condition, inject_flaw

_IDS_KEPT_FOR_ADVICE = 2000


def find_episodes(folder: Path, wanted: str, agent: str | None = None) -> list[Episode]:
    """Every agent's play of the episode with this id, or the one on this line (counted from 0)."""
    read_manifest(folder, "benchmark")
    found: dict[str, Episode] = {}
    near: dict[str, None] = {}
    lines = 0
    for lines, episode in enumerate(read_records(folder / EPISODES_FILE, Episode), start=1):
        if wanted in (episode.id, str(lines - 1)):
            found[episode.agent] = episode
        elif len(near) < _IDS_KEPT_FOR_ADVICE or wanted.startswith(episode.task):
            near[episode.id] = None
    if not found and wanted.isdigit():
        raise WorkflowBenchError(f"{folder} holds episodes 0 to {lines - 1}, not {wanted}")
    if not found:
        raise unknown_name("episode", wanted, near)
    if agent is not None and agent not in found and wanted.isdigit():
        return find_episodes(folder, next(iter(found.values())).id, agent)
    if agent is not None:
        check_choice("agent", agent, found)
    return list(found.values()) if agent is None else [found[agent]]


def replay(folder: Path, episode: Episode) -> str:
    """The episode in words: the task, what the flaw did to its plan, and each step."""
    packed = suite_of(folder, episode).packed()
    lines = [f"{episode.agent} on {episode.id}"]
    if episode.interface == "text":
        key = (episode.agent, episode.id)
        lines.append(str(find_transcripts(folder, [key]).get(key, "Its transcript is missing.")))
    else:
        lines.append(_played_again(episode, packed, read_manifest(folder).config["seed"]))
    task = packed.task_at(packed.task_index(episode.task))
    if draft := episode.severity and inject_flaw(task, episode.condition, episode.severity):
        lines.append("Edits to the clean plan, hidden from the agent:")
        lines += [f"  step {edit.at + 1}: {edit.kind} {edit.detail}" for edit in draft.edits]
    if episode.crash:
        lines.append(f"The agent {visible(episode.crash)}")
    if episode.success is None:
        lines.append(f"Not scored: {visible(episode.error or '')}")
    else:
        lines.append(
            f"{'Success' if episode.success else 'Failure'}: progress {episode.progress:.0%}, "
            f"{episode.calls} calls (the oracle needs {episode.oracle_calls})"
        )
    return "\n".join(lines)


def _played_again(episode: Episode, packed: PackedTasks, seed: int) -> str:
    condition = packed.conditions.index(Condition(episode.condition, episode.severity))
    simulation = Simulation(packed)
    simulation.start(packed.task_index(episode.task), condition, episode.trial, key_of(seed))
    for action in episode.actions:
        if not simulation.ended:
            simulation.step(action)
    (again,) = describe(episode.agent, packed, Played.of(simulation))
    compared = ("steps", "calls") if episode.success is None else ("success", "steps", "calls")
    if any(getattr(again, name) != getattr(episode, name) for name in compared):
        raise WorkflowBenchError(
            f"{episode.id} no longer plays as it was stored: have its tasks or its flaw changed?"
        )
    return str(simulation.state())
