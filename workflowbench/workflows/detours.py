"""Ways off a task's route that lead to some other goal."""

from collections.abc import Iterable, Sequence

from workflowbench.tools.tool import Tool

_LONGEST_DETOUR = 3


def detour_to(
    goal: Tool, route: Sequence[Tool], given: Iterable[str], tools: Sequence[Tool]
) -> list[Tool]:
    """The few `tools`, in running order, that lead from the route to `goal`; empty if none do."""
    held = {*given, *(tool.gives for tool in route)}
    if goal.gives in held:
        return []
    detour = [goal]
    for tool in detour:
        for need in tool.needs:
            if need not in held and all(other.gives != need for other in detour):
                givers = [other for other in tools if other.gives == need]
                if not givers or len(detour) == _LONGEST_DETOUR:
                    return []
                detour.append(min(givers, key=lambda giver: giver.name))
    ordered = []
    while detour:
        ready = next((tool for tool in detour if held.issuperset(tool.needs)), None)
        if ready is None:
            return []
        detour.remove(ready)
        ordered.append(ready)
        held.add(ready.gives)
    return ordered


def needless_stages(route: Sequence[Tool], detour: Sequence[Tool]) -> list[int]:
    """The places in the route that the detour can do without."""
    needed = {need for tool in detour for need in tool.needs}
    for tool in reversed(route):
        if tool.gives in needed:
            needed.update(tool.needs)
    return [at for at, tool in enumerate(route) if tool.gives not in needed]
