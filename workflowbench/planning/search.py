"""Choosing a whole plan by how well it covers the request, and saying how sure that choice is.

A beam search gives each clause one of the tools that fit it best, or none. Each choice is
completed backwards through the capability graph, and it is the completed plans that are compared.
"""

import functools
import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from workflowbench.planning.library import ScoredRequest
from workflowbench.planning.matcher import Floats, cosines, log_odds
from workflowbench.planning.values import Mention, place_values
from workflowbench.simulator.kernel.codes import MAX_PLAN_STEPS
from workflowbench.tools.retrieval.embeddings import quantise
from workflowbench.tools.tool import Tool

BEAM, TOOLS_A_CLAUSE = 12, 7

NO_COVER = -6.0  # the log-odds below which a step is not taken to be about a clause at all
LEAST_VALUE = -4.0  # the same, for a value and a parameter
_SIDE_EFFECT_COST = 5  # in steps, of one that is there only to feed another
_FORBIDDEN_COST = 1000
_OWN_CLAUSE = 2.0  # in log-odds, for a parameter of the step whose clause holds the value
_SAME_FIT = 0.05  # alternatives that fit this nearly as well as the best go by reliability


@dataclass(frozen=True)
class Reading:
    """One way to understand a request. `rows` are its plan's tools, in running order."""

    rows: tuple[int, ...]
    features: Mapping[str, float]
    score: float


