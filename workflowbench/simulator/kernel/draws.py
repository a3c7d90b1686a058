"""Common random numbers: each draw is a hash of the seed, the tool, the attempt and a stream id."""

import hashlib

from workflowbench.simulator.kernel.codes import (
    FAULT_COUNT,
    FAULT_STREAMS,
    FAULTS,
    LANDING_STREAM,
    NO_FAULT,
    Fault,
)
from workflowbench.simulator.kernel.jit import compiled
from workflowbench.simulator.kernel.layout import World

_WORD = 0xFFFFFFFF
_STRIDE = 0x9E3779B9
_STREAMS = tuple(FAULT_STREAMS[fault] for fault in FAULTS)


def key_of(name: object) -> int:
    """A 32-bit key for a name or a seed, the same in every process."""
    return int.from_bytes(hashlib.blake2s(str(name).encode(), digest_size=4).digest())


@compiled
def _mix(word: int) -> int:
    """Chris Wellons' low-bias 32-bit mixer. Its products fit in a signed 64-bit integer."""
    word &= _WORD
    word = ((word ^ (word >> 16)) * 0x21F0AAAD) & _WORD
    word = ((word ^ (word >> 15)) * 0x735A2D97) & _WORD
    return word ^ (word >> 15)


@compiled
def combine(key: int, part: int) -> int:
    return _mix(int(key) ^ _mix(int(part) + _STRIDE))


@compiled
def uniform(key: int, stream: int) -> float:
    return _mix(key + (stream + 1) * _STRIDE) / (_WORD + 1.0)


@compiled
def _attempt_key(world: World, slot: int, attempt: int) -> int:
    return combine(combine(world.fault_seed, world.name_key[slot]), attempt)


@compiled
def is_down(world: World, slot: int) -> bool:
    """An outage lasts the episode, so it strikes only tools that have an alternative."""
    chance = world.chance[slot, Fault.UNAVAILABLE]
    if chance == 0 or not world.replaceable[slot]:
        return False
    return bool(uniform(_attempt_key(world, slot, -1), 0) < chance)


@compiled
def fault_at(world: World, slot: int, attempt: int) -> int:
    """Of several faults, the one that strikes at the lowest rate: a higher rate never swaps it."""
    key = _attempt_key(world, slot, attempt)
    struck, earliest = NO_FAULT, 1.0
    for fault in range(FAULT_COUNT):
        chance = float(world.chance[slot, fault])
        if chance > 0 and fault != Fault.UNAVAILABLE:
            onset = uniform(key, _STREAMS[fault]) / chance
            if onset < earliest:
                struck, earliest = fault, onset
    return struck


@compiled
def lands(world: World, slot: int, attempt: int) -> bool:
    """Whether a side effect happened although its call timed out."""
    return uniform(_attempt_key(world, slot, attempt), LANDING_STREAM) < 0.5
