import sys
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from workflowbench.cli.options import DEFAULT_RUNS, DatabaseLocation, Runs
from workflowbench.errors import WorkflowBenchError, import_extra

command = typer.Typer(help="Manage the monitoring server's access tokens.", rich_markup_mode=None)


def _open(runs: Path, location: str | None, *, new: bool = False) -> tuple[ModuleType, Any]:
    if not (new or location or runs.is_dir()):
        raise WorkflowBenchError(f"there is no folder {runs}; give the server's --runs")
    tokens = import_extra("workflowbench.monitor.server.tokens", "monitor")
    from workflowbench.monitor.server.database import open_database

    return tokens, open_database(runs, location)


@command.command()
def create(
    name: str,
    role: Annotated[
        str, typer.Option(help="viewer (can read) or operator (can also change).")
    ] = "viewer",
    runs: Runs = DEFAULT_RUNS,
    database: DatabaseLocation = None,
) -> None:
    """Create a token and print it, only this once. From then on, every request needs a token."""
    tokens, opened = _open(runs, database, new=True)
    print(tokens.create(opened, name, role))
    if not database:
        print(f"This token guards only the server of --runs {runs.resolve()}", file=sys.stderr)


@command.command("list")
def list_tokens(runs: Runs = DEFAULT_RUNS, database: DatabaseLocation = None) -> None:
    """Print each token's name and role."""
    tokens, opened = _open(runs, database)
    with opened.reading() as session:
        for token in tokens.listed(session):
            print(f"{token.name}\t{'revoked' if token.revoked else token.role}")


@command.command()
def revoke(name: str, runs: Runs = DEFAULT_RUNS, database: DatabaseLocation = None) -> None:
    """Revoke a token, with immediate effect."""
    tokens, opened = _open(runs, database)
    tokens.revoke(opened, name)
