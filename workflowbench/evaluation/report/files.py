"""Run folders in, report out: report.html, plots, tables and CSV files."""

import contextlib
import gc
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from workflowbench.agents.folders import each_run
from workflowbench.errors import WorkflowBenchError
from workflowbench.evaluation.analysis.results import Folders, find_runs, paths_of, read_episodes
from workflowbench.evaluation.report.page import ReportSection, render_page
from workflowbench.evaluation.report.style import paper_style
from workflowbench.evaluation.report.suite_section import suite_section
from workflowbench.evaluation.report.tables import to_csv
from workflowbench.evaluation.report.training_section import training_section
from workflowbench.runs.manifest import read_manifest
from workflowbench.storage import write_atomically

PAGE_FILE = "report.html"
_INDEX_FILE = ".report-files"
_ROOM_FOR_EPISODES = 2_400_000  # bytes of the page, whose plots and tables take up to as many


@dataclass(frozen=True)
class Report:
    """A written report. It has a section for each suite, and one for any training runs."""

    page: Path
    sections: tuple[ReportSection, ...]
    warnings: tuple[str, ...]


def write_report(folders: Folders, out: str | os.PathLike[str]) -> Report:
    """Write the HTML report, plots, tables and CSV files for benchmark or training folders.

    An earlier report in `out` is replaced. Other files there are left alone.

    Args:
        folders: A benchmark or training folder, or a list of them.
        out: The folder to write the page, plots and tables to.

    Returns:
        The report, whose `page` is the path of report.html.
    """
    named, out = paths_of([folders]), Path(out)
    runs = each_run(named)
    trained = [folder for folder in runs if read_manifest(folder).kind == "training"]
    benchmarked = [folder for folder in runs if folder not in trained]
    with paper_style(), _without_collecting_cycles():
        suites = _suite_sections(benchmarked) if benchmarked or not trained else []
        sections = (*suites, *([training_section(trained)] if trained else []))
    warnings = (
        ("These runs are of different suites. Each has a section; their scores do not compare.",)
        if len(suites) > 1
        else ()
    )
    files = _files(sections) | {PAGE_FILE: render_page(sections, warnings)}
    _replace_report(out, files, own=[folder.resolve() for folder in named] == [out.resolve()])
    return Report(out / PAGE_FILE, sections, warnings)


@contextlib.contextmanager
def _without_collecting_cycles() -> Iterator[None]:
    """Episodes are millions of objects with no cycles; looking for some takes 13% of a report."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _suite_sections(folders: Sequence[Path]) -> list[ReportSection]:
    runs = find_runs(folders)
    suites = [
        [run for run in runs if run.suite == name]
        for name in dict.fromkeys(run.suite for run in runs)
    ]
    room = _ROOM_FOR_EPISODES // len(suites)
    return [suite_section(read_episodes(alike), alike, room) for alike in suites]


def _files(sections: Sequence[ReportSection]) -> dict[str, str | bytes]:
    """Return the files by their path in the report, numbering any name that is taken."""
    files: dict[str, str | bytes] = {}
    for number, section in enumerate(sections, start=1):
        mark = "" if number == 1 or section.title == "training" else f"_{number}"
        for block in section.blocks:
            for plot in block.plots:
                files |= {
                    f"{plot.name}{mark}.{suffix}": data for suffix, data in plot.files.items()
                }
            for name, table in block.tables.items():
                files[f"tables/{name}{mark}.tex"] = table.to_latex()
                files[f"tables/{name}{mark}.md"] = table.to_markdown()
    for name in dict.fromkeys(name for section in sections for name in section.data):
        parts = [section.data[name] for section in sections if name in section.data]
        files[f"{name}.csv"] = to_csv(pd.concat(parts, ignore_index=True))
    return files


def _replace_report(out: Path, files: dict[str, str | bytes], own: bool) -> None:
    """Leave no stale plot of an earlier report, and overwrite nothing that a report did not write.

    In a run's `own` folder the report's names are its own, even if a copy has lost the index.
    """
    index = out / _INDEX_FILE
    listed = set(index.read_text("utf-8").splitlines()) if index.is_file() else set()
    present = {
        path.relative_to(out).as_posix() for glob in ("*", "tables/*") for path in out.glob(glob)
    }
    earlier = listed & present
    if not own and (foreign := sorted(files.keys() & present - earlier)):
        raise WorkflowBenchError(
            f"{out / foreign[0]} exists and is not part of a report; choose another --out"
        )
    try:
        write_atomically(index, "\n".join(sorted({*files, *earlier})) + "\n")
        for name, content in files.items():
            write_atomically(out / name, content)
        for name in earlier - files.keys():
            (out / name).unlink()
        write_atomically(index, "\n".join(sorted(files)) + "\n")
    except OSError as error:
        raise WorkflowBenchError(f"cannot write the report to {out}: {error.strerror}") from error
