"""Playing a stored episode again, step by step."""

from pathlib import Path

from workflowbench.documents import validate
from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.evaluation.episode import EPISODES_FILE, Episode
from workflowbench.evaluation.play import Played, describe
from workflowbench.evaluation.suite import Suite
from workflowbench.runs.lines import read_records
from workflowbench.runs.manifest import MANIFEST_FILE, read_manifest
from workflowbench.simulator.luck import key_of
from workflowbench.simulator.simulation import Simulation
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
    if agent is not None:
        check_choice("agent", agent, found)
    return list(found.values()) if agent is None else [found[agent]]


def replay(folder: Path, episode: Episode) -> str:
    """The episode in words: the task, what the flaw did to its plan, and each step."""
    config = read_manifest(folder, "benchmark").config
    bank = validate(Suite, config.get("suite"), str(folder / MANIFEST_FILE)).bank()
    condition = bank.conditions.index(Condition(episode.condition, episode.severity))
    simulation = Simulation(bank)
    simulation.start(
        bank.task_index(episode.task), condition, episode.trial, key_of(config["seed"])
    )
    for action in episode.actions:
        if not simulation.ended:
            simulation.step(action)
    (again,) = describe(episode.agent, bank, Played.of(simulation))
    if any(
        getattr(again, name) != getattr(episode, name) for name in ("success", "steps", "calls")
    ):
        raise WorkflowBenchError(
            f"{episode.id} no longer plays as it was stored: have its tasks or its flaw changed?"
        )
    lines = [f"{episode.agent} on {episode.id}", str(simulation.state())]
    draft = episode.severity and inject_flaw(simulation.task, episode.condition, episode.severity)
    if draft:
        lines.append("Edits to the clean plan, hidden from the agent:")
        lines += [f"  step {edit.at + 1}: {edit.kind} {edit.detail}" for edit in draft.edits]
    lines.append(
        f"{'Success' if episode.success else 'Failure'}: progress {episode.progress:.0%}, "
        f"{episode.calls} calls (the oracle needs {episode.oracle_calls})"
    )
    return "\n".join(lines)
