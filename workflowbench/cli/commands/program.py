import contextlib
import functools
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Context, Option

from workflowbench.cli.options import ShareReplies

command = typer.Typer(help="Run and improve workflow programs, as in AFlow.", no_args_is_help=True)

Problems = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="A problem file; may be repeated. Default: a built-in set."),
]
PublicTests = Annotated[Path | None, Option(help="AFlow's file of public tests.")]
Judge = Annotated[str | None, Option(help="A model that gives 0.7 to equivalent answers.")]
Extractor = Annotated[str | None, Option(help="A model that extracts unmarked math answers.")]
Operators = Annotated[
    list[str] | None,
    Option(metavar="MODULE:FUNCTION", help="Call this first, to register your operators."),
]
Timeout = Annotated[float, Option(help="A program's timeout in seconds, not counting model calls.")]
TestTimeout = Annotated[float, Option(help="The timeout of one run of tests, in seconds.")]
MaxCalls = Annotated[int, Option(help="The maximum number of model calls per problem.")]
MaxTokens = Annotated[
    int | None,
    Option(
        min=1, help="Tokens per reply of --model. Default: as in --models, or 32,768 (hf: 512)."
    ),
]
Concurrency = Annotated[int, Option(min=1, help="How many problems run at once.")]


def _take_stored_options(context: Context, out: Path | None) -> Path | None:
    """Make the options of the search in `out` the defaults, so that resuming keeps them."""
    from workflowbench.runs.manifest import MANIFEST_FILE, read_manifest

    if out is not None and (out / MANIFEST_FILE).exists():
        manifest = read_manifest(out, "search")
        config, limits = manifest.config, manifest.config.get("limits", {})
        stored = {
            **{role: config.get(role) for role in ("model", "judge", "extractor")},
            "timeout": limits.get("seconds"),
            "test_timeout": limits.get("test_seconds"),
            "max_calls": limits.get("model_calls"),
            **manifest.search_details.get("settings", {}),
            **manifest.search_details.get("options", {}),
        }
        context.default_map = {name: value for name, value in stored.items() if value is not None}
    return out


def _anchored(value: Any) -> Any:
    """A path, or a list of them, as it is found from any working folder."""
    if isinstance(value, list):
        return list(map(_anchored, value))
    return str(Path(value).resolve()) if value and Path(value).exists() else value


@command.command()
def search(
    context: Context,
    model: Annotated[str, Option(metavar="SPEC", help="The model that operators call.")],
    optimizer: Annotated[
        str | None, Option(metavar="SPEC", help="The model that edits programs. Default: --model.")
    ] = None,
    models_file: Annotated[Path | None, Option("--models", help="A models file.")] = None,
    problems: Problems = None,
    test_problems: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Default: --test-share of --problems.")
    ] = None,
    test_share: Annotated[float, Option(help="The share of problems kept for the test.")] = 0.5,
    limit: Annotated[int | None, Option(min=1, help="Cap on validation problems.")] = None,
    test_limit: Annotated[int | None, Option(min=1, help="Cap on test problems.")] = None,
    start: Annotated[
        list[str] | None,
        Option(metavar="PROGRAM", help="A starting program; may be repeated. Default: direct."),
    ] = None,
    rounds: Annotated[int, Option(min=0, help="The maximum number of changes to try.")] = 20,
    patience: Annotated[int, Option(min=1, help="Stop after this many rounds with no gain.")] = 5,
    seed: Annotated[int, Option(min=0, help="Seeds the choice of parents and changes.")] = 0,
    proposal_tokens: Annotated[
        int | None,
        Option(min=1, help="Tokens per optimizer reply. Default: its own, at least 4,096."),
    ] = None,
    public_tests: PublicTests = None,
    judge: Judge = None,
    extractor: Extractor = None,
    operators: Operators = None,
    timeout: Timeout = 60,
    test_timeout: TestTimeout = 15,
    max_calls: MaxCalls = 100,
    max_tokens: MaxTokens = None,
    max_cost: Annotated[
        float | None, Option(help="The spending cap in dollars, resumes included; inf removes it.")
    ] = None,
    concurrency: Concurrency = 32,
    share_replies: Annotated[
        bool, Option(help="Reuse, and add to, the replies of other runs.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(
            help="Default: a new folder under results/.",
            is_eager=True,
            callback=_take_stored_options,
        ),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Continue the search in --out, with its options.")
    ] = False,
) -> None:
    """Have a model improve a program, one change at a time, and test the best."""
    from workflowbench.cli.output.progress import resume_hint
    from workflowbench.documents import validate
    from workflowbench.errors import WorkflowBenchError
    from workflowbench.llm import SpendingCap, load_model
    from workflowbench.programs import ProgramLimits, ProgramRunner, load_problems
    from workflowbench.programs.operators.registry import register_operators
    from workflowbench.programs.program import find_program
    from workflowbench.runs.folder import new_folder
    from workflowbench.training.search import SearchSettings, search_programs
    from workflowbench.training.search.outcome import describe_node

    if resume and out is None:
        raise WorkflowBenchError("--resume needs --out, the folder of the search")
    register_operators(operators or ())
    given = {name: context.params[name] for name in SearchSettings.model_fields}
    files = {
        "models_file": models_file,
        "problems": problems,
        "test_problems": test_problems,
        "public_tests": public_tests,
        "start": start,
    }
    options = {name: _anchored(value) for name, value in files.items()}
    options |= {"operators": operators, "share_replies": share_replies}
    cap = None if max_cost is None else SpendingCap(max_cost)
    specs = filter(None, (model, optimizer, judge, extractor))
    models = {
        spec: load_model(spec, models_file, cap=cap, cache=share_replies or None) for spec in specs
    }
    models[model].set_sampling({"max_tokens": max_tokens})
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
            options=options,
        )
    print(result)