class PlanSearch:
    """The request must have been scored by a matcher."""

    def __init__(self, scored: ScoredRequest) -> None:
        assert scored.library.matcher is not None
        self.scored, self.calibration = scored, scored.library.matcher.calibration
        self.odds = log_odds(scored.fit)
        self._tools, request = scored.library.tools, scored.request
        self._stated = set(request.given) - set(request.assumed)
        self._read: dict[frozenset[int], Reading] = {}
        is_allowed = [tool.capability not in request.forbidden for tool in self._tools]
        self._is_usable = scored.runnable & is_allowed
        self._default = functools.cache(self._preferred)

    @functools.cached_property
    def readings(self) -> list[Reading]:
        """Every plan that was weighed, best first."""
        beam: list[frozenset[int]] = [frozenset()]
        # The surest clauses go first, so that the doubtful ones are read beside them.
        for clause in np.argsort(-self.odds.max(axis=0), kind="stable").tolist():
            rows = self._candidates(clause)
            beam = self._best([*beam, *(chosen | {row} for chosen in beam for row in rows)])
        # A value can tell which look-alike feeds a step: a name calls for the search by name.
        for mention in range(len(self.scored.request.mentions)):
            swapped = (c | {row} for c in beam for row in self._feeders(c, mention))
            beam = self._best([*beam, *swapped])
        return sorted((r for r in self._read.values() if r.rows), key=lambda r: (-r.score, r.rows))

    def _best(self, choices: Iterable[frozenset[int]]) -> list[frozenset[int]]:
        """The choices that give the best plans. Of those with one plan, the fullest stands."""
        by_plan: dict[frozenset[int], frozenset[int]] = {}
        for chosen in sorted(choices, key=len):
            if (plan := self._completed(chosen)) is not None:
                by_plan[frozenset(self.reading(plan).rows)] = chosen
        ranked = sorted(by_plan, key=lambda plan: -self._read[plan].score)
        return [by_plan[plan] for plan in ranked[:BEAM]]

    def _feeders(self, chosen: frozenset[int], mention: int) -> list[int]:
        library = self.scored.library
        plan = [self._tools[row] for row in self._completed(chosen) or () if row not in chosen]
        rows = {library.rows[other.name] for t in plan for other in library.catalog.givers(t.gives)}
        odds = {
            self._default(row): self._value_odds[row][:, mention].max(initial=NO_COVER)
            for row in sorted(rows)
            if self.scored.runnable[row]
        }
        best = sorted(odds, key=lambda row: -odds[row])[:TOOLS_A_CLAUSE]
        return [row for row in best if odds[row] > NO_COVER]

    def _candidates(self, clause: int) -> list[int]:
        library, odds = self.scored.library, self.odds[:, clause]
        ranked = np.argsort(-odds, kind="stable")
        ranked = ranked[self._is_usable[ranked]]
        firsts = np.sort(np.unique(library.capabilities[ranked], return_index=True)[1])
        best = [self._default(row) for row in ranked[firsts[:TOOLS_A_CLAUSE]].tolist()]
        return best[:1] + [row for row in best[1:] if odds[row] > NO_COVER]

    def _preferred(self, row: int) -> int:
        """The most reliable of a tool's alternatives, unless the request points to another."""
        library, fit = self.scored.library, self._own_fit
        others = library.catalog.alternatives(self._tools[row].name)
        rows = sorted([row, *(library.rows[other.name] for other in others)])
        least = max(fit[each] for each in rows) - _SAME_FIT
        near = [each for each in rows if fit[each] >= least or log_odds(np.array(least)) < 0]
        return max(near, key=lambda each: self._tools[each].reliability)

    @functools.cached_property
    def _own_fit(self) -> list[float]:
        return list(self.scored.own_fit.max(axis=1).tolist())

    @functools.cached_property
    def _givers(self) -> dict[str, int | None]:
        """For each artifact that can be had, the last tool of the cheapest way to it, if any.

        A step costs the less, the better some clause fits it. This is Dijkstra's algorithm, so the
        ways never run in a circle.
        """
        library, fits = self.scored.library, self.scored.fit.max(axis=1).tolist()
        costs: dict[str, float] = {}
        givers: dict[str, int | None] = {}

        def offer(tool: Tool) -> tuple[float, str, int]:
            row = library.rows[tool.name]
            own = 1 - fits[row] + _SIDE_EFFECT_COST * tool.side_effect
            own += _FORBIDDEN_COST * (tool.capability in self.scored.request.forbidden)
            return own + sum(costs[need] for need in tool.needs), tool.gives, row

        waiting = [(0.0, name, -1) for name in self.scored.request.given]
        waiting += [offer(tool) for tool in self._tools if not tool.needs]
        heapq.heapify(waiting)
        while waiting:
            cost, artifact, row = heapq.heappop(waiting)
            if artifact not in costs:
                costs[artifact], givers[artifact] = cost, None if row < 0 else row
                for tool in library.catalog.consumers(artifact):
                    if tool.gives not in costs and all(need in costs for need in tool.needs):
                        heapq.heappush(waiting, offer(tool))
        return givers

    def _completed(self, chosen: Iterable[int]) -> list[int] | None:
        """These tools and those that must feed them, in running order; None if there is no plan."""
        makers: dict[str, int] = {}
        for row in chosen:
            gives = self._tools[row].gives
            if gives in makers or gives in self._stated:
                return None
            makers[gives] = row
        order: dict[int, None] = {}

        def add(row: int, path: tuple[int, ...]) -> bool:
            if row in order or row in path:
                return row in order
            if self._tools[row].capability in self.scored.request.forbidden:
                return False
            for need in self._tools[row].needs:
                if need not in makers and (giver := self._givers[need]) is not None:
                    makers[need] = self._default(giver)
                if need in makers and not add(makers[need], (*path, row)):
                    return False
            order[row] = None
            return len(order) <= MAX_PLAN_STEPS

        return list(order) if all(add(row, ()) for row in sorted(chosen)) else None

    def reading(self, rows: Sequence[int]) -> Reading:
        """Weigh a plan."""
        if (key := frozenset(rows)) not in self._read:
            features, weights = self._features(rows), self.calibration.plan_weights
            score = sum(weights.get(name, 0) * value for name, value in features.items())
            self._read[key] = Reading(tuple(rows), features, score)
        return self._read[key]

    def covers(self, rows: Sequence[int]) -> list[tuple[int | None, float]]:
        """For each clause, the plan's tool that fits it best, if any does, and the log-odds."""
        if not rows:
            return [(None, NO_COVER)] * self.odds.shape[1]
        odds = self.odds[list(rows)]
        return [
            (rows[at], best) if best > NO_COVER else (None, NO_COVER)
            for at, best in zip(
                odds.argmax(axis=0).tolist(), odds.max(axis=0).tolist(), strict=True
            )
        ]

    @functools.cached_property
    def _value_odds(self) -> list[Floats]:
        """For each tool, the log-odds that each of its parameters is what each mention states."""
        mentions = self.scored.request.mentions
        vectors, rows = self.scored.library.parameters
        odds = log_odds(cosines(vectors, np.stack([mention.vector for mention in mentions])))
        odds += logit([min(mention.chance, 0.5) for mention in mentions]).astype(np.float32)
        return [odds[own] for own in rows]

    def mentions(self, rows: Sequence[int]) -> dict[tuple[str, str], Mention]:
        """By tool and parameter, the words that state its value."""
        library, mentions = self.scored.library, self.scored.request.mentions
        if not mentions:
            return {}
        tools = [self._tools[row] for row in rows]
        slots = [(tool.name, each) for tool in tools for each in library.parameters_of(tool)]
        covers = self.covers(rows)
        beside = np.array([covers[mention.clause][0] for mention in mentions])
        odds = np.concatenate([self._value_odds[r] + _OWN_CLAUSE * (beside == r) for r in rows])
        return place_values(mentions, slots, odds, LEAST_VALUE)

    def _placed(self, rows: Sequence[int]) -> list[float]:
        """For each mention, the log-odds of the plan's parameter that fits it best."""
        if not (count := len(self.scored.request.mentions)):
            return []
        odds = np.concatenate([np.full((1, count), NO_COVER), *(self._value_odds[r] for r in rows)])
        return list(odds.max(axis=0).tolist())

    def _features(self, rows: Sequence[int]) -> dict[str, float]:
        library, request = self.scored.library, self.scored.request
        tools, covers = [self._tools[row] for row in rows], self.covers(rows)
        asked = {row for row, _ in covers if row is not None}
        unasked = [row for row in rows if row not in asked]
        needs = {need for tool in tools for need in tool.needs}
        taken = {parameter.name for tool in tools for parameter in tool.parameters}
        second = [max(float(self.odds[row].max()), NO_COVER) - NO_COVER for row in unasked]
        # The odds of tools that the matcher was not trained on are lower, and less telling.
        new = [odds for row, odds in covers if row is not None and not library.is_known[row]]
        return {
            "new_covers": len(new),
            "new_cover": sum(new),
            "new_goals": sum(
                not library.is_known[r] and self._tools[r].gives not in needs for r in rows
            ),
            "cover": sum(min(odds, 0) for _, odds in covers),
            "sure_cover": sum(max(odds, 0) for _, odds in covers),
            "uncovered": sum(row is None for row, _ in covers),
            "asked_steps": len(asked),
            "also_fitting": sum(max(odds + NO_COVER / 2, 0) for odds in second),
            "unasked_steps": len(unasked),
            "unasked_look_alikes": sum(
                len({other.capability for other in library.catalog.givers(self._tools[row].gives)})
                > 1
                for row in unasked
            ),
            "goals": sum(tool.gives not in needs for tool in tools),
            "parts": _parts(tools),
            "domains": len({tool.domain for tool in tools}),
            "side_effects": sum(tool.side_effect for tool in tools),
            "idle_given": len(self._stated - needs),
            "idle_values": len(request.values.keys() - taken),
            "assumed": len(needs.intersection(request.assumed)) * bool(self._stated),
            "placed_values": sum(min(odds, 4) for odds in self._placed(rows)),
        }

    def evidence(self, reading: Reading) -> dict[str, float]:
        """What the confidence in a plan is worked out from."""
        request, features = self.scored.request, reading.features
        covers = np.array([odds for _, odds in self.covers(reading.rows)])
        best = self.odds.max(axis=0).clip(min=NO_COVER)
        asks = self._asks(reading)
        rivals = [other.score for other in self.readings if self._asks(other) != asks]
        placed = zip(request.mentions, self._placed(reading.rows), strict=True)
        needs = {need for row in reading.rows for need in self._tools[row].needs}
        goals = [row for row in reading.rows if self._tools[row].gives not in needs]
        chances, rows = [span.chance for span in request.spans], list(reading.rows)
        words = quantise(np.concatenate([span.words for span in request.spans]))
        by_word = log_odds(cosines(self.scored.library.vectors[rows], words)).max(axis=0)
        lengths = np.array([len(span.words) for span in request.spans])
        found = {
            "constant": 1,
            "weakest_in_context": log_odds(self.scored.views[-1][rows]).max(axis=0).min(),
            "weakest_word": by_word.min(),  # one strange word, as in "send it by fax", tells most
            "weak_words": np.log1p(expit(-by_word).sum()),
            "weakest_long_cover": covers[lengths > 2].min(initial=2),
            "weakest_cover": min(covers.min(), 2),
            "weakest_sure_cover": max(covers.min(), 2),
            "mean_cover": covers.mean(),
            "doubt": -np.log1p(-np.multiply(chances, expit(-covers))).sum(),
            "weakest_clause": min(chances),
            "better_elsewhere": (best - covers).max(),
            "margin": np.clip(reading.score - max(rivals, default=-math.inf), -5, 5),
            "clauses": len(covers),
            "shared_steps": len(covers) - features["asked_steps"],
            "weakest_value": min([4, *(odds for each, odds in placed if each.chance > 0.5)]),
            "weakest_step": min([4, *(self.odds[row].max() for row in goals)]),
            "unread_asks": max((chance for _, chance in request.unread), default=0),
            "unread_words": max((len(words.split()) for words, _ in request.unread), default=0),
            "steps": len(reading.rows),
            **{name: features[name] for name in ("parts", "goals", "idle_given", "side_effects")},
        }
        is_new = not all(self.scored.library.is_known[row] for row in reading.rows)
        return found | {f"new_{name}": is_new * value for name, value in found.items()}

    def _asks(self, reading: Reading) -> set[str]:
        """Plans that differ only in a look-alike are not rivals: a request may leave that open."""
        return {self._tools[row].gives for row in reading.rows}

    def confidence(self, reading: Reading) -> float:
        """The chance that the plan does all that was asked, and no more."""
        weights = self.calibration.confidence_weights
        total = sum(weights.get(name, 0) * x for name, x in self.evidence(reading).items())
        return float(expit(total))


@functools.lru_cache(maxsize=8)
def search_of(scored: ScoredRequest) -> PlanSearch:
    """The search for a request, which a planner and the judge of its plan share."""
    return PlanSearch(scored)


def best_cover(scored: ScoredRequest) -> list[Tool]:
    """The tools of the plan that covers the request best."""
    return [scored.library.tools[row] for r in search_of(scored).readings[:1] for row in r.rows]


def _parts(tools: Sequence[Tool]) -> int:
    """The number of groups of steps of which none feeds another."""
    groups: list[set[str]] = []
    made = {tool.gives for tool in tools}
    for tool in tools:
        own = {tool.gives, *made.intersection(tool.needs)}
        joined = [group for group in groups if group & own]
        groups = [group for group in groups if not group & own] + [own.union(*joined)]
    return len(groups)
