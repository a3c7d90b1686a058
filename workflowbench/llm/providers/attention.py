"""Moving rows into and out of the library's key-value cache, and keeping prompts' prefixes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers.cache_utils import DynamicCache

# One sequence's keys and values at each layer, shaped [heads, tokens, head size].
History = list[tuple[torch.Tensor, torch.Tensor]]

_PREFIX_BYTES = 2**30


def cache_of(histories: Sequence[History]) -> DynamicCache:
    """A cache with a row for each history, padded on the left; empty if there is none."""
    cache = DynamicCache()
    for layer, rows in enumerate(zip(*histories, strict=True)):
        keys, values = zip(*rows, strict=True)
        cache.update(_padded(keys), _padded(values), layer)
    return cache


def _padded(rows: Sequence[torch.Tensor]) -> torch.Tensor:
    heads, _, size = rows[0].shape
    batch = rows[0].new_zeros(len(rows), heads, max(row.shape[1] for row in rows), size)
    for index, row in enumerate(rows):
        batch[index, :, -row.shape[1] :] = row
    return batch


def history_in(cache: Any, row: int, length: int) -> History:
    """A view of one row's last `length` tokens."""
    return [(each.keys[row, :, -length:], each.values[row, :, -length:]) for each in cache.layers]


class Prefixes:
    """Recent prompts' histories. A conversation's next turn then costs only its new tokens."""

    def __init__(self) -> None:
        self._kept: list[tuple[np.ndarray, History]] = []

    def longest(self, tokens: Sequence[int]) -> tuple[int, list[History]]:
        """How many of `tokens` are known, and their history (none, or one)."""
        wanted = np.asarray(tokens)
        shared = [_shared_length(wanted, known) for known, _ in self._kept]
        length = max(shared, default=0)
        if not length:
            return 0, []
        history = self._kept[shared.index(length)][1]
        return length, [[(keys[:, :length], values[:, :length]) for keys, values in history]]

    def keep(self, tokens: Sequence[int], history: History) -> None:
        new = np.asarray(tokens)
        self._kept = [old for old in self._kept if _shared_length(new, old[0]) < len(old[0])]
        self._kept.append((new, history))
        per_token = sum(keys.nbytes + values.nbytes for keys, values in history) / len(new)
        while sum(len(known) for known, _ in self._kept) * per_token > _PREFIX_BYTES:
            del self._kept[0]


def _shared_length(first: np.ndarray, second: np.ndarray) -> int:
    length = min(len(first), len(second))
    different = np.flatnonzero(first[:length] != second[:length])
    return int(different[0]) if different.size else length
