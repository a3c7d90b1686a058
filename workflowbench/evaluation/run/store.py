"""A benchmark folder's episodes.jsonl and transcripts.jsonl, and the rule for resuming them."""

import gzip
import io
import json
import shutil
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from workflowbench.documents import parse_lines
from workflowbench.errors import WorkflowBenchError, refuse_newer
from workflowbench.evaluation.run.episode import EPISODES_FILE, Episode
from workflowbench.llm.messages import well_formed
from workflowbench.printable import visible
from workflowbench.runs.lines import append_lines, append_text, read_lines, read_records
from workflowbench.runs.manifest import Manifest
from workflowbench.simulator.text.turn import Turn
from workflowbench.storage import write_atomically

TRANSCRIPTS_FILE = "transcripts.jsonl"
FORMAT_VERSION = 1

COMPRESSED_FILE = f"{EPISODES_FILE}.gz"
# A manifest's `details.episodes_format`. At 2, the episodes are compressed when the run finishes.
# A smaller run than this stays at 1: it would save little, and a plain file is easier to read.
EPISODES_FORMAT, FEWEST_COMPRESSED = 2, 100_000

_GZIP_LEVEL = 6  # the highest takes twice the time to save a tenth

Item = TypeVar("Item")


@dataclass(frozen=True)
class Transcript:
    """All that was said in an episode, and the endpoint that gave each of the model's replies."""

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


class EpisodeStore:
    """Appends episodes to a folder, and says which of them it lacked when it was first asked.

    An episode is done once its latest line has a score. Those that could not be run are played
    again after all the others, so that they block nothing.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / EPISODES_FILE

    @cached_property
    def scored(self) -> dict[str, dict[str, bool]]:
        """Whether each stored episode has a score, by agent and then by id, in the file's order."""
        scored: dict[str, dict[str, bool]] = defaultdict(dict)
        is_plain = self._path.exists()
        for row in (
            read_lines(self._path) if is_plain else _read_compressed(self._folder, json.loads)
        ):
            episode_id = sys.intern(str(row.get("id")))  # every agent has the same ids
            scored[str(row.get("agent"))][episode_id] = row.get("success") is not None
        return scored

    def left(self, items: Iterable[Item], key: Callable[[Item], tuple[str, str]]) -> list[Item]:
        """Return the items to play, in order. `key` gives an item's agent and episode id."""

        def state(item: Item) -> bool | None:
            agent, episode_id = key(item)
            return self.scored[agent].get(episode_id)

        left = (item for item in items if not state(item))
        return sorted(left, key=lambda item: state(item) is not None)

    def check(self, agent: str, ids: Sequence[str], in_order: bool = False) -> None:
        """Refuse a file with other episodes of an agent than `ids`, or with them out of order."""
        places = {episode_id: place for place, episode_id in enumerate(ids)}
        for place, episode_id in enumerate(self.scored[agent]):
            if episode_id not in places or (in_order and places[episode_id] != place):
                raise WorkflowBenchError(
                    f"{self._path} has been edited ({episode_id} of {agent} is out of place), so "
                    "it cannot be resumed; choose another --out"
                )

    def append_encoded(self, lines: str) -> None:
        """Append episodes that a worker has encoded."""
        self._decompress()
        append_text(self._path, lines)

    def append(self, episode: Episode, transcript: Transcript) -> None:
        """Append a text agent's episode. Its transcript goes first, so that none is missing."""
        append_lines(self._folder / TRANSCRIPTS_FILE, [well_formed(asdict(transcript))])
        self._decompress()
        append_lines(self._path, [well_formed(episode.settled().as_row())])

    def compress(self) -> None:
        """Replace episodes.jsonl by its gzip. If a kill leaves both, the plain one stands."""
        if self._path.exists():
            content = io.BytesIO()
            with (
                self._path.open("rb") as plain,
                gzip.GzipFile("", "wb", _GZIP_LEVEL, content, mtime=0) as compressed,
            ):
                shutil.copyfileobj(plain, compressed, 2**20)
            write_atomically(self._folder / COMPRESSED_FILE, content.getvalue())
            self._path.unlink()

    def _decompress(self) -> None:
        compressed = self._folder / COMPRESSED_FILE
        if compressed.exists() and not self._path.exists():
            write_atomically(self._path, gzip.decompress(compressed.read_bytes()))
            compressed.unlink()


def is_to_compress(manifest: Manifest, folder: Path) -> bool:
    """Return whether the run's episodes end up compressed, refusing a format that is newer."""
    version = manifest.details.get("episodes_format")
    refuse_newer(version, EPISODES_FORMAT, folder / EPISODES_FILE)
    return bool(version == EPISODES_FORMAT)


def stored_episodes(folder: Path) -> Iterator[Episode]:
    """Stream a folder's episodes, plain or compressed, those that later lines replace included."""
    if (folder / EPISODES_FILE).exists():
        return read_records(folder / EPISODES_FILE, Episode)
    return _read_compressed(folder, TypeAdapter(Episode).validator.validate_json)


def episodes_at(folder: Path, lines: Collection[int]) -> dict[int, Episode]:
    """Return the episodes on these lines of a file that has been read, without parsing the rest."""
    path, found = folder / EPISODES_FILE, {}
    validate = TypeAdapter(Episode).validator.validate_json
    with path.open("rb") if path.exists() else _opened(folder / COMPRESSED_FILE) as file:
        for place, (_, line) in enumerate(parse_lines(file, path, bytes)):
            if place in lines:
                found[place] = validate(line)
    return found


def _opened(compressed: Path) -> io.BufferedReader:
    return io.BufferedReader(gzip.GzipFile(compressed), 2**20)


def _read_compressed(folder: Path, parse: Callable[[bytes], Any]) -> Iterator[Any]:
    path = folder / COMPRESSED_FILE
    if not path.exists():
        return
    try:
        with _opened(path) as file:
            yield from (row for _, row in parse_lines(file, path, parse))
    except (OSError, EOFError, zlib.error) as error:
        raise WorkflowBenchError(f"cannot read {path}: {error}") from error


def find_transcripts(
    folder: Path, wanted: Collection[tuple[str, str]]
) -> dict[tuple[str, str], Transcript]:
    """Return the latest transcript of each (agent, episode id) that has one."""
    path = folder / TRANSCRIPTS_FILE
    found = {}
    for transcript in read_records(path, Transcript) if wanted and path.exists() else ():
        refuse_newer(transcript.format_version, FORMAT_VERSION, path)
        if (transcript.agent, transcript.id) in wanted:
            found[transcript.agent, transcript.id] = transcript
    return found
