"""The key-value cache of generation.py, which rows can join and leave, with prefix reuse.

With the library's attention and cache in place of these, multi-turn episodes on a CPU are only 1.3
to 1.4 times as fast as with `model.generate`, and not 1.5 to 1.8.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.cache_utils import Cache, DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

# One sequence's keys and values at each layer, shaped [heads, tokens, head size].
History = list[tuple[torch.Tensor, torch.Tensor]]

_GROWTH = 64
_PREFIX_BYTES = 2**30
_GROUPED = "grouped_sdpa"


class _PreallocatedLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    """Writes new tokens into spare room, where DynamicLayer copies all the old ones each time."""

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        start = self.get_seq_length()
        end = start + key_states.shape[2]
        if not start or end > self._room[0].shape[2]:
            old = (self.keys, self.values)
            self._room: list[torch.Tensor] = [
                new.new_empty(*new.shape[:2], end + _GROWTH, new.shape[3])
                for new in (key_states, value_states)
            ]
            for room, held in zip(self._room, old, strict=True):
                if held is not None:
                    room[:, :, :start] = held
        self._room[0][:, :, start:end] = key_states
        self._room[1][:, :, start:end] = value_states
        keys, values = (room[:, :, :end] for room in self._room)
        self.keys, self.values, self.is_initialized = keys, values, True
        return keys, values


def cache_of(histories: Sequence[History]) -> Cache:
    """A cache with a row for each history, padded on the left; empty if there is none."""
    cache = Cache(layer_class_to_replicate=_PreallocatedLayer)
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
        while sum(len(known) + _GROWTH for known, _ in self._kept) * per_token > _PREFIX_BYTES:
            del self._kept[0]


def _shared_length(first: np.ndarray, second: np.ndarray) -> int:
    length = min(len(first), len(second))
    different = np.flatnonzero(first[:length] != second[:length])
    return int(different[0]) if different.size else length


def use_grouped_attention(network: Any) -> None:
    """Spare a padded batch the copy of its keys for every query head, at each token."""
    if network.config._attn_implementation == "sdpa":
        AttentionInterface.register(_GROUPED, _grouped_attention)
        AttentionMaskInterface.register(_GROUPED, sdpa_mask)
        network.set_attn_implementation(_GROUPED)


def _grouped_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    rows, heads, tokens, size = query.shape
    if tokens > 1 or options.get("position_bias") is not None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    # The heads that share a key head stand in as that head's several queries.
    grouped = query.reshape(rows, key.shape[1], -1, size)
    output = torch.nn.functional.scaled_dot_product_attention(
        grouped, key, value, attention_mask, scale=options.get("scaling")
    )
    return output.reshape(rows, 1, heads, -1), None
