"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

CatalogFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Your own tools.")]
TasksFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Your own tasks.")]
OverlayFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Corrections to the catalog.")
]
BenchmarkFolder = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="An interrupted run there resumes. By default, new under results/."
    ),
]
