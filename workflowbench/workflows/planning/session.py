"""One plan being written: the candidates on show, the tools chosen, and the moves allowed."""

from collections import Counter
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from workflowbench.tools.tool import Tool
from workflowbench.workflows.planning.library import CANDIDATES, PAGES, ScoredRequest

MAX_TOOLS = 10
MAX_MOVES = 32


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
