from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from workflowbench.cli import _program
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
    problems: _program.Problems = None,
    model: Annotated[
        str | None, Option(help="The model behind the operators. Default: a small local one.")
    ] = None,
    models_file: Annotated[Path | None, Option("--models", help="A models file.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Draw this many problems.")] = None,
    ratio: Annotated[
        list[str] | None, Option(metavar="DOMAIN=WEIGHT", help="Draw --limit by these ratios.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the draw of problems.")] = 0,
    public_tests: _program.PublicTests = None,
    judge: _program.Judge = None,
    extractor: _program.Extractor = None,
    fallback: Annotated[
        bool, Option("--fallback", help="Store a direct answer where the program gives none.")
    ] = False,
    operators: _program.Operators = None,
    timeout: _program.Timeout = 600,
    test_timeout: _program.TestTimeout = 15,
    max_calls: _program.MaxCalls = 100,
    max_tokens: _program.MaxTokens = None,
    max_cost: Annotated[float | None, Option(help="Stop before spending more dollars.")] = None,
    concurrency: _program.Concurrency = 32,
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
