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
_ZERO, _SEVERAL = FEATURES.index("outcome/zero"), FEATURES.index("outcome/several")


@dataclass(frozen=True)
class Rules:
    """Repair the first cause in `order` that shows, those that explain an error before the rest.

    An answer is accepted unless it has a certain defect, or a filter seems to have missed its rows.
    """

    order: tuple[str, ...]

    def __call__(self, features: NDArray[np.float32], mask: NDArray[np.bool_]) -> int:
        shown = [sign for sign in self.order if features[_PLACES[sign]]]
        for sign in sorted(shown, key=lambda sign: -features[_PLACES[sign]]):
            action = ACTIONS[SIGNS[sign].strategy]
            pressing = not mask[ACCEPT] or features[_PLACES[sign]] == 1
            if mask[action] and (pressing or _is_for_the_model(sign, features)):
                return action
        return ACCEPT if mask[ACCEPT] else int(np.flatnonzero(mask)[-1])


def _is_for_the_model(sign: str, features: NDArray[np.float32]) -> bool:
    """Whether a doubt is worth a call: the answer is NaN, or is nothing for a visible reason."""
    empty = features[_PLACES["empty_answer"]]
    if sign == "misspelt_value" and features[_ASKED_AS_SPELT]:
        return False  # "how many are in Austria?" may rightly be 0, beside Australia
    if sign == "empty_answer":
        return not (features[_SEVERAL] or features[_ASKED_AS_SPELT])
    return bool(empty or features[_ZERO]) and "IndexError" in SIGNS[sign].explains


def certain_actions(features: NDArray[np.float32]) -> list[int]:
    """The strategies for the certain defects of code that ran."""
    return [ACTIONS[SIGNS[sign].strategy] for sign, at in _PLACES.items() if features[at] == 1]


RULES = Rules(order=tuple(SIGNS))


def retry(features: NDArray[np.float32], mask: NDArray[np.bool_]) -> int:
    """Show the model its error and ask again, and accept whatever runs."""
    return ACCEPT if mask[ACCEPT] else REGENERATE
