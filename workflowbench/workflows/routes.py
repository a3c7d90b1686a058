"""Drawing the tools that a task needs from a catalog's capability graph."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from workflowbench.tools.catalog import Catalog
from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import in_running_order

_REMOTE_ERRORS = {"rate_limited", "credentials_expired"}


@dataclass(frozen=True)
class Route:
    """Tools in running order, which turn the `given` artifacts into the `goals`."""

    tools: tuple[Tool, ...]
    given: tuple[str, ...]
    goals: tuple[str, ...]

    @classmethod
    def through(cls, tools: Sequence[Tool]) -> "Route | None":
        """What no tool gives is given, and what no tool needs is a goal. None for a cycle."""
        needed = {need for tool in tools for need in tool.needs}
        given = sorted(needed - {tool.gives for tool in tools})
        ordered, stuck = in_running_order(tools, given)
        if stuck:
            return None
        goals = [tool.gives for tool in ordered if tool.gives not in needed]
        return cls(tuple(ordered), tuple(given), tuple(goals))


def signature(tools: Sequence[Tool]) -> str:
    """The same for two plans that differ only in order, values or the choice of alternatives."""
    return ",".join(sorted(tool.capability for tool in tools))


def split_of(tools: Sequence[Tool]) -> str:
    """The split that a plan belongs to. It follows from the plan alone, so none overlap."""
    tenth = int.from_bytes(hashlib.sha256(signature(tools).encode()).digest()[:4]) % 10
    return "test" if tenth < 2 else "validation" if tenth == 2 else "train"


def grow_route(catalog: Catalog, goal: Tool, stages: int, rng: Random) -> Route | None:
    """Chain backwards from `goal`, sometimes branching off to a second one. None at a dead end."""
    chosen = {goal.gives: goal}
    branch_at = rng.randrange(3, stages) if stages > 3 and rng.random() < 0.4 else None
    while len(chosen) < stages:
        if len(chosen) == branch_at:
            inner = [artifact for artifact in chosen if artifact != goal.gives]
            options = [tool.gives for artifact in inner for tool in catalog.consumers(artifact)]
        else:
            options = [need for tool in chosen.values() for need in tool.needs]
        artifacts = sorted({a for a in options if a not in chosen and catalog.givers(a)})
        if not artifacts:
            return None
        givers = catalog.givers(rng.choice(artifacts))
        capability = rng.choice(sorted({tool.capability for tool in givers}))
        tool = rng.choice([tool for tool in givers if tool.capability == capability])
        chosen[tool.gives] = tool
    return Route.through(list(chosen.values()))


def fits_type(route: Route, task_type: str) -> bool:
    """Whether a route of the right length has the shape of this type of task."""
    has_effect = any(tool.side_effect for tool in route.tools)
    if task_type == "data_pipeline":
        return not has_effect
    if task_type == "api_integration":
        remote = [tool for tool in route.tools if _REMOTE_ERRORS.intersection(tool.error_codes)]
        return has_effect and len(remote) >= 2
    if task_type == "multi_stage_pipeline":
        fed = [[need for need in tool.needs if need not in route.given] for tool in route.tools]
        uses = [need for needs in fed for need in needs]
        return any(len(needs) > 1 for needs in fed) or len(uses) > len(set(uses))
    return True


_LONGEST_DISTRACTOR_ROUTE = 3


def distractor_route_to(
    goal: Tool, route: Sequence[Tool], given: Iterable[str], tools: Sequence[Tool]
) -> list[Tool]:
    """The few `tools`, in running order, that lead from the route to `goal`; empty if none do."""
    held = {*given, *(tool.gives for tool in route)}
    if goal.gives in held:
        return []
    side_route = [goal]
    for tool in side_route:
        for need in tool.needs:
            if need not in held and all(other.gives != need for other in side_route):
                givers = [other for other in tools if other.gives == need]
                if not givers or len(side_route) == _LONGEST_DISTRACTOR_ROUTE:
                    return []
                side_route.append(min(givers, key=lambda giver: giver.name))
    ordered = []
    while side_route:
        ready = next((tool for tool in side_route if held.issuperset(tool.needs)), None)
        if ready is None:
            return []
        side_route.remove(ready)
        ordered.append(ready)
        held.add(ready.gives)
    return ordered


def needless_stages(route: Sequence[Tool], side_route: Sequence[Tool]) -> list[int]:
    """The places in the route that the distractor route can do without."""
    needed = {need for tool in side_route for need in tool.needs}
    for tool in reversed(route):
        if tool.gives in needed:
            needed.update(tool.needs)
    return [at for at, tool in enumerate(route) if tool.gives not in needed]
