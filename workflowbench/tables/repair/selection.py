"""Choosing a strategy: by rule, by plain retry, or by a trained policy that is handed in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workflowbench.tables.diagnosis.symptoms import SYMPTOMS
from workflowbench.tables.repair.features import FEATURES
from workflowbench.tables.repair.strategies import ACCEPT, ACTIONS, REGENERATE

Selector = Callable[[NDArray[np.float32], NDArray[np.bool_]], int]
"""From the 64 features and the mask of the 20 actions, to an action."""

_PLACES = {symptom: FEATURES.index(f"cause/{symptom}") for symptom in SYMPTOMS}
_ASKED_AS_SPELT = FEATURES.index("question/absent_value")
_ZERO, _SEVERAL = FEATURES.index("outcome/zero"), FEATURES.index("outcome/several")


@dataclass(frozen=True)
class Rules:
    """Repair the first cause in `order` that shows, those that explain an error before the rest.

    An answer is accepted unless it has a certain defect, or a filter seems to have missed its rows.
    """

    order: tuple[str, ...]

    def __call__(self, features: NDArray[np.float32], mask: NDArray[np.bool_]) -> int:
        shown = [symptom for symptom in self.order if features[_PLACES[symptom]]]
        for symptom in sorted(shown, key=lambda symptom: -features[_PLACES[symptom]]):
            action = ACTIONS[SYMPTOMS[symptom].strategy]
            pressing = not mask[ACCEPT] or features[_PLACES[symptom]] == 1
            if mask[action] and (pressing or _is_for_the_model(symptom, features)):
                return action
        return ACCEPT if mask[ACCEPT] else int(np.flatnonzero(mask)[-1])


def _is_for_the_model(symptom: str, features: NDArray[np.float32]) -> bool:
    """Whether a doubt is worth a call: the answer is NaN, or is nothing for a visible reason."""
    empty = features[_PLACES["empty_answer"]]
    if symptom == "misspelt_value" and features[_ASKED_AS_SPELT]:
        return False  # "how many are in Austria?" may rightly be 0, beside Australia
    if symptom == "empty_answer":
        return not (features[_SEVERAL] or features[_ASKED_AS_SPELT])
    return bool(empty or features[_ZERO]) and "IndexError" in SYMPTOMS[symptom].explains


def certain_actions(features: NDArray[np.float32]) -> list[int]:
    """The strategies for the certain defects of code that ran."""
    return [
        ACTIONS[SYMPTOMS[symptom].strategy] for symptom, at in _PLACES.items() if features[at] == 1
    ]


RULES = Rules(order=tuple(SYMPTOMS))


def retry(features: NDArray[np.float32], mask: NDArray[np.bool_]) -> int:
    """Show the model its error and ask again, and accept whatever runs."""
    return ACCEPT if mask[ACCEPT] else REGENERATE
