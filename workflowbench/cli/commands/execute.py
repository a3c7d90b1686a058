import contextlib
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from workflowbench.cli import options


def command(
    workflow: Annotated[
        Path, typer.Argument(help="A YAML or JSON file, such as `plan --format json` prints.")
    ],
    tools: options.RealTools = None,
    given: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="An input of the workflow, as JSON or text."),
    ] = None,
    arguments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="[STEP.]ARGUMENT=VALUE",
            help="The value of a step's argument, as JSON or text.",
        ),
    ] = None,
    pick: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[STEP.]ARGUMENT=PART",
            help="Take an argument from this part of a result, as in base.*.id.",
        ),
    ] = None,
    choose: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CHOICE",
            help="Which item of a result to use: ARTIFACT.FIELD=VALUE, or ARTIFACT=first or =each.",
        ),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC", help="An agent that chooses the calls, such as expert; or none."
        ),
    ] = None,
    inject: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[TOOL:]FAULT=RATE",
            help="Inject a fault at this rate; or none. Side effects are still real.",
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The seed of the injected faults.", show_default="0")
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, help="The maximum number of concurrent calls.", show_default="64"),
    ] = None,
    interactive: Annotated[bool | None, typer.Option(help="Ask before each call.")] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Validate the workflow, and call no tool.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The folder for the journal and the report. By default, a new one in results/.",
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Resume the run in --out, with its options.")
    ] = False,
    redo: Annotated[
        list[str] | None,
        typer.Option(metavar="STEP", help="On resuming, run this step again, even a side effect."),
    ] = None,
    assume_done: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STEP[=OUTPUT]",
            help="On resuming, confirm that this step's side effect happened.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> int:
    """Run a workflow on real tools. The exit code is 1 unless every step is done or skipped."""
    from workflowbench.cli.output import execution
    from workflowbench.cli.output.progress import resume_hint
    from workflowbench.executor.definition.supplying import Supplied
    from workflowbench.executor.execute import check_only, execute_workflow
    from workflowbench.executor.settings import faults_from, named_values, settings_for
    from workflowbench.printable import one_line
    from workflowbench.runs.folder import new_folder

    passed = {
        "tools": tools,
        "given": named_values("--given", given or []),
        "set": named_values("--set", arguments or []),
        "pick": named_values("--pick", pick or []),
        "choose": named_values("--choose", choose or []),
        "agent": agent,
        "inject": inject,
        "seed": seed,
        "concurrency": concurrency,
        "interactive": interactive,
    }
    settings, kept = settings_for(passed, out if resume else None)
    if kept:
        print(one_line(f"Kept from the earlier run: {kept}"), file=sys.stderr)
    tools, values, steerer = settings.tools, settings.given, None
    if settings.agent not in ("", "none"):
        from workflowbench.agents.registry import load_agent

        steerer = load_agent(settings.agent)
    if check:
        supplied = Supplied(settings.set, settings.pick, settings.choose)
        spec = execution.run_interruptibly(check_only(workflow, tools, values, steerer, supplied))
        verdict = {"valid": True, "steps": list(spec.steps)}
        print(json.dumps(verdict) if as_json else f"{workflow} is valid for these tools")
        return 0
    folder = out or new_folder(workflow.stem)
    with (
        resume_hint(folder, "--resume", "--out"),
        contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout),
        execution.live_view(redraw=not settings.interactive) as watch,
    ):
        report = execution.run_interruptibly(
            execute_workflow(
                workflow,
                tools,
                given=values,
                arguments=settings.set,
                picks=settings.pick,
                choose=settings.choose,
                agent=steerer,
                faults=faults_from(settings.inject, settings.seed),
                concurrency=settings.concurrency,
                out=out if resume else folder,
                resume=resume,
                redo=redo or (),
                assume_done=named_values("--assume-done", assume_done or [], optional=True),
                approve=execution.ask_interruptibly if settings.interactive else None,
                watch=watch,
                settings=settings,
            )
        )
    if as_json:
        print(json.dumps(report.to_json(), indent=2))
    else:
        execution.print_report(report, folder)
    return 0 if report.success else 1
