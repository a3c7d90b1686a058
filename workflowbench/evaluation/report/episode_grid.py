"""The page's heat map of agents and flaws, and the lost episodes that each of its cells opens."""

import html
import inspect
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import matplotlib as mpl
import numpy as np
import pandas as pd

from workflowbench.command_lines import command_line
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.analysis.losses import named_causes
from workflowbench.evaluation.analysis.results import BenchmarkRun
from workflowbench.evaluation.analysis.scores import twin_rows
from workflowbench.evaluation.report import style
from workflowbench.evaluation.report.tables import change_from
from workflowbench.evaluation.run.causes import CAUSES
from workflowbench.evaluation.run.episode import Episode
from workflowbench.evaluation.run.replay import Replayer, endnotes, verdict
from workflowbench.evaluation.run.store import episodes_at, find_transcripts
from workflowbench.evaluation.run.trace import Trace, pointer, shortened
from workflowbench.printable import visible
from workflowbench.workflows.flaw_registry import CLEAN, NO_PLAN, is_generated, registered_among

MEANINGS = {
    CLEAN: "The correct plan.",
    NO_PLAN: "The request alone, with no plan.",
    "missing_middle": "Steps that the task needs are left out.",
    "order_flaw_swap": "Steps come before those that they depend on.",
    "semantic_mismatch": "The right tool is replaced by a look-alike that gives the wrong content.",
    "semantic_drift": "From some step on, the plan heads for a similar but wrong goal.",
    "tool_misuse": "The right tool is replaced by an unrelated one.",
    "parameter_error": "An argument is missing or mistyped, so the call is refused.",
    "wrong_wiring": "A step gets a wrong input or value, and no error says so.",
    "redundant_steps": "Steps are repeated, or needless ones are added.",
    "missing_validation": "The checks after unreliable tools are left out.",
}

_EXAMPLES = 3
_LONGEST_LINE, _LONGEST_REQUEST, _LONGEST_TRANSCRIPT = 400, 2000, 12_000
_MOST_LINES = 80
_MARKUP_OF_A_LINE, _MARKUP_OF_AN_EPISODE = 70, 600  # bytes


@dataclass(frozen=True)
class ShownEpisode:
    """An episode as the page shows it. Without a `trace`, one of its `notes` says why."""

    verdict: str
    pointed: tuple[int, ...]  # places among the trace's steps
    pointer: str
    trace: Trace | None
    notes: tuple[str, ...]
    transcript: str

    @property
    def size(self) -> int:
        """About how many bytes of the page it takes."""
        lines = (*self.trace.plan, *self.trace.steps) if self.trace else ()
        texts = [self.verdict, *self.notes, self.transcript, *(e.text + e.mark for e in lines)]
        texts += [self.trace.request] if self.trace else []
        return _bytes("".join(texts)) + _MARKUP_OF_A_LINE * len(lines) + _MARKUP_OF_AN_EPISODE


@dataclass(frozen=True)
class LostEpisode:
    """A lost episode, and its `twin`: the same agent's on the same seed under the clean plan."""

    id: str
    cause: str
    shown: ShownEpisode
    twin: ShownEpisode | None


@dataclass(frozen=True)
class GridCell:
    """One agent under one condition. `causes` are in words, with their shares of its failures."""

    agent: str
    success: str
    change: str
    colours: tuple[str, str]  # of the cell and of its text
    tally: str
    causes: tuple[tuple[str, str], ...]
    command: str
    examples: list[LostEpisode] = field(default_factory=list)


@dataclass(frozen=True)
class GridRow:
    condition: str
    meaning: str
    cells: tuple[GridCell | None, ...]


@dataclass(frozen=True)
class EpisodeGrid:
    agents: tuple[str, ...]
    rows: tuple[GridRow, ...]


def episode_grid(
    results: pd.DataFrame, agents: Sequence[str], runs: Sequence[BenchmarkRun], room: int
) -> EpisodeGrid:
    """Return the grid of one setting's episodes. Its examples take at most `room` bytes."""
    twins = twin_rows(results, CLEAN)
    rows = results[["agent", "condition", "task", "stages", "run", "line", "success", "drop"]]
    rows = rows.assign(
        cause=named_causes(results),
        twin_line=np.where(twins >= 0, results["line"].to_numpy()[twins], -1),
    )
    by_name = {run.name: run for run in runs}
    cells, chosen = {}, {}
    for key, own in rows[rows["success"].notna()].groupby(["condition", "agent"], observed=True):
        cells[key] = _cell(own, by_name[own["run"].iloc[0]])
        chosen[key] = list(_examples_among(own[own["cause"].notna()]))
    everyone = [row for own in chosen.values() for row in own]
    readers = {run.name: _Reader(run, [r for r in everyone if r.run == run.name]) for run in runs}
    # Every cell gets its first example before any gets a second, and the best agents go first.
    for place, key in itertools.product(
        range(_EXAMPLES), sorted(cells, key=lambda key: agents.index(key[1]))
    ):
        if place < len(chosen[key]) and room > 0:
            row = chosen[key][place]
            example = readers[row.run].example(row.line, row.twin_line, row.cause)
            size = example.shown.size + (example.twin.size if example.twin else 0)
            if (room := room - size) >= 0:
                cells[key].examples.append(example)
    conditions = sorted(dict.fromkeys(name for name, _ in cells), key=lambda name: name == NO_PLAN)
    return EpisodeGrid(
        tuple(agents),
        tuple(
            GridRow(name, _meaning(name), tuple(cells.get((name, agent)) for agent in agents))
            for name in conditions
        ),
    )


