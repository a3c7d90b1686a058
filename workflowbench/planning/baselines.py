"""Planners that were not trained. Each returns the tools that it chooses."""

from collections.abc import Iterable

from workflowbench.planning.library import ScoredRequest
from workflowbench.planning.session import MAX_TOOLS
from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import in_running_order


def top_k(scored: ScoredRequest) -> list[Tool]:
    """The first tools found, one for each artifact. On validation, a full plan of them did best."""
    return _one_an_artifact(scored, scored.first_found)[:MAX_TOOLS]


def forward_chaining(scored: ScoredRequest) -> list[Tool]:
    """Of all that is found for any clause, the best for each artifact, if it can run."""
    found = scored.library.search_each(scored.request.clauses, len(scored.library.tools))
    return in_running_order(_one_an_artifact(scored, found), scored.request.given)[0][:MAX_TOOLS]


def _one_an_artifact(scored: ScoredRequest, rows: Iterable[int]) -> list[Tool]:
    best: dict[str, Tool] = {}
    for tool in (scored.library.tools[row] for row in rows):
        if tool.gives not in scored.request.given:
            best.setdefault(tool.gives, tool)
    return list(best.values())


def backward_chaining(scored: ScoredRequest) -> list[Tool]:
    """From the last clause back, take the best tool for each that the plan does not yet fit.

    Its needs are met through the capability graph, so unlike an agent it never misses a giver.
    """
    library, chosen = scored.library, list[Tool]()
    for clause in reversed(range(len(scored.request.clauses))):
        fits = scored.fit[:, clause]
        made = {*scored.request.given, *(tool.gives for tool in chosen)}
        found = library.search(scored.request.clauses[clause])
        row = max(found, key=lambda row: (scored.runnable[row], fits[row]))
        covered = max((fits[library.rows[tool.name]] for tool in chosen), default=-1)
        if library.tools[row].gives not in made and fits[row] > covered:
            chosen = with_needs_met(scored, [*chosen, library.tools[row]])
    return chosen[:MAX_TOOLS]


def with_needs_met(scored: ScoredRequest, tools: Iterable[Tool]) -> list[Tool]:
    """Add, for each need that is open, the giver that fits the request best."""
    library, chosen = scored.library, list(tools)
    held = {*scored.request.given, *(tool.gives for tool in chosen)}

    def merit(tool: Tool) -> tuple[bool, float]:
        row = library.rows[tool.name]
        return bool(scored.runnable[row]), float(scored.fit[row].max())

    for tool in chosen:  # it grows as it is read
        for need in tool.needs:
            if need not in held and (givers := library.catalog.givers(need)):
                held.add(need)
                chosen.append(max(givers, key=merit))
    return chosen
