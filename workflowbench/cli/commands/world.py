"""workflowbench world: check a live world before any agent runs in it."""

import dataclasses
import json
from typing import TYPE_CHECKING, Annotated

import typer

from workflowbench.printable import one_line

if TYPE_CHECKING:
    from workflowbench.live.checking import TaskCheck, WorldReport

command = typer.Typer(
    help="Check a live world before you benchmark agents in it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@command.command()
def check(
    world: Annotated[
        str, typer.Argument(help="A world file, office, bfcl:PATH or module:attribute.")
    ],
    task: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this task; repeat it for several.")
    ] = None,
    flaws: Annotated[
        bool, typer.Option(help="List the flaws that apply. It runs each plan dozens of times.")
    ] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Run each reference plan, and list the flaws and faults that apply. No model is called.

    The exit code is 1 if a task cannot be scored.
    """
    from workflowbench.live.checking import check_world

    report = check_world(
        world, tasks=task or (), flaws=flaws, watch=None if as_json else _print_task
    )
    if as_json:
        print(json.dumps({"ok": report.ok, **dataclasses.asdict(report)}, indent=2))
    else:
        _print_summary(report, flaws)
    raise typer.Exit(0 if report.ok else 1)


def _print_task(task: "TaskCheck") -> None:
    sizes = f" (calls: {task.calls}, changes: {task.changes})"
    print(one_line(f"FAULTY  {task.id}" if task.problems else f"ok      {task.id}{sizes}"))
    for problem in task.problems:
        print(f"        {one_line(problem)}")
    for note in task.notes:
        print(f"        Note: {one_line(note)}")


def _print_summary(report: "WorldReport", flaws: bool) -> None:
    from workflowbench.live.faults import LIVE_FAULTS
    from workflowbench.workflows.flaw_registry import BUILTIN_FLAWS, SEVERITIES

    sound = [task for task in report.tasks if not task.problems]
    if sound and flaws:
        print(f"\n{'Tasks with each flaw':<24}" + "".join(f"{each:>8}" for each in SEVERITIES))
        for flaw in BUILTIN_FLAWS:
            counts = (sum(each in t.flaws.get(flaw, ()) for t in sound) for each in SEVERITIES)
            print(f"  {flaw:<22}" + "".join(f"{count:>8}" for count in counts))
    if sound:
        print("\nTools of these tasks that each fault can affect")
        for fault in LIVE_FAULTS:
            tools = sorted({tool for task in sound for tool in task.faults.get(fault, ())})
            more = f" and {len(tools) - 4} more" if len(tools) > 4 else ""
            print(one_line(f"  {fault:<22}{', '.join(tools[:4]) or 'none'}{more}"))
    print()
    for note in report.notes:
        print(f"Note: {one_line(note)}")
    print(one_line(f"{report.world}: {len(sound)} of {len(report.tasks)} tasks can be scored."))
