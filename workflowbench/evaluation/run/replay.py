"""Playing a stored episode again, step by step."""

from pathlib import Path

from workflowbench.errors import WorkflowBenchError, check_choice, unknown_name
from workflowbench.evaluation.run.episode import EPISODES_FILE, Episode
from workflowbench.evaluation.run.store import find_transcripts
from workflowbench.evaluation.suite import suite_of
from workflowbench.printable import visible
from workflowbench.runs.lines import read_records
from workflowbench.runs.manifest import read_manifest

_IDS_KEPT_FOR_ADVICE = 2000


def find_episodes(folder: Path, wanted: str, agent: str | None = None) -> list[Episode]:
    """Return every agent's play of the episode with this id, or on this line, counted from 0."""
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
    """Return the episode in words: the task, what the flaw did to its plan, and each step."""
    schedule = suite_of(folder, episode).schedule(read_manifest(folder).config["seed"])
    transcript = None
    if episode.interface == "text":
        key = (episode.agent, episode.id)
        transcript = str(find_transcripts(folder, [key]).get(key, "Its transcript is missing."))
    lines = [f"{episode.agent} on {episode.id}", *schedule.replay(episode, transcript)]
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
