import sys
from typing import Annotated

import typer

from workflowbench.cli import options


def command(
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="A built-in suite or a YAML file; llm by default."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The agent's name in the results; mcp by default.")
    ] = None,
    strategy: options.Strategy = None,
    seed: options.Seed = None,
    out: options.BenchmarkFolder = None,
    world: options.World = None,
    catalog: options.CatalogFile = None,
    tasks: options.TasksFile = None,
    overlay: options.OverlayFile = None,
) -> None:
    """Serve a suite to an MCP client over stdio, for an agent in any language."""
    from workflowbench.errors import import_extra

    import_extra("mcp.server", "mcp")
    from workflowbench.cli.resuming import seed_for, strategies_for, suite_for
    from workflowbench.evaluation.run.mcp.server import build_server
    from workflowbench.evaluation.run.mcp.session import open_session
    from workflowbench.evaluation.run.runner import stored_manifest
    from workflowbench.runs.folder import new_folder

    stored = stored_manifest(out)
    name = name or next(iter(stored.config.get("text_agents", ()) if stored else ()), "mcp")
    strategies, seed = strategies_for(stored, strategy), seed_for(stored, seed)
    chosen = suite_for(
        stored,
        suite,
        "live-llm" if world else "llm",
        world=world,
        catalog=catalog,
        tasks=tasks,
        overlay=overlay,
    )
    out = out or new_folder(chosen.name)
    with open_session(chosen, name, out, strategies, seed) as session:
        print(
            f"{session.waiting:,} of {session.total:,} episodes to run into {out}", file=sys.stderr
        )
        build_server(session).run("stdio")