def cause_in_words(cause: str) -> str:
    return CAUSES.get(cause, "failed for an unknown cause (the episode does not replay)")


def cut_to(text: str, room: int) -> str:
    """Return as much of the text as takes `room` bytes of the page."""
    kept = text[:room]
    while kept and (size := _bytes(kept)) > room:
        kept = kept[: len(kept) * room // size]
    return text if kept == text else f"{kept}\n[cut short here]"


def _bytes(text: str) -> int:
    return len(html.escape(text).encode(errors="replace"))


def _meaning(condition: str) -> str:
    if is_generated(condition):
        return "A planner wrote the plan."
    described = (inspect.getdoc(flaw.function) for flaw in registered_among([condition]))
    own = (next(described, None) or "A flaw of your own.").partition("\n")[0]
    return MEANINGS.get(condition, own)


def _cell(own: pd.DataFrame, run: BenchmarkRun) -> GridCell:
    agent, condition = own["agent"].iloc[0], own["condition"].iloc[0]
    success, drop = own["success"].astype(float).mean(), own["drop"].mean()
    causes = own["cause"].value_counts()
    causes, lost = causes[causes > 0], causes.sum()
    colour = mpl.colors.to_hex(mpl.colormaps["cividis"](float(success)))
    stored_name = run.stored_name(agent)
    folder = run.name if run.folder.is_absolute() else str(run.folder)  # a page may be shared
    command = ["workflowbench", "replay", folder, "--agent", stored_name, "--flaw", condition]
    return GridCell(
        agent=agent,
        success=f"{100 * success:.0f}",
        change=change_from(drop),
        colours=(colour, style.ink_on(colour)),
        tally=f"The agent failed {lost:,} of {len(own):,} episodes.",
        causes=tuple((cause_in_words(name), f"{n / lost:.0%}") for name, n in causes.items()),
        command=command_line(*command, "--failed"),
    )


def _examples_among(lost: pd.DataFrame) -> Iterator[pd.Series]:
    """Yield an episode of each of the commonest causes, on different tasks of a typical length.

    Those come first whose clean twin was won, since there the plan made the difference.
    """
    if lost.empty:
        return
    oddness = (lost["stages"] - lost["stages"].median()).abs()
    left = lost.iloc[np.lexsort([lost["line"], oddness, lost["drop"].ne(1)])]
    counts = lost["cause"].value_counts()
    for cause in itertools.islice(itertools.cycle(counts.index[counts > 0]), _EXAMPLES):
        if len(fitting := left[left["cause"] == cause]):
            yield (row := fitting.iloc[0])
            left = left[left["task"] != row["task"]]


class _Reader:
    """The chosen episodes of one folder, and their twins."""

    def __init__(self, run: BenchmarkRun, rows: Sequence[pd.Series]) -> None:
        lines = {int(line) for row in rows for line in (row.line, row.twin_line)} - {-1}
        self._replayer = Replayer(run.folder, trusted=False)
        stored = episodes_at(run.folder, lines) if lines else {}
        episodes = self._replayer.with_causes(list(stored.values()))
        self._episodes = dict(zip(stored, episodes, strict=True))
        spoken = {(e.agent, e.id) for e in episodes if e.interface == "text"}
        self._transcripts = find_transcripts(run.folder, spoken)
        self._shown: dict[int, ShownEpisode] = {}

    def example(self, line: int, twin_line: int, cause: str) -> LostEpisode:
        for each in {line, twin_line} - {-1, *self._shown}:
            self._shown[each] = self._show(self._episodes[each])
        twin = self._shown.get(twin_line)
        return LostEpisode(self._episodes[line].id, cause_in_words(cause), self._shown[line], twin)

    def _show(self, episode: Episode) -> ShownEpisode:
        transcript = self._transcripts.get((episode.agent, episode.id))
        notes, trace = endnotes(episode), None
        pointed: list[int] = []
        try:
            trace = self._replayer.trace(episode, transcript)
        except WorkflowBenchError as error:
            notes.append(f"Its steps are not shown: {error}.")
        if trace:
            request = "\n".join(map(visible, trace.request.split("\n")))
            trace, pointed = trace.pointing_at(episode.cause_step)
            # The first wrong step must not fall in the part that is left out.
            start = max(0, min(max(pointed, default=0) + 10, len(trace.steps)) - _MOST_LINES)
            pointed = [at - start for at in pointed]
            steps = trace.steps[start : start + _MOST_LINES]
            if left_out := len(trace.steps) - len(steps):
                notes.append(f"{left_out:,} more steps are left out here.")
            lines = Trace("", trace.plan[:_MOST_LINES], steps).rewritten(_as_line)
            trace = Trace(shortened(request, _LONGEST_REQUEST), lines.plan, lines.steps)
        said = cut_to(str(transcript), _LONGEST_TRANSCRIPT) if transcript else ""
        return ShownEpisode(
            verdict=_as_line(verdict(episode)),
            pointed=tuple(pointed),
            pointer=pointer(episode.cause).capitalize(),
            trace=trace,
            notes=tuple(map(_as_line, notes)),
            transcript=said,
        )


def _as_line(text: str) -> str:
    return visible(shortened(text, _LONGEST_LINE))
