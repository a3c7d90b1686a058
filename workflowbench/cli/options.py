"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

World = Annotated[
    str | None,
    typer.Option(
        metavar="SPEC",
        help="Play on tools that really run: office, a world file, bfcl:PATH or module:attribute.",
    ),
]
CatalogFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Your own tools.")]
RealTools = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SPEC",
        help="FILE.py, MODULE, MODULE:ATTRIBUTE, plugin:NAME, 'mcp:COMMAND' or "
        "'mcp:URL --token-env NAME'. Repeat it for several.",
    ),
]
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
Seed = Annotated[int | None, typer.Option(min=0, help="Decides the fault draws; 0 by default.")]
ShareReplies = Annotated[
    bool, typer.Option("--share-replies", help="Reuse, and add to, the replies of other runs.")
]

# The monitoring server
Runs = Annotated[Path, typer.Option(help="The folder whose runs are watched.")]
DatabaseLocation = Annotated[
    str | None,
    typer.Option(
        envvar="WORKFLOWBENCH_DATABASE",
        help="An SQLite file or a postgresql:// URL. By default, .monitor.db in the runs folder.",
    ),
]
DEFAULT_RUNS = Path("results")


# Language models and other text agents
Strategy = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAMES", help="For text agents: baseline, optimal (the default) or cot, by commas."
    ),
]
Models = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Names models, with endpoints and prices.")
]
Concurrency = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Text episodes in flight; 32 by default.")
]
MaxTokens = Annotated[
    int | None,
    typer.Option(
        min=1,
        help="A model's longest reply, reasoning included. By default as in --models, or else "
        "32,768 (512 for hf:).",
    ),
]
Temperature = Annotated[
    float | None,
    typer.Option(
        min=0, help="A model's temperature. By default as in --models, or 0 (gemini: its own)."
    ),
]
SystemPrompt = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="A system prompt for every model. By default as in --models."
    ),
]
ShareRepliesOrNot = Annotated[
    bool | None,
    typer.Option(
        "--share-replies/--no-share-replies", help="Reuse, and add to, the replies of other runs."
    ),
]
MaxCost = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="Stop before spending more than this.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Start a paid run without asking.")]


# Questions on tables
CodeModel = Annotated[str, typer.Option(metavar="SPEC", help="The model that writes the code.")]
CodeSeconds = Annotated[float, typer.Option(help="The timeout for each run of the code.")]
CodeTokens = Annotated[int | None, typer.Option(min=1, help="The token limit for each reply.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
HeaderRow = Annotated[
    int | None, typer.Option(min=0, help="The header's row, from 1; 0 if there is none.")
]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark: . or ,")]
Dates = Annotated[str | None, typer.Option(help="day-first or month-first.")]
FirstYear = Annotated[
    int | None, typer.Option(help="The earliest year that two digits stand for, such as 1930.")
]
Encoding = Annotated[
    str | None, typer.Option(help="Of a table that is not UTF-8, such as cp1252 or cp1250.")
]


RayOption = Annotated[
    str | None,
    typer.Option(
        "--ray",
        metavar="[ADDRESS]",
        help="Work on Ray: the cluster at HOST:PORT or auto, or else a private one here.",
    ),
]


def with_ray_address(arguments: Sequence[str]) -> list[str]:
    """Give a bare --ray its value, since Typer has no option whose value may be left out."""
    filled = list(arguments)
    for place, (argument, following) in enumerate(zip(arguments, [*filled[1:], ""], strict=False)):
        is_address = following in ("auto", "local") or (":" in following and following[0] != "-")
        if argument == "--ray" and not is_address:
            filled[place] = "--ray=local"
    return filled
