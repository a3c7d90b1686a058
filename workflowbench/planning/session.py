"""One plan being written: the candidates on show, the tools chosen, and the moves allowed.

`observe` gives it as numbers: 18 for each candidate, then 14 about the plan, all in [-1, 1].
"""

import functools
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from workflowbench.planning.library import CANDIDATES, PAGES, ScoredRequest
from workflowbench.tools.tool import Tool

MAX_TOOLS = 10
MAX_MOVES = 32

_GAP_SCALE = 4


class Move(IntEnum):
    """The actions below these add the candidate in that slot."""

    SEARCH_NEED = CANDIDATES
    SEARCH_REQUEST = CANDIDATES + 1
    UNDO = CANDIDATES + 2
    SUBMIT = CANDIDATES + 3


MOVES = CANDIDATES + len(Move)


class PlanningSession:
    """It knows the request and the catalog, and nothing of the reference plan."""

    def __init__(self, scored: ScoredRequest) -> None:
        self.scored = scored
        self.candidates = scored.first_found
        self.sought: str | None = None  # the need that the candidates were found for
        self.chosen: list[int] = []
        self.moves = 0
        self.ended = False
        self._searches = Counter[str]()

    @property
    def tools(self) -> list[Tool]:
        return [self.scored.library.tools[row] for row in self.chosen]

    def open_needs(self) -> list[str]:
        """What the chosen tools need and nothing gives, the least searched for first."""
        tools = self.tools
        held = {*self.scored.request.given, *(tool.gives for tool in tools)}
        lacking = dict.fromkeys(need for tool in tools for need in tool.needs if need not in held)
        return sorted(lacking, key=lambda need: self._searches[need])

    def mask(self) -> NDArray[np.int8]:
        mask = np.zeros(MOVES, np.int8)
        tools, made = self.scored.library.tools, {tool.gives for tool in self.tools}
        if len(self.chosen) < MAX_TOOLS:
            mask[: len(self.candidates)] = [tools[row].gives not in made for row in self.candidates]
        mask[Move.SEARCH_NEED] = any(self._searches[need] < PAGES for need in self.open_needs())
        mask[Move.SEARCH_REQUEST] = self.sought is not None
        mask[Move.UNDO] = mask[Move.SUBMIT] = bool(self.chosen)
        return mask

    def play(self, action: int) -> None:
        """A masked action wastes a move. When the moves run out, the plan is submitted as it is."""
        if self.mask()[action]:
            self._apply(action)
        self.moves += 1
        self.ended = self.ended or self.moves >= MAX_MOVES

    def _apply(self, action: int) -> None:
        library = self.scored.library
        if action < CANDIDATES:
            self.chosen.append(self.candidates[action])
        elif action == Move.SEARCH_NEED:
            self.sought = need = self.open_needs()[0]
            words = library.catalog.describe_artifact(need)
            self.candidates = library.search(words, page=self._searches[need])
            self._searches[need] += 1
        elif action == Move.SEARCH_REQUEST:
            self.sought, self.candidates = None, self.scored.first_found
        elif action == Move.UNDO:
            self.chosen.pop()
        else:
            self.ended = True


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


def observe(session: PlanningSession) -> NDArray[np.float32]:
    scored, chosen = session.scored, session.tools
    made, needs = {tool.gives for tool in chosen}, set(session.open_needs())
    idle_given = set(scored.request.given).difference(*(tool.needs for tool in chosen))
    idle_values = set(scored.request.values).difference(*map(_parameters, chosen))
    shown = _shown(scored, tuple(session.candidates))
    best, covered = shown.best, scored.fit[session.chosen].max(axis=0, initial=0)

    observation = np.zeros(OBSERVATION_SIZE, np.float32)
    slots = observation[: -len(Standing)].reshape(CANDIDATES, -1)[: len(session.candidates)]
    slots[:] = shown.slots
    slots[:, Candidate.GAP_TO_PLAN] = _GAP_SCALE * (shown.fit - covered).max(axis=1)
    for feature, index, names in (
        (Candidate.FILLS_NEED, shown.giving, needs),
        (Candidate.GIVES_HELD, shown.giving, made),
        (Candidate.USES_IDLE_GIVEN, shown.needing, idle_given),
        (Candidate.FOLLOWS_PLAN, shown.needing, made),
        (Candidate.USES_IDLE_VALUE, shown.taking, idle_values),
    ):
        for name in names:
            for slot in index.get(name, ()):
                slots[slot, feature] = 1
    for name in made.difference(scored.request.given):
        for slot in shown.needing.get(name, ()):
            slots[slot, Candidate.LACKS] -= 0.5

    observation[-len(Standing) :] = (
        1 - session.moves / MAX_MOVES,
        not chosen,
        len(chosen) / 8,
        len(best) / 8,
        (len(best) - len(chosen)) / 8,
        bool(needs),
        len(needs) / 8,
        not needs.isdisjoint(shown.giving),
        session.sought is None,
        bool(idle_given),
        bool(idle_values),
        covered.min(),
        _GAP_SCALE * (best - covered).max(),
        not scored.runnable[session.chosen].all(),
    )
    return observation.clip(-1, 1)


