"""--ray [ADDRESS], for the commands that can spread their work."""

from collections.abc import Sequence
from typing import Annotated

import typer

RayOption = Annotated[
    str | None,
    typer.Option(
        "--ray",
        metavar="[ADDRESS]",
        help="Work on Ray: the cluster at HOST:PORT or auto, or else a private one here.",
    ),
]


def with_ray_address(arguments: Sequence[str]) -> list[str]:
    """Give a bare --ray its value, since Typer has no option whose value may be left out."""
    filled = list(arguments)
    for place, (argument, following) in enumerate(zip(arguments, [*filled[1:], ""], strict=False)):
        is_address = following in ("auto", "local") or (":" in following and following[0] != "-")
        if argument == "--ray" and not is_address:
            filled[place] = "--ray=local"
    return filled
