from pathlib import Path
from typing import Annotated

import typer

command = typer.Typer(
    help="List, search and check tool catalogs.", no_args_is_help=True, rich_markup_mode=None
)

_CATALOG_HELP = "A catalog file, or a folder of them."

CatalogOption = Annotated[
    Path | None, typer.Option("--catalog", help=f"{_CATALOG_HELP} [default: the built-in one]")
]
CatalogArgument = Annotated[Path | None, typer.Argument(metavar="[FILE]", help=_CATALOG_HELP)]
Overlay = Annotated[Path | None, typer.Option(help="Corrections, as `tools scaffold` writes them.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@command.command("list")
def list_tools(
    catalog: CatalogOption = None,
    overlay: Overlay = None,
    domain: Annotated[str | None, typer.Option(help="Only this domain.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the tools, with what each needs and gives."""
    from workflowbench.cli.output import catalogs
    from workflowbench.tools.formats import load_catalog

    catalogs.print_tools(load_catalog(catalog, overlay), domain, as_json)


@command.command()
def search(
    query: Annotated[str, typer.Argument(help="What you need, in words.")],
    catalog: CatalogOption = None,
    overlay: Overlay = None,
    top: Annotated[int, typer.Option("--top", "-k", min=1, help="How many to show.")] = 5,
    model: Annotated[
        str | None, typer.Option(help="A sentence-transformers model, or openai:NAME.")
    ] = None,
    operations: Annotated[
        bool, typer.Option("--operations", help="Find the operation that its verb asks for.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Find the tools that best fit a request."""
    from workflowbench.cli.output import catalogs
    from workflowbench.tools.formats import load_catalog
    from workflowbench.tools.retrieval import embeddings
    from workflowbench.tools.retrieval.index import ToolIndex

    loaded = load_catalog(catalog, overlay)
    index = ToolIndex(loaded.catalog, model or embeddings.DEFAULT)
    if operations:
        catalogs.print_operations(index.search_operations(query, top), as_json)
    else:
        catalogs.print_matches(loaded, index.search(query, top), as_json)


@command.command()
def check(
    file: CatalogArgument = None,
    catalog: CatalogOption = None,
    overlay: Overlay = None,
    tasks: Annotated[Path | None, typer.Option(help="A file of tasks on these tools.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say what was loaded, what was skipped and why, and what had to be assumed."""
    from workflowbench.cli.output import catalogs
    from workflowbench.workflows.source import TaskSource, survey_source

    source = TaskSource("test", catalog=_either(file, catalog), tasks=tasks, overlay=overlay)
    loaded, survey = survey_source(source)
    found = {"task": (len(survey.sketches), survey)} if survey else {}
    catalogs.print_check({"tool": (len(loaded.catalog), loaded), **found}, as_json)


@command.command()
def scaffold(
    file: CatalogArgument = None,
    catalog: CatalogOption = None,
    out: Annotated[Path | None, typer.Option(help="A new file. [default: print it]")] = None,
) -> None:
    """Write an overlay of guesses (needs, gives, look-alikes, reliability) for you to correct."""
    from workflowbench.cli.output import catalogs
    from workflowbench.tools.formats import load_catalog

    catalogs.write_scaffold(load_catalog(_either(file, catalog)), out)


def _either(file: Path | None, catalog: Path | None) -> Path | None:
    if file and catalog:
        raise typer.BadParameter("give the catalog once, as FILE or as --catalog")
    return file or catalog
