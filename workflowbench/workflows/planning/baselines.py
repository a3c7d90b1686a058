"""Planners that were not trained. Each returns the tools that it chooses."""

from collections.abc import Iterable

from workflowbench.tools.tool import Tool
from workflowbench.workflows.plan import in_running_order
from workflowbench.workflows.planning.library import Brief
from workflowbench.workflows.planning.session import MAX_TOOLS


def top_k(brief: Brief) -> list[Tool]:
    """The first tools found, one for each artifact. On validation, a full plan of them did best."""
    return _one_an_artifact(brief, brief.first_found)[:MAX_TOOLS]


def forward_chaining(brief: Brief) -> list[Tool]:
    """Of all that is found for any clause, the best for each artifact, if it can run."""
    found = brief.library.search_each(brief.request.clauses, len(brief.library.tools))
    return in_running_order(_one_an_artifact(brief, found), brief.request.given)[0][:MAX_TOOLS]


def _one_an_artifact(brief: Brief, rows: Iterable[int]) -> list[Tool]:
    best: dict[str, Tool] = {}
    for tool in (brief.library.tools[row] for row in rows):
        if tool.gives not in brief.request.given:
            best.setdefault(tool.gives, tool)
    return list(best.values())


def backward_chaining(brief: Brief) -> list[Tool]:
    """From the last clause back, take the best tool for each that the plan does not yet fit.

    Its needs are met through the capability graph, so unlike an agent it never misses a giver.
    """
    library, chosen = brief.library, list[Tool]()
    for clause in reversed(range(len(brief.request.clauses))):
        fits = brief.fit[:, clause]
        made = {*brief.request.given, *(tool.gives for tool in chosen)}
        found = library.search(brief.request.clauses[clause])
        row = max(found, key=lambda row: (brief.runnable[row], fits[row]))
        covered = max((fits[library.rows[tool.name]] for tool in chosen), default=-1)
        if library.tools[row].gives not in made and fits[row] > covered:
            chosen = with_needs_met(brief, [*chosen, library.tools[row]])
    return chosen[:MAX_TOOLS]


def with_needs_met(brief: Brief, tools: Iterable[Tool]) -> list[Tool]:
    """Add, for each need that is open, the giver that fits the request best."""
    library, chosen = brief.library, list(tools)
    held = {*brief.request.given, *(tool.gives for tool in chosen)}

    def merit(tool: Tool) -> tuple[bool, float]:
        row = library.rows[tool.name]
        return bool(brief.runnable[row]), float(brief.fit[row].max())

    for tool in chosen:  # it grows as it is read
        for need in tool.needs:
            if need not in held and (givers := library.catalog.givers(need)):
                held.add(need)
                chosen.append(max(givers, key=merit))
    return chosen
