from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from workflowbench.cli._search import search

command = typer.Typer(help="Run and improve workflow programs, as in AFlow.", no_args_is_help=True)
command.command()(search)


@command.command()
def run(
    program: Annotated[
        str,
        typer.Argument(
            help="A file, a folder with graph.py and prompt.py, or an example: direct, "
            "self-consistency, review-and-revise or test-and-repair."
        ),
    ],
    problems: Annotated[
        list[Path] | None, Option(help="A problem file; may be repeated. Default: a built-in set.")
    ] = None,
    model: Annotated[
        str | None, Option(help="The model behind the operators. Default: a small local one.")
    ] = None,
    models_file: Annotated[Path | None, Option("--models", help="A models file.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Draw this many problems.")] = None,
    ratio: Annotated[
        list[str] | None, Option(metavar="DOMAIN=WEIGHT", help="Draw --limit by these ratios.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the draw of problems.")] = 0,
    public_tests: Annotated[Path | None, Option(help="AFlow's file of public tests.")] = None,
    judge: Annotated[str | None, Option(help="A model that may find answers equivalent.")] = None,
    extractor: Annotated[str | None, Option(help="A model that reads unclear answers.")] = None,
    fallback: Annotated[
        bool, Option("--fallback", help="Store a direct answer where the program gives none.")
    ] = False,
    operators: Annotated[
        list[str] | None,
        Option(metavar="MODULE:FUNCTION", help="Call this first, to register your operators."),
    ] = None,
    timeout: Annotated[float, Option(help="Seconds of a program's own time.")] = 600,
    test_timeout: Annotated[float, Option(help="Seconds for one run of tests.")] = 15,
    max_calls: Annotated[int, Option(help="Model calls for one problem.")] = 100,
    max_tokens: Annotated[
        int | None, Option(min=1, help="--model's longest reply. Default: 512, or as in --models.")
    ] = None,
    max_cost: Annotated[float | None, Option(help="Stop before spending more dollars.")] = None,
    concurrency: Annotated[int, Option(min=1, help="Problems at a time.")] = 32,
    out: Annotated[Path | None, Option(help="A new JSON Lines file for the episodes.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score one program on a set of problems. Exits with 1 if no answer could be graded."""
    from workflowbench import programs
    from workflowbench.llm import SpendingCap, load_model
    from workflowbench.programs import command as steps
    from workflowbench.programs.runner import DEFAULT_MODEL

    steps.register_operators(operators or ())
    source = steps.find_program(program)
    found = programs.load_problems(problems or None, public_tests=public_tests)
    chosen = steps.choose_problems(found, limit, ratio or (), seed)
    cap = None if max_cost is None else SpendingCap(max_cost)
    model = model or DEFAULT_MODEL
    models = {s: load_model(s, models_file, cap=cap) for s in (model, judge, extractor) if s}
    steps.limit_replies(models[model], max_tokens)
    with programs.ProgramRunner(
        models[model],
        judge=models.get(judge or ""),
        extractor=models.get(extractor or ""),
        fallback=fallback,
        limits=programs.ProgramLimits(timeout, test_timeout, model_calls=max_calls),
    ) as runner:
        results = steps.run_and_store(runner, source, chosen, concurrency, out)
    print(steps.summary_as_json(results) if as_json else steps.summary_as_text(results))
    if not any(result.outcome == "graded" for result in results):
        raise typer.Exit(1)
