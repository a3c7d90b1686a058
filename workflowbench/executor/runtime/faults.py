"""Faults injected around real tools, to test how a workflow copes."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from workflowbench.errors import WorkflowBenchError, check_choice
from workflowbench.executor.definition.values import own_copy
from workflowbench.executor.toolset.failures import ToolError
from workflowbench.simulator.kernel.codes import FAULT_STREAMS, FAULTS, LANDING_STREAM

_LASTING = ("unavailable", "credentials_expired")


@dataclass(frozen=True)
class Faults:
    """Faults to inject around real tools.

    Attributes:
        rates: Each fault's probability on a call, by ``FAULT`` or, for one tool, ``TOOL:FAULT``.
        seed: Runs with the same seed get the same faults, with or without an agent.
    """

    rates: Mapping[str, float]
    seed: int = 0

    def __post_init__(self) -> None:
        for key, rate in self.rates.items():
            check_choice("fault", key.rpartition(":")[2], FAULTS)
            if not isinstance(rate, int | float) or not 0 <= rate <= 1:
                raise WorkflowBenchError(f"the rate of {key} must be from 0 to 1, got {rate!r}")


class Injector:
    """An outage lasts the run, and expired credentials last until they are renewed."""

    def __init__(self, faults: Faults, tools: Collection[str]) -> None:
        for key in faults.rates:
            if ":" in key:
                check_choice("tool of this workflow", key.rpartition(":")[0], tools)
        self._faults = faults
        self._lasting: dict[str, str] = {}

    async def call(
        self, step: str, tool: str, attempt: int, effect: bool, real: Callable[[], Awaitable[Any]]
    ) -> Any:
        key = (self._faults.seed, step, tool, attempt)
        rng = Random(repr(key))
        # The ids below the landing's are places in one sequence; later ids have their own.
        first = [rng.random() for _ in range(LANDING_STREAM)]
        draws = {
            fault: first[stream] if stream < len(first) else Random(repr((*key, stream))).random()
            for fault, stream in FAULT_STREAMS.items()
        }
        rates = self._faults.rates
        struck = [f for f in FAULTS if draws[f] < rates.get(f"{tool}:{f}", rates.get(f, 0))]
        fault = self._lasting.get(tool) or min(struck, key=draws.__getitem__, default=None)
        if fault is None:
            return await real()
        if fault == "corrupted":
            return await real() if effect else _damaged(await real(), rng)
        if fault in _LASTING:
            self._lasting[tool] = fault
        if fault == "timeout" and effect and rng.random() < 0.5:
            await real()  # it happens, and its answer is lost
        raise ToolError(fault, "injected")

    def note_renewal(self, tool: str) -> None:
        if self._lasting.get(tool) == "credentials_expired":
            del self._lasting[tool]


def _damaged(value: Any, rng: Random) -> Any:
    """The value with one of its innermost parts lost."""
    whole = [own_copy(value)]
    holder: Any = whole
    key: Any = 0
    seen = set()
    while type(holder[key]) in (list, dict) and holder[key] and id(holder[key]) not in seen:
        holder = holder[key]
        seen.add(id(holder))
        key = rng.choice(list(holder) if type(holder) is dict else range(len(holder)))
    holder[key] = None
    return whole[0]
