"""Planners that were not trained. Each returns the tools that it chooses."""

from collections.abc import Iterable

from workflowbench.tools.tool import Tool
from workflowbench.workflows.planning.library import Brief
from workflowbench.workflows.planning.session import MAX_TOOLS
from workflowbench.workflows.planning.writing import in_order

# Both did best on the validation split.
TOP_K = 24
COVERED_WITHIN = 0.0


def top_k(brief: Brief, k: int = TOP_K) -> list[Tool]:
    """Of the first `k` tools found, the best for each artifact, less those that could not run."""
    best: dict[str, Tool] = {}
    for row in brief.library.search_each(brief.request.clauses, k):
        tool = brief.library.tools[row]
        if tool.gives not in brief.request.given:
            best.setdefault(tool.gives, tool)
    return in_order(best.values(), brief.request.given)[0][:MAX_TOOLS]


def backward_chaining(brief: Brief, covered_within: float = COVERED_WITHIN) -> list[Tool]:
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
        if library.tools[row].gives not in made and fits[row] > covered + covered_within:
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
