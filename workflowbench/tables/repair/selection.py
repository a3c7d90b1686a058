"""Choosing a strategy from a session's 64 features, which depend on no gold answer or label."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workflowbench.tables.diagnosis.symptoms import KINDS, SYMPTOMS
from workflowbench.tables.repair.session import ROUNDS, RepairSession
from workflowbench.tables.repair.strategies import ACCEPT, ACTIONS, REGENERATE


def _last_repair(session: RepairSession, ran_before: bool, runs_now: bool) -> bool:
    ran = [attempt.outcome.ran for attempt in session.attempts[-2:]]
    return ran == [ran_before, runs_now]


def _answer_kept(session: RepairSession) -> bool:
    return len(session.attempts) > 1 and session.attempts[-2].outcome == session.latest.outcome


def _names_filter_value(session: RepairSession) -> bool:
    """A value that the table lacks and the question spells the same way may really be absent."""
    quoted = [text for _, text in re.findall(r"""(['"])(.*?)\1""", session.latest.code)]
    absent = [c.detail for c in session.latest.causes if " has no " in c.detail]
    return any(
        f"no {text!r}" in detail and session.question.mentions(text)
        for detail in absent
        for text in quoted
    )


_CONTEXT: dict[str, Callable[[RepairSession], float]] = {
    "outcome/error": lambda s: bool(s.latest.outcome.error),
    "outcome/key_error": lambda s: s.latest.outcome.error == "KeyError",
    "outcome/index_error": lambda s: s.latest.outcome.error == "IndexError",
    "outcome/zero": lambda s: s.latest.outcome.number == 0,
    "outcome/number": lambda s: s.latest.outcome.number is not None,
    "outcome/several": lambda s: s.latest.outcome.shape in ("list", "mapping", "frame"),
    "question/name": lambda s: s.question.wants_name,
    "question/count": lambda s: s.question.wants_count,
    "question/several": lambda s: s.question.wants_several,
    "question/relative": lambda s: s.question.is_relative,
    "question/absent_value": _names_filter_value,
    "code/adds_up": lambda s: any(word in s.latest.code for word in ("sum(", "mean(", "len(")),
    "code/last_row": lambda s: "[-1]" in s.latest.code or "tail(" in s.latest.code,
    "history/repairs": lambda s: min(len(s.actions) / ROUNDS, 1),
    "history/last_round": lambda s: s.rounds_left == 1,
    "history/began_failing": lambda s: not s.attempts[0].outcome.ran,
    "history/mended": lambda s: _last_repair(s, False, True),
    "history/broke": lambda s: _last_repair(s, True, False),
    "history/no_change": _answer_kept,
}
FEATURES = (
    *(f"class/{k}" for k in KINDS),
    *(f"cause/{symptom}" for symptom in SYMPTOMS),
    *_CONTEXT,
)
_PLACES = {name: place for place, name in enumerate(FEATURES)}


def features_of(session: RepairSession) -> NDArray[np.float32]:
    """Return the features. A cause is 1 if it explains the error or is certain, and else 0.5."""
    latest = session.latest
    features = np.zeros(len(FEATURES), dtype=np.float32)
    if latest.kind:
        features[_PLACES[f"class/{latest.kind}"]] = 1
    for cause in latest.causes:
        firm = cause.raised if latest.outcome.error else cause.certain
        place = _PLACES[f"cause/{cause.symptom}"]
        features[place] = max(features[place], 1 if firm else 0.5)
    features[-len(_CONTEXT) :] = [measure(session) for measure in _CONTEXT.values()]
    return features


Selector = Callable[[NDArray[np.float32], NDArray[np.bool_]], int]
"""From the 64 features and the mask of the 20 actions, to an action."""

_CAUSES = {symptom: _PLACES[f"cause/{symptom}"] for symptom in SYMPTOMS}
_ASKED_AS_SPELT = _PLACES["question/absent_value"]
_ZERO, _SEVERAL = _PLACES["outcome/zero"], _PLACES["outcome/several"]


@dataclass(frozen=True)
class Rules:
    """Repair the first cause in `order` that shows, those that explain an error before the rest.

    An answer is accepted unless it has a certain defect, or a filter seems to have missed its rows.
    """

    order: tuple[str, ...]

    def __call__(self, features: NDArray[np.float32], mask: NDArray[np.bool_]) -> int:
        shown = [symptom for symptom in self.order if features[_CAUSES[symptom]]]
        for symptom in sorted(shown, key=lambda symptom: -features[_CAUSES[symptom]]):
            action = ACTIONS[SYMPTOMS[symptom].strategy]
            pressing = not mask[ACCEPT] or features[_CAUSES[symptom]] == 1
            if mask[action] and (pressing or _is_for_the_model(symptom, features)):
                return action
        return ACCEPT if mask[ACCEPT] else int(np.flatnonzero(mask)[-1])


def _is_for_the_model(symptom: str, features: NDArray[np.float32]) -> bool:
    """Whether a doubt is worth a call: the answer is NaN, or is nothing for a visible reason."""
    empty = features[_CAUSES["empty_answer"]]
    if symptom == "misspelt_value" and features[_ASKED_AS_SPELT]:
        return False  # "how many are in Austria?" may rightly be 0, beside Australia
    if symptom == "empty_answer":
        return not (features[_SEVERAL] or features[_ASKED_AS_SPELT])
    return bool(empty or features[_ZERO]) and "IndexError" in SYMPTOMS[symptom].explains


def certain_actions(features: NDArray[np.float32]) -> list[int]:
    """The strategies for the certain defects of code that ran."""
    return [
        ACTIONS[SYMPTOMS[symptom].strategy] for symptom, at in _CAUSES.items() if features[at] == 1
    ]


RULES = Rules(order=tuple(SYMPTOMS))


def retry(features: NDArray[np.float32], mask: NDArray[np.bool_]) -> int:
    """Show the model its error and ask again, and accept whatever runs."""
    return ACCEPT if mask[ACCEPT] else REGENERATE