@command.command()
def run(
    program: Annotated[
        str,
        typer.Argument(
            help="A file, a folder with graph.py and prompt.py, or an example: direct, "
            "self-consistency, review-and-revise or test-and-repair."
        ),
    ],
    problems: Problems = None,
    model: Annotated[
        str | None, Option(help="The model that operators call. Default: SmolLM2-360M, local.")
    ] = None,
    models_file: Annotated[Path | None, Option("--models", help="A models file.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Sample this many problems.")] = None,
    ratio: Annotated[
        list[str] | None, Option(metavar="DOMAIN=WEIGHT", help="Sample --limit by these ratios.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the sampling of problems.")] = 0,
    public_tests: PublicTests = None,
    judge: Judge = None,
    extractor: Extractor = None,
    fallback: Annotated[
        bool, Option("--fallback", help="Store a direct answer where the program gives none.")
    ] = False,
    operators: Operators = None,
    timeout: Timeout = 600,
    test_timeout: TestTimeout = 15,
    max_calls: MaxCalls = 100,
    max_tokens: MaxTokens = None,
    max_cost: Annotated[float | None, Option(help="Stop before spending more dollars.")] = None,
    share_replies: ShareReplies = False,
    concurrency: Concurrency = 32,
    out: Annotated[
        Path | None, Option(help="A JSON Lines file for the episodes. A stopped run resumes.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score one program on a set of problems. Exits with 1 if no answer could be graded."""
    from workflowbench import programs
    from workflowbench.cli.output.programs import run_and_store, summary_as_json, summary_as_text
    from workflowbench.llm import SpendingCap, load_model
    from workflowbench.programs.operators.registry import register_operators
    from workflowbench.programs.problems.sampling import choose_problems
    from workflowbench.programs.program import find_program
    from workflowbench.programs.resuming import unfinished_run
    from workflowbench.programs.runner import DEFAULT_MODEL

    register_operators(operators or ())
    source = find_program(program)
    found = programs.load_problems(problems or None, public_tests=public_tests)
    chosen = choose_problems(found, limit, ratio or (), seed)
    stored = unfinished_run(out)
    kept = stored.program_details if stored else {}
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
        results = run_and_store(runner, source, chosen, concurrency, out, cap)
    shared = sum(each.shared_hits for each in models.values())
    print((summary_as_json if as_json else summary_as_text)(results, shared))
    if not any(result.outcome == "graded" for result in results):
        raise typer.Exit(1)