def _parameters(tool: Tool) -> list[str]:
    return [parameter.name for parameter in tool.parameters]


class _Shown:
    """What is true of some candidates whatever the plan, and their slots by artifact and value."""

    def __init__(self, scored: ScoredRequest, candidates: tuple[int, ...]) -> None:
        rows, request = list(candidates), scored.request
        tools = [scored.library.tools[row] for row in rows]
        found = [row for row in scored.first_found if scored.runnable[row]] or scored.first_found
        self.best = best = scored.fit[found].max(axis=0)
        self.fit = fit = scored.fit[rows]
        self.giving = _slots_by([tool.gives] for tool in tools)
        self.needing = _slots_by(tool.needs for tool in tools)
        self.taking = _slots_by(map(_parameters, tools))
        self.slots = slots = np.zeros((len(rows), len(Candidate)), np.float32)
        slots[:, Candidate.PRESENT] = 1
        slots[:, Candidate.FIT] = fit.max(axis=1)
        slots[:, Candidate.GAP_TO_BEST] = _GAP_SCALE * (fit - best).max(axis=1)
        if scored.library.matcher is None:  # only templated requests name their goal last
            slots[:, Candidate.LAST_CLAUSE_GAP] = _GAP_SCALE * (fit[:, -1] - best[-1])
        slots[:, Candidate.RUNNABLE] = scored.runnable[rows]
        slots[:, Candidate.RANK] = 1 / np.arange(1, len(rows) + 1)
        slots[:, [Candidate.GIVES_HELD, Candidate.LACKS]] = [
            (tool.gives in request.given, sum(need not in request.given for need in tool.needs) / 2)
            for tool in tools
        ]
        slots[:, [Candidate.SIDE_EFFECT, Candidate.UNSTATED]] = [
            (t.side_effect, any(p.required and p.name not in request.values for p in t.parameters))
            for t in tools
        ]
        self._compare(tools, scored.runnable[rows].tolist())

    def _compare(self, tools: list[Tool], runnable: list[bool]) -> None:
        """The features that set each candidate beside the runnable ones."""
        fits, clauses = self.fit.tolist(), self.fit.argmax(axis=1).tolist()
        top, rows = list(map(max, fits)), []
        for slot, tool in enumerate(tools):
            gaps = (1.0, 1.0)
            if rivals := [at for at in self.giving[tool.gives] if at != slot and runnable[at]]:
                clause = clauses[max([slot, *rivals], key=top.__getitem__)]
                gaps = (
                    _GAP_SCALE * (top[slot] - max(top[at] for at in rivals)),
                    _GAP_SCALE * (fits[slot][clause] - max(fits[at][clause] for at in rivals)),
                )
            users = [top[at] for at in self.needing.get(tool.gives, ()) if runnable[at]]
            rows.append((*gaps, max(users, default=0)))
        columns = [Candidate.GAP_TO_RIVAL, Candidate.CLAUSE_GAP_TO_RIVAL, Candidate.FEEDS_CANDIDATE]
        self.slots[:, columns] = rows


_shown = functools.lru_cache(maxsize=16_384)(_Shown)


def _slots_by(names: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    slots: dict[str, list[int]] = {}
    for slot, own in enumerate(names):
        for name in own:
            slots.setdefault(name, []).append(slot)
    return slots
