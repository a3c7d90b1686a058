"""A Gymnasium space for free text."""

import ctypes
import multiprocessing
from collections.abc import Sequence
from typing import Any

from gymnasium.spaces import Space
from gymnasium.vector.utils import (
    create_shared_memory,
    read_from_shared_memory,
    write_to_shared_memory,
)

from workflowbench.errors import WorkflowBenchError

_SHARED_BYTES = 2**20
_LENGTH_BYTES = 4


class AnyText(Space[str]):
    """Every string, of any length and alphabet. `sample` picks one of `examples`.

    Give an action space examples that are valid actions; an environment may replace `examples` as
    its episode changes. `AsyncVectorEnv` carries observations of up to 1 MiB through shared
    memory, and longer ones with `shared_memory=False`.
    """

    def __init__(self, examples: Sequence[str] = ("",), seed: int | None = None) -> None:
        super().__init__(seed=seed)
        self.examples = tuple(examples)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is not None or probability is not None:
            raise WorkflowBenchError("text is sampled without a mask or probabilities")
        return self.examples[int(self.np_random.integers(len(self.examples)))]

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyText)

    def __repr__(self) -> str:
        return "AnyText()"


class _SharedTexts(Sequence[str]):
    """A live view: `AsyncVectorEnv` reads shared memory once, and copies that at every step."""

    def __init__(self, buffers: tuple[Any, ...]) -> None:
        self._buffers = buffers

    def __len__(self) -> int:
        return len(self._buffers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        buffer = self._buffers[index]
        end = _LENGTH_BYTES + int.from_bytes(buffer[:_LENGTH_BYTES])
        return buffer[_LENGTH_BYTES:end].decode(errors="surrogatepass")

    def __deepcopy__(self, memo: Any) -> tuple[str, ...]:
        return tuple(self)


@create_shared_memory.register(AnyText)
def _create(space: AnyText, n: int = 1, ctx: Any = multiprocessing) -> tuple[Any, ...]:
    return tuple(ctx.RawArray(ctypes.c_char, _LENGTH_BYTES + _SHARED_BYTES) for _ in range(n))


@read_from_shared_memory.register(AnyText)
def _read(space: AnyText, shared_memory: tuple[Any, ...], n: int = 1) -> Any:
    return _SharedTexts(shared_memory)


@write_to_shared_memory.register(AnyText)
def _write(space: AnyText, index: int, value: str, shared_memory: tuple[Any, ...]) -> None:
    encoded = value.encode(errors="surrogatepass")
    if len(encoded) > _SHARED_BYTES:
        raise WorkflowBenchError(
            f"an observation of {len(encoded):,} bytes is over shared memory's limit of "
            f"{_SHARED_BYTES:,}; pass shared_memory=False to AsyncVectorEnv"
        )
    stored = len(encoded).to_bytes(_LENGTH_BYTES) + encoded
    shared_memory[index][: len(stored)] = stored
