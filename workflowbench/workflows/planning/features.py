"""A session as numbers: 18 for each candidate, then 14 about the plan, all in [-1, 1]."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from workflowbench.workflows.planning.library import CANDIDATES
from workflowbench.workflows.planning.session import MAX_MOVES, Session

_GAP_SCALE = 4


class Candidate(IntEnum):
    """A *gap* is a difference of cosines, times 4. A *rival* gives the same artifact."""

    PRESENT = 0
    FIT = 1  # to its best clause
    GAP_TO_BEST = 2  # to the best runnable tool first found for a clause; its least such gap
    GAP_TO_PLAN = 3  # over the plan's best tool for a clause; its greatest such gap
    GAP_TO_RIVAL = 4  # over its best runnable rival on show; 1 if it has none
    CLAUSE_GAP_TO_RIVAL = 5  # the same, on the clause that any of them fits best
    LAST_CLAUSE_GAP = 6  # to the best runnable tool first found for the last clause
    RUNNABLE = 7  # some chain of tools can feed it from what is given
    FILLS_NEED = 8
    GIVES_HELD = 9  # its artifact is given, or the plan makes it
    LACKS = 10  # inputs that are neither given nor made, in halves
    USES_IDLE_GIVEN = 11  # it needs a given artifact that the plan does not use yet
    FOLLOWS_PLAN = 12  # it needs an artifact that the plan makes
    SIDE_EFFECT = 13
    UNSTATED = 14  # it has a required parameter that the request gives no value for
    USES_IDLE_VALUE = 15  # it takes a stated value that the plan does not use yet
    RANK = 16  # 1/n for the nth found
    FEEDS_CANDIDATE = 17  # the best fit of a runnable candidate that needs its artifact


class Standing(IntEnum):
    """Counts are in eighths."""

    MOVES_LEFT = 0
    EMPTY = 1
    CHOSEN = 2
    CLAUSES = 3
    CLAUSES_BEYOND_CHOSEN = 4
    HAS_OPEN_NEED = 5
    OPEN_NEEDS = 6
    NEED_ON_SHOW = 7  # a candidate fills an open need
    SHOWS_REQUEST = 8  # the candidates are those first found
    IDLE_GIVEN = 9
    IDLE_VALUES = 10
    WORST_FIT = 11  # of the plan to a clause
    WORST_GAP = 12  # from the plan to the best runnable tool first found for a clause
    STUCK = 13  # a chosen tool cannot be fed from what is given


OBSERVATION_SIZE = CANDIDATES * len(Candidate) + len(Standing)


def observe(session: Session) -> NDArray[np.float32]:
    brief, chosen = session.brief, session.tools
    given, stated = set(brief.request.given), set(brief.request.values)
    made, needs = {tool.gives for tool in chosen}, set(session.open_needs())
    idle_given = given - {need for tool in chosen for need in tool.needs}
    idle_values = stated - {parameter.name for tool in chosen for parameter in tool.parameters}
    found = [row for row in brief.first_found if brief.runnable[row]] or brief.first_found
    best, covered = brief.fit[found].max(axis=0), brief.fit[session.chosen].max(axis=0, initial=0)

    seen = np.zeros(OBSERVATION_SIZE, np.float32)
    slots = seen[: -len(Standing)].reshape(CANDIDATES, -1)[: len(session.candidates)]
    tools = [brief.library.tools[row] for row in session.candidates]
    held = given | made
    slots[:, Candidate.FILLS_NEED : Candidate.RANK] = [
        (
            tool.gives in needs,
            tool.gives in held,
            sum(need not in held for need in tool.needs) / 2,
            not idle_given.isdisjoint(tool.needs),
            not made.isdisjoint(tool.needs),
            tool.side_effect,
            any(each.required and each.name not in stated for each in tool.parameters),
            any(each.name in idle_values for each in tool.parameters),
        )
        for tool in tools
    ]
    fit = brief.fit[session.candidates]
    slots[:, Candidate.PRESENT] = 1
    slots[:, Candidate.FIT] = fit.max(axis=1)
    slots[:, Candidate.GAP_TO_BEST] = _GAP_SCALE * (fit - best).max(axis=1)
    slots[:, Candidate.GAP_TO_PLAN] = _GAP_SCALE * (fit - covered).max(axis=1)
    slots[:, Candidate.LAST_CLAUSE_GAP] = _GAP_SCALE * (fit[:, -1] - best[-1])
    slots[:, Candidate.RUNNABLE] = brief.runnable[session.candidates]
    slots[:, Candidate.RANK] = 1 / np.arange(1, len(tools) + 1)
    _compare(session, fit, slots)

    seen[-len(Standing) :] = (
        1 - session.moves / MAX_MOVES,
        not chosen,
        len(chosen) / 8,
        len(best) / 8,
        (len(best) - len(chosen)) / 8,
        bool(needs),
        len(needs) / 8,
        slots[:, Candidate.FILLS_NEED].any(),
        session.sought is None,
        bool(idle_given),
        bool(idle_values),
        covered.min(),
        _GAP_SCALE * (best - covered).max(),
        not brief.runnable[session.chosen].all(),
    )
    return seen.clip(-1, 1)


def _compare(session: Session, fit: NDArray[np.float32], slots: NDArray[np.float32]) -> None:
    """The features that set each candidate beside the runnable ones."""
    brief, top = session.brief, fit.max(axis=1).tolist()
    tools = [brief.library.tools[row] for row in session.candidates]
    givers: dict[str, list[int]] = {}
    wanted: dict[str, float] = {}
    for slot in np.flatnonzero(slots[:, Candidate.RUNNABLE]).tolist():
        givers.setdefault(tools[slot].gives, []).append(slot)
        for need in tools[slot].needs:
            wanted[need] = max(top[slot], wanted.get(need, 0))
    fits, clauses, rows = fit.tolist(), fit.argmax(axis=1).tolist(), []
    for slot, tool in enumerate(tools):
        gaps = (1.0, 1.0)
        if rivals := [other for other in givers.get(tool.gives, ()) if other != slot]:
            clause = clauses[max([slot, *rivals], key=top.__getitem__)]
            gaps = (
                _GAP_SCALE * (top[slot] - max(top[other] for other in rivals)),
                _GAP_SCALE * (fits[slot][clause] - max(fits[other][clause] for other in rivals)),
            )
        rows.append((*gaps, wanted.get(tool.gives, 0)))
    columns = [Candidate.GAP_TO_RIVAL, Candidate.CLAUSE_GAP_TO_RIVAL, Candidate.FEEDS_CANDIDATE]
    slots[:, columns] = rows
