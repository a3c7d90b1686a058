from pathlib import Path
from typing import Annotated

import typer


def command(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR", help="Benchmark or training folders, or Inspect logs."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(help="Where to write. By default DIR itself, or ./report for several."),
    ] = None,
) -> None:
    """Write the report of a run, or one that compares several."""
    from workflowbench.cli.output.reports import print_report
    from workflowbench.evaluation.inspect.logs import run_folders
    from workflowbench.evaluation.report.files import write_report

    folders = run_folders(folders)
    report = write_report(folders, out or (folders[0] if len(folders) == 1 else Path("report")))
    print_report(report)
