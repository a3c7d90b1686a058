"""workflowbench mcp"""

import sys
from typing import Annotated

import typer

from workflowbench.cli import _text
from workflowbench.cli._options import BenchmarkFolder, CatalogFile, OverlayFile, TasksFile


def command(
    suite: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="A built-in suite or a YAML file.")
    ] = "llm",
    name: Annotated[str, typer.Option(help="The agent's name in the results.")] = "mcp",
    strategy: _text.Strategy = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides the luck.")] = 0,
    out: BenchmarkFolder = None,
    catalog: CatalogFile = None,
    tasks: TasksFile = None,
    overlay: OverlayFile = None,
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
