"""RestBench gives only the order of HTTP calls, so edges are inferred from path parameters."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from workflowbench.errors import unknown_name
from workflowbench.tools.formats.declared import Declared, Unusable, text_of
from workflowbench.tools.formats.guesses import thing_named
from workflowbench.tools.tool import in_words
from workflowbench.workflows.imported.references import Reference, Written

_PARAMETER = re.compile(r"\{[^{}]*\}")


def by_template(declared: Mapping[str, Declared]) -> dict[str, Declared]:
    """Operations by route. To OpenAPI, paths that differ only in parameter names are the same."""
    return {_template(entry.route): entry for entry in declared.values() if entry.route}


def read_restbench(
    task_id: str, entry: dict[str, Any], routes: Mapping[str, Declared]
) -> Reference:
    solution = entry.get("solution")
    if not isinstance(solution, list) or not all(isinstance(route, str) for route in solution):
        raise Unusable("its solution is not a list of calls such as 'GET /search/movie'")
    operations: list[Declared] = []
    calls: list[Written] = []
    notes = []
    for route in (" ".join(route.split()) for route in solution):
        if not routes:
            raise Unusable("the catalog has no HTTP operations")
        if _template(route) not in routes:
            raise Unusable(str(unknown_name("path", route, (e.route for e in routes.values()))))
        operation = routes[_template(route)]
        if operation.route != route:
            notes.append(("calls", f"{route!r} was read as {operation.route!r}"))
        fed = {name: _giver(thing, operations) for name, thing in _identifiers(operation).items()}
        arguments = {name: f"$call{at}$" for name, at in fed.items() if at is not None}
        if arguments:
            notes.append(("edges", "an id in a path comes from the likeliest earlier call"))
        calls.append(Written(operation.name, f"call{len(calls)}", arguments))
        operations.append(operation)
    return Reference(task_id, text_of(entry, "query"), tuple(calls), notes=tuple(notes))


def _template(route: str) -> str:
    method, _, path = route.partition(" ")
    return f"{method.upper()} {_PARAMETER.sub('{}', path).rstrip('/')}"


def _identifiers(operation: Declared) -> dict[str, str]:
    """The thing that each id in a path stands for: `movie`, in /movies/{id} or /{movie_id}."""
    return {
        name: thing_named(name) or thing_named(segment)
        for segment, name in re.findall(r"([^/{}]*)/\{([^{}]+)\}", operation.route)
        if in_words(name).split()[-1:] == ["id"]
    }


def _giver(thing: str, earlier: Sequence[Declared]) -> int | None:
    """The last call that names the thing without taking it, or else the last not to take it."""
    takers = [at for at, call in enumerate(earlier) if thing in _identifiers(call).values()]
    others = [at for at in range(len(earlier)) if at not in takers]
    # Once a call has taken the id, those that follow it for other reasons are no source of it.
    before = [at for at in others if not takers or at < takers[-1]]
    naming = [at for at in others if f"_{thing}_" in _things_in_path(earlier[at])]
    giver = max(naming or before, default=None)
    for at in takers:
        # /movie/{id}/similar takes a movie, and returns movies as /search/movie does.
        if giver is not None and at > giver and _return_alike(earlier[at], earlier[giver]):
            giver = at
    return giver


def _things_in_path(operation: Declared) -> str:
    words = in_words(_PARAMETER.sub("", operation.route)).split()
    return f"_{'_'.join(map(thing_named, words))}_"


def _return_alike(one: Declared, other: Declared) -> bool:
    ours, theirs = set(one.outputs or ()), set(other.outputs or ())
    return 2 * len(ours & theirs) > len(ours | theirs)
