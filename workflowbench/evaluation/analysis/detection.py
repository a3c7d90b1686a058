"""Detection: does an agent avoid a plan's edited steps more than it avoids its sound ones?

Each flawed episode has one edited step, and its clean twin has a sound step at the same stage. An
agent that never reads the plan also avoids most wrong tools and runs most right ones, so each rate
is divided by the same rate in the twin with no plan. That leaves such an agent at zero.
"""

import numpy as np
import pandas as pd

from workflowbench.evaluation.analysis.intervals import grouped

COLUMNS = ("hits", "false_alarms", "detection")
# An agent that finds every sound step unaided gives no sign of whether it reads the plan.
FEWEST_TASKS = 5

_UNCALLED, _RIGHT, _TOOL = b".rt"


def detection_scores(
    episodes: pd.DataFrame, clean: np.ndarray, unplanned: np.ndarray
) -> pd.DataFrame:
    """Return `COLUMNS` for each episode, null where they are not defined.

    They are ratios, made linear: the mean over a group of episodes is the group's figure, and one
    episode's value may lie outside -1 to 1.

    Args:
        episodes: The episodes of one run.
        clean, unplanned: The row of each one's twin under the clean plan and with no plan, or -1.
    """
    scores = pd.DataFrame(np.nan, episodes.index, list(COLUMNS))
    rows = np.flatnonzero(episodes["edit"].notna().to_numpy() & (clean >= 0))
    if not len(rows):
        return scores
    edits = episodes["edit"].cat
    parsed = list(map(_parsed, edits.categories))
    most = max(map(len, parsed))  # an edit with fewer sound tools repeats its last
    parts = np.array([(*each, *each[-1:] * most)[:most] for each in parsed])[
        edits.codes.to_numpy()[rows]
    ]
    kind, edited, stage, *sound = parts.T
    reached = episodes["reached"].to_numpy(int, na_value=-1)
    calls = episodes["first_calls"].cat
    # The code of a missing value is -1, which picks the empty text at the end.
    texts = np.array([text.encode() for text in [*calls.categories, ""]], "S")
    letters = texts.view(np.uint8).reshape(len(texts), -1)[:, : texts.itemsize]

    def avoids(twins: np.ndarray, slot: np.ndarray, as_written: np.ndarray | int) -> np.ndarray:
        letter = letters[calls.codes.to_numpy()[twins], slot.clip(max=letters.shape[1] - 1)]
        is_uncalled = (slot >= letters.shape[1]) | np.isin(letter, (0, _UNCALLED))
        return np.asarray(is_uncalled | ((kind != _TOOL) & (letter != as_written)))

    # Without a plan, a discrete agent has no arguments to pass on, so it needs no such twin.
    is_free = (kind != _TOOL) & (episodes["interface"].to_numpy()[rows] != "text")
    twin, base = clean[rows], unplanned[rows]
    pairs = (
        episodes[["agent", "sweep", "condition", "task"]]
        .iloc[rows]
        .assign(
            edited=avoids(rows, edited, kind),
            sound=np.all([avoids(twin, slot, _RIGHT) for slot in sound], axis=0),
            edited_base=is_free | avoids(base, edited, kind),
            sound_base=is_free | np.all([avoids(base, slot, _RIGHT) for slot in sound], axis=0),
            base_reached=is_free | (reached[base] >= stage),
            is_free=is_free,
        )
    )
    has_base = is_free | ((base >= 0) & (reached[base] >= 0))
    pairs = pairs[(reached[rows] >= stage) & (reached[twin] >= stage) & has_base & (kind > 0)]
    for _, own in grouped(pairs, ["agent", "sweep", "condition", "is_free"]):
        if own["is_free"].all() or own["task"][own["sound_base"]].nunique() >= FEWEST_TASKS:
            hits, false_alarms = (_relative(own, step) for step in ("edited", "sound"))
            scores.loc[own.index] = np.column_stack([hits, false_alarms, hits - false_alarms])
    return scores.where(scores["detection"].notna(), axis="index")


def _parsed(edit: str) -> tuple[int, ...]:
    kind, *numbers = edit.split(" ")
    is_whole = len(kind) == 1 and len(numbers) >= 3
    if not is_whole or not all(part.isdecimal() and len(part) < 6 for part in numbers):
        return 0, 0, 0, 0
    return ord(kind), *map(int, numbers)


def _relative(pairs: pd.DataFrame, step: str) -> np.ndarray:
    """How often the step is avoided over how often it is with no plan, up to 1, for each pair."""
    avoided, base = (pairs[name].to_numpy(float) for name in (step, f"{step}_base"))
    counted = pairs["base_reached"].to_numpy(float)
    # An agent that gets nowhere without a plan runs none of these steps.
    weights = counted / counted.mean() if counted.any() else counted
    base_rate = float((weights * base).mean()) if counted.any() else 1.0
    rate = float(avoided.mean())
    if not (divisor := max(base_rate, rate)):
        return np.full(len(pairs), np.nan)
    ratio = rate / divisor
    return np.asarray(ratio + (avoided - rate - ratio * weights * (base - base_rate)) / divisor)
