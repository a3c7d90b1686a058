from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A benchmark folder.")],
    episode: Annotated[str, typer.Argument(help="An episode's id, or its line, counted from 0.")],
    agent: Annotated[str | None, typer.Option(help="Only this agent's play of it.")] = None,
) -> None:
    """Show a benchmarked episode step by step."""
    from workflowbench.evaluation.run.replay import find_episodes, replay

    print("\n\n".join(replay(folder, found) for found in find_episodes(folder, episode, agent)))
