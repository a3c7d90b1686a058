"""Choosing a strategy: by rule, by plain retry, or by a trained policy that is handed in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workflowbench.tables.causes.signs import SIGNS
from workflowbench.tables.features import FEATURES
from workflowbench.tables.strategies import ACCEPT, ACTIONS, REGENERATE

Selector = Callable[[NDArray[np.float32], NDArray[np.bool_]], int]
"""From the 64 features and the mask of the 20 actions, to an action."""

_PLACES = {sign: FEATURES.index(f"cause/{sign}") for sign in SIGNS}
_ASKED_AS_SPELT = FEATURES.index("question/absent_value")
_RELATIVE = FEATURES.index("question/relative")
_COUNTING = FEATURES.index("question/count")


@dataclass(frozen=True)
class Rules:
    """Repair the first cause in `order` that shows, those that explain an error before the rest.

    A cause in `doubted` is acted on only when there is no answer to lose.
    """

    order: tuple[str, ...]
    doubted: frozenset[str]

    def __call__(self, features: NDArray[np.float32], mask: NDArray[np.bool_]) -> int:
        shown = [sign for sign in self.order if features[_PLACES[sign]]]
        nothing_to_lose = not mask[ACCEPT] or features[_PLACES["empty_answer"]]
        for sign in sorted(shown, key=lambda sign: -features[_PLACES[sign]]):
            action = ACTIONS[SIGNS[sign].strategy]
            doubted = sign in self.doubted or _is_excused(sign, features)
            if mask[action] and (nothing_to_lose or not doubted):
                return action
        return ACCEPT if mask[ACCEPT] else int(np.flatnonzero(mask)[-1])


def _is_excused(sign: str, features: NDArray[np.float32]) -> bool:
    if sign == "misspelt_value":  # "how many are in Austria?" may rightly be 0, beside Australia
        return bool(features[_ASKED_AS_SPELT] and features[_COUNTING])
    return sign == "missing_filter" and bool(features[_RELATIVE])


RULES = Rules(order=tuple(SIGNS), doubted=frozenset({"doubtful_direction", "gaps_in_column"}))


def retry(features: NDArray[np.float32], mask: NDArray[np.bool_]) -> int:
    """Show the model its error and ask again, and accept whatever runs."""
    return ACCEPT if mask[ACCEPT] else REGENERATE
