"""Near misses among names and values."""

import difflib
import itertools
from collections.abc import Iterable

from workflowbench.tables.cells import words_of

_MOST_COMPARED = 5000


def nearest(text: str, choices: Iterable[str], cutoff: float) -> str | None:
    """The choice most like `text`, whatever its case, accents and punctuation."""
    by_key: dict[str, str] = {}
    for choice in itertools.islice(choices, _MOST_COMPARED):
        by_key.setdefault(_key(choice), choice)
    close = difflib.get_close_matches(_key(text), by_key, n=1, cutoff=cutoff)
    return by_key[close[0]] if close else None


def _key(text: str) -> str:
    return "".join(words_of(text[:200])) or text
