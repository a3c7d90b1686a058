"""`workflowbench program search`."""

import contextlib
import functools
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from workflowbench.cli import _program


def search(
    model: Annotated[str, Option(metavar="SPEC", help="The model behind the operators.")],
    optimizer: Annotated[
        str | None, Option(metavar="SPEC", help="The model that makes changes. Default: --model.")
    ] = None,
    models_file: Annotated[Path | None, Option("--models", help="A models file.")] = None,
    problems: _program.Problems = None,
    test_problems: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Default: --test-share of --problems.")
    ] = None,
    test_share: Annotated[float, Option(help="The share of problems kept for the test.")] = 0.5,
    limit: Annotated[int | None, Option(min=1, help="The most validation problems.")] = None,
    test_limit: Annotated[int | None, Option(min=1, help="The most test problems.")] = None,
    start: Annotated[
        list[str] | None,
        Option(metavar="PROGRAM", help="As for `run`; may be repeated. Default: direct."),
    ] = None,
    rounds: Annotated[int, Option(min=0, help="The most changes to try.")] = 20,
    patience: Annotated[int, Option(min=1, help="Stop after this many without a gain.")] = 5,
    seed: Annotated[int, Option(min=0, help="Seeds the choice of parents and changes.")] = 0,
    proposal_tokens: Annotated[int, Option(min=1, help="The optimizer's longest reply.")] = 4096,
    public_tests: _program.PublicTests = None,
    judge: _program.Judge = None,
    extractor: _program.Extractor = None,
    operators: _program.Operators = None,
    timeout: _program.Timeout = 60,
    test_timeout: _program.TestTimeout = 15,
    max_calls: _program.MaxCalls = 100,
    max_tokens: _program.MaxTokens = None,
    max_cost: Annotated[float | None, Option(help="Dollars, over all resumed sittings.")] = None,
    concurrency: _program.Concurrency = 32,
    out: Annotated[Path | None, Option(help="Default: a new folder under results/.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the search in --out.")] = False,
) -> None:
    """Have a model improve a program, one change at a time, and test the best."""
    from workflowbench.cli._progress import resume_hint
    from workflowbench.documents import validate
    from workflowbench.errors import WorkflowBenchError
    from workflowbench.llm import SpendingCap, load_model
    from workflowbench.programs import ProgramLimits, ProgramRunner, load_problems
    from workflowbench.programs.command import find_program, limit_replies, register_operators
    from workflowbench.runs.naming import new_folder
    from workflowbench.training.search import SearchSettings, search_programs
    from workflowbench.training.search.outcome import describe_node

    if resume and out is None:
        raise WorkflowBenchError("--resume needs --out, the folder of the search")
    register_operators(operators or ())
    given = {
        "rounds": rounds,
        "patience": patience,
        "seed": seed,
        "test_share": test_share,
        "limit": limit,
        "test_limit": test_limit,
        "concurrency": concurrency,
        "proposal_tokens": proposal_tokens,
    }
    cap = None if max_cost is None else SpendingCap(max_cost)
    specs = filter(None, (model, optimizer, judge, extractor))
    models = {spec: load_model(spec, models_file, cap=cap) for spec in specs}
    limit_replies(models[model], max_tokens)
    limits = ProgramLimits(timeout, test_timeout, model_calls=max_calls)
    load = functools.partial(load_problems, public_tests=public_tests)
    folder = out or new_folder("search")
    with contextlib.ExitStack() as stack:
        stack.enter_context(resume_hint(folder, "--resume", "--out"))
        for each in models.values():
            stack.callback(each.close)
        runner = ProgramRunner(
            models[model],
            judge=models.get(judge or ""),
            extractor=models.get(extractor or ""),
            limits=limits,
        )
        result = search_programs(
            stack.enter_context(runner),
            models[optimizer or model],
            load(problems or None),
            folder,
            starts=[find_program(name) for name in start or ()],
            test_problems=load(test_problems) if test_problems else None,
            settings=validate(SearchSettings, given, ""),
            cap=cap,
            resume=resume,
            on_node=lambda node: print(describe_node(node), file=sys.stderr),
        )
    print(result)
