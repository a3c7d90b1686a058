"""workflowbench mcp"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from workflowbench.cli import _text


def command(
    suite: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="A built-in suite or a YAML file.")
    ] = "llm",
    name: Annotated[str, typer.Option(help="The agent's name in the results.")] = "mcp",
    strategy: _text.Strategy = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides the luck.")] = 0,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="An interrupted run there resumes. By default, new under results/."
        ),
    ] = None,
    catalog: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own tools.")] = None,
    tasks: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own tasks.")] = None,
    overlay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Corrections to the catalog.")
    ] = None,
) -> None:
    """Serve a suite over stdio, for an agent in any language."""
    from workflowbench.errors import import_extra

    import_extra("mcp.server", "mcp")
    from workflowbench.evaluation.mcp_server import build_server
    from workflowbench.evaluation.mcp_session import open_session
    from workflowbench.evaluation.suite import load_suite
    from workflowbench.runs.naming import new_folder

    chosen = load_suite(suite, catalog=catalog, tasks=tasks, overlay=overlay)
    out = out or new_folder(chosen.name)
    with open_session(chosen, name, out, _text.strategies_in(strategy), seed) as session:
        print(
            f"{session.waiting:,} of {session.total:,} episodes to play into {out}", file=sys.stderr
        )
        build_server(session).run("stdio")
