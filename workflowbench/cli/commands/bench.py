import functools
from typing import Annotated

import typer

from workflowbench.cli import options


def command(
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]SPEC",
            help="A name, a training folder, module:attribute, or a model such as openai:NAME, "
            "anthropic:NAME, gemini:NAME or hf:REPO. Repeat it for several; by default, every "
            "built-in agent.",
        ),
    ] = None,
    suite: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="smoke, standard (the default), reworded, validation, llm, live, live-llm or a "
            "file.",
        ),
    ] = None,
    seed: options.Seed = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FACTOR=X,Y,...",
            help="Run at each value of fault_rate, slack, toolbox_size or one fault's rate, "
            "such as timeout_rate.",
        ),
    ] = None,
    planner: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC",
            help="Also evaluate this planner's plans: search, trained, cosine, top-k, forward, "
            "backward, a training folder or a model.",
        ),
    ] = None,
    workers: Annotated[
        int,
        typer.Option(
            min=0,
            max=256,
            help="Worker processes; results do not depend on it. 0 uses up to four for a long run "
            "of built-in agents, and otherwise one.",
        ),
    ] = 0,
    ray: options.RayOption = None,
    out: options.BenchmarkFolder = None,
    world: options.World = None,
    catalog: options.CatalogFile = None,
    tasks: options.TasksFile = None,
    overlay: options.OverlayFile = None,
    strategy: options.Strategy = None,
    models: options.Models = None,
    concurrency: options.Concurrency = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    temperature: options.Temperature = None,
    system_prompt: options.SystemPrompt = None,
    share_replies: options.ShareRepliesOrNot = None,
    yes: options.Yes = False,
) -> None:
    """Benchmark agents on a suite, and write the report.

    If --out holds a run, it is resumed. Options that you leave out keep their stored values.
    """
    from workflowbench.cli.output.planners import bars_in_turn
    from workflowbench.cli.output.progress import (
        confirm_spending,
        report_if_stopped,
        resume_hint,
    )
    from workflowbench.cli.output.reports import print_report
    from workflowbench.cli.resuming import agents_of, seed_for, strategies_for, suite_for
    from workflowbench.evaluation.report.files import write_report
    from workflowbench.evaluation.run.runner import estimate_suite, run_suite, stored_manifest
    from workflowbench.evaluation.run.text.runner import TextOptions
    from workflowbench.evaluation.suite import with_planners
    from workflowbench.evaluation.sweep import parse_sweep
    from workflowbench.runs.folder import new_folder
    from workflowbench.workflows.source import without_load_note

    stored = stored_manifest(out)
    files = {"world": world, "catalog": catalog, "tasks": tasks, "overlay": overlay}
    chosen = suite_for(
        stored, suite, "live" if world else "standard", sweep=parse_sweep(sweep or []), **files
    )
    chosen = with_planners(chosen, planner or [])
    for note in chosen.schedule(0).notes():
        print(note)
    out = out or new_folder(chosen.name)
    agents = agent or agents_of(stored) or chosen.schedule(0).builtin_agents
    seed = seed_for(stored, seed)
    text = TextOptions(
        strategies_for(stored, strategy),
        models,
        concurrency,
        max_cost,
        max_tokens,
        temperature,
        share_replies,
        system_prompt,
    )
    with without_load_note():
        confirm_spending(estimate_suite(chosen, agents, out, seed, text), yes)
        with (
            report_if_stopped(out),
            resume_hint(out, "--out"),
            bars_in_turn("Episodes") as bar,
        ):
            played = run_suite(
                chosen,
                agents,
                out,
                seed=seed,
                workers=workers,
                ray=ray,
                text=text,
                progress=functools.partial(bar, "Episodes"),
                planning_progress=functools.partial(bar, "Plans"),
            )
    report = write_report([out], out)
    if stored and not played:
        print(f"These are the stored results of the run that began at {stored.created}.")
    print_report(report)
