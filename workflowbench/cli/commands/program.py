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
    share_replies: _program.ShareReplies = False,
    concurrency: _program.Concurrency = 32,
    out: Annotated[
        Path | None, Option(help="A JSON Lines file for the episodes: new, or of a stopped run.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score one program on a set of problems. Exits with 1 if no answer could be graded."""
    from workflowbench import programs
    from workflowbench.cli.output import programs as steps
    from workflowbench.llm import SpendingCap, load_model
    from workflowbench.programs.resuming import unfinished_run
    from workflowbench.programs.runner import DEFAULT_MODEL

    steps.register_operators(operators or ())
    source = steps.find_program(program)
    found = programs.load_problems(problems or None, public_tests=public_tests)
    chosen = steps.choose_problems(found, limit, ratio or (), seed)
    stored = unfinished_run(out)
    kept = stored.details if stored else {}
    max_cost = kept.get("max_cost") if max_cost is None else max_cost
    cap = None if max_cost is None else SpendingCap(max_cost, kept.get("spent", 0.0))
    model, cache = model or DEFAULT_MODEL, share_replies or None
    specs = filter(None, (model, judge, extractor))
    models = {spec: load_model(spec, models_file, cap=cap, cache=cache) for spec in specs}
    models[model].set_sampling({"max_tokens": max_tokens})
    models[model].resume_sampling(stored.config["sampling"] if stored else {})
    with programs.ProgramRunner(
        models[model],
        judge=models.get(judge or ""),
        extractor=models.get(extractor or ""),
        fallback=fallback,
        limits=programs.ProgramLimits(timeout, test_timeout, model_calls=max_calls),
    ) as runner:
        results = steps.run_and_store(runner, source, chosen, concurrency, out, cap)
    shared = sum(each.shared_hits for each in models.values())
    print((steps.summary_as_json if as_json else steps.summary_as_text)(results, shared))
    if not any(result.outcome == "graded" for result in results):
        raise typer.Exit(1)
