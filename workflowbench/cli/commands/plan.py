import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workflowbench.cli import options

if TYPE_CHECKING:
    from workflowbench.llm import Model
    from workflowbench.planning.proposal import GeneratedWorkflow
    from workflowbench.tools.catalog import Catalog


def command(
    request: Annotated[
        str | None, typer.Argument(metavar="REQUEST", help="What you want done.")
    ] = None,
    form: Annotated[str, typer.Option("--format", help="text, json or mermaid.")] = "text",
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    planner: Annotated[
        str,
        typer.Option(
            metavar="SPEC",
            help="search, trained, cosine, backward, forward, top-k, a training folder, or a model "
            "such as openai:NAME.",
        ),
    ] = "search",
    min_confidence: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            help="Decline unless a plan is this likely to be right. By default as calibrated; 0 "
            "always gives the best plan.",
        ),
    ] = None,
    catalog: options.CatalogFile = None,
    tools: options.RealTools = None,
    overlay: options.OverlayFile = None,
    score: Annotated[
        str | None,
        typer.Option(
            metavar="SPLIT",
            help="In place of a request: score the planner on test, reworded or validation.",
        ),
    ] = None,
    count: Annotated[
        int | None, typer.Option(min=1, help="With --score, how many tasks; by default all.")
    ] = None,
    models: options.Models = None,
    concurrency: Annotated[
        int, typer.Option(min=1, max=1024, help="With --score, a model's plans in flight.")
    ] = 32,
    max_cost: options.MaxCost = None,
    max_tokens: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="A model's longest reply, reasoning included. By default as in --models, or else "
            "32,768 (2,048 for hf:).",
        ),
    ] = None,
    temperature: options.Temperature = None,
    share_replies: options.ShareReplies = False,
    yes: options.Yes = False,
) -> None:
    """Write a validated workflow for a request, with the reason for each step.

    With --tools, it plans for tools as `execute` takes them; it starts them, and calls none.
    With --score, it exits with 1 if a model's provider or the cap left some tasks unscored.
    """
    from workflowbench.agents.planners import generate_workflow, is_model
    from workflowbench.errors import WorkflowBenchError, check_choice
    from workflowbench.llm import SpendingCap, load_model

    form = "json" if as_json else form
    check_choice("format", form, ["text", "json"] if score else ["text", "json", "mermaid"])
    if (request is None) == (score is None):
        raise WorkflowBenchError("give either a REQUEST or --score SPLIT")
    if score is None and count is not None:
        raise WorkflowBenchError("--count is for --score")
    if score is not None and min_confidence is not None:
        raise WorkflowBenchError("--min-confidence is for a REQUEST; --score declines no task")
    if score is not None and (catalog or tools or overlay):
        raise WorkflowBenchError("planners are scored on the built-in tasks, with their catalog")
    if catalog and tools:
        raise WorkflowBenchError("give either --catalog or --tools")
    with contextlib.ExitStack() as stack:
        chosen: str | Model = planner
        if is_model(planner, models):
            chosen = model = load_model(
                planner,
                models,
                cap=None if max_cost is None else SpendingCap(max_cost),
                sampling={"max_tokens": max_tokens, "temperature": temperature},
                cache=share_replies or None,
            )
            stack.callback(_close, model)
        elif max_tokens is not None or temperature is not None:
            raise WorkflowBenchError(
                "--max-tokens and --temperature are for language models, and none is named"
            )
        if score is None:
            # What a plugin or a library prints would spoil the plan's file.
            with contextlib.redirect_stdout(sys.stderr), _showing_readings():
                workflow = generate_workflow(
                    request=request,
                    planner=chosen,
                    catalog=_catalog(catalog, tools, overlay),
                    min_confidence=min_confidence,
                )
            _print_plan(workflow, form)
        elif not _score(chosen, score, count, concurrency, form, yes):
            raise typer.Exit(1)


@contextlib.contextmanager
def _showing_readings() -> Iterator[None]:
    """Other errors are printed on one line."""
    from workflowbench.planning.request import RequestDeclinedError

    try:
        yield
    except RequestDeclinedError as error:
        if not error.readings:
            raise
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(2) from None


def _close(model: "Model") -> None:
    model.close()
    if model.usage.calls:
        typer.echo(f"Paid for: {model.usage}", err=True)


def _catalog(file: Path | None, tools: list[str] | None, overlay: Path | None) -> "Catalog | None":
    """The user's tools, or None for the built-in ones. Those that cannot be used are named."""
    from workflowbench.printable import one_line
    from workflowbench.tools.formats import load_catalog

    if tools:
        from workflowbench.cli.output.execution import run_interruptibly
        from workflowbench.executor import describe_tools

        loaded = run_interruptibly(describe_tools(tools, overlay))
    elif file or overlay:
        loaded = load_catalog(file, overlay)
    else:
        return None
    for entry in loaded.skipped:
        typer.echo(one_line(f"note: skipped {entry.name}: {entry.reason}"), err=True)
    return loaded.catalog


def _print_plan(workflow: "GeneratedWorkflow", form: str) -> None:
    if form == "text":
        print(workflow)
        return
    print(workflow.to_json() if form == "json" else workflow.to_mermaid())
    for note in workflow.notes:
        typer.echo(f"note: {note}", err=True)


def _score(
    planner: "str | Model", split: str, count: int | None, concurrency: int, form: str, yes: bool
) -> bool:
    """Print the planner's score, and return whether every task is in it."""
    from workflowbench.cli.output.planners import print_score, score_as_json
    from workflowbench.cli.output.progress import confirm_spending, progress_bar
    from workflowbench.evaluation.planner_scores import estimate_scoring, score_planner

    if not isinstance(planner, str):
        confirm_spending([estimate_scoring(planner, split, count)], yes)
    with progress_bar("Plans") as bar:
        found = score_planner(planner, split, count, concurrency=concurrency, progress=bar)
    name = planner if isinstance(planner, str) else planner.name
    if form == "json":
        print(score_as_json(found, name, split))
    else:
        print_score(found, name, split)
    return not found.unscored
