from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A benchmark folder.")],
    episode: Annotated[
        str | None,
        typer.Argument(help="An episode's id, or its line number from 0. Omit it for a list."),
    ] = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent's episodes.")] = None,
    flaw: Annotated[
        str | None,
        typer.Option(metavar="NAME[/SEVERITY]", help="Only this flaw, clean or no_plan."),
    ] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only failed episodes.")] = False,
    cause: Annotated[str | None, typer.Option(help="Only failures with this cause.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="How many to list.")] = 20,
    show: Annotated[int, typer.Option(min=0, help="How many to show step by step.")] = 3,
) -> None:
    """Show benchmarked episodes step by step, with what went wrong marked."""
    from workflowbench.cli.output.reports import episode_list
    from workflowbench.errors import WorkflowBenchError
    from workflowbench.evaluation.run.replay import find_episodes, replay, select_episodes

    if episode is not None:
        if flaw or failed or cause:
            raise WorkflowBenchError(
                "--flaw, --failed and --cause choose among episodes; give them without an EPISODE"
            )
        print("\n\n".join(replay(folder, found) for found in find_episodes(folder, episode, agent)))
        return
    chosen = select_episodes(folder, agent=agent, flaw=flaw, failed=failed, cause=cause)
    print(*episode_list(chosen, limit), sep="\n")
    # The trials of a task come together, and are much alike.
    varied = {(each.agent, each.task): each for each in reversed(chosen)}
    for each in [each for each in chosen if varied[each.agent, each.task] is each][:show]:
        print(f"\n{replay(folder, each)}")
