from typing import Annotated

import typer

from workflowbench.cli.options import CatalogFile, OverlayFile


def command(
    request: Annotated[str, typer.Argument(metavar="REQUEST", help="What you want done.")],
    form: Annotated[str, typer.Option("--format", help="text, json or mermaid.")] = "text",
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    planner: Annotated[
        str, typer.Option(metavar="SPEC", help="trained, backward, forward, top-k or a folder.")
    ] = "trained",
    catalog: CatalogFile = None,
    overlay: OverlayFile = None,
) -> None:
    """Write a validated workflow for a request, with the reason for each step."""
    from workflowbench.agents.planners import generate_workflow
    from workflowbench.errors import check_choice
    from workflowbench.tools.formats import load_catalog

    check_choice("format", form, ["text", "json", "mermaid"])
    tools = load_catalog(catalog, overlay).catalog if catalog or overlay else None
    workflow = generate_workflow(request=request, planner=planner, catalog=tools)
    if form == "text" and not as_json:
        print(workflow)
        return
    print(workflow.to_json() if as_json or form == "json" else workflow.to_mermaid())
    for note in workflow.notes:
        typer.echo(f"note: {note}", err=True)
