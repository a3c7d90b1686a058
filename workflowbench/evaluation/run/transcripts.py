"""transcripts.jsonl: all that was said in each episode of a text agent."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from workflowbench.errors import refuse_newer
from workflowbench.printable import visible
from workflowbench.runs.lines import read_records
from workflowbench.simulator.text.turn import Turn

TRANSCRIPTS_FILE = "transcripts.jsonl"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Transcript:
    """`endpoints` names the one that gave each of the model's replies."""

    agent: str
    id: str
    turns: list[Turn]
    endpoints: list[str] = field(default_factory=list)
    format_version: int = FORMAT_VERSION

    def __str__(self) -> str:
        """What was said is indented, and its control codes spelt out, so it stays text."""
        lines = []
        for turn in self.turns:
            lines += [f"{turn.speaker}:", *(f"  {visible(line)}" for line in turn.text.split("\n"))]
        return "\n".join(lines)


def find_transcripts(
    folder: Path, wanted: Collection[tuple[str, str]]
) -> dict[tuple[str, str], Transcript]:
    """The latest transcript of each (agent, episode id) that has one."""
    path = folder / TRANSCRIPTS_FILE
    found = {}
    for transcript in read_records(path, Transcript) if wanted and path.exists() else ():
        refuse_newer(transcript.format_version, FORMAT_VERSION, path)
        if (transcript.agent, transcript.id) in wanted:
            found[transcript.agent, transcript.id] = transcript
    return found
