"""A session as the 64 numbers that a selector sees. They depend on no gold answer and no label."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from workflowbench.tables.diagnosis.symptoms import KINDS, SYMPTOMS
from workflowbench.tables.repair.session import ROUNDS, RepairSession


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
    """A cause is 1 if it explains the error or, with no error, is certain. Any other is 0.5."""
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
